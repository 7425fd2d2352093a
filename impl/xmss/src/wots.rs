//! WOTS+ one-time signatures (RFC 8391, section 3.1).

use std::cmp::Reverse;

use crate::{
    Params,
    hash::{Address, Hasher, LANES, Node, to_bytes},
};

/// The base-w digits of `message`, then those of their checksum.
pub(crate) fn digits(params: &Params, message: impl Iterator<Item = u8>) -> Vec<u32> {
    let (bits, top) = (params.w.ilog2(), params.w - 1);
    let split = |value: u32, count: u32| {
        (0..count)
            .rev()
            .map(move |digit| value >> (digit * bits) & top)
    };
    let mut digits: Vec<_> = message
        .flat_map(|byte| split(byte.into(), 8 / bits))
        .collect();
    // Shifting by (8 - (len_2 * lg w) % 8) % 8 and reading len_2 digits from the left comes to this.
    let checksum = digits.iter().map(|digit| top - digit).sum();
    digits.extend(split(checksum, params.checksum_digits() as u32));
    digits
}

/// One key pair, by its tree and its leaf.
#[derive(Clone, Copy)]
pub(crate) struct Wots {
    pub(crate) tree: Address,
    pub(crate) leaf: u32,
}

impl Wots {
    /// The leaf that this key pair gives its tree.
    pub(crate) fn leaf_node<const W: usize>(
        self,
        hasher: &mut Hasher<W>,
        secret_seed: &Node<W>,
    ) -> Node<W> {
        let (mut nodes, top) = (self.secrets(hasher, secret_seed), hasher.params.w - 1);
        self.walk(hasher, &mut nodes, |_| (0, top));
        self.compress(hasher, nodes)
    }

    /// Algorithm 5.
    pub(crate) fn sign<const W: usize>(
        self,
        hasher: &mut Hasher<W>,
        secret_seed: &Node<W>,
        message: &Node<W>,
    ) -> Vec<Node<W>> {
        let (mut nodes, digits) = (
            self.secrets(hasher, secret_seed),
            digits(&hasher.params, to_bytes(message)),
        );
        self.walk(hasher, &mut nodes, |chain| (0, digits[chain]));
        nodes
    }

    /// Algorithm 6, and on to the leaf. Also gives the number of chain steps that this took.
    pub(crate) fn leaf_from_signature<const W: usize>(
        self,
        hasher: &mut Hasher<W>,
        mut nodes: Vec<Node<W>>,
        message: &Node<W>,
    ) -> (Node<W>, u32) {
        let (digits, top) = (
            digits(&hasher.params, to_bytes(message)),
            hasher.params.w - 1,
        );
        self.walk(hasher, &mut nodes, |chain| (digits[chain], top));
        (
            self.compress(hasher, nodes),
            digits.iter().map(|digit| top - digit).sum(),
        )
    }

    fn secrets<const W: usize>(
        self,
        hasher: &mut Hasher<W>,
        secret_seed: &Node<W>,
    ) -> Vec<Node<W>> {
        let chains = hasher.params.chains();
        let mut nodes = Vec::with_capacity(chains);
        for first in (0..chains).step_by(LANES) {
            let secrets = hasher.chain_secrets(secret_seed, |lane| {
                self.tree.ots(self.leaf, (first + lane) as u32, 0)
            });
            nodes.extend(secrets.into_iter().take(chains - first));
        }
        nodes
    }

    /// Moves each chain's node through its `span` of steps. A lane that finishes its chain takes the
    /// longest one that is left, so that few lanes idle at the end. The spans are public.
    fn walk<const W: usize>(
        self,
        hasher: &mut Hasher<W>,
        nodes: &mut [Node<W>],
        span: impl Fn(usize) -> (u32, u32),
    ) {
        let mut waiting: Vec<_> = (0..nodes.len())
            .map(|chain| (chain, span(chain).0..span(chain).1))
            .collect();
        waiting.sort_by_key(|(_, steps)| Reverse(steps.len()));
        let mut waiting = waiting.into_iter().filter(|(_, steps)| !steps.is_empty());
        let mut lanes: [_; LANES] = std::array::from_fn(|_| waiting.next());
        let (mut current, mut addresses) = ([[0; W]; LANES], [Address::default(); LANES]);
        while lanes.iter().any(Option::is_some) {
            for (lane, (chain, steps)) in lanes
                .iter()
                .enumerate()
                .filter_map(|(lane, job)| Some((lane, job.as_ref()?)))
            {
                (current[lane], addresses[lane]) = (
                    nodes[*chain],
                    self.tree.ots(self.leaf, *chain as u32, steps.start),
                );
            }
            for (job, next) in lanes
                .iter_mut()
                .zip(hasher.chain_steps(&current, &addresses))
            {
                let Some((chain, steps)) = job else { continue };
                nodes[*chain] = next;
                steps.start += 1;
                if steps.start == steps.end {
                    *job = waiting.next();
                }
            }
        }
    }

    /// The L-tree (algorithm 8).
    fn compress<const W: usize>(self, hasher: &mut Hasher<W>, mut nodes: Vec<Node<W>>) -> Node<W> {
        for height in 0..nodes.len().next_power_of_two().ilog2() {
            let join = |(index, pair): (u32, &[Node<W>])| match *pair {
                [left, right] => {
                    hasher.parent(left, right, self.tree.l_tree(self.leaf, height, index))
                }
                _ => pair[0],
            };
            nodes = (0..).zip(nodes.chunks(2)).map(join).collect();
        }
        nodes[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shake;

    fn checksum(w: u32, message: [u8; 16]) -> Vec<u32> {
        let params = Params::new(Shake::Shake128, 16, w, 2, 1);
        digits(&params, message.into_iter()).split_off(params.message_digits())
    }

    #[test]
    fn both_checksum_digits_count_at_w_256() {
        assert_eq!(checksum(256, [0; 16]), [0x0f, 0xf0]);
        assert_eq!(checksum(256, [255; 16]), [0, 0]);
        // Raising the digits by 256 in all is the forgery that a dropped high byte would allow.
        assert_eq!(checksum(256, [16; 16]), [0x0e, 0xf0]);
        assert_eq!(checksum(256, [1; 16]), [0x0f, 0xe0]);
    }

    #[test]
    fn the_checksum_at_w_16_is_the_rfcs() {
        assert_eq!(checksum(16, [0; 16]), [0x1, 0xe, 0x0]);
    }
}
