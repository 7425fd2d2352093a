//! Where the model is known to be off, or has not been held against the link.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::{CellResult, Engine, Results, Timer};
use crate::experiment::Start;

/// The most packets a second that the survey asks the relay to carry for long. It is a round
/// figure, a third of what the relay carries on a small virtual machine.
const RELAY_RATE: f64 = 30_000.0;
/// Of this time, 5 % is the 1.5 ms that the hosts are allowed.
const SHORT_MS: f64 = 30.0;

/// A reason to doubt what the model gives for one cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ModelDoubt {
    /// The time steps by a round trip with how soon the receiver's thread wakes, since Linux grows
    /// its buffer only for data that is read promptly.
    PromptReader,
    /// The whole time is so short that a host's own delays would show.
    ShortTime,
    /// Clients queue for the rate, and so depend on how they fall into step.
    Queue,
    /// Clients that share the rate would wait for the server's CPU too.
    BusyServer,
    /// A setting lies outside the range of the survey. The words say which.
    Unsurveyed(&'static str),
    /// Packets come so fast that the hosts' time for each would show.
    PacketRate,
}

impl fmt::Display for ModelDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PromptReader => f.write_str(
                "the time can change by a round trip or more with how soon a real host reads the data",
            ),
            Self::ShortTime => f.write_str(
                "a real host adds a millisecond or two, which shows in so short a time",
            ),
            Self::Queue => f.write_str(
                "its clients queue for the shared rate, and real ones may take their turns differently",
            ),
            Self::BusyServer => f.write_str(
                "its clients never wait for the server's CPU, though they would keep half a core busy",
            ),
            Self::Unsurveyed(what) => {
                write!(f, "it has not been checked against the link with {what}")
            }
            Self::PacketRate => {
                f.write_str("it counts none of the kernel's time for a packet, and with so many packets that time may show")
            }
        }
    }
}

impl Serialize for ModelDoubt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl CellResult {
    fn unsurveyed(&self) -> [(bool, ModelDoubt); 11] {
        let (it, reply) = (&self.cell.conditions, self.cell.handshake.response_bytes);
        let outside = [
            (it.rtt_ms < 1.0, "a round trip under 1 ms"),
            (it.rtt_ms > 4000.0, "a round trip over 4 s"),
            (
                it.rate_mbit.min(it.uplink.unwrap_or(1.0)) < 0.01,
                "a rate under 10 kbit/s",
            ),
            (it.rate_mbit > 1000.0, "a rate over 1 Gbit/s"),
            (it.mtu > 9000, "an MTU over 9000"),
            (it.initial_window > 200, "an initial window over 200"),
            (it.loss_percent > 10.0, "over 10 % loss"),
            (it.loss_burst > 10.0, "bursts of over 10 losses"),
            (
                it.jitter_ms > it.rtt_ms / 2.0,
                "jitter over half the round trip",
            ),
            (it.share > 40, "over 40 clients"),
            (reply > 20_000_000, "a reply over 20 MB"),
        ];
        outside.map(|(applies, what)| (applies, ModelDoubt::Unsurveyed(what)))
    }

    /// Whether a host that wakes a thread sooner or later than the model's gives another time.
    fn needs_a_prompt_reader(&self) -> bool {
        const WAKING_US: [u64; 5] = [0, 100, 200, 400, 800];
        /// Flights that Linux's first buffer holds with room to spare do not make it grow.
        const SMALL_FLIGHT: usize = 32 << 10;
        let (conditions, flights) = (&self.cell.conditions, &self.profile.flights);
        let largest = flights.iter().copied().max().unwrap_or(0);
        let segments = (largest / conditions.network().tcp.segment_bytes()) as f64;
        // A sender that meets losses or rivals never gets as fast as the receive window allows.
        let slowed = segments * conditions.loss_percent > 100.0 || conditions.share > 1;
        if largest <= SMALL_FLIGHT || slowed || self.cell.handshake.is_quic() {
            return false;
        }
        let time = |waking| {
            let outcome = conditions.replay(flights, |model| model.waking(waking))?;
            // The waking itself is no step.
            let done = outcome.flight_done(flights.len() - 1);
            Some(done.saturating_sub(waking * flights.len() as u32))
        };
        let times = Vec::from_iter(
            WAKING_US
                .map(Duration::from_micros)
                .into_iter()
                .flat_map(time),
        );
        let ends = times.iter().min().zip(times.iter().max());
        ends.is_some_and(|(&least, &most)| {
            most - least > (least / 20).max(Duration::from_micros(1500))
        })
    }

    /// The doubts that come of the cell's time and of what its clients ask of hosts and rate.
    fn doubts_of_pace(&self) -> [(bool, ModelDoubt); 4] {
        let (conditions, profile) = (&self.cell.conditions, &self.profile);
        let (clients, median) = (
            f64::from(conditions.share),
            self.times(Timer::ClientReceived).median(),
        );
        let bytes = clients * profile.flights.iter().map(|&it| it as f64).sum::<f64>();
        let up = profile
            .flights
            .iter()
            .step_by(2)
            .map(|&it| it as f64)
            .sum::<f64>();
        let wire_ms = conditions.transmission_ms(clients * up, bytes - clients * up);
        // Every second segment has an acknowledgement.
        let packets = 1.5 * bytes / conditions.network().tcp.segment_bytes() as f64;
        let backlog_ms = 1e3 * packets / RELAY_RATE - wire_ms;
        let server_ms = clients * profile.server_cpu_ms.unwrap_or(0.0);
        let shared = conditions.share > 1;
        // Clients in a convoy queue although the link is idle for most of the time.
        let queues_from = if conditions.start == Start::Together {
            0.15
        } else {
            0.8
        };
        [
            (backlog_ms > (0.1 * median).max(1.5), ModelDoubt::PacketRate),
            (median < SHORT_MS, ModelDoubt::ShortTime),
            (shared && wire_ms > queues_from * median, ModelDoubt::Queue),
            (shared && server_ms > 0.5 * median, ModelDoubt::BusyServer),
        ]
    }
}

impl Results {
    /// None unless the model carried the handshakes.
    pub(crate) fn model_doubts(&self, result: &CellResult) -> Vec<ModelDoubt> {
        if self.engine != Engine::Model {
            return Vec::new();
        }
        [(result.needs_a_prompt_reader(), ModelDoubt::PromptReader)]
            .into_iter()
            .chain(result.doubts_of_pace())
            .chain(result.unsurveyed())
            .filter_map(|(applies, doubt)| applies.then_some(doubt))
            .collect()
    }
}
