//! What a handshake has settled.

use std::fmt;

use kemlab_crypto::{KemAlg, KeyAlg};
use kemlab_pki::{Certificate, ServerName, TrustAnchorId};

use crate::{CipherSuite, Compression};

/// One of a connection's two ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The end that starts the handshake.
    Client,
    /// The end that answers.
    Server,
}

impl Side {
    /// The other end.
    #[must_use]
    pub fn peer(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Client => "client",
            Self::Server => "server",
        })
    }
}

/// The protocol of a handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// TLS 1.3 with signatures.
    Tls13,
    /// TLS 1.3 in which the server sent its chain's hash in place of the chain (RFC 7924).
    Tls13Cached,
    /// TLS 1.3 resumed with a ticket and a fresh key exchange.
    Tls13Resumed,
    /// KEMTLS.
    Kemtls,
    /// KEMTLS with a pre-distributed server key.
    KemtlsPdk,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tls13 => "TLS 1.3",
            Self::Tls13Cached => "TLS 1.3 with a cached certificate",
            Self::Tls13Resumed => "TLS 1.3, resumed",
            Self::Kemtls => "KEMTLS",
            Self::KemtlsPdk => "KEMTLS-PDK",
        })
    }
}

/// How sure a connection is of its peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Authentication {
    /// The peer is not known yet, or is a client with no certificate.
    None,
    /// Only the holder of the certified key can read what is sent, but it has not shown that it is
    /// there. Until it has, the negotiation may have been tampered with, and an active attacker who
    /// learns that key later can read what is sent now.
    Implicit,
    /// The holder of the certified key has confirmed the whole handshake.
    Explicit,
}

/// What a server sends with its leaf to clients that ask for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Staples {
    /// A DER `OCSPResponse`.
    pub ocsp: Option<Vec<u8>>,
    /// Each a `SerializedSCT` of RFC 6962.
    pub scts: Vec<Vec<u8>>,
}

impl Staples {
    /// An OCSP response and signed certificate timestamps.
    pub fn new(ocsp: Option<Vec<u8>>, scts: Vec<Vec<u8>>) -> Self {
        Self { ocsp, scts }
    }
}

/// The negotiated parameters and the peer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HandshakeInfo {
    /// The protocol.
    pub mode: Mode,
    /// The cipher suite.
    pub cipher_suite: CipherSuite,
    /// The ephemeral key exchange.
    pub group: KemAlg,
    /// Whether the server asked for another key share with a HelloRetryRequest.
    pub retried: bool,
    /// Whether the client authenticates too.
    pub mutual: bool,
    /// The name that the client asked for. A server knows it only from SNI.
    pub server_name: Option<ServerName>,
    /// The application protocol that ALPN chose.
    pub alpn: Option<Vec<u8>>,
    /// The peer's validated chain, leaf first; after resumption, that of the first handshake.
    pub peer_chain: Vec<Certificate>,
    /// The algorithm of the peer's certified key.
    pub peer_key: Option<KeyAlg>,
    /// How sure we are of the peer.
    pub peer_authentication: Authentication,
    /// What the server stapled to its certificate. It is passed on unverified.
    pub staples: Staples,
    /// The number of the algorithm that the peer's chain came compressed with. See
    /// [`Compression::from_code_point`].
    pub peer_compression: Option<u16>,
    /// Whether the peer says that its chain leads to a trust anchor that we named.
    pub peer_matched_anchor: bool,
    /// The trust anchors for which the server has a certificate, best first, as it tells a client
    /// that sends `trust_anchors`.
    pub available_anchors: Vec<TrustAnchorId>,
}

impl HandshakeInfo {
    pub(crate) fn new(cipher_suite: CipherSuite, group: KemAlg, retried: bool) -> Self {
        Self {
            mode: Mode::Tls13,
            cipher_suite,
            group,
            retried,
            mutual: false,
            server_name: None,
            alpn: None,
            peer_chain: Vec::new(),
            peer_key: None,
            peer_authentication: Authentication::None,
            staples: Staples::default(),
            peer_compression: None,
            peer_matched_anchor: false,
            available_anchors: Vec::new(),
        }
    }
}

/// One line, such as `KEMTLS, ML-KEM-768, TLS_AES_128_GCM_SHA256, peer key ML-KEM-768`.
impl fmt::Display for HandshakeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mutual = if self.mutual { "mutual " } else { "" };
        write!(
            f,
            "{mutual}{}, {}, {}",
            self.mode,
            self.group.title(),
            self.cipher_suite
        )?;
        if let Some(key) = self.peer_key {
            write!(f, ", peer key {}", key.title())?;
        }
        if let Some(compression) = self.peer_compression.and_then(Compression::from_code_point) {
            write!(f, ", chain compressed with {compression}")?;
        }
        if let Some(alpn) = &self.alpn {
            write!(f, ", ALPN {}", alpn.escape_ascii())?;
        }
        if self.retried {
            f.write_str(", after a HelloRetryRequest")?;
        }
        Ok(())
    }
}
