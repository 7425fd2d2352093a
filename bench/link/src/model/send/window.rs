//! The congestion window: how it grows (RFC 5681), and how it decays while unused (RFC 2861).

use std::ops::Range;
use std::time::Duration;

use super::cubic::Cubic;
use crate::{Congestion, Tcp};

/// How much of the window was used in the last round trip.
#[derive(Debug, Default)]
struct Use {
    full: bool,
    most: usize,
    round_ends: usize,
}

/// Sizes are in segments.
#[derive(Debug)]
pub(super) struct Window {
    pub(super) size: usize,
    pub(super) threshold: usize,
    initial: usize,
    /// Segments acknowledged towards the next step of congestion avoidance.
    credit: usize,
    /// Reno has none.
    cubic: Option<Cubic>,
    used: Use,
    /// When the window was last of the right size, and the most in flight since.
    valid: (Duration, usize),
}

impl Window {
    pub(super) fn new(tcp: &Tcp, size: usize, now: Duration) -> Self {
        Self {
            size,
            threshold: usize::MAX,
            initial: tcp.initial_window as usize,
            credit: 0,
            cubic: (tcp.congestion != Congestion::Reno).then(|| Cubic::new(0, now)),
            used: Use::default(),
            valid: (now, 0),
        }
    }

    fn in_slow_start(&self) -> bool {
        self.size < self.threshold
    }

    /// The threshold that remembers most of this window.
    pub(super) fn remembered(&self) -> usize {
        self.threshold.max(self.size / 2 + self.size / 4)
    }

    /// A window that was not the limit has shown nothing about the network, and does not grow.
    fn is_the_limit(&self) -> bool {
        self.used.full || (self.in_slow_start() && self.size < 2 * self.used.most)
    }

    pub(super) fn on_loss(&mut self) {
        let size = self.size;
        let threshold = self.cubic.as_mut().map(|cubic| cubic.on_loss(size));
        (self.threshold, self.credit) = (threshold.unwrap_or(size / 2).max(2), 0);
    }

    /// Starts again after a timeout. `next` is the next segment to be sent.
    pub(super) fn collapse(&mut self, size: usize, next: usize, now: Duration) {
        (self.size, self.credit, self.valid.0) = (size, 0, now);
        if let Some(cubic) = &mut self.cubic {
            *cubic = Cubic::new(next, now);
        }
    }

    pub(super) fn sample(&mut self, rtt: Duration, outstanding: Range<usize>, now: Duration) {
        let slow_start = self.in_slow_start().then_some(self.size);
        let cubic = self.cubic.as_mut();
        if cubic.is_some_and(|cubic| cubic.sample(rtt, slow_start, outstanding, now)) {
            self.threshold = self.size;
        }
    }

    pub(super) fn grow(&mut self, acked: usize, now: Duration) {
        if !self.is_the_limit() {
            return;
        }
        let quickly = acked.min(self.threshold.saturating_sub(self.size));
        self.size += quickly;
        let (size, slowly) = (self.size, acked - quickly);
        if slowly == 0 {
            return;
        }
        let pace = self.cubic.as_mut().map(|it| it.pace(size, slowly, now));
        let pace = pace.unwrap_or(size);
        // Credit that was earned at a slower pace buys one segment, not a burst.
        if self.credit >= pace {
            (self.size, self.credit) = (self.size + 1, 0);
        }
        self.credit += slowly;
        self.size += self.credit / pace;
        self.credit %= pace;
    }

    /// Notes a burst. `decay_after` is how long the window may go unused before it shrinks.
    pub(super) fn note_use(
        &mut self,
        full: bool,
        outstanding: Range<usize>,
        decay_after: Option<Duration>,
        now: Duration,
    ) {
        let (count, used) = (outstanding.len(), &self.used);
        if full || outstanding.start >= used.round_ends || (!used.full && count > used.most) {
            self.used = Use {
                full,
                most: count,
                round_ends: outstanding.end,
            };
        }
        let (since, needed) = (self.valid.0, self.valid.1.max(count));
        self.valid = match decay_after {
            Some(limit) if !self.is_the_limit() && now - since < limit => (since, needed),
            Some(_) if !self.is_the_limit() && needed.max(self.initial) < self.size => {
                self.threshold = self.remembered();
                self.size = (self.size + needed.max(self.initial)) / 2;
                (now, 0)
            }
            _ => (now, 0),
        };
    }

    /// Sending begins again with nothing in flight.
    pub(super) fn after_pause(&mut self, pause: Duration, now: Duration) {
        if let Some(cubic) = &mut self.cubic {
            cubic.after_pause(pause, now);
        }
    }

    /// Halves the window for each timeout that has passed in silence, down to the initial one.
    pub(super) fn after_silence(&mut self, silence: Duration, timeout: Duration, now: Duration) {
        let halvings = silence.div_duration_f64(timeout) as u32;
        if halvings > 0 {
            self.threshold = self.remembered();
            let halved = self.size.checked_shr(halvings).unwrap_or(0);
            (self.size, self.valid) = (halved.max(self.initial.min(self.size)), (now, 0));
        }
    }
}
