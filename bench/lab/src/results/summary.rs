//! Results as figures.

use serde::Serialize;

use super::{
    CellResult, Engine, FORMAT_VERSION, ModelDoubt, OpenedWindow, Openings, Reply, Results, Sample,
    Timer,
};
use crate::experiment::Cell;
use crate::stats::{Difference, Distribution, Summary};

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
    pub credential_bytes: Option<usize>,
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
    /// The limit that costs the handshake a round trip or more, by the model.
    pub held_by: Option<String>,
    /// Of `client_received_ms`.
    pub samples_to_settle_p95: Option<usize>,
    pub model_doubts: Vec<ModelDoubt>,
    /// Of a server in another process.
    pub reply: Option<Reply>,
}

/// All that is printed of some results.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Overview<'a> {
    /// The results.
    pub results: &'a Results,
    /// Their [summaries](Results::summaries).
    pub cells: Vec<CellSummary>,
    /// Their [warnings](Results::warnings).
    pub warnings: Vec<String>,
}

impl Overview<'_> {
    /// What `--format json` prints.
    pub fn to_json(&self) -> serde_json::Value {
        let results = self.results;
        serde_json::json!({
            "version": FORMAT_VERSION,
            "experiment": results.name,
            "host": results.host,
            "engine": results.engine,
            "settings": results.settings,
            "warnings": self.warnings,
            "left_out": results.left_out,
            "cells": self.cells,
        })
    }
}

impl CellResult {
    pub(super) fn of_each(&self, value: fn(&Sample) -> f32) -> Distribution {
        self.samples
            .iter()
            .map(|sample| value(sample).into())
            .collect()
    }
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
            credential_bytes: result.profile.credential_bytes,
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
            held_by: result.held_back().map(|it| it.limit.to_string()),
            samples_to_settle_p95: received.samples_to_settle_p95(),
            model_doubts: self.model_doubts(result),
            reply: result.profile.reply.clone(),
        }
    }

    /// The figures and the warnings at once, which costs less than asking for each.
    pub fn overview(&self) -> Overview<'_> {
        let cells = self.summaries();
        Overview {
            results: self,
            warnings: self.warnings_with(cells.iter().flat_map(|it| it.model_doubts.clone())),
            cells,
        }
    }

    /// What `--format json` prints.
    pub fn to_json(&self) -> serde_json::Value {
        self.overview().to_json()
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
