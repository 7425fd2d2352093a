//! The Certificate message (§4.4.2), and the CompressedCertificate that may stand for it (RFC 8879).
//!
//! Whichever of the two is sent enters the transcript as it is: nothing is inflated for the hash. That
//! holds in both directions, in TLS 1.3 and in KEMTLS. [`crate::machine::compression`] says where the
//! second is allowed.

use crate::machine::Alert;
use crate::transcript::{self, kind};
use crate::{Bytes, concat, trust_anchors, vector};

/// The `ExtensionType` that lists the algorithms which its sender can inflate (RFC 8879 §3).
pub const COMPRESS_CERTIFICATE: u16 = 27;

/// A message's header, the algorithm, and the two lengths (RFC 8879 §4).
const COMPRESSED_START: usize = 12;

/// The compression algorithms, by their numbers.
pub trait Inflate {
    /// What `compressed` holds, if it is one whole stream of `algorithm` and nothing more.
    fn inflate(&self, algorithm: u16, compressed: &[u8]) -> Option<Bytes>;
}

/// Whether a Certificate message has room for `chain`, with or without `trust_anchors`.
pub fn fits(chain: &[Bytes]) -> bool {
    let mut length = 8;
    #[allow(
        clippy::needless_range_loop,
        reason = "hax translates loops over ranges"
    )]
    for i in 0..chain.len() {
        length = (5 + chain[i].len()).saturating_add(length);
    }
    crate::fits(3, length)
}

/// The Certificate message of a handshake, with no staples. The first entry has an empty
/// `trust_anchors` if, and only if, the chain has [`matched`](trust_anchors::matches).
#[hax_lib::requires(fits(chain))]
pub fn message(chain: &[Bytes], matched: bool) -> Bytes {
    hax_lib::assert!(fits(chain));
    let mut entries = Bytes::new();
    #[allow(
        clippy::needless_range_loop,
        reason = "hax translates loops over ranges"
    )]
    for i in 0..chain.len() {
        let extensions = if i == 0 && matched {
            concat(&trust_anchors::EXTENSION.to_be_bytes(), &vector(2, &[]))
        } else {
            Bytes::new()
        };
        let entry = concat(&vector(3, &chain[i]), &vector(2, &extensions));
        entries = concat(&entries, &entry);
    }
    let body = concat(&vector(1, &[]), &vector(3, &entries));
    transcript::message(kind::CERTIFICATE, &body)
}

/// The CompressedCertificate message. `length` is that of the Certificate message's body, which
/// `algorithm` has made into `stream` (RFC 8879 §4).
#[hax_lib::requires(crate::fits(3, length) && crate::fits(3, 8 + stream.len()))]
#[hax_lib::ensures(|message| message.len() == COMPRESSED_START + stream.len())]
pub fn compressed(algorithm: u16, length: usize, stream: &[u8]) -> Bytes {
    hax_lib::assert!(crate::fits(3, length));
    let fields = concat(
        &algorithm.to_be_bytes(),
        &(length as u32).to_be_bytes()[1..],
    );
    let body = concat(&fields, &vector(3, stream));
    transcript::message(kind::COMPRESSED_CERTIFICATE, &body)
}

fn uint24(high: u8, middle: u8, low: u8) -> usize {
    u32::from_be_bytes([0, high, middle, low]) as usize
}

/// The Certificate message that the CompressedCertificate `sent` stands for, to a receiver that has
/// `offered` these algorithms and takes bodies of up to `limit` bytes (RFC 8879 §4, §5).
///
/// RFC 8879 names no alert for another algorithm or for a length over the limit. Both are fields with
/// a value that is out of place, which §6.2 calls `illegal_parameter`.
pub fn open<I: Inflate>(
    algorithms: &I,
    offered: &[u16],
    limit: usize,
    sent: &[u8],
) -> Result<Bytes, Alert> {
    if sent.len() <= COMPRESSED_START || !crate::fits(3, sent.len() - 4) {
        return Err(Alert::DecodeError);
    }
    let algorithm = u16::from_be_bytes([sent[4], sent[5]]);
    let length = uint24(sent[6], sent[7], sent[8]);
    let stream = &sent[COMPRESSED_START..];
    if compressed(algorithm, length, stream)[..] != sent[..] {
        return Err(Alert::DecodeError);
    }
    if !offered.contains(&algorithm) || length > limit {
        return Err(Alert::IllegalParameter);
    }
    match algorithms.inflate(algorithm, stream) {
        Some(body) if body.len() == length => Ok(transcript::message(kind::CERTIFICATE, &body)),
        _ => Err(Alert::BadCertificate),
    }
}
