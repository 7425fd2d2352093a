//! Numbers and other values as people type them.

use std::ops::RangeInclusive;

use crate::words::{fold, quoted};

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
pub(super) const TIMES: Units = Units {
    suffixes: &[("x", 1.0), ("×", 1.0)],
    ..PLAIN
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
    // Text that is copied from a paper has the Greek letter for the micro sign.
    let lower = text.trim().to_lowercase().replace('\u{3bc}', "µ");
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

/// Only its ratio to other weights matters, so it may be a percentage or a count of users.
pub(super) fn weight(text: &str) -> Result<f64, String> {
    number(
        text,
        &Units {
            name: "",
            ..PERCENT
        },
        0.0..=1e15,
    )
}

/// From 0 to 1. It needs its percent sign, since a bare 0.4 could mean either.
pub(super) fn share(text: &str) -> Result<f64, String> {
    match text.contains('%') {
        true => Ok(number(text, &PERCENT, 0.0..=100.0)? / 100.0),
        false => {
            (yes_or_no(text).map(f64::from)).map_err(|why| format!("{why}, nor a share as in 40%"))
        }
    }
}

/// The target of an HTTP request. Nothing in it can end the request's first line.
pub(super) fn path(text: &str) -> Result<String, String> {
    const LONGEST: usize = 4000;
    let why = match text {
        _ if !text.starts_with('/') => "does not begin with /",
        _ if !text.bytes().all(|byte| byte.is_ascii_graphic()) => {
            "has a character that must be percent-encoded, as a space is with %20"
        }
        _ if text.len() > LONGEST => "is longer than servers take",
        _ => return Ok(text.into()),
    };
    Err(format!("{} {why}", quoted(text)))
}

/// Reads a span of time in seconds, or with a unit: `90`, `500ms`, `10min`.
pub fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    number(text, &SECONDS, 0.001..=86_400.0).map(std::time::Duration::from_secs_f64)
}
