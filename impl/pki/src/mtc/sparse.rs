//! A log of any size in which one entry is real.

use super::tree::{parent, sha256};
use crate::mtc_proof::{Hash, Subtree};

/// A full subtree that nobody looks into has a random hash, which no verifier can tell from that of
/// real entries. Every other node is computed, so all the subtrees are those of one tree.
pub(super) struct SparseLog {
    pub(super) seed: Hash,
    pub(super) index: u64,
    pub(super) entry: Hash,
    /// Each size at which the log was signed or made a landmark, and so where a subtree may end.
    pub(super) sizes: Vec<u64>,
}

impl SparseLog {
    pub(super) fn hash(&self, node: Subtree) -> Hash {
        let is_cut = |&size: &u64| node.start < size && size < node.end;
        match (node.size(), node.contains(self.index)) {
            (1, true) => self.entry,
            (size, false) if size.is_power_of_two() && !self.sizes.iter().any(is_cut) => {
                let [start, end] = [node.start, node.end].map(u64::to_be_bytes);
                sha256(&[&self.seed, &start, &end])
            }
            _ => {
                let [left, right] = node.halves();
                parent(&self.hash(left), &self.hash(right))
            }
        }
    }

    /// The real entry's inclusion proof.
    pub(super) fn proof(&self, mut node: Subtree) -> Vec<Hash> {
        let mut siblings = Vec::new();
        while node.size() > 1 {
            let [left, right] = node.halves();
            let sibling;
            (node, sibling) = match left.contains(self.index) {
                true => (left, right),
                false => (right, left),
            };
            siblings.push(self.hash(sibling));
        }
        siblings.reverse();
        siblings
    }
}
