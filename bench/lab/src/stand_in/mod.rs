//! Algorithms that are given by their sizes and times alone, and have no security.

mod clock;
mod scheme;

use std::collections::BTreeMap;
use std::time::Duration;

use kemlab_crypto::{KemAlg, KeyAlg, KeyKind, Registry, Status};
use serde::{Deserialize, Serialize};

pub(crate) use clock::Charges;

use crate::words::words;

/// What a stand-in gives as its backend, alone or as half of a hybrid.
const BACKEND: &str = "stand-in";

words! {
    /// What an algorithm does in a stated time.
    #[derive(PartialOrd, Ord)]
    #[allow(unreachable_pub, reason = "the macro makes every enum public")]
    Operation {
        /// Makes a key.
        Keygen = "keygen",
        /// Makes a ciphertext.
        Encapsulate = "encapsulate",
        /// Opens one.
        Decapsulate = "decapsulate",
        /// Makes a signature.
        Sign = "sign",
        /// Checks one.
        Verify = "verify",
    }
}

words! {
    /// Whether a stand-in encapsulates or signs.
    #[allow(unreachable_pub, reason = "the macro makes every enum public")]
    Kind for KeyKind {
        /// A key encapsulation mechanism.
        Kem = "kem" => Kem,
        /// A signature scheme.
        Signature = "signature" => Signature,
    }
}

/// A scheme as a network sees it: its sizes and its times.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StandIn {
    /// Its name.
    pub name: String,
    pub(crate) kind: Kind,
    pub(crate) level: u8,
    pub(crate) public_key_bytes: usize,
    /// Those of a ciphertext or of a signature.
    pub(crate) output_bytes: usize,
    pub(crate) times_ns: BTreeMap<Operation, u64>,
}

impl StandIn {
    /// Whether `algorithm` is a stand-in, or a hybrid of one.
    pub fn is_in(algorithm: KeyAlg) -> bool {
        match algorithm {
            KeyAlg::Kem(alg) => alg.backend(),
            KeyAlg::Signature(alg) => alg.backend(),
        }
        .ends_with(BACKEND)
    }

    /// Says that `who` cannot have it.
    pub fn refusal(&self, who: &str) -> String {
        let name = &self.name;
        format!(
            "{name} is a stand-in, with sizes and times but no security, so it is not for {who}"
        )
    }

    pub(crate) fn time(&self, operation: Operation) -> Option<Duration> {
        let nanoseconds = self.times_ns.get(&operation);
        nanoseconds.copied().map(Duration::from_nanos)
    }

    /// A group with X25519's sizes that no server has.
    pub(crate) fn decoy(registry: &Registry) -> Result<KemAlg, kemlab_crypto::Error> {
        let decoy = Self {
            name: "kemlab-decoy".into(),
            kind: Kind::Kem,
            level: 1,
            public_key_bytes: KemAlg::X25519.public_key_len(),
            output_bytes: KemAlg::X25519.ciphertext_len(),
            times_ns: BTreeMap::new(),
        };
        let mut registry = registry.clone();
        decoy.register(&mut registry, "")?;
        registry.kem(&decoy.name)
    }

    /// Adds it to `registry`. `source` says where its figures are from.
    pub(crate) fn register(
        &self,
        registry: &mut Registry,
        source: &str,
    ) -> Result<KeyAlg, kemlab_crypto::Error> {
        let entry = registry.free_entry(self.kind.into(), &self.name, self.level)?;
        let entry = entry.version(source).status(Status::Draft);
        let scheme = scheme::Scheme::new(self);
        match self.kind {
            Kind::Kem => registry.add_kem(entry, scheme).map(KeyAlg::Kem),
            Kind::Signature => registry.add_signature(entry, scheme).map(KeyAlg::Signature),
        }
    }
}

/// Its sizes and times, as in `key 83 B, signature 200 B, sign 26 ms, verify 3.2 ms`.
impl std::fmt::Display for StandIn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let output = match self.kind {
            Kind::Kem => "ciphertext",
            Kind::Signature => "signature",
        };
        let (key_bytes, output_bytes) = (self.public_key_bytes, self.output_bytes);
        write!(f, "key {key_bytes} B, {output} {output_bytes} B")?;
        let mut times = self.times_ns.iter();
        times.try_for_each(|(operation, &ns)| write!(f, ", {operation} {} ms", ns as f64 / 1e6))
    }
}
