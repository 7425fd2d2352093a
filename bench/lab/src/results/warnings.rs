//! Reasons to doubt results, in words.

use std::collections::{BTreeMap, BTreeSet};

use super::{Engine, ModelDoubt, Outcome, Results, Sample};
use crate::Host;
use crate::experiment::Handshake;
use crate::table::figure;

/// The delay from a busy machine that is worth a warning: 1 ms or 2 % of the round trip, whichever
/// is less. The floor is what waking a thread costs even on an idle machine.
pub(crate) fn tolerance_ms(rtt_ms: f64) -> f64 {
    (0.02 * rtt_ms).clamp(0.2, 1.0)
}

/// A line for each stand-in that `handshakes` have.
pub fn stand_in_warnings<'a>(handshakes: impl IntoIterator<Item = &'a Handshake>) -> Vec<String> {
    let stand_ins = handshakes.into_iter().flat_map(|it| &it.stand_ins);
    let lines = stand_ins.map(|it| {
        format!(
            "{} is a stand-in with no security, whose figures are stated and not measured: {it}",
            it.name
        )
    });
    BTreeSet::from_iter(lines).into_iter().collect()
}

impl Results {
    /// Reasons to doubt these results.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings_with(self.cells.iter().flat_map(|it| self.model_doubts(it)))
    }

    /// `doubts` are those of each cell in turn.
    pub(super) fn warnings_with(&self, doubts: impl Iterator<Item = ModelDoubt>) -> Vec<String> {
        let mut warnings = Vec::new();
        let mut check = |what: &str, threads: f64, value: fn(&Sample) -> f32| {
            // A stray late sample moves no median, so the test is on the worst quarter.
            let excess = self.cells.iter().filter_map(|result| {
                let late = result.of_each(value).quantile(0.75);
                (late > threads * tolerance_ms(result.cell.conditions.rtt_ms)).then_some(late)
            });
            let (count, worst) = excess.fold((0, 0.0), |(count, worst), late| {
                (count + 1, late.max(worst))
            });
            if count > 0 {
                warnings.push(format!(
                    "the machine was busy: in {count} of {} cells {what} (a quarter of the samples by {} ms or more in the worst), and their times include that",
                    self.cells.len(),
                    figure(worst)
                ));
            }
        };
        check("the relay ran late", 1.0, |sample| sample.relay_late_ms);
        check("the two ends waited for a CPU", 2.0, |sample| {
            sample.cpu_wait_ms
        });

        if self.stray_drops > 0 {
            warnings.push(format!(
                "{} packets were dropped by a full queue and not by the loss pattern",
                self.stray_drops
            ));
        }
        let mut causes = BTreeMap::<&str, usize>::new();
        for sample in self.cells.iter().flat_map(|result| &result.samples) {
            if let Outcome::Failure(cause) = &sample.outcome {
                *causes.entry(cause).or_default() += 1;
            }
        }
        warnings.extend(
            causes
                .iter()
                .map(|(cause, count)| format!("{count} handshakes failed: {cause}")),
        );
        let unfinished = self
            .cells
            .iter()
            .filter(|result| result.samples.len() < result.wanted as usize)
            .count();
        if unfinished > 0 {
            warnings.push(format!(
                "{unfinished} cells do not have all their samples yet"
            ));
        }
        warnings.extend(self.revision_warning());
        warnings.extend(self.doubt_warnings(doubts));
        warnings.extend(self.reply_warnings());
        warnings.extend(stand_in_warnings(
            self.cells.iter().map(|it| &it.cell.handshake),
        ));
        warnings.extend(self.window_warnings());
        warnings.extend(self.comparison_warnings());
        warnings.extend_from_slice(&self.omissions);
        warnings
    }

    /// A line for each doubt, with the number of cells that it is about.
    fn doubt_warnings(&self, doubts: impl Iterator<Item = ModelDoubt>) -> Vec<String> {
        let mut counts = BTreeMap::<_, usize>::new();
        doubts.for_each(|doubt| *counts.entry(doubt).or_default() += 1);
        let all = self.cells.len();
        let warning =
            |(doubt, count)| format!("the model may be off in {count} of {all} cells: {doubt}");
        counts.into_iter().map(warning).collect()
    }

    /// Words for servers that answered with something other than the page.
    fn reply_warnings(&self) -> BTreeSet<String> {
        let warning = |result: &super::CellResult| {
            let (handshake, status) = (
                &result.cell.handshake,
                result.profile.reply.as_ref()?.status,
            );
            let path = handshake.path.as_ref().filter(|_| status >= 300)?;
            Some(format!(
                "{} answers {path} with status {status}, and that reply is what is timed; --path asks for another",
                handshake.stack
            ))
        };
        self.cells.iter().filter_map(warning).collect()
    }

    /// Words for samples from before the engines were corrected.
    fn revision_warning(&self) -> Option<String> {
        let faults = match self.engine {
            Engine::Link => {
                "held first flights to 64 kB, used the host's buffers, and could count shared clients too early"
            }
            Engine::Model => "was off for round trips over 1 s, slow links, and flights over 64 kB",
            Engine::Remote => return None,
        };
        (self.host.engine_revision < Host::ENGINE_REVISION).then(|| {
            format!(
                "samples are from an earlier kemlab, whose {} {faults}; where that applies, run them again into a new folder",
                self.engine
            )
        })
    }
}
