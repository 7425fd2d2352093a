//! What a handshake costs whatever the network: its bytes, by message and by purpose.

use std::sync::{Arc, Mutex, PoisonError};

use kemlab_crypto::{KemAlg, KeyAlg};
use kemlab_pki::Certificate;
use kemlab_tls::{MessageType, ObservedMessage, Side};
use serde::{Deserialize, Serialize};

use super::Tally;
use crate::experiment::{Handshake, Protocol};
use crate::stats::round;
use crate::{Error, Result};

/// A handshake message, or the record framing of all that one side sent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// Its name in the specification.
    pub name: String,
    /// Whether the client sent it.
    pub from_client: bool,
    /// Its length, with its header.
    pub bytes: usize,
}

/// One real handshake's bytes, and the median CPU time of several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// The client's handshake records, counted on the wire.
    pub bytes_to_server: usize,
    /// The server's.
    pub bytes_to_client: usize,
    /// The two hellos.
    pub key_exchange_bytes: usize,
    /// The handshake signatures, and the ciphertexts in KEMEncapsulation messages.
    pub authentication_bytes: usize,
    /// The certificates, as encoded.
    pub certificate_bytes: usize,
    /// The rest of the messages, staples included, and the record framing.
    pub metadata_bytes: usize,
    /// The bare public keys, ciphertexts and signatures, wherever they are.
    pub public_key_bytes: usize,
    /// The client's CPU time.
    pub client_cpu_ms: f64,
    /// The server's, unless it is on another host.
    pub server_cpu_ms: Option<f64>,
    /// The length of each flight, the client's first. The last two hold the request and the response.
    pub flights: Vec<usize>,
    /// The messages in order, then each side's framing.
    pub messages: Vec<Message>,
}

impl Profile {
    /// The longest flight before the one with the response.
    pub(crate) fn largest_flight(&self) -> usize {
        self.flights
            .iter()
            .rev()
            .skip(1)
            .copied()
            .max()
            .unwrap_or(0)
    }
}

/// A message's sender, type and bytes.
type Seen = (Side, MessageType, Vec<u8>);

/// The messages that a client sent and received.
#[derive(Debug, Clone, Default)]
pub(crate) struct Transcript(Arc<Mutex<Vec<Seen>>>);

/// Splits off a vector with a length of `N` bytes.
fn vector<const N: usize>(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = bytes.split_at_checked(N)?;
    rest.split_at_checked(
        len.iter()
            .fold(0, |len, &byte| len << 8 | usize::from(byte)),
    )
}

/// The certificates in the body of a Certificate message; none if it holds a hash in their place.
fn certificates(body: &[u8]) -> Vec<&[u8]> {
    let mut entries = vector::<1>(body)
        .and_then(|(_context, rest)| vector::<3>(rest))
        .map_or(&[][..], |(entries, _)| entries);
    std::iter::from_fn(|| {
        let (certificate, rest) = vector::<3>(entries)?;
        (_, entries) = vector::<2>(rest)?;
        Some(certificate)
    })
    .collect()
}

impl Transcript {
    pub(super) fn add(&self, message: ObservedMessage<'_>) {
        if message.kind != MessageType::NEW_SESSION_TICKET {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push((
                message.sender,
                message.kind,
                message.bytes.to_vec(),
            ));
        }
    }

    pub(super) fn clear(&self) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }

    /// `sent` is what the client and the server put on the wire.
    pub(crate) fn profile(
        &self,
        handshake: &Handshake,
        sent: [Tally; 2],
        flights: Vec<usize>,
        client_cpu_ms: f64,
        server_cpu_ms: Option<f64>,
    ) -> Result<Profile> {
        let kex: KemAlg = handshake.kex.parse()?;
        let in_hello = match handshake.leaf.parse() {
            Ok(KeyAlg::Kem(leaf)) if handshake.protocol == Protocol::KemtlsPdk => {
                leaf.ciphertext_len()
            }
            _ => 0,
        };
        let mut profile = Profile {
            bytes_to_server: sent[0].bytes,
            bytes_to_client: sent[1].bytes,
            key_exchange_bytes: 0,
            authentication_bytes: 0,
            certificate_bytes: 0,
            metadata_bytes: sent[0].framing + sent[1].framing,
            public_key_bytes: kex.public_key_len() + kex.ciphertext_len() + in_hello,
            client_cpu_ms: round(client_cpu_ms),
            server_cpu_ms: server_cpu_ms.map(round),
            flights,
            messages: Vec::new(),
        };
        for (sender, kind, bytes) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            profile.count(*kind, bytes)?;
            profile.messages.push(Message {
                name: kind.name().into(),
                from_client: *sender == Side::Client,
                bytes: bytes.len(),
            });
        }
        let framing = |(tally, from_client): (Tally, bool)| Message {
            name: "record framing".into(),
            from_client,
            bytes: tally.framing,
        };
        profile
            .messages
            .extend(sent.into_iter().zip([true, false]).map(framing));
        Ok(profile)
    }
}

impl Profile {
    fn count(&mut self, kind: MessageType, message: &[u8]) -> Result<()> {
        let body = message.get(4..).unwrap_or_default();
        let proof = match kind {
            MessageType::CLIENT_HELLO | MessageType::SERVER_HELLO => {
                self.key_exchange_bytes += message.len();
                return Ok(());
            }
            MessageType::CERTIFICATE_VERIFY => body.get(2..).and_then(vector::<2>),
            MessageType::KEM_ENCAPSULATION => {
                vector::<1>(body).and_then(|(_context, rest)| vector::<2>(rest))
            }
            _ => None,
        };
        let mut purposeful = proof.map_or(0, |(proof, _)| proof.len());
        self.authentication_bytes += purposeful;
        self.public_key_bytes += purposeful;
        for der in if kind == MessageType::CERTIFICATE {
            certificates(body)
        } else {
            Vec::new()
        } {
            let info = Certificate::from_der(der).info().map_err(Error::failed)?;
            self.certificate_bytes += der.len();
            self.public_key_bytes += info.public_key_len + info.signature_len;
            purposeful += der.len();
        }
        self.metadata_bytes += message.len() - purposeful;
        Ok(())
    }
}
