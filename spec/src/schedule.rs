//! The key schedules of TLS 1.3 (§7.1), KEMTLS and PDK.
//!
//! They are generic over [`Operations`]. A [`Hash`](enum@Hash) runs them on bytes; the generator of
//! `models/generated` runs the same functions on symbolic terms.
//!
//! | Stage | TLS 1.3 | KEMTLS | PDK |
//! |---|---|---|---|
//! | Early | `psk` or 0 | 0 | `ss_s` |
//! | Handshake | `ss_e` | `ss_e` | `ss_e` |
//! | Authenticated handshake | | `ss_s` | |
//! | Main | 0 | `ss_c` or 0 | `ss_c` or 0 |
//!
//! `ss_e` is the ephemeral KEM's secret; `ss_s` and `ss_c` are encapsulated to the server's and the
//! client's certified keys.

use crate::hash::{self, Hash};
use crate::transcript::Point;
use crate::{Bytes, Mode, Role};
use alloc::vec;

/// All that a key schedule is made of.
pub trait Operations {
    /// A secret, a hash or a message.
    type Value: Clone;
    /// `Hash.length` zeros.
    fn zero(&self) -> Self::Value;
    /// The empty string.
    fn empty(&self) -> Self::Value;
    /// `a || b`, for parts of fixed length.
    fn concat(&self, a: &Self::Value, b: &Self::Value) -> Self::Value;
    /// `Hash(data)`.
    fn hash(&self, data: &Self::Value) -> Self::Value;
    /// `HMAC(key, text)`.
    fn hmac(&self, key: &Self::Value, text: &Self::Value) -> Self::Value;
    /// `HKDF-Extract(salt, ikm)`.
    fn extract(&self, salt: &Self::Value, ikm: &Self::Value) -> Self::Value;
    /// `HKDF-Expand-Label(secret, label, context, Hash.length)`. On bytes, the label and the
    /// context must satisfy [`hash::label_fits`].
    fn expand(&self, secret: &Self::Value, label: &[u8], context: &Self::Value) -> Self::Value;
}

#[hax_lib::attributes]
impl Operations for Hash {
    type Value = Bytes;
    fn zero(&self) -> Bytes {
        vec![0; hash::length(*self)]
    }
    fn empty(&self) -> Bytes {
        Bytes::new()
    }
    fn concat(&self, a: &Bytes, b: &Bytes) -> Bytes {
        crate::concat(a, b)
    }
    #[hax_lib::ensures(|output| output.len() == hash::length(*self))]
    fn hash(&self, data: &Bytes) -> Bytes {
        hash::digest(*self, data)
    }
    fn hmac(&self, key: &Bytes, text: &Bytes) -> Bytes {
        hash::hmac(*self, key, text)
    }
    fn extract(&self, salt: &Bytes, ikm: &Bytes) -> Bytes {
        hash::hkdf_extract(*self, salt, ikm)
    }
    #[hax_lib::requires(hash::label_fits(hash::length(*self), label, context))]
    #[hax_lib::ensures(|output| output.len() == hash::length(*self))]
    fn expand(&self, secret: &Bytes, label: &[u8], context: &Bytes) -> Bytes {
        hash::hkdf_expand_label(*self, secret, label, context, hash::length(*self))
    }
}

/// The extracted secrets of one handshake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stages<V> {
    /// The schedule that made them.
    pub mode: Mode,
    /// The Early Secret.
    pub early: V,
    /// The Handshake Secret.
    pub handshake: V,
    /// The Authenticated Handshake Secret, which only KEMTLS has.
    pub authenticated: Option<V>,
    /// The Main Secret, which RFC 8446 calls the Master Secret.
    pub main: V,
}

/// `Derive-Secret(secret, label, "")` (§7.1).
#[hax_lib::requires(hash::label_fits(0, label, &[]))]
fn derive_from_nothing<O: Operations>(o: &O, secret: &O::Value, label: &[u8]) -> O::Value {
    o.expand(secret, label, &o.hash(&o.empty()))
}

/// `HKDF-Extract(Derive-Secret(previous, "derived", ""), ikm)` (§7.1).
pub fn next_stage<O: Operations>(o: &O, previous: &O::Value, ikm: &O::Value) -> O::Value {
    o.extract(&derive_from_nothing(o, previous, b"derived"), ikm)
}

/// "If a given secret is not available, then the 0-value ... is used" (§7.1).
fn or_zero<O: Operations>(o: &O, secret: Option<&O::Value>) -> O::Value {
    match secret {
        Some(secret) => secret.clone(),
        None => o.zero(),
    }
}

/// `HKDF-Extract(0, ikm or 0)` (§7.1).
pub fn early_secret<O: Operations>(o: &O, ikm: Option<&O::Value>) -> O::Value {
    o.extract(&o.zero(), &or_zero(o, ikm))
}

/// TLS 1.3's schedule (§7.1).
pub fn tls13<O: Operations>(o: &O, psk: Option<&O::Value>, ss_e: &O::Value) -> Stages<O::Value> {
    let early = early_secret(o, psk);
    let handshake = next_stage(o, &early, ss_e);
    let main = next_stage(o, &handshake, &o.zero());
    Stages {
        mode: Mode::Tls13,
        early,
        handshake,
        authenticated: None,
        main,
    }
}

/// KEMTLS's schedule (the KEMTLS paper), with `ss_c` when mutual.
pub fn kemtls<O: Operations>(
    o: &O,
    ss_e: &O::Value,
    ss_s: &O::Value,
    ss_c: Option<&O::Value>,
) -> Stages<O::Value> {
    let early = early_secret(o, None);
    let handshake = next_stage(o, &early, ss_e);
    let authenticated = next_stage(o, &handshake, ss_s);
    let main = next_stage(o, &authenticated, &or_zero(o, ss_c));
    Stages {
        mode: Mode::Kemtls,
        early,
        handshake,
        authenticated: Some(authenticated),
        main,
    }
}

/// PDK's schedule (the PDK paper). The arguments stand in the order of [`kemtls`].
pub fn pdk<O: Operations>(
    o: &O,
    ss_e: &O::Value,
    ss_s: &O::Value,
    ss_c: Option<&O::Value>,
) -> Stages<O::Value> {
    let early = early_secret(o, Some(ss_s));
    let handshake = next_stage(o, &early, ss_e);
    let main = next_stage(o, &handshake, &or_zero(o, ss_c));
    Stages {
        mode: Mode::Pdk,
        early,
        handshake,
        authenticated: None,
        main,
    }
}

/// A secret that `Derive-Secret` takes from a stage and a transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secret {
    /// `c e traffic`, for 0-RTT data.
    ClientEarly,
    /// `e exp master`.
    EarlyExporter,
    /// `c e hs traffic`, for PDK's early Certificate.
    ClientEarlyHandshake,
    /// `c hs traffic`.
    ClientHandshake,
    /// `s hs traffic`.
    ServerHandshake,
    /// `c ahs traffic`.
    ClientAuthenticatedHandshake,
    /// `s ahs traffic`.
    ServerAuthenticatedHandshake,
    /// `c ap traffic`.
    ClientApplication,
    /// `s ap traffic`.
    ServerApplication,
    /// `exp master`.
    Exporter,
    /// `res master`.
    Resumption,
}

/// Every [`Secret`], in the order of the schedule.
pub const SECRETS: [Secret; 11] = [
    Secret::ClientEarly,
    Secret::EarlyExporter,
    Secret::ClientEarlyHandshake,
    Secret::ClientHandshake,
    Secret::ServerHandshake,
    Secret::ClientAuthenticatedHandshake,
    Secret::ServerAuthenticatedHandshake,
    Secret::ClientApplication,
    Secret::ServerApplication,
    Secret::Exporter,
    Secret::Resumption,
];

/// A secret's label (§7.1; draft-celi-wiggers-tls-authkem and draft-wiggers-tls-authkem-psk).
pub fn label(secret: Secret) -> &'static str {
    match secret {
        Secret::ClientEarly => "c e traffic",
        Secret::EarlyExporter => "e exp master",
        Secret::ClientEarlyHandshake => "c e hs traffic",
        Secret::ClientHandshake => "c hs traffic",
        Secret::ServerHandshake => "s hs traffic",
        Secret::ClientAuthenticatedHandshake => "c ahs traffic",
        Secret::ServerAuthenticatedHandshake => "s ahs traffic",
        Secret::ClientApplication => "c ap traffic",
        Secret::ServerApplication => "s ap traffic",
        Secret::Exporter => "exp master",
        Secret::Resumption => "res master",
    }
}

/// The last message that a secret covers (§7.1), or `None` if the mode has no such secret.
pub fn covers(mode: Mode, secret: Secret) -> Option<Point> {
    use Secret::*;
    match (mode, secret) {
        (Mode::Tls13, ClientEarly | EarlyExporter) => Some(Point::ClientHello),
        (Mode::Pdk, ClientEarlyHandshake) => Some(Point::ClientHello),
        (_, ClientHandshake | ServerHandshake) => Some(Point::ServerHello),
        (Mode::Kemtls, ClientAuthenticatedHandshake | ServerAuthenticatedHandshake) => {
            Some(Point::ClientKemEncapsulation)
        }
        // The KEMTLS client finishes first, and sends data without waiting for the server.
        (Mode::Kemtls, ClientApplication) => Some(Point::ClientFinished),
        (_, ClientApplication | ServerApplication | Exporter) => Some(Point::ServerFinished),
        (Mode::Tls13, Resumption) => Some(Point::ClientFinished),
        _ => None,
    }
}

/// `Derive-Secret(stage, label, messages)` (§7.1), given the hash of the messages that
/// [`covers`] names. `None` if the mode has no such secret.
#[hax_lib::ensures(|value| value.is_some() == covers(stages.mode, secret).is_some())]
pub fn derive<O: Operations>(
    o: &O,
    stages: &Stages<O::Value>,
    secret: Secret,
    transcript_hash: &O::Value,
) -> Option<O::Value> {
    use Secret::*;
    covers(stages.mode, secret)?;
    let stage = match secret {
        ClientEarly | EarlyExporter | ClientEarlyHandshake => &stages.early,
        ClientHandshake | ServerHandshake => &stages.handshake,
        ClientAuthenticatedHandshake | ServerAuthenticatedHandshake => {
            stages.authenticated.as_ref()?
        }
        ClientApplication | ServerApplication | Exporter | Resumption => &stages.main,
    };
    Some(o.expand(stage, label(secret).as_bytes(), transcript_hash))
}

/// The key of `sender`'s Finished. TLS 1.3 takes it from the handshake traffic secret, which covers
/// `hello_hash`, the transcript through ServerHello (§4.4.4). KEMTLS and PDK take it from the Main
/// Secret, so that the MAC proves knowledge of every KEM secret.
pub fn finished_key<O: Operations>(
    o: &O,
    stages: &Stages<O::Value>,
    sender: Role,
    hello_hash: &O::Value,
) -> O::Value {
    let (traffic, main_label) = match sender {
        Role::Client => (Secret::ClientHandshake, b"client finished"),
        Role::Server => (Secret::ServerHandshake, b"server finished"),
    };
    match stages.mode {
        Mode::Tls13 => {
            let base_key = o.expand(&stages.handshake, label(traffic).as_bytes(), hello_hash);
            o.expand(&base_key, b"finished", &o.empty())
        }
        Mode::Kemtls | Mode::Pdk => o.expand(&stages.main, main_label, &o.empty()),
    }
}

/// `verify_data`, where `transcript_hash` covers every message before this Finished (§4.4.4).
pub fn finished<O: Operations>(
    o: &O,
    stages: &Stages<O::Value>,
    sender: Role,
    hello_hash: &O::Value,
    transcript_hash: &O::Value,
) -> O::Value {
    o.hmac(
        &finished_key(o, stages, sender, hello_hash),
        transcript_hash,
    )
}

/// Where a pre-shared key came from (§7.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PskKind {
    /// Provisioned outside TLS.
    External,
    /// From a ticket.
    Resumption,
}

/// `binder_key` (§7.1).
pub fn binder_key<O: Operations>(o: &O, psk: &O::Value, kind: PskKind) -> O::Value {
    let label = match kind {
        PskKind::External => b"ext binder",
        PskKind::Resumption => b"res binder",
    };
    derive_from_nothing(o, &early_secret(o, Some(psk)), label)
}

/// A PSK binder, over the transcript with its ClientHello cut before the binders (§4.2.11.2).
pub fn binder<O: Operations>(
    o: &O,
    psk: &O::Value,
    kind: PskKind,
    truncated_hash: &O::Value,
) -> O::Value {
    let key = o.expand(&binder_key(o, psk, kind), b"finished", &o.empty());
    o.hmac(&key, truncated_hash)
}

/// The PSK of a ticket (§4.6.1).
pub fn resumption_psk<O: Operations>(o: &O, res_master: &O::Value, nonce: &O::Value) -> O::Value {
    o.expand(res_master, b"resumption", nonce)
}

/// `application_traffic_secret_N+1`, after a KeyUpdate (§7.2).
pub fn update<O: Operations>(o: &O, traffic_secret: &O::Value) -> O::Value {
    o.expand(traffic_secret, b"traffic upd", &o.empty())
}

/// `TLS-Exporter(label, context_value, key_length)` (§7.5).
#[hax_lib::requires(hash::label_fits(size, label, &[]) && hash::can_expand(h, size))]
#[hax_lib::ensures(|output| output.len() == size)]
pub fn export(h: Hash, exp_master: &[u8], label: &[u8], context: &[u8], size: usize) -> Bytes {
    let secret = derive_from_nothing(&h, &exp_master.to_vec(), label);
    hash::hkdf_expand_label(h, &secret, b"exporter", &hash::digest(h, context), size)
}

/// [`export`] with a `key_length` of `Hash.length`, which needs no bytes (§7.5).
#[hax_lib::requires(hash::label_fits(0, label, &[]))]
pub fn exported<O: Operations>(
    o: &O,
    exp_master: &O::Value,
    label: &[u8],
    context: &O::Value,
) -> O::Value {
    let base = derive_from_nothing(o, exp_master, label);
    o.expand(&base, b"exporter", &o.hash(context))
}
