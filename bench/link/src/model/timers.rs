//! The kernel's timer wheel, and the estimate of the round trip that sets its timers.

use std::time::Duration;

/// Linux's `TCP_RTO_MIN`.
pub(super) const RTO_MIN: Duration = Duration::from_millis(200);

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

/// RFC 6298, with Linux's floor under the variance and not under the sum.
#[derive(Debug, Default)]
pub(super) struct RoundTrip {
    pub(super) smoothed: Duration,
    pub(super) min: Duration,
    deviation: Duration,
    /// Linux lets this fall only slowly, over more round trips than a handshake has.
    margin: Duration,
}

impl RoundTrip {
    pub(super) fn sample(&mut self, rtt: Duration) {
        if self.margin.is_zero() {
            (self.smoothed, self.min, self.deviation) = (rtt, rtt, rtt / 2);
        } else {
            self.deviation = (self.deviation * 3 + self.smoothed.abs_diff(rtt)) / 4;
            self.smoothed = (self.smoothed * 7 + rtt) / 8;
            self.min = self.min.min(rtt);
        }
        self.margin = self.margin.max(self.deviation * 4).max(RTO_MIN);
    }

    pub(super) fn timeout(&self) -> Duration {
        self.smoothed + self.margin
    }
}
