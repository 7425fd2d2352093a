//! The messages of one handshake, counted by purpose.

use std::sync::{Arc, Mutex, PoisonError};

use kemlab_crypto::Registry;
use kemlab_link::model::Script;
use kemlab_pki::Certificate;
use kemlab_tls::{MessageType, ObservedMessage, Side};

use super::Client;
use super::peer::Tally;
use crate::Result;
use crate::experiment::Protocol;
use crate::results::{Message, Profile};
use crate::stats::round;

/// A message's sender, type and bytes.
type Seen = (Side, MessageType, Vec<u8>);

/// The messages that a client sent and received.
#[derive(Debug, Clone, Default)]
pub(super) struct Transcript(Arc<Mutex<Vec<Seen>>>);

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

    pub(super) fn has_server_hello(&self) -> bool {
        let seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        seen.iter().any(|(sender, ..)| *sender == Side::Server)
    }

    pub(super) fn clear(&self) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }

    /// `sent` is what the client and the server put on the wire, in the flights of `script`.
    pub(super) fn profile(
        &self,
        client: &Client,
        sent: [Tally; 2],
        script: &Script,
        (client_cpu_ms, server_cpu_ms): (f64, Option<f64>),
    ) -> Result<Profile> {
        let (handshake, registry) = (&client.handshake, client.registry());
        let key_shares: usize = client.shares.iter().map(|kex| kex.public_key_len()).sum();
        let answer = registry.kem(&handshake.kex)?.ciphertext_len();
        let in_hello = match registry.kem(&handshake.leaf) {
            Ok(leaf) if handshake.protocol == Protocol::KemtlsPdk => leaf.ciphertext_len(),
            _ => 0,
        };
        let mut profile = Profile {
            bytes_to_server: sent[0].bytes,
            bytes_to_client: sent[1].bytes,
            key_exchange_bytes: 0,
            authentication_bytes: 0,
            certificate_bytes: 0,
            metadata_bytes: sent[0].framing + sent[1].framing,
            public_key_bytes: key_shares + answer + in_hello * client.shares.len(),
            client_cpu_ms: round(client_cpu_ms),
            server_cpu_ms: server_cpu_ms.map(round),
            flights: (0..script.flights.len())
                .map(|at| script.flight_bytes(at))
                .collect(),
            messages: Vec::new(),
            reply: None,
            command_sha256: None,
            stated_cpu_ms: [0.0; 2],
        };
        for (sender, kind, bytes) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            profile.count(*kind, bytes, registry);
            profile.messages.push(Message {
                name: kind.name().into(),
                from_client: *sender == Side::Client,
                bytes: bytes.len(),
            });
        }
        let framing = |(tally, from_client): (Tally, bool)| Message {
            name: Message::FRAMING.into(),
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
    fn count(&mut self, kind: MessageType, message: &[u8], registry: &Registry) {
        let body = message.get(4..).unwrap_or_default();
        let proof = match kind {
            MessageType::CLIENT_HELLO | MessageType::SERVER_HELLO => {
                self.key_exchange_bytes += message.len();
                return;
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
            let info = Certificate::from_der(der).info_with(registry);
            self.certificate_bytes += der.len();
            // A server may send a certificate that no path needs, with a key that kemlab lacks.
            self.public_key_bytes +=
                info.map_or(0, |info| info.public_key_len + info.signature_len);
            purposeful += der.len();
        }
        self.metadata_bytes += message.len() - purposeful;
    }
}
