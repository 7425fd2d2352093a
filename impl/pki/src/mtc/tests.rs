//! The proofs and the sparse log, against trees that are built in full.

use super::{Shape, issue::Layout, sparse::SparseLog};
use crate::mtc_proof::{Hash, Subtree};

/// Level by level, with an odd node moving up as it is: the root, and the proof for `index`.
fn plain(leaves: &[Hash], mut index: usize) -> (Hash, Vec<Hash>) {
    let (mut level, mut proof) = (leaves.to_vec(), Vec::new());
    while level.len() > 1 {
        proof.extend(level.get(index ^ 1));
        let join = |pair: &[Hash]| {
            pair.get(1)
                .map_or(pair[0], |right| mtcs::node_hash(&pair[0], right))
        };
        (level, index) = (level.chunks(2).map(join).collect(), index / 2);
    }
    (level[0], proof)
}

#[test]
fn every_proof_in_every_small_subtree_is_that_of_a_plain_tree() {
    const SIZE: u64 = 20;
    let ranges =
        (0..SIZE).flat_map(|start| (start + 1..=SIZE).map(move |end| Subtree { start, end }));
    for subtree in ranges {
        assert_eq!(
            subtree.is_valid(),
            mtcs::is_valid_subtree(subtree.start, subtree.end)
        );
        for index in (subtree.start..subtree.end).filter(|_| subtree.is_valid()) {
            // With a size at every entry, only leaves are made up.
            let log = SparseLog {
                seed: [1; 32],
                index,
                entry: [2; 32],
                sizes: (0..SIZE).collect(),
            };
            let leaf = |start| {
                log.hash(Subtree {
                    start,
                    end: start + 1,
                })
            };
            let leaves = Vec::from_iter((subtree.start..subtree.end).map(leaf));
            let (root, proof) = plain(&leaves, (index - subtree.start) as usize);
            assert_eq!((log.hash(subtree), &log.proof(subtree)), (root, &proof));
            assert_eq!(subtree.evaluate(index, log.entry, &proof), Ok(root));
            assert_ne!(subtree.evaluate(index ^ 1, log.entry, &proof), Ok(root));
            let longer = [&proof[..], &[root]].concat();
            assert!(subtree.evaluate(index, log.entry, &longer).is_err());
        }
    }
}

/// `SUBTREE_PROOF` of section 4.4.1, for `part` of the tree `node`.
fn consistency(log: &SparseLog, part: Subtree, node: Subtree, is_known: bool) -> Vec<Hash> {
    if part == node {
        return Vec::from_iter((!is_known).then(|| log.hash(node)));
    }
    let [left, right] = node.halves();
    let (mut proof, sibling) = if part.end <= left.end {
        (consistency(log, part, left, is_known), right)
    } else {
        let start = part.start.max(right.start);
        let is_known = is_known && start == part.start;
        (
            consistency(log, Subtree { start, ..part }, right, is_known),
            left,
        )
    };
    proof.push(log.hash(sibling));
    proof
}

#[test]
fn the_signed_subtree_and_the_landmarks_are_consistent_with_one_tree() {
    for size in [1, 2, 7, 1801, 5000, 65536, 5_400_000] {
        let layout = Layout::new(&Shape::default().with_tree_size(size).unwrap());
        let log = layout.log([2; 32]).unwrap();
        let whole = Subtree {
            start: 0,
            ..layout.landmark
        };
        let landmarks = layout.landmarks(&log).unwrap();
        let signed = (layout.checkpoint, log.hash(layout.checkpoint));
        for (part, hash) in landmarks
            .iter()
            .map(|it| (it.subtree, it.hash))
            .chain([signed])
        {
            let proof = consistency(&log, part, whole, true);
            let theirs = mtcs::Subtree::new(part.start, part.end).unwrap();
            let verdict = mtcs::verify_consistency_proof(
                whole.end,
                theirs,
                proof.as_flattened(),
                &hash,
                &log.hash(whole),
            );
            assert!(verdict, "{part} of {whole}");
        }
    }
}
