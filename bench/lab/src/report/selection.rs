//! Choosing what to plot, with words for whatever is left out.

/// How many networks get a plot of each kind. The tables have every cell.
const MOST_NETWORKS: usize = 4;
/// How many of the networks that get none are named.
const MOST_NAMED: usize = 6;

/// Groups in the order in which their keys first appear.
pub(super) fn group<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, members)) => members.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

/// At most `most` of `items`, evenly spread, and words to say so if some are left out.
pub(super) fn choose<T>(items: Vec<T>, most: usize, what: &str) -> (Vec<T>, String) {
    let count = items.len();
    let picked = |at: usize| at * most % count < most;
    let chosen: Vec<_> = items
        .into_iter()
        .zip(0..)
        .filter_map(|(item, at)| picked(at).then_some(item))
        .collect();
    let remark = if chosen.len() < count {
        format!(" ({} of {count} {what} shown)", chosen.len())
    } else {
        String::new()
    };
    (chosen, remark)
}

/// Shares `items` evenly among plots that hold `each`, with words for their captions. Of more than
/// `most`, some are left out.
pub(super) fn parts<T: Clone>(
    items: Vec<T>,
    (each, most): (usize, usize),
    what: &str,
) -> Vec<(Vec<T>, String)> {
    let (items, remark) = choose(items, most, what);
    let count = items.len().div_ceil(each);
    let part = |at: usize| {
        let place = match count {
            1 => String::new(),
            _ => format!(" (part {} of {count})", at + 1),
        };
        let members = &items[at * items.len() / count..(at + 1) * items.len() / count];
        (members.to_vec(), place + &remark)
    };
    (0..count).map(part).collect()
}

/// Says that the plot of `what` is missing for `networks`, if there are any.
pub(super) fn omission(what: &str, networks: &[String], why: &str) -> Option<String> {
    let (named, more) = networks.split_at(networks.len().min(MOST_NAMED));
    let rest = match more.len() {
        0 => String::new(),
        count => format!("; and {count} more"),
    };
    (!named.is_empty()).then(|| format!("{what} at {}{rest} ({why})", named.join("; ")))
}

/// The few `networks` that get a plot of `what`. The others go to `omissions`.
pub(super) fn few<T>(
    what: &str,
    networks: Vec<(String, T)>,
    omissions: &mut Vec<String>,
) -> Vec<(String, T)> {
    let mut others: Vec<_> = networks.iter().map(|(name, _)| name.clone()).collect();
    let (chosen, _) = choose(networks, MOST_NETWORKS, "networks");
    others.retain(|other| chosen.iter().all(|(name, _)| name != other));
    let why = format!("a plot of one kind is drawn for at most {MOST_NETWORKS} networks");
    omissions.extend(omission(what, &others, &why));
    chosen
}

/// Words for a caption, if some of the `values` of a plot's points fall on failures.
pub(super) fn failed_points(values: impl IntoIterator<Item = f64>) -> String {
    match values.into_iter().filter(|it| !it.is_finite()).count() {
        0 => String::new(),
        1 => " (1 point falls on a failure, and is not shown)".into(),
        count => format!(" ({count} points fall on failures, and are not shown)"),
    }
}
