//! The algorithms that meet a user's needs.

use std::collections::BTreeMap;

use kemlab_crypto::{KemAlg, KeyAlg, Registry, SigAlg, Status};

use crate::experiment::{Choice, Protocol};
use crate::{Error, Result};

/// Signatures that take seconds to set up are no answer for a server, and no quick answer here.
const HASH_BASED: [&str; 3] = ["slhdsa", "sphincs", "xmssmt"];

/// What the handshake must offer.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Needs {
    /// The least NIST security level of every algorithm.
    pub level: u8,
    /// Only standardised protocols and algorithms.
    pub standard: bool,
    /// A key exchange that has a curve beside the post-quantum KEM.
    pub hybrid: bool,
    /// The client authenticates too.
    pub mutual: bool,
    /// Clients can hold the server's certificate beforehand.
    pub stored: bool,
}

impl Needs {
    /// Why `algorithm` does not meet them.
    pub(super) fn objection(&self, algorithm: KeyAlg) -> Option<String> {
        let settled = if self.standard {
            Status::Standard
        } else {
            Status::Draft
        };
        match algorithm.status() {
            _ if algorithm.level() < self.level => {
                Some(format!("its level is {}", algorithm.level()))
            }
            status if status > settled && self.standard => Some("it is no standard".into()),
            status if status > settled => Some(format!("it is {status}")),
            _ => None,
        }
    }
}

fn family(name: &str) -> String {
    name.chars().take_while(char::is_ascii_alphabetic).collect()
}

/// Of each post-quantum family, the weakest member that meets the needs.
fn weakest(needs: &Needs) -> impl Iterator<Item = KeyAlg> {
    let kems = KemAlg::all().filter(|alg| alg.classical_part().is_none());
    let signatures = SigAlg::all().filter(|alg| alg.classical_part().is_none());
    let all = kems
        .map(KeyAlg::Kem)
        .chain(signatures.map(KeyAlg::Signature));
    let mut fitting = Vec::from_iter(all.filter(|&alg| needs.objection(alg).is_none()));
    fitting.sort_by_key(|alg| std::cmp::Reverse(alg.level()));
    let by_family = fitting
        .into_iter()
        .map(|alg| (family(&alg.to_string()), alg));
    BTreeMap::from_iter(by_family)
        .into_iter()
        .filter(|(family, _)| !HASH_BASED.contains(&family.as_str()))
        .map(|(_, alg)| alg)
}

/// The smallest standard hybrid that reaches `level`. Up to level 3 it is the one that browsers offer.
pub(super) fn standard_hybrid(level: u8) -> Option<KemAlg> {
    let is_hybrid = |alg: &KemAlg| alg.classical_part().and(alg.post_quantum_part()).is_some();
    let fitting = KemAlg::all().filter(|alg| is_hybrid(alg) && alg.level() >= level);
    fitting.min_by_key(|alg| (alg.level(), alg.public_key_len()))
}

fn kems(keys: &[KeyAlg]) -> impl Iterator<Item = KemAlg> {
    keys.iter().filter_map(|&key| match key {
        KeyAlg::Kem(alg) => Some(alg),
        KeyAlg::Signature(_) => None,
    })
}

/// The algorithms to choose from.
pub(super) struct Candidates {
    needs: Needs,
    groups: Vec<KemAlg>,
    leaves: Vec<KeyAlg>,
    /// The standard ones first.
    issuers: Vec<SigAlg>,
}

impl Candidates {
    /// The families' weakest members, and `more`. A site does not choose what its clients offer, so
    /// with `for_site` the families give way to the standard hybrid as the key exchange.
    pub(super) fn new(
        needs: &Needs,
        more: &[KeyAlg],
        for_site: bool,
        registry: &Registry,
    ) -> Result<Self> {
        let leaves = Vec::from_iter(weakest(needs).chain(more.iter().copied()));
        let curve = if needs.level <= 3 { "x25519" } else { "p384" };
        let group = |kem: KemAlg| match kem.classical_part() {
            None if needs.hybrid => registry.kem(&format!("{curve}_{kem}")),
            _ => Ok(kem),
        };
        let standard = standard_hybrid(needs.level).map(Ok).into_iter();
        let groups: Result<Vec<_>, _> = match for_site {
            _ if needs.hybrid && needs.standard => standard.collect(),
            true => standard.chain(kems(more).map(group)).collect(),
            false => kems(&leaves).map(group).collect(),
        };
        let signature = |&key: &KeyAlg| match key {
            KeyAlg::Signature(alg) => Some(alg),
            KeyAlg::Kem(_) => None,
        };
        let (groups, mut issuers) = (groups?, Vec::from_iter(leaves.iter().filter_map(signature)));
        issuers.sort_by_key(|alg| alg.status());
        if groups.is_empty() || issuers.is_empty() {
            return Err(Error::Usage(format!(
                "no algorithms of level {} meet these needs",
                needs.level
            )));
        }
        Ok(Self {
            needs: *needs,
            groups,
            leaves,
            issuers,
        })
    }

    /// The handshakes of `protocol`. A stored certificate's issuers cost the server nothing, so
    /// there one of them stands for all.
    pub(super) fn of(&self, protocol: Protocol) -> Vec<Choice> {
        let is_moot = protocol.stores_certificate() && !self.needs.mutual;
        let issuers = &self.issuers[..if is_moot { 1 } else { self.issuers.len() }];
        let mut choices = Vec::new();
        for &leaf in (self.leaves.iter()).filter(|key| key.kind() == protocol.leaf_kind()) {
            for &kex in &self.groups {
                choices.extend(issuers.iter().map(|&issuers| Choice {
                    protocol,
                    kex,
                    leaf,
                    issuers,
                    client_leaf: self.needs.mutual.then_some(leaf),
                    chain: None,
                }));
            }
        }
        choices
    }
}
