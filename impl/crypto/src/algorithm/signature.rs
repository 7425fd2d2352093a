//! Signature algorithms by name and number.

use std::{fmt, str::FromStr};

use super::{Parts, Status, composites::COMPOSITE_SIGNATURES, identifier::Id, names, table};
use crate::{
    Error,
    adapters::SignatureAdapter,
    variant::{RSA_PKCS1, Variant},
};

/// The length field in front of a hybrid's post-quantum signature.
pub(crate) const SIGNATURE_FRAMING: usize = 3;

/// A signature algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SigAlg {
    pub(crate) parts: Parts<dyn SignatureAdapter>,
}

impl SigAlg {
    /// ECDSA over P-256 with SHA-256.
    pub const ECDSA_P256: Self = Self {
        parts: Parts::Classical(&table::CLASSICAL_SIGNATURES[3]),
    };
    /// ML-DSA-44 (FIPS 204).
    pub const MLDSA44: Self = Self {
        parts: Parts::PostQuantum(&table::SIGNATURES[0]),
    };

    /// Every single signature algorithm of this build.
    pub fn all() -> impl Iterator<Item = Self> {
        Parts::singles(table::CLASSICAL_SIGNATURES, table::signatures()).map(|parts| Self { parts })
    }

    /// Every pair of a classical and a post-quantum signature.
    pub fn hybrids() -> impl Iterator<Item = Self> {
        Parts::pairs(table::CLASSICAL_SIGNATURES, table::signatures()).map(|parts| Self { parts })
    }

    /// Every pair of Composite ML-DSA whose classical half kemlab has.
    pub fn composites() -> impl Iterator<Item = Self> {
        COMPOSITE_SIGNATURES.iter().map(|composite| Self {
            parts: Parts::Composite(composite),
        })
    }

    /// The classical algorithm, if this is one or has one.
    pub fn classical_part(self) -> Option<Self> {
        self.parts.classical().map(|row| Self {
            parts: Parts::Classical(row),
        })
    }

    /// The post-quantum algorithm, if this is one or has one.
    pub fn post_quantum_part(self) -> Option<Self> {
        self.parts.pq().map(|row| Self {
            parts: Parts::PostQuantum(row),
        })
    }

    /// The name as its specification spells it, such as `ML-DSA-44`.
    pub fn title(self) -> String {
        self.parts.joined(|row| row.title.into())
    }

    /// The NIST security category. A hybrid has that of its post-quantum part; a classical
    /// algorithm has the one that it matches against classical attackers, and 0 below category 1.
    pub fn level(self) -> u8 {
        self.parts.main().level
    }

    /// How settled the specification is.
    pub fn status(self) -> Status {
        self.parts.status()
    }

    /// Which specification of the scheme this is.
    pub fn version(self) -> &'static str {
        self.parts.main().version
    }

    /// The library in use, and the vector code that it chooses on this CPU.
    pub fn backend(self) -> String {
        self.parts.joined(|row| row.adapter.backend())
    }

    /// The length of a public key in bytes.
    pub fn public_key_len(self) -> usize {
        self.parts
            .rows()
            .map(|row| row.adapter.public_key_len())
            .sum()
    }

    /// The length of a signature in bytes; where that varies, the greatest.
    pub fn signature_len(self) -> usize {
        let framing = self.parts.single().map_or(SIGNATURE_FRAMING, |_| 0);
        framing
            + self
                .parts
                .rows()
                .map(|row| row.adapter.signature_len())
                .sum::<usize>()
    }

    /// Whether a key can make only so many signatures, and must remember each. Such a key serves
    /// issuers only.
    pub fn is_stateful(self) -> bool {
        self.parts.main().adapter.is_stateful()
    }

    /// The TLS `SignatureScheme`; for RSA, that of PSS with SHA-256.
    pub fn code_point(self) -> u16 {
        self.parts.scheme()
    }

    /// The entries of `signature_algorithms_cert` that accept certificates signed by such a key.
    pub fn certificate_schemes(self) -> impl Iterator<Item = u16> {
        let pkcs1 = RSA_PKCS1.into_iter().filter(move |_| self.is_rsa());
        super::KeyAlg::Signature(self).peer_schemes().chain(pkcs1)
    }

    /// The DER `AlgorithmIdentifier` of the certificate signatures that such a key makes.
    pub fn certificate_signature_id(self) -> Vec<u8> {
        match self.certificate_variant().x509_id() {
            Some(id) => id,
            None => super::KeyAlg::Signature(self).identifier(),
        }
    }

    pub(crate) fn certificate_variant(self) -> Variant {
        self.parts
            .single()
            .map_or(Variant::Native, |row| row.adapter.certificate_variant())
    }

    pub(crate) fn is_rsa(self) -> bool {
        self.parts
            .single()
            .is_some_and(|row| matches!(row.id, Id::Rsa))
    }

    /// The RSA sizes share their identifiers: this picks the largest that `public_key` reaches.
    pub(crate) fn sized_for(self, public_key: &[u8]) -> Self {
        let is_rsa = |row: &&super::Row<_>| matches!(row.id, Id::Rsa);
        if self.parts.is_composite() || !self.parts.classical().as_ref().is_some_and(is_rsa) {
            return self;
        }
        let mut sizes = table::CLASSICAL_SIGNATURES
            .iter()
            .filter(is_rsa)
            .rev()
            .map(|classical| {
                let hybrid = |pq| Parts::Hybrid { classical, pq };
                Self {
                    parts: self.parts.pq().map_or(Parts::Classical(classical), hybrid),
                }
            });
        sizes
            .find(|alg| alg.is_reached_by(public_key))
            .unwrap_or(self)
    }

    /// Whether `public_key` is of this RSA size at least.
    fn is_reached_by(self, public_key: &[u8]) -> bool {
        // A shorter public exponent than 65537 saves up to two bytes.
        self.public_key_len() <= public_key.len() + 2
    }
}

impl fmt::Display for SigAlg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.parts.name())
    }
}

impl FromStr for SigAlg {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        names::signature(name, &[])
    }
}
