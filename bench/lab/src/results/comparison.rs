//! Which cells are alike, and how each differs from the baseline among them.

use std::collections::HashMap;

use super::{CellResult, Engine, Results, Timer};
use crate::experiment::{Cell, Conditions};
use crate::stats::{self, Difference};

/// The model and slow devices replay CPU times that were taken within milliseconds, one handshake
/// after another.
/// More samples do not average out the machine's drift between those, so this share is allowed for it.
const DRIFT: f64 = 0.25;
/// A delay of this share of a round trip counts as one.
pub(crate) const MOST_OF_A_TRIP: f64 = 0.75;
/// A reply that passes the rate in less time does not set its cell apart.
const SHORT_REPLY_MS: f64 = 0.1;

impl Conditions {
    /// These conditions with TCP's usual windows. The windows are a choice that the two ends make,
    /// like the handshake, so cells that differ in them are on one network and are compared.
    pub fn without_windows(&self) -> Self {
        Self {
            initial_window: Self::default().initial_window,
            receive_window: None,
            ..*self
        }
    }

    /// What [`Self::without_windows`] leaves out, for a table's column.
    pub fn windows(&self) -> String {
        match self.receive_window {
            Some(bytes) => format!("{}, {bytes} B", self.initial_window),
            None => self.initial_window.to_string(),
        }
    }
}

fn network(cell: &Cell) -> String {
    cell.labelled(format!("{:?}", cell.conditions.without_windows()))
}

/// The indices of `items` with equal keys, in the order in which the keys first appear.
fn by_key<K: Eq + std::hash::Hash>(items: impl Iterator<Item = (usize, K)>) -> Vec<Vec<usize>> {
    let (mut places, mut lists) = (HashMap::new(), Vec::new());
    for (at, key) in items {
        let place = *places.entry(key).or_insert(lists.len());
        lists.resize_with(places.len(), Vec::new);
        lists[place].push(at);
    }
    lists
}

/// Cells that deliver the same reply over the same network.
pub(crate) struct Alike {
    /// Their places among the results' cells.
    pub(crate) members: Vec<usize>,
    /// The one that the others are compared with, unless none is the baseline that was named.
    pub(crate) baseline: Option<usize>,
    /// How many differences there are on this network, whatever the reply.
    comparisons: usize,
}

impl CellResult {
    /// What replies must share to be compared. Beside a page of a server's own, whose length nobody
    /// chose, it is enough that they fill as many segments, or are too short for that to matter.
    fn reply_class(&self, is_exact: bool) -> usize {
        let asked = self.cell.handshake.response_bytes as usize;
        let bytes = self
            .profile
            .reply
            .as_ref()
            .map_or(asked, |reply| reply.bytes);
        let conditions = self.cell.conditions.without_windows();
        let (network, ms) = (
            conditions.network(),
            bytes as f64 * 8e-3 / conditions.rate_mbit,
        );
        match is_exact {
            true => asked,
            false if bytes <= network.tcp.window_bytes() / 2 && ms < SHORT_REPLY_MS => 1,
            false => bytes.div_ceil(network.tcp.segment_bytes()).max(1),
        }
    }

    /// The error in each time that no number of samples shows.
    pub(crate) fn drift_ms(&self, engine: Engine) -> f64 {
        DRIFT * self.replayed_ms(engine)
    }

    /// The CPU time in each sample that was measured once beforehand, and is neither stated nor
    /// spent anew.
    fn replayed_ms(&self, engine: Engine) -> f64 {
        let (profile, slowdowns) = (&self.profile, self.cell.conditions.slowdowns());
        let times = [profile.client_cpu_ms, profile.server_cpu_ms.unwrap_or(0.0)];
        let sides = (0..2).filter(|&side| engine == Engine::Model || slowdowns[side] != 1.0);
        sides
            .map(|side| (times[side] - profile.stated_cpu_ms[side]).max(0.0))
            .sum()
    }

    /// Whether the median is a time, and does not fall on a failure.
    pub(crate) fn has_median(&self) -> bool {
        self.times(Timer::ClientReceived).median().is_finite()
    }
}

impl Results {
    /// Every cell in its group. The groups of one network are adjacent.
    pub(crate) fn groups(&self) -> Vec<Alike> {
        let cell = |at: usize| &self.cells[at].cell;
        let alike = |members: Vec<usize>| {
            let place = match &self.baseline {
                Some(baseline) => baseline.find(members.iter().map(|&at| cell(at))),
                None => Some(0),
            };
            Alike {
                baseline: place.map(|place| members[place]),
                members,
                comparisons: 0,
            }
        };
        let mut groups = Vec::new();
        for cells in by_key((0..self.cells.len()).map(|at| (at, network(cell(at))))) {
            let is_exact = cells
                .iter()
                .all(|&at| cell(at).handshake.response_bytes > 0);
            let reply = |at: usize| (at, self.cells[at].reply_class(is_exact));
            let by_reply = by_key(cells.into_iter().map(reply));
            let by_reply: Vec<_> = by_reply.into_iter().map(alike).collect();
            let count = |group| self.compared(group).len();
            let comparisons = by_reply.iter().map(count).sum();
            groups.extend(by_reply.into_iter().map(|group| Alike {
                comparisons,
                ..group
            }));
        }
        groups
    }

    /// Each member that has a difference to show, with the baseline.
    fn compared(&self, group: &Alike) -> Vec<(usize, usize)> {
        let has_median = |at: &usize| self.cells[*at].has_median();
        let Some(baseline) = group.baseline.filter(has_median) else {
            return Vec::new();
        };
        let others = group.members.iter().copied().filter(|&at| at != baseline);
        others.filter(has_median).map(|at| (at, baseline)).collect()
    }

    /// The median time until the reply of cell `ours`, less that of cell `theirs`.
    pub(crate) fn difference(&self, group: &Alike, ours: usize, theirs: usize) -> Difference {
        let pair = [ours, theirs].map(|at| &self.cells[at]);
        let [a, b] = pair.map(|result| result.drift_ms(self.engine));
        let [ours, theirs] = pair.map(|result| result.times(Timer::ClientReceived));
        ours.less_among(&theirs, group.comparisons)
            .widened(a.max(b))
    }

    /// The members' differences from their baseline, by their places among the cells.
    pub(super) fn differences(&self, group: &Alike) -> HashMap<usize, Difference> {
        let less = |(at, baseline)| (at, self.difference(group, at, baseline));
        self.compared(group).into_iter().map(less).collect()
    }

    /// Why some cells have no difference.
    pub(super) fn comparison_warnings(&self) -> Vec<String> {
        let (mut unmatched, mut failed) = (0, 0);
        for group in self.groups() {
            match group.baseline {
                None => unmatched += group.members.len(),
                Some(at) if !self.cells[at].has_median() => {
                    let has_median = |at: &&usize| self.cells[**at].has_median();
                    failed += group.members.iter().filter(has_median).count();
                }
                Some(_) => {}
            }
        }
        let mut warnings = Vec::new();
        if let Some(baseline) = self.baseline.as_ref().filter(|_| unmatched > 0) {
            warnings.push(format!(
                "no difference is shown for {unmatched} of the cells, because no cell with the same network and reply is the baseline {baseline}; name one with --baseline that every network has"
            ));
        }
        if failed > 0 {
            warnings.push(format!(
                "no difference is shown for {failed} of the cells, because half or more of the baseline's handshakes failed; give `bench` or `report` another with --baseline"
            ));
        }
        warnings
    }

    /// A sentence to explain the `~`, if some cells have too few samples to show any difference.
    pub fn too_few_samples(&self) -> Option<String> {
        let lacking = |group: &Alike| {
            let needed = stats::fewest_to_differ(group.comparisons);
            let is_short = |at: usize| self.cells[at].samples.len() < needed;
            let mut pairs = self.compared(group).into_iter();
            pairs
                .any(|(a, b)| is_short(a) || is_short(b))
                .then_some(needed)
        };
        let needed = self.groups().iter().filter_map(lacking).max()?;
        Some(format!(
            "It takes {needed} samples to tell these rows apart, however much they differ."
        ))
    }
}

#[cfg(test)]
mod tests {
    use kemlab_link::derive_seed;

    use super::*;
    use crate::experiment::{Experiment, Settings};
    use crate::results::{Outcome, Sample, Times};
    use crate::{Lab, RunOptions};

    const TABLES: u64 = 1000;

    /// How many tables of eight rows flag a difference, if the last row is slower by `shift`. The
    /// times are skewed as real ones are, with a standard deviation of 1.
    fn flagged(tables: u64, shift: f32) -> usize {
        let flags = Settings::of(&[("kex", "x25519"), ("leaf", "ed25519"), ("samples", "1")]);
        let plan = Experiment::from_flags(&flags.unwrap()).plan().unwrap();
        let options = RunOptions {
            engine: Some(Engine::Model),
            ..RunOptions::default()
        };
        let run = Lab::new(None, &|_| {}).prepare(&plan, &options).unwrap();
        let mut results = run.execute().unwrap();
        // The model's allowance for drift would hide false alarms.
        results.engine = Engine::Link;
        results.cells = vec![results.cells[0].clone(); 8];

        let is_flagged = |table: &u64| {
            for (result, row) in results.cells.iter_mut().zip(0..) {
                let sample = |index: u32| {
                    let draw = derive_seed(8 * table + row, index.into()) as f64 / u64::MAX as f64;
                    let times = Times {
                        client_received_ms: if row == 7 { shift } else { 0.0 } - draw.ln() as f32,
                        ..Times::default()
                    };
                    Sample::undisturbed(index, Outcome::Times(times))
                };
                result.samples = (0..100).map(sample).collect();
            }
            let differences = results.differences(&results.groups()[0]);
            assert_eq!(differences.len(), 7);
            differences.values().any(|difference| difference.distinct)
        };
        (0..tables).filter(is_flagged).count()
    }

    #[test]
    fn at_most_one_in_twenty_tables_of_equal_rows_flags_a_difference() {
        let count = flagged(TABLES, 0.0);
        assert!(20 * count as u64 <= TABLES, "{count} of {TABLES}");
    }

    #[test]
    fn a_row_that_does_differ_is_still_flagged() {
        let count = flagged(100, 0.7);
        assert!(count >= 90, "{count} of 100");
    }
}
