//! The messages of one handshake, counted by purpose.

use std::sync::{Arc, Mutex, PoisonError};

use kemlab_crypto::{HashAlg, Registry};
use kemlab_pki::{Certificate, mtc};
use kemlab_tls::{Compression, Compressor, MessageType, ObservedMessage, Side};

use super::Client;
use super::peer::Tally;
use super::testbed::SCT_OVERHEAD;
use crate::Result;
use crate::experiment::{Protocol, STAPLE_OVERHEAD};
use crate::results::{Message, Profile};
use crate::stats::round;

const STATUS_REQUEST: u16 = 5;
const SCTS: u16 = 18;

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

/// The certificates in the body of a Certificate message, each with its extensions; none if it
/// holds a hash in their place.
fn entries(body: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut entries = vector::<1>(body)
        .and_then(|(_context, rest)| vector::<3>(rest))
        .map_or(&[][..], |(entries, _)| entries);
    std::iter::from_fn(move || {
        let (certificate, rest) = vector::<3>(entries)?;
        let extensions;
        (extensions, entries) = vector::<2>(rest)?;
        Some((certificate, extensions))
    })
}

/// The bytes of a certificate's key and signature, or of the hashes and cosignatures in its place.
fn bare_len(certificate: &Certificate, registry: &Registry) -> Option<usize> {
    let info = certificate.info_with(registry).ok()?;
    let signed = match certificate.mtc_info() {
        Ok(Some(mtc::Info::Proof(proof))) => {
            let cosignatures = proof.cosignatures.iter().map(|(_, len)| len);
            proof.hashes * HashAlg::Sha256.output_len() + cosignatures.sum::<usize>()
        }
        _ => info.signature_len,
    };
    Some(info.public_key_len + signed)
}

/// The bytes of signatures in the staples among an entry's `extensions`, which are the lab's filler.
fn stapled_signatures(mut extensions: &[u8]) -> Option<usize> {
    let mut sum = 0;
    while let Some((kind, rest)) = extensions.split_first_chunk() {
        let contents;
        (contents, extensions) = vector::<2>(rest)?;
        match u16::from_be_bytes(*kind) {
            STATUS_REQUEST => sum += contents.len().checked_sub(4 + STAPLE_OVERHEAD)?,
            SCTS => {
                let mut list = vector::<2>(contents)?.0;
                while let Some((sct, rest)) = vector::<2>(list) {
                    (sum, list) = (sum + sct.len().checked_sub(SCT_OVERHEAD)?, rest);
                }
            }
            _ => {}
        }
    }
    Some(sum)
}

/// The body of the Certificate in that of a CompressedCertificate, and its compressed length.
fn inflated(body: &[u8]) -> Option<(Vec<u8>, usize)> {
    let (&[high, low, a, b, c], rest) = body.split_first_chunk()?;
    let algorithm = Compression::from_code_point(u16::from_be_bytes([high, low]))?;
    let (compressed, _) = vector::<3>(rest)?;
    let mut plain = vec![0; u32::from_be_bytes([0, a, b, c]) as usize];
    (algorithm.decompress(compressed, &mut plain)).then_some((plain, compressed.len()))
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

    /// `sent` is what the client and the server put on the wire, and `flights` the length of each flight.
    pub(super) fn profile(
        &self,
        client: &Client,
        sent: [Tally; 2],
        flights: Vec<usize>,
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
            credential_bytes: None,
            client_cpu_ms: round(client_cpu_ms),
            server_cpu_ms: server_cpu_ms.map(round),
            flights,
            messages: Vec::new(),
            reply: None,
            command_sha256: None,
            stated_cpu_ms: [0.0; 2],
        };
        let mut timestamps = 0;
        for (sender, kind, bytes) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            timestamps += profile.count(*kind, bytes, registry);
            profile.messages.push(Message {
                name: kind.name().into(),
                from_client: *sender == Side::Client,
                bytes: bytes.len(),
            });
        }
        profile.credential_bytes =
            Some(profile.public_key_bytes - key_shares - answer + timestamps);
        let framing = |(tally, from_client): (Tally, bool)| Message {
            name: Message::framing(handshake.transport).into(),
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
    /// Gives the bytes of the signatures in SCTs and OCSP responses, which count as metadata.
    fn count(&mut self, kind: MessageType, message: &[u8], registry: &Registry) -> usize {
        let body = message.get(4..).unwrap_or_default();
        let proof = match kind {
            MessageType::CLIENT_HELLO | MessageType::SERVER_HELLO => {
                self.key_exchange_bytes += message.len();
                return 0;
            }
            MessageType::CERTIFICATE_VERIFY => body.get(2..).and_then(vector::<2>),
            MessageType::KEM_ENCAPSULATION => {
                vector::<1>(body).and_then(|(_context, rest)| vector::<2>(rest))
            }
            _ => None,
        };
        let proof = proof.map_or(0, |(proof, _)| proof.len());
        self.authentication_bytes += proof;
        self.public_key_bytes += proof;
        let inflated = (kind == MessageType::COMPRESSED_CERTIFICATE).then(|| inflated(body));
        let (chain, compressed_len) = match inflated.as_ref().and_then(Option::as_ref) {
            Some((plain, len)) => (&plain[..], Some(*len)),
            None if kind == MessageType::CERTIFICATE => (body, None),
            None => (&[][..], None),
        };
        let (mut encoded, mut timestamps) = (0, 0);
        for (der, extensions) in entries(chain) {
            encoded += der.len();
            timestamps += stapled_signatures(extensions).unwrap_or(0);
            // A server may send a certificate that no path needs, with a key that kemlab lacks.
            let certificate = Certificate::from_der(der);
            self.public_key_bytes += bare_len(&certificate, registry).unwrap_or(0);
            timestamps += certificate.sct_signatures_len();
        }
        let certificates = compressed_len.unwrap_or(encoded);
        self.certificate_bytes += certificates;
        self.metadata_bytes += message.len() - proof - certificates;
        timestamps
    }
}
