//! Words and numbers as people type them.

use std::ops::RangeInclusive;

/// Case, hyphens, underscores and dots carry no meaning in a word.
pub(crate) fn fold(word: &str) -> String {
    word.trim()
        .to_ascii_lowercase()
        .replace(['-', '_', '.'], "")
}

/// A user's text, made safe and short enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    let shown = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.into()
        }
    };
    format!("`{}`", text.chars().take(60).map(shown).collect::<String>())
}

pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let word: String = fold(word).chars().take(60).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&fold(name), &word);
    known
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .unwrap_or_default()
}

/// Defines an enum that is read from, printed as and stored as fixed words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        $(#[$doc])*
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)+ })
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> std::result::Result<Self, String> {
                use $crate::experiment::values::{fold, quoted};
                let found = [$(($word, Self::$variant)),+].into_iter().find(|(word, _)| fold(word) == fold(text));
                found.map(|(_, value)| value).ok_or_else(|| format!("{} is not one of {}", quoted(text), [$($word),+].join(", ")))
            }
        }
    };
}
pub(crate) use words;

/// The units that a number may be typed with.
pub(super) struct Units {
    /// The unit of a bare number, and of the result.
    name: &'static str,
    /// What that unit is worth on the scale of `suffixes`.
    bare: f64,
    /// Each unit in lower case, and what it is worth.
    suffixes: &'static [(&'static str, f64)],
    /// Endings that mean bytes, and that only their case tells from a unit of bits.
    of_bytes: &'static [&'static str],
}

pub(super) const PLAIN: Units = Units {
    name: "",
    bare: 1.0,
    suffixes: &[],
    of_bytes: &[],
};
#[rustfmt::skip]
pub(super) const MILLISECONDS: Units = Units { name: " ms", suffixes: &[
    ("us", 1e-3), ("µs", 1e-3), ("ms", 1.0), ("s", 1e3), ("m", 60e3), ("min", 60e3), ("h", 3600e3),
], ..PLAIN };
pub(super) const SECONDS: Units = Units {
    name: " s",
    bare: 1e3,
    ..MILLISECONDS
};
pub(super) const PERCENT: Units = Units {
    name: " %",
    suffixes: &[("%", 1.0)],
    ..PLAIN
};
#[rustfmt::skip]
pub(super) const MEGABITS: Units = Units { name: " Mbit/s", of_bytes: &["Bps", "B/s"], suffixes: &[
    ("kbit", 1e-3), ("kbit/s", 1e-3), ("kbps", 1e-3), ("k", 1e-3),
    ("mbit", 1.0), ("mbit/s", 1.0), ("mbps", 1.0), ("m", 1.0),
    ("gbit", 1e3), ("gbit/s", 1e3), ("gbps", 1e3), ("g", 1e3),
], ..PLAIN };
#[rustfmt::skip]
pub(super) const BYTES: Units = Units { name: " bytes", suffixes: &[
    ("b", 1.0), ("k", 1e3), ("kb", 1e3), ("kib", 1024.0), ("m", 1e6), ("mb", 1e6), ("mib", 1_048_576.0),
], ..PLAIN };

pub(super) fn number(text: &str, units: &Units, range: RangeInclusive<f64>) -> Result<f64, String> {
    if units.of_bytes.iter().any(|ending| text.contains(ending)) {
        return Err(format!(
            "{} is in bytes; give a rate in bits, as in 80mbit",
            quoted(text)
        ));
    }
    let lower = text.trim().to_lowercase();
    let scaled = |&(suffix, worth): &(&str, f64)| {
        let count: f64 = lower.strip_suffix(suffix)?.trim_end().parse().ok()?;
        Some(count * worth / units.bare)
    };
    let bare = lower.parse().ok();
    let Some(value) = bare.or_else(|| units.suffixes.iter().find_map(scaled)) else {
        let known: Vec<_> = units.suffixes.iter().map(|&(suffix, _)| suffix).collect();
        let hint = if known.is_empty() {
            String::new()
        } else {
            format!(", bare or in {}", known.join(", "))
        };
        return Err(format!("{} is not a number{hint}", quoted(text)));
    };
    if !range.contains(&value) {
        return Err(format!(
            "{} must be between {} and {}{}",
            quoted(text),
            range.start(),
            range.end(),
            units.name
        ));
    }
    // So that 0.0309s is the same cell as 30.9, and -0 the same as 0.
    Ok((value * 1e6).round() / 1e6 + 0.0)
}

pub(super) fn whole(text: &str, units: &Units, range: RangeInclusive<u32>) -> Result<u32, String> {
    let value = number(
        text,
        units,
        f64::from(*range.start())..=f64::from(*range.end()),
    )?;
    if value.fract() == 0.0 {
        Ok(value as u32)
    } else {
        Err(format!("{} is not a whole number", quoted(text)))
    }
}

pub(super) fn yes_or_no(text: &str) -> Result<bool, String> {
    match fold(text).as_str() {
        "yes" | "true" | "on" => Ok(true),
        "no" | "false" | "off" => Ok(false),
        _ => Err(format!("{} is neither yes nor no", quoted(text))),
    }
}

/// Reads a span of time in seconds, or with a unit: `90`, `500ms`, `10min`.
pub fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    number(text, &SECONDS, 0.001..=86_400.0).map(std::time::Duration::from_secs_f64)
}
