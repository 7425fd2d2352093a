//! Where a run differs from the built-in experiment whose name it has. This is read from its cells,
//! since a results folder does not keep the flags that made them.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Paper, full_size};
use crate::experiment::{Conditions, Experiment, Handshake, RunSettings, Settings};
use crate::results::{CellResult, Results};

/// Builds differ in the algorithms that stand in for a paper's, and a flag that sets one of these
/// removes the label, so that nothing is compared.
#[rustfmt::skip]
const ALGORITHM_FIELDS: [&str; 7] =
    ["label", "kex", "leaf", "intermediate", "root", "client_leaf", "client_issuer"];
/// A field's name is its flag's, with one of these after it.
const UNITS: [&str; 5] = ["_ms", "_s", "_mbit", "_percent", "_bytes"];
const MOST_NAMED: usize = 8;

fn fields(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

/// The flags that turn `theirs` into `ours`.
fn flags<T: Serialize>(ours: &T, theirs: &T) -> Vec<String> {
    let theirs = fields(theirs);
    let flag = |(field, value): (String, Value)| {
        let name = UNITS.iter().find_map(|unit| field.strip_suffix(unit));
        let value = match value {
            Value::String(word) => word,
            other => other.to_string().trim_end_matches(".0").into(),
        };
        format!("--{} {value}", name.unwrap_or(&field).replace('_', "-"))
    };
    fields(ours)
        .into_iter()
        .filter(|(field, value)| theirs.get(field) != Some(value))
        .filter(|(field, _)| !ALGORITHM_FIELDS.contains(&field.as_str()))
        .map(flag)
        .collect()
}

/// A built-in experiment, at the size of a sample and at the paper's.
pub(super) struct Original {
    handshakes: Vec<Handshake>,
    networks: Vec<Conditions>,
    samples: Vec<u32>,
    settings: RunSettings,
}

/// A network of the original, and the flags that made a cell's out of it.
#[derive(Clone)]
pub(super) struct Origin {
    pub(super) conditions: Conditions,
    pub(super) settings: RunSettings,
    pub(super) flags: Vec<String>,
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Original {
    /// None unless `results` are of a paper's experiment.
    pub(super) fn of(results: &Results) -> Option<Self> {
        Paper::of_experiment(&results.name)?;
        let plan = |size| Experiment::find(Some(&results.name), &Settings::of(size)?)?.plan();
        let (sample, full) = (plan(&[]).ok()?, plan(full_size(&results.name)).ok()?);
        let (mut networks, mut samples) = (Vec::new(), Vec::new());
        for (cell, count) in sample.cells.iter().chain(&full.cells) {
            push_new(&mut networks, cell.conditions);
            push_new(&mut samples, *count);
        }
        Some(Self {
            handshakes: sample.handshakes().into_iter().cloned().collect(),
            networks,
            samples,
            settings: sample.settings,
        })
    }

    /// The networks that have the cell's round trip, rate and loss, and differ least from its own.
    /// Another seed draws other samples of the same thing, and so is kept.
    pub(super) fn origins(&self, ours: &Conditions, run: &RunSettings) -> Vec<Origin> {
        let path = |it: &Conditions| (it.rtt_ms, it.rate_mbit, it.loss_percent);
        let settings = RunSettings {
            seed: run.seed,
            ..self.settings
        };
        let origin = |conditions: &Conditions| Origin {
            conditions: *conditions,
            settings,
            flags: [flags(ours, conditions), flags(run, &settings)].concat(),
        };
        let alike = self.networks.iter().filter(|it| path(it) == path(ours));
        let mut origins: Vec<_> = alike.map(origin).collect();
        let fewest = origins.iter().map(|origin| origin.flags.len()).min();
        origins.retain(|origin| Some(origin.flags.len()) == fewest);
        origins
    }

    /// The flags that changed the cell's handshake.
    pub(super) fn handshake_flags(&self, result: &CellResult) -> Vec<String> {
        let ours = &result.cell.handshake;
        // This build may lack a handshake that another has measured.
        let is_known = self.handshakes.iter().any(|it| it.label == ours.label);
        let handshakes = self.handshakes.iter();
        handshakes
            .filter(|theirs| !is_known || theirs.label == ours.label)
            .map(|theirs| flags(ours, theirs))
            .min_by_key(Vec::len)
            .unwrap_or_default()
    }

    fn overrides(&self, results: &Results) -> Vec<String> {
        let (mut all, mut networks) = (Vec::new(), Vec::new());
        let labelled = results.cells.iter().filter(|it| !it.label().is_empty());
        for result in labelled {
            let (conditions, mut found) = (result.cell.conditions, self.handshake_flags(result));
            if networks.last() != Some(&conditions) {
                networks.push(conditions);
                match self.origins(&conditions, &self.settings).into_iter().next() {
                    Some(origin) => found.extend(origin.flags),
                    None => found.push(format!("the network {conditions}")),
                }
                found.extend(flags(&results.settings, &self.settings));
            }
            if !self.samples.contains(&result.wanted) {
                found.push(format!("--samples {}", result.wanted));
            }
            found.into_iter().for_each(|it| push_new(&mut all, it));
        }
        all
    }
}

/// What a reader should know before any figure of `results`: the settings that were overridden, if
/// they are of a paper's experiment, and then their [warnings](Results::warnings).
pub fn caveats(results: &Results) -> Vec<String> {
    let overrides = Original::of(results).map(|original| original.overrides(results));
    let words = overrides.filter(|all| !all.is_empty()).map(|mut all| {
        if all.len() > MOST_NAMED {
            let more = all.drain(MOST_NAMED..).count();
            all.push(format!("and {more} more"));
        }
        format!(
            "the experiment's own settings are overridden: {}",
            all.join("; ")
        )
    });
    words.into_iter().chain(results.warnings()).collect()
}
