//! An experiment read as one site: its handshake of today, and the groups of its users.

use kemlab_crypto::{KemAlg, KeyKind, SigAlg};

use super::draft::Leaf;
use super::grid::check_size;
use super::users::{self, visits};
use super::{
    Cell, Chain, Choice, Conditions, Draft, Experiment, Handshake, Plan, Protocol, Setting,
};
use crate::{Error, Result};

/// What is to be different from a setup.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Change {
    Nothing,
    KeyExchange(KemAlg),
    Algorithms(Choice),
}

/// Users who make the same visit over the same network.
#[derive(Debug)]
struct Group {
    label: Option<String>,
    weight: f64,
    conditions: Conditions,
    visit: Draft,
}

#[derive(Debug)]
pub(crate) struct Mix<'a> {
    experiment: &'a Experiment,
    /// Each handshake that the experiment describes, whatever the visit. The first is today's.
    setups: Vec<Draft>,
    groups: Vec<Group>,
    /// The most that any network asks for.
    pub(crate) samples: Option<u32>,
    mutual: bool,
}

/// `draft` with a classical handshake's algorithms, where it names none.
fn classical(draft: &Draft) -> Draft {
    let mut draft = draft.clone();
    draft.kex.get_or_insert(KemAlg::X25519);
    let signs = draft
        .protocol
        .is_none_or(|it| it.leaf_kind() == KeyKind::Signature);
    if draft.like.is_none() && signs {
        (draft.leaf).get_or_insert(Leaf::Key(SigAlg::ECDSA_P256.into()));
    }
    draft
}

impl Experiment {
    /// With `mutual`, the client authenticates in every handshake.
    pub(crate) fn mix(&self, mutual: bool) -> Result<Mix<'_>> {
        let is_of_setup = |it: &Setting| it.is_of_handshake() && !it.is_of_visit();
        let is_of_group = |it: &Setting| it.is_of_network() || it.is_of_visit();
        let (tables, all_users) = (self.handshake_tables(), self.users());
        let setups = Vec::from_iter(tables.iter().map(|table| self.layer(&[table])));
        let layers =
            Vec::from_iter((all_users.iter()).map(|it| self.layer(&[&tables[0], &it.settings])));
        check_size(
            setups.iter().map(|it| it.combinations(is_of_setup)).sum(),
            layers.iter().map(|it| it.combinations(is_of_group)).sum(),
        )?;

        let (mut groups, mut samples) = (Vec::new(), None);
        for (users, layer) in all_users.iter().zip(&layers) {
            let networks = layer.expand(&[Draft::default()], Setting::is_of_network);
            for network in &networks {
                let conditions = network.conditions().map_err(Error::Usage)?;
                samples = samples.max(network.samples);
                groups.extend(visits(layer).into_iter().map(|(visit, share)| Group {
                    label: users.label.clone(),
                    weight: users::part(users.weight.unwrap_or(1.0), share / networks.len() as f64),
                    conditions,
                    visit,
                }));
            }
        }
        groups.retain(|group| group.weight > 0.0);
        if groups.is_empty() {
            return Err(Error::Usage(format!(
                "{}: every weight is 0, or under a millionth",
                self.name
            )));
        }
        let expand = |layer: &super::Settings| layer.expand(&[Draft::default()], is_of_setup);
        Ok(Mix {
            experiment: self,
            setups: setups.iter().flat_map(expand).collect(),
            groups,
            samples,
            mutual,
        })
    }
}

impl Mix<'_> {
    /// The number of setups. Setup 0 is today's.
    pub(crate) fn setups(&self) -> usize {
        self.setups.len()
    }

    /// Whether the setup has other algorithms than today's, and so is an option of the user's own.
    pub(crate) fn is_own_option(&self, setup: usize) -> bool {
        let algorithms = |setup: usize| {
            let it = classical(&self.setups[setup]).handshake(&self.experiment.algorithms());
            it.map(|it| (it.protocol, [it.kex, it.leaf, it.intermediate, it.root]))
        };
        algorithms(setup) != algorithms(0)
    }

    fn draft(&self, setup: usize, change: Change) -> Draft {
        let mut draft = self.setups[setup].clone();
        if self.is_own_option(setup) {
            draft.kex.get_or_insert(KemAlg::X25519MLKEM768);
        }
        let mut draft = classical(&draft);
        match change {
            Change::Nothing => {}
            Change::KeyExchange(kex) => (draft.label, draft.kex) = (None, Some(kex)),
            Change::Algorithms(choice) => {
                (draft.label, draft.root, draft.client_issuer) = (None, None, None);
                (draft.protocol, draft.kex) = (Some(choice.protocol), Some(choice.kex));
                (draft.leaf, draft.intermediate) =
                    (Some(Leaf::Key(choice.leaf)), Some(choice.issuers));
                draft.client_leaf = Some(choice.client_leaf.map(Leaf::Key));
                draft.chain = choice.chain.or(draft.chain);
            }
        }
        draft
    }

    fn handshake(&self, mut draft: Draft, visit: &Draft) -> Result<Handshake, String> {
        (draft.response_bytes, draft.stale) = (visit.response_bytes, visit.stale);
        let mut handshake = draft.handshake(&self.experiment.algorithms())?;
        if self.mutual && handshake.client_leaf.is_none() {
            handshake.client_leaf = Some(handshake.leaf.clone());
            handshake.client_issuer = Some(handshake.intermediate.clone());
            handshake.client_chain = Some(Chain::Leaf);
        }
        // Only TLS 1.3 resumes, and it then has no certificate to cache.
        if visit.resumes() && handshake.protocol.leaf_kind() == KeyKind::Signature {
            (handshake.protocol, handshake.resume) = (Protocol::Tls13, true);
        }
        Ok(handshake)
    }

    /// One cell for each group of users, or why there can be none.
    pub(crate) fn cells(&self, setup: usize, change: Change) -> Result<Vec<Cell>, String> {
        let draft = self.draft(setup, change);
        let cell = |group: &Group| {
            let cell = Cell {
                handshake: self.handshake(draft.clone(), &group.visit)?,
                conditions: group.conditions,
                weight: Some(group.weight),
                network_label: group.label.clone(),
            };
            cell.carried()
        };
        self.groups.iter().map(cell).collect()
    }

    /// Whether each group resumes where it can.
    pub(crate) fn resuming(&self) -> Vec<bool> {
        Vec::from_iter(self.groups.iter().map(|group| group.visit.resumes()))
    }

    /// Whether each group's landmarks are too old.
    pub(crate) fn stale(&self) -> Vec<bool> {
        Vec::from_iter(self.groups.iter().map(|group| group.visit.stale == 1.0))
    }

    /// A plan of such cells.
    pub(crate) fn plan(&self, cells: &[Cell], samples: u32) -> Result<Plan> {
        let cells = cells.iter().map(|cell| (cell.clone(), samples));
        let mut setups = self.setups.clone();
        setups[0].stale = self.stale().contains(&true).into();
        let mut plan = self.experiment.plan_of(cells.collect(), &setups, &[])?;
        plan.reference = None;
        Ok(plan)
    }
}
