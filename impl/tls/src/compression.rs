//! The algorithms of certificate compression (RFC 8879).

use std::{fmt, io::Read, str::FromStr};

use brotli::{
    BrotliDecompressStream, BrotliResult, BrotliState,
    enc::{BrotliEncoderParams, StandardAlloc},
};
use flate2::{Decompress, FlushDecompress, Status, read::ZlibEncoder};

use crate::Error;

/// An algorithm for certificate compression. [`Compression`] has the usual ones.
pub trait Compressor: Send + Sync {
    /// Its `CertificateCompressionAlgorithm`.
    fn code_point(&self) -> u16;

    /// `None` if it fails.
    fn compress(&self, plain: &[u8]) -> Option<Vec<u8>>;

    /// Fills `plain`, and says whether that is exactly what all of `compressed` holds.
    fn decompress(&self, compressed: &[u8], plain: &mut [u8]) -> bool;
}

/// The built-in algorithms for certificate compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// RFC 1950.
    Zlib,
    /// RFC 7932, the only one that Chromium has.
    Brotli,
}

impl Compression {
    /// All of them, best first.
    pub const ALL: &[Self] = &[Self::Brotli, Self::Zlib];

    /// The name in RFC 8879.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zlib => "zlib",
            Self::Brotli => "brotli",
        }
    }

    /// The one with this number.
    pub fn from_code_point(code_point: u16) -> Option<Self> {
        (Self::ALL.iter().copied()).find(|it| it.code_point() == code_point)
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = (Self::ALL.iter()).find(|it| it.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            Error::Config(format!(
                "{name:?} is no certificate compression that kemlab has: there are zlib and brotli"
            ))
        })
    }
}

impl Compressor for Compression {
    fn code_point(&self) -> u16 {
        match self {
            Self::Zlib => 1,
            Self::Brotli => 2,
        }
    }

    fn compress(&self, mut plain: &[u8]) -> Option<Vec<u8>> {
        let mut compressed = Vec::new();
        let written = match self {
            Self::Zlib => {
                ZlibEncoder::new(plain, flate2::Compression::best()).read_to_end(&mut compressed)
            }
            Self::Brotli => {
                let parameters = BrotliEncoderParams {
                    // The best takes seconds for a Classic McEliece key, and gains nothing there.
                    quality: if plain.len() <= 64 << 10 { 11 } else { 5 },
                    // The peer sets a window aside, so it is no larger than the message needs.
                    lgwin: (plain.len() + 16).next_power_of_two().ilog2().clamp(10, 22) as i32,
                    ..BrotliEncoderParams::default()
                };
                brotli::BrotliCompress(&mut plain, &mut compressed, &parameters)
            }
        };
        written.ok().map(|_| compressed)
    }

    fn decompress(&self, compressed: &[u8], plain: &mut [u8]) -> bool {
        match self {
            Self::Zlib => {
                let mut state = Decompress::new(true);
                let status = state.decompress(compressed, plain, FlushDecompress::Finish);
                matches!(status, Ok(Status::StreamEnd))
                    && state.total_in() == compressed.len() as u64
                    && state.total_out() == plain.len() as u64
            }
            Self::Brotli => {
                let heap = StandardAlloc::default();
                // The default would allow windows of a gigabyte, which RFC 7932 does not have.
                let mut state = BrotliState::new_strict(heap, heap, heap);
                let (mut unread, mut unwritten) = (compressed.len(), plain.len());
                let result = BrotliDecompressStream(
                    &mut unread,
                    &mut 0,
                    compressed,
                    &mut unwritten,
                    &mut 0,
                    plain,
                    &mut 0,
                    &mut state,
                );
                matches!(result, BrotliResult::ResultSuccess) && (unread, unwritten) == (0, 0)
            }
        }
    }
}
