//! The configurations that an input's first byte selects.

use std::{
    cell::RefCell,
    collections::HashMap,
    rc::Rc,
    sync::{Arc, OnceLock},
};

use kemlab_tls::{
    CipherSuite, ClientConfig, Compression, ConfigBuilder, Connection, Mode, ServerConfig, Side,
    Staples, Ticket, TicketStore,
    crypto::KemAlg,
    pki::{Identity, ServerName},
};

use super::{end::End, log::Log, pki};

/// The low three bits choose a mode, and each other bit an option.
const MODES: [Mode; 5] = [
    Mode::Tls13,
    Mode::Tls13Cached,
    Mode::Tls13Resumed,
    Mode::Kemtls,
    Mode::KemtlsPdk,
];
const MUTUAL: u8 = 8;
/// The client's key share is for a group that the server lacks.
const RETRY: u8 = 16;
/// The chain that the client holds is no longer the server's.
const STALE: u8 = 32;
/// Hybrid keys and SHA-384, in place of the quickest algorithms.
const HYBRID: u8 = 64;
/// Both sides name trust anchors and have their chains in every form: the server is asked for a
/// landmark-relative certificate, and the client for a standalone one. Alone it leaves the chains
/// plain, where a change reaches their parsers. With [`STALE`] they are also compressed, the client's
/// by zlib and the server's by brotli.
const FORMS: u8 = 128;

/// Every mode, server-only and mutual, with each option by itself.
pub(super) fn choices() -> impl Iterator<Item = u8> {
    let modes = (0..MODES.len() as u8).flat_map(|mode| [mode, mode | MUTUAL]);
    let options = [0, RETRY, STALE, HYBRID, FORMS, FORMS | STALE];
    let all = modes.flat_map(move |mode| options.map(|option| mode | option));
    all.filter(|&choice| choice & (FORMS | STALE) != STALE || holds_chain(mode(choice)))
}

fn mode(choice: u8) -> Mode {
    MODES[usize::from(choice & 7) % MODES.len()]
}

fn holds_chain(mode: Mode) -> bool {
    matches!(mode, Mode::Tls13Cached | Mode::KemtlsPdk)
}

pub(super) struct Setup {
    pub(super) client: ClientConfig,
    pub(super) server: ServerConfig,
    suite: CipherSuite,
    /// Each of these has the client's first.
    identities: [Identity; 2],
    logs: [Arc<Log>; 2],
}

/// Keeps the first ticket for ever, so that no input depends on the one before.
#[derive(Default)]
struct OneTicket {
    ticket: OnceLock<Ticket>,
    resumes: bool,
}

impl TicketStore for OneTicket {
    fn insert(&self, _: &ServerName, ticket: Ticket) {
        _ = self.ticket.set(ticket);
    }

    fn take(&self, _: &ServerName) -> Option<Ticket> {
        self.ticket.get().filter(|_| self.resumes).cloned()
    }
}

impl Setup {
    pub(super) fn chosen_by(choice: u8) -> Rc<Self> {
        thread_local!(static MADE: RefCell<HashMap<u8, Rc<Setup>>> = RefCell::default());
        MADE.with_borrow_mut(|made| {
            let make = || Rc::new(Self::new(choice));
            made.entry(choice).or_insert_with(make).clone()
        })
    }

    fn new(choice: u8) -> Self {
        let (mode, has) = (mode(choice), |option| choice & option != 0);
        let (group, suite) = match has(HYBRID) {
            true => (KemAlg::X25519MLKEM768, CipherSuite::Aes256GcmSha384),
            false => (KemAlg::X25519, CipherSuite::Aes128GcmSha256),
        };
        let leaf = match (mode, has(HYBRID)) {
            (Mode::Kemtls | Mode::KemtlsPdk, true) => "p256_mlkem512",
            (Mode::Kemtls | Mode::KemtlsPdk, false) => "x25519",
            (_, true) => "ed25519_mldsa44",
            (_, false) => "ed25519",
        };
        let (identities, logs) = (
            [pki::client(leaf), pki::server(leaf)],
            <[Arc<Log>; 2]>::default(),
        );
        let tickets = OneTicket {
            resumes: mode == Mode::Tls13Resumed,
            ..OneTicket::default()
        };
        let mut client = common(ClientConfig::builder(pki::trust()), suite, &logs[0])
            .groups(
                has(RETRY)
                    .then_some(KemAlg::P256)
                    .into_iter()
                    .chain([group]),
            )
            // A recorded ServerHello could not echo a fresh session ID.
            .middlebox_compatibility(false)
            .request_staples(true)
            .ticket_store(Some(Arc::new(tickets)));
        let mut server = common(
            ServerConfig::builder(identities[1].clone()),
            suite,
            &logs[1],
        )
        .staples(Staples::new(Some(vec![1]), vec![vec![2]]))
        .tickets(1);
        if has(RETRY) {
            server = server.groups([group]);
        }
        if has(MUTUAL) {
            client = client.identity(identities[0].clone());
            server = server.require_client_certificate(pki::trust());
        }
        if has(FORMS) {
            let [user, site] = identities.each_ref().map(pki::forms);
            server = (site.0.into_iter()).fold(server, |it, form| it.identity(form));
            client = client.verifier(site.1);
            if has(MUTUAL) {
                client = (user.0.into_iter()).fold(client, |it, form| it.identity(form));
                server = server.verifier(user.1.with_stale_landmarks());
            }
        }
        if has(FORMS) && has(STALE) {
            client = client.compression([Compression::Zlib, Compression::Brotli]);
            server = server.compression([Compression::Brotli, Compression::Zlib]);
        }
        if holds_chain(mode) {
            let older = has(STALE).then(|| pki::server(leaf));
            client = client.server_chain(older.as_ref().unwrap_or(&identities[1]).chain());
        }
        let setup = Self {
            client: client.build().unwrap(),
            server: server.build().unwrap(),
            suite,
            identities,
            logs,
        };
        setup.fetch_ticket();
        setup
    }

    fn fetch_ticket(&self) {
        let [mut client, mut server] = self.connections();
        while !client.outgoing().is_empty() {
            server.receive(&client.take_outgoing()).unwrap();
            client.receive(&server.take_outgoing()).unwrap();
        }
    }

    pub(super) fn clear_logs(&self) {
        self.logs.iter().for_each(|log| log.clear());
    }

    fn connections(&self) -> [Connection; 2] {
        self.clear_logs();
        [
            Connection::client(&self.client, pki::name()).unwrap(),
            Connection::server(&self.server),
        ]
    }

    /// Fresh connections: that of `side`, and its peer. Earlier ones must not be used any more.
    pub(super) fn ends(&self, side: Side) -> [End; 2] {
        let [client, server] = self.connections();
        let mut ends = [(client, 0), (server, 1)].map(|(connection, at)| {
            let (log, identity) = (self.logs[at].clone(), self.identities[at].clone());
            End::new(
                connection,
                [Side::Client, Side::Server][at],
                self.suite,
                log,
                identity,
            )
        });
        if side == Side::Server {
            ends.reverse();
        }
        ends
    }
}

fn common<O>(builder: ConfigBuilder<O>, suite: CipherSuite, log: &Arc<Log>) -> ConfigBuilder<O> {
    log.attach(builder)
        .cipher_suites([suite])
        .alpn(["h2", "http/1.1"])
        .clock(pki::now)
}
