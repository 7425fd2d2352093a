//! What one cell's handshakes ask of the CPU, and how long they take.

use std::sync::Arc;
use std::time::Duration;

use super::capacity::Capacity;
use crate::endpoints::Stack;
use crate::experiment::Cell;

/// What the kernel and the relay spend on a connection, and on a segment with its acknowledgement.
const CONNECTION_COST: Duration = Duration::from_micros(500);
const SEGMENT_COST: Duration = Duration::from_micros(35);
/// The share of the time that the relay, and that each core, is planned to be at work.
const UTILISATION: f64 = 0.25;
/// Where no limit on the process allows fewer.
const MOST_IN_FLIGHT: u64 = 600;

pub(super) struct Job {
    pub(super) cell: Cell,
    pub(super) stack: Arc<dyn Stack>,
}

impl Job {
    fn flights(&self) -> &[usize] {
        &self.stack.profile().flights
    }

    pub(super) fn is_shared(&self) -> bool {
        self.cell.conditions.share > 1
    }

    /// How many of its handshakes fit the limits of this process, and the limit that says so.
    fn fits(&self, capacity: &Capacity) -> (u64, &'static str) {
        capacity.fits(self.flights().iter().sum())
    }

    /// How many of its handshakes may be under way at once.
    pub(super) fn at_once(&self, capacity: &Capacity) -> u32 {
        self.fits(capacity).0.clamp(1, MOST_IN_FLIGHT) as u32
    }

    /// The pause after starting one of its handshakes.
    pub(super) fn pause(&self, cores: usize) -> Duration {
        let segment = self.cell.conditions.network().tcp.segment_bytes();
        let segments: usize = self.flights().iter().map(|it| it.div_ceil(segment)).sum();
        let work = self.stack.burnt() / cores.min(8) as u32;
        (CONNECTION_COST + SEGMENT_COST * segments as u32 + work).div_f64(UTILISATION)
    }

    /// How long one of its handshakes takes, by the model.
    pub(super) fn duration(&self) -> Duration {
        let times = self.stack.durations(&self.cell.conditions);
        let mean = times
            .iter()
            .sum::<Duration>()
            .checked_div(times.len() as u32);
        mean.unwrap_or(Duration::from_secs(120))
    }

    /// The share of the CPU budget that its back-to-back clients take.
    fn demand(&self, cores: usize) -> f64 {
        (self.pause(cores) * self.cell.conditions.share).div_duration_f64(self.duration())
    }

    /// The share of the CPU budget or of the room, whichever is more, that its clients take.
    pub(super) fn load(&self, capacity: &Capacity) -> f64 {
        let room = f64::from(self.cell.conditions.share) / f64::from(self.at_once(capacity));
        self.demand(capacity.cores).max(room)
    }

    /// Why it cannot run, or why its times would be those of the CPU and not of the network.
    pub(super) fn obstacle(&self, capacity: &Capacity) -> Option<String> {
        let ((fits, limit), cores) = (self.fits(capacity), capacity.cores);
        let Cell {
            handshake,
            conditions,
            ..
        } = &self.cell;
        if fits < conditions.share.into() {
            return Some(format!(
                "{limit} has room for {fits} handshakes at once of {handshake} at {conditions}; raise it or use --engine model"
            ));
        }
        (self.is_shared() && self.demand(cores) * UTILISATION > 0.9).then(|| {
            format!(
                "the clients of {handshake} at {conditions} need more CPU than {cores} cores have; lower --share or use --engine model"
            )
        })
    }

    /// The time of the whole run that `count` samples take up, and the least that they take.
    pub(super) fn estimate(&self, count: u32, capacity: &Capacity) -> (Duration, Duration) {
        if count == 0 {
            return Default::default();
        }
        let duration = self.duration();
        if self.is_shared() {
            let time = duration * (2 + count.div_ceil(self.cell.conditions.share));
            return (time.mul_f64(self.load(capacity).min(1.0)), time);
        }
        let each = (self.pause(capacity.cores)).max(duration / self.at_once(capacity));
        let in_turn = if self.stack.is_process() { count } else { 0 };
        (each * count, duration * in_turn)
    }
}
