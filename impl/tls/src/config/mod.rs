//! Configurations: built once, checked, and then shared by any number of connections.

mod accepted;
mod client;
mod server;

use std::{fmt, sync::Arc, time::SystemTime};

use kemlab_crypto::{KemAlg, KeyAlg, Registry, SigAlg, Status};
use kemlab_pki::{TrustAnchorId, TrustStore};

pub(crate) use accepted::Accepted;
use accepted::Peers;
pub(crate) use client::{Client, StoredServer};
pub use client::{ClientConfig, ClientOptions};
pub(crate) use server::Server;
pub use server::{ServerConfig, ServerOptions};

use crate::{
    CipherSuite, Compressor, Error, KeyLog, ObservedMessage, Resolver, Verifier,
    certificates::Stock,
    checks::{MAX_FIELD_LEN, require, require_fit},
    hooks::Clock,
    record::{Framing, MAX_FRAGMENT_LEN},
    schemes::distinct,
};

type Observer = dyn Fn(ObservedMessage<'_>) + Send + Sync;

/// Builds a [`ClientConfig`] or a [`ServerConfig`]. `O` holds the options of that side.
#[must_use]
pub struct ConfigBuilder<O> {
    settings: Settings,
    peers: Peers,
    algorithms: Option<Registry>,
    options: O,
}

/// What clients and servers have in common.
pub(crate) struct Settings {
    pub(crate) cipher_suites: Vec<CipherSuite>,
    pub(crate) groups: Vec<KemAlg>,
    /// Whether the user has chosen `groups`.
    pub(crate) groups_are_named: bool,
    pub(crate) algorithms: Registry,
    pub(crate) stock: Stock,
    pub(crate) alpn: Vec<Vec<u8>>,
    pub(crate) framing: Framing,
    pub(crate) middlebox_compatibility: bool,
    pub(crate) clock: Arc<Clock>,
    pub(crate) key_log: Option<Arc<dyn KeyLog>>,
    pub(crate) observer: Option<Box<Observer>>,
}

/// The standard groups: the hybrids, then ML-KEM, then the curves.
fn standard_groups() -> Vec<KemAlg> {
    let mut groups: Vec<_> = KemAlg::all()
        .filter(|group| group.status() == Status::Standard)
        .collect();
    groups.sort_by_key(|&group| {
        (
            group != KemAlg::X25519MLKEM768,
            group.post_quantum_part().is_none(),
            group.classical_part().is_none(),
        )
    });
    groups
}

/// Whether a default list has `group`.
fn is_usable(group: &KemAlg) -> bool {
    group.status() != Status::Superseded
        && group.public_key_len().max(group.ciphertext_len()) <= MAX_FIELD_LEN
}

impl<O> ConfigBuilder<O> {
    fn new(groups: Vec<KemAlg>, options: O) -> Self {
        let settings = Settings {
            cipher_suites: CipherSuite::ALL.to_vec(),
            groups,
            groups_are_named: false,
            algorithms: Registry::default(),
            stock: Stock::default(),
            alpn: Vec::new(),
            framing: Framing::default(),
            middlebox_compatibility: true,
            clock: Arc::new(SystemTime::now),
            key_log: None,
            observer: None,
        };
        Self {
            settings,
            peers: Peers::default(),
            algorithms: None,
            options,
        }
    }

    /// The algorithms that the peer's chain and ours may use. The defaults of [`Self::groups`],
    /// [`Self::peer_keys`] and [`Self::issuers`] gain the added ones and their hybrids, after the
    /// built-in ones. The default is the registry of the trust store.
    pub fn algorithms(mut self, registry: Registry) -> Self {
        self.algorithms = Some(registry);
        self
    }

    /// The cipher suites, best first. The default is [`CipherSuite::ALL`]. A server follows the
    /// client's order, since the client knows whether it has AES in hardware.
    pub fn cipher_suites(mut self, suites: impl IntoIterator<Item = CipherSuite>) -> Self {
        self.settings.cipher_suites = distinct(suites);
        self
    }

    /// The key exchanges, best first. By default a client has the standard ones, led by
    /// X25519MLKEM768, and a server has every one that is not superseded.
    ///
    /// Among the standard groups, a server takes a post-quantum one whenever the client has one, even
    /// at the price of a HelloRetryRequest. Beyond that it prefers one with a key share.
    ///
    /// Other programs have other meanings for the private numbers of groups that are no standard.
    /// So a server takes such a group only for want of a standard one, or in place of a curve if it
    /// is named here and the client has sent a key share of its length.
    pub fn groups(mut self, groups: impl IntoIterator<Item = KemAlg>) -> Self {
        self.settings.groups = distinct(groups);
        self.settings.groups_are_named = true;
        self
    }

    /// The algorithms that the peer's certified key may have, best first. KEMs among them offer
    /// KEMTLS, and signatures offer TLS 1.3. The default is
    /// [`default_algorithms`](crate::default_algorithms).
    pub fn peer_keys(mut self, algorithms: impl IntoIterator<Item = KeyAlg>) -> Self {
        self.peers.keys = Some(distinct(algorithms));
        self
    }

    /// The algorithms that the peer's issuers may sign with. The default is every one that is not
    /// superseded.
    pub fn issuers(mut self, algorithms: impl IntoIterator<Item = SigAlg>) -> Self {
        self.peers.issuers = Some(distinct(algorithms));
        self
    }

    /// Adds a judge of the peer's chains, such as an [`mtc::Trust`](kemlab_pki::mtc::Trust). A chain
    /// goes to the first of them that [reads](Verifier::reads) it, and else to the trust store.
    pub fn verifier(mut self, verifier: impl Verifier + 'static) -> Self {
        self.peers.verifiers.push(Box::new(verifier));
        self
    }

    /// What to name in the `trust_anchors` extension, which may be nothing. By default that is what
    /// the verifiers and the trust store name, and if they name nothing the extension is left out.
    pub fn trust_anchors(mut self, ids: impl IntoIterator<Item = TrustAnchorId>) -> Self {
        self.peers.anchors = Some(distinct(ids));
        self
    }

    /// Adds a source of our certificates. Among equals, its candidates go before the identities.
    pub fn resolver(mut self, resolver: impl Resolver + 'static) -> Self {
        self.settings.stock.resolvers.push(Box::new(resolver));
        self
    }

    /// Adds algorithms for certificate compression (RFC 8879), best first, such as
    /// [`Compression::ALL`](crate::Compression::ALL). They are offered for the peer's chain, and ours
    /// goes with the first that the peer offers. The default is none.
    pub fn compression<C: Compressor + 'static>(
        mut self,
        algorithms: impl IntoIterator<Item = C>,
    ) -> Self {
        let ours = &mut self.settings.stock.compressors;
        for algorithm in algorithms {
            if (ours.iter()).all(|it| it.code_point() != algorithm.code_point()) {
                ours.push(Arc::new(algorithm));
            }
        }
        self
    }

    /// Whether to send the first of our certificates that suits the peer, whichever the peer would
    /// prefer. The default is to follow the peer. A KEM key goes before a signature key either way.
    pub fn strict_identity_order(mut self, strict: bool) -> Self {
        self.settings.stock.has_strict_order = strict;
        self
    }

    /// The application protocols for ALPN, best first. The default is none.
    pub fn alpn<P: Into<Vec<u8>>>(mut self, protocols: impl IntoIterator<Item = P>) -> Self {
        self.settings.alpn = protocols.into_iter().map(Into::into).collect();
        self
    }

    /// Whether to look like a resumed TLS 1.2 handshake to middleboxes (RFC 8446, appendix D.4),
    /// which costs 38 bytes each way. The default is to do so, and a server does if its client does.
    pub fn middlebox_compatibility(mut self, enabled: bool) -> Self {
        self.settings.middlebox_compatibility = enabled;
        self
    }

    /// The most content in a record that we send, from 1 to the default of 16384 bytes.
    pub fn max_fragment_len(mut self, len: usize) -> Self {
        self.settings.framing.max_fragment_len = len;
        self
    }

    /// Pads each protected record that we send to a multiple of `block` bytes, to blur its length.
    pub fn record_padding(mut self, block: usize) -> Self {
        self.settings.framing.padding_block = block;
        self
    }

    /// Updates the sending key after this many records, if that is sooner than the AEAD demands.
    pub fn records_per_key(mut self, records: u64) -> Self {
        self.settings.framing.records_per_key = records;
        self
    }

    /// The time against which certificates and tickets are checked. The default is the system's.
    pub fn clock(mut self, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.settings.clock = Arc::new(now);
        self
    }

    /// Hands every connection's secrets to `log`, such as a [`KeyLogFile`](crate::KeyLogFile).
    pub fn key_log(mut self, log: Arc<dyn KeyLog>) -> Self {
        self.settings.key_log = Some(log);
        self
    }

    /// Calls `observer` with every handshake message that a connection sends or receives.
    pub fn observer(
        mut self,
        observer: impl Fn(ObservedMessage<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.settings.observer = Some(Box::new(observer));
        self
    }
}

impl<O> fmt::Debug for ConfigBuilder<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.describe("ConfigBuilder", f)
    }
}

impl Settings {
    /// Takes the algorithms that were `chosen`, or else those of `trust`.
    fn adopt(&mut self, chosen: Option<Registry>, trust: Option<&TrustStore>) {
        self.algorithms = chosen
            .or(trust.map(|trust| trust.algorithms().clone()))
            .unwrap_or_default();
        if !self.groups_are_named {
            let added = self.algorithms.added().iter().filter_map(|alg| match alg {
                KeyAlg::Kem(group) => Some(*group),
                KeyAlg::Signature(_) => None,
            });
            self.groups.extend(added.filter(is_usable));
        }
    }

    /// Our suite with this number.
    pub(crate) fn cipher_suite(&self, code_point: u16) -> Option<CipherSuite> {
        let mut suites = self.cipher_suites.iter().copied();
        suites.find(|suite| suite.code_point() == code_point)
    }

    fn check(&self) -> Result<(), Error> {
        let Framing {
            max_fragment_len,
            padding_block,
            records_per_key,
        } = self.framing;
        require(
            !self.cipher_suites.is_empty(),
            "the list of cipher suites is empty",
        )?;
        require(
            !self.groups.is_empty(),
            "the list of key exchanges is empty",
        )?;
        require(
            self.alpn.iter().all(|name| (1..=255).contains(&name.len())),
            "an ALPN name has 1 to 255 bytes",
        )?;
        require(
            (1..=MAX_FRAGMENT_LEN).contains(&max_fragment_len),
            "a record holds 1 to 16384 bytes",
        )?;
        require(
            (1..=MAX_FRAGMENT_LEN).contains(&padding_block),
            "a padding block has 1 to 16384 bytes",
        )?;
        require(
            records_per_key > 0,
            "a key must protect at least one record",
        )?;
        self.groups.iter().try_for_each(|group| {
            require_fit("key share", group.title(), group.public_key_len())?;
            require_fit("ciphertext", group.title(), group.ciphertext_len())
        })
    }

    fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups: Vec<_> = self.groups.iter().map(ToString::to_string).collect();
        f.debug_struct(name)
            .field("cipher_suites", &self.cipher_suites)
            .field("groups", &groups)
            .finish_non_exhaustive()
    }
}
