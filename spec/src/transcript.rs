//! The transcript hash (§4.4.1). A message is its bytes, with the four of its header.

use crate::hash::{Hash, digest};
use crate::schedule::Operations;
use crate::{Bytes, Mode, Role, concat, vector};

/// `HandshakeType` values (§4; RFC 8879; draft-celi-wiggers-tls-authkem for `kem_encapsulation`).
#[allow(missing_docs, reason = "each has the name that its source gives it")]
pub mod kind {
    pub const CLIENT_HELLO: u8 = 1;
    pub const SERVER_HELLO: u8 = 2;
    pub const ENCRYPTED_EXTENSIONS: u8 = 8;
    pub const CERTIFICATE: u8 = 11;
    pub const CERTIFICATE_REQUEST: u8 = 13;
    pub const CERTIFICATE_VERIFY: u8 = 15;
    pub const FINISHED: u8 = 20;
    pub const COMPRESSED_CERTIFICATE: u8 = 25;
    pub const KEM_ENCAPSULATION: u8 = 30;
    pub const MESSAGE_HASH: u8 = 254;
}

/// A `Handshake` structure: the type, a 24-bit length and the body (§4).
#[hax_lib::requires(crate::fits(3, body.len()))]
#[hax_lib::ensures(|message| message.len() == 4 + body.len())]
pub fn message(kind: u8, body: &[u8]) -> Bytes {
    concat(&[kind], &vector(3, body))
}

/// The `random` that makes a ServerHello a HelloRetryRequest (§4.1.3).
pub fn retry_random() -> Bytes {
    digest(Hash::Sha256, b"HelloRetryRequest")
}

/// Whether a message is a HelloRetryRequest. The random follows the header and version (§4.1.3).
pub fn is_retry(message: &[u8]) -> bool {
    message.len() >= 38 && message[0] == kind::SERVER_HELLO && message[6..38] == retry_random()[..]
}

/// The body of the `message_hash` that stands for the first ClientHello after a retry (§4.4.1).
pub fn message_hash<O: Operations>(o: &O, client_hello: &O::Value) -> O::Value {
    o.hash(client_hello)
}

/// `Transcript-Hash(M1, ..., Mn)`. Before a HelloRetryRequest, the first ClientHello gives way to a
/// `message_hash` that holds its hash (§4.4.1).
#[hax_lib::ensures(|output| output.len() == crate::hash::length(hash))]
pub fn transcript_hash(hash: Hash, messages: &[Bytes]) -> Bytes {
    let mut joined = Bytes::new();
    for i in 0..messages.len() {
        if i == 1 && is_retry(&messages[i]) {
            joined = message(kind::MESSAGE_HASH, &message_hash(&hash, &messages[0]));
        }
        joined = concat(&joined, &messages[i]);
    }
    digest(hash, &joined)
}

/// A message at which some secret's transcript ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// The first ClientHello: no early secret outlives a HelloRetryRequest (§4.1.2).
    ClientHello,
    /// The ServerHello that is no HelloRetryRequest.
    ServerHello,
    /// The KEMEncapsulation that the KEMTLS client sends.
    ClientKemEncapsulation,
    /// The client's Finished.
    ClientFinished,
    /// The server's Finished.
    ServerFinished,
}

/// The index of the message at `point`, if the handshake has come so far (§2; the KEMTLS paper).
#[hax_lib::ensures(|index| index.is_none() || index.unwrap() < messages.len())]
pub fn position(mode: Mode, messages: &[Bytes], point: Point) -> Option<usize> {
    let client_finishes_first = mode == Mode::Kemtls;
    let (wanted, earlier) = match point {
        Point::ClientHello => (kind::CLIENT_HELLO, 0),
        Point::ServerHello => (kind::SERVER_HELLO, 0),
        Point::ClientKemEncapsulation => (kind::KEM_ENCAPSULATION, 0),
        Point::ClientFinished => (kind::FINISHED, if client_finishes_first { 0 } else { 1 }),
        Point::ServerFinished => (kind::FINISHED, if client_finishes_first { 1 } else { 0 }),
    };
    let mut seen = 0;
    let mut found: Option<usize> = None;
    #[allow(
        clippy::needless_range_loop,
        reason = "hax translates loops over ranges"
    )]
    for i in 0..messages.len() {
        hax_lib::loop_invariant!(|i: usize| seen <= i && (found.is_none() || found.unwrap() < i));
        if !messages[i].is_empty() && messages[i][0] == wanted && !is_retry(&messages[i]) {
            if seen == earlier {
                found = Some(i);
            }
            seen += 1;
        }
    }
    found
}

/// What a CertificateVerify signs (§4.4.3).
#[hax_lib::ensures(|content| content.len() == 98 + transcript_hash.len())]
pub fn signed_content(signer: Role, transcript_hash: &[u8]) -> Bytes {
    let context = match signer {
        Role::Client => b"TLS 1.3, client CertificateVerify\0",
        Role::Server => b"TLS 1.3, server CertificateVerify\0",
    };
    concat(&concat(&[0x20; 64], context), transcript_hash)
}
