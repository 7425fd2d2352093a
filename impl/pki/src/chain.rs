//! Putting a file's certificates in the order in which a peer sends them, and the paths through them.

use std::collections::HashSet;

use crate::{Certificate, distinguished::Name, mtc_names::UNSIGNED_ALGORITHM, parse::Parsed};

/// The most certificates that a chain may have.
pub(crate) const MAX_CHAIN_LEN: usize = 64;

struct Entry<'a> {
    certificate: &'a Certificate,
    parsed: Parsed<'a>,
    is_root: bool,
}

/// The leaf, its issuers in order, then any others, which may be cross-signatures. There is no
/// repeat, and no root unless the leaf is one.
pub(crate) fn as_chain(certificates: &[Certificate]) -> Vec<Certificate> {
    let mut seen = HashSet::new();
    let mut rest: Vec<_> = certificates
        .iter()
        .filter(|certificate| seen.insert(*certificate))
        .filter_map(|certificate| {
            let parsed = certificate.parse().ok()?;
            Some(Entry {
                certificate,
                // An unsigned certificate (RFC 9925), such as a Merkle Tree CA's, is on no path.
                is_root: parsed.is_self_signed() || parsed.signature_id == UNSIGNED_ALGORITHM,
                parsed,
            })
        })
        .collect();
    if rest.is_empty() {
        return Vec::new();
    }
    let mut chain = vec![rest.remove(leaf_among(&rest))];
    rest.retain(|entry| !entry.is_root);
    while chain.len() < MAX_CHAIN_LEN
        && let Some(next) = issuer_among(&rest, &chain[chain.len() - 1].parsed)
    {
        chain.push(rest.remove(next));
    }
    let all = chain.iter().chain(&rest);
    all.map(|entry| entry.certificate.clone()).collect()
}

/// The place of a certificate that issued none of the others.
fn leaf_among(entries: &[Entry<'_>]) -> usize {
    fn key<'a>(name: &'a Name<'_>) -> &'a [u8] {
        name.canonical().unwrap_or(name.der())
    }
    // Where a CA certifies its own next key, only the key identifiers tell the two apart.
    let (mut names, mut key_ids) = (HashSet::new(), HashSet::new());
    for Entry { parsed, .. } in entries.iter().filter(|entry| !entry.is_root) {
        match parsed.is_self_issued() {
            true => key_ids.extend(parsed.extensions.issuer_key_id()),
            false => _ = names.insert(key(&parsed.issuer)),
        }
    }
    let rank = |&at: &usize| {
        let Entry {
            parsed, is_root, ..
        } = &entries[at];
        let has_issued = names.contains(key(&parsed.subject))
            || (parsed.extensions.key_id).is_some_and(|id| key_ids.contains(id));
        (has_issued, parsed.extensions.is_ca(), *is_root)
    };
    (0..entries.len()).min_by_key(rank).unwrap_or(0)
}

/// Of a CA's certificates, that of the key which `subject` names; else the rollover, as the newer.
fn issuer_among(entries: &[Entry<'_>], subject: &Parsed<'_>) -> Option<usize> {
    (0..entries.len())
        .filter(|&at| entries[at].parsed.subject == subject.issuer)
        .min_by_key(|&at| {
            let issuer = &entries[at].parsed;
            (
                subject.names_another_key_than(issuer),
                !issuer.is_self_issued(),
            )
        })
}

/// The ways from the leaf of `chain` up, each as the certificates whose signatures it needs. A way
/// ends at a root that is `known` or in the chain, or where the chain has no issuer.
pub(crate) fn paths<'a>(
    chain: &'a [Certificate],
    known: &[Certificate],
) -> Vec<Vec<&'a Certificate>> {
    // Cross-signatures multiply the ways, and no verifier would try them all.
    const MAX_STEPS: usize = 256;
    let all = chain.iter().chain(known).filter_map(|certificate| {
        let parsed = certificate.parse().ok()?;
        parsed.is_self_signed().then_some(parsed)
    });
    let roots: Vec<_> = all.collect();
    let parsed: Vec<_> = chain
        .iter()
        .map(|certificate| certificate.parse().ok())
        .collect();
    let (mut open, mut paths) = (vec![vec![0]], Vec::new());
    for _ in 0..MAX_STEPS {
        let Some(way) = open.pop() else { break };
        let Some(subject) = way.last().and_then(|&last| parsed.get(last)?.as_ref()) else {
            continue;
        };
        if subject.is_self_signed() {
            // Nobody checks a root's own signature.
            paths.push(way[..way.len() - 1].iter().map(|&at| &chain[at]).collect());
            continue;
        }
        let issued = |issuer: &Parsed<'_>| {
            issuer.subject == subject.issuer && !subject.names_another_key_than(issuer)
        };
        let is_next = |at: &usize| !way.contains(at) && parsed[*at].as_ref().is_some_and(issued);
        let next: Vec<_> = (0..chain.len()).filter(is_next).collect();
        if next.is_empty() || roots.iter().any(issued) {
            paths.push(way.iter().map(|&at| &chain[at]).collect());
        } else {
            open.extend(next.into_iter().map(|at| [&way[..], &[at]].concat()));
        }
    }
    paths
}
