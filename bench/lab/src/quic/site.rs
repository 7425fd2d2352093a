//! How the lab sets quinn up. What is not set here is quinn's default.

use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use kemlab_link::model::Model;
use kemlab_link::{DATAGRAM_HEADERS, Side};
use quinn_proto::congestion::{BbrConfig, ControllerFactory, CubicConfig, NewRenoConfig};
use quinn_proto::{
    ClientConfig, EndpointConfig, MtuDiscoveryConfig, NoneTokenStore, ServerConfig, TokenLog,
    TokenReuseError, TokenStore, TransportConfig, crypto,
};

use super::actor::Play;
use super::{Costs, End, Kind, Message, Script};
use crate::experiment::{Conditions, Congestion, DATAGRAM, Handshake};

/// The settings of a cell that QUIC heeds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Terms {
    /// In bytes.
    pub(crate) window: u64,
    congestion: Congestion,
    mtu: u16,
    pub(crate) retries: bool,
    pub(crate) has_token: bool,
}

impl Terms {
    /// With a window over 32 bits, quinn does not pace either.
    pub(crate) const NO_WINDOW: u64 = 1 << 33;

    pub(crate) fn new(handshake: &Handshake, conditions: &Conditions) -> Self {
        Self {
            // A token spares the client a Retry packet.
            retries: handshake.quic_retry && !handshake.address_token,
            has_token: handshake.address_token,
            ..Self::plain(conditions)
        }
    }

    fn plain(conditions: &Conditions) -> Self {
        Self {
            // quinn keeps a byte of its window free, and so would send a datagram less.
            window: u64::from(conditions.initial_window) * DATAGRAM as u64 + 1,
            congestion: conditions.congestion,
            mtu: conditions.mtu,
            retries: false,
            has_token: false,
        }
    }

    /// With the client's address validated from the start, by a Retry packet if there is one.
    pub(crate) fn validated(self) -> Self {
        Self {
            has_token: !self.retries,
            ..self
        }
    }

    fn largest_datagram(self) -> u16 {
        self.mtu
            .saturating_sub(DATAGRAM_HEADERS as u16)
            .max(DATAGRAM as u16)
    }

    fn transport(self) -> Arc<TransportConfig> {
        let window = self.window;
        let controller: Arc<dyn ControllerFactory + Send + Sync> = match self.congestion {
            Congestion::Cubic => Arc::new(CubicConfig::default().initial_window(window).clone()),
            Congestion::Reno => Arc::new(NewRenoConfig::default().initial_window(window).clone()),
            Congestion::Bbr => Arc::new(BbrConfig::default().initial_window(window).clone()),
        };
        let mut discovery = MtuDiscoveryConfig::default();
        discovery.upper_bound(self.largest_datagram());
        let mut transport = kemlab_quic::transport_config();
        transport
            .congestion_controller_factory(kemlab_quic::for_large_handshakes(controller))
            .mtu_discovery_config(Some(discovery))
            .max_concurrent_bidi_streams(1u8.into())
            .max_concurrent_uni_streams(0u8.into())
            // The lab has a timeout of its own.
            .max_idle_timeout(None);
        transport.into()
    }
}

/// Gives its first token out again and again, and takes any token again, so that every sample has one.
#[derive(Default)]
struct OneToken(OnceLock<Bytes>);

impl TokenStore for OneToken {
    fn insert(&self, _: &str, token: Bytes) {
        self.0.get_or_init(|| token);
    }

    fn take(&self, _: &str) -> Option<Bytes> {
        self.0.get().cloned()
    }
}

impl TokenLog for OneToken {
    fn check_and_insert(&self, _: u128, _: SystemTime, _: Duration) -> Result<(), TokenReuseError> {
        Ok(())
    }
}

/// What every site has: the keys for tokens, and a token from a first visit.
struct Shared {
    endpoint: EndpointConfig,
    server: ServerConfig,
    token: Arc<OneToken>,
}

static SHARED: LazyLock<Shared> = LazyLock::new(|| {
    let kinds = [Kind::Hello, Kind::Hello, Kind::Finished, Kind::Finished];
    let senders = [Side::Client, Side::Server, Side::Server, Side::Client];
    let message = |(kind, from)| Message {
        from,
        kind,
        bytes: 1,
    };
    let messages = kinds.into_iter().zip(senders).map(message).collect();
    let play = Play::new(Script {
        messages,
        data: [1; 2],
    });
    let mut shared = Shared {
        endpoint: EndpointConfig::default(),
        server: ServerConfig::with_crypto(play.clone()),
        token: Arc::default(),
    };
    // Wireshark finds QUIC by that bit.
    shared.endpoint.grease_quic_bit(false);
    shared.server.validation_token.log(shared.token.clone());
    shared
        .server
        .retry_token_lifetime(Duration::from_secs(24 * 60 * 60));

    let conditions = Conditions::default();
    let terms = Terms::plain(&conditions).validated();
    let site = Site::of(&shared, terms, (play.clone(), play), "", [1; 2]);
    Model::new(&conditions.network()).run_hosts(site.ends(&Costs::default(), 0), 0);
    shared
});

/// A client and a server, ready to meet.
pub(crate) struct Site {
    pub(super) endpoint: EndpointConfig,
    pub(super) client: ClientConfig,
    pub(super) server: Arc<ServerConfig>,
    pub(super) name: String,
    pub(super) retries: bool,
    /// The lengths of the request and of the response.
    pub(super) data: [usize; 2],
}

type Handshakes = (Arc<dyn crypto::ClientConfig>, Arc<dyn crypto::ServerConfig>);

impl Site {
    fn of(
        shared: &Shared,
        terms: Terms,
        handshakes: Handshakes,
        name: &str,
        data: [usize; 2],
    ) -> Self {
        let (mut client, mut server) = (ClientConfig::new(handshakes.0), shared.server.clone());
        (server.crypto, server.transport) = (handshakes.1, terms.transport());
        server.validation_token.sent(terms.has_token.into());
        client.transport_config(server.transport.clone());
        client.token_store(match terms.has_token {
            true => shared.token.clone(),
            false => Arc::new(NoneTokenStore),
        });
        let mut endpoint = shared.endpoint.clone();
        // It refuses only a size that no IP packet has.
        _ = endpoint.max_udp_payload_size(terms.largest_datagram());
        Self {
            endpoint,
            client,
            server: server.into(),
            name: name.into(),
            retries: terms.retries,
            data,
        }
    }

    /// With real handshakes, for the server `name`. `data` has the lengths of the request and the response.
    pub(crate) fn real(
        terms: Terms,
        client: kemlab_quic::Client,
        server: kemlab_quic::Server,
        name: &str,
        data: [usize; 2],
    ) -> Self {
        Self::of(
            &SHARED,
            terms,
            (Arc::new(client), Arc::new(server)),
            name,
            data,
        )
    }

    /// With one performance of `script`, and so good for one pair of ends.
    pub(crate) fn playing(terms: Terms, script: Script) -> Self {
        let (data, play) = (script.data, Play::new(script));
        Self::of(&SHARED, terms, (play.clone(), play), "", data)
    }

    /// The client and the server. `seed` decides what quinn leaves to chance.
    pub(crate) fn ends(&self, costs: &Costs, seed: u64) -> [End; 2] {
        [Side::Client, Side::Server].map(|side| End::new(self, side, costs.clone(), seed))
    }
}
