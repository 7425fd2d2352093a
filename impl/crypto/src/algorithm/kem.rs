//! KEMs by name and number.

use std::{fmt, str::FromStr};

use super::{Parts, Status, composites::COMPOSITE_KEMS, names, table};
use crate::{Error, Kem};

/// A key encapsulation mechanism. Every key exchange is treated as one, curves too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KemAlg {
    pub(crate) parts: Parts<dyn Kem>,
}

impl KemAlg {
    /// X25519 (RFC 7748).
    pub const X25519: Self = Self {
        parts: Parts::Classical(&table::CURVES[0]),
    };
    /// ECDH over P-256.
    pub const P256: Self = Self {
        parts: Parts::Classical(&table::CURVES[1]),
    };
    /// ML-KEM-768 (FIPS 203).
    pub const MLKEM768: Self = Self {
        parts: Parts::PostQuantum(&table::KEMS[1]),
    };
    /// The standard hybrid of X25519 and ML-KEM-768.
    pub const X25519MLKEM768: Self = Self {
        parts: Parts::Hybrid {
            classical: &table::CURVES[0],
            pq: &table::KEMS[1],
        },
    };

    /// Every single KEM of this build, and the three standard hybrids.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::singles().chain(Self::hybrids().filter(|alg| alg.standard_group().is_some()))
    }

    pub(super) fn singles() -> impl Iterator<Item = Self> {
        Parts::singles(table::CURVES, table::kems()).map(|parts| Self { parts })
    }

    /// Every pair of a curve and a post-quantum KEM.
    pub fn hybrids() -> impl Iterator<Item = Self> {
        Parts::pairs(table::CURVES, table::kems()).map(|parts| Self { parts })
    }

    /// Every pair of Composite ML-KEM whose classical half kemlab has.
    pub fn composites() -> impl Iterator<Item = Self> {
        COMPOSITE_KEMS.iter().map(|composite| Self {
            parts: Parts::Composite(composite),
        })
    }

    /// The curve, if this is one or has one. A composite with RSA has none.
    pub fn classical_part(self) -> Option<Self> {
        self.parts.classical().map(|row| Self {
            parts: Parts::Classical(row),
        })
    }

    /// The post-quantum KEM, if this is one or has one.
    pub fn post_quantum_part(self) -> Option<Self> {
        self.parts.pq().map(|row| Self {
            parts: Parts::PostQuantum(row),
        })
    }

    /// The name as its specification spells it, such as `ML-KEM-768`.
    pub fn title(self) -> String {
        match self.standard_group() {
            Some(group) => group.title.into(),
            None => self.parts.joined(|row| row.title.into()),
        }
    }

    /// The NIST security category. A hybrid has that of its post-quantum part; a curve has the one
    /// that it matches against classical attackers.
    pub fn level(self) -> u8 {
        self.parts.main().level
    }

    /// How settled the specification is, as a key exchange.
    pub fn status(self) -> Status {
        self.standard_group()
            .map_or(self.parts.status(), |_| Status::Standard)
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

    /// The length of a ciphertext in bytes.
    pub fn ciphertext_len(self) -> usize {
        self.parts
            .rows()
            .map(|row| row.adapter.ciphertext_len())
            .sum()
    }

    /// The TLS `NamedGroup`.
    pub fn code_point(self) -> u16 {
        match (self.parts.single(), self.standard_group()) {
            (Some(row), _) => row.numbers.own,
            (None, Some(group)) => group.code_point,
            (None, None) => self.parts.scheme(),
        }
    }

    pub(crate) fn standard_group(self) -> Option<&'static table::StandardGroup> {
        table::STANDARD_GROUPS
            .iter()
            .find(|group| group.arcs == self.parts.arcs() && !self.parts.is_composite())
    }
}

impl fmt::Display for KemAlg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.standard_group() {
            Some(group) => f.pad(&group.title.to_ascii_lowercase()),
            None => f.pad(&self.parts.name()),
        }
    }
}

impl FromStr for KemAlg {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        names::kem(name, &[])
    }
}
