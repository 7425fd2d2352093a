//! Cutting the stream into segments, and sending them as the two windows allow.

use std::time::Duration;

use super::buffer::BATCH_MEMORY;
use super::{Probe, Sender, Timer};
use crate::model::segment::Data;

const MILLISECOND: Duration = Duration::from_millis(1);
/// Linux hands its device up to this many bytes at once, to be cut into segments there.
const MOST_BATCH: usize = 64 << 10;

impl Sender {
    fn peer_room(&self) -> usize {
        self.edge.saturating_sub(self.offset)
    }

    pub(super) fn may_send_new(&self) -> bool {
        self.buffer.unsent > 0 && self.peer_room() >= self.buffer.unsent.min(self.segment)
    }

    fn room(&self) -> usize {
        self.window.size.saturating_sub(self.board.in_flight())
    }

    /// The segments in a batch: about a millisecond's worth, and more on a very short path.
    fn batch(&self) -> usize {
        let ahead = if self.window.size < self.window.threshold / 2 {
            2.0
        } else {
            1.2
        };
        let window = self.window.size.max(self.board.outstanding().len()) * self.segment;
        let by_rate = ahead * window as f64 * MILLISECOND.div_duration_f64(self.rtt.smoothed);
        let by_distance = MOST_BATCH.checked_shr((self.rtt.min.as_micros() / 512) as u32);
        let bytes = (by_rate as usize).saturating_add(by_distance.unwrap_or(0));
        (bytes.min(MOST_BATCH) / self.segment).max(2)
    }

    /// Whether to wait for an acknowledgement that is about to make room for a fuller batch.
    fn defers(&self, batch: usize, now: Duration) -> bool {
        let room = self.peer_room().min(self.room() * self.segment);
        let third = self.peer_window.min(self.window.size * self.segment) / 3;
        let soon = now + MILLISECOND.min(self.rtt.smoothed / 2);
        self.recovery.is_open()
            && self.buffer.unsent > self.segment
            && now - self.last_sent <= MILLISECOND
            && room < third.min(batch * self.segment)
            && (self.board.oldest()).is_some_and(|sent| sent + self.rtt.smoothed <= soon)
    }

    /// Sends what new data it may.
    pub(in crate::model) fn transmit(&mut self, now: Duration) {
        let (first, mut held_back) = (self.next_number(), false);
        if self.buffer.unsent == 0 {
            return;
        }
        let batch = self.batch();
        while self.room() > 0 && self.may_send_new() {
            if self.defers(batch, now) {
                held_back = self.room() * self.segment < self.peer_room().min(self.buffer.unsent);
                break;
            }
            self.send_new(
                self.room().min(batch).min((self.window.size / 2).max(1)),
                now,
            );
        }
        let (sent, full) = (self.next_number() > first, held_back || self.room() == 0);
        if sent || full {
            let decays = self.recovery.is_open() && !self.buffer.blocks_writer();
            let (outstanding, after) = (self.board.outstanding(), self.rtt.timeout);
            self.window
                .note_use(full, outstanding, decays.then_some(after), now);
        }
        if sent {
            if matches!(self.timer, None | Some((_, Timer::Probe | Timer::Persist))) {
                self.await_timeout(now);
            }
            self.await_probe(self.timeout_left(now), now);
        } else if self.timer.is_none() {
            self.set_timer(Timer::Persist, self.rtt.timeout, now);
        }
    }

    fn note_sent(&mut self, copy: bool, now: Duration) {
        if self.board.in_flight() == 0 {
            self.window.after_pause(now - self.last_sent, now);
        }
        self.last_sent = now;
        self.recovery.note_sent(copy, now);
    }

    fn send_new(&mut self, segments: usize, now: Duration) {
        let bytes = (segments * self.segment)
            .min(self.buffer.unsent)
            .min(self.peer_room());
        self.buffer.send(bytes);
        let end = self.offset + bytes;
        while self.offset < end {
            self.note_sent(false, now);
            let len = self.segment.min(end - self.offset);
            let last = self.offset + len == end;
            let data = Data {
                number: self.next_number(),
                offset: self.offset,
                len,
                push: last && (len < bytes || self.buffer.unsent == 0),
            };
            self.board
                .add(data, len + if last { BATCH_MEMORY } else { 0 }, now);
            self.outbox.push(data);
            self.offset += len;
        }
    }

    pub(super) fn resend(&mut self, number: usize, now: Duration) {
        self.note_sent(true, now);
        self.outbox.push(self.board.resend(number, now));
    }

    pub(super) fn resend_lost(&mut self, now: Duration) {
        while let Some(number) = self.board.first_lost().filter(|_| self.room() > 0) {
            self.resend(number, now);
            let awaits_suspects = matches!(self.timer, Some((_, Timer::Reordering)));
            if number == self.board.outstanding().start && !awaits_suspects {
                self.set_timer(Timer::Retransmission, self.rtt.timeout, now);
            }
        }
    }

    /// RFC 8985, section 7.3: new data if there is any, or else the last segment again.
    pub(super) fn send_probe(&mut self, now: Duration) {
        let copy = !self.may_send_new();
        if copy {
            self.last_sent = now;
            self.outbox
                .push(self.board.resend(self.next_number() - 1, now));
        } else {
            self.send_new(1, now);
        }
        self.probe = Some(Probe {
            until: self.next_number(),
            copy,
        });
    }
}
