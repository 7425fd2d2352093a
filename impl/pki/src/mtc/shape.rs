//! The scale of the CA that [`issue`](super::issue) plays.

use crate::{
    Error,
    mtc_proof::{Form, MAX_COSIGNERS},
};

/// Section 6.5 has a landmark every hour, and a checkpoint every two seconds.
const CHECKPOINTS_IN_A_LANDMARK: u64 = 1800;

/// What decides the size of a Merkle Tree Certificate's proof.
///
/// The default is the web's scale by the draft's estimate: 23 hashes in a landmark-relative
/// certificate, and 12 with two cosignatures in a standalone one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    tree_size: u64,
    cosigners: usize,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            tree_size: 5_400_000,
            cosigners: 2,
        }
    }
}

impl Shape {
    /// The largest tree size.
    pub const MAX_TREE_SIZE: u64 = 1 << 46;

    /// Sets the entries in the landmark's subtree. A standalone certificate's has 1/1800 of them.
    pub fn with_tree_size(self, tree_size: u64) -> Result<Self, Error> {
        match tree_size {
            1..=Self::MAX_TREE_SIZE => Ok(Self { tree_size, ..self }),
            _ => Err(Error::Input(format!(
                "a tree has 1 to {} entries, not {tree_size}",
                Self::MAX_TREE_SIZE
            ))),
        }
    }

    /// Sets the cosignatures in a standalone certificate, counting the CA's. All are required.
    pub fn with_cosigners(self, cosigners: usize) -> Result<Self, Error> {
        match cosigners {
            1..=MAX_COSIGNERS => Ok(Self { cosigners, ..self }),
            _ => Err(Error::Input(format!(
                "a certificate has 1 to {MAX_COSIGNERS} cosigners, counting its CA, not {cosigners}"
            ))),
        }
    }

    /// The entries in the landmark's subtree.
    pub fn tree_size(&self) -> u64 {
        self.tree_size
    }

    /// The cosignatures in a standalone certificate, counting the CA's.
    pub fn cosigners(&self) -> usize {
        self.cosigners
    }

    pub(super) fn subtree_size(&self, form: Form) -> u64 {
        match form {
            Form::Standalone => self.tree_size.div_ceil(CHECKPOINTS_IN_A_LANDMARK),
            Form::LandmarkRelative => self.tree_size,
        }
    }
}
