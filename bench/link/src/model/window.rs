//! The congestion window: slow start, HyStart, CUBIC (RFC 9438) and Reno.

use std::time::Duration;

use crate::{Congestion, Tcp};

const CUBIC_BETA: f64 = 0.7;
const CUBIC_C: f64 = 0.4;

/// What HyStart has seen in the current round trip.
#[derive(Debug, Default)]
struct Round {
    ends_at_segment: usize,
    start: Duration,
    last_ack: Duration,
    samples: u32,
    least_rtt: Option<Duration>,
}

/// Sizes are in segments.
#[derive(Debug)]
pub(super) struct Window {
    size: f64,
    pub(super) threshold: usize,
    cubic: bool,
    before_loss: f64,
    /// When congestion avoidance began, and the size then.
    epoch: Option<(Duration, f64)>,
    round: Round,
}

impl Window {
    pub(super) fn new(tcp: &Tcp) -> Self {
        Self {
            size: tcp.initial_window.into(),
            threshold: usize::MAX,
            cubic: tcp.congestion != Congestion::Reno,
            before_loss: 0.0,
            epoch: None,
            round: Round::default(),
        }
    }

    pub(super) fn size(&self) -> usize {
        self.size as usize
    }

    pub(super) fn set(&mut self, size: usize) {
        self.size = size.max(1) as f64;
    }

    pub(super) fn note_loss(&mut self) {
        self.threshold = ((self.size * if self.cubic { CUBIC_BETA } else { 0.5 }) as usize).max(2);
        (self.before_loss, self.epoch) = (self.size, None);
    }

    pub(super) fn grow(&mut self, acked: usize, now: Duration, rtt: Duration) {
        if self.size() < self.threshold {
            return self.set((self.size() + acked).min(self.threshold));
        }
        let mut per_round_trip = 1.0;
        if self.cubic {
            let (start, from) = *self.epoch.get_or_insert((now, self.size));
            let plateau = self.before_loss.max(from);
            let t = (now - start + rtt).as_secs_f64() - ((plateau - from) / CUBIC_C).cbrt();
            let reno_friendly = 3.0 * (1.0 - CUBIC_BETA) / (1.0 + CUBIC_BETA);
            per_round_trip = (plateau + CUBIC_C * t.powi(3) - self.size)
                .min(self.size / 2.0)
                .max(reno_friendly);
        }
        self.size += per_round_trip * acked as f64 / self.size;
    }

    /// Ends slow start when acknowledgements fill half a round trip, or the delay rises
    /// (net/ipv4/tcp_cubic.c). `acked` and `sent` count segments from the start of the stream.
    pub(super) fn hystart(
        &mut self,
        now: Duration,
        rtt: Duration,
        min_rtt: Duration,
        acked: usize,
        sent: usize,
    ) {
        let ms = Duration::from_millis;
        if !self.cubic || self.size() >= self.threshold {
            return;
        }
        if acked > self.round.ends_at_segment {
            self.round = Round {
                ends_at_segment: sent,
                start: now,
                last_ack: now,
                ..Round::default()
            };
        }
        if self.size() < 16 {
            return;
        }
        let round = &mut self.round;
        if now - round.last_ack <= ms(2) {
            round.last_ack = now;
        }
        let least = *round
            .least_rtt
            .insert(round.least_rtt.map_or(rtt, |least| least.min(rtt)));
        round.samples += 1;
        let long_train = round.last_ack - round.start > (min_rtt + ms(1)) / 2;
        let delayed = round.samples > 8 && least > min_rtt + (min_rtt / 8).clamp(ms(4), ms(16));
        if long_train || delayed {
            self.threshold = self.size();
        }
    }
}
