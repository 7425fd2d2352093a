//! Parameter sets (RFC 8391, section 4.2.1).

/// The hash function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shake {
    /// SHAKE128.
    Shake128,
    /// SHAKE256.
    Shake256,
}

/// A parameter set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Params {
    pub(crate) shake: Shake,
    pub(crate) n: usize,
    pub(crate) w: u32,
    pub(crate) height: u32,
    pub(crate) layers: u32,
}

impl Params {
    /// Hashes of `n` bytes, the Winternitz parameter `w`, and `layers` of trees with a total `height`.
    ///
    /// # Panics
    /// Unless `n` is 16, 24 or 32, `w` is 4, 16 or 256, and `height` is at most 60 and divides into
    /// layers of 1 to 20 levels.
    pub const fn new(shake: Shake, n: usize, w: u32, height: u32, layers: u32) -> Self {
        assert!(matches!(n, 16 | 24 | 32) && matches!(w, 4 | 16 | 256));
        assert!(height <= 60 && height.is_multiple_of(layers) && matches!(height / layers, 1..=20));
        Self {
            shake,
            n,
            w,
            height,
            layers,
        }
    }

    /// The length of the seed of [`SigningKey::generate`](crate::SigningKey::generate).
    pub const fn seed_len(&self) -> usize {
        3 * self.n
    }

    /// The length of a public key: the root and the public seed, with no OID.
    pub const fn public_key_len(&self) -> usize {
        2 * self.n
    }

    /// The length of a signature.
    pub const fn signature_len(&self) -> usize {
        self.index_len() + self.n + self.layers as usize * self.layer_len()
    }

    pub(crate) const fn index_len(&self) -> usize {
        self.height.div_ceil(8) as usize
    }

    /// The bytes of one layer's WOTS+ signature and authentication path.
    pub(crate) const fn layer_len(&self) -> usize {
        (self.chains() + self.tree_height() as usize) * self.n
    }

    pub(crate) const fn tree_height(&self) -> u32 {
        self.height / self.layers
    }

    /// `len_1`.
    pub(crate) const fn message_digits(&self) -> usize {
        8 * self.n / self.w.ilog2() as usize
    }

    /// `len_2`.
    pub(crate) const fn checksum_digits(&self) -> usize {
        (self.message_digits() as u32 * (self.w - 1)).ilog(self.w) as usize + 1
    }

    /// `len`.
    pub(crate) const fn chains(&self) -> usize {
        self.message_digits() + self.checksum_digits()
    }

    /// For each layer from the bottom, the tree and the leaf that sign for `index`.
    pub(crate) fn path(&self, index: u64) -> impl Iterator<Item = (u32, u64, u32)> {
        let height = self.tree_height();
        (0..self.layers).map(move |layer| {
            let position = index >> (layer * height);
            (
                layer,
                position >> height,
                position as u32 & ((1 << height) - 1),
            )
        })
    }
}
