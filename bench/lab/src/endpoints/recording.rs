//! A real handshake in memory, as a script for the TCP model.

use std::time::Duration;

use kemlab_link::model::{Outcome, Script, Step};

use super::Stopwatch;
use super::pace::Work;
use super::peer::{Peer, Stage, Tally};
use super::testbed::Testbed;
use crate::results::{Times, millis};
use crate::{Error, Result};

/// A peer is fed a usual segment at a time, so that the model knows what work can start before a
/// flight has arrived whole.
const STEP_BYTES: usize = 1448;
/// A flight that would take more steps is fed in larger ones: the model keeps a time for each step
/// of each connection.
const MOST_STEPS: usize = 256;

/// A flight, and a step in it.
type Place = (usize, usize);

/// The first step after which each thing was true.
#[derive(Debug, Clone, Copy, Default)]
struct Marks {
    hello_read: Place,
    request_written: Option<Place>,
    client_done: Option<Place>,
    server_done: Option<Place>,
}

#[derive(Debug, Clone)]
pub(crate) struct Recording {
    pub(crate) work: Work,
    marks: Marks,
    /// The handshake's bytes from the client, and from the server.
    pub(super) sent: [Tally; 2],
    /// The CPU time of the client and of the server, until each had finished the handshake.
    pub(crate) cpu: [Duration; 2],
    /// The part of it that stand-ins have stated.
    pub(super) stated: [Duration; 2],
}

impl Recording {
    pub(crate) fn take(testbed: &Testbed) -> Result<Self> {
        let mut stopwatch = Stopwatch::new();
        let (client, opening_cpu) = stopwatch.time(|| testbed.client.start());
        let (server, server_cpu) = stopwatch.time(|| testbed.server());
        let mut peers: [Peer; 2] = [client?, server?];
        let mut script = Script {
            opening_cpu,
            flights: Vec::new(),
        };
        let (mut marks, mut cpu) = (Marks::default(), [opening_cpu, server_cpu]);
        let mut responding = Duration::ZERO;
        let mut stated = [stopwatch.take_stated(), Duration::ZERO];

        while !peers[0].stage().complete {
            let flight = script.flights.len();
            let (sender, receiver) = (flight % 2, 1 - flight % 2);
            let bytes = peers[sender].take_output();
            if bytes.is_empty() {
                return Err(Error::failed(
                    "the handshake stalled: neither side has anything to send",
                ));
            }
            let mut steps = Vec::new();
            for part in bytes.chunks(STEP_BYTES.max(bytes.len().div_ceil(MOST_STEPS))) {
                let handshaking = !peers[receiver].stage().handshake_done;
                let (received, time) = stopwatch.time(|| peers[receiver].receive(part));
                received?;
                if handshaking {
                    cpu[receiver] += time;
                }
                let (queued, data_time) = stopwatch.time(|| peers[receiver].queue_data());
                queued?;
                if receiver == 1 && marks.server_done.is_none() {
                    responding = data_time;
                }
                marks.note((flight, steps.len()), peers[0].stage(), peers[1].stage());
                steps.push(Step {
                    bytes: part.len(),
                    cpu: time + data_time,
                });
            }
            script.flights.push(steps);
            stated[receiver] += stopwatch.take_stated();
        }
        testbed.client.check(&peers[0])?;
        Ok(Self {
            work: Work {
                script,
                responding,
                burnt: stopwatch.burnt(),
            },
            marks,
            sent: peers.map(|peer| peer.sent()),
            cpu,
            stated,
        })
    }

    /// Its timers on devices whose computation takes so many times as long: the client's, and the server's.
    pub(crate) fn slowed(&self, slowdowns: [f64; 2]) -> Self {
        Self {
            work: self.work.slowed(slowdowns),
            ..*self
        }
    }

    /// The timers of this handshake, when its flights took the times in `outcome`.
    pub(crate) fn times(&self, outcome: &Outcome) -> Times {
        let end = outcome.flight_done(self.work.script.flights.len() - 1);
        let at =
            |place: Option<Place>| place.map_or(end, |(flight, step)| outcome.steps[flight][step]);
        let (flight, step) = self.marks.hello_read;
        let hello_arrived =
            outcome.steps[flight][step].saturating_sub(self.work.script.flights[flight][step].cpu);
        Times {
            connected_ms: millis(outcome.connected),
            client_sent_ms: millis(at(self.marks.request_written)),
            client_done_ms: millis(at(self.marks.client_done)),
            client_received_ms: millis(end),
            server_done_ms: Some(millis(
                at(self.marks.server_done).saturating_sub(hello_arrived + self.work.responding),
            )),
        }
    }
}

impl Marks {
    fn note(&mut self, place: Place, client: Stage, server: Stage) {
        if !server.answered {
            self.hello_read = (place.0, place.1 + 1);
        }
        for (mark, reached) in [
            (&mut self.request_written, client.data_written),
            (&mut self.client_done, client.handshake_done),
            (&mut self.server_done, server.handshake_done),
        ] {
            *mark = mark.or(reached.then_some(place));
        }
    }
}
