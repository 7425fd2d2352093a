//! From an experiment's lists to its cells.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::users::{self, Users, visits};
use super::{
    Algorithms, Cell, Draft, Experiment, Group, Handshake, Plan, Resources, Setting, Settings,
    transport,
};
use crate::{Error, Result};

const DEFAULT_SAMPLES: u32 = 100;
/// These bound the memory and the time of one run: a day or so on the link.
const MAX_HANDSHAKES: f64 = 10_000.0;
const MAX_CELLS: f64 = 100_000.0;
const MAX_SAMPLES: f64 = 20e6;

/// Why combinations cannot exist, each reason once.
#[derive(Default)]
struct Reasons {
    seen: HashSet<String>,
    in_order: Vec<String>,
}

impl Reasons {
    fn unless_ok<T>(&mut self, made: Result<T, String>) -> Option<T> {
        let keep = |why: String| {
            (self.in_order).extend(self.seen.replace(why.clone()).is_none().then_some(why))
        };
        made.map_err(keep).ok()
    }
}

/// The cells so far. One that comes again keeps its place and its samples, and gains weight.
#[derive(Default)]
struct Cells {
    places: HashMap<(String, Handshake), usize>,
    in_order: Vec<(Cell, u32)>,
}

impl Cells {
    fn add(&mut self, cell: Cell, samples: u32) {
        let network = format!("{:?}", (&cell.conditions, &cell.network_label));
        match self.places.entry((network, cell.handshake.clone())) {
            Entry::Occupied(place) => {
                let known = &mut self.in_order[*place.get()].0.weight;
                *known = known.zip(cell.weight).map(|(a, b)| a + b);
            }
            Entry::Vacant(place) => {
                place.insert(self.in_order.len());
                self.in_order.push((cell, samples));
            }
        }
    }
}

/// Fails if so many handshakes on so many networks make more cells than a run holds.
pub(super) fn check_size(rows: f64, columns: f64) -> Result<()> {
    if rows > MAX_HANDSHAKES || rows * columns > MAX_CELLS {
        return Err(Error::Usage(format!(
            "the grid has {} cells ({rows} handshakes on {columns} networks), but a run holds at most \
             {MAX_CELLS} cells and {MAX_HANDSHAKES} handshakes; shorten a list",
            rows * columns
        )));
    }
    Ok(())
}

/// A note if files have added stand-ins and no handshake has any of them.
fn idle_stand_ins(algorithms: &Algorithms, cells: &[(Cell, u32)]) -> Option<String> {
    let added = algorithms
        .added()
        .filter_map(|it| algorithms.stand_in_in(it));
    let added = Vec::from_iter(added.map(|it| it.name.as_str()));
    let mut used = cells.iter().flat_map(|(it, _)| &it.handshake.stand_ins);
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

    /// The settings of each `[[handshake]]` table, for these users.
    fn layers(&self, users: &Users) -> Vec<Settings> {
        let layer = |table: &Settings| self.layer(&[table, &users.settings]);
        self.handshake_tables().iter().map(layer).collect()
    }

    /// Every handshake that these users make, with its share of their visits.
    fn handshake_drafts(&self, users: &Users) -> Vec<(Draft, f64)> {
        let mut drafts = Vec::new();
        for layer in self.layers(users) {
            let visits = visits(&layer);
            let whole = layer.expand(&[Draft::default()], Setting::is_of_handshake);
            for (draft, _) in whole.iter().flat_map(Draft::split) {
                let same = visits.iter().find(|(it, _)| it.visit() == draft.visit());
                drafts.push((draft, same.map_or(1.0, |&(_, share)| share)));
            }
        }
        drafts
    }

    fn check_size(&self, users: &[Users]) -> Result<()> {
        let (mut rows, mut columns) = (0.0, 0.0);
        for users in users {
            let count = |layer: &Settings| layer.combinations(Setting::is_of_handshake);
            rows = f64::max(rows, self.layers(users).iter().map(count).sum());
            columns += (self.layer(&[&users.settings])).combinations(Setting::is_of_network);
        }
        check_size(rows, columns)
    }

    /// Expands the grid. Combinations that cannot exist are left out with a note.
    pub fn plan(&self) -> Result<Plan> {
        let all_users = self.users();
        self.check_size(&all_users)?;
        let algorithms = self.algorithms();
        let (mut cells, mut reasons, mut drafts) =
            (Cells::default(), Reasons::default(), Vec::new());
        for users in &all_users {
            let (mut handshakes, mut seen) = (Vec::new(), HashSet::new());
            for (draft, share) in self.handshake_drafts(users) {
                let made = reasons.unless_ok(draft.handshake(&algorithms));
                // Stale and fresh clients may make one handshake, which then has both their shares.
                let is_new = |it: &Handshake| seen.insert((it.clone(), draft.stale == 1.0));
                handshakes.extend(made.filter(is_new).zip(Some(share)));
                drafts.push(draft);
            }
            let layer = self.layer(&[&users.settings]);
            let weight = users.weight_in(&layer);
            let networks = layer.expand(&[Draft::default()], Setting::is_of_network);
            for network in &networks {
                let Some(conditions) = reasons.unless_ok(network.conditions()) else {
                    continue;
                };
                for (handshake, share) in &handshakes {
                    let cell = Cell {
                        handshake: handshake.clone(),
                        conditions,
                        weight: weight.map(|it| users::part(it, share / networks.len() as f64)),
                        network_label: users.label.clone(),
                    };
                    if let Some(cell) = reasons.unless_ok(cell.carried()) {
                        cells.add(cell, network.samples.unwrap_or(DEFAULT_SAMPLES));
                    }
                }
            }
        }
        if cells.in_order.is_empty() {
            reasons.in_order.truncate(3);
            return Err(Error::Usage(reasons.in_order.join("; ")));
        }
        self.plan_of(cells.in_order, &drafts, &reasons.in_order)
    }

    /// The plan of `cells`, whose handshakes come from `drafts`. Others are left out for `reasons`.
    pub(super) fn plan_of(
        &self,
        cells: Vec<(Cell, u32)>,
        drafts: &[Draft],
        reasons: &[String],
    ) -> Result<Plan> {
        let samples: f64 = cells.iter().map(|&(_, samples)| f64::from(samples)).sum();
        if samples > MAX_SAMPLES {
            return Err(Error::Usage(format!(
                "the grid has {samples} samples in {} cells, but a run holds at most {MAX_SAMPLES}; lower --samples or shorten a list",
                cells.len()
            )));
        }
        let mut resources = self.resources(drafts)?;
        resources.has_slowdown =
            (cells.iter()).any(|(it, _)| it.conditions.slowdowns() != [1.0; 2]);
        let of_run = |setting: &Setting| setting.group == Group::Run;
        let left_out = reasons.iter().map(|why| format!("left out: {why}"));
        let mut unheeded = BTreeSet::from_iter(drafts.iter().filter_map(Draft::unheeded_response));
        let handshakes = Vec::from_iter(cells.iter().map(|(it, _)| &it.handshake));
        unheeded.extend(drafts.iter().flat_map(|it| it.unheeded_by(&handshakes)));
        let settings = self.layer(&[]).expand(&[Draft::default()], of_run)[0].run;
        let has_window = |it: &Users| self.layer(&[&it.settings]).has("receive-window");
        let has_window = self.users().iter().any(has_window);
        unheeded.extend(transport::unheeded(&handshakes, has_window, &settings));
        let notes = self.notes.iter().cloned().chain(left_out).chain(unheeded);
        let notes = notes.chain(idle_stand_ins(&resources.algorithms, &cells));
        let notes = notes.chain(resources.chains.values().filter_map(|it| it.unsent_root()));
        Ok(Plan {
            name: self.name.clone(),
            settings,
            notes: notes.collect(),
            cells,
            shard: None,
            resources,
            reference: self.reference.clone(),
        })
    }
}
