//! Why a figure of ours differs from the published one. Each possible cause predicts what ours
//! would be without it, and is given only if that prediction closes the gap.

use std::collections::HashMap;

use super::Comparison;
use super::overrides::Origin;
use super::replay::Measure;
use crate::experiment::{Conditions, Original, RunSettings};
use crate::results::{CellResult, Results};
use crate::table::figure;

/// Figures closer than this share agree.
const AGREEMENT: f64 = 0.10;
/// What moves a figure by less than this share has no part in its gap.
const NEGLIGIBLE: f64 = 0.01;

/// A comparison without its cause, and what there is to find one with.
pub(super) struct Case<'a> {
    pub(super) comparison: Comparison,
    /// None for bytes and CPU times, where nothing that we can compute tests a cause.
    pub(super) time: Option<Time<'a>>,
    /// What is known of the paper, for where no cause is found.
    pub(super) note: &'a str,
}

/// A time across a network.
pub(super) struct Time<'a> {
    pub(super) result: &'a CellResult,
    pub(super) measure: Measure,
    /// The published table and row, which other networks of ours may share.
    pub(super) row: (usize, usize),
    /// The paper's CPU time less ours, and where the paper's is from. That is never the published
    /// figure itself, which it would match whatever the truth.
    pub(super) more_cpu: Option<(f64, &'a str)>,
    /// Whether the paper may have had an initial window that held each flight whole.
    pub(super) unknown_window: bool,
}

/// What our figure would be on some network, and words for what sets that network apart.
struct Prediction {
    causes: Vec<String>,
    conditions: Conditions,
    settings: RunSettings,
    ms: f64,
}

impl Comparison {
    fn agrees(&self) -> bool {
        self.difference_percent.abs() <= 100.0 * AGREEMENT
    }

    /// With `note` and no cause, unless the figures agree.
    pub(super) fn unexplained(&self, note: &str) -> Self {
        let mut comparison = self.clone();
        if !self.agrees() {
            (comparison.cause, comparison.note) = ("unexplained".into(), note.into());
        }
        comparison
    }

    /// To agree is not enough: a trifle would then explain a gap that is just over the limit.
    fn is_closed_by(&self, predicted: f64) -> bool {
        let gap = |ours: f64| (ours - self.published).abs();
        gap(predicted) <= (AGREEMENT * self.published).min(gap(self.ours) / 2.0)
    }
}

/// The search for the cause of one gap.
struct Inquiry<'a> {
    comparison: &'a Comparison,
    time: &'a Time<'a>,
    settings: RunSettings,
}

impl Inquiry<'_> {
    /// Our figure, moved by as much as the model's moves on another network. A model that misses
    /// our own figure predicts nothing.
    fn predict(&self, conditions: &Conditions, settings: &RunSettings) -> Option<f64> {
        let (
            Time {
                result, measure, ..
            },
            ours,
        ) = (self.time, self.comparison.ours);
        let here = measure.modelled(result, &result.cell.conditions, &self.settings)?;
        let miss = match (ours.is_finite(), here.is_finite()) {
            (true, true) => ours - here,
            (false, false) => 0.0,
            _ => return None,
        };
        (miss.abs() <= AGREEMENT * ours.max(self.comparison.published))
            .then(|| Some(measure.modelled(result, conditions, settings)? + miss))?
    }

    /// The figure with the flags undone, for each network that the cell may have come from. It is
    /// the figure as it stands, with no causes, if no flag has moved it.
    fn without_flags(&self, origins: Vec<Origin>) -> Vec<Prediction> {
        let (ours, mut predictions) = (self.comparison.ours, Vec::new());
        for Origin {
            conditions,
            settings,
            flags,
        } in origins
        {
            let predicted = if flags.is_empty() {
                Some(ours)
            } else {
                self.predict(&conditions, &settings)
            };
            let Some(ms) = predicted else { continue };
            if flags.is_empty() || (ms - ours).abs() <= NEGLIGIBLE * self.comparison.published {
                return vec![Prediction {
                    causes: Vec::new(),
                    conditions: self.time.result.cell.conditions,
                    settings: self.settings,
                    ms: ours,
                }];
            }
            let causes = vec![format!("this run's {}", flags.join(" "))];
            predictions.push(Prediction {
                causes,
                conditions,
                settings,
                ms,
            });
        }
        predictions
    }

    /// `base` with an initial window that holds every flight, if its own does not.
    fn without_step(&self, base: &Prediction) -> Option<Prediction> {
        const CAUSE: &str = "a flight is over our initial window";
        let segment = base.conditions.network().tcp.segment_bytes();
        let segments = self.time.result.profile.largest_flight().div_ceil(segment);
        let conditions = Conditions {
            initial_window: u32::try_from(segments).ok()?,
            ..base.conditions
        };
        if !self.time.unknown_window || conditions.initial_window <= base.conditions.initial_window
        {
            return None;
        }
        Some(Prediction {
            causes: [&base.causes[..], &[CAUSE.into()]].concat(),
            ms: self.predict(&conditions, &base.settings)?,
            conditions,
            settings: base.settings,
        })
    }

    /// Words for the prediction if it closes the gap, alone or else with the paper's CPU time.
    fn tested(&self, prediction: &Prediction) -> Option<String> {
        let matters = |&(ms, _): &(f64, _)| ms.abs() > NEGLIGIBLE * self.comparison.published;
        let with_cpu = self.time.more_cpu.filter(matters).map(|(ms, source)| {
            let cause = format!("the paper's cryptography takes {ms:+.1} ms, by {source}");
            (Some(cause), prediction.ms + ms)
        });
        let mut sums = [(None, prediction.ms)].into_iter().chain(with_cpu);
        let (cpu, ms) = sums.find(|&(_, ms)| self.comparison.is_closed_by(ms))?;
        let causes = Vec::from_iter(prediction.causes.iter().cloned().chain(cpu));
        Some(format!(
            "{}: ours would be {}",
            causes.join(", and "),
            figure(ms)
        ))
    }

    fn modelled_cause(&self, base: &Prediction) -> Option<String> {
        self.tested(base)
            .or_else(|| self.tested(&self.without_step(base)?))
    }

    /// What our other samples show: those of the cell, or of `others` beside the same figure.
    fn measured_cause(&self, others: &[&Comparison]) -> Option<String> {
        let comparison = self.comparison;
        // An interval with an open end holds nearly anything, and so explains nothing.
        let within = comparison.ours_ci.is_some_and(|interval| {
            (interval.1 - interval.0).is_finite() && interval.contains(comparison.published)
        });
        if within {
            return Some("within our 95 % interval".into());
        }
        let other = others.iter().find(|it| comparison.is_closed_by(it.ours))?;
        Some(format!("agrees at {}", other.network))
    }
}

/// Gives each comparison that differs its cause, or else its note.
pub(super) fn explain(
    results: &Results,
    original: &Original,
    cases: &[Case<'_>],
) -> Vec<Comparison> {
    // The bytes of the paper's own handshake are unknown here, so no flag on those can be undone.
    let origins = |time: &Time<'_>| match original.handshake_flags(time.result)[..] {
        [] => original.origins(&time.result.cell.conditions, &results.settings),
        _ => Vec::new(),
    };
    let mut by_row = HashMap::<_, Vec<_>>::new();
    for case in cases {
        if let Some(time) = &case.time {
            let key = (time.row, &case.comparison.metric);
            by_row
                .entry(key)
                .or_default()
                .push((&case.comparison, time));
        }
    }
    let flags = |time: &Time<'_>| origins(time).into_iter().next().map(|it| it.flags);

    let explain = |Case {
                       comparison,
                       time,
                       note,
                   }: &Case<'_>| {
        let time = match time {
            _ if comparison.agrees() => return comparison.clone(),
            None => return comparison.unexplained(note),
            Some(time) => time,
        };
        let inquiry = Inquiry {
            comparison,
            time,
            settings: results.settings,
        };
        let bases = inquiry.without_flags(origins(time));
        let is_papers = bases.iter().any(|base| base.causes.is_empty());
        let measured = || {
            let beside = by_row[&(time.row, &comparison.metric)].iter();
            // One that agrees through other flags says nothing of this one.
            let alike = beside.filter(|(_, other)| flags(other) == flags(time));
            inquiry.measured_cause(&Vec::from_iter(alike.map(|&(other, _)| other)))
        };
        let modelled = bases.iter().find_map(|base| inquiry.modelled_cause(base));
        match modelled.or_else(|| is_papers.then(measured)?) {
            Some(cause) => Comparison {
                cause,
                ..comparison.clone()
            },
            // Beside a figure that flags have moved, a note would blame the paper for them.
            None => comparison.unexplained(if is_papers { note } else { "" }),
        }
    };
    cases.iter().map(explain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_must_bring_agreement_and_close_half_of_the_gap() {
        let closes = |ours, predicted| {
            Comparison::new(String::new(), "", ours, 100.0).is_closed_by(predicted)
        };
        assert!(closes(111.0, 105.0) && closes(300.0, 91.0) && closes(f64::INFINITY, 109.0));
        assert!(!closes(111.0, 109.0) && !closes(300.0, 111.0) && !closes(300.0, f64::NAN));
    }
}
