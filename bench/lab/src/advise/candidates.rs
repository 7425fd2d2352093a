//! The handshakes that meet a user's needs.

use std::collections::BTreeMap;

use kemlab_crypto::{KemAlg, KeyAlg, KeyKind, Registry, SigAlg, Status};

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

/// The key exchanges, where `kems` are the post-quantum KEMs to choose from.
fn groups(kems: &[KemAlg], needs: &Needs, registry: &Registry) -> Result<Vec<KemAlg>> {
    if needs.hybrid && needs.standard {
        let is_hybrid = |alg: &KemAlg| alg.classical_part().and(alg.post_quantum_part()).is_some();
        let fitting = KemAlg::all().filter(|alg| is_hybrid(alg) && alg.level() >= needs.level);
        return Ok(Vec::from_iter(
            fitting.min_by_key(|alg| (alg.level(), alg.public_key_len())),
        ));
    }
    let curve = if needs.level <= 3 { "x25519" } else { "p384" };
    let group = |&kem: &KemAlg| match kem.classical_part() {
        None if needs.hybrid => Ok(registry.kem(&format!("{curve}_{kem}"))?),
        _ => Ok(kem),
    };
    kems.iter().map(group).collect()
}

/// Every handshake of the families' weakest members and of `more`.
pub(super) fn candidates(
    needs: &Needs,
    more: &[KeyAlg],
    registry: &Registry,
) -> Result<Vec<Choice>> {
    let keys = Vec::from_iter(weakest(needs).chain(more.iter().copied()));
    let (mut kems, mut signatures) = (Vec::new(), Vec::new());
    for &key in &keys {
        match key {
            KeyAlg::Kem(alg) => kems.push(alg),
            KeyAlg::Signature(alg) => signatures.push(alg),
        }
    }
    let groups = groups(&kems, needs, registry)?;
    if groups.is_empty() || signatures.is_empty() {
        return Err(Error::Usage(format!(
            "no algorithms of level {} meet these needs",
            needs.level
        )));
    }

    let protocols = [
        Protocol::Tls13,
        Protocol::Tls13Cached,
        Protocol::Kemtls,
        Protocol::KemtlsPdk,
    ];
    let is_allowed = |protocol: &Protocol| {
        (needs.stored || !protocol.stores_certificate())
            && (!needs.standard || protocol.leaf_kind() == KeyKind::Signature)
    };
    let mut choices = Vec::new();
    for protocol in protocols.into_iter().filter(is_allowed) {
        for &leaf in keys.iter().filter(|key| key.kind() == protocol.leaf_kind()) {
            for &kex in &groups {
                choices.extend(signatures.iter().map(|&issuers| Choice {
                    protocol,
                    kex,
                    leaf,
                    issuers,
                    client_leaf: needs.mutual.then_some(leaf),
                }));
            }
        }
    }
    Ok(choices)
}
