//! The sending half of a connection: what an acknowledgement or a timer sets off.

mod buffer;
mod cubic;
mod recovery;
mod scoreboard;
mod transmit;
mod window;

use std::time::Duration;

use super::segment::{Ack, Data};
use super::timers::{RTO_MIN, RoundTrip, Wheel};
use crate::Tcp;
use buffer::SendBuffer;
use recovery::Recovery;
use scoreboard::{News, Scoreboard};
use window::Window;

/// Linux's `TCP_TIMEOUT_MIN_US`.
const TIMER_MARGIN: Duration = Duration::from_millis(2);
/// This many segments beyond a gap prove a loss at once.
const DUPLICATE_THRESHOLD: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Timer {
    /// RACK's wait for a segment that may only be late.
    Reordering,
    /// For the tail-loss probe (RFC 8985, section 7).
    Probe,
    Retransmission,
    /// For a window that stays closed, since the news of its opening may be lost.
    Persist,
}

/// A tail-loss probe whose outcome is not yet known.
#[derive(Debug, Clone, Copy)]
struct Probe {
    /// The segment after it.
    until: usize,
    copy: bool,
}

/// How TCP's own handshake ended for one side.
#[derive(Debug, Clone, Copy)]
pub(super) struct Opened {
    pub(super) rtt: Duration,
    /// The congestion window to start with, and the bytes that the peer will take.
    pub(super) window: usize,
    pub(super) peer_window: usize,
}

#[derive(Debug)]
pub(super) struct Sender {
    segment: usize,
    buffer: SendBuffer,
    board: Scoreboard,
    window: Window,
    recovery: Recovery,
    pub(super) rtt: RoundTrip,
    /// The bytes sent, the peer's window, and the byte after that window's last.
    offset: usize,
    peer_window: usize,
    edge: usize,
    last_sent: Duration,
    probe: Option<Probe>,
    timer: Option<(Duration, Timer)>,
    wheel: Wheel,
    /// Segments for the connection to put on the wire.
    pub(super) outbox: Vec<Data>,
}

impl Sender {
    pub(super) fn new(tcp: &Tcp, opened: Opened, wheel: Wheel, now: Duration) -> Self {
        Self {
            segment: tcp.segment_bytes(),
            buffer: SendBuffer::new(tcp.segment_bytes(), opened.window),
            board: Scoreboard::default(),
            window: Window::new(tcp, opened.window, now),
            recovery: Recovery::new(),
            rtt: RoundTrip::new(opened.rtt),
            offset: 0,
            peer_window: opened.peer_window,
            edge: opened.peer_window,
            last_sent: now,
            probe: None,
            timer: None,
            wheel,
            outbox: Vec::new(),
        }
    }

    pub(super) fn timer_due(&self) -> Option<Duration> {
        self.timer.map(|(due, _)| due)
    }

    pub(super) fn next_number(&self) -> usize {
        self.board.outstanding().end
    }

    pub(super) fn write(&mut self, bytes: usize, now: Duration) {
        if self.board.outstanding().is_empty() {
            self.window
                .after_silence(now - self.last_sent, self.rtt.timeout, now);
        }
        self.buffer.write(bytes, now);
        self.transmit(now);
    }

    /// Takes an acknowledgement and resends what it shows to be lost. [`Self::transmit`] follows.
    pub(super) fn acknowledged(&mut self, ack: &Ack, with_data: bool, now: Duration) {
        let same_window = self.peer_window == ack.window;
        (self.peer_window, self.edge) = (ack.window, ack.offset + ack.window);
        let mut news = self.board.acknowledge(ack, self.rtt.min, now);
        news.delivered += usize::from(ack.duplicate.is_some());
        let advanced = news.acked > 0;
        let timed = self.time_round_trip(ack, &news, now);
        self.settle_probe(ack, !advanced && !news.sacked && !with_data && same_window);

        let has_new_data = self.may_send_new();
        let (board, window) = (&mut self.board, &mut self.window);
        let new_data_first = self
            .recovery
            .on_ack(ack, &news, board, window, has_new_data);
        let lost_before = self.board.lost();
        let suspects = news.delivered > 0 && self.detect_losses(now);
        // A later round trip than the first outstanding segment's shows that the path is alive.
        let alive = timed.is_some_and(|sent| Some(sent) < self.board.oldest());
        if (advanced || alive) && !suspects && !self.await_probe(self.rtt.timeout, now) {
            self.await_timeout(now);
        }

        if self.recovery.is_fast() {
            let (safe, in_flight) = (self.board.lost() <= lost_before, self.board.in_flight());
            self.recovery.reduce_rate(
                news.delivered,
                advanced && safe,
                in_flight,
                &mut self.window,
            );
        } else if advanced {
            self.window.grow(news.delivered, now);
        }
        self.buffer.free(news.freed, self.window.size, now);
        if new_data_first {
            self.transmit(now);
        } else {
            self.resend_lost(now);
        }
    }

    /// Returns when the first of the segments that it timed was sent.
    fn time_round_trip(&mut self, ack: &Ack, news: &News, now: Duration) -> Option<Duration> {
        let by_timestamp = (news.acked > 0).then_some((ack.echo, ack.echo));
        let (first, last) = news.timed.or(by_timestamp)?;
        self.rtt.min = self.rtt.min.min(now - last);
        self.rtt.sample(now - first, self.board.outstanding());
        self.window
            .sample(now - last, self.board.outstanding(), now);
        Some(first)
    }

    /// RFC 8985, section 7.4: a copy that is never reported as a duplicate has repaired a loss.
    fn settle_probe(&mut self, ack: &Ack, bare_duplicate: bool) {
        let Some(probe) = self.probe.filter(|probe| ack.next >= probe.until) else {
            return;
        };
        if !probe.copy || ack.duplicate == Some(probe.until - 1) || bare_duplicate {
            self.probe = None;
        } else if ack.next > probe.until {
            self.window.on_loss();
            (self.window.size, self.probe) = (self.window.threshold, None);
        }
    }

    /// Ends the wait for a probe's outcome, and counts the copy that it may have been.
    fn give_up_probe(&mut self) -> usize {
        self.probe.take().map_or(0, |probe| probe.copy.into())
    }

    /// Begins fast recovery if there is a loss. Says whether it set a timer for suspects.
    fn detect_losses(&mut self, now: Duration) -> bool {
        let grace = if self.recovery.is_open() && self.board.sacked() < DUPLICATE_THRESHOLD {
            self.rtt.min / 4
        } else {
            Duration::ZERO
        };
        let resent = self.board.resent();
        let wait = self.board.detect_losses(grace, now);
        let copy_lost = self.board.resent() < resent;
        if self.board.lost() > 0
            && (self.recovery.is_open() || (copy_lost && !self.recovery.is_fast()))
        {
            let copies = self.give_up_probe() + self.board.resent();
            self.recovery
                .begin_fast(&self.board, &mut self.window, copies);
        }
        if let Some(wait) = wait {
            self.set_timer(Timer::Reordering, wait + TIMER_MARGIN, now);
        }
        wait.is_some()
    }

    /// Says whether to probe the peer's window.
    pub(super) fn on_timer(&mut self, now: Duration) -> bool {
        match self.timer {
            Some((_, Timer::Persist)) => {
                self.set_timer(Timer::Persist, self.rtt.timeout, now);
                return true;
            }
            Some((_, Timer::Reordering)) => {
                let was_fast = self.recovery.is_fast();
                self.detect_losses(now);
                if !was_fast {
                    let in_flight = self.board.in_flight();
                    self.recovery
                        .reduce_rate(1, false, in_flight, &mut self.window);
                }
                self.resend_lost(now);
                self.await_timeout(now);
            }
            Some((_, Timer::Probe)) => {
                if self.probe.is_none() {
                    self.send_probe(now);
                    self.timer = None;
                }
                self.await_timeout(now);
            }
            Some((_, Timer::Retransmission)) => {
                let copies = self.give_up_probe();
                self.recovery
                    .on_timeout(&mut self.board, &mut self.window, copies, now);
                self.resend(self.board.outstanding().start, now);
                self.rtt.back_off();
                self.set_timer(Timer::Retransmission, self.rtt.timeout, now);
            }
            None => {}
        }
        false
    }

    fn set_timer(&mut self, timer: Timer, delay: Duration, now: Duration) {
        self.timer = Some((self.wheel.fires(now, delay), timer));
    }

    /// What is left of the timeout, counted from when the first outstanding segment was sent.
    fn timeout_left(&self, now: Duration) -> Duration {
        (self.board.oldest().unwrap_or(now) + self.rtt.timeout).saturating_sub(now)
    }

    fn await_timeout(&mut self, now: Duration) {
        match self.timer {
            _ if self.board.outstanding().is_empty() => self.timer = None,
            Some((_, Timer::Reordering | Timer::Probe)) => {
                let left = self.timeout_left(now).max(Duration::from_micros(1));
                self.set_timer(Timer::Retransmission, left, now);
            }
            _ => self.set_timer(Timer::Retransmission, self.rtt.timeout, now),
        }
    }

    /// Sets the timer for a probe, within `limit` unless that is zero, if all has gone well so far.
    fn await_probe(&mut self, limit: Duration, now: Duration) -> bool {
        let board = &self.board;
        let undisturbed = self.recovery.is_open() && board.sacked() == 0 && !board.has_copies();
        // A lone segment's acknowledgement may be a delayed one.
        let margin = match board.outstanding().len() {
            0 => return false,
            1 => RTO_MIN,
            _ => TIMER_MARGIN,
        };
        if undisturbed {
            let delay = self.rtt.smoothed * 2 + margin;
            let delay = if limit.is_zero() {
                delay
            } else {
                delay.min(limit)
            };
            self.set_timer(Timer::Probe, delay, now);
        }
        undisturbed
    }
}
