//! How many handshakes on the link fit the limits of this process at once.

use kemlab_link::Headroom;

use super::Job;
use crate::host::proc_field;

/// The stack of each end of a handshake, which is Rust's usual one. Classic McEliece needs more,
/// and finds it for itself.
pub(super) const STACK_BYTES: usize = 2 << 20;
/// A client's socket and its copy, the listener, the server's socket, and each end's CPU waits.
const FILES: u64 = 6;
/// For the results folder, the capture and the key log.
const SPARE_FILES: u64 = 16;

#[derive(Debug, Clone, Copy)]
pub(super) struct Capacity {
    pub(super) cores: usize,
    headroom: Headroom,
    free_memory: Option<u64>,
}

impl Capacity {
    pub(super) fn claim(cores: usize) -> Self {
        let kibibytes = proc_field("/proc/meminfo", "MemAvailable")
            .and_then(|text| text.trim_end_matches(" kB").parse::<u64>().ok());
        Self {
            cores,
            headroom: Headroom::claim(),
            free_memory: kibibytes.map(|count| count << 10),
        }
    }

    /// How many of this job's handshakes fit, and the limit that says so. They get half of the
    /// memory and the threads, since they are not alone.
    pub(super) fn fits(&self, job: &Job) -> (u64, &'static str) {
        let (room, script) = (self.headroom, &job.prepared.typical().script);
        let bytes: usize = (0..script.flights.len())
            .map(|flight| script.flight_bytes(flight))
            .sum();
        // A flight is held in the clear, as records, as output, and by the relay.
        let heap = 4 * bytes as u64 + (256 << 10);
        let files = room.files.map(|files| files.saturating_sub(SPARE_FILES));
        [
            (files, FILES, "the limit on open files (`ulimit -n`)"),
            (room.threads, 4, "the limit on threads (`ulimit -u`)"),
            (self.free_memory, 2 * heap, "the free memory"),
            (
                room.address_space,
                2 * (heap + 2 * STACK_BYTES as u64),
                "the limit on memory (`ulimit -v`)",
            ),
        ]
        .into_iter()
        .map(|(have, each, name)| (have.map_or(u64::MAX, |have| have / each), name))
        .min()
        .unwrap_or_default()
    }
}
