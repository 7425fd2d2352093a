//! A server in another process, as our client finds it.

use std::io;
use std::net::TcpStream;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use kemlab_link::Side;
use kemlab_tls::HandshakeInfo;

use super::pace::{Pace, Work};
use super::socket::{cause, run_client};
use super::transcript::Transcript;
use super::{Client, Counted};
use crate::experiment::Conditions;
use crate::results::{Profile, Reply, Times};
use crate::{Error, Result};

/// The client's CPU time is the median of at least and at most so many handshakes. Each takes round
/// trips, so those beyond the least are made only while there is time.
const TIMED: RangeInclusive<usize> = 3..=15;
const TIMING_TIME: Duration = Duration::from_millis(250);

/// How to reach the server for handshakes that are not samples.
#[derive(Clone, Copy)]
pub(super) struct Reach<'a> {
    pub(super) connect: &'a dyn Fn(Instant) -> io::Result<TcpStream>,
    pub(super) timeout: Duration,
}

impl Reach<'_> {
    pub(super) fn count(&self, client: &Client) -> Result<Counted> {
        let stream = (self.connect)(Instant::now() + self.timeout).map_err(cause)?;
        Counted::take(client, stream, self.timeout)
    }

    /// `client`, with a ticket if it is to resume.
    pub(super) fn primed(&self, client: Client) -> Result<Client> {
        if client.handshake.resume {
            // A resumed handshake has no certificates, so only this one shows who has authenticated.
            client.check_mutual(self.count(&client)?.peer.info())?;
        }
        Ok(client)
    }

    /// One handshake whose messages are kept. It fails unless the server does as it is asked.
    pub(super) fn visit(&self, client: Client) -> Result<Visit, Failed> {
        let (client, transcript) = (client.expecting(None), Transcript::default());
        let counted = self
            .primed(client.observed(&transcript)?)
            .and_then(|observed| {
                transcript.clear();
                self.count(&observed)
            });
        let counted = counted.map_err(|error| Failed {
            error,
            is_at_hello: !transcript.has_server_hello(),
        })?;
        Ok(Visit {
            info: client.check(&counted.peer)?.clone(),
            reply: counted.peer.reply().cloned().unwrap_or_default(),
            client,
            transcript,
            counted,
        })
    }

    /// The handshake of median CPU time, among some after the first. That one also seeds the random
    /// generator and expands keys, which can take a hundred times as long as a handshake.
    fn typical(&self, client: &Client) -> Result<Counted> {
        let (client, start, mut tries) =
            (self.primed(client.brief()?)?, Instant::now(), Vec::new());
        while tries.len() < *TIMED.start()
            || (tries.len() < *TIMED.end() && start.elapsed() < TIMING_TIME)
        {
            tries.push(self.count(&client));
        }
        // A server that fails now and then is still worth measuring.
        tries.sort_by_key(|counted| counted.as_ref().map_or(Duration::MAX, |it| it.cpu));
        let succeeded = tries.iter().flatten().count();
        tries.swap_remove(succeeded / 2)
    }

    /// Makes a few more handshakes, for the client's CPU time.
    pub(super) fn survey(&self, visit: Visit) -> Result<Outside> {
        let (first, typical) = (visit.counted, self.typical(&visit.client)?);
        let cpu_ms = (typical.cpu.as_secs_f64() * 1e3, None);
        let mut profile =
            (visit.transcript).profile(&visit.client, first.sent, first.work.flights(), cpu_ms)?;
        // Only the first has had the whole response.
        let mut work = typical.work;
        work.script.flights.pop();
        work.script
            .flights
            .extend(first.work.script.flights.last().cloned());
        let client = visit.client.expecting(Some(visit.reply.status));
        profile.reply = Some(visit.reply);
        Ok(Outside {
            client,
            profile,
            work,
        })
    }
}

pub(super) struct Failed {
    pub(super) error: Error,
    /// Whether the server has not even answered the ClientHello.
    pub(super) is_at_hello: bool,
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        let is_at_hello = false;
        Self { error, is_at_hello }
    }
}

/// A first handshake.
pub(super) struct Visit {
    pub(super) info: HandshakeInfo,
    pub(super) reply: Reply,
    client: Client,
    transcript: Transcript,
    counted: Counted,
}

impl Visit {
    /// Fails unless the response has `bytes`, or any length if that is 0.
    pub(super) fn check_length(&self, bytes: u32) -> Result<(), String> {
        let Reply {
            status, bytes: got, ..
        } = self.reply;
        match bytes as usize {
            0 => Ok(()),
            bytes if (status, got) == (200, bytes) => Ok(()),
            bytes => Err(format!(
                "it answers {} with status {status} and {got} bytes, not {bytes}",
                self.client.request().path()
            )),
        }
    }
}

/// A handshake as the server turned out to make it.
pub(crate) struct Outside {
    pub(crate) client: Client,
    pub(crate) profile: Profile,
    pub(crate) work: Work,
}

impl Outside {
    /// With the client's times scaled to a handshake of `client_cpu_ms`.
    pub(super) fn timed_as(mut self, client_cpu_ms: f64) -> Self {
        let measured = self.profile.client_cpu_ms.max(1e-3);
        self.work = self.work.slowed([client_cpu_ms / measured, 1.0]);
        self.profile.client_cpu_ms = client_cpu_ms;
        self
    }

    /// One sample, by `client` or one like it.
    pub(crate) fn sample(
        &self,
        client: &Client,
        conditions: &Conditions,
        connect: impl FnOnce() -> io::Result<TcpStream>,
        deadline: Instant,
    ) -> Result<Times> {
        let pace = Pace::new(&self.work, Side::Client, conditions.slowdowns(), false);
        run_client(connect, client, pace, deadline)
    }
}
