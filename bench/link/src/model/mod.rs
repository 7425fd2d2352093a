//! Linux's TCP, simulated packet by packet.
//!
//! The model has the SYN timeout, slow start with HyStart, CUBIC and Reno, delayed
//! acknowledgements, SACK with RACK loss detection, proportional rate reduction, tail-loss probes,
//! the retransmission timeout and its undoing, and buffers that grow as Linux's do, on the kernel's
//! coarse timers. It has no pacing, so no BBR (it takes that for CUBIC).
//!
//! It also runs any two [`Host`](crate::Host)s, with nothing between them but the network.

mod connection;
mod datagrams;
mod endpoint;
mod opening;
mod receive;
mod segment;
mod send;
mod sharing;
mod timers;

use std::time::Duration;

use crate::{Bottleneck, Network, Packet};
use connection::Connection;
use sharing::Conversation;

/// Part of a flight, and the work that its receiver does once it has that part.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    /// The length of the part. It must not be zero.
    pub bytes: usize,
    /// The receiver's CPU time.
    pub cpu: Duration,
}

/// A conversation in which the two ends take turns, the client first. Each writes its flight in
/// one call, when it has worked through the one before.
#[derive(Debug, Clone, Default)]
pub struct Script {
    /// The client's CPU time between connecting and its first flight.
    pub opening_cpu: Duration,
    /// The flights, each of at least one step.
    pub flights: Vec<Vec<Step>>,
}

impl Script {
    /// Flights of these sizes that take no CPU time.
    pub fn of_sizes(sizes: &[usize]) -> Self {
        let flights = sizes
            .iter()
            .map(|&bytes| {
                vec![Step {
                    bytes,
                    cpu: Duration::ZERO,
                }]
            })
            .collect();
        Self {
            opening_cpu: Duration::ZERO,
            flights,
        }
    }

    /// The length of a flight.
    pub fn flight_bytes(&self, flight: usize) -> usize {
        self.flights[flight].iter().map(|step| step.bytes).sum()
    }
}

/// When things happened in one conversation, counted from the call to `connect`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// When TCP was up at the client.
    pub connected: Duration,
    /// When each step of each flight had been received and worked through.
    pub steps: Vec<Vec<Duration>>,
    /// The packets, after [`Model::capturing`].
    pub capture: Vec<Packet>,
}

impl Outcome {
    /// When the receiver of a flight had worked through it, and so wrote the next.
    pub fn flight_done(&self, flight: usize) -> Duration {
        self.steps[flight].last().copied().unwrap_or_default()
    }
}

/// The simulator for one network.
#[derive(Debug, Clone)]
pub struct Model {
    network: Network,
    syn_linear_timeouts: u8,
    timeout: Duration,
    tick: Duration,
    waking: Duration,
    capture: bool,
    together: bool,
}

impl Model {
    /// A model of `network` with this kernel's timer tick, or one of 4 ms on other systems.
    pub fn new(network: &Network) -> Self {
        Self {
            network: *network,
            syn_linear_timeouts: 4,
            timeout: Duration::from_secs(120),
            tick: crate::platform::tick().unwrap_or(Duration::from_millis(4)),
            waking: Duration::from_micros(100),
            capture: false,
            together: false,
        }
    }

    /// As for [`Link::open`](crate::Link::open); 4 unless set.
    pub fn syn_linear_timeouts(self, syn_linear_timeouts: u8) -> Self {
        Self {
            syn_linear_timeouts,
            ..self
        }
    }

    /// How long a conversation may take; two minutes unless set.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long an idle application takes to wake for data that has come. Unless set it is
    /// 0.1 ms, about the median in a virtual machine.
    pub fn waking(self, waking: Duration) -> Self {
        Self { waking, ..self }
    }

    /// Keeps each conversation's packets.
    pub fn capturing(self) -> Self {
        Self {
            capture: true,
            ..self
        }
    }

    /// Whether the clients of [`Model::run_shared`] start at one moment, and not evenly spread.
    pub fn starting_together(self, together: bool) -> Self {
        Self { together, ..self }
    }

    /// One conversation alone on the network, or `None` if it timed out.
    pub fn run(&self, script: &Script, seed: u64) -> Option<Outcome> {
        let mut connection =
            Connection::new(self, script, seed, Bottleneck::default(), Duration::ZERO);
        while connection.advance() {}
        connection.outcome()
    }

    /// `count` conversations of `clients` clients that share the rate, each starting its next as
    /// soon as its last has ended. They are taken after each client's first,
    /// and while all the clients are still at work.
    pub fn run_shared(
        &self,
        script: &Script,
        seed: u64,
        clients: usize,
        count: usize,
    ) -> Vec<Option<Outcome>> {
        let start = |seed, bottleneck, at| Connection::new(self, script, seed, bottleneck, at);
        let round_trips = 1 + script.flights.len() as u32 / 2;
        self.in_turns(
            seed,
            (clients, count),
            round_trips,
            start,
            Connection::outcome,
        )
    }
}
