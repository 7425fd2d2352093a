//! The kernel's timer wheel, and the estimate of the round trip that sets its timers.

use std::ops::Range;
use std::time::Duration;

/// Linux's `TCP_RTO_MIN`.
pub(super) const RTO_MIN: Duration = Duration::from_millis(200);
/// Linux's `TCP_RTO_MAX`.
const RTO_MAX: Duration = Duration::from_secs(120);

/// Timers fire on ticks, and long ones on every 8th, 64th, ... tick (kernel/time/timer.c). That
/// makes a lost SYN cost up to 32 ms more than its second.
#[derive(Debug, Clone, Copy)]
pub(super) struct Wheel {
    pub(super) tick: Duration,
    /// Where the wheel stood at time zero.
    pub(super) phase: Duration,
}

impl Wheel {
    pub(super) fn fires(&self, now: Duration, delay: Duration) -> Duration {
        let tick = self.tick.as_nanos() as u64;
        let ticks = (delay.as_nanos() as u64).div_ceil(tick);
        let mut granularity = 1;
        while ticks >= 63 * granularity {
            granularity *= 8;
        }
        let due = (now + self.phase).as_nanos() as u64 / tick + ticks;
        Duration::from_nanos((due / granularity + 1) * granularity * tick) - self.phase
    }
}

/// RFC 6298 as Linux has it: the floor is under the margin and not under the sum, and the margin
/// falls only once in a round trip.
#[derive(Debug)]
pub(super) struct RoundTrip {
    pub(super) smoothed: Duration,
    pub(super) min: Duration,
    pub(super) timeout: Duration,
    /// Four times the mean deviation: now, at its highest in this round trip, and as it is used.
    spread: Duration,
    peak: Duration,
    margin: Duration,
    /// The round trip ends when this segment is acknowledged.
    round_ends: usize,
}

impl RoundTrip {
    /// From the round trip of TCP's own handshake.
    pub(super) fn new(rtt: Duration) -> Self {
        let margin = RTO_MIN.max(rtt * 2);
        Self {
            smoothed: rtt,
            min: rtt,
            timeout: RTO_MAX.min(rtt + margin),
            spread: rtt * 2,
            peak: margin,
            margin,
            round_ends: 0,
        }
    }

    /// Takes a sample while the segments `outstanding` are still unacknowledged.
    pub(super) fn sample(&mut self, rtt: Duration, outstanding: Range<usize>) {
        let (error, deviation) = (self.smoothed.abs_diff(rtt), self.spread / 4);
        // A sudden fall is no reason for a longer timeout, so it counts for an eighth.
        self.spread = if rtt < self.smoothed && error > deviation {
            self.spread + (error - deviation) / 8
        } else {
            self.spread + error - deviation
        };
        self.smoothed = (self.smoothed * 7 + rtt) / 8;
        self.peak = self.peak.max(self.spread);
        self.margin = self.margin.max(self.peak);
        if outstanding.start > self.round_ends {
            self.margin -= (self.margin - self.peak) / 4;
            (self.round_ends, self.peak) = (outstanding.end, RTO_MIN);
        }
        self.timeout = RTO_MAX.min(self.smoothed + self.margin);
    }

    /// Doubles the timeout until the next sample.
    pub(super) fn back_off(&mut self) {
        self.timeout = RTO_MAX.min(self.timeout * 2);
    }
}
