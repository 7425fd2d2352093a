//! A real handshake in memory, as a script for the TCP model.

use std::time::{Duration, Instant};

use kemlab_link::CpuWait;
use kemlab_link::model::{Outcome, Script, Step};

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
    /// What the server spent on its response in that step.
    after_server_done: Duration,
}

#[derive(Debug, Clone)]
pub(crate) struct Recording {
    pub(crate) script: Script,
    marks: Marks,
    /// The handshake's bytes from the client, and from the server.
    pub(crate) sent: [Tally; 2],
    /// The CPU time of the client and of the server, until each had finished the handshake.
    pub(crate) cpu: [Duration; 2],
}

/// Times work, less any time that the thread had to wait for a CPU.
pub(crate) struct Stopwatch(CpuWait);

impl Stopwatch {
    pub(crate) fn new() -> Self {
        Self(CpuWait::start())
    }

    pub(crate) fn time<T>(&mut self, work: impl FnOnce() -> T) -> (T, Duration) {
        self.0.lap();
        let start = Instant::now();
        let result = work();
        (result, start.elapsed().saturating_sub(self.0.lap()))
    }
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
                    marks.after_server_done = data_time;
                }
                marks.note((flight, steps.len()), peers[0].stage(), peers[1].stage());
                steps.push(Step {
                    bytes: part.len(),
                    cpu: time + data_time,
                });
            }
            script.flights.push(steps);
        }
        testbed.client.check(&peers[0])?;
        Ok(Self {
            script,
            marks,
            sent: peers.map(|peer| peer.sent()),
            cpu,
        })
    }

    /// The timers of this handshake, when its flights took the times in `outcome`.
    pub(crate) fn times(&self, outcome: &Outcome) -> Times {
        let end = outcome.flight_done(self.script.flights.len() - 1);
        let at =
            |place: Option<Place>| place.map_or(end, |(flight, step)| outcome.steps[flight][step]);
        let (flight, step) = self.marks.hello_read;
        let hello_arrived =
            outcome.steps[flight][step].saturating_sub(self.script.flights[flight][step].cpu);
        Times {
            connected_ms: millis(outcome.connected),
            client_sent_ms: millis(at(self.marks.request_written)),
            client_done_ms: millis(at(self.marks.client_done)),
            client_received_ms: millis(end),
            server_done_ms: Some(millis(
                at(self.marks.server_done)
                    .saturating_sub(hello_arrived + self.marks.after_server_done),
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
