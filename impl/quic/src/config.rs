//! kemlab's configurations as quinn's.

use std::sync::Arc;

use kemlab_tls::{ClientConfig, Error, ServerConfig, Side, limits, quic::Handshake};
use quinn_proto::{
    ConnectError, ConnectionId, TransportConfig,
    congestion::CubicConfig,
    crypto::{self, Keys, UnsupportedVersion},
    transport_parameters::TransportParameters,
};

use crate::{for_large_handshakes, keys, retry, session::Session};

const VERSION: u32 = 1;

/// A client's handshakes, for [`quinn_proto::ClientConfig::new`].
#[derive(Clone, Debug)]
pub struct Client(ClientConfig);

/// A server's handshakes, for [`quinn_proto::ServerConfig::with_crypto`].
#[derive(Clone, Debug)]
pub struct Server(ServerConfig);

impl Client {
    /// Fails if `config` has a setting that QUIC cannot heed.
    pub fn new(config: ClientConfig) -> Result<Self, Error> {
        config.check_for_quic().map(|()| Self(config))
    }
}

impl Server {
    /// Fails if `config` has a setting that QUIC cannot heed.
    pub fn new(config: ServerConfig) -> Result<Self, Error> {
        config.check_for_quic().map(|()| Self(config))
    }
}

/// quinn's defaults, with room for a post-quantum flight. quinn by itself closes a connection when
/// 16 KiB of a handshake come after a lost packet, and [can stall](for_large_handshakes) with less.
/// So start any other transport settings from these.
pub fn transport_config() -> TransportConfig {
    let mut transport = TransportConfig::default();
    transport.crypto_buffer_size(limits::MAX_CERTIFICATE_MESSAGE_LEN + limits::MAX_MESSAGE_LEN);
    transport.congestion_controller_factory(for_large_handshakes(Arc::new(CubicConfig::default())));
    transport
}

/// A quinn client that shakes hands as `config` says.
pub fn client_config(config: ClientConfig) -> Result<quinn_proto::ClientConfig, Error> {
    let mut client = quinn_proto::ClientConfig::new(Arc::new(Client::new(config)?));
    client.transport_config(transport_config().into());
    Ok(client)
}

/// A quinn server that shakes hands as `config` says.
pub fn server_config(config: ServerConfig) -> Result<quinn_proto::ServerConfig, Error> {
    let mut server = quinn_proto::ServerConfig::with_crypto(Arc::new(Server::new(config)?));
    server.transport_config(transport_config().into());
    Ok(server)
}

fn encoded(parameters: &TransportParameters) -> Vec<u8> {
    let mut bytes = Vec::new();
    parameters.write(&mut bytes);
    bytes
}

impl crypto::ClientConfig for Client {
    fn start_session(
        self: Arc<Self>,
        version: u32,
        server_name: &str,
        parameters: &TransportParameters,
    ) -> Result<Box<dyn crypto::Session>, ConnectError> {
        if version != VERSION {
            return Err(ConnectError::UnsupportedVersion);
        }
        // No other error of quinn's has room for a reason, and the usual one is about the name: the
        // chain that the client holds is not for it.
        let refuse =
            |why: String| ConnectError::InvalidServerName(format!("{server_name:?}: {why}"));
        let name = (server_name.parse()).map_err(|why| refuse(format!("{why}")))?;
        let handshake = Handshake::client(&self.0, name, encoded(parameters));
        let handshake = handshake.map_err(|why| refuse(why.to_string()))?;
        Ok(Box::new(Session::new(Side::Client, handshake)))
    }
}

impl crypto::ServerConfig for Server {
    fn initial_keys(&self, version: u32, id: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        let keys = (version == VERSION).then(|| keys::initial(id, Side::Server));
        keys.ok_or(UnsupportedVersion)
    }

    fn retry_tag(&self, _: u32, first_id: &ConnectionId, packet: &[u8]) -> [u8; 16] {
        retry::tag(first_id, packet)
    }

    fn start_session(
        self: Arc<Self>,
        _: u32,
        parameters: &TransportParameters,
    ) -> Box<dyn crypto::Session> {
        let handshake = Handshake::server(&self.0, encoded(parameters));
        Box::new(Session::new(Side::Server, handshake))
    }
}
