//! The runner's three algorithms for certificate compression, which are not meant to save bytes.

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use kemlab_tls::Compressor;

use crate::flags::Flags;

#[derive(Clone, Copy)]
pub(crate) enum Algorithm {
    /// Drops the two zeros with which a Certificate message under 64 KiB begins.
    Shrinking = 0xff01,
    /// Puts [`EXPANSION`] in front.
    Expanding = 0xff02,
    /// Puts any one byte in front.
    Random = 0xff03,
}

const EXPANSION: &[u8] = &[1, 2, 3, 4];

/// Those that the flags ask for, in the order of preference that the runner expects.
pub(crate) fn installed(flags: &Flags) -> Result<Vec<Algorithm>> {
    let one = flags.number("-install-one-cert-compression-alg")?;
    let mut all = vec![
        Algorithm::Expanding,
        Algorithm::Shrinking,
        Algorithm::Random,
    ];
    all.retain(|it| flags.has("-install-cert-compression-algs") || one == Some(it.code_point()));
    Ok(all)
}

impl Compressor for Algorithm {
    fn code_point(&self) -> u16 {
        *self as u16
    }

    fn compress(&self, plain: &[u8]) -> Option<Vec<u8>> {
        Some(match self {
            Self::Shrinking => plain.strip_prefix(&[0, 0])?.to_vec(),
            Self::Expanding => [EXPANSION, plain].concat(),
            Self::Random => [&[RandomState::new().hash_one(plain) as u8], plain].concat(),
        })
    }

    fn decompress(&self, compressed: &[u8], plain: &mut [u8]) -> bool {
        let found = match self {
            Self::Shrinking => Some([&[0, 0], compressed].concat()),
            Self::Expanding => compressed.strip_prefix(EXPANSION).map(Vec::from),
            Self::Random => compressed.get(1..).map(Vec::from),
        };
        let found = found.filter(|found| found.len() == plain.len());
        found.map(|found| plain.copy_from_slice(&found)).is_some()
    }
}
