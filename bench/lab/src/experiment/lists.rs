//! Lists with commas, and how they are told from numbers with commas between their thousands.

use crate::words::quoted;

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn is_padded(item: &str) -> bool {
    item.starts_with('0') && leading_digits(item) > 1
}

/// `text` without its commas, if they stand where those of one number would: `10,240`, `1,500ms`.
fn as_one_number(text: &str) -> Option<String> {
    let groups: Vec<_> = text.trim().split(',').collect();
    let [first, middle @ .., last] = &groups[..] else {
        return None;
    };
    let grouped = is_digits(first)
        && first.len() <= 3
        && !first.starts_with('0')
        && middle.iter().all(|it| is_digits(it) && it.len() == 3)
        && leading_digits(last) == 3;
    grouped.then(|| groups.concat())
}

/// Whether sizes such as 65,536 make whole KiB, as one list in a thousand does by chance. Powers
/// of two, such as 64,512, are a usual list.
fn is_whole_kib(number: &str, items: &[&str]) -> bool {
    let is_power = |item: &&str| item.parse().is_ok_and(u64::is_power_of_two);
    number
        .parse()
        .is_ok_and(|bytes: u64| bytes.is_multiple_of(1024))
        && !items.iter().all(is_power)
}

/// How to write each of the two things that `text` may mean.
fn spellings(text: &str, items: &[&str]) -> String {
    let unpadded = |mut item| {
        while is_padded(item) {
            item = &item[1..];
        }
        item
    };
    let list = Vec::from_iter(items.iter().copied().map(unpadded)).join(", ");
    let one = as_one_number(text).map_or("a number without commas".into(), |one| quoted(&one));
    let list = quoted(&format!("\"{list}\""));
    format!("write {one} for one value, or {list} for a list")
}

fn split(text: &str) -> Vec<&str> {
    let items = text.split(',').map(str::trim);
    items.filter(|item| !item.is_empty()).collect()
}

/// What a setting takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    One,
    List,
    /// A list of lengths in bytes, which people often write with commas.
    Sizes,
}

/// The items of `text`, each as `parse` reads it.
pub(super) fn items<T>(
    text: &str,
    takes: Takes,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let (items, one) = (split(text), as_one_number(text));
    let parsed = match takes {
        Takes::One if items.len() > 1 => Err("it takes one value, not a list".into()),
        _ => items.iter().map(|item| parse(item)).collect(),
    };
    let parsed = parsed.map_err(|why| match one.as_ref().filter(|one| parse(one).is_ok()) {
        Some(one) => format!(
            "{why}; a comma separates values, so write {} for one",
            quoted(one)
        ),
        None => why,
    })?;
    // Nobody pads only the later items of a list with zeros, as 1,024 would.
    let pads = |pair: &[&str]| is_digits(pair[0]) && !is_padded(pair[0]) && is_padded(pair[1]);
    if items.windows(2).any(pads)
        || (takes == Takes::Sizes && one.is_some_and(|one| is_whole_kib(&one, &items)))
    {
        return Err(format!(
            "{} may be one number or several, since a comma separates values: {}",
            quoted(text),
            spellings(text, &items)
        ));
    }
    Ok(parsed)
}

/// Words for a list of sizes that could also be one size. Nothing tells 16,512 from 12,500.
pub(super) fn doubt(text: &str, takes: Takes) -> Option<String> {
    as_one_number(text).filter(|_| takes == Takes::Sizes)?;
    let items = split(text);
    Some(format!(
        "{} is read as {} sizes; {}",
        quoted(text),
        items.len(),
        spellings(text, &items)
    ))
}
