//! Tables of text, which the terminal and the report both show.

use crate::stats::{Interval, SETTLED, Summary};

/// A column's heading, and how its values line up.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Column {
    /// The heading.
    pub title: String,
    /// Whether it holds figures, which line up on the right.
    pub numeric: bool,
}

/// Rows under headings.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Table {
    /// What the table shows.
    pub title: String,
    /// The columns.
    pub columns: Vec<Column>,
    /// The rows, each with a value for each column.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// An empty table. A heading that starts with `>` is that of a column of figures.
    pub fn new(title: impl Into<String>, headings: &[&str]) -> Self {
        let column = |heading: &&str| Column {
            title: heading.trim_start_matches('>').into(),
            numeric: heading.starts_with('>'),
        };
        Self {
            title: title.into(),
            columns: headings.iter().map(column).collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }

    /// The table without the columns that are empty in every row.
    pub fn trimmed(mut self) -> Self {
        for at in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[at].is_empty()) {
                self.columns.remove(at);
                self.rows.iter_mut().for_each(|row| drop(row.remove(at)));
            }
        }
        self
    }
}

/// A time to about three significant digits at the least, `failed` if it is infinite, and nothing
/// if it is unknown.
pub fn figure(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => String::new(),
        size if size.is_infinite() => "failed".into(),
        size if size >= 10.0 => format!("{value:.1}"),
        size if size >= 1.0 => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

/// A signed difference of times, and after `±` how far its interval reaches on its longer side.
pub fn delta(ms: f64, interval: Option<Interval>) -> String {
    let decimals = usize::from(ms.abs() < 9.95);
    let ms = if ms.abs() < 0.05 { 0.0 } else { ms };
    let reach = |Interval(low, high)| match (ms - low).max(high - ms) {
        reach if !reach.is_finite() => " ±?".into(),
        reach if reach > 0.9 || decimals == 0 => format!(" ±{}", reach.ceil()),
        reach => format!(" ±{:.1}", (10.0 * reach).ceil() / 10.0),
    };
    match ms {
        f64::NEG_INFINITY => "today fails".into(),
        _ if !ms.is_finite() => "fails".into(),
        _ => format!(
            "{ms:+.decimals$}{}",
            interval.map(reach).unwrap_or_default()
        ),
    }
}

/// An interval as `low to high`, with `?` for an end that the samples do not fix.
pub fn interval(interval: Interval) -> String {
    let end = |value: f64| {
        if value.is_finite() {
            figure(value)
        } else {
            "?".into()
        }
    };
    format!("{} to {}", end(interval.0), end(interval.1))
}

/// The interval of a 95th percentile, or nothing if that falls on a failure and so does all of it.
pub fn p95_interval(summary: &Summary) -> String {
    if summary.p95.is_finite() || summary.p95_ci.0.is_finite() {
        interval(summary.p95_ci)
    } else {
        String::new()
    }
}

/// A line for below a table of 95th percentiles, given the samples that would settle each of those
/// that are not settled. It is empty if all are.
pub fn unsettled(samples: impl IntoIterator<Item = usize>) -> String {
    let line = |most| {
        format!(
            "Some 95th percentiles are uncertain by over {} %; about {most} samples would settle them.\n",
            100.0 * SETTLED
        )
    };
    samples.into_iter().max().map(line).unwrap_or_default()
}

/// How much `value` is above `reference`, in percent.
pub(crate) fn change(value: f64, reference: f64) -> String {
    if (value / reference).is_finite() {
        format!("{:+.1} %", 100.0 * (value / reference - 1.0))
    } else {
        String::new()
    }
}
