//! Samples, what they add up to, and the folder that keeps them.

mod baseline;
mod calm;
mod comparison;
mod doubts;
mod folder;
mod merge;
mod opening;
mod overwrite;
pub(crate) mod profile;
mod quic;
mod ranges;
mod summary;
mod warnings;
mod windows;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use baseline::Baseline;
pub(crate) use comparison::{Alike, MOST_OF_A_TRIP};
pub use doubts::ModelDoubt;
pub(crate) use folder::Folder;
pub use merge::load;
pub use opening::OpenedWindow;
pub(crate) use opening::Openings;
pub use overwrite::refuse_overwrite;
pub(crate) use overwrite::refuse_results;
pub(crate) use profile::{Message, Profile, Reply};
pub use summary::{CellSummary, Overview};
pub use warnings::stand_in_warnings;
pub(crate) use warnings::{WHEN_IDLE, stray_drop_warning, tolerance_ms};
pub(crate) use windows::Passage;

use crate::Host;
pub use crate::experiment::metric::Timer;
use crate::experiment::{Cell, Reference, RunSettings};
use crate::stats::{self, Distribution};
use crate::words::words;

/// The version of the JSON output and of a results folder.
pub const FORMAT_VERSION: u32 = 1;

/// The JSON of a struct, with that version as its first field.
pub fn versioned(fields: impl Serialize) -> serde_json::Value {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        fields: T,
    }
    serde_json::json!(Versioned {
        version: FORMAT_VERSION,
        fields
    })
}

words! {
    /// What carried the handshakes.
    Engine {
        /// The kernel's TCP or UDP across the emulated link.
        Link = "link",
        /// A real handshake in memory, its measured CPU time, and simulated TCP or quinn in virtual time.
        Model = "model",
        /// A real network, to a server on another host.
        Remote = "remote",
    }
}

/// The timers of one handshake that succeeded; see [`Timer`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Times {
    pub(crate) connected_ms: f32,
    pub(crate) client_sent_ms: f32,
    pub(crate) client_done_ms: f32,
    pub(crate) client_received_ms: f32,
    /// Unknown when the server is another process.
    pub(crate) server_done_ms: Option<f32>,
}

pub(crate) fn millis(duration: Duration) -> f32 {
    stats::round(duration.as_secs_f64() * 1e3) as f32
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Times(Times),
    Failure(Box<str>),
}

impl Outcome {
    pub(crate) const TIMEOUT: &str = "timeout";
}

impl From<crate::Result<Times>> for Outcome {
    fn from(times: crate::Result<Times>) -> Self {
        times.map_or_else(|error| Self::Failure(error.to_string().into()), Self::Times)
    }
}

/// One handshake.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub(crate) index: u32,
    #[serde(flatten)]
    pub(crate) outcome: Outcome,
    /// The longest that the relay held one of its packets beyond the due time.
    pub(crate) relay_late_ms: f32,
    /// How long its client and server were ready to run but had no CPU.
    pub(crate) cpu_wait_ms: f32,
}

impl Sample {
    pub(crate) fn undisturbed(index: u32, outcome: Outcome) -> Self {
        Self {
            index,
            outcome,
            relay_late_ms: 0.0,
            cpu_wait_ms: 0.0,
        }
    }

    /// Its number in its cell. Samples with one number met the same losses.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// Why the handshake failed, if it did.
    pub fn failure(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::Failure(cause) => Some(cause),
            Outcome::Times(_) => None,
        }
    }

    /// The longest that the link held one of its packets beyond the due time, in milliseconds.
    pub fn relay_late_ms(&self) -> f64 {
        self.relay_late_ms.into()
    }

    /// How long its client and server were ready to run but had no CPU, in milliseconds.
    pub fn cpu_wait_ms(&self) -> f64 {
        self.cpu_wait_ms.into()
    }

    /// One timer in milliseconds, if it is known. A failure's are all infinite.
    pub fn time(&self, timer: Timer) -> Option<f64> {
        let Outcome::Times(times) = &self.outcome else {
            return Some(f64::INFINITY);
        };
        let time = match timer {
            Timer::Connected => times.connected_ms,
            Timer::ClientSent => times.client_sent_ms,
            Timer::ClientDone => times.client_done_ms,
            Timer::ClientReceived => times.client_received_ms,
            Timer::ServerDone => times.server_done_ms?,
        };
        Some(time.into())
    }
}

/// One packet of a cell's first handshake, for the report's timeline.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct PacketTrace {
    pub(crate) from_client: bool,
    pub(crate) sent_ms: f32,
    pub(crate) arrived_ms: Option<f32>,
    pub(crate) payload: usize,
}

impl PacketTrace {
    /// A large response would add thousands of packets that say nothing of the handshake.
    pub(crate) const MOST: usize = 300;

    pub(crate) fn of(packets: &[kemlab_link::Packet]) -> Vec<Self> {
        let trace = |packet: &kemlab_link::Packet| Self {
            from_client: packet.from == kemlab_link::Side::Client,
            sent_ms: millis(packet.sent),
            arrived_ms: packet.arrived.map(millis),
            payload: packet.payload,
        };
        packets.iter().take(Self::MOST).map(trace).collect()
    }
}

/// A cell and its samples.
#[derive(Debug, Clone)]
pub struct CellResult {
    /// The cell.
    pub cell: Cell,
    /// Its handshake's bytes and CPU time.
    pub profile: Profile,
    pub(crate) wanted: u32,
    pub(crate) samples: Vec<Sample>,
    pub(crate) timeline: Vec<PacketTrace>,
}

impl CellResult {
    pub(crate) fn empty(cell: Cell, profile: Profile, wanted: u32) -> Self {
        Self {
            cell,
            profile,
            wanted,
            samples: Vec::new(),
            timeline: Vec::new(),
        }
    }

    /// Its samples, in the order in which they ended.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// One timer of every sample, in milliseconds.
    pub fn times(&self, timer: Timer) -> Distribution {
        self.samples
            .iter()
            .filter_map(|sample| sample.time(timer))
            .collect()
    }

    /// The same, counted from when TCP was up.
    pub(crate) fn times_after_connect(&self, timer: Timer) -> Distribution {
        let after = |sample: &Sample| {
            let (time, connected) = (sample.time(timer)?, sample.time(Timer::Connected)?);
            Some(if time.is_finite() {
                time - connected
            } else {
                time
            })
        };
        self.samples.iter().filter_map(after).collect()
    }

    /// Each sample's time less that of the sample of `other` that met the same losses. A failure
    /// counts as `timeout`.
    pub(crate) fn paired_with(&self, other: &Self, timer: Timer, timeout: f64) -> Distribution {
        let time = |sample: &Sample| Some((sample.index, sample.time(timer)?.min(timeout)));
        let theirs: HashMap<_, _> = other.samples.iter().filter_map(time).collect();
        let less = |(index, ours)| Some(ours - theirs.get(&index)?);
        self.samples
            .iter()
            .filter_map(time)
            .filter_map(less)
            .collect()
    }

    pub(crate) fn is_dead(&self) -> bool {
        self.failures() == self.samples.len()
    }

    /// The CPU time of both sides.
    pub(crate) fn cpu_ms(&self) -> f64 {
        self.profile.client_cpu_ms + self.profile.server_cpu_ms.unwrap_or(0.0)
    }

    /// How many handshakes failed or timed out.
    pub fn failures(&self) -> usize {
        self.samples.iter().filter_map(Sample::failure).count()
    }
}

/// What one host measured of one experiment.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Results {
    /// The experiment's name.
    pub name: String,
    /// The machine.
    pub host: Host,
    /// What carried the handshakes.
    pub engine: Engine,
    /// What held for the whole run.
    pub settings: RunSettings,
    /// The cells that have samples.
    pub cells: Vec<CellResult>,
    /// The cell that others with its network and reply are compared with; if none, the first of them.
    pub baseline: Option<Baseline>,
    /// Packets that the link dropped though its loss pattern did not say so.
    pub stray_drops: u64,
    /// What the folders that these were read from lack, and what was left out of them.
    pub(crate) omissions: Vec<String>,
    /// Why some of the plan's cells are not among these: each is something that a server lacks.
    pub left_out: Vec<String>,
    pub(crate) reference: Option<Arc<Reference>>,
}

impl Results {
    pub(crate) fn empty(name: String, host: Host, engine: Engine, settings: RunSettings) -> Self {
        Self {
            name,
            host,
            engine,
            settings,
            cells: Vec::new(),
            baseline: None,
            stray_drops: 0,
            omissions: Vec::new(),
            left_out: Vec::new(),
            reference: None,
        }
    }
}
