//! One layer's Merkle tree (RFC 8391, section 4.1).

use std::{num::NonZeroUsize, sync::Mutex, thread};

use crate::{
    Params,
    hash::{Address, Hasher, Node, to_bytes},
    wots::Wots,
};

/// Every node of a tree, as bytes, from the leaves up.
pub(crate) struct Tree {
    pub(crate) number: u64,
    levels: Vec<Vec<u8>>,
}

impl Tree {
    /// Computes the leaves on every core, and tells `progress` of each.
    pub(crate) fn build<const W: usize>(
        params: Params,
        (secret_seed, public_seed): (&Node<W>, &[u8]),
        (layer, number): (u32, u64),
        progress: fn(u32, u32),
    ) -> Self {
        let (tree, count) = (Address::tree(layer, number), 1 << params.tree_height());
        let mut nodes = vec![[0; W]; count as usize];
        let (unmade, made) = (Mutex::new((0..).zip(&mut nodes)), Mutex::new(0));
        let work = || {
            let mut hasher = Hasher::new(params, public_seed);
            while let Some((leaf, node)) = unmade.lock().ok().and_then(|mut unmade| unmade.next()) {
                *node = Wots { tree, leaf }.leaf_node(&mut hasher, secret_seed);
                // Under the lock, so that the listener hears the counts in order.
                if let Ok(mut made) = made.lock() {
                    *made += 1;
                    progress(*made, count);
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..thread::available_parallelism().map_or(1, NonZeroUsize::get) {
                // With no thread to be had, this one does the work.
                _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });

        let (mut hasher, mut levels) = (Hasher::new(params, public_seed), Vec::new());
        for height in 0..=params.tree_height() {
            levels.push(nodes.iter().flat_map(to_bytes).collect());
            let pairs = (0..).zip(nodes.as_chunks().0);
            nodes = pairs
                .map(|(index, &[left, right])| {
                    hasher.parent(left, right, tree.hash_tree(height, index))
                })
                .collect();
        }
        Self { number, levels }
    }

    pub(crate) fn root(&self) -> &[u8] {
        &self.levels[self.levels.len() - 1]
    }

    /// The siblings on the way from `leaf` to the root.
    pub(crate) fn authentication_path(&self, leaf: u32) -> impl Iterator<Item = &[u8]> {
        let (n, below_root) = (self.root().len(), &self.levels[..self.levels.len() - 1]);
        below_root
            .iter()
            .enumerate()
            .map(move |(height, level)| &level[((leaf as usize >> height) ^ 1) * n..][..n])
    }
}

/// The root that `node`, the leaf of `wots`, reaches along `path` (algorithm 13).
pub(crate) fn climb<const W: usize>(
    hasher: &mut Hasher<W>,
    wots: Wots,
    node: Node<W>,
    path: impl Iterator<Item = Node<W>>,
) -> Node<W> {
    (0..).zip(path).fold(node, |node, (height, sibling)| {
        let (left, right) = if wots.leaf >> height & 1 == 0 {
            (node, sibling)
        } else {
            (sibling, node)
        };
        hasher.parent(
            left,
            right,
            wots.tree.hash_tree(height, wots.leaf >> (height + 1)),
        )
    })
}
