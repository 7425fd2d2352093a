//! Counts claims by kind, so that one statement in many models is not taken for many statements.

use crate::model::{Claim, Kind, Prover};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// How many there are of each kind. The last three add up to the number of claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Entries of the claims file that are promises, and proved in some model.
    pub statements: usize,
    /// Those of the statements that follow from another lemma.
    pub corollaries: usize,
    /// Pairs of a statement and a model in which it is proved.
    pub variants: usize,
    /// Pairs of a promise and a model in which it is refuted.
    pub attacks: usize,
    /// Pairs of a supporting lemma and a model, whether proved or refuted.
    pub support: usize,
}

impl Counts {
    fn of(claims: &[&Claim]) -> Self {
        let of_kind = |kind| claims.iter().filter(move |claim| claim.kind == kind);
        let entries = |counts: fn(&Claim) -> bool| {
            let variants = of_kind(Kind::Variant).filter(|claim| counts(claim));
            let entries: BTreeSet<_> = variants.map(|claim| claim.entry).collect();
            entries.len()
        };
        Counts {
            statements: entries(|_| true),
            corollaries: entries(|claim| claim.follows_from.is_some()),
            variants: of_kind(Kind::Variant).count(),
            attacks: of_kind(Kind::Attack).count(),
            support: of_kind(Kind::Support).count(),
        }
    }
}

/// The counts of some claims.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// For each prover that has one of the claims.
    #[serde(flatten)]
    pub provers: BTreeMap<Prover, Counts>,
    /// For all of them.
    pub total: Counts,
}

impl Summary {
    /// Counts claims of one claims file.
    pub fn of<'a>(claims: impl IntoIterator<Item = &'a Claim>) -> Self {
        let claims: Vec<_> = claims.into_iter().collect();
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for claim in &claims {
            groups.entry(claim.prover).or_default().push(*claim);
        }
        Summary {
            provers: groups
                .into_iter()
                .map(|(prover, group)| (prover, Counts::of(&group)))
                .collect(),
            total: Counts::of(&claims),
        }
    }
}
