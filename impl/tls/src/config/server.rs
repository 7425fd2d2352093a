//! The server's configuration.

use std::{fmt, sync::Arc};

use kemlab_crypto::{KemAlg, KeyKind};
use kemlab_pki::{Identity, TrustStore};

use super::{Accepted, ConfigBuilder, Settings, is_usable, require, standard_groups};
use crate::{Error, Resolver, Staples, limits, schemes::distinct, tickets::Ticketer};

/// What a server holds and accepts. Clones share one configuration, and its ticket key.
#[derive(Clone)]
pub struct ServerConfig(pub(crate) Arc<Server>);

pub(crate) struct Server {
    pub(crate) settings: Arc<Settings>,
    /// Present if clients must authenticate.
    pub(crate) clients: Option<Clients>,
    pub(crate) ticketer: Option<Ticketer>,
    /// Whether every key that it can have is a KEM's.
    pub(crate) speaks_only_kemtls: bool,
    pub(crate) strict_group_order: bool,
    pub(crate) max_skipped_early_data: usize,
}

/// What clients may authenticate with.
pub(crate) struct Clients {
    pub(crate) accepted: Accepted,
    signature_schemes: Vec<[u8; 2]>,
    kem_schemes: Vec<[u8; 2]>,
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
        Self::bare().identity(identity)
    }

    /// Starts the configuration of a server that gets its certificates from `resolver`.
    pub fn resolving(resolver: impl Resolver + 'static) -> ConfigBuilder<ServerOptions> {
        Self::bare().resolver(resolver)
    }

    fn bare() -> ConfigBuilder<ServerOptions> {
        let others = KemAlg::hybrids().chain(KemAlg::all()).filter(is_usable);
        let options = ServerOptions {
            identities: Vec::new(),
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
    /// the name in SNI; then one that the client holds; one whose trust anchor the client names; one
    /// whose issuers' signatures the client lists; one with a KEM key; one whose signatures all have
    /// assigned numbers; the one that the client lists first; for a named anchor, a landmark-relative
    /// one and then the shortest; and the first.
    ///
    /// One that is [only on request](Identity::is_only_on_request) goes to no other client
    /// than one that names its anchor or holds it.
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
            peers,
            algorithms,
            options,
        } = self;
        settings.adopt(algorithms, options.client_trust.as_ref());
        settings.check()?;
        require(
            options.tickets <= limits::MAX_TICKETS,
            "a client takes at most 32 tickets at once",
        )?;
        require(
            options.client_trust.is_some() || peers.verifiers.is_empty(),
            "a server has a verifier, but requires no client certificate",
        )?;
        let accepted = (options.client_trust).map(|trust| Accepted::new(trust, peers, &settings));
        let clients = accepted.transpose()?.map(Clients::new);
        if let Some(clients) = &clients {
            for (identity, _) in &options.identities {
                clients.schemes(identity.algorithm().kind())?;
            }
        }
        let is_kem = |own: &(Identity, Staples)| own.0.algorithm().kind() == KeyKind::Kem;
        let speaks_only_kemtls =
            settings.stock.resolvers.is_empty() && options.identities.iter().all(is_kem);
        settings
            .stock
            .hold(options.identities, &settings.algorithms)?;
        Ok(ServerConfig(Arc::new(Server {
            settings: Arc::new(settings),
            clients,
            speaks_only_kemtls,
            strict_group_order: options.strict_group_order,
            max_skipped_early_data: options.max_skipped_early_data,
            ticketer: (options.tickets > 0)
                .then(|| Ticketer::new(options.tickets))
                .transpose()?,
        })))
    }
}

impl Clients {
    fn new(accepted: Accepted) -> Self {
        Self {
            signature_schemes: accepted.schemes(Some(KeyKind::Signature)),
            kem_schemes: accepted.schemes(Some(KeyKind::Kem)),
            accepted,
        }
    }

    /// What a server with a key of this `kind` asks them for.
    pub(crate) fn schemes(&self, kind: KeyKind) -> Result<&[[u8; 2]], Error> {
        let schemes = match kind {
            KeyKind::Signature => &self.signature_schemes,
            KeyKind::Kem => &self.kem_schemes,
        };
        require(
            !schemes.is_empty(),
            "no accepted client key is of the same kind as the server's",
        )?;
        Ok(schemes)
    }
}

impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.settings.describe("ServerConfig", f)
    }
}
