//! What a handshake gives up in security, and who can deploy its algorithms.

use kemlab_crypto::{KemAlg, KeyAlg, Status};

use super::remedies::Deploy;
use crate::experiment::{Algorithms, Handshake, Protocol, leaf_algorithm};
use crate::security::Mode;

/// A handshake's key exchange, and the keys of the server's chain.
pub(super) struct Keys {
    kex: Option<KemAlg>,
    chain: Vec<KeyAlg>,
}

/// Whether the key has a classical part, and whether it has a post-quantum one.
fn parts(key: KeyAlg) -> (bool, bool) {
    match key {
        _ if key.is_composite() => (true, true),
        KeyAlg::Kem(it) => (
            it.classical_part().is_some(),
            it.post_quantum_part().is_some(),
        ),
        KeyAlg::Signature(it) => (
            it.classical_part().is_some(),
            it.post_quantum_part().is_some(),
        ),
    }
}

impl Keys {
    pub(super) fn of(handshake: &Handshake, algorithms: &Algorithms) -> Self {
        let registry = algorithms.registry();
        let leaf = leaf_algorithm(registry, handshake.protocol, &handshake.leaf);
        let issuers = [&handshake.intermediate, &handshake.root].map(|it| registry.signature(it));
        let issuers = issuers.into_iter().flatten().map(KeyAlg::from);
        Self {
            kex: registry.kem(&handshake.kex).ok(),
            chain: leaf.into_iter().chain(issuers).collect(),
        }
    }

    /// A hybrid that is no standard is kemlab's own, and a stand-in exists nowhere else. The
    /// composites' drafts are for certificates, and define no key exchange.
    pub(super) fn deploy(&self, handshake: &Handshake) -> Deploy {
        let kex = self.kex.map(|it| (it.into(), it.status()));
        let deploy = |(key, status)| match status {
            Status::Standard => Deploy::Standard,
            Status::Draft if parts(key) != (true, true) => Deploy::Draft,
            _ => Deploy::KemlabOnly,
        };
        let chain = self.chain.iter().map(|&it| match it.is_composite() {
            true => Deploy::Draft,
            false => deploy((it, it.status())),
        });
        let stand_ins = handshake.stand_ins.iter().map(|_| Deploy::KemlabOnly);
        let form = handshake.chain.is_negotiated().then_some(Deploy::Draft);
        let all = chain.chain(kex.map(deploy)).chain(stand_ins).chain(form);
        all.max().unwrap_or(Deploy::Standard)
    }

    /// What its mode lacks of TLS 1.3's promises, and which of the table's conditions its algorithms miss.
    pub(super) fn caveats(&self, handshake: &Handshake) -> Vec<String> {
        let mut caveats = Mode::of(handshake.protocol, handshake.client_leaf.is_some()).gives_up();
        let recorded = Mode::of(Protocol::Tls13, false).property("recorded_classical");
        match self.kex.map(|it| parts(it.into())) {
            Some((_, false)) => caveats.extend(recorded.map(|it| it.sentence())),
            Some((false, _)) => caveats.push(
                "The key exchange is no hybrid, so traffic is exposed if its one algorithm is broken.".into(),
            ),
            _ => {}
        }
        if self.chain.iter().any(|&key| !parts(key).1) {
            caveats.push("The chain has classical keys, so an attacker who has a quantum computer can pose as the server.".into());
        }
        let mut keys = self.chain.iter().copied().chain(self.kex.map(KeyAlg::from));
        if keys.any(KeyAlg::is_composite) {
            caveats.push("A composite joins its halves in its draft's own way, which kemlab's proofs of hybrids do not cover.".into());
        }
        if !handshake.stand_ins.is_empty() {
            caveats.push("A stand-in has only a scheme's sizes and times: nothing is known here of that scheme's security.".into());
        }
        caveats
    }
}
