//! Algorithms as values: one row of the table, or a classical and a post-quantum row paired.

mod foreign;
mod identifier;
mod kem;
mod names;
mod signature;
mod table;

use std::{fmt, hash::Hash, str::FromStr};

pub(crate) use identifier::AlgorithmIdentifier;
pub use kem::KemAlg;
pub use signature::SigAlg;

use crate::{Error, scheme::RSA_PSS_PSS};
use identifier::Id;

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

/// One algorithm in the table.
pub(crate) struct Row<A: ?Sized + 'static> {
    /// From 1, within its table. Private code points and OIDs are computed from it, so it is fixed.
    index: u8,
    name: &'static str,
    title: &'static str,
    /// NIST's category; for a classical algorithm, its strength against classical attackers.
    level: u8,
    status: Status,
    version: &'static str,
    /// The assigned TLS group or signature scheme.
    code_point: Option<u16>,
    id: Id,
    pub(crate) adapter: &'static A,
}

/// The rows that make up an algorithm.
pub(crate) enum Parts<A: ?Sized + 'static> {
    Classical(&'static Row<A>),
    PostQuantum(&'static Row<A>),
    Hybrid {
        classical: &'static Row<A>,
        pq: &'static Row<A>,
    },
}

impl<A: ?Sized> Parts<A> {
    /// Every single algorithm of the two tables.
    fn singles(
        classical: &'static [Row<A>],
        pq: impl Iterator<Item = &'static Row<A>>,
    ) -> impl Iterator<Item = Self> {
        classical
            .iter()
            .map(Self::Classical)
            .chain(pq.map(Self::PostQuantum))
    }

    /// Every pair of the two tables.
    fn pairs(
        classical: &'static [Row<A>],
        pq: impl Iterator<Item = &'static Row<A>>,
    ) -> impl Iterator<Item = Self> {
        pq.flat_map(move |pq| {
            classical
                .iter()
                .map(move |classical| Self::Hybrid { classical, pq })
        })
    }

    fn classical(self) -> Option<&'static Row<A>> {
        match self {
            Self::Classical(classical) | Self::Hybrid { classical, .. } => Some(classical),
            Self::PostQuantum(_) => None,
        }
    }

    fn pq(self) -> Option<&'static Row<A>> {
        match self {
            Self::PostQuantum(pq) | Self::Hybrid { pq, .. } => Some(pq),
            Self::Classical(_) => None,
        }
    }

    fn single(self) -> Option<&'static Row<A>> {
        match self {
            Self::Classical(row) | Self::PostQuantum(row) => Some(row),
            Self::Hybrid { .. } => None,
        }
    }

    /// The row that gives the algorithm its level and version.
    fn main(self) -> &'static Row<A> {
        match self {
            Self::Classical(row) | Self::PostQuantum(row) | Self::Hybrid { pq: row, .. } => row,
        }
    }

    fn rows(self) -> impl Iterator<Item = &'static Row<A>> {
        self.classical().into_iter().chain(self.pq())
    }

    /// The post-quantum and the classical index, with 0 for a part that is absent.
    fn indices(self) -> (u8, u8) {
        let index = |row: Option<&Row<A>>| row.map_or(0, |row| row.index);
        (index(self.pq()), index(self.classical()))
    }

    fn name(self) -> String {
        match self {
            Self::Classical(row) | Self::PostQuantum(row) => row.name.into(),
            Self::Hybrid { classical, pq } => {
                format!(
                    "{}_{}",
                    classical.name.trim_start_matches("ecdsa-"),
                    pq.name
                )
            }
        }
    }

    fn joined(self, text: impl Fn(&Row<A>) -> String) -> String {
        self.rows().map(text).collect::<Vec<_>>().join(" + ")
    }

    fn status(self) -> Status {
        match self {
            Self::Hybrid { pq, .. } => pq.status.max(Status::Draft),
            _ => self.main().status,
        }
    }

    fn key(self) -> (Option<&'static str>, Option<&'static str>) {
        (
            self.classical().map(|row| row.name),
            self.pq().map(|row| row.name),
        )
    }
}

// Derives would demand these traits of the adapter too.
impl<A: ?Sized> Copy for Parts<A> {}

impl<A: ?Sized> Clone for Parts<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: ?Sized> Eq for Parts<A> {}

impl<A: ?Sized> PartialEq for Parts<A> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<A: ?Sized> Hash for Parts<A> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl<A: ?Sized> fmt::Debug for Parts<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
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
    /// Every KEM and signature of this build, then every hybrid.
    pub fn all() -> impl Iterator<Item = Self> {
        let singles = KemAlg::singles()
            .map(Self::Kem)
            .chain(SigAlg::all().map(Self::Signature));
        singles
            .chain(KemAlg::hybrids().map(Self::Kem))
            .chain(SigAlg::hybrids().map(Self::Signature))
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
            Self::Kem(alg) => (alg.authentication_code_point(), 1),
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
        let found = names::kem(name)
            .map(Self::Kem)
            .or(names::signature(name).map(Self::Signature));
        found.ok_or_else(|| names::unknown(name, None))
    }
}
