//! Results as figures and warnings.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    CellResult, Engine, FORMAT_VERSION, ModelDoubt, OpenedWindow, Openings, Outcome, Results,
    Sample, Timer,
};
use crate::experiment::Cell;
use crate::stats::{Difference, Distribution, Summary};
use crate::table::figure;

/// The figures of one cell, as `--format json` prints them. Times are in milliseconds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "docs/measuring.md describes each field")]
pub struct CellSummary {
    #[serde(flatten)]
    pub cell: Cell,
    pub engine: Engine,
    pub samples: usize,
    pub failures: usize,
    pub bytes_to_server: usize,
    pub bytes_to_client: usize,
    pub client_cpu_ms: f64,
    pub server_cpu_ms: Option<f64>,
    pub connected_ms: Summary,
    pub client_sent_ms: Summary,
    pub client_done_ms: Summary,
    pub client_received_ms: Summary,
    pub server_done_ms: Summary,
    pub relay_late_ms: Summary,
    pub cpu_wait_ms: Summary,
    /// `client_received_ms` less that of the baseline, unless either's median falls on a failure.
    pub versus_first_ms: Option<Difference>,
    /// Cells with the same network and reply have the same number, and only they are compared.
    pub group: usize,
    /// The place of the group's baseline among the cells, from 0.
    pub baseline_cell: Option<usize>,
    pub opened_window: Option<OpenedWindow>,
    /// Of `client_received_ms`.
    pub samples_to_settle_p95: Option<usize>,
    pub model_doubts: Vec<ModelDoubt>,
}

impl CellResult {
    fn of_each(&self, value: fn(&Sample) -> f32) -> Distribution {
        self.samples
            .iter()
            .map(|sample| value(sample).into())
            .collect()
    }
}

/// The delay from a busy machine that is worth a warning: 1 ms or 2 % of the round trip, whichever
/// is less. The floor is what waking a thread costs even on an idle machine.
pub(crate) fn tolerance_ms(rtt_ms: f64) -> f64 {
    (0.02 * rtt_ms).clamp(0.2, 1.0)
}

impl Results {
    /// The figures of each cell.
    pub fn summaries(&self) -> Vec<CellSummary> {
        let mut summaries: Vec<_> = self.cells.iter().map(|it| self.by_itself(it)).collect();
        for (number, group) in self.groups().iter().enumerate() {
            let (differences, openings) = (self.differences(group), Openings::new(self, group));
            for &at in &group.members {
                let summary = &mut summaries[at];
                (summary.group, summary.baseline_cell) = (number, group.baseline);
                summary.versus_first_ms = differences.get(&at).copied();
                summary.opened_window = openings.of(at);
            }
        }
        summaries
    }

    /// The figures of a cell that need no other.
    fn by_itself(&self, result: &CellResult) -> CellSummary {
        let timeout = self.settings.timeout_s * 1e3;
        let timer = |timer| result.times(timer).summary(timeout);
        let received = result.times(Timer::ClientReceived);
        CellSummary {
            cell: result.cell.clone(),
            engine: self.engine,
            samples: result.samples.len(),
            failures: result.failures(),
            bytes_to_server: result.profile.bytes_to_server,
            bytes_to_client: result.profile.bytes_to_client,
            client_cpu_ms: result.profile.client_cpu_ms,
            server_cpu_ms: result.profile.server_cpu_ms,
            connected_ms: timer(Timer::Connected),
            client_sent_ms: timer(Timer::ClientSent),
            client_done_ms: timer(Timer::ClientDone),
            client_received_ms: received.summary(timeout),
            server_done_ms: timer(Timer::ServerDone),
            relay_late_ms: result
                .of_each(|sample| sample.relay_late_ms)
                .summary(timeout),
            cpu_wait_ms: result.of_each(|sample| sample.cpu_wait_ms).summary(timeout),
            versus_first_ms: None,
            group: 0,
            baseline_cell: None,
            opened_window: None,
            samples_to_settle_p95: received.samples_to_settle_p95(),
            model_doubts: self.model_doubts(result),
        }
    }

    /// What `--format json` prints.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({
            "version": FORMAT_VERSION,
            "experiment": self.name,
            "host": self.host,
            "engine": self.engine,
            "settings": self.settings,
            "warnings": self.warnings(),
            "cells": self.summaries(),
        })
    }

    /// Reasons to doubt these results.
    pub fn warnings(&self) -> Vec<String> {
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
        warnings.extend(self.doubt_warnings());
        warnings.extend(self.window_warnings());
        warnings.extend(self.comparison_warnings());
        warnings.extend_from_slice(&self.omissions);
        warnings
    }

    /// Whether some cell has no handshake that succeeded.
    pub fn has_dead_cell(&self) -> bool {
        self.cells.iter().any(CellResult::is_dead)
    }
}

impl CellSummary {
    /// The difference from the baseline, `~` if the two cannot be told apart, or nothing if there is
    /// none to show.
    pub fn versus_first(&self) -> String {
        match self.versus_first_ms {
            Some(difference) if difference.distinct => format!("{:+.2}", difference.median),
            Some(_) => "~".into(),
            None => String::new(),
        }
    }
}
