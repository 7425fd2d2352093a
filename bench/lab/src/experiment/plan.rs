//! The cells of an experiment, and its parts.

use std::collections::{BTreeMap, HashSet};
use std::{str::FromStr, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Cell, Experiment, Group, Handshake, Reference, Resources, SETTINGS, Settings, Use};
use crate::{Error, Result};

/// The settings that hold for a whole run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunSettings {
    /// Sample `i` of every cell draws its losses from this and `i`.
    pub seed: u64,
    /// When a handshake counts as failed.
    pub timeout_s: f64,
    /// Linux's `tcp_syn_linear_timeouts`.
    pub syn_linear_timeouts: u8,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            seed: 1,
            timeout_s: 60.0,
            syn_linear_timeouts: 4,
        }
    }
}

impl RunSettings {
    /// When a handshake counts as failed.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout_s)
    }
}

/// One of several equal parts of a grid, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Where this shard's cell number `at` stands in the whole grid.
    pub(crate) fn place(self, at: usize) -> usize {
        at.saturating_mul(self.count).saturating_add(self.index)
    }

    /// Words for the shards that `present` lack, for each number of parts that a grid was cut into.
    pub(crate) fn missing(present: &[Self]) -> Vec<String> {
        let mut by_count = BTreeMap::<_, HashSet<_>>::new();
        for shard in present {
            by_count.entry(shard.count).or_default().insert(shard.index);
        }
        let words = |(count, indices): (usize, HashSet<_>)| {
            let first = (1..=count).find(|index| !indices.contains(index))?;
            let lacking = count.saturating_sub(indices.len());
            Some(format!(
                "the folders lack {lacking} of the {count} shards; the first is {first}/{count}. Run each that is missing with --shard, and name its folder too"
            ))
        };
        by_count.into_iter().filter_map(words).collect()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("a shard is I/N with I from 1 to N, as in 2/8".into()),
        }
    }
}

/// The cells of an experiment.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Plan {
    /// The experiment's name.
    pub name: String,
    /// Each cell, with the samples that it is to have.
    pub cells: Vec<(Cell, u32)>,
    /// What holds for them all.
    pub settings: RunSettings,
    /// What was left out or replaced, and why.
    pub notes: Vec<String>,
    pub(crate) shard: Option<Shard>,
    pub(crate) resources: Resources,
    pub(crate) reference: Option<Arc<Reference>>,
}

impl Plan {
    /// Keeps one shard's cells: every Nth.
    pub fn shard(mut self, shard: Shard) -> Self {
        if shard.index > self.cells.len() {
            self.notes.push(format!(
                "the grid has only {} cells, so this shard is empty",
                self.cells.len()
            ));
        }
        self.cells = self
            .cells
            .into_iter()
            .skip(shard.index - 1)
            .step_by(shard.count)
            .collect();
        self.shard = Some(shard);
        self
    }

    /// The distinct handshakes, in order.
    pub fn handshakes(&self) -> Vec<&Handshake> {
        let mut seen = HashSet::new();
        self.cells
            .iter()
            .map(|(cell, _)| &cell.handshake)
            .filter(|&handshake| seen.insert(handshake))
            .collect()
    }

    /// Fails if a cell has a setting that would take no effect there, as one from a file may.
    /// `what` is that place in words.
    pub(crate) fn check_for(&self, place: Use, what: &str) -> Result<()> {
        let plain = Experiment::from_flags(&Settings::default()).plan()?;
        let plain = serde_json::json!(plain.single()?);
        // Whoever runs the cells decides how they are sampled.
        let unfit = SETTINGS
            .iter()
            .filter(|it| !it.applies_to(place) && it.group != Group::Sampling);
        let fields = Vec::from_iter(unfit.map(|setting| (setting.name, setting.field())));
        for cell in self.cells.iter().map(|(cell, _)| serde_json::json!(cell)) {
            if let Some((name, _)) = fields.iter().find(|(_, it)| cell[it] != plain[it]) {
                return Err(Error::Usage(format!("{name} has no effect in {what}")));
            }
        }
        Ok(())
    }

    /// The one cell, for commands that take no grid.
    pub fn single(&self) -> Result<&Cell> {
        match self.cells.as_slice() {
            [(cell, _)] => Ok(cell),
            cells => Err(Error::Usage(format!(
                "this command takes one value for each flag, but these make {} cells",
                cells.len()
            ))),
        }
    }
}
