//! Results as figures, warnings and a table.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{CellResult, Engine, FORMAT_VERSION, Outcome, Results, Sample, Timer};
use crate::experiment::Cell;
use crate::stats::{Difference, Distribution, Summary};
use crate::table::{self, Table, figure};

/// The model replays CPU times that were taken within milliseconds, one handshake after another.
/// More samples do not average out the machine's drift between those, so this share is allowed for it.
const MODEL_DRIFT: f64 = 0.25;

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
    /// `client_received_ms` less that of the first cell on the same network.
    pub versus_first_ms: Option<Difference>,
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
        let timeout = self.settings.timeout_s * 1e3;
        let mut firsts: HashMap<String, (Distribution, f64)> = HashMap::new();
        let summarize = |result: &CellResult| {
            let timer = |timer| result.times(timer).summary(timeout);
            let (network, received) = (
                result.cell.conditions.to_string(),
                result.times(Timer::ClientReceived),
            );
            let drift = match self.engine {
                Engine::Model => MODEL_DRIFT * result.cpu_ms(),
                _ => 0.0,
            };
            let versus_first_ms = firsts
                .get(&network)
                .map(|(first, its_drift)| received.less(first).widened(drift.max(*its_drift)));
            firsts.entry(network).or_insert((received, drift));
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
                client_received_ms: timer(Timer::ClientReceived),
                server_done_ms: timer(Timer::ServerDone),
                relay_late_ms: result
                    .of_each(|sample| sample.relay_late_ms)
                    .summary(timeout),
                cpu_wait_ms: result.of_each(|sample| sample.cpu_wait_ms).summary(timeout),
                versus_first_ms,
            }
        };
        self.cells.iter().map(summarize).collect()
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
        warnings.extend_from_slice(&self.omissions);
        warnings
    }

    /// Whether some cell has no handshake that succeeded.
    pub fn has_dead_cell(&self) -> bool {
        self.cells.iter().any(CellResult::is_dead)
    }

    /// Every cell in a row, for the report.
    pub(crate) fn table(&self) -> Table {
        let headings = [
            "handshake",
            "network",
            ">samples",
            ">failed",
            ">to server, B",
            ">to client, B",
            ">request sent, ms",
            ">response, ms",
            ">its 95 % interval",
            ">95th percentile",
            ">against the first",
            ">that difference's interval",
        ];
        let mut table = Table::new("Median times from connect", &headings);
        for summary in self.summaries() {
            let received = summary.client_received_ms;
            let counts = [
                summary.samples,
                summary.failures,
                summary.bytes_to_server,
                summary.bytes_to_client,
            ];
            table.push(
                [
                    summary.cell.handshake.to_string(),
                    summary.cell.conditions.to_string(),
                ]
                .into_iter()
                .chain(counts.map(|count| count.to_string()))
                .chain([summary.client_sent_ms.median, received.median].map(figure))
                .chain([
                    table::interval(received.median_ci),
                    figure(received.p95),
                    summary.versus_first(),
                    summary
                        .versus_first_ms
                        .map(|difference| table::interval(difference.median_ci))
                        .unwrap_or_default(),
                ]),
            );
        }
        table.trimmed()
    }
}

impl CellSummary {
    /// The difference from the first cell on its network, or `~` if the two cannot be told apart.
    pub fn versus_first(&self) -> String {
        match self.versus_first_ms {
            Some(difference) if difference.distinct => format!("{:+.2}", difference.median),
            Some(_) => "~".into(),
            None => String::new(),
        }
    }
}
