//! Makes a probe's connections, and tells a server's "no" from a server that has stopped answering.

use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use kemlab_pki::ServerName;
use kemlab_tls::scout::{Flight, Hello, Scout};

use super::MAX_CONNECTIONS;
use super::wire::{Fault, Wire};
use crate::endpoints::{cause, connect, read_record};
use crate::{Remote, Result};

/// Between the halves of a split hello: long enough that the server reads the first alone.
const PAUSE: Duration = Duration::from_millis(40);

/// How a hello is sent, and how much of the answer is read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Whole,
    /// Only until the server has named its key exchange.
    UpToGroup,
    /// As `Whole`, with the hello in two TCP segments.
    Split,
}

/// A server's answer to a hello.
#[derive(Debug, Clone)]
pub(super) struct Answer {
    pub(super) flight: Flight,
    /// Of the records since the last hello.
    pub(super) bytes: usize,
}

/// What came of a question.
pub(super) enum Reply<T = Answer> {
    Yes(T),
    No(Fault),
    /// The probe has stopped, for the reason in [`Dialer::stopped`].
    Unknown,
}

pub(super) struct Dialer {
    pub(super) address: SocketAddr,
    pub(super) name: ServerName,
    timeout: Duration,
    /// The connection that found the address, until it is used.
    first: Option<TcpStream>,
    pub(super) connections: usize,
    /// A hello that the server has answered.
    pub(super) control: Option<Hello>,
    /// Why no more connections are made, as a clause.
    pub(super) stopped: Option<String>,
    /// Whether the server has come to refuse even the control, so that no refusal can be believed.
    pub(super) refuses_all: bool,
}

impl Dialer {
    pub(super) fn open(remote: &Remote, timeout: Duration) -> Result<Self> {
        let (first, address) = remote.first_connection(timeout)?;
        Ok(Self {
            address,
            name: remote.name.clone(),
            timeout,
            first: Some(first),
            connections: 1,
            control: None,
            stopped: None,
            refuses_all: false,
        })
    }

    fn dial(&mut self) -> Option<Wire> {
        let deadline = Instant::now() + self.timeout;
        if let Some(first) = self.first.take() {
            return Some(Wire::new(first, deadline));
        }
        if self.connections == MAX_CONNECTIONS {
            let why = || "that is the most that it makes".into();
            self.stopped.get_or_insert_with(why);
        }
        if self.stopped.is_some() {
            return None;
        }
        let connected = connect(self.address, deadline).map_err(cause);
        self.connections += usize::from(connected.is_ok());
        self.stopped = (connected.as_ref().err())
            .map(|error| format!("the server accepted no more ({error})"));
        connected.ok().map(|stream| Wire::new(stream, deadline))
    }

    /// Runs `talk` on one connection.
    fn once<T>(&mut self, talk: impl FnOnce(&mut Wire) -> Result<T, Fault>) -> Reply<T> {
        match self.dial().map(|mut wire| talk(&mut wire)) {
            Some(Ok(answer)) => Reply::Yes(answer),
            Some(Err(fault)) => Reply::No(fault),
            None => Reply::Unknown,
        }
    }

    /// Sends `hello` once, and takes a failure at its word.
    pub(super) fn try_hello(&mut self, hello: &Hello, manner: Manner) -> Reply {
        let name = self.name.clone();
        self.once(|wire| scout(wire, Scout::new(hello, name)?, manner))
    }

    /// Runs `talk`. A failure may be an overloaded server's, so it counts only if it comes again, and
    /// the server then still answers the control. Silence is not waited for twice.
    pub(super) fn confirmed<T>(
        &mut self,
        talk: impl Fn(&mut Wire) -> Result<T, Fault>,
    ) -> Reply<T> {
        let reply = match self.once(&talk) {
            Reply::No(fault) if fault != Fault::Silent => self.once(&talk),
            reply => reply,
        };
        match reply {
            Reply::No(_) if !self.still_answers() => Reply::Unknown,
            reply => reply,
        }
    }

    /// Sends a hello that the server ought to answer, and makes sure of a failure.
    pub(super) fn ask(&mut self, hello: &Hello, manner: Manner) -> Reply {
        let name = self.name.clone();
        self.confirmed(|wire| scout(wire, Scout::new(hello, name.clone())?, manner))
    }

    /// Sends a hello that the server may well refuse. It gives `Yes(None)` for a plain refusal.
    pub(super) fn offer(&mut self, hello: &Hello, manner: Manner) -> Reply<Option<Answer>> {
        let name = self.name.clone();
        self.confirmed(
            |wire| match scout(wire, Scout::new(hello, name.clone())?, manner) {
                Err(fault) if fault.is_refusal() => Ok(None),
                answer => answer.map(Some),
            },
        )
    }

    fn still_answers(&mut self) -> bool {
        let Some(control) = self.control.clone() else {
            return false;
        };
        if let Reply::No(fault) = self.try_hello(&control, Manner::Whole) {
            self.refuses_all = fault.is_refusal();
            self.stopped = Some(format!(
                "the server failed a hello that it had answered before ({fault})"
            ));
        }
        self.stopped.is_none()
    }
}

fn scout(wire: &mut Wire, mut scout: Scout, manner: Manner) -> Result<Answer, Fault> {
    let hello = scout.take_outgoing();
    let mut rest = &hello[..];
    if manner == Manner::Split {
        let half;
        (half, rest) = rest.split_at(rest.len() / 2);
        wire.send(half)?;
        thread::sleep(PAUSE);
    }
    wire.send(rest)?;
    let (mut bytes, mut is_first) = (0, true);
    // A record at a time, so that what follows the flight is not counted with it.
    loop {
        let record = read_record(&mut *wire)?;
        if is_first && !matches!(record[..], [20..=23, 3, ..]) {
            return Err(Fault::NotTls(record));
        }
        // A server that retries sends its ChangeCipherSpec with the HelloRetryRequest.
        let follows_retry = bytes == 0 && record[0] == 20;
        (bytes, is_first) = (bytes + if follows_retry { 0 } else { record.len() }, false);
        scout.receive(&record)?;
        let flight = scout.flight();
        if flight.is_over || (manner == Manner::UpToGroup && flight.group.is_some()) {
            return Ok(Answer { flight, bytes });
        }
        let second_hello = scout.take_outgoing();
        if !second_hello.is_empty() {
            wire.send(&second_hello)?;
            bytes = 0;
        }
    }
}
