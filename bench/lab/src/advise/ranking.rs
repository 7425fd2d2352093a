//! From the samples of a lineup to its options in order.

use std::collections::BTreeSet;

use super::budget::{byte_budget, server_flight};
use super::caveats::Keys;
use super::counsel::{Advice, Deltas, GroupCost, UserGroup};
use super::lineup::{Entry, Lineup};
use super::mixture::{self, Figures, Part};
use super::reasons::{reason, window_reason};
use crate::experiment::Algorithms;
use crate::results::{CellResult, MOST_OF_A_TRIP, ModelDoubt, Openings, Results, Timer};
use crate::stats::round;

/// The figures of mixes, each of which has these places among the cells of `results`.
pub(super) fn figures_of(results: &Results, mixes: &[&[usize]], samples: u32) -> Vec<Figures> {
    let part = |&at: &usize| {
        let result = &results.cells[at];
        let samples = result.samples().iter();
        Part {
            weight: result.cell.weight.unwrap_or(1.0),
            times: Vec::from_iter(
                samples.filter_map(|it| Some((it.index(), it.time(Timer::ClientReceived)?))),
            ),
            drift: result.drift_ms(results.engine),
        }
    };
    let mixes = Vec::from_iter(mixes.iter().map(|cells| cells.iter().map(part).collect()));
    mixture::figures(&mixes, samples as usize, results.settings.timeout_s * 1e3)
}

impl Deltas {
    pub(super) fn of(ours: &Figures, today: &Figures) -> Self {
        let (mean, median) = (ours.mean.less(&today.mean), ours.median.less(&today.median));
        let p95 = ours.p95.less(&today.p95);
        Self {
            mean_delta_ms: mean.value,
            mean_delta_ci: mean.interval,
            median_delta_ms: median.value,
            median_delta_ci: median.interval,
            p95_delta_ms: p95.value,
            p95_delta_ci: p95.interval,
        }
    }
}

/// A lineup and its samples. The cells of both are in one order.
pub(super) struct Measured<'a> {
    pub(super) lineup: &'a Lineup,
    pub(super) results: &'a Results,
    pub(super) groups: &'a [UserGroup],
    pub(super) algorithms: &'a Algorithms,
    pub(super) samples: u32,
    /// One for each set of cells that are alike.
    pub(super) openings: Vec<Openings<'a>>,
}

/// Today's handshake, the first step, and the options best first, each with its entry.
pub(super) struct Ranking<'a> {
    pub(super) baseline: Advice,
    pub(super) first_step: Option<Advice>,
    pub(super) controls: Vec<Advice>,
    pub(super) options: Vec<(Advice, &'a Entry)>,
}

impl<'a> Measured<'a> {
    fn results_of(&self, entry: &Entry) -> Vec<&'a CellResult> {
        Vec::from_iter(entry.cells.iter().map(|&at| &self.results.cells[at]))
    }

    /// What the entry adds for each group, and the group that pays most.
    fn costs(&self, entry: &Entry) -> (Vec<GroupCost>, Option<usize>) {
        let (ours, today) = (self.results_of(entry), self.results_of(&self.lineup.today));
        let cost = |(at, group): (usize, &UserGroup)| {
            let network_label = today[at].cell.network_label.clone();
            let [ours, today] = [ours[at], today[at]].map(|it| it.times(Timer::ClientReceived));
            GroupCost {
                group: group.name.clone(),
                network_label,
                median_delta_ms: round(ours.median() - today.median()),
                p95_delta_ms: round(ours.quantile(0.95) - today.quantile(0.95)),
            }
        };
        let costs = Vec::from_iter(self.groups.iter().enumerate().map(cost));
        let delta = |at: usize| costs[at].median_delta_ms;
        let differ = (1..costs.len()).any(|at| delta(at) != delta(0));
        let pays = |&at: &usize| differ && delta(at) > ours[at].drift_ms(self.results.engine);
        let most = (0..costs.len())
            .filter(pays)
            .max_by(|&a, &b| delta(a).total_cmp(&delta(b)));
        (costs, most)
    }

    /// Those of the cells that are alike with the one at `place`.
    fn openings_of(&self, place: usize) -> Option<&Openings<'a>> {
        self.openings.iter().find(|it| it.has(place))
    }

    /// The share of users in the groups that `applies` to.
    fn share(&self, applies: impl Fn(usize) -> bool) -> f64 {
        let groups = (0..self.groups.len()).filter(|&at| applies(at));
        round(groups.fold(0.0, |sum, at| sum + self.groups[at].share))
    }

    fn opens_window(&self, entry: &Entry, group: usize) -> bool {
        let mut rivals = self.lineup.first_step.iter().chain([&self.lineup.today]);
        let ours = entry.cells[group];
        let saving =
            |it: &Openings<'_>| rivals.find_map(|rival| it.saving(ours, rival.cells[group]));
        self.openings_of(ours).and_then(saving).is_some()
    }

    /// All but its rank and the reason for that.
    fn advice(
        &self,
        entry: &Entry,
        figures: &Figures,
        today: &Figures,
        doubts: &[Vec<ModelDoubt>],
    ) -> Advice {
        let all = self.results_of(entry);
        let lead = all[self.lineup.lead];
        let (handshake, keys) = (
            &lead.cell.handshake,
            Keys::of(&lead.cell.handshake, self.algorithms),
        );
        let only_times = (all.len() == 1).then(|| lead.times(Timer::ClientReceived));
        let timeout = self.results.settings.timeout_s * 1e3;
        let full = all
            .iter()
            .filter(|it| it.cell.handshake.resume == handshake.resume);
        let (groups, pays_most) = self.costs(entry);
        Advice {
            rank: 0,
            tied_with: None,
            name: self.lineup.name(entry),
            cell: lead.cell.clone(),
            engine: self.results.engine,
            bytes_to_server: lead.profile.bytes_to_server,
            bytes_to_client: lead.profile.bytes_to_client,
            server_flight_bytes: server_flight(lead).1,
            byte_budget: full.map(|it| byte_budget(it)).min().unwrap_or(0),
            client_received_ms: (only_times.as_ref())
                .map_or(figures.summary(), |it| it.summary(timeout)),
            samples_to_settle_p95: only_times.and_then(|it| it.samples_to_settle_p95()),
            deltas: Deltas::of(figures, today),
            net: None,
            round_trip_share: self.share(|at| {
                groups[at].median_delta_ms
                    >= (MOST_OF_A_TRIP * all[at].cell.conditions.rtt_ms).max(1.0)
            }),
            pays_most: pays_most.map(|at| groups[at].clone()),
            groups,
            opened_window_share: self.share(|at| self.opens_window(entry, at)),
            remedy: entry.remedy.name,
            requires: entry.remedy.requires,
            deploy: keys.deploy(handshake).max(entry.remedy.deploy),
            caveats: keys.caveats(handshake),
            reason: String::new(),
            model_doubts: Vec::from_iter(BTreeSet::from_iter(
                entry.cells.iter().flat_map(|&at| doubts[at].clone()),
            )),
            on_link: None,
            is_the_users_own: entry.is_the_users_own,
        }
    }

    /// Why the entry at `place` stands there, told of the group where it loses most to the first.
    fn reason(&self, ranked: &[&Entry], place: usize) -> String {
        let timeout = self.results.settings.timeout_s * 1e3;
        let lost = |group: usize| {
            let [ours, best] = [place, 0].map(|at| &self.results.cells[ranked[at].cells[group]]);
            let (mean, _) = ours
                .paired_with(best, Timer::ClientReceived, timeout)
                .mean();
            mean * self.groups[group].share
        };
        let losses = (0..self.groups.len()).map(|group| (group, lost(group)));
        let worst = losses
            .filter(|it| it.1 > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let group = worst.map_or(self.lineup.lead, |(group, _)| group);
        let cells = Vec::from_iter(ranked.iter().map(|entry| entry.cells[group]));
        let of_window = self
            .openings_of(cells[place])
            .and_then(|it| window_reason(it, &cells, place));
        let [ours, best] = [cells[place], cells[0]].map(|at| &self.results.cells[at]);
        match (reason(ours, best, of_window), self.groups.len()) {
            (reason, 1) => reason,
            (reason, _) => format!("for {}: {reason}", self.groups[group].name),
        }
    }

    pub(super) fn rank(&self) -> Ranking<'a> {
        let Lineup {
            today,
            first_step,
            controls,
            options,
            ..
        } = self.lineup;
        let entries = Vec::from_iter(
            options
                .iter()
                .chain([today])
                .chain(controls)
                .chain(first_step),
        );
        let controls = (options.len() + 1..).take(controls.len());
        let mixes = Vec::from_iter(entries.iter().map(|it| it.cells.as_slice()));
        let figures = figures_of(self.results, &mixes, self.samples);
        let doubts =
            Vec::from_iter((self.results.cells.iter()).map(|it| self.results.model_doubts(it)));
        let advice =
            |at: usize| self.advice(entries[at], &figures[at], &figures[options.len()], &doubts);

        let mut order = Vec::from_iter(0..options.len());
        order.sort_by(|&a, &b| figures[a].mean.value.total_cmp(&figures[b].mean.value));
        let ranked = Vec::from_iter(order.iter().map(|&at| entries[at]));
        let (mut listed, mut leader) = (Vec::<(Advice, _)>::new(), 0);
        for (place, &at) in order.iter().enumerate() {
            let mut advice = advice(at);
            (advice.rank, advice.reason) = (place + 1, self.reason(&ranked, place));
            let control = controls
                .clone()
                .find(|&it| entries[it].remedy.name == advice.remedy);
            advice.net = control.map(|it| Deltas::of(&figures[at], &figures[it]));
            let is_tied_with = |place: usize| figures[at].is_tied_with(&figures[order[place]]);
            if place > 0 && (is_tied_with(leader) || is_tied_with(place - 1)) {
                advice.tied_with = Some(leader + 1);
                listed[leader].0.tied_with = advice.tied_with;
            } else {
                leader = place;
            }
            listed.push((advice, entries[at]));
        }
        let named = |at: usize, name: String, reason: &str| Advice {
            name,
            reason: reason.into(),
            ..advice(at)
        };
        Ranking {
            baseline: named(
                options.len(),
                "today".into(),
                "the options are held against it",
            ),
            first_step: first_step.as_ref().map(|_| {
                named(
                    entries.len() - 1,
                    "hybrid key exchange only".into(),
                    "it keeps today's certificates",
                )
            }),
            controls: Vec::from_iter(controls.map(|at| {
                let name = format!("today, {}", entries[at].remedy.name.unwrap_or_default());
                named(at, name, "it shows what the remedy does by itself")
            })),
            options: listed,
        }
    }
}
