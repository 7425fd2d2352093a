//! Our figures beside the published ones.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::causes::{Case, Time, explain};
use super::key::spelled_out;
use super::replay::Measure;
use crate::experiment::{Cost, Experiment, Metric, Reference, Row, Sheet};
use crate::results::{CellResult, Results};
use crate::stats::{Interval, round};
use crate::table::{Table, change, figure, interval};

/// One published figure and ours.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The paper's name for the handshake, with what sets the variant apart.
    pub handshake: String,
    /// What that name stands for here: the protocol and the algorithms.
    pub algorithms: String,
    /// The network, for a time that depends on one.
    pub network: String,
    /// What is measured.
    pub metric: String,
    /// Our figure.
    pub ours: f64,
    /// The 95 % interval of our figure, if it is a percentile.
    pub ours_ci: Option<Interval>,
    /// The paper's.
    pub published: f64,
    /// How much ours is above it.
    pub difference_percent: f64,
    /// What a computation shows to account for a gap of over 10 %, or `unexplained`; empty if the
    /// gap is smaller.
    pub cause: String,
    /// Whether it is one of the paper's main figures.
    pub headline: bool,
    /// Beside an unexplained gap, something known of the paper that no computation ties to it.
    pub note: String,
}

impl Comparison {
    pub(super) fn new(handshake: String, metric: &str, ours: f64, published: f64) -> Self {
        Self {
            handshake,
            algorithms: String::new(),
            network: String::new(),
            metric: metric.into(),
            ours: round(ours),
            ours_ci: None,
            published,
            difference_percent: match ours == published {
                true => 0.0,
                false => round(100.0 * (ours / published - 1.0)),
            },
            cause: String::new(),
            headline: false,
            note: String::new(),
        }
    }
}

impl CellResult {
    pub(super) fn cost(&self, cost: Cost) -> Option<f64> {
        let profile = &self.profile;
        let bytes = match cost {
            Cost::ClientCpu => return Some(profile.client_cpu_ms),
            Cost::ServerCpu => return profile.server_cpu_ms,
            Cost::Bytes => profile.bytes_to_server + profile.bytes_to_client,
            Cost::BytesToServer => profile.bytes_to_server,
            Cost::BytesToClient => profile.bytes_to_client,
            Cost::PublicKeyBytes => profile.public_key_bytes,
            Cost::BytesOverWindow => self.over_window(),
        };
        Some(bytes as f64)
    }
}

/// What `results` are held against. The folders of released versions have only the experiment's name.
pub(super) fn reference(results: &Results) -> Option<Cow<'_, Reference>> {
    let own = results.reference.as_deref().map(Cow::Borrowed);
    own.or_else(|| Experiment::built_in_reference(&results.name).map(Cow::Owned))
}

fn value(row: &Row, wanted: Metric) -> Option<f64> {
    let found = row.figures.iter().find(|(metric, _)| *metric == wanted);
    found.map(|&(_, value)| value)
}

/// A cell, and the figures that there are for it.
struct Match<'a> {
    result: &'a CellResult,
    cell: Value,
    /// Each row with its table, and the numbers of both.
    rows: Vec<((usize, usize), &'a Sheet<'a>, &'a Row)>,
}

impl<'a> Match<'a> {
    fn new(result: &'a CellResult, sheets: &'a [Sheet<'a>]) -> Self {
        let (cell, mut rows) = (json!(result.cell), Vec::new());
        for (number, sheet) in sheets.iter().enumerate() {
            let found = sheet.rows_for(&cell).into_iter();
            rows.extend(found.map(|(at, row)| ((number, at), sheet, row)));
        }
        Self { result, cell, rows }
    }

    /// The source's CPU time and where that is from, unless it is known only from `metric` in `row`.
    fn their_cpu(&self, sheet: &'a Sheet<'a>, row: &Row, metric: Metric) -> Option<(f64, &'a str)> {
        let Some(way) = &sheet.table.cpu_time else {
            let side = |cost| {
                self.rows
                    .iter()
                    .find_map(|it| value(it.2, Metric::Cost(cost)))
            };
            let both = side(Cost::ClientCpu)? + side(Cost::ServerCpu)?;
            return Some((both, "its table of CPU times"));
        };
        let (_, other) = *sheet.rows_for(&way.at.moved(&self.cell)).first()?;
        let column = way.figure.unwrap_or(metric);
        let is_itself = std::ptr::eq(other, row) && column == metric;
        let ms = value(other, column).filter(|_| !is_itself)?;
        Some((ms - way.network_ms, &way.called))
    }

    fn case(&self, at: usize, (metric, published): (Metric, f64)) -> Option<Case<'a>> {
        let (result, (place, sheet, row)) = (self.result, self.rows[at]);
        let table = sheet.table;
        let name = match &row.name[..] {
            "" => result.cell.handshake.to_string(),
            name => name.into(),
        };
        let beside = |ours| Comparison {
            algorithms: spelled_out(&result.cell.handshake),
            headline: table.main.as_ref().is_none_or(|it| it.contains(&metric)),
            ..Comparison::new(name, &table.title(metric), ours, published)
        };
        let mut note = [&row.note, &table.note][usize::from(row.note.is_empty())].as_str();
        let (comparison, time) = match metric {
            Metric::Time(timer, quantile) => {
                let measure = Measure::new(timer, quantile, table.after_connect);
                let (ours, ours_ci) = measure.measured(result);
                let their_cpu = self.their_cpu(sheet, row, metric);
                if table.cpu_time.is_some() && their_cpu.is_none() {
                    note = "the paper's CPU time is known only from this figure";
                }
                let comparison = Comparison {
                    network: result.cell.conditions.to_string(),
                    ours_ci,
                    ..beside(Some(ours).filter(|it| !it.is_nan())?)
                };
                let time = Time {
                    result,
                    measure,
                    row: place,
                    more_cpu: their_cpu.map(|(ms, source)| (ms - result.cpu_ms(), source)),
                    unknown_window: table.unknown_window,
                };
                (comparison, Some(time))
            }
            Metric::Cost(cost) => (beside(result.cost(cost)?), None),
            Metric::Rate => return None,
        };
        Some(Case {
            comparison,
            time,
            note,
        })
    }
}

/// The figures of a paper or of the user's own that `results` have a counterpart of.
pub fn compare(results: &Results) -> Vec<Comparison> {
    let Some(reference) = reference(results) else {
        return Vec::new();
    };
    let sheets = Vec::from_iter(reference.figures.iter().flat_map(|it| it.sheet()));
    let (mut cases, mut seen) = (Vec::new(), HashSet::new());
    for result in &results.cells {
        let found = Match::new(result, &sheets);
        for (at, (_, _, row)) in found.rows.iter().enumerate() {
            // Bytes and CPU times are the same on every network.
            let is_new = |case: &Case<'_>| {
                let Comparison {
                    metric, published, ..
                } = &case.comparison;
                let key = (&result.cell.handshake, metric.clone(), published.to_bits());
                case.time.is_some() || seen.insert(key)
            };
            let all = row.figures.iter().filter_map(|&it| found.case(at, it));
            cases.extend(all.filter(is_new));
        }
    }
    explain(results, &reference.original, &cases)
}

/// The main figures among the `comparisons` of `results`, if there are any.
pub fn table(results: &Results, comparisons: &[Comparison]) -> Option<Table> {
    let has_main = comparisons.iter().any(|comparison| comparison.headline);
    let reference = has_main.then(|| reference(results))??;
    Some(titled(&reference.source, comparisons))
}

pub(super) fn titled(title: &str, comparisons: &[Comparison]) -> Table {
    let headings = [
        "handshake",
        "network",
        "metric",
        ">ours",
        ">its 95 % interval",
        ">published",
        ">difference",
        "cause, if over 10 %",
        "note on the paper",
    ];
    let mut table = Table::new(title, &headings);
    for c in comparisons.iter().filter(|comparison| comparison.headline) {
        let is_count = c.network.is_empty() && c.ours.fract() == 0.0 && c.published.fract() == 0.0;
        let shown = |value: f64| {
            if is_count {
                value.to_string()
            } else {
                figure(value)
            }
        };
        let figures = [
            shown(c.ours),
            c.ours_ci.map(interval).unwrap_or_default(),
            shown(c.published),
            change(c.ours, c.published),
        ];
        table.push(
            [&c.handshake, &c.network, &c.metric]
                .map(String::clone)
                .into_iter()
                .chain(figures)
                .chain([c.cause.clone(), c.note.clone()]),
        );
    }
    table.trimmed()
}
