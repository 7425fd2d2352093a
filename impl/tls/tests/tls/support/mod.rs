//! What the tests share: set-ups, a look at the wire, and hand-made messages.

pub(crate) mod compressors;
pub(crate) mod craft;
pub(crate) mod forms;
pub(crate) mod log;
mod logged;
pub(crate) mod setup;
pub(crate) mod wire;

use std::{
    net::{TcpListener, TcpStream},
    time::Duration,
};

use kemlab_spec::machine::Epoch;
use kemlab_tls::{Alert, Connection, Error, Mode, Side};

use setup::{SMALL, Scenario};
use wire::Direction;

/// A client and a server, joined in memory.
pub(crate) struct Pair {
    pub(crate) client: Connection,
    pub(crate) server: Connection,
}

impl Pair {
    /// Moves flights until there are no more. A failure stays in the connection that had it.
    pub(crate) fn settle(&mut self) -> &mut Self {
        while !(self.client.outgoing().is_empty() && self.server.outgoing().is_empty()) {
            _ = self.server.receive(&self.client.take_outgoing());
            _ = self.client.receive(&self.server.take_outgoing());
        }
        self
    }

    /// Completes the handshake and passes data both ways.
    #[track_caller]
    pub(crate) fn assert_works(&mut self) -> &mut Self {
        self.settle();
        assert_eq!((self.client.error(), self.server.error()), (None, None));
        self.client.send(b"request").unwrap();
        self.server.send(b"response").unwrap();
        self.settle();
        assert_eq!(
            (self.server.received(), self.client.received()),
            (&b"request"[..], &b"response"[..])
        );
        self.server.consume_received(usize::MAX);
        self.client.consume_received(usize::MAX);
        self
    }
}

/// `side` after its handshake, and its peer's keys.
pub(crate) fn connected(mode: Mode, side: Side) -> (Connection, Direction) {
    let setup = Scenario::new(mode, SMALL).build();
    let mut pair = setup.pair();
    pair.settle();
    let secret = setup
        .client_log
        .traffic_secret(side.peer(), Epoch::Application);
    let keys = Direction::new(setup.scenario.suite, secret.unwrap());
    match side {
        Side::Client => (pair.client, keys),
        Side::Server => (pair.server, keys),
    }
}

/// The alert that `connection` has failed with.
pub(crate) fn sent_alert(connection: &Connection) -> Option<Alert> {
    connection.error().and_then(Error::alert)
}

/// The two ends of a TCP connection on loopback.
pub(crate) fn sockets() -> [TcpStream; 2] {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let sockets = [
        TcpStream::connect(listener.local_addr().unwrap()).unwrap(),
        listener.accept().unwrap().0,
    ];
    for socket in &sockets {
        socket.set_nodelay(true).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
    }
    sockets
}
