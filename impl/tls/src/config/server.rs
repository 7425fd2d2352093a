//! The server's configuration.

use std::{fmt, sync::Arc};

use kemlab_crypto::{Digest, HashAlg, KemAlg, KeyKind, Registry};
use kemlab_pki::{Identity, TrustStore};

use super::{Accepted, ConfigBuilder, OwnIdentity, Settings, is_usable, require, standard_groups};
use crate::{
    Error, Staples, limits,
    messages::{CertificateMessage, CertificateRequest, Message},
    schemes::distinct,
    tickets::Ticketer,
};

/// What a server holds and accepts. Clones share one configuration, and its ticket key.
#[derive(Clone)]
pub struct ServerConfig(pub(crate) Arc<Server>);

pub(crate) struct Server {
    pub(crate) settings: Arc<Settings>,
    pub(crate) identities: Vec<ServerIdentity>,
    /// Present if clients must authenticate.
    pub(crate) clients: Option<Accepted>,
    pub(crate) ticketer: Option<Ticketer>,
    pub(crate) strict_group_order: bool,
    pub(crate) max_skipped_early_data: usize,
}

pub(crate) struct ServerIdentity {
    pub(crate) own: OwnIdentity,
    pub(crate) staples: Staples,
    /// What a client that holds the chain knows it by: the SHA-256 of a KEM leaf, or that of the
    /// Certificate message with a signature leaf.
    pub(crate) fingerprint: Digest,
    /// Asks for a client key of this identity's kind.
    pub(crate) certificate_request: Option<Message>,
}

/// The part of a [`ConfigBuilder`] that only servers have.
pub struct ServerOptions {
    identities: Vec<(Identity, Staples)>,
    client_trust: Option<TrustStore>,
    tickets: u8,
    max_skipped_early_data: usize,
    strict_group_order: bool,
}

impl ServerConfig {
    /// Starts the configuration of a server. A signature key speaks TLS 1.3, and a KEM key KEMTLS.
    pub fn builder(identity: Identity) -> ConfigBuilder<ServerOptions> {
        let others = KemAlg::hybrids().chain(KemAlg::all()).filter(is_usable);
        let identities = vec![(identity, Staples::default())];
        let options = ServerOptions {
            identities,
            client_trust: None,
            tickets: 2,
            max_skipped_early_data: limits::MAX_SKIPPED_EARLY_DATA,
            strict_group_order: false,
        };
        ConfigBuilder::new(
            distinct(standard_groups().into_iter().chain(others)),
            options,
        )
    }
}

impl ConfigBuilder<ServerOptions> {
    /// Adds another certificate. Of those whose algorithm a client offers, the server takes one for
    /// the name in SNI; then one that the client holds; one whose issuers' signatures the client
    /// lists; one with a KEM key; one whose signatures all have assigned numbers; the one that the
    /// client lists first; and the first.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.options.identities.push((identity, Staples::default()));
        self
    }

    /// Staples to the certificate that was given last.
    pub fn staples(mut self, staples: Staples) -> Self {
        if let Some(last) = self.options.identities.last_mut() {
            last.1 = staples;
        }
        self
    }

    /// Demands of every client a certificate under `trust`, with the same kind of key as the server's.
    pub fn require_client_certificate(mut self, trust: TrustStore) -> Self {
        self.options.client_trust = Some(trust);
        self
    }

    /// How many tickets follow a TLS 1.3 handshake; 0 turns resumption off. The default is 2.
    pub fn tickets(mut self, count: u8) -> Self {
        self.options.tickets = count;
        self
    }

    /// Whether to take the first of our [`groups`](Self::groups) that the client supports, whichever
    /// key shares it has sent. That can cost a HelloRetryRequest, so the default is not to.
    pub fn strict_group_order(mut self, strict: bool) -> Self {
        self.options.strict_group_order = strict;
        self
    }

    /// How much 0-RTT data to skip: what the tickets of other servers under our name allow. The
    /// default is [`limits::MAX_SKIPPED_EARLY_DATA`].
    pub fn max_skipped_early_data(mut self, len: usize) -> Self {
        self.options.max_skipped_early_data = len;
        self
    }

    /// Checks the configuration.
    pub fn build(self) -> Result<ServerConfig, Error> {
        let Self {
            mut settings,
            peer_keys,
            issuers,
            algorithms,
            options,
        } = self;
        settings.adopt(algorithms, options.client_trust.as_ref());
        settings.check()?;
        require(
            options.tickets <= limits::MAX_TICKETS,
            "a client takes at most 32 tickets at once",
        )?;
        let clients = options
            .client_trust
            .map(|trust| Accepted::new(trust.using(&settings.algorithms), peer_keys, issuers))
            .transpose()?;
        let prepare = |(identity, staples)| {
            ServerIdentity::new(identity, staples, clients.as_ref(), &settings.algorithms)
        };
        let identities = options
            .identities
            .into_iter()
            .map(prepare)
            .collect::<Result<_, _>>()?;
        Ok(ServerConfig(Arc::new(Server {
            settings: Arc::new(settings),
            identities,
            clients,
            strict_group_order: options.strict_group_order,
            max_skipped_early_data: options.max_skipped_early_data,
            ticketer: (options.tickets > 0)
                .then(|| Ticketer::new(options.tickets))
                .transpose()?,
        })))
    }
}

impl ServerIdentity {
    fn new(
        identity: Identity,
        staples: Staples,
        clients: Option<&Accepted>,
        registry: &Registry,
    ) -> Result<Self, Error> {
        let kind = identity.algorithm().kind();
        require(
            staples
                .ocsp
                .iter()
                .chain(&staples.scts)
                .all(|staple| !staple.is_empty()),
            "a staple is empty",
        )?;
        CertificateMessage::encode(identity.chain(), staples.ocsp.as_deref(), &staples.scts)?;
        let own = OwnIdentity::new(identity, registry)?;
        let fingerprint = HashAlg::Sha256.digest(match kind {
            KeyKind::Kem => own.identity.certificate().der(),
            KeyKind::Signature => own.certificate.bytes(),
        });
        let request = |clients: &Accepted| {
            let schemes = clients.schemes(Some(kind));
            require(
                !schemes.is_empty(),
                "no accepted client key is of the same kind as the server's",
            )?;
            CertificateRequest::encode(&schemes, &clients.certificate_schemes)
        };
        Ok(Self {
            own,
            staples,
            fingerprint,
            certificate_request: clients.map(request).transpose()?,
        })
    }

    pub(crate) fn kind(&self) -> KeyKind {
        self.own.kind()
    }
}

impl AsRef<OwnIdentity> for ServerIdentity {
    fn as_ref(&self) -> &OwnIdentity {
        &self.own
    }
}

impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.settings.describe("ServerConfig", f)
    }
}
