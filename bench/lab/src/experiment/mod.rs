//! Experiments: what to measure, from flags or a file, and the grid of cells that it makes.

mod cell;
mod draft;
mod file;
mod lists;
mod settings;
pub(crate) mod values;

use std::collections::{BTreeMap, HashSet};
use std::{path::Path, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

pub use cell::{Cell, Chain, Cipher, Conditions, Congestion, Handshake, LossUnit, Protocol, Start};
use draft::Draft;
pub(crate) use draft::leaf_algorithm;
pub use settings::{Group, SETTINGS, Setting, Settings};
pub use values::parse_duration;

use crate::{Error, Result, papers};

const DEFAULT_SAMPLES: u32 = 100;
/// These bound the memory and the time of one run: a day or so on the link.
const MAX_HANDSHAKES: f64 = 10_000.0;
const MAX_CELLS: f64 = 100_000.0;
const MAX_SAMPLES: f64 = 20e6;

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
                "the folders lack {lacking} of the {count} shards; the first is {first}/{count}"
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

/// Handshakes and networks, each of which is run on each.
#[derive(Debug, Clone)]
pub struct Experiment {
    name: String,
    base: Settings,
    handshakes: Vec<Settings>,
    networks: Vec<Settings>,
    flags: Settings,
    notes: Vec<String>,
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
}

impl Experiment {
    fn named(name: &str) -> Self {
        let (base, flags) = Default::default();
        Self {
            name: name.into(),
            base,
            handshakes: Vec::new(),
            networks: Vec::new(),
            flags,
            notes: Vec::new(),
        }
    }

    /// The grid that `flags` describe, with defaults for the rest.
    pub fn from_flags(flags: &Settings) -> Self {
        Self::named("grid").with_flags(flags)
    }

    /// Reads the text of an experiment file.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        file::parse(name, text)
    }

    /// A built-in experiment or a file, under `flags`. With neither, it is the grid of the
    /// algorithms that the flags name, or the overview if they name none.
    pub fn find(name: Option<&str>, flags: &Settings) -> Result<Self> {
        let name = match name {
            None if flags.has_any(Group::Algorithms) => return Ok(Self::from_flags(flags)),
            name => name.unwrap_or("overview"),
        };
        let path = Path::new(name);
        let experiment = match papers::built_in(name) {
            Ok(built_in) => Self {
                notes: built_in.notes,
                ..Self::parse(built_in.name, &built_in.text)?
            },
            Err(unknown) if !path.exists() && path.extension().is_none() => return Err(unknown),
            // By the file's name alone, so that shards merge however each spelled the path.
            Err(_) => Self {
                name: path.file_name().unwrap_or_default().display().to_string(),
                ..Self::parse(name, &file::read(path)?)?
            },
        };
        Ok(experiment.with_flags(flags))
    }

    /// Puts `flags` in the place of this experiment's own values.
    pub fn with_flags(mut self, flags: &Settings) -> Self {
        if flags.has_any(Group::Algorithms) {
            // A label describes algorithms that are now others.
            self.handshakes
                .iter_mut()
                .for_each(|handshake| handshake.remove("label"));
        }
        self.flags = self.flags.under(flags);
        self
    }

    /// Whether anything is said of the network.
    pub fn has_network(&self) -> bool {
        self.layers(&self.networks)
            .iter()
            .any(|layer| layer.has_any(Group::Network))
    }

    fn layers(&self, tables: &[Settings]) -> Vec<Settings> {
        let whole = |table| self.base.under(table).under(&self.flags);
        if tables.is_empty() {
            vec![whole(&Settings::default())]
        } else {
            tables.iter().map(whole).collect()
        }
    }

    /// Expands the grid. Combinations that cannot exist are left out with a note.
    pub fn plan(&self) -> Result<Plan> {
        let (handshakes, networks) = (self.layers(&self.handshakes), self.layers(&self.networks));
        let count = |layers: &[Settings], wanted| {
            layers
                .iter()
                .map(|layer| layer.combinations(wanted))
                .sum::<f64>()
        };
        let (rows, columns) = (
            count(&handshakes, Setting::is_of_handshake),
            count(&networks, Setting::is_of_network),
        );
        if rows > MAX_HANDSHAKES || rows * columns > MAX_CELLS {
            return Err(Error::Usage(format!(
                "the grid has {} cells ({rows} handshakes on {columns} networks), but a run holds at most \
                 {MAX_CELLS} cells and {MAX_HANDSHAKES} handshakes; shorten a list",
                rows * columns
            )));
        }

        let mut reasons = Vec::new();
        let handshakes = possible(
            &handshakes,
            Setting::is_of_handshake,
            Draft::handshake,
            &mut reasons,
        );
        let with_samples = |draft: &Draft| {
            Ok((
                draft.conditions()?,
                draft.samples.unwrap_or(DEFAULT_SAMPLES),
            ))
        };
        let networks = possible(
            &networks,
            Setting::is_of_network,
            with_samples,
            &mut reasons,
        );
        let mut seen = HashSet::new();
        let networks: Vec<_> = networks
            .into_iter()
            .filter(|(network, _)| seen.insert(format!("{network:?}")))
            .collect();
        if handshakes.is_empty() || networks.is_empty() {
            reasons.truncate(3);
            return Err(Error::Usage(reasons.join("; ")));
        }
        let samples = handshakes.len() as f64
            * networks
                .iter()
                .map(|&(_, samples)| f64::from(samples))
                .sum::<f64>();
        if samples > MAX_SAMPLES {
            return Err(Error::Usage(format!(
                "the grid has {samples} samples in {} cells, but a run holds at most {MAX_SAMPLES}; lower --samples or shorten a list",
                handshakes.len() * networks.len()
            )));
        }

        let cells = networks.iter().flat_map(|&(conditions, samples)| {
            handshakes.iter().map(move |handshake| {
                (
                    Cell {
                        handshake: handshake.clone(),
                        conditions,
                    },
                    samples,
                )
            })
        });
        let left_out = reasons.iter().map(|why| format!("left out: {why}"));
        Ok(Plan {
            name: self.name.clone(),
            cells: cells.collect(),
            settings: self
                .base
                .under(&self.flags)
                .expand(|setting| setting.group == Group::Run)[0]
                .run,
            notes: self.notes.iter().cloned().chain(left_out).collect(),
            shard: None,
        })
    }
}

/// The distinct values that the layers' drafts make. Why the others cannot exist goes to `reasons`.
fn possible<T: std::fmt::Debug>(
    layers: &[Settings],
    wanted: fn(&Setting) -> bool,
    make: impl Fn(&Draft) -> Result<T, String>,
    reasons: &mut Vec<String>,
) -> Vec<T> {
    let (mut seen, mut values) = (HashSet::new(), Vec::new());
    for made in layers
        .iter()
        .flat_map(|layer| layer.expand(wanted))
        .map(|draft| make(&draft))
    {
        if seen.insert(format!("{made:?}")) {
            made.map_or_else(|why| reasons.push(why), |value| values.push(value));
        }
    }
    values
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
