//! Endpoints on loopback, and an echo between them.

use std::{net::SocketAddr, time::Duration};

use kemlab_quic::{
    Progress,
    tls::{
        ClientConfig, ClientOptions, ConfigBuilder, HandshakeInfo, ServerConfig, ServerOptions,
        crypto::{KeyAlg, SigAlg},
        pki::{Hierarchy, Template},
    },
};
use quinn::{Connection, ConnectionError, Endpoint};

pub(crate) const NAME: &str = "server.test";
pub(crate) const ALPN: &[u8] = b"echo";

pub(crate) type Client = ConfigBuilder<ClientOptions>;
pub(crate) type Server = ConfigBuilder<ServerOptions>;

fn hierarchy(template: Template, leaf: &str, ca: &str) -> Hierarchy {
    let (leaf, ca): (KeyAlg, SigAlg) = (leaf.parse().unwrap(), ca.parse().unwrap());
    Hierarchy::generate(&template, leaf, ca, ca).unwrap()
}

pub(crate) fn server_pki(leaf: &str, ca: &str) -> Hierarchy {
    hierarchy(Template::server([NAME.parse().unwrap()]), leaf, ca)
}

pub(crate) fn client_pki(leaf: &str, ca: &str) -> Hierarchy {
    hierarchy(Template::client(["client.test".parse().unwrap()]), leaf, ca)
}

pub(crate) fn client(pki: &Hierarchy) -> Client {
    ClientConfig::builder(pki.trust_root()).alpn([ALPN])
}

pub(crate) fn server(pki: &Hierarchy) -> Server {
    ServerConfig::builder(pki.leaf.clone()).alpn([ALPN])
}

pub(crate) fn quic_client(client: Client) -> quinn::ClientConfig {
    kemlab_quic::client_config(client.build().unwrap()).unwrap()
}

pub(crate) fn quic_server(server: Server) -> quinn::ServerConfig {
    kemlab_quic::server_config(server.build().unwrap()).unwrap()
}

fn any_port() -> SocketAddr {
    "127.0.0.1:0".parse().unwrap()
}

pub(crate) fn listening(config: quinn::ServerConfig) -> Endpoint {
    Endpoint::server(config, any_port()).unwrap()
}

pub(crate) fn dialling(config: quinn::ClientConfig) -> Endpoint {
    let mut endpoint = Endpoint::client(any_port()).unwrap();
    endpoint.set_default_client_config(config);
    endpoint
}

pub(crate) async fn in_time<T>(work: impl IntoFuture<Output = T>) -> T {
    let limit = Duration::from_secs(60);
    tokio::time::timeout(limit, work).await.unwrap()
}

/// A client and a server.
pub(crate) struct Pair {
    client: Endpoint,
    server: Endpoint,
    /// Whether the server validates addresses with a Retry packet.
    pub(crate) retries: bool,
}

impl Pair {
    pub(crate) fn new(client: quinn::ClientConfig, server: quinn::ServerConfig) -> Self {
        Self {
            client: dialling(client),
            server: listening(server),
            retries: false,
        }
    }

    pub(crate) fn of(client: Client, server: Server) -> Self {
        Self::new(quic_client(client), quic_server(server))
    }

    /// The client's connection and the server's.
    pub(crate) async fn attempt(&self) -> [Result<Connection, ConnectionError>; 2] {
        let connecting = self
            .client
            .connect(self.server.local_addr().unwrap(), NAME)
            .unwrap();
        let both = async { tokio::join!(connecting, accept(&self.server, self.retries)) };
        in_time(both).await.into()
    }

    /// A connection that has carried data under several keys, and whose ends export the same secret.
    pub(crate) async fn works(&self) -> [Connection; 2] {
        let ends = self.attempt().await.map(Result::unwrap);
        for updating in [0, 1, 0] {
            in_time(async { tokio::join!(ask(&ends[0]), echo(&ends[1])) }).await;
            ends[updating].force_key_update();
        }
        assert_eq!(exported(&ends[0]).unwrap(), exported(&ends[1]).unwrap());
        ends
    }

    /// The error codes that the client and the server end with.
    pub(crate) async fn fails(&self) -> [u64; 2] {
        let [client, server] = self.attempt().await.map(|end| async {
            match end {
                Ok(connection) => code(in_time(connection.closed()).await),
                Err(error) => code(error),
            }
        });
        tokio::join!(client, server).into()
    }
}

pub(crate) async fn accept(
    server: &Endpoint,
    retries: bool,
) -> Result<Connection, ConnectionError> {
    loop {
        match server.accept().await.unwrap() {
            incoming if retries && !incoming.remote_address_validated() => {
                incoming.retry().unwrap()
            }
            incoming => return incoming.await,
        }
    }
}

fn code(error: ConnectionError) -> u64 {
    match error {
        ConnectionError::TransportError(own) => own.code.into(),
        ConnectionError::ConnectionClosed(close) => close.error_code.into(),
        other => panic!("{other}"),
    }
}

pub(crate) async fn ask(connection: &Connection) {
    let data = Vec::from_iter((0..20_000_u32).map(|at| at as u8));
    let (mut request, mut reply) = connection.open_bi().await.unwrap();
    request.write_all(&data).await.unwrap();
    request.finish().unwrap();
    assert!(reply.read_to_end(data.len()).await.unwrap() == data);
}

pub(crate) async fn echo(connection: &Connection) {
    let (mut reply, mut request) = connection.accept_bi().await.unwrap();
    let data = request.read_to_end(1 << 20).await.unwrap();
    reply.write_all(&data).await.unwrap();
    reply.finish().unwrap();
}

pub(crate) fn exported(connection: &Connection) -> Option<[u8; 32]> {
    let mut out = [0; 32];
    connection
        .export_keying_material(&mut out, b"label", b"context")
        .ok()
        .map(|()| out)
}

pub(crate) fn progress(connection: &Connection) -> Progress {
    *connection.handshake_data().unwrap().downcast().unwrap()
}

pub(crate) fn info(connection: &Connection) -> HandshakeInfo {
    progress(connection).info()
}
