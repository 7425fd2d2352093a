//! One end of a QUIC connection with its application, free of I/O: a request, and a response to it.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use kemlab_link::{Host, Side, derive_seed};
use kemlab_quic::Progress;
use kemlab_tls::HandshakeInfo;
use quinn_proto::{
    ClientConfig, Connection, ConnectionHandle, DatagramEvent, Dir, Endpoint, Event, StreamId,
};

use super::{Costs, Kind, Message, Site, meter};

/// The sockets are connected, so quinn may take its peer for any address. A token is for this one.
const PEER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1)), 443);
/// The bits of a datagram's first byte that make it a Retry packet (RFC 9000, section 17.2.5).
const RETRY: u8 = 0xf0;

/// What one side sends before it needs an answer. The last two hold the request and the response.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Flight {
    /// At its sender: when it began to leave, and the bytes of its datagrams. Those with only
    /// acknowledgements and probes belong to no flight.
    pub(crate) began: Option<Duration>,
    pub(crate) bytes: usize,
    /// At its receiver: when the last of it came, and when that was worked through.
    pub(crate) arrived: Duration,
    pub(crate) done: Duration,
}

pub(crate) struct End {
    side: Side,
    endpoint: Endpoint,
    connection: Option<(ConnectionHandle, Connection)>,
    /// The client's, with the server's name, until it starts.
    to_connect: Option<(ClientConfig, String)>,
    retries: bool,
    epoch: Instant,
    costs: Costs,
    /// What the endpoint answers by itself.
    answers: VecDeque<Vec<u8>>,
    stream: Option<StreamId>,
    /// The bytes that it has yet to write and to read.
    unwritten: usize,
    unread: usize,
    /// Whether anything has come since the application last looked.
    has_news: bool,
    /// The flight that is under way.
    turn: usize,
    /// The peer's flight that was last added to, until that is worked through.
    working: Option<usize>,
    pub(crate) messages: Vec<Message>,
    pub(crate) flights: Vec<Flight>,
    /// When it had verified the peer's Finished.
    pub(crate) finished: Option<Duration>,
    /// When it had written all its data, and read all the peer's.
    pub(crate) written: Option<Duration>,
    pub(crate) read: Option<Duration>,
    pub(crate) failure: Option<String>,
}

impl End {
    pub(super) fn new(site: &Site, side: Side, costs: Costs, seed: u64) -> Self {
        let mut random = [0; 32];
        random[..8].copy_from_slice(&derive_seed(!seed, side as u64).to_le_bytes());
        let server = (side == Side::Server).then(|| site.server.clone());
        Self {
            side,
            endpoint: Endpoint::new(Arc::new(site.endpoint.clone()), server, true, Some(random)),
            connection: None,
            to_connect: (side == Side::Client).then(|| (site.client.clone(), site.name.clone())),
            retries: site.retries,
            epoch: Instant::now(),
            costs,
            answers: VecDeque::new(),
            stream: None,
            unwritten: site.data[side as usize],
            unread: site.data[side.peer() as usize],
            has_news: false,
            turn: 0,
            working: None,
            messages: Vec::new(),
            flights: Vec::new(),
            finished: None,
            written: None,
            read: None,
            failure: None,
        }
    }

    pub(crate) fn side(&self) -> Side {
        self.side
    }

    /// What a real handshake has negotiated.
    pub(crate) fn info(&self) -> Option<HandshakeInfo> {
        let data = self
            .connection
            .as_ref()?
            .1
            .crypto_session()
            .handshake_data()?;
        Some(data.downcast::<Progress>().ok()?.info())
    }

    fn fail(&mut self, why: impl ToString) {
        self.failure.get_or_insert(why.to_string());
    }

    /// The latest flight of `sender`, or its next if the other side's is under way.
    fn flight_of(&mut self, sender: Side) -> usize {
        let at = self.turn + (self.turn + sender as usize) % 2;
        self.flights
            .resize(self.flights.len().max(at + 1), Flight::default());
        at
    }

    fn note_arrival(&mut self, now: Duration) {
        let at = self.flight_of(self.side.peer());
        (self.flights[at].arrived, self.working) = (now, Some(at));
    }

    /// Takes note of the messages that pass in `work`, and gives the cost of those that came.
    fn metered(&mut self, now: Duration, work: impl FnOnce(&mut Self)) -> Duration {
        let mut cost = Duration::ZERO;
        for message in meter::during(|| work(self)) {
            self.turn = self.flight_of(message.from);
            if message.from != self.side {
                cost += self
                    .costs
                    .messages
                    .get(self.messages.len())
                    .copied()
                    .unwrap_or_default();
                self.note_arrival(now);
            }
            self.messages.push(message);
        }
        cost
    }

    fn take(&mut self, now: Instant, datagram: &[u8]) {
        let mut answer = Vec::new();
        let event =
            (self.endpoint).handle(now, PEER, None, None, BytesMut::from(datagram), &mut answer);
        match (event, &mut self.connection) {
            (Some(DatagramEvent::ConnectionEvent(_, event)), Some((_, connection))) => {
                connection.handle_event(event)
            }
            (Some(DatagramEvent::NewConnection(incoming)), Some(_)) => {
                self.endpoint.ignore(incoming)
            }
            (Some(DatagramEvent::NewConnection(incoming)), None) => {
                if self.retries && !incoming.remote_address_validated() {
                    // Only a packet that answers a Retry can get none, and that one is validated.
                    _ = self.endpoint.retry(incoming, &mut answer);
                } else {
                    match self.endpoint.accept(incoming, now, &mut answer, None) {
                        Ok(connection) => self.connection = Some(connection),
                        Err(error) => self.fail(error.cause),
                    }
                }
            }
            _ => {}
        }
        self.answers
            .extend(Some(answer).filter(|it| !it.is_empty()));
    }

    /// After a Retry packet, the hello is the third flight.
    fn note_retry(&mut self, datagram: &[u8], now: Duration) {
        if datagram[0] & RETRY == RETRY && self.turn == 0 {
            let at = self.flight_of(Side::Server);
            (self.flights[at].bytes, self.flights[at].done) = match self.side {
                Side::Client => (0, now),
                Side::Server => (datagram.len(), Duration::ZERO),
            };
            self.turn = at + 1;
        }
    }

    /// Reads what has come, and writes if it is its turn.
    fn apply(&mut self, now: Duration) -> Option<()> {
        static ZEROS: [u8; 1 << 16] = [0; 1 << 16];
        let (_, connection) = self.connection.as_mut()?;
        let id = self.stream.or_else(|| match self.side {
            Side::Client if connection.is_handshaking() => None,
            Side::Client => connection.streams().open(Dir::Bi),
            Side::Server => connection.streams().accept(Dir::Bi),
        })?;
        self.stream = Some(id);
        if let Ok(mut chunks) = connection.recv_stream(id).read(true) {
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                self.unread = self.unread.saturating_sub(chunk.bytes.len());
            }
            _ = chunks.finalize();
        }
        let mut stream = connection.send_stream(id);
        while self.unwritten > 0 && (self.side == Side::Client || self.unread == 0) {
            let part = Bytes::from_static(&ZEROS[..self.unwritten.min(ZEROS.len())]);
            self.unwritten -= stream.write_chunks(&mut [part]).ok()?.bytes;
            if self.unwritten == 0 {
                self.written = Some(now);
                stream.finish().ok()?;
            }
        }
        Some(())
    }

    /// Does what is due before anything is sent.
    fn catch_up(&mut self, now: Duration) {
        let Some((handle, connection)) = &mut self.connection else {
            return;
        };
        if connection
            .poll_timeout()
            .is_some_and(|due| due <= self.epoch + now)
        {
            connection.handle_timeout(self.epoch + now);
        }
        while let Some(event) = connection.poll_endpoint_events() {
            (self.endpoint.handle_event(*handle, event).into_iter())
                .for_each(|it| connection.handle_event(it));
        }
        while let Some(event) = connection.poll() {
            if let Event::ConnectionLost { reason } = event {
                self.failure.get_or_insert(reason.to_string());
            }
        }
        if !std::mem::take(&mut self.has_news) {
            return;
        }
        self.apply(now);
        let is_peers = |it: &Message| it.kind == Kind::Finished && it.from != self.side;
        self.finished = self
            .finished
            .or(self.messages.iter().any(is_peers).then_some(now));
        if let Some(at) = self.working.take() {
            self.flights[at].done = now;
        }
        if self.unread == 0 {
            self.read.get_or_insert(now);
        }
    }
}

impl Host for End {
    fn start(&mut self) -> Duration {
        let Some((config, name)) = self.to_connect.take() else {
            return Duration::ZERO;
        };
        self.metered(Duration::ZERO, |this| {
            match this.endpoint.connect(this.epoch, config, PEER, &name) {
                Ok(connection) => this.connection = Some(connection),
                Err(error) => this.fail(error),
            }
        });
        self.costs.opening
    }

    fn receive(&mut self, now: Duration, datagram: &[u8]) -> Duration {
        if datagram.is_empty() {
            return Duration::ZERO;
        }
        self.note_retry(datagram, now);
        self.has_news = true;
        let cost = self.metered(now, |this| this.take(this.epoch + now, datagram));
        cost + self.finished.map_or(Duration::ZERO, |_| {
            self.costs.afterwards[self.side as usize]
        })
    }

    fn transmit(&mut self, now: Duration, datagram: &mut Vec<u8>) {
        if let Some(answer) = self.answers.pop_front() {
            self.note_retry(&answer, now);
            return *datagram = answer;
        }
        self.catch_up(now);
        let Some((_, connection)) = &mut self.connection else {
            return;
        };
        let frames = |it: &Connection| it.stats().frame_tx.crypto + it.stats().frame_tx.stream;
        let before = frames(connection);
        let sent = connection.poll_transmit(self.epoch + now, 1, datagram);
        datagram.truncate(sent.map_or(0, |it| it.size));
        if frames(connection) > before {
            let at = self.flight_of(self.side);
            self.flights[at].began.get_or_insert(now);
            self.flights[at].bytes += datagram.len();
        }
    }

    fn timer(&mut self) -> Option<Duration> {
        let due = self.connection.as_mut()?.1.poll_timeout()?;
        Some(due.saturating_duration_since(self.epoch))
    }

    /// A server goes on, since it may have to send its response again.
    fn is_done(&self) -> bool {
        self.failure.is_some()
            || (self.side == Side::Client && self.read.and(self.finished).is_some())
    }
}
