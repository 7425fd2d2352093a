//! The receive window. It opens by two segments for each that arrives, up to what the buffer
//! holds; the buffer grows with what the application reads in a round trip (Linux's
//! "dynamic right-sizing", as of version 6.18).

use std::time::Duration;

use crate::buffers::{MOST_RECEIVE_BUFFER, Offer, WINDOW_UNIT};

/// RFC 9293's default segment size, which Linux assumes until it has seen a larger one.
const FIRST_GUESS: usize = 536;
/// Linux's `TCP_MAX_QUICKACKS`.
const MOST_QUICK_ACKS: usize = 16;

/// The kernel's memory for a segment from a TUN device. A packet under a page gets a power of two
/// of bytes, with room for headers; a larger one gets whole pages. Both have a descriptor.
fn memory_for(len: usize) -> usize {
    const PAGE: usize = 4096;
    const ROOM: usize = 64 + 52 + 320;
    const DESCRIPTOR: usize = 256;
    const SMALL_HEAD: usize = 704;
    DESCRIPTOR
        + if len + 64 + 52 < PAGE {
            (len + ROOM).next_power_of_two()
        } else {
            (len + 52).next_multiple_of(PAGE) + SMALL_HEAD
        }
}

#[derive(Debug)]
pub(super) struct ReceiveWindow {
    /// The largest segment that the peer may send, and the size that it seems to use.
    largest: usize,
    pub(super) segment: usize,
    last_short: usize,
    /// The buffer's memory, and the share of it that is data.
    buffer: usize,
    density: f64,
    /// What the window may grow to with this buffer, and what it has grown to.
    limit: usize,
    grown: usize,
    /// The window last announced, and the byte after its last.
    announced: usize,
    edge: usize,
    /// The round trip as the receiver sees it, and the timestamp that it was last taken from.
    rtt: Option<Duration>,
    last_echo: Duration,
    /// When this round trip began, what had been read by then, and the most read in any.
    round: (Duration, usize),
    most_read: usize,
}

impl ReceiveWindow {
    pub(super) fn new(offer: Offer, now: Duration) -> Self {
        let limit = offer.buffer / 2 - offer.segment;
        Self {
            largest: offer.segment,
            segment: offer.segment.min(FIRST_GUESS),
            last_short: 0,
            buffer: offer.buffer,
            density: 0.5,
            limit,
            grown: offer.window.min(limit),
            announced: offer.window,
            edge: offer.window,
            rtt: None,
            last_echo: Duration::MAX,
            round: (now, 0),
            most_read: offer.window.min(limit).min(10 * offer.segment),
        }
    }

    fn capacity(&self) -> usize {
        (self.buffer as f64 * self.density) as usize
    }

    /// How many segments are acknowledged one by one at a start.
    pub(super) fn quick_acks(&self) -> usize {
        match self.announced / (2 * self.segment) {
            0 => 2,
            count => count.min(MOST_QUICK_ACKS),
        }
    }

    /// Learns from a segment's length, and says whether it is a full one.
    pub(super) fn measure(&mut self, len: usize) -> bool {
        let repeats = std::mem::take(&mut self.last_short) == len;
        if len > self.segment {
            self.density = len as f64 / memory_for(len) as f64;
            self.limit = self.capacity();
            self.most_read = self.most_read.min(self.limit);
        } else if len < self.segment && (len < FIRST_GUESS || !repeats) {
            self.last_short = len;
            return false;
        }
        self.segment = len.min(self.largest);
        true
    }

    /// Opens the window for a segment that has arrived, and says whether there was room to.
    pub(super) fn open(&mut self, len: usize, stored: usize) -> bool {
        let most = self.limit.min(self.capacity().saturating_sub(stored));
        let opens = len >= 128 && most > self.grown;
        if opens {
            self.grown = most.min(self.grown + 2 * self.largest);
        }
        opens
    }

    pub(super) fn time_round_trip(
        &mut self,
        len: usize,
        echo: Duration,
        unread: usize,
        now: Duration,
    ) {
        // Timestamps count milliseconds.
        let whole = |time: Duration| Duration::from_millis(time.as_millis() as u64);
        let (echo, sample) = (whole(echo), whole(now) - whole(echo));
        let fresh = std::mem::replace(&mut self.last_echo, echo) != echo;
        if fresh && len >= self.segment && !sample.is_zero() {
            self.rtt = Some(match self.rtt {
                Some(rtt) if sample >= rtt && unread > 0 => rtt,
                Some(rtt) if sample >= rtt => (rtt * 7 + sample) / 8,
                _ => sample,
            });
        }
    }

    /// After a read, which brings the application to `read` bytes.
    pub(super) fn tune(&mut self, read: usize, unread: usize, ahead: usize, now: Duration) {
        let (began, read_then) = self.round;
        if self.rtt.is_none_or(|rtt| now - began < rtt) {
            return;
        }
        self.round = (now, read);
        let (rate, before) = ((read - read_then).saturating_sub(unread), self.most_read);
        if rate > before {
            // A sender whose rate has grown by some share may do so again, twice, before it hears
            // of the new window.
            let growth = 4.0 * rate as f64 * (rate - before) as f64 / before as f64;
            self.most_read = rate;
            self.make_room(ahead + growth as usize);
        }
    }

    /// Grows the buffer to hold two round trips of data and `extra` bytes.
    pub(super) fn make_room(&mut self, extra: usize) {
        let needed = ((2 * self.most_read + extra) as f64 / self.density) as usize;
        if needed.min(MOST_RECEIVE_BUFFER) > self.buffer {
            self.buffer = needed.min(MOST_RECEIVE_BUFFER);
            self.limit = self.capacity();
        }
    }

    fn free(&self, stored: usize) -> usize {
        let free = self.capacity().saturating_sub(stored);
        // RFC 9293, section 3.8.6.2.2: better no window than a silly one.
        if free < self.segment.max(self.capacity() / 16) {
            return 0;
        }
        free.min(self.grown).next_multiple_of(WINDOW_UNIT)
    }

    /// Whether stored data has made the window smaller than the one last announced.
    pub(super) fn is_closing(&self, stored: usize) -> bool {
        self.free(stored) < self.announced
    }

    /// Whether reading has doubled a small window, which the peer should hear of.
    pub(super) fn has_reopened(&self, received: usize, stored: usize) -> bool {
        let left = self.edge.saturating_sub(received);
        2 * left <= self.limit && self.free(stored) >= (2 * left).max(1)
    }

    /// The window for an acknowledgement of `received` bytes. Its far edge never moves back.
    pub(super) fn announce(&mut self, received: usize, stored: usize) -> usize {
        let left = self.edge.saturating_sub(received);
        self.announced = self.free(stored).max(left.next_multiple_of(WINDOW_UNIT));
        self.edge = received + self.announced;
        self.announced
    }
}
