//! What a run shows, in a few sentences. A difference is stated only if its interval leaves out zero.

use std::collections::HashSet;

use super::names::{self, Row};
use super::selection::group;
use crate::results::{Alike, CellResult, MOST_OF_A_TRIP, Results, Timer};
use crate::stats::{Difference, Interval};
use crate::table::{self, figure};
use crate::words::{counted, listed};

const MOST_NAMED: usize = 2;

fn quoted(row: Row<'_>) -> String {
    format!("“{}”", row.name())
}

fn median(row: Row<'_>) -> f64 {
    row.result.times(Timer::ClientReceived).median()
}

/// The size of a difference that is distinct, and so has one sign all through its interval.
fn amount(difference: Difference) -> String {
    let Interval(low, high) = difference.median_ci;
    let (interval, way) = match low > 0.0 {
        true => (Interval(low, high), "more"),
        false => (Interval(-high, -low), "less"),
    };
    let (size, interval) = (figure(difference.median.abs()), table::interval(interval));
    format!("{size} ms {way} (95 % interval: {interval})")
}

/// How the cells with one network and reply stand to each other.
struct Standing<'a> {
    baseline: Row<'a>,
    /// The others that have a median, each with its difference from the baseline.
    compared: Vec<(Row<'a>, Difference)>,
    lowest: Row<'a>,
    /// The same, from the one with the lowest median.
    behind: Vec<(Row<'a>, Difference)>,
}

impl<'a> Standing<'a> {
    /// None unless the baseline and another cell have a median.
    fn of(results: &Results, rows: &[Row<'a>], group: &Alike) -> Option<Self> {
        let mut timed = group.members.clone();
        timed.retain(|&at| rows[at].result.has_median());
        let baseline = group
            .baseline
            .filter(|at| timed.contains(at) && timed.len() > 1)?;
        let medians = timed.iter().map(|&at| (at, median(rows[at])));
        let (lowest, _) = medians.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let from = |theirs: usize| {
            let others = timed.iter().filter(|&&at| at != theirs);
            Vec::from_iter(others.map(|&at| (rows[at], results.difference(group, at, theirs))))
        };
        Some(Self {
            baseline: rows[baseline],
            compared: from(baseline),
            lowest: rows[lowest],
            behind: from(lowest),
        })
    }

    /// Those that cannot be told from the one with the lowest median.
    fn tied(&self) -> impl Iterator<Item = Row<'a>> {
        self.behind
            .iter()
            .filter(|it| !it.1.distinct)
            .map(|it| it.0)
    }

    fn network(&self) -> String {
        names::shared_network(self.baseline.cell())
    }

    fn starting_point(&self) -> String {
        let (name, time) = (quoted(self.baseline), figure(median(self.baseline)));
        format!(
            "At {}, the baseline {name} takes a median of {time} ms from connect until the reply.",
            self.network()
        )
    }

    fn fastest(&self) -> String {
        let is_lowest = |row: Row<'_>| row.number == self.lowest.number;
        let name = |row: Row<'_>| match row.number == self.baseline.number {
            true => "the baseline".into(),
            false => quoted(row),
        };
        let lowest = name(self.lowest);
        let lead = match self.tied().count() {
            0 => format!("The fastest there is {lowest}"),
            count if count == self.behind.len() => {
                return "None is fastest there, since none can be told from the one with the lowest median.".into();
            }
            _ => format!(
                "The lowest median there is that of {lowest}, but {} cannot be told from it",
                listed(self.tied().map(name), MOST_NAMED)
            ),
        };
        match self
            .compared
            .iter()
            .find(|it| is_lowest(it.0) && it.1.distinct)
        {
            Some(&(_, gain)) => format!("{lead}; against the baseline it takes {}.", amount(gain)),
            None => lead + ".",
        }
    }
}

/// Words for so many of the `standings`, which are networks unless one has several replies.
fn among(standings: &[Standing<'_>], count: usize) -> String {
    let networks = HashSet::<_>::from_iter(standings.iter().map(Standing::network));
    match standings.len() {
        all if all == networks.len() => {
            format!("on {count} of the {all} networks with a comparison")
        }
        all => format!("in {count} of the {all} cases of network and reply"),
    }
}

/// The handshakes that are most often among the fastest, if there are several cases.
fn leaders(standings: &[Standing<'_>]) -> Option<String> {
    let leaders = standings.iter().flat_map(|it| it.tied().chain([it.lowest]));
    let mut leaders = group(leaders, |row| row.number);
    let most = leaders
        .iter()
        .map(|it| it.1.len())
        .max()
        .filter(|_| standings.len() > 1)?;
    leaders.retain(|it| it.1.len() == most);
    leaders.sort_by_key(|it| it.0);
    let names = listed(leaders.iter().map(|it| quoted(it.1[0])), MOST_NAMED);
    let verb = if leaders.len() == 1 { "is" } else { "are each" };
    Some(format!(
        "{names} {verb} the fastest, or tied for that, {}.",
        among(standings, most)
    ))
}

/// How many of the differences from the baseline go each way.
fn tally(standings: &[Standing<'_>]) -> String {
    let count = |sign: Option<bool>| {
        let all = standings.iter().flat_map(|it| &it.compared);
        all.filter(|(_, it)| it.distinct.then_some(it.median > 0.0) == sign)
            .count()
    };
    let counts = [
        (count(Some(false)), "is faster", "are faster"),
        (count(Some(true)), "is slower", "are slower"),
        (
            count(None),
            "cannot be told from it",
            "cannot be told from it",
        ),
    ];
    let counts = counts.into_iter().filter(|it| it.0 > 0);
    let counts = listed(
        counts.map(|(count, one, many)| counted(count, one, many)),
        3,
    );
    match standings.len() {
        1 => format!("Against the baseline, {counts}."),
        _ => format!("Of all the cells, each against its own baseline, {counts}."),
    }
}

/// The distinct difference from a baseline that is largest in the direction of `sign`.
fn largest(standings: &[Standing<'_>], what: &str, sign: f64) -> Option<String> {
    let size = |it: &(Row<'_>, Difference)| sign * it.1.median;
    let all = standings.iter().flat_map(|it| &it.compared);
    let distinct = all.filter(|it| it.1.distinct && size(it) > 0.0);
    let &(row, difference) = distinct.max_by(|a, b| size(a).total_cmp(&size(b)))?;
    let place = match standings.len() {
        1 => String::new(),
        _ => format!(" at {}", names::shared_network(row.cell())),
    };
    let (name, amount) = (quoted(row), amount(difference));
    Some(format!(
        "The largest {what} is with {name}{place}: {amount}."
    ))
}

/// Why `ours` takes a round trip more than `theirs`, if it is measured to and a cause is found.
fn round_trip(ours: &CellResult, theirs: &CellResult, behind: Difference) -> Option<String> {
    let trip = MOST_OF_A_TRIP * ours.cell.conditions.rtt_ms;
    if !behind.distinct || behind.median < trip {
        return None;
    }
    if let Some(cause) = ours.longer_protocol(theirs) {
        return Some(cause.into());
    }
    let tightest = Some(ours.tightest()).filter(|it| it.over() > 0)?;
    (ours.wait_for_windows()? - theirs.wait_for_windows()? >= trip).then(|| {
        format!(
            "a flight is larger than {}'s {}",
            ours.cell.handshake.transport.title(),
            tightest.limit
        )
    })
}

/// A sentence for each cause of a round trip.
fn round_trips(standings: &[Standing<'_>]) -> Vec<String> {
    let paying = standings.iter().enumerate().flat_map(|(case, standing)| {
        standing.behind.iter().filter_map(move |&(row, behind)| {
            Some((
                round_trip(row.result, standing.lowest.result, behind)?,
                case,
                row,
            ))
        })
    });
    let sentence = |(cause, mut paying): (String, Vec<(String, usize, Row<'_>)>)| {
        let cases = match HashSet::<_>::from_iter(paying.iter().map(|it| it.1)).len() {
            _ if standings.len() == 1 => String::new(),
            count => format!(" That happens {}.", among(standings, count)),
        };
        let mut seen = HashSet::new();
        paying.retain(|it| seen.insert(it.2.number));
        let who = counted(paying.len(), "handshake pays", "handshakes pay");
        let names = listed(paying.iter().map(|it| quoted(it.2)), MOST_NAMED);
        format!("{who} a round trip or more over the fastest, because {cause}: {names}.{cases}")
    };
    Vec::from_iter(group(paying, |it| it.0.clone()).into_iter().map(sentence))
}

/// For a run in which no cell is compared with another.
fn without_comparisons(rows: &[Row<'_>]) -> Option<String> {
    let timed = rows.iter().copied().filter(|row| row.result.has_median());
    let mut timed = Vec::from_iter(timed.map(|row| (median(row), row)));
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let case = |&(ms, row): &(f64, Row<'_>)| {
        let network = names::shared_network(row.cell());
        format!("{} ms for {} at {network}", figure(ms), quoted(row))
    };
    Some(match &timed[..] {
        [] => return None,
        [only] => format!(
            "The median time from connect until the reply is {}.",
            case(only)
        ),
        [least, .., most] => format!(
            "No cell is compared with another, since none shares its network and reply with a baseline \
             that has a median. The median times from connect until the reply run from {} to {}.",
            case(least),
            case(most)
        ),
    })
}

/// What the reader should know before trusting the rest.
fn reservations(results: &Results, warnings: usize) -> Vec<String> {
    let failed = match results.cells.iter().filter(|it| !it.has_median()).count() {
        _ if results.cells.is_empty() => Some("No cell has a sample.".into()),
        0 => None,
        count => Some(format!(
            "{} no median, because half or more of the handshakes failed there.",
            counted(count, "cell has", "cells have")
        )),
    };
    let warned = match warnings {
        0 => "No warning bears on this.".into(),
        count => counted(count, "warning below bears", "warnings below bear") + " on this.",
    };
    Vec::from_iter(
        results
            .too_few_samples()
            .into_iter()
            .chain(failed)
            .chain([warned]),
    )
}

/// The paragraphs for a run that has so many `warnings`.
pub(super) fn answer(results: &Results, warnings: usize) -> Vec<String> {
    let (rows, groups) = (Row::all(results), results.groups());
    let all = Vec::from_iter(
        groups
            .iter()
            .filter_map(|it| Standing::of(results, &rows, it)),
    );
    let mut paragraphs = match all.first() {
        None => vec![Vec::from_iter(without_comparisons(&rows))],
        Some(first) => {
            let ahead = [
                Some(first.starting_point()),
                Some(first.fastest()),
                leaders(&all),
            ];
            // With one case, the largest saving is that of the fastest.
            let saving = largest(&all, "saving", -1.0).filter(|_| all.len() > 1);
            let others = [Some(tally(&all)), largest(&all, "cost", 1.0), saving];
            let [ahead, others] = [ahead, others].map(|it| it.into_iter().flatten().collect());
            vec![ahead, others, round_trips(&all)]
        }
    };
    paragraphs.push(reservations(results, warnings));
    paragraphs.retain(|it| !it.is_empty());
    paragraphs.iter().map(|it| it.join(" ")).collect()
}
