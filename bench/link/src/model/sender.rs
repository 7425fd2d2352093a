//! The sending half of a connection: what to send, and how losses are found and repaired.

use std::time::Duration;

use super::receiver::Transmission;
use super::timers::{RTO_MIN, RoundTrip, Wheel};
use super::window::Window;
use crate::Tcp;

/// Linux's `TCP_TIMEOUT_MIN_US`.
const TIMER_MARGIN: Duration = Duration::from_millis(2);
/// The receiver's first window. It then opens by two segments for each one received.
const FIRST_RECEIVE_WINDOW: usize = 65_535;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    Unsent,
    InFlight,
    Lost,
    Delivered,
}

#[derive(Debug, Clone, Copy)]
enum Phase {
    Open,
    /// Fast recovery with proportional rate reduction (RFC 6937).
    Recovery {
        until: usize,
        window_before: usize,
        delivered: usize,
        sent: usize,
    },
    /// After a retransmission timeout.
    Loss {
        until: usize,
    },
}

#[derive(Debug, Clone, Copy)]
enum Timer {
    Reordering,
    Probe,
    Retransmission,
}

#[derive(Debug)]
pub(super) struct Sender {
    segments: Vec<(Transmission, Status)>,
    full_size: usize,
    /// The first segment not acknowledged in order, and the first never sent.
    unacked: usize,
    next: usize,
    /// How much of the receiver's log is known.
    known: usize,
    in_flight: usize,
    lost: usize,
    most_in_flight: usize,
    /// The time and index of the latest transmission known to have arrived, and its round trip.
    rack: (Duration, usize, Duration),
    phase: Phase,
    backoff: u32,
    probing_until: Option<usize>,
    timer: Option<(Duration, Timer)>,
    wheel: Wheel,
    pub(super) window: Window,
    pub(super) rtt: RoundTrip,
    /// Segments for the connection to put on the wire.
    pub(super) outbox: Vec<Transmission>,
}

impl Sender {
    pub(super) fn new(tcp: &Tcp, wheel: Wheel) -> Self {
        Self {
            segments: Vec::new(),
            full_size: tcp.segment_bytes(),
            unacked: 0,
            next: 0,
            known: 0,
            in_flight: 0,
            lost: 0,
            most_in_flight: 0,
            rack: Default::default(),
            phase: Phase::Open,
            backoff: 0,
            probing_until: None,
            timer: None,
            wheel,
            window: Window::new(tcp),
            rtt: RoundTrip::default(),
            outbox: Vec::new(),
        }
    }

    pub(super) fn timer_due(&self) -> Option<Duration> {
        self.timer.map(|(due, _)| due)
    }

    pub(super) fn write(&mut self, bytes: usize, now: Duration) {
        let start = self
            .segments
            .last()
            .map_or(0, |(last, _)| last.offset + last.len);
        for offset in (start..start + bytes).step_by(self.full_size) {
            let len = self.full_size.min(start + bytes - offset);
            self.segments.push((
                Transmission {
                    index: self.segments.len(),
                    offset,
                    len,
                    sent: now,
                },
                Status::Unsent,
            ));
        }
        self.transmit(now);
        self.arm(now, true);
    }

    /// Takes an acknowledgement: the receiver's log as it was when that was sent.
    pub(super) fn acknowledged(&mut self, log: &[Transmission], now: Duration) {
        let Some(news @ [first, ..]) = log.get(self.known..) else {
            return;
        };
        self.known = log.len();
        self.rtt.sample(now - first.sent);
        for arrival in news {
            self.set_status(arrival.index, Status::Delivered);
            self.rack = self
                .rack
                .max((arrival.sent, arrival.index, now - arrival.sent));
        }
        let before = self.unacked;
        while self
            .segments
            .get(self.unacked)
            .is_some_and(|&(_, status)| status == Status::Delivered)
        {
            self.unacked += 1;
        }
        let advanced = self.unacked > before;
        if advanced {
            self.backoff = 0;
            self.probing_until.take_if(|until| self.unacked >= *until);
        }
        match self.phase {
            Phase::Recovery { until, .. } if self.unacked >= until => {
                self.window.set(self.window.threshold);
                self.phase = Phase::Open;
            }
            Phase::Loss { until } if self.unacked >= until => self.phase = Phase::Open,
            _ => {}
        }

        let suspect = self.detect_losses(now);
        self.window
            .hystart(now, self.rack.2, self.rtt.min, self.unacked, self.next);
        if matches!(self.phase, Phase::Recovery { .. }) {
            self.reduce_rate(news.len(), advanced);
        } else if advanced && self.window.size() < 2 * self.most_in_flight {
            self.window.grow(news.len(), now, self.rtt.min);
        }
        self.transmit(now);
        match suspect {
            Some(wait) => {
                self.timer = Some((
                    self.wheel.fires(now, wait + TIMER_MARGIN),
                    Timer::Reordering,
                ))
            }
            None if advanced || !matches!(self.timer, Some((_, Timer::Retransmission))) => {
                self.arm(now, true)
            }
            None => {}
        }
    }

    pub(super) fn on_timer(&mut self, now: Duration) {
        match self.timer.take() {
            Some((_, Timer::Reordering)) => {
                self.detect_losses(now);
                self.reduce_rate(1, false);
                self.transmit(now);
            }
            // RFC 8985, section 7.3: new data if there is any, or else the last segment again.
            Some((_, Timer::Probe)) => {
                self.send(self.next.min(self.segments.len() - 1), now);
                self.probing_until = Some(self.next);
                self.timer = Some((
                    self.wheel.fires(now, self.rtt.timeout()),
                    Timer::Retransmission,
                ));
                return;
            }
            Some((_, Timer::Retransmission)) => {
                if matches!(self.phase, Phase::Open) {
                    self.window.note_loss();
                }
                for index in self.unacked..self.next {
                    if self.segments[index].1 == Status::InFlight {
                        self.set_status(index, Status::Lost);
                    }
                }
                self.window.set(1);
                (self.phase, self.probing_until) = (Phase::Loss { until: self.next }, None);
                self.backoff = (self.backoff + 1).min(10);
                self.transmit(now);
            }
            None => {}
        }
        self.arm(now, false);
    }

    fn set_status(&mut self, index: usize, status: Status) {
        let old = std::mem::replace(&mut self.segments[index].1, status);
        for (count, counted) in [
            (&mut self.in_flight, Status::InFlight),
            (&mut self.lost, Status::Lost),
        ] {
            *count = *count + usize::from(status == counted) - usize::from(old == counted);
        }
    }

    fn selectively_acked(&self) -> usize {
        self.known - self.unacked
    }

    /// RACK (RFC 8985, section 6.2): a segment is lost once a later one has arrived and a little
    /// time has passed. Returns how long it is until the last suspect's time is up.
    fn detect_losses(&mut self, now: Duration) -> Option<Duration> {
        let open = matches!(self.phase, Phase::Open);
        if open && self.selectively_acked() == 0 {
            return None;
        }
        let grace = if open && self.selectively_acked() < 3 {
            self.rtt.min / 4
        } else {
            Duration::ZERO
        };
        let (latest, latest_index, rtt) = self.rack;
        let mut wait = None;
        for index in self.unacked..self.next {
            let (segment, status) = self.segments[index];
            if status == Status::InFlight && (segment.sent, index) < (latest, latest_index) {
                match (segment.sent + rtt + grace).saturating_sub(now) {
                    Duration::ZERO => self.set_status(index, Status::Lost),
                    left => wait = wait.max(Some(left)),
                }
            }
        }
        if open && self.lost > 0 {
            let window_before = self.window.size();
            self.phase = Phase::Recovery {
                until: self.next,
                window_before,
                delivered: 0,
                sent: 0,
            };
            self.probing_until = None;
            self.window.note_loss();
        }
        wait
    }

    fn reduce_rate(&mut self, newly_delivered: usize, advanced: bool) {
        let Phase::Recovery {
            window_before,
            delivered,
            sent,
            ..
        } = &mut self.phase
        else {
            return;
        };
        *delivered += newly_delivered;
        let allowed = match self.window.threshold.checked_sub(self.in_flight) {
            None => (self.window.threshold * *delivered)
                .div_ceil(*window_before)
                .saturating_sub(*sent),
            Some(room) => room
                .min(delivered.saturating_sub(*sent).max(newly_delivered) + usize::from(advanced)),
        };
        self.window
            .set(self.in_flight + allowed.max(usize::from(*sent == 0)));
    }

    fn transmit(&mut self, now: Duration) {
        let receive_window = FIRST_RECEIVE_WINDOW / self.full_size + 2 * self.known;
        while self.in_flight < self.window.size() {
            let candidates = if self.lost > 0 {
                self.unacked..self.next
            } else {
                0..0
            };
            let lost = candidates
                .into_iter()
                .find(|&index| self.segments[index].1 == Status::Lost);
            let fresh = self.next < self.segments.len().min(self.unacked + receive_window);
            let Some(index) = lost.or(fresh.then_some(self.next)) else {
                break;
            };
            self.send(index, now);
        }
    }

    fn send(&mut self, index: usize, now: Duration) {
        self.set_status(index, Status::InFlight);
        self.segments[index].0.sent = now;
        self.outbox.push(self.segments[index].0);
        self.next = self.next.max(index + 1);
        self.most_in_flight = self.most_in_flight.max(self.next - self.unacked);
        if let Phase::Recovery { sent, .. } = &mut self.phase {
            *sent += 1;
        }
    }

    fn arm(&mut self, now: Duration, may_probe: bool) {
        if self.unacked == self.next {
            self.timer = None;
            return;
        }
        // The timeout counts from when the oldest outstanding segment was last sent.
        let expiry = self.segments[self.unacked].0.sent + self.rtt.timeout() * (1 << self.backoff);
        let timeout = expiry.saturating_sub(now);
        let undisturbed = matches!(self.phase, Phase::Open) && self.selectively_acked() == 0;
        let (delay, timer) = if may_probe && undisturbed && self.probing_until.is_none() {
            // A lone segment's acknowledgement may be a delayed one.
            let margin = if self.next - self.unacked == 1 {
                RTO_MIN
            } else {
                TIMER_MARGIN
            };
            (timeout.min(self.rtt.smoothed * 2 + margin), Timer::Probe)
        } else {
            (timeout, Timer::Retransmission)
        };
        self.timer = Some((self.wheel.fires(now, delay), timer));
    }
}
