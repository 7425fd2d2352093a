//! From an experiment's lists to its cells.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Debug;

use super::{
    Algorithms, Cell, Conditions, Draft, Experiment, Group, Handshake, Plan, Resources, Setting,
    Settings,
};
use crate::{Error, Result};

const DEFAULT_SAMPLES: u32 = 100;
/// These bound the memory and the time of one run: a day or so on the link.
const MAX_HANDSHAKES: f64 = 10_000.0;
const MAX_CELLS: f64 = 100_000.0;
const MAX_SAMPLES: f64 = 20e6;

/// One axis of the grid: the `wanted` settings of each layer, applied to each of `starts`.
struct Axis<'a> {
    layers: Vec<Settings>,
    starts: &'a [Draft],
    wanted: fn(&Setting) -> bool,
}

impl Axis<'_> {
    fn len(&self) -> f64 {
        let combinations = self.layers.iter().map(|it| it.combinations(self.wanted));
        combinations.sum::<f64>() * self.starts.len() as f64
    }

    fn drafts(&self) -> Vec<Draft> {
        let drafts = |layer: &Settings| layer.expand(self.starts, self.wanted);
        self.layers.iter().flat_map(drafts).collect()
    }
}

/// The distinct values that `drafts` make. Why the others cannot exist goes to `reasons`.
fn possible<T: Debug>(
    drafts: &[Draft],
    make: impl Fn(&Draft) -> Result<T, String>,
    reasons: &mut Vec<String>,
) -> Vec<T> {
    let (mut seen, mut values) = (HashSet::new(), Vec::new());
    for made in drafts.iter().map(make) {
        if seen.insert(format!("{made:?}")) {
            made.map_or_else(|why| reasons.push(why), |value| values.push(value));
        }
    }
    values
}

/// The distinct networks, each with the samples that were first asked of it.
fn networks(drafts: &[Draft], reasons: &mut Vec<String>) -> Vec<(Conditions, u32)> {
    let with_samples = |draft: &Draft| {
        let samples = draft.samples.unwrap_or(DEFAULT_SAMPLES);
        Ok((draft.conditions()?, samples))
    };
    let (mut networks, mut seen) = (possible(drafts, with_samples, reasons), HashSet::new());
    networks.retain(|(network, _)| seen.insert(format!("{network:?}")));
    networks
}

/// A note if files have added stand-ins and no handshake has any of them.
fn idle_stand_ins(algorithms: &Algorithms, handshakes: &[Handshake]) -> Option<String> {
    let added = algorithms
        .added()
        .filter_map(|it| algorithms.stand_in_in(it));
    let added = Vec::from_iter(added.map(|it| it.name.as_str()));
    let mut used = handshakes.iter().flat_map(|it| &it.stand_ins);
    (!added.is_empty() && !used.any(|it| added.contains(&it.name.as_str()))).then(|| {
        format!(
            "no handshake uses {}: a stand-in takes part where it is named as a key exchange, a leaf or an issuer",
            added.join(" or ")
        )
    })
}

impl Experiment {
    fn resources(&self, handshakes: &[Draft]) -> Result<Resources> {
        let mut resources = Resources::with(self.algorithms());
        for draft in handshakes {
            resources.add_server(&draft.server)?;
            let chain = draft.like.clone().map(|like| (like.sha256.clone(), like));
            resources.chains.extend(chain);
            resources.open = draft.open();
        }
        Ok(resources)
    }

    /// Expands the grid. Combinations that cannot exist are left out with a note.
    pub fn plan(&self) -> Result<Plan> {
        let starts = &self.starts.0;
        let handshakes = Axis {
            layers: self.layers(&self.handshakes),
            starts,
            wanted: Setting::is_of_handshake,
        };
        let conditions = Axis {
            layers: self.layers(&self.networks),
            starts: &starts[..starts.len().min(1)],
            wanted: Setting::is_of_network,
        };
        let (rows, columns) = (handshakes.len(), conditions.len());
        if rows > MAX_HANDSHAKES || rows * columns > MAX_CELLS {
            return Err(Error::Usage(format!(
                "the grid has {} cells ({rows} handshakes on {columns} networks), but a run holds at most \
                 {MAX_CELLS} cells and {MAX_HANDSHAKES} handshakes; shorten a list",
                rows * columns
            )));
        }

        let (drafts, mut reasons) = (handshakes.drafts(), Vec::new());
        let mut resources = self.resources(&drafts)?;
        let handshake = |draft: &Draft| draft.handshake(&resources.algorithms);
        let handshakes = possible(&drafts, handshake, &mut reasons);
        let networks = networks(&conditions.drafts(), &mut reasons);
        if handshakes.is_empty() || networks.is_empty() {
            reasons.truncate(3);
            return Err(Error::Usage(reasons.join("; ")));
        }
        let each = networks.iter().map(|&(_, samples)| f64::from(samples));
        let samples = handshakes.len() as f64 * each.sum::<f64>();
        if samples > MAX_SAMPLES {
            return Err(Error::Usage(format!(
                "the grid has {samples} samples in {} cells, but a run holds at most {MAX_SAMPLES}; lower --samples or shorten a list",
                handshakes.len() * networks.len()
            )));
        }

        resources.has_slowdown = networks.iter().any(|(it, _)| it.slowdowns() != [1.0; 2]);
        let cells = networks.iter().flat_map(|&(conditions, samples)| {
            let cell = move |handshake| Cell {
                handshake,
                conditions,
            };
            handshakes.iter().map(move |it| (cell(it.clone()), samples))
        });
        let of_run = |setting: &Setting| setting.group == Group::Run;
        let left_out = reasons.iter().map(|why| format!("left out: {why}"));
        let unheeded = BTreeSet::from_iter(drafts.iter().filter_map(Draft::unheeded_response));
        let notes = self.notes.iter().cloned().chain(left_out).chain(unheeded);
        let notes = notes.chain(idle_stand_ins(&resources.algorithms, &handshakes));
        let notes = notes.chain(resources.chains.values().filter_map(|it| it.unsent_root()));
        Ok(Plan {
            name: self.name.clone(),
            cells: cells.collect(),
            settings: (self.base.under(&self.flags)).expand(&[Draft::default()], of_run)[0].run,
            notes: notes.collect(),
            shard: None,
            resources,
            reference: self.reference.clone(),
        })
    }
}
