//! What a handshake costs whatever the network: its bytes, by message and by purpose.

use serde::{Deserialize, Serialize};

use crate::experiment::Transport;
use crate::stats::round;

/// A handshake message, or the framing of all that one side sent.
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

impl Message {
    pub(crate) fn framing(transport: Transport) -> &'static str {
        match transport {
            Transport::Tcp => "record framing",
            Transport::Quic => "packet framing",
        }
    }

    pub(crate) fn is_framing(&self) -> bool {
        [Transport::Tcp, Transport::Quic]
            .map(Self::framing)
            .contains(&self.name.as_str())
    }
}

/// One real handshake's bytes, and the median CPU time of several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// The client's handshake records, or QUIC packets, counted on the wire.
    pub bytes_to_server: usize,
    /// The server's.
    pub bytes_to_client: usize,
    /// The two hellos.
    pub key_exchange_bytes: usize,
    /// The handshake signatures, and the ciphertexts in KEMEncapsulation messages.
    pub authentication_bytes: usize,
    /// The certificates, as encoded; or all that a CompressedCertificate holds, as compressed.
    pub certificate_bytes: usize,
    /// The rest of the messages, staples included, and the framing.
    pub metadata_bytes: usize,
    /// The bare public keys, ciphertexts, signatures and proofs' hashes, but for those of SCTs and
    /// OCSP responses.
    pub public_key_bytes: usize,
    /// Those that authenticate a side, with the signatures of SCTs and OCSP responses. Results of
    /// some releases lack it.
    #[serde(default)]
    pub credential_bytes: Option<usize>,
    /// The client's CPU time.
    pub client_cpu_ms: f64,
    /// The server's, unless it is another process.
    pub server_cpu_ms: Option<f64>,
    /// The length of each flight, the client's first. The last two hold the request and the response.
    pub flights: Vec<usize>,
    /// The messages in order, then each side's framing.
    pub messages: Vec<Message>,
    /// The response, if the server is in another process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Reply>,
    /// The digest of the command that started the server, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) command_sha256: Option<String>,
    /// The part of the client's CPU time and of the server's that stand-ins have stated.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) stated_cpu_ms: [f64; 2],
}

fn is_zero(times: &[f64; 2]) -> bool {
    *times == [0.0; 2]
}

/// What an HTTPS server answered.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The length of the body.
    pub bytes: usize,
    /// What the server calls itself.
    pub server: Option<String>,
}

impl Profile {
    /// With the client's and the server's CPU times multiplied.
    pub(crate) fn slowed(&self, [client, server]: [f64; 2]) -> Self {
        Self {
            client_cpu_ms: round(self.client_cpu_ms * client),
            server_cpu_ms: self.server_cpu_ms.map(|ms| round(ms * server)),
            stated_cpu_ms: [
                self.stated_cpu_ms[0] * client,
                self.stated_cpu_ms[1] * server,
            ],
            ..self.clone()
        }
    }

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
