//! Keys, signing and verification (RFC 8391, section 4.2).

use std::{
    fmt,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use zeroize::Zeroizing;

use crate::{
    Error, Params,
    hash::{Address, Hasher, Node, from_bytes, to_bytes},
    index::Index,
    tree::{Tree, climb},
    wots::Wots,
};

/// Calls a method for the number of words in a node.
macro_rules! by_width {
    ($params:expr, $receiver:ident.$method:ident($($argument:expr),*)) => {
        match $params.n {
            16 => $receiver.$method::<2>($($argument),*),
            24 => $receiver.$method::<3>($($argument),*),
            _ => $receiver.$method::<4>($($argument),*),
        }
    };
}

/// A public key.
#[derive(Clone, Debug)]
pub struct VerifyingKey {
    params: Params,
    /// `root || PUB_SEED`.
    bytes: Vec<u8>,
}

impl VerifyingKey {
    /// `None` if `bytes` has the wrong length.
    pub fn new(params: Params, bytes: &[u8]) -> Option<Self> {
        (bytes.len() == params.public_key_len()).then(|| Self {
            params,
            bytes: bytes.into(),
        })
    }

    /// The root and the public seed.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether `signature` is this key's on `message`.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        self.permutations_to_verify(message, signature).is_some()
    }

    /// For a valid signature, the Keccak permutations in its chains and trees: the floor of its cost.
    pub fn permutations_to_verify(&self, message: &[u8], signature: &[u8]) -> Option<u32> {
        by_width!(self.params, self.check(message, signature))
    }

    fn root_and_seed(&self) -> (&[u8], &[u8]) {
        self.bytes.split_at(self.params.n)
    }

    /// Algorithm 17.
    fn check<const W: usize>(&self, message: &[u8], signature: &[u8]) -> Option<u32> {
        let (params, (root, seed)) = (self.params, self.root_and_seed());
        if signature.len() != params.signature_len() {
            return None;
        }
        let (index, rest) = signature.split_at(params.index_len());
        let (randomizer, layers) = rest.split_at(params.n);
        let index = index
            .iter()
            .fold(0, |index, &byte| index << 8 | u64::from(byte));

        let mut hasher = Hasher::<W>::new(params, seed);
        let (mut node, mut permutations) = (hasher.digest(randomizer, root, index, message), 0);
        for ((layer, tree, leaf), part) in params.path(index).zip(layers.chunks(params.layer_len()))
        {
            let (wots, mut nodes) = (
                Wots {
                    tree: Address::tree(layer, tree),
                    leaf,
                },
                part.chunks(params.n).map(from_bytes),
            );
            let (leaf, steps) = wots.leaf_from_signature(
                &mut hasher,
                nodes.by_ref().take(params.chains()).collect(),
                &node,
            );
            node = climb(&mut hasher, wots, leaf, nodes);
            permutations += 3 * steps + 4 * (params.chains() as u32 - 1 + params.tree_height());
        }
        (index >> params.height == 0 && node == from_bytes(root)).then_some(permutations)
    }
}

/// A private key with its index. The trees that it signs with are computed when first needed.
pub struct SigningKey {
    /// `SK_SEED || SK_PRF`.
    secrets: Zeroizing<Vec<u8>>,
    public: VerifyingKey,
    progress: fn(u32, u32),
    state: Mutex<State>,
}

struct State {
    index: Index,
    /// The latest of each layer.
    trees: Vec<Option<Tree>>,
}

impl SigningKey {
    /// Makes a key from `SK_SEED || SK_PRF || PUB_SEED`, which must be random and never used again.
    /// `None` if `seed` has the wrong length.
    ///
    /// Whenever the key computes a tree, `progress` gets the leaves made so far and their number.
    pub fn generate(params: Params, seed: &[u8], progress: fn(u32, u32)) -> Option<Self> {
        let (secrets, public_seed) = seed.split_at_checked(2 * params.n)?;
        let rootless = Zeroizing::new([secrets, &vec![0; params.n], public_seed].concat());
        let mut key = Self::from_bytes(params, &rootless, progress)?;
        let top = by_width!(params, key.build_tree(params.layers - 1, 0));
        key.public.bytes[..params.n].copy_from_slice(top.root());
        let mut state = key.state();
        (state.index, state.trees[params.layers as usize - 1]) = (Index::Memory(0), Some(top));
        drop(state);
        Some(key)
    }

    /// Reads what [`Self::to_bytes`] wrote, or gives `None` if the length is wrong. The key signs
    /// only after [`Self::use_index_file`].
    pub fn from_bytes(params: Params, bytes: &[u8], progress: fn(u32, u32)) -> Option<Self> {
        let (secrets, public) = bytes.split_at_checked(2 * params.n)?;
        let state = State {
            index: Index::Unknown,
            trees: (0..params.layers).map(|_| None).collect(),
        };
        Some(Self {
            secrets: secrets.to_vec().into(),
            public: VerifyingKey::new(params, public)?,
            progress,
            state: state.into(),
        })
    }

    /// `SK_SEED || SK_PRF || root || PUB_SEED`. The index is not part of it.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        [&self.secrets[..], &self.public.bytes].concat().into()
    }

    /// The public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.public
    }

    /// Moves the index of a generated key into a new file at `path`, in place of any that is there.
    /// A key can have only one such file, which must never be copied or restored from a backup.
    pub fn create_index_file(&self, path: &Path) -> Result<(), Error> {
        self.state().index.create_file(path, &self.public.bytes)
    }

    /// Has a key that was read from bytes take its indices from the file at `path`. Any number of
    /// processes may share that file.
    pub fn use_index_file(&self, path: &Path) {
        if let index @ Index::Unknown = &mut self.state().index {
            *index = Index::File(path.into());
        }
    }

    /// Signs with the next index, which is saved before any of the signature is computed.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let (params, mut state) = (self.public.params, self.state());
        let index = state.index.take(&self.public.bytes, 1 << params.height)?;
        let signature = by_width!(params, self.sign_at(&mut state.trees, index, message));
        // A damaged seed or a fault could make one WOTS+ key sign two different roots.
        if self.public.verify(message, &signature) {
            Ok(signature)
        } else {
            Err(Error::Damaged)
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn secret_seed<const W: usize>(&self) -> Zeroizing<Node<W>> {
        from_bytes(&self.secrets).into()
    }

    fn build_tree<const W: usize>(&self, layer: u32, number: u64) -> Tree {
        let seeds = (&*self.secret_seed::<W>(), self.public.root_and_seed().1);
        Tree::build(self.public.params, seeds, (layer, number), self.progress)
    }

    /// Algorithm 16.
    fn sign_at<const W: usize>(
        &self,
        trees: &mut [Option<Tree>],
        index: u64,
        message: &[u8],
    ) -> Vec<u8> {
        let (params, (root, seed)) = (self.public.params, self.public.root_and_seed());
        let mut hasher = Hasher::<W>::new(params, seed);
        let mut signature = index.to_be_bytes()[8 - params.index_len()..].to_vec();
        signature.extend(to_bytes(
            &hasher.randomizer(&self.secrets[params.n..], index),
        ));
        let mut node = hasher.digest(&signature[params.index_len()..], root, index, message);
        for ((layer, number, leaf), kept) in params.path(index).zip(trees) {
            kept.take_if(|tree| tree.number != number);
            let tree = kept.get_or_insert_with(|| self.build_tree::<W>(layer, number));
            let wots = Wots {
                tree: Address::tree(layer, number),
                leaf,
            };
            signature.extend(
                wots.sign(&mut hasher, &self.secret_seed(), &node)
                    .iter()
                    .flat_map(to_bytes),
            );
            signature.extend(tree.authentication_path(leaf).flatten());
            node = from_bytes(tree.root());
        }
        signature
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SigningKey({:?}, redacted)", self.public.params)
    }
}
