//! The send buffer. It holds what is unsent or unacknowledged, so on a long, fast path its limit
//! is the most that can be in flight.

use std::time::Duration;

use crate::buffers::MOST_SEND_BUFFER;

/// The kernel's memory for a batch of segments, beside their data.
pub(super) const BATCH_MEMORY: usize = 960;
/// The kernel takes a write in pieces of this size.
const PIECE: usize = 64 << 10;
/// A round figure for how fast it does that and sends them on: a gigabyte a second.
const TIME_FOR_A_BYTE: Duration = Duration::from_nanos(1);

#[derive(Debug)]
pub(super) struct SendBuffer {
    segment: usize,
    size: usize,
    used: usize,
    /// Bytes in the buffer that have not been sent, and bytes that the writer still holds.
    pub(super) unsent: usize,
    waiting: usize,
    /// Until then the writer is still at work, and takes any room that comes free.
    awake_until: Duration,
}

impl SendBuffer {
    pub(super) fn new(segment: usize, window: usize) -> Self {
        let mut buffer = Self {
            segment,
            size: 0,
            used: 0,
            unsent: 0,
            waiting: 0,
            awake_until: Duration::ZERO,
        };
        buffer.fit(window);
        buffer
    }

    /// Linux makes room for two windows, reckoning each segment's memory generously.
    fn fit(&mut self, window: usize) {
        let each = (self.segment + 650).next_power_of_two() + 256;
        self.size = self
            .size
            .max(2 * window.max(10) * each)
            .min(MOST_SEND_BUFFER);
    }

    pub(super) fn blocks_writer(&self) -> bool {
        self.waiting > 0
    }

    pub(super) fn write(&mut self, bytes: usize, now: Duration) {
        self.waiting += bytes;
        let piece = (PIECE / self.segment).max(1) * self.segment;
        let room = self.size.saturating_sub(self.used).next_multiple_of(piece);
        let taken = self.waiting.min(room);
        self.waiting -= taken;
        self.unsent += taken;
        self.used += taken;
        self.awake_until = self.awake_until.max(now) + TIME_FOR_A_BYTE * taken as u32;
    }

    /// A batch of `bytes` is sent, and stays until it is acknowledged.
    pub(super) fn send(&mut self, bytes: usize) {
        self.unsent -= bytes;
        self.used += BATCH_MEMORY;
    }

    /// A blocked writer is woken only when a third of the buffer is free.
    pub(super) fn free(&mut self, memory: usize, window: usize, now: Duration) {
        self.used -= memory;
        if self.blocks_writer() {
            self.fit(window);
            if 3 * self.used <= 2 * self.size || now < self.awake_until {
                self.write(0, now);
            }
        }
    }
}
