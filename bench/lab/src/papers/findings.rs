//! A paper's findings, put to the test on our results.

use serde::Serialize;
use serde_json::json;

use super::claims::{Check, Claim};
use super::replay::Measure;
use crate::experiment::{Cell, Metric, Selector};
use crate::load::LoadResult;
use crate::results::{CellResult, Results};
use crate::stats::Interval;
use crate::table::{figure, interval};
use crate::words::words;

/// With more checks than this, the evidence is the one that comes closest to its bound.
const MOST_SHOWN: usize = 3;

words! {
    /// What our results say of a finding.
    Verdict {
        /// They bear it out.
        Holds = "holds",
        /// They go against it.
        Fails = "does not hold",
        /// The cells cannot be told apart with these samples.
        Undecided = "undecided",
        /// The cells that it needs were not run.
        Untested = "not tested",
    }
}

/// A paper's claim, and whether it holds here.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The claim.
    pub claim: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// Our figures.
    pub evidence: String,
}

/// A cell's figure.
struct Side<'a> {
    cell: &'a Cell,
    /// None in a load test.
    result: Option<&'a CellResult>,
    value: f64,
}

impl Side<'_> {
    fn name(&self, selector: &Selector) -> String {
        let handshake = &self.cell.handshake;
        let name = handshake.label.clone().unwrap_or(handshake.to_string());
        match &selector.words_for(&json!(self.cell), &name)[..] {
            [] => name,
            words => format!("{name} ({})", words.join(", ")),
        }
    }
}

/// What a check found.
struct Found {
    value: f64,
    /// How far the value is within its bounds.
    margin: f64,
    verdict: Verdict,
    words: String,
}

/// The cells of the experiment that a claim is about.
struct Trial<'a> {
    claim: &'a Claim,
    results: Option<&'a Results>,
    loads: &'a [LoadResult],
}

fn amount(value: f64, metric: Metric) -> String {
    match metric.unit() {
        "B" => format!("{value} B"),
        unit => format!("{} {unit}", figure(value)),
    }
}

impl<'a> Trial<'a> {
    /// A load test's rate is the sum over its numbers of clients.
    fn sides(&self, metric: Metric) -> Vec<Side<'a>> {
        let of_result = |result: &'a CellResult| {
            let value = match metric {
                Metric::Time(timer, q) => Measure::new(timer, q, false).measured(result).0,
                Metric::Cost(cost) => result.cost(cost)?,
                Metric::Rate => return None,
            };
            let (cell, result) = (&result.cell, Some(result));
            Some(Side {
                cell,
                result,
                value,
            })
        };
        let of_loads = |runs: &'a [LoadResult]| Side {
            cell: &runs[0].cell,
            result: None,
            value: runs.iter().map(|run| run.handshakes_per_second).sum(),
        };
        match metric {
            Metric::Rate => {
                Vec::from_iter(self.loads.chunk_by(|a, b| a.cell == b.cell).map(of_loads))
            }
            _ => Vec::from_iter(
                self.results
                    .iter()
                    .flat_map(|it| &it.cells)
                    .filter_map(of_result),
            ),
        }
    }

    fn side(&self, selector: &Selector, metric: Metric, greatest: bool) -> Option<Side<'a>> {
        let sides = self.sides(metric).into_iter().filter(|side| {
            let cell = json!(side.cell);
            self.claim.common.holds(&cell) && selector.holds(&cell) && !side.value.is_nan()
        });
        let sign = if greatest { -1.0 } else { 1.0 };
        sides.min_by(|a, b| (sign * a.value).total_cmp(&(sign * b.value)))
    }

    /// With its interval, if it is of times. Means are compared sample by sample, since two samples
    /// with one number met the same losses. Percentiles leave out the time to connect, which is noise.
    fn difference(&self, a: &Side<'_>, b: &Side<'_>, metric: Metric) -> (f64, Option<Interval>) {
        let (Metric::Time(timer, quantile), Some(a), Some(b), Some(results)) =
            (metric, a.result, b.result, self.results)
        else {
            return (a.value - b.value, None);
        };
        let (value, bounds) = match quantile {
            None => a
                .paired_with(b, timer, results.settings.timeout_s * 1e3)
                .mean(),
            Some(q) if a.cell.conditions.rtt_ms == b.cell.conditions.rtt_ms => a
                .times_after_connect(timer)
                .less_at(q, &b.times_after_connect(timer)),
            Some(q) => a.times(timer).less_at(q, &b.times(timer)),
        };
        (value, Some(bounds))
    }

    /// None if its cells did not run.
    fn check(&self, check: &Check) -> Option<Found> {
        let metric = check.figure.unwrap_or(self.claim.figure);
        let first = self.side(&check.of, metric, check.greatest)?;
        let (name, shown) = (first.name(&check.of), amount(first.value, metric));
        let second = |selector| {
            let side = self.side(selector, metric, false)?;
            (side.cell != first.cell).then(|| (side.name(selector), side))
        };
        let (mut value, mut bounds, mut words) = match (&check.minus, &check.over) {
            (Some(selector), _) => {
                let (other, second) = second(selector)?;
                let (value, bounds) = self.difference(&first, &second, metric);
                let words = format!("{name} less {other} is {}", amount(value, metric));
                (value, bounds, words)
            }
            (_, Some(selector)) => {
                let (other, second) = second(selector)?;
                let (ratio, theirs) = (first.value / second.value, amount(second.value, metric));
                let words = format!("{name} has {shown}, {ratio:.2} times the {theirs} of {other}");
                (ratio, None, words)
            }
            _ => (
                first.value,
                None,
                format!("{name} has {} {value}", metric.title(), value = first.value),
            ),
        };
        if check.round_trips {
            (value, bounds) = (value / first.cell.conditions.rtt_ms, None);
            words += &format!(", or {value:.2} round trips");
        }
        words.extend(bounds.map(|bounds| format!(" ({})", interval(bounds))));

        let above = check.above.unwrap_or(f64::NEG_INFINITY);
        let below = check.below.unwrap_or(f64::INFINITY);
        let Interval(low, high) = bounds.unwrap_or(Interval(value, value));
        let is_within =
            check.above.is_none_or(|it| low > it) && check.below.is_none_or(|it| high < it);
        Some(Found {
            value,
            margin: (value - above).min(below - value),
            verdict: match (is_within, high <= above || low >= below) {
                (true, _) => Verdict::Holds,
                (_, true) => Verdict::Fails,
                _ => Verdict::Undecided,
            },
            words,
        })
    }

    fn verdict(&self) -> Option<(Verdict, String)> {
        let checks = &self.claim.checks;
        let found = Vec::from_iter(checks.iter().filter_map(|check| self.check(check)));
        let (first, last) = found.first().zip(found.last())?;
        if found.len() < checks.len() && !self.claim.partial {
            return None;
        }
        let has = |verdict| found.iter().any(|it| it.verdict == verdict);
        let verdict = match [Verdict::Fails, Verdict::Undecided]
            .into_iter()
            .find(|&it| has(it))
        {
            None if self.claim.growing && last.value <= first.value => Verdict::Fails,
            None => Verdict::Holds,
            Some(verdict) => verdict,
        };
        let evidence = if found.len() > MOST_SHOWN {
            let deciding = found
                .iter()
                .filter(|it| !has(verdict) || it.verdict == verdict);
            let closest = deciding.min_by(|a, b| a.margin.total_cmp(&b.margin))?;
            format!("the weakest of {} checks: {}", found.len(), closest.words)
        } else {
            Vec::from_iter(found.iter().map(|it| it.words.as_str())).join("; ")
        };
        Some((verdict, evidence))
    }
}

pub(super) fn test(claim: &Claim, results: &[Results], loads: &[LoadResult]) -> Finding {
    let results = results.iter().find(|it| it.name == claim.experiment);
    let trial = Trial {
        claim,
        results,
        loads,
    };
    let (verdict, evidence) = trial.verdict().unwrap_or((
        Verdict::Untested,
        "its cells were not in this run or this build".into(),
    ));
    Finding {
        claim: claim.claim.clone(),
        verdict,
        evidence,
    }
}
