//! Whether a server resumes, which takes two whole handshakes by the ordinary client.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kemlab_crypto::{KeyKind, PublicKey};
use kemlab_pki::{Certificate, Check, Invalid, ServerName, TrustStore};
use kemlab_tls::scout::Hello;
use kemlab_tls::{ClientConfig, Connection, Mode, Ticket, TicketStore, Verifier};

use super::dialer::{Answer, Dialer, Reply};

use super::wire::{Fault, Wire};
use crate::endpoints::http_request;

/// The least wait for a ticket before a request is sent to draw one out.
const LEAST_PATIENCE: Duration = Duration::from_millis(100);

/// The newest ticket.
#[derive(Default)]
struct Kept(Mutex<Option<Ticket>>);

impl Kept {
    fn get(&self) -> MutexGuard<'_, Option<Ticket>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl TicketStore for Kept {
    fn insert(&self, _: &ServerName, ticket: Ticket) {
        *self.get() = Some(ticket);
    }

    /// It stays, since a connection that fails is made again.
    fn take(&self, _: &ServerName) -> Option<Ticket> {
        self.get().clone()
    }
}

/// Takes one leaf, whatever is wrong with it or with its chain.
struct Leaf(Certificate);

impl Verifier for Leaf {
    fn verify(&self, chain: &[Certificate], _: &Check<'_>) -> Result<PublicKey, Invalid> {
        match chain.first() == Some(&self.0) {
            true => self.0.public_key(),
            false => Err(Invalid::Refused("it is not the one from before".into())),
        }
    }
}

/// A client for a server whose leaf is known.
struct Pinned {
    config: ClientConfig,
    name: ServerName,
    ticket: Arc<Kept>,
}

impl Pinned {
    fn new(leaf: &Certificate, plain: &Hello, name: &ServerName) -> Result<Self, String> {
        let refusal = |why| format!("kemlab's client cannot take its leaf, as {why}");
        let (key, ticket) = (leaf.public_key().map_err(refusal)?, Arc::<Kept>::default());
        let config = ClientConfig::builder(TrustStore::new([]).map_err(refusal)?)
            .verifier(Leaf(leaf.clone()))
            .groups(plain.groups.clone())
            .peer_keys([key.algorithm()])
            // HTTP/1.1 goes first, for the request.
            .alpn(plain.alpn.iter().rev().cloned())
            .ticket_store(Some(ticket.clone()))
            .build()
            .map_err(|error| error.to_string())?;
        Ok(Self {
            config,
            name: name.clone(),
            ticket,
        })
    }

    fn shake_hands(&self, wire: &mut Wire) -> Result<Connection, Fault> {
        let mut connection = Connection::client(&self.config, self.name.clone())?;
        loop {
            wire.send(&connection.take_outgoing())?;
            if !connection.is_handshaking() {
                return Ok(connection);
            }
            receive(wire, &mut connection)?;
        }
    }

    /// Whether the server gives a ticket. Some send theirs only with their first data.
    fn fetch_ticket(&self, wire: &mut Wire) -> Result<bool, Fault> {
        let (start, deadline) = (Instant::now(), wire.deadline);
        let mut connection = self.shake_hands(wire)?;
        wire.deadline = deadline.min(Instant::now() + LEAST_PATIENCE.max(2 * start.elapsed()));
        let mut waited = self.await_ticket(wire, &mut connection);
        wire.deadline = deadline;
        if waited == Err(Fault::Silent) {
            connection.send(&http_request(&self.name.to_string(), "/"))?;
            wire.send(&connection.take_outgoing())?;
            waited = self.await_ticket(wire, &mut connection);
        }
        let has_served = !connection.received().is_empty();
        close(wire, connection);
        match waited {
            _ if self.ticket.get().is_some() => Ok(true),
            Err(fault) if fault != Fault::Silent && !has_served => Err(fault),
            _ => Ok(false),
        }
    }

    fn await_ticket(&self, wire: &mut Wire, connection: &mut Connection) -> Result<(), Fault> {
        while self.ticket.get().is_none() && !connection.peer_has_closed() {
            receive(wire, connection)?;
        }
        Ok(())
    }

    fn resume(&self, wire: &mut Wire) -> Result<bool, Fault> {
        let connection = self.shake_hands(wire)?;
        let is_resumed = connection
            .info()
            .is_some_and(|it| it.mode == Mode::Tls13Resumed);
        close(wire, connection);
        Ok(is_resumed)
    }
}

fn receive(wire: &mut Wire, connection: &mut Connection) -> Result<(), Fault> {
    let mut buffer = [0; 1 << 14];
    match wire.read(&mut buffer) {
        Ok(0) => Err(Fault::Closed),
        Ok(len) => Ok(connection.receive(&buffer[..len])?),
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// A server that keeps sessions may drop one that ends without `close_notify`.
fn close(wire: &mut Wire, mut connection: Connection) {
    connection.close();
    // The server may have closed first.
    let _ = wire.send(&connection.take_outgoing());
}

/// What became of the attempt to resume.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Resumption {
    Resumes,
    IgnoresTicket,
    NoTicket,
    OnlyKemtls,
    /// With the reason as a clause, unless it is that the probe has stopped.
    Unknown(Option<String>),
}

impl Resumption {
    pub(super) fn find(dialer: &mut Dialer, plain: &Hello, leaves: &[Answer]) -> Self {
        let is_kem = |leaf: &&Certificate| {
            leaf.info()
                .is_ok_and(|it| it.algorithm.kind() == KeyKind::Kem)
        };
        let all = leaves.iter().filter_map(|it| it.flight.chain.first());
        let clients =
            (all.filter(|leaf| !is_kem(leaf))).map(|leaf| Pinned::new(leaf, plain, &dialer.name));
        let client = match clients.min_by_key(Result::is_err) {
            Some(Ok(client)) => client,
            Some(Err(why)) => return Self::Unknown(Some(why)),
            None => return Self::OnlyKemtls,
        };
        let resumed = match dialer.confirmed(|wire| client.fetch_ticket(wire)) {
            Reply::Yes(true) => dialer.confirmed(|wire| client.resume(wire)),
            Reply::Yes(false) => return Self::NoTicket,
            Reply::No(_) if leaves.iter().any(|it| it.flight.asks_for_certificate) => {
                return Self::Unknown(Some("it demands a client certificate".into()));
            }
            failed => failed,
        };
        match resumed {
            Reply::Yes(true) => Self::Resumes,
            Reply::Yes(false) => Self::IgnoresTicket,
            Reply::No(fault) => Self::Unknown(Some(format!("a whole handshake fails, as {fault}"))),
            Reply::Unknown => Self::Unknown(None),
        }
    }

    pub(super) fn holds(&self) -> Option<bool> {
        (!matches!(self, Self::Unknown(_))).then(|| *self == Self::Resumes)
    }
}
