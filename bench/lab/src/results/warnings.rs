//! Reasons to doubt results. Each says what happened, and then what to do.

use std::collections::{BTreeMap, BTreeSet};

use super::{Engine, ModelDoubt, Outcome, Results, Sample};
use crate::Host;
use crate::experiment::Handshake;
use crate::table::figure;
use crate::words::counted;

/// The delay from a busy machine that is worth a warning: 1 ms or 2 % of the round trip, whichever
/// is less. The floor is what waking a thread costs even on an idle machine.
pub(crate) fn tolerance_ms(rtt_ms: f64) -> f64 {
    (0.02 * rtt_ms).clamp(0.2, 1.0)
}

/// What to do about times that a busy machine has lengthened.
pub(crate) const WHEN_IDLE: &str = "close other programs and measure again";

/// Words for packets that the link lost by no setting's doing, if there are any.
pub(crate) fn stray_drop_warning(count: u64) -> Option<String> {
    (count > 0).then(|| {
        format!(
            "{} lost because a queue was full, on top of the loss that was asked for; raise --rate, or send less at once",
            counted(count, "packet was", "packets were")
        )
    })
}

fn failure_warning((cause, count): (&str, usize)) -> String {
    let handshakes = counted(count, "handshake", "handshakes");
    match cause {
        Outcome::TIMEOUT => format!(
            "{handshakes} timed out, and a failure ranks as the slowest sample; raise --timeout to wait longer"
        ),
        _ => format!(
            "{handshakes} failed ({cause}), and a failure ranks as the slowest sample; remove that cause and measure again"
        ),
    }
}

/// A line for each stand-in that `handshakes` have.
pub fn stand_in_warnings<'a>(handshakes: impl IntoIterator<Item = &'a Handshake>) -> Vec<String> {
    let stand_ins = handshakes.into_iter().flat_map(|it| &it.stand_ins);
    let lines = stand_ins.map(|it| {
        format!(
            "{} is a stand-in with no security, whose figures are stated and not measured ({it}); quote its results only as estimates",
            it.name
        )
    });
    BTreeSet::from_iter(lines).into_iter().collect()
}

impl Results {
    /// Words for so many of the cells, as in `in 2 of 8 cells`.
    pub(super) fn in_cells(&self, count: usize) -> String {
        match self.cells.len() {
            1 => "in the only cell".into(),
            all => format!("in {count} of {all} cells"),
        }
    }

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
                    "the machine was busy, so {} {what} and the times are too long, at worst by {} ms or more in a quarter of a cell's samples; {WHEN_IDLE}, or use --engine model",
 self.in_cells(count),
                    figure(worst)
                ));
            }
        };
        check("packets were delivered late", 1.0, |sample| {
            sample.relay_late_ms
        });
        check(
            "the client and the server waited for a CPU",
            2.0,
            |sample| sample.cpu_wait_ms,
        );

        warnings.extend(stray_drop_warning(self.stray_drops));
        let mut causes = BTreeMap::<&str, usize>::new();
        for sample in self.cells.iter().flat_map(|result| &result.samples) {
            if let Outcome::Failure(cause) = &sample.outcome {
                *causes.entry(cause).or_default() += 1;
            }
        }
        warnings.extend(causes.into_iter().map(failure_warning));
        let unfinished = self
            .cells
            .iter()
            .filter(|result| result.samples.len() < result.wanted as usize)
            .count();
        if unfinished > 0 {
            warnings.push(format!(
                "{} samples yet; run the same command with the same --out to take the rest",
                counted(
                    unfinished,
                    "cell does not have all its",
                    "cells do not have all their"
                )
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

        let warning = |(doubt, count)| {
            format!(
                "the model may be off {}, as {doubt}; check with `kemlab bench --engine link`",
                self.in_cells(count)
            )
        };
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
                "{} answers {path} with status {status}, and that reply is what is timed; ask for a page that it serves with --path",
                handshake.stack
            ))
        };
        self.cells.iter().filter_map(warning).collect()
    }

    /// Words for samples from before the engines were corrected.
    fn revision_warning(&self) -> Option<String> {
        let faults = match self.engine {
            Engine::Link => {
                "limited first flights to 64 kB, depended on the host's buffer sizes, and could start timing --share clients too early"
            }
            Engine::Model => "was off for round trips over 1 s, slow links, and flights over 64 kB",
            Engine::Remote => return None,
        };
        (self.host.engine_revision < Host::ENGINE_REVISION).then(|| {
            format!(
                "the samples are from an earlier kemlab, whose {} {faults}; where that applies, run them again into a new folder",
                self.engine
            )
        })
    }
}
