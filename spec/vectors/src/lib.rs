//! Runs [`kemlab_spec`] over seeded ML-KEM-768 and records every message, transcript hash and
//! secret, so that another stack can test its key schedule. `docs/spec.md` describes the JSON.
//!
//! A key schedule only hashes certificates and signatures, so the vectors carry a bare public key
//! for a certificate, and seeded bytes for a signature and its key.

mod encode;
mod trace;

pub use kemlab_spec::hash::Hash;
use kemlab_spec::machine::KeyKind::{self, Kem, Signature};
use kemlab_spec::machine::client::Stored;
use serde_json::{Value, json};

/// What keeps the server from taking the first ClientHello as it is.
#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    None,
    NoKeyShare,
    UnknownKey,
}

/// One kind of handshake.
#[derive(Clone, Copy)]
pub struct Scenario {
    name: &'static str,
    key: KeyKind,
    mutual: bool,
    stored: Stored,
    obstacle: Obstacle,
}

const fn scenario(
    name: &'static str,
    key: KeyKind,
    mutual: bool,
    stored: Stored,
    obstacle: Obstacle,
) -> Scenario {
    Scenario {
        name,
        key,
        mutual,
        stored,
        obstacle,
    }
}

/// Every scenario.
#[rustfmt::skip]
pub const SCENARIOS: &[Scenario] = &[
    scenario("tls13", Signature, false, Stored::Nothing, Obstacle::None),
    scenario("tls13-mutual", Signature, true, Stored::Nothing, Obstacle::None),
    scenario("tls13-retry", Signature, false, Stored::Nothing, Obstacle::NoKeyShare),
    scenario("tls13-resumed", Signature, false, Stored::Ticket, Obstacle::None),
    scenario("tls13-cached", Signature, false, Stored::CachedCertificate, Obstacle::None),
    scenario("kemtls", Kem, false, Stored::Nothing, Obstacle::None),
    scenario("kemtls-mutual", Kem, true, Stored::Nothing, Obstacle::None),
    scenario("kemtls-retry", Kem, false, Stored::Nothing, Obstacle::NoKeyShare),
    scenario("kemtls-pdk", Kem, false, Stored::ServerKey, Obstacle::None),
    scenario("kemtls-pdk-mutual", Kem, true, Stored::ServerKey, Obstacle::None),
    scenario("kemtls-pdk-fallback", Kem, true, Stored::ServerKey, Obstacle::UnknownKey),
];

impl Scenario {
    /// Its name, such as `kemtls-mutual`.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

/// The traces of `scenarios`. The same arguments always give the same document.
pub fn document(scenarios: &[Scenario], hash: Hash, seed: u64) -> Value {
    let traces: Vec<_> = scenarios
        .iter()
        .map(|scenario| trace::run(*scenario, hash, seed))
        .collect();
    json!({
        "version": 1,
        "seed": seed,
        "kem": "ML-KEM-768",
        "cipher_suite": encode::suite(hash).name,
        "note": "Certificates are bare public keys. Signatures and signature keys are seeded bytes.",
        "traces": traces,
    })
}
