//! Configurations for each mode.

use std::sync::Arc;

use kemlab_spec::machine::KeyKind;
use kemlab_tls::{
    CipherSuite, ClientConfig, ClientOptions, ConfigBuilder, Connection, Mode, ServerConfig,
    ServerOptions,
    crypto::{KemAlg, KeyAlg, PrivateKey, SigAlg},
    pki::{Hierarchy, Identity, ServerName, Template},
};

use super::{Pair, log::Log};

pub(crate) fn name() -> ServerName {
    "server.test".parse().unwrap()
}

fn hierarchy(template: &Template, leaf: &str, ca: &str) -> Hierarchy {
    let ca: SigAlg = ca.parse().unwrap();
    Hierarchy::generate(template, leaf.parse::<KeyAlg>().unwrap(), ca, ca).unwrap()
}

pub(crate) fn server_pki(leaf: &str, ca: &str) -> Hierarchy {
    hierarchy(&Template::server([name()]), leaf, ca)
}

pub(crate) fn client_pki(leaf: &str, ca: &str) -> Hierarchy {
    hierarchy(
        &Template::client(["client.test".parse().unwrap()]),
        leaf,
        ca,
    )
}

/// Another server's leaf under the same intermediate.
pub(crate) fn sibling(pki: &Hierarchy, alg: impl Into<KeyAlg>) -> Identity {
    Template::server([name()])
        .issue(PrivateKey::generate(alg).unwrap(), &pki.intermediate)
        .unwrap()
}

/// The algorithms of a set-up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Keys {
    pub(crate) group: &'static str,
    pub(crate) kem: &'static str,
    pub(crate) signature: &'static str,
}

impl Keys {
    fn name(self, kind: KeyKind) -> &'static str {
        match kind {
            KeyKind::Kem => self.kem,
            KeyKind::Signature => self.signature,
        }
    }

    pub(crate) fn algorithm(self, kind: KeyKind) -> KeyAlg {
        self.name(kind).parse().unwrap()
    }
}

/// Short and quick, with every length fixed.
pub(crate) const SMALL: Keys = Keys {
    group: "x25519",
    kem: "x25519",
    signature: "ed25519",
};
pub(crate) const PURE: Keys = Keys {
    group: "mlkem512",
    kem: "mlkem512",
    signature: "mldsa44",
};
pub(crate) const HYBRID: Keys = Keys {
    group: "x25519mlkem768",
    kem: "p256_mlkem512",
    signature: "ed25519_mldsa44",
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scenario {
    /// What the client sets out to do.
    pub(crate) mode: Mode,
    pub(crate) mutual: bool,
    /// The client's first key share is for a group that the server lacks.
    pub(crate) retry: bool,
    /// The chain that the client holds is no longer the server's.
    pub(crate) stale: bool,
    pub(crate) suite: CipherSuite,
    pub(crate) keys: Keys,
    /// Both sides accept what they do by default, and not only `keys`.
    pub(crate) default_offers: bool,
}

pub(crate) const MODES: [Mode; 5] = [
    Mode::Tls13,
    Mode::Tls13Cached,
    Mode::Tls13Resumed,
    Mode::Kemtls,
    Mode::KemtlsPdk,
];

impl Scenario {
    pub(crate) fn new(mode: Mode, keys: Keys) -> Self {
        Self {
            mode,
            mutual: false,
            retry: false,
            stale: false,
            suite: CipherSuite::Aes128GcmSha256,
            keys,
            default_offers: false,
        }
    }

    pub(crate) fn mutual(self) -> Self {
        Self {
            mutual: true,
            ..self
        }
    }

    /// Every mode, server-only and mutual.
    pub(crate) fn all(keys: Keys) -> impl Iterator<Item = Self> {
        MODES
            .into_iter()
            .flat_map(move |mode| [Self::new(mode, keys), Self::new(mode, keys).mutual()])
    }

    pub(crate) fn holds_chain(self) -> bool {
        matches!(self.mode, Mode::Tls13Cached | Mode::KemtlsPdk)
    }

    /// The kind of the certified keys.
    pub(crate) fn kind(self) -> KeyKind {
        match self.mode {
            Mode::Kemtls | Mode::KemtlsPdk => KeyKind::Kem,
            _ => KeyKind::Signature,
        }
    }

    pub(crate) fn leaf(self) -> &'static str {
        self.keys.name(self.kind())
    }

    /// The mode after any fall-back.
    pub(crate) fn outcome(self) -> Mode {
        match self.mode {
            Mode::KemtlsPdk if self.stale || self.retry => Mode::Kemtls,
            Mode::Tls13Cached if self.stale => Mode::Tls13,
            mode => mode,
        }
    }

    pub(crate) fn build(self) -> Setup {
        self.build_with(|client| client, |server| server)
    }

    pub(crate) fn build_with(
        self,
        adjust_client: impl FnOnce(ConfigBuilder<ClientOptions>) -> ConfigBuilder<ClientOptions>,
        adjust_server: impl FnOnce(ConfigBuilder<ServerOptions>) -> ConfigBuilder<ServerOptions>,
    ) -> Setup {
        let (server_pki, client_pki) = (
            server_pki(self.leaf(), self.keys.signature),
            client_pki(self.leaf(), self.keys.signature),
        );
        let (mut client, mut server) = self.builders(&server_pki);
        if self.mutual {
            client = client.identity(client_pki.leaf.clone());
            server = server.require_client_certificate(client_pki.trust_root());
        }
        let stored = (self.stale && self.holds_chain())
            .then(|| sibling(&server_pki, server_pki.leaf.algorithm()));
        if let Some(older) = &stored {
            client = client.server_chain(older.chain());
        }
        Setup {
            stored,
            ..Setup::new(
                self,
                adjust_client(client),
                adjust_server(server),
                server_pki,
                client_pki,
            )
        }
    }

    /// Both sides' builders, with nothing yet about a client certificate.
    pub(crate) fn builders(
        self,
        pki: &Hierarchy,
    ) -> (ConfigBuilder<ClientOptions>, ConfigBuilder<ServerOptions>) {
        let group: KemAlg = self.keys.group.parse().unwrap();
        let mut client = restrict(ClientConfig::builder(pki.trust_root()), self).groups(
            self.retry
                .then_some(KemAlg::P256)
                .into_iter()
                .chain([group]),
        );
        if self.holds_chain() {
            client = client.server_chain(pki.leaf.chain());
        }
        let tickets = u8::from(self.mode == Mode::Tls13Resumed);
        (
            client,
            restrict(ServerConfig::builder(pki.leaf.clone()), self)
                .groups([group])
                .tickets(tickets),
        )
    }
}

fn restrict<O>(builder: ConfigBuilder<O>, scenario: Scenario) -> ConfigBuilder<O> {
    let Keys { kem, signature, .. } = scenario.keys;
    let builder = builder.cipher_suites([scenario.suite]);
    if scenario.default_offers {
        return builder;
    }
    builder
        .peer_keys([kem, signature].map(|name| name.parse().unwrap()))
        .issuers([signature.parse().unwrap()])
}

pub(crate) struct Setup {
    pub(crate) scenario: Scenario,
    pub(crate) client: ClientConfig,
    pub(crate) server: ServerConfig,
    pub(crate) client_log: Arc<Log>,
    pub(crate) server_log: Arc<Log>,
    pub(crate) server_pki: Hierarchy,
    pub(crate) client_pki: Hierarchy,
    /// What a stale client takes the server to be.
    pub(crate) stored: Option<Identity>,
}

impl Setup {
    pub(crate) fn new(
        scenario: Scenario,
        client: ConfigBuilder<ClientOptions>,
        server: ConfigBuilder<ServerOptions>,
        server_pki: Hierarchy,
        client_pki: Hierarchy,
    ) -> Self {
        let (client_log, server_log) = (Arc::<Log>::default(), Arc::<Log>::default());
        let (client, server) = (
            client_log.attach(client).build().unwrap(),
            server_log.attach(server).build().unwrap(),
        );
        Self {
            scenario,
            client,
            server,
            client_log,
            server_log,
            server_pki,
            client_pki,
            stored: None,
        }
    }

    /// Fresh connections, with the logs cleared.
    pub(crate) fn bare_pair(&self) -> Pair {
        self.client_log.clear();
        self.server_log.clear();
        pair(&self.client, &self.server)
    }

    /// Fresh connections for the scenario, which to resume takes a handshake before.
    pub(crate) fn pair(&self) -> Pair {
        if self.scenario.mode == Mode::Tls13Resumed {
            self.bare_pair().settle();
        }
        self.bare_pair()
    }
}

pub(crate) fn pair(client: &ClientConfig, server: &ServerConfig) -> Pair {
    Pair {
        client: Connection::client(client, name()).unwrap(),
        server: Connection::server(server),
    }
}
