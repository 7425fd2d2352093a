//! Algorithms as values: one row of the table, a classical and a post-quantum row paired, or a
//! composite.

mod composites;
mod identifier;
mod kem;
pub(crate) mod names;
mod row;
mod signature;
pub(crate) mod table;

use std::{fmt, str::FromStr};

pub(crate) use identifier::Id;
pub use kem::KemAlg;
pub use names::{fold_name, needs_research};
pub(crate) use row::{Numbers, Parts, Row};
pub(crate) use signature::SIGNATURE_FRAMING;
pub use signature::SigAlg;

use crate::{Error, variant::RSA_PSS_PSS};

/// How settled an algorithm's specification is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Status {
    /// Published by NIST or the IETF.
    Standard,
    /// Not a standard yet. kemlab's own hybrids and parameter sets count as drafts.
    Draft,
    /// Replaced or withdrawn, and kept for measurement.
    Superseded,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Standard => "standard",
            Self::Draft => "draft",
            Self::Superseded => "superseded",
        })
    }
}

/// What a certified key is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyKind {
    /// It signs, as in TLS 1.3.
    Signature,
    /// It decapsulates, as in KEMTLS.
    Kem,
}

/// The algorithm of a certified key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyAlg {
    /// A key for TLS 1.3 or for an issuer.
    Signature(SigAlg),
    /// A key for KEMTLS.
    Kem(KemAlg),
}

impl KeyAlg {
    /// Every built-in KEM and signature of this build, then every hybrid, then every composite.
    pub fn all() -> impl Iterator<Item = Self> {
        let singles = KemAlg::singles()
            .map(Self::Kem)
            .chain(SigAlg::all().map(Self::Signature));
        singles
            .chain(KemAlg::hybrids().map(Self::Kem))
            .chain(SigAlg::hybrids().map(Self::Signature))
            .chain(KemAlg::composites().map(Self::Kem))
            .chain(SigAlg::composites().map(Self::Signature))
    }

    /// Whether it is a pair of the IETF's Composite ML-DSA or Composite ML-KEM, and not one of
    /// kemlab's own hybrids.
    pub fn is_composite(self) -> bool {
        match self {
            Self::Signature(alg) => alg.parts.is_composite(),
            Self::Kem(alg) => alg.parts.is_composite(),
        }
    }

    /// Whether it was added to a [`Registry`](crate::Registry), or is a hybrid of such an algorithm.
    pub fn is_added(self) -> bool {
        match self {
            Self::Signature(alg) => alg.parts.main().is_added(),
            Self::Kem(alg) => alg.parts.main().is_added(),
        }
    }

    /// Refuses a stateful signature, whose key would run out in a leaf.
    pub fn check_leaf(self) -> Result<(), Error> {
        match self {
            Self::Signature(alg) if alg.is_stateful() => Err(Error::IssuersOnly(alg.title())),
            _ => Ok(()),
        }
    }

    /// Whether the key signs or decapsulates.
    pub fn kind(self) -> KeyKind {
        match self {
            Self::Signature(_) => KeyKind::Signature,
            Self::Kem(_) => KeyKind::Kem,
        }
    }

    /// The name as its specification spells it, such as `ML-KEM-768`.
    pub fn title(self) -> String {
        match self {
            Self::Signature(alg) => alg.title(),
            Self::Kem(alg) => alg.parts.joined(|row| row.title.into()),
        }
    }

    /// The NIST security category. A hybrid has that of its post-quantum part.
    pub fn level(self) -> u8 {
        match self {
            Self::Signature(alg) => alg.level(),
            Self::Kem(alg) => alg.level(),
        }
    }

    /// How settled the specification is.
    pub fn status(self) -> Status {
        match self {
            Self::Signature(alg) => alg.status(),
            Self::Kem(alg) => alg.parts.status(),
        }
    }

    /// The length of a public key in bytes.
    pub fn public_key_len(self) -> usize {
        match self {
            Self::Signature(alg) => alg.public_key_len(),
            Self::Kem(alg) => alg.public_key_len(),
        }
    }

    /// The entries of `signature_algorithms` that offer authentication with such a key.
    pub fn schemes(self) -> impl Iterator<Item = u16> {
        let (first, count) = match self {
            // The three hashes of RSA-PSS have consecutive numbers.
            Self::Signature(alg) if alg.is_rsa() => (alg.code_point(), 3),
            Self::Signature(alg) => (alg.code_point(), 1),
            Self::Kem(alg) => (alg.parts.scheme(), 1),
        };
        (0..count).map(move |offset| first + offset)
    }

    /// The entries of `signature_algorithms` that accept every such key of a peer's: for RSA, also
    /// one that is restricted to PSS.
    pub fn peer_schemes(self) -> impl Iterator<Item = u16> {
        let is_rsa = matches!(self, Self::Signature(alg) if alg.is_rsa());
        let pss_only = RSA_PSS_PSS.into_iter().filter(move |_| is_rsa);
        self.schemes().chain(pss_only)
    }
}

impl From<KemAlg> for KeyAlg {
    fn from(alg: KemAlg) -> Self {
        Self::Kem(alg)
    }
}

impl From<SigAlg> for KeyAlg {
    fn from(alg: SigAlg) -> Self {
        Self::Signature(alg)
    }
}

impl fmt::Display for KeyAlg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signature(alg) => alg.fmt(f),
            // A certified pair is not the standard group of the same parts, so it has no group name.
            Self::Kem(alg) => f.pad(&alg.parts.name()),
        }
    }
}

impl FromStr for KeyAlg {
    type Err = Error;

    /// A bare curve, such as `p256`, names the KEM; the signature is `ecdsa-p256`.
    fn from_str(name: &str) -> Result<Self, Error> {
        names::key(name, &[])
    }
}
