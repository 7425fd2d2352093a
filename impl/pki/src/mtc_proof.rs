//! The `MTCProof` that a Merkle Tree Certificate has in place of a signature (its draft, 6.2).

use std::fmt;

use crate::wire::{Wire, sorted_entries, vector};

/// A node of a log's tree: SHA-256.
pub(crate) type Hash = [u8; 32];

/// The bits of an entry's index, and so the most hashes that a proof can need.
pub(crate) const INDEX_BITS: u32 = 48;
/// The most cosignatures that a certificate may have, and the most cosigners that a CA may.
pub const MAX_COSIGNERS: usize = 32;

/// How a Merkle Tree Certificate shows that its subtree is the CA's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// It carries cosignatures.
    Standalone,
    /// It carries none, since the peer already holds the subtree's hash.
    LandmarkRelative,
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Standalone => "standalone",
            Self::LandmarkRelative => "landmark-relative",
        })
    }
}

/// The entries of a log from `start` to just before `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Subtree {
    pub(crate) start: u64,
    pub(crate) end: u64,
}

impl fmt::Display for Subtree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {})", self.start, self.end)
    }
}

pub(crate) struct Cosignature<'a> {
    /// A trust anchor ID, which need not be sound unless it is a known one.
    pub(crate) cosigner: &'a [u8],
    pub(crate) signature: &'a [u8],
}

pub(crate) struct Proof<'a> {
    /// Those of the log's entry, without their length. None is defined yet.
    pub(crate) extensions: &'a [u8],
    pub(crate) subtree: Subtree,
    pub(crate) hashes: &'a [Hash],
    pub(crate) cosignatures: Vec<Cosignature<'a>>,
}

impl<'a> Proof<'a> {
    /// The error completes the words "the proof".
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, &'static str> {
        const SHORT: &str = "is cut short";
        let mut rest = Wire(bytes);
        let extensions = rest.vector(2).ok_or(SHORT)?;
        sorted_entries(extensions).ok_or("has extensions that are cut short or out of order")?;
        let (start, end) = rest.uint(6).zip(rest.uint(6)).ok_or(SHORT)?;
        let (hashes, []) = rest.vector(2).ok_or(SHORT)?.as_chunks() else {
            return Err("has a part of a hash");
        };
        if hashes.len() > INDEX_BITS as usize {
            return Err("has more than 48 hashes");
        }
        let (mut list, mut cosignatures) = (Wire(rest.vector(3).ok_or(SHORT)?), Vec::new());
        if !rest.is_empty() {
            return Err("has bytes after its end");
        }
        // An empty ID, which is not allowed, does not come after this either.
        let mut last: &[u8] = &[];
        while !list.is_empty() {
            let (cosigner, signature) = list.vector(1).zip(list.vector(2)).ok_or(SHORT)?;
            if (cosigner.len(), cosigner) <= (last.len(), last) {
                return Err("has cosigners that are unnamed, repeated or out of order");
            }
            if cosignatures.len() == MAX_COSIGNERS {
                return Err("has more than 32 cosignatures");
            }
            cosignatures.push(Cosignature {
                cosigner,
                signature,
            });
            last = cosigner;
        }
        Ok(Self {
            extensions,
            subtree: Subtree { start, end },
            hashes,
            cosignatures,
        })
    }

    /// `None` if a part is too long for its field.
    pub(crate) fn encode(&self) -> Option<Vec<u8>> {
        let mut list = Vec::new();
        for each in &self.cosignatures {
            list.extend(vector(1, each.cosigner)?);
            list.extend(vector(2, each.signature)?);
        }
        let fields: [&[u8]; 5] = [
            &vector(2, self.extensions)?,
            &self.subtree.start.to_be_bytes()[2..],
            &self.subtree.end.to_be_bytes()[2..],
            &vector(2, self.hashes.as_flattened())?,
            &vector(3, &list)?,
        ];
        Some(fields.concat())
    }

    pub(crate) fn form(&self) -> Form {
        match self.cosignatures.is_empty() {
            true => Form::LandmarkRelative,
            false => Form::Standalone,
        }
    }
}
