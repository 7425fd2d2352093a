//! The receiving half of a connection.

mod acks;
mod reassembly;
mod window;

use std::time::Duration;

use super::segment::{Ack, Data};
use super::timers::{RoundTrip, Wheel};
use crate::buffers::Offer;
use acks::AckPolicy;
use reassembly::{Place, Reassembly};
use window::ReceiveWindow;

#[derive(Debug)]
pub(super) struct Receiver {
    stream: Reassembly,
    window: ReceiveWindow,
    acks: AckPolicy,
    /// The bytes that the application has taken.
    read: usize,
    /// How far the last acknowledgement went, in segments and in bytes.
    acknowledged: (usize, usize),
    duplicate: Option<usize>,
    /// The peer's timestamp that acknowledgements echo (RFC 7323, section 4.3).
    echo: Duration,
}

impl Receiver {
    /// At the end of TCP's handshake, whose last packet the peer sent at `echo`.
    pub(super) fn new(offer: Offer, wheel: Wheel, echo: Duration, now: Duration) -> Self {
        Self {
            stream: Reassembly::default(),
            window: ReceiveWindow::new(offer, now),
            acks: AckPolicy::new(wheel, now),
            read: 0,
            acknowledged: (0, 0),
            duplicate: None,
            echo,
        }
    }

    pub(super) fn ack_due(&self) -> Option<Duration> {
        self.acks.due()
    }

    pub(super) fn unread(&self) -> usize {
        self.stream.bytes - self.read
    }

    /// The bytes that take room in the buffer.
    fn stored(&self) -> usize {
        self.stream.total - self.read
    }

    fn unacknowledged(&self) -> usize {
        self.stream.bytes - self.acknowledged.1
    }

    /// Whether Linux takes this segment for too old to look at anything else in its packet.
    pub(super) fn is_stale(&self, data: &Data) -> bool {
        data.number + 1 < self.acknowledged.0
    }

    pub(super) fn note_timestamp(&mut self, number: usize, sent: Duration) {
        if number <= self.acknowledged.0 {
            self.echo = sent;
        }
    }

    /// Takes a segment, whose packet echoes the time `echo`.
    pub(super) fn receive(&mut self, data: Data, echo: Duration, rtt: &RoundTrip, now: Duration) {
        self.window
            .time_round_trip(data.len, echo, self.unread(), now);
        let had_gap = self.stream.has_gap();
        let place = self.stream.insert(data);
        if matches!(place, Place::Old | Place::Held) {
            self.duplicate = Some(data.number);
        }
        if place == Place::Old {
            return self.acks.on_duplicate(self.window.quick_acks());
        }
        let full = self.window.measure(data.len);
        self.acks.on_data(full, data.push);
        if place == Place::Next {
            self.acks.on_progress(self.window.quick_acks(), rtt, now);
        }
        if place != Place::Held && self.window.open(data.len, self.stored()) {
            self.acks.be_quick_once();
        }
        if self.stream.has_gap() {
            self.window.make_room(self.stream.span_ahead());
        } else if had_gap {
            self.acks.insist();
        }
    }

    /// Whether what has arrived is to be acknowledged now. If not, this sets a timer.
    pub(super) fn must_ack(&mut self, rtt: &RoundTrip, now: Duration) -> bool {
        let two_segments =
            self.unacknowledged() > self.window.segment && !self.window.is_closing(self.stored());
        self.acks
            .decide(two_segments, self.stream.has_gap(), rtt, now)
    }

    /// The application reads `bytes`. Says whether that calls for an acknowledgement.
    pub(super) fn read(&mut self, bytes: usize, now: Duration) -> bool {
        self.read += bytes;
        let (unread, ahead) = (self.unread(), self.stream.span_ahead());
        self.window.tune(self.read, unread, ahead, now);
        self.unacknowledged() > self.window.segment
            || (unread == 0 && self.acks.wanted_after_read())
            || self.window.has_reopened(self.stream.bytes, self.stored())
    }

    pub(super) fn on_ack_timer(&mut self, rtt: &RoundTrip) {
        self.acks.on_timer(rtt);
    }

    /// The acknowledgement for a packet that is about to leave.
    pub(super) fn acknowledge(&mut self, with_data: bool, now: Duration) -> Ack {
        self.acks.on_sent(with_data, now);
        self.acknowledged = (self.stream.next, self.stream.bytes);
        let duplicate = self.duplicate.take();
        Ack {
            next: self.stream.next,
            offset: self.stream.bytes,
            window: self.window.announce(self.stream.bytes, self.stored()),
            blocks: self.stream.blocks(usize::from(duplicate.is_some())),
            duplicate,
            echo: self.echo,
        }
    }
}
