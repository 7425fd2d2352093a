//! TLS 1.3, KEMTLS and KEMTLS-PDK as pure functions, to be read beside RFC 8446 and the papers.
//!
//! Nothing here is fast, runs in constant time or wipes a secret: never use it on real traffic.
//!
//! | Module | Specifies |
//! |---|---|
//! | [`hash`] | HMAC, HKDF and `HkdfLabel` |
//! | [`schedule`] | the three key schedules, over bytes or over symbolic terms |
//! | [`transcript`] | the transcript hash, and where each secret cuts the transcript |
//! | [`handshake`] | every secret of one handshake, from its messages and KEM secrets |
//! | [`groups`] | the choice of the group, and when it takes a retry |
//! | [`certificate`] | the Certificate and CompressedCertificate messages |
//! | [`trust_anchors`] | when a chain matches the trust anchors that a peer names |
//! | [`record`] | traffic keys, nonces and record protection |
//! | [`hybrid`] | the dual-PRF combiner and hybrid signatures |
//! | [`machine`] | both roles as step functions over abstract messages, over TCP and over QUIC |
//!
//! A bare section number is RFC 8446's. The KEMTLS and PDK papers are Schwabe, Stebila and Wiggers'
//! (CCS 2020, ESORICS 2021), read with the labels of draft-celi-wiggers-tls-authkem.
//!
//! A function asserts the precondition that it states for hax, and so panics outside it.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod certificate;
pub mod groups;
pub mod handshake;
pub mod hash;
pub mod hybrid;
pub mod machine;
pub mod record;
pub mod schedule;
pub mod transcript;
pub mod trust_anchors;

/// A string of bytes.
pub type Bytes = alloc::vec::Vec<u8>;

/// Which key schedule and order of messages a handshake follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// TLS 1.3: full, resumed, or with a cached certificate.
    Tls13,
    /// KEMTLS, which a declined PDK offer also falls back to.
    Kemtls,
    /// KEMTLS with a pre-distributed server key.
    Pdk,
}

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Sends the ClientHello.
    Client,
    /// Answers it.
    Server,
}

/// `a || b`.
#[hax_lib::ensures(|joined| joined.len() == a.len() + b.len())]
pub fn concat(a: &[u8], b: &[u8]) -> Bytes {
    let mut joined = a.to_vec();
    joined.extend_from_slice(b);
    joined
}

/// Whether a length fits a prefix of `width` bytes (§3.4).
pub fn fits(width: usize, length: usize) -> bool {
    // hax has no range patterns.
    width > 0 && width <= 3 && length < 1 << (8 * width)
}

/// `body` after its length in `width` big-endian bytes: a variable-length vector (§3.4).
#[hax_lib::requires(fits(width, body.len()))]
#[hax_lib::ensures(|encoded| encoded.len() == width + body.len())]
pub fn vector(width: usize, body: &[u8]) -> Bytes {
    hax_lib::assert!(fits(width, body.len()));
    concat(&(body.len() as u32).to_be_bytes()[4 - width..], body)
}
