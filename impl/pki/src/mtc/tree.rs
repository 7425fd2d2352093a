//! Subtrees of a Merkle tree, and proofs that an entry is in one (section 4, and RFC 9162).

use kemlab_crypto::{HashAlg, Hasher};

use crate::mtc_proof::{Hash, INDEX_BITS, Subtree};

/// SHA-256 of `parts`, one after another.
pub(super) fn sha256(parts: &[&[u8]]) -> Hash {
    let mut hasher = Hasher::new(HashAlg::Sha256);
    parts.iter().for_each(|part| hasher.update(part));
    let mut hash = Hash::default();
    hash.copy_from_slice(&hasher.current());
    hash
}

pub(super) fn parent(left: &Hash, right: &Hash) -> Hash {
    sha256(&[&[1], left, right])
}

impl Subtree {
    /// Section 4.1: it starts at a multiple of the least power of two that holds it.
    pub(super) fn is_valid(self) -> bool {
        self.start <= self.end
            && self.end >> INDEX_BITS == 0
            && self.start.is_multiple_of(self.size().next_power_of_two())
    }

    pub(super) fn size(self) -> u64 {
        self.end - self.start
    }

    pub(super) fn contains(self, index: u64) -> bool {
        (self.start..self.end).contains(&index)
    }

    /// The two children of a subtree with two entries or more.
    pub(super) fn halves(self) -> [Self; 2] {
        let Self { start, end } = self;
        let middle = start + self.size().next_power_of_two() / 2;
        [Self { start, end: middle }, Self { start: middle, end }]
    }

    /// The subtree's hash, if `entry` is the hash at `index` and `proof` has its siblings from the
    /// bottom up (section 4.3.2). The error completes the words "the proof".
    pub(super) fn evaluate(
        self,
        index: u64,
        entry: Hash,
        proof: &[Hash],
    ) -> Result<Hash, &'static str> {
        if !self.is_valid() {
            return Err("is for a range that is not a subtree");
        }
        if !self.contains(index) {
            return Err("is for a subtree that does not hold its entry");
        }
        self.hash_from(index, entry, proof)
            .ok_or("has the wrong number of hashes for its subtree")
    }

    fn hash_from(self, index: u64, entry: Hash, proof: &[Hash]) -> Option<Hash> {
        if self.size() == 1 {
            return proof.is_empty().then_some(entry);
        }
        let ([left, right], (sibling, below)) = (self.halves(), proof.split_last()?);
        Some(match left.contains(index) {
            true => parent(&left.hash_from(index, entry, below)?, sibling),
            false => parent(sibling, &right.hash_from(index, entry, below)?),
        })
    }
}
