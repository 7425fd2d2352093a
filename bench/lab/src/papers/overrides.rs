//! Where a run differs from the experiment that its figures are for. This is read from its cells,
//! since a results folder does not keep the flags that made them.

use serde::Serialize;
use serde_json::json;

use super::compare::{Comparison, reference};
use crate::experiment::{Conditions, Kind, Original, RunSettings, SETTINGS, push_new, spelled};
use crate::results::{CellResult, Results};

const MOST_NAMED: usize = 8;

/// The flags that turn `theirs` into `ours`. Builds differ in the algorithms that stand in for a
/// paper's, and a flag that sets one removes the label, so those are not compared.
fn flags<T: Serialize>(ours: &T, theirs: &T) -> Vec<String> {
    let (ours, theirs) = (json!(ours), json!(theirs));
    let settings = SETTINGS.iter();
    let compared = settings.filter(|it| ![Kind::Algorithms, Kind::Text].contains(&it.kind));
    let differing = compared.filter(|it| ours[it.field()] != theirs[it.field()]);
    Vec::from_iter(differing.map(|it| format!("--{} {}", it.name, spelled(&ours[it.field()]))))
}

/// A network of the original, and the flags that made a cell's out of it.
#[derive(Clone)]
pub(super) struct Origin {
    pub(super) conditions: Conditions,
    pub(super) settings: RunSettings,
    pub(super) flags: Vec<String>,
}

impl Original {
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
        let has_labels = self.handshakes.iter().all(|it| it.label.is_some());
        let is_its = |it: &&CellResult| it.cell.handshake.label.is_some() || !has_labels;
        for result in results.cells.iter().filter(is_its) {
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

fn overridden(results: &Results) -> Option<String> {
    let mut all = reference(results)?.original.overrides(results);
    if all.len() > MOST_NAMED {
        let more = all.drain(MOST_NAMED..).count();
        all.push(format!("and {more} more"));
    }
    let words = format!(
        "the experiment's own settings are overridden ({}), so its figures may not apply; run it as it is to compare like with like",
        all.join("; ")
    );
    (!all.is_empty()).then_some(words)
}

/// What a reader should know before any figure of `results`: the settings that were overridden, if
/// they are held against figures, and then their [warnings](Results::warnings).
pub fn caveats(results: &Results) -> Vec<String> {
    Vec::from_iter(overridden(results).into_iter().chain(results.warnings()))
}

/// What a reader should know of the `comparisons` of `results`: that settings were overridden, or
/// that there are figures and none is of these cells.
pub fn doubts(results: &Results, comparisons: &[Comparison]) -> Option<String> {
    if !comparisons.is_empty() {
        return overridden(results);
    }
    let has_figures = !reference(results)?.figures.is_empty();
    has_figures.then(|| {
        "none of the experiment's figures is for a cell of this run, so nothing is compared; check that the figures name the labels and settings of its cells".into()
    })
}
