//! Compression beside the stack's own: the libraries as they come, and an algorithm that counts.

use std::{
    io::Read,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use kemlab_spec::certificate::Inflate;
use kemlab_tls::Compressor;

/// zlib and brotli under RFC 8879's numbers, for the spec.
pub(crate) struct Libraries;

impl Inflate for Libraries {
    fn inflate(&self, algorithm: u16, mut compressed: &[u8]) -> Option<Vec<u8>> {
        let mut plain = Vec::new();
        match algorithm {
            1 => flate2::bufread::ZlibDecoder::new(&mut compressed).read_to_end(&mut plain),
            2 => brotli::Decompressor::new(&mut compressed, 1).read_to_end(&mut plain),
            _ => return None,
        }
        .ok()?;
        compressed.is_empty().then_some(plain)
    }
}

/// Reverses the bytes, which is quick, and counts how often. Clones share their counts.
#[derive(Clone, Default)]
pub(crate) struct Reversing(Arc<[AtomicUsize; 2]>);

impl Reversing {
    /// One of those for experiments (RFC 8879, section 7.3).
    pub(crate) const CODE_POINT: u16 = 0x4000;

    pub(crate) fn compressions(&self) -> usize {
        self.0[0].load(Relaxed)
    }

    pub(crate) fn inflations(&self) -> usize {
        self.0[1].load(Relaxed)
    }
}

impl Compressor for Reversing {
    fn code_point(&self) -> u16 {
        Self::CODE_POINT
    }

    fn compress(&self, plain: &[u8]) -> Option<Vec<u8>> {
        self.0[0].fetch_add(1, Relaxed);
        Some(plain.iter().rev().copied().collect())
    }

    fn decompress(&self, compressed: &[u8], plain: &mut [u8]) -> bool {
        self.0[1].fetch_add(1, Relaxed);
        let fits = compressed.len() == plain.len();
        if fits {
            plain.copy_from_slice(compressed);
            plain.reverse();
        }
        fits
    }
}
