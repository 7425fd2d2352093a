//! The server and the client on loopback, when all is well and under strain.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use kemlab_https::{Error, Event, Request, Server, Target};
use kemlab_tls::{
    ClientConfig, Connection, MessageType, ServerConfig, Stream,
    crypto::{KemAlg, PrivateKey, SigAlg},
    pki::{Hierarchy, Template},
};
use tokio::sync::oneshot;

const LONG: Duration = Duration::from_secs(60);

struct Running {
    address: SocketAddr,
    client: ClientConfig,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Running {
    fn start(adjust: impl FnOnce(Server) -> Server) -> Self {
        let leaf = Template::server(["127.0.0.1".parse().unwrap()]);
        let pki =
            Hierarchy::generate(&leaf, KemAlg::MLKEM768, SigAlg::MLDSA44, SigAlg::MLDSA44).unwrap();
        let client = ClientConfig::builder(pki.trust_root()).build().unwrap();
        let config = ServerConfig::builder(pki.leaf).build().unwrap();
        Self::with(client, config, adjust)
    }

    fn with(
        client: ClientConfig,
        config: ServerConfig,
        adjust: impl FnOnce(Server) -> Server,
    ) -> Self {
        let server = Server::bind("127.0.0.1:0".parse().unwrap(), config);
        let (server, (stop, stopped)) = (adjust(server.unwrap()), oneshot::channel());
        let address = server.local_addr().unwrap();
        let serve = server.serve_until(async { _ = stopped.await });
        let thread = thread::spawn(|| {
            tokio::runtime::Runtime::new()
                .unwrap()
                .block_on(serve)
                .unwrap()
        });
        Self {
            address,
            client,
            stop,
            thread,
        }
    }

    fn get(&self, path: &str) -> (u16, Vec<u8>) {
        let (target, mut body) = (
            format!("{}{path}", self.address).parse().unwrap(),
            Vec::new(),
        );
        (
            Request::new(self.client.clone(), target)
                .get(&mut body)
                .unwrap()
                .status,
            body,
        )
    }

    fn connect(&self) -> TcpStream {
        let socket = TcpStream::connect(self.address).unwrap();
        socket.set_read_timeout(Some(LONG)).unwrap();
        socket
    }

    /// A connection that sends half of a record's header and no more.
    fn stall(&self) -> TcpStream {
        let mut socket = self.connect();
        socket.write_all(&[22, 3]).unwrap();
        socket
    }
}

#[test]
fn the_pages_are_served() {
    let server = Running::start(|server| server);
    let (status, body) = server.get("");
    assert!(
        status == 200
            && String::from_utf8(body)
                .unwrap()
                .contains("KEMTLS, X25519MLKEM768")
    );
    assert!(server.get("/bytes/3000000") == (200, vec![b'.'; 3_000_000]));
    assert_eq!(
        [
            server.get("/other").0,
            server.get("/bytes/-1").0,
            server.get("/bytes/0").0
        ],
        [404, 400, 200]
    );
}

#[test]
fn a_request_past_the_limits_is_not_served() {
    let server = Running::start(|server| server);
    let is_served = |len: u64, padding: usize| {
        let name = "127.0.0.1".parse().unwrap();
        let mut stream = Stream::client(&server.client, name, server.connect()).unwrap();
        let padding = "x".repeat(padding);
        let head = format!("HEAD /bytes/{len} HTTP/1.1\r\nHost: test\r\nX: {padding}\r\n\r\n");
        let mut status = [0; 12];
        // A reset can overtake the refusal of a head that was not read to its end.
        _ = stream.write_all(head.as_bytes());
        stream.read_exact(&mut status).is_ok() && status == *b"HTTP/1.1 200"
    };
    assert!(is_served(1 << 30, 16_000));
    assert!(!is_served((1 << 30) + 1, 0));
    assert!(!is_served(0, 48 << 10));
}

#[test]
fn a_stalled_handshake_times_out() {
    let server = Running::start(|server| server.handshake_timeout(Duration::from_millis(50)));
    assert_eq!(server.stall().read(&mut [0; 8]).unwrap(), 0);
}

#[test]
fn a_full_server_evicts_stalled_handshakes_for_a_new_client() {
    let server = Running::start(|server| server.max_connections(20).handshake_timeout(10 * LONG));
    let mut stalled: Vec<_> = (0..30).map(|_| server.stall()).collect();
    assert_eq!(server.get("/").0, 200);
    assert_eq!(stalled[0].read(&mut [0; 8]).unwrap(), 0);
}

/// A server with an SLH-DSA and an ML-DSA key, whose own client gets the second.
struct SlowKey {
    server: Running,
    slow_client: ClientConfig,
    /// How many SLH-DSA signatures the server has put into a flight.
    signed: Arc<AtomicUsize>,
    refusals: mpsc::Receiver<String>,
}

impl SlowKey {
    fn start(handshake_timeout: Duration) -> Self {
        let (quick, slow) = (
            SigAlg::MLDSA44,
            "slhdsa-sha2-128s".parse::<SigAlg>().unwrap(),
        );
        let leaf = Template::server(["127.0.0.1".parse().unwrap()]);
        let pki = Hierarchy::generate(&leaf, quick, quick, quick).unwrap();
        let second = leaf.issue(PrivateKey::generate(slow).unwrap(), &pki.intermediate);
        let [client, slow_client] = [quick, slow].map(|alg| {
            let client = ClientConfig::builder(pki.trust_root()).peer_keys([alg.into()]);
            client.ticket_store(None).build().unwrap()
        });
        let (signed, (refused, refusals)) = (Arc::<AtomicUsize>::default(), mpsc::channel());
        let count = signed.clone();
        let config = ServerConfig::builder(pki.leaf)
            .identity(second.unwrap())
            .observer(move |sent| {
                if sent.kind == MessageType::CERTIFICATE_VERIFY
                    && sent.bytes.len() > slow.signature_len()
                {
                    count.fetch_add(1, Ordering::Relaxed);
                }
            });
        let server = Running::with(client, config.build().unwrap(), |server| {
            server
                .handshake_timeout(handshake_timeout)
                .on_event(move |event| {
                    if let Event::Refused(_, error) = event {
                        _ = refused.send(error.to_string());
                    }
                })
        });
        Self {
            server,
            slow_client,
            signed,
            refusals,
        }
    }

    /// Connections that have each asked for a slow signature: many more than there are cores.
    fn crowd(&self) -> Vec<TcpStream> {
        let client = Connection::client(&self.slow_client, "127.0.0.1".parse().unwrap());
        let hello = client.unwrap().take_outgoing();
        let cores = thread::available_parallelism().unwrap().get();
        let ask = |_| {
            let mut socket = self.server.connect();
            socket.write_all(&hello).unwrap();
            socket
        };
        (0..(20 * cores).min(200)).map(ask).collect()
    }

    #[track_caller]
    fn assert_refuses_unsigned(&self, count: usize, reason: &str) {
        for _ in 0..count {
            let refusal = self.refusals.recv_timeout(LONG).unwrap();
            assert!(refusal.contains(reason), "{refusal}");
        }
        assert!(self.signed.load(Ordering::Relaxed) < count / 2);
    }
}

#[test]
fn a_slow_key_holds_up_no_other_client_and_is_not_used_for_those_that_leave() {
    let mut slow = SlowKey::start(10 * LONG);
    let crowd = slow.crowd();
    assert_eq!(slow.server.get("/").0, 200);
    let count = crowd.len();
    // Most send more than a stream would hold before they leave.
    let records = [&[23, 3, 3, 0x20, 0][..], &[7; 0x2000]].concat().repeat(5);
    for (number, mut socket) in crowd.into_iter().enumerate() {
        _ = socket.write_all(&records[..records.len() * usize::from(number % 4 > 0)]);
    }
    slow.assert_refuses_unsigned(count, "");
    slow.server.client = slow.slow_client;
    assert_eq!(slow.server.get("/").0, 200);
    assert!((1..count / 2).contains(&slow.signed.load(Ordering::Relaxed)));
}

#[test]
fn a_slow_key_is_not_used_for_a_handshake_that_has_timed_out() {
    let slow = SlowKey::start(Duration::from_millis(50));
    let crowd = slow.crowd();
    slow.assert_refuses_unsigned(crowd.len(), "took over 50ms");
}

#[test]
fn garbage_gets_an_alert_and_the_server_goes_on() {
    let server = Running::start(|server| server);
    let (mut socket, mut answer) = (server.connect(), Vec::new());
    socket.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    socket.read_to_end(&mut answer).unwrap();
    assert_eq!(
        (answer, server.get("/").0),
        (vec![21, 3, 3, 0, 2, 2, 10], 200)
    );
}

#[test]
fn stopping_lets_an_open_request_finish() {
    let server = Running::start(|server| server);
    let mut stream = Stream::client(
        &server.client,
        "127.0.0.1".parse().unwrap(),
        server.connect(),
    )
    .unwrap();
    stream
        .write_all(b"GET /bytes/30000000 HTTP/1.1\r\nHost: test\r\n\r\n")
        .unwrap();
    stream.read_exact(&mut [0; 12]).unwrap();
    server.stop.send(()).unwrap();
    assert!(std::io::copy(&mut stream, &mut std::io::sink()).unwrap() > 30_000_000);
    server.thread.join().unwrap();
}

#[test]
fn a_refused_certificate_is_reported_as_itself() {
    let (server, other) = (
        Running::start(|server| server),
        Running::start(|server| server),
    );
    let error = Request::new(other.client, server.address.to_string().parse().unwrap())
        .get(&mut Vec::new())
        .unwrap_err();
    assert!(
        matches!(error, Error::Tls(kemlab_tls::Error::Certificate(_))),
        "{error}"
    );
}

#[test]
fn a_target_is_a_host_and_a_port_and_nothing_that_could_forge_a_header() {
    for (text, shown) in [
        ("a.test:1", "a.test:1"),
        ("HTTPS://A.test/x?y", "a.test:443"),
        ("[::1]:8/", "[::1]:8"),
    ] {
        assert_eq!(text.parse::<Target>().unwrap().to_string(), shown);
    }
    for text in [
        "",
        "http://a.test",
        "a.test:99999",
        "user@a.test:1",
        "a.test:1/x\r\nX: y",
        "a.test:1/x y",
    ] {
        assert!(text.parse::<Target>().is_err(), "{text:?}");
    }
}
