//! Reads what a server answers to a ClientHello, and goes no further.
//!
//! A [`Scout`] sends only hellos. It never completes a handshake, so it may offer what the stack
//! does not implement, and it has no keys, tickets or data to give. Like the messages that an
//! [observer](crate::ConfigBuilder::observer) gets, all that it reports is unauthenticated.
//!
//! ```
//! use kemlab_tls::crypto::{KemAlg, SigAlg};
//! use kemlab_tls::pki::{Hierarchy, ServerName, Template};
//! use kemlab_tls::scout::{Hello, Scout};
//! use kemlab_tls::{Connection, ServerConfig};
//!
//! let name: ServerName = "example.test".parse()?;
//! let leaf = Template::server([name.clone()]);
//! let pki = Hierarchy::generate(&leaf, SigAlg::MLDSA44, SigAlg::MLDSA44, SigAlg::MLDSA44)?;
//! let mut server = Connection::server(&ServerConfig::builder(pki.leaf).build()?);
//! let mut hello = Hello::default();
//! (hello.groups, hello.key_shares) = (vec![KemAlg::X25519], vec![KemAlg::X25519]);
//! hello.leaves = vec![SigAlg::MLDSA44.into()];
//! let mut scout = Scout::new(&hello, name)?;
//!
//! server.receive(&scout.take_outgoing())?;
//! scout.receive(&server.take_outgoing())?;
//! assert!(scout.flight().is_over && scout.flight().chain.len() == 2);
//! assert!(scout.take_outgoing().is_empty() && server.is_handshaking());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kemlab_crypto::{KemAlg, KeyAlg, KeyKind};
use kemlab_pki::{Certificate, ServerName, TrustStore};

use crate::{
    Alert, ClientConfig, Connection, Error, MessageType, ObservedMessage, Side,
    client::exchange_hellos,
    codec::pairs,
    config::Client,
    handshake::{Outcome, Port, Transport},
    messages::{
        CertificateMessage, CertificateVerify, CompressedCertificate, Message, ServerHello,
    },
    record::MAX_FRAGMENT_LEN,
    schemes,
    session::Session,
};

/// What a scout offers, each list best first. It also offers every cipher suite and asks for staples.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hello {
    /// The key exchanges.
    pub groups: Vec<KemAlg>,
    /// Those of them that have a key share. With none, a server names its choice in a retry.
    pub key_shares: Vec<KemAlg>,
    /// The algorithms that the server's certified key may have.
    pub leaves: Vec<KeyAlg>,
    /// More entries of `signature_algorithms`, which kemlab need not know.
    pub other_schemes: Vec<u16>,
    /// The application protocols.
    pub alpn: Vec<Vec<u8>>,
    /// The numbers of algorithms for certificate compression (RFC 8879).
    pub compression: Vec<u16>,
    /// The bytes in a padding extension (RFC 7685), or 0 for none.
    pub padding: u16,
    /// The most bytes of the hello in one record, if that is less than TLS allows.
    pub max_fragment_len: Option<usize>,
}

/// What a server has answered so far. None of it is verified.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Flight {
    /// The offered key exchange that its ServerHello or HelloRetryRequest names.
    pub group: Option<KemAlg>,
    /// Whether it sent a HelloRetryRequest.
    pub retried: bool,
    /// Whether it sent a CertificateRequest.
    pub asks_for_certificate: bool,
    /// The certificates as it sent them, unless they were compressed.
    pub chain: Vec<Certificate>,
    /// The algorithm of its CompressedCertificate, and the bytes that this saves by its own account.
    pub compression: Option<(u16, usize)>,
    /// The scheme of its CertificateVerify.
    pub scheme: Option<u16>,
    /// Whether the scout has read all that it will: up to Finished, a CompressedCertificate, or the
    /// Certificate of KEMTLS.
    pub is_over: bool,
}

/// A client that stops after the server's first flight. It does no I/O.
#[derive(Debug)]
pub struct Scout {
    connection: Connection,
    flight: Shared,
}

#[derive(Clone, Debug, Default)]
struct Shared(Arc<Mutex<Flight>>);

impl Shared {
    fn get(&self) -> MutexGuard<'_, Flight> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The exchange of hellos tells of a retry only if the second hello succeeds.
    fn note_hello(&self, message: ObservedMessage<'_>, offered: &[KemAlg]) {
        if message.kind != MessageType::SERVER_HELLO {
            return;
        }
        let mut flight = self.get();
        let message = Message::from_framed(message.bytes.into());
        let hello = ServerHello::parse(&message).ok();
        flight.retried |= hello.as_ref().is_some_and(ServerHello::is_retry);
        let group = hello.and_then(|hello| hello.group());
        flight.group = (offered.iter().copied()).find(|it| Some(it.code_point()) == group);
    }
}

impl Scout {
    /// Starts to ask the server `name`. The ClientHello is in [`Self::take_outgoing`].
    pub fn new(hello: &Hello, name: ServerName) -> Result<Self, Error> {
        let flight = Shared::default();
        let (seen, groups) = (flight.clone(), hello.groups.clone());
        let mut config = ClientConfig::builder(TrustStore::new([])?)
            .groups(hello.groups.clone())
            .key_shares(hello.key_shares.clone())
            .alpn(hello.alpn.clone())
            .request_staples(true)
            .max_fragment_len(hello.max_fragment_len.unwrap_or(MAX_FRAGMENT_LEN))
            .observer(move |message| seen.note_hello(message, &groups))
            .assemble()?;
        let known = schemes::list(hello.leaves.iter().copied(), KeyAlg::peer_schemes, true);
        config.schemes = pairs(schemes::distinct(
            [known, hello.other_schemes.clone()].concat(),
        ));
        // With one list for both, no server holds a chain back for the sake of its issuers.
        config.accepted.certificate_schemes = config.schemes.clone();
        config.accepted.compression = pairs(hello.compression.iter().copied());
        config.padding = (hello.padding > 0).then(|| vec![0; hello.padding.into()]);
        let settings = config.settings.clone();
        let run = |port| run(config, name, port, flight.clone());
        let session = Session::new(Side::Client, &settings, Transport::Records, run);
        let connection = Connection::opening(session)?;
        Ok(Self { connection, flight })
    }

    /// Takes bytes from the server, cut anywhere. What follows its flight is ignored.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.flight.get().is_over {
            return Ok(());
        }
        let received = self.connection.receive(bytes);
        // Records after the flight are under keys that a scout does not derive.
        received.or_else(|error| self.flight.get().is_over.then_some(()).ok_or(error))
    }

    /// Takes the hello that waits to go to the server, or the alert after a failure.
    pub fn take_outgoing(&mut self) -> Vec<u8> {
        match self.flight.get().is_over {
            true => Vec::new(),
            false => self.connection.take_outgoing(),
        }
    }

    /// What the server has answered so far.
    pub fn flight(&self) -> Flight {
        self.flight.get().clone()
    }
}

/// It ends only by failing, so the connection never has an outcome.
async fn run(config: Client, name: ServerName, port: Port, flight: Shared) -> Outcome {
    const CERTIFICATES: [MessageType; 3] = [
        MessageType::CERTIFICATE_REQUEST,
        MessageType::CERTIFICATE,
        MessageType::COMPRESSED_CERTIFICATE,
    ];
    let (mut handshake, _) = exchange_hellos(&config, &name, port).await?;
    handshake
        .receive(&[MessageType::ENCRYPTED_EXTENSIONS])
        .await;
    let mut message = handshake.receive(&CERTIFICATES).await;
    if message.kind() == MessageType::CERTIFICATE_REQUEST {
        flight.get().asks_for_certificate = true;
        message = handshake.receive(&CERTIFICATES[1..]).await;
    }
    if message.kind() == MessageType::COMPRESSED_CERTIFICATE {
        let compressed = CompressedCertificate::parse(&message)?;
        Alert::ILLEGAL_PARAMETER.unless(
            (config.accepted.compression).contains(&compressed.algorithm.to_be_bytes()),
            "the server compressed its chain with an algorithm that was not offered",
        )?;
        let saved = (compressed.uncompressed_length).saturating_sub(message.body().len());
        flight.get().compression = Some((compressed.algorithm, saved));
    } else {
        let chain = CertificateMessage::parse(&message, &handshake.asked)?.chain;
        Alert::DECODE_ERROR.unless(!chain.is_empty(), "the server sent no certificate")?;
        let is_kemtls = chain[0].info().is_ok_and(|leaf| {
            let mut schemes = leaf.algorithm.schemes();
            leaf.algorithm.kind() == KeyKind::Kem
                && schemes.any(|it| config.schemes.contains(&it.to_be_bytes()))
        });
        flight.get().chain = chain;
        if !is_kemtls {
            let message = handshake.receive(&[MessageType::CERTIFICATE_VERIFY]).await;
            flight.get().scheme = Some(CertificateVerify::parse(&message)?.scheme);
            handshake.receive(&[MessageType::FINISHED]).await;
        }
    }
    flight.get().is_over = true;
    std::future::pending().await
}
