//! The tickets that a client resumes with (RFC 8446, section 4.6.1).

use std::{
    collections::VecDeque,
    fmt,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use kemlab_crypto::{HashAlg, KeyAlg, Secret};
use kemlab_pki::{Certificate, ServerName};

use crate::{
    HandshakeInfo, Mode, Staples,
    hooks::Clock,
    key_schedule::{EarlySecret, ResumptionSecret},
    messages::NewSessionTicket,
};

const MAX_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// A longer ticket could leave no room for key shares in a ClientHello.
const MAX_TICKET_LEN: usize = 32 << 10;

/// Keeps tickets between connections.
pub trait TicketStore: Send + Sync {
    /// Keeps a ticket that `server` has issued.
    fn insert(&self, server: &ServerName, ticket: Ticket);

    /// Gives a ticket for `server`. One that is given out twice lets an observer link connections.
    fn take(&self, server: &ServerName) -> Option<Ticket>;
}

/// A session that can be resumed, with the server and under the configuration that it came from.
#[derive(Clone)]
pub struct Ticket(Arc<Session>);

struct Session {
    config_id: u64,
    server: ServerName,
    identity: Vec<u8>,
    hash: HashAlg,
    psk: Box<Secret>,
    received: SystemTime,
    lifetime: Duration,
    age_add: u32,
    mutual: bool,
    peer_chain: Vec<Certificate>,
    peer_key: Option<KeyAlg>,
    staples: Staples,
}

impl Ticket {
    pub(crate) fn identity(&self) -> &[u8] {
        &self.0.identity
    }

    pub(crate) fn hash(&self) -> HashAlg {
        self.0.hash
    }

    pub(crate) fn early_secret(&self) -> EarlySecret {
        EarlySecret::new(self.0.hash, self.0.psk.expose())
    }

    pub(crate) fn obfuscated_age(&self, now: SystemTime) -> u32 {
        let age = now.duration_since(self.0.received).unwrap_or_default();
        (age.as_millis() as u32).wrapping_add(self.0.age_add)
    }

    /// Fills in what the first handshake established.
    pub(crate) fn restore(&self, info: &mut HandshakeInfo) {
        (info.mode, info.mutual) = (Mode::Tls13Resumed, self.0.mutual);
        (info.peer_chain, info.peer_key) = (self.0.peer_chain.clone(), self.0.peer_key);
        info.staples.clone_from(&self.0.staples);
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ticket({}, redacted)", self.0.server)
    }
}

/// The tickets of one client configuration.
pub(crate) struct TicketKeeper {
    /// Tells this configuration's tickets from those that another one's checks stand behind.
    config_id: u64,
    store: Arc<dyn TicketStore>,
    clock: Arc<Clock>,
}

impl TicketKeeper {
    pub(crate) fn new(store: Arc<dyn TicketStore>, clock: Arc<Clock>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            config_id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            store,
            clock,
        }
    }

    /// Takes the next ticket from the store, and drops it if it has expired or is not for us.
    pub(crate) fn take_usable(&self, name: &ServerName) -> Option<Ticket> {
        self.store.take(name).filter(|Ticket(session)| {
            let age = (self.clock)()
                .duration_since(session.received)
                .unwrap_or_default();
            session.config_id == self.config_id && session.server == *name && age < session.lifetime
        })
    }
}

/// Turns one connection's NewSessionTicket messages into stored tickets.
pub(crate) struct TicketIntake {
    keeper: Arc<TicketKeeper>,
    secret: ResumptionSecret,
}

impl TicketIntake {
    pub(crate) fn new(keeper: Arc<TicketKeeper>, secret: ResumptionSecret) -> Self {
        Self { keeper, secret }
    }

    pub(crate) fn keep(&self, message: &NewSessionTicket<'_>, info: &HandshakeInfo) {
        let Some(server) = &info.server_name else {
            return;
        };
        if message.lifetime_secs == 0 || message.ticket.len() > MAX_TICKET_LEN {
            return;
        }
        let session = Session {
            config_id: self.keeper.config_id,
            server: server.clone(),
            identity: message.ticket.into(),
            hash: info.cipher_suite.hash(),
            psk: self.secret.psk(message.nonce),
            received: (self.keeper.clock)(),
            lifetime: Duration::from_secs(message.lifetime_secs.into()).min(MAX_LIFETIME),
            age_add: message.age_add,
            mutual: info.mutual,
            peer_chain: info.peer_chain.clone(),
            peer_key: info.peer_key,
            staples: info.staples.clone(),
        };
        self.keeper.store.insert(server, Ticket(Arc::new(session)));
    }
}

/// The default store: the newest tickets, each given out once.
#[derive(Default)]
pub(crate) struct MemoryTickets(Mutex<VecDeque<Ticket>>);

impl MemoryTickets {
    const CAPACITY: usize = 256;
    const PER_SERVER: usize = 8;
}

impl TicketStore for MemoryTickets {
    fn insert(&self, server: &ServerName, ticket: Ticket) {
        let mut tickets = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        tickets.push_front(ticket);
        let mut own = (0..tickets.len()).filter(|&at| tickets[at].0.server == *server);
        let oldest = own.nth(Self::PER_SERVER).unwrap_or(Self::CAPACITY);
        tickets.remove(oldest);
    }

    fn take(&self, server: &ServerName) -> Option<Ticket> {
        let mut tickets = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let newest = tickets
            .iter()
            .position(|ticket| ticket.0.server == *server)?;
        tickets.remove(newest)
    }
}
