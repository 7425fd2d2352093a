//! How many handshakes on the link fit the limits of this process at once.

use kemlab_link::Headroom;

use crate::system;
use crate::threads::SMALL_STACK;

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
        Self {
            cores,
            headroom: Headroom::claim(),
            free_memory: system::free_memory(),
        }
    }

    /// How many handshakes of `bytes` fit, and the limit that says so. They get half of the
    /// memory and the threads, since they are not alone.
    pub(super) fn fits(&self, bytes: usize) -> (u64, &'static str) {
        let room = self.headroom;
        // A flight is held in the clear, as records, as output, and by the relay.
        let heap = 4 * bytes as u64 + (256 << 10);
        let files = room.files.map(|files| files.saturating_sub(SPARE_FILES));
        [
            (files, FILES, "the limit on open files (`ulimit -n`)"),
            (room.threads, 4, "the limit on threads (`ulimit -u`)"),
            (self.free_memory, 2 * heap, "the free memory"),
            (
                room.address_space,
                2 * (heap + 2 * SMALL_STACK as u64),
                "the limit on memory (`ulimit -v`)",
            ),
        ]
        .into_iter()
        .map(|(have, each, name)| (have.map_or(u64::MAX, |have| have / each), name))
        .min()
        .unwrap_or_default()
    }
}
