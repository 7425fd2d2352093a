//! Both roles as step functions (Appendix A; the KEMTLS and PDK papers).
//!
//! A [`Message`] keeps only what decides the next step. Cryptography appears as its outcome: the
//! [`Epoch`] whose key protects a message, and whether a signature or MAC is valid. There is no 0-RTT
//! data and no post-handshake authentication.
//!
//! ```
//! use kemlab_spec::machine::{Authentication, KeyKind, client, server};
//!
//! let hello = client::start(client::Config::default());
//! let waiting = server::start(server::Config { key: KeyKind::Kem, wants_certificate: false });
//! let flight = server::step(waiting, hello.send[0].0, hello.send[0].1).unwrap();
//! let mut state = hello.state;
//! for (epoch, message) in flight.send {
//!     state = client::step(state, epoch, message).unwrap().state;
//! }
//! assert!(state.may_send());
//! assert_eq!(state.authentication(), Authentication::Implicit);
//! ```

pub mod client;
pub mod compression;
pub mod quic;
pub mod server;

use crate::schedule::Secret;
use crate::{Mode, Role};
use alloc::vec;
use alloc::vec::Vec;

/// Which of the sender's traffic secrets protects a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Epoch {
    /// None.
    Plaintext,
    /// `c e hs traffic`.
    EarlyHandshake,
    /// `c hs traffic` or `s hs traffic`.
    Handshake,
    /// `c ahs traffic` or `s ahs traffic`.
    AuthenticatedHandshake,
    /// `c ap traffic` or `s ap traffic`, updated once for each KeyUpdate that the sender has sent.
    Application,
}

/// The secret that protects what `sender` sends in `epoch`, before any KeyUpdate (§7.3).
pub fn traffic_secret(sender: Role, epoch: Epoch) -> Option<Secret> {
    use Secret::*;
    match (epoch, sender) {
        (Epoch::Plaintext, _) | (Epoch::EarlyHandshake, Role::Server) => None,
        (Epoch::EarlyHandshake, Role::Client) => Some(ClientEarlyHandshake),
        (Epoch::Handshake, Role::Client) => Some(ClientHandshake),
        (Epoch::Handshake, Role::Server) => Some(ServerHandshake),
        (Epoch::AuthenticatedHandshake, Role::Client) => Some(ClientAuthenticatedHandshake),
        (Epoch::AuthenticatedHandshake, Role::Server) => Some(ServerAuthenticatedHandshake),
        (Epoch::Application, Role::Client) => Some(ClientApplication),
        (Epoch::Application, Role::Server) => Some(ServerApplication),
    }
}

/// Whether the messages of `epoch` are in the transcript of a handshake that ends in `mode`. An early
/// Certificate is not if the server declined it (the PDK paper), nor is what follows Finished (§4.4.1).
pub fn in_transcript(mode: Mode, epoch: Epoch) -> bool {
    match epoch {
        Epoch::Plaintext | Epoch::Handshake | Epoch::AuthenticatedHandshake => true,
        Epoch::EarlyHandshake => mode == Mode::Pdk,
        Epoch::Application => false,
    }
}

/// What a certified key can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// Sign: TLS 1.3.
    Signature,
    /// Decapsulate: KEMTLS.
    Kem,
}

/// An optional offer in a ClientHello, as the server finds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Offer {
    /// Not made.
    #[default]
    Absent,
    /// Names a ticket or certificate that the server does not have, or cannot use with the cipher
    /// suite that it picks.
    Unusable,
    /// The server can take it.
    Usable,
}

/// A ClientHello (§4.1.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClientHello {
    /// It has a key share for the group that the server picks (§4.2.8).
    pub key_share: bool,
    /// `signature_algorithms` lists the server's key, if that is a signature key.
    pub accepts_signature: bool,
    /// `signature_algorithms` lists the server's key, if that is a KEM key.
    pub accepts_kem: bool,
    /// `pre_shared_key` (§4.2.11).
    pub psk: Offer,
    /// The PSK's binder is valid (§4.2.11.2).
    pub binder_valid: bool,
    /// `cached_info` (RFC 7924 §3).
    pub cached_info: Offer,
    /// PDK's `stored_auth_key`.
    pub stored_auth_key: Offer,
    /// PDK's `early_auth`: a Certificate follows at once.
    pub early_auth: bool,
}

/// The offers that a ServerHello takes up (§4.1.3).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ServerHello {
    /// `pre_shared_key`.
    pub psk: bool,
    /// `stored_auth_key`.
    pub stored_auth_key: bool,
    /// `early_auth`.
    pub early_auth: bool,
}

/// What a Certificate message holds (§4.4.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certificate {
    /// No certificate.
    Empty,
    /// A chain that does not validate, or a hash that the client did not offer.
    Invalid,
    /// A valid chain with this kind of leaf.
    Chain(KeyKind),
    /// The hash of the TLS 1.3 Certificate message that the client has cached (RFC 7924 §4.1).
    Cached,
}

/// A handshake message (§4), or application data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    /// §4.1.2.
    ClientHello(ClientHello),
    /// §4.1.4.
    HelloRetryRequest,
    /// §4.1.3.
    ServerHello(ServerHello),
    /// §4.3.1.
    EncryptedExtensions {
        /// The Certificate will be a hash (RFC 7924 §4).
        cached_info: bool,
    },
    /// §4.3.2.
    CertificateRequest,
    /// §4.4.2.
    Certificate(Certificate),
    /// §4.4.3.
    CertificateVerify {
        /// The signature verifies over the receiver's transcript.
        valid: bool,
    },
    /// A ciphertext of the right length. A wrong one shows only in the keys that follow.
    KemEncapsulation,
    /// §4.4.4.
    Finished {
        /// The MAC verifies over the receiver's transcript.
        valid: bool,
    },
    /// §4.6.1.
    NewSessionTicket,
    /// §4.6.3.
    KeyUpdate {
        /// `update_requested`.
        requested: bool,
    },
    /// §5.1.
    ApplicationData,
}

/// Why a peer aborts (§6.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each has its name and number in §6")]
pub enum Alert {
    UnexpectedMessage = 10,
    BadRecordMac = 20,
    HandshakeFailure = 40,
    BadCertificate = 42,
    UnsupportedCertificate = 43,
    IllegalParameter = 47,
    DecodeError = 50,
    DecryptError = 51,
    UnsupportedExtension = 110,
    CertificateRequired = 116,
}

/// What one end knows of its peer (the KEMTLS paper).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Authentication {
    /// Nothing.
    None,
    /// Only the certified peer can have the newest keys, but it may not be there.
    Implicit,
    /// The certified peer took part in this very handshake.
    Explicit,
}

/// The outcome of a step that did not abort.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step<S> {
    /// The next state.
    pub state: S,
    /// What goes to the peer, in order.
    pub send: Vec<(Epoch, Message)>,
    /// The message was data, and is handed to the application now.
    pub deliver: bool,
}

const FINISHED: Message = Message::Finished { valid: true };
const CERTIFICATE_VERIFY: Message = Message::CertificateVerify { valid: true };

fn require(condition: bool, otherwise: Alert) -> Result<(), Alert> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// The alert for a valid chain whose leaf has an algorithm that was not offered. A signature key's
/// CertificateVerify could only have a scheme that is forbidden (§4.4.3). A KEM key sends nothing
/// more, so it is the certificate that is unsupported (§4.4.2.2).
pub fn unoffered_leaf(kind: KeyKind) -> Alert {
    match kind {
        KeyKind::Signature => Alert::IllegalParameter,
        KeyKind::Kem => Alert::UnsupportedCertificate,
    }
}

/// A record under another key does not decrypt (§5.2); one of the wrong type is unexpected (§5).
fn check_epoch(expected: Epoch, found: Epoch) -> Result<(), Alert> {
    if expected == Epoch::Plaintext || found == Epoch::Plaintext {
        require(expected == found, Alert::UnexpectedMessage)
    } else {
        require(expected == found, Alert::BadRecordMac)
    }
}

/// What both roles do once the handshake is over (§4.6).
fn connected<S>(state: S, message: Message) -> Result<Step<S>, Alert> {
    let send = match message {
        Message::ApplicationData | Message::KeyUpdate { requested: false } => vec![],
        Message::KeyUpdate { requested: true } => {
            vec![(Epoch::Application, Message::KeyUpdate { requested: false })]
        }
        _ => return Err(Alert::UnexpectedMessage),
    };
    Ok(Step {
        state,
        send,
        deliver: message == Message::ApplicationData,
    })
}
