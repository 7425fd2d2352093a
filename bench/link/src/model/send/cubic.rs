//! CUBIC (RFC 9438), and HyStart, with which Linux ends CUBIC's slow start.

use std::ops::Range;
use std::time::Duration;

const BETA: f64 = 717.0 / 1024.0;
const C: f64 = 0.4;
/// Linux keeps a pace for this long while the window stays, which on a short path is many round
/// trips.
const PACE_LASTS: Duration = Duration::from_micros(1_000_000 / 32);
/// Linux's parameters for HyStart.
const LEAST_WINDOW: usize = 16;
const TRAIN_GAP: Duration = Duration::from_millis(2);
const LEAST_SAMPLES: u32 = 8;

/// What HyStart has seen in the current round trip.
#[derive(Debug, Default)]
struct Round {
    ends: usize,
    start: Duration,
    train_end: Duration,
    samples: u32,
    least_rtt: Option<Duration>,
}

/// A time of congestion avoidance.
#[derive(Debug)]
struct Epoch {
    start: Duration,
    /// The curve's plateau, and the seconds that it takes to get there.
    plateau: f64,
    k: f64,
    /// The window that Reno would have, and the segments acknowledged towards its next step.
    reno: usize,
    reno_credit: usize,
}

#[derive(Debug, Default)]
pub(super) struct Cubic {
    before_loss: usize,
    epoch: Option<Epoch>,
    /// The last pace, after the window and the time that it was reckoned for.
    paced: Option<(usize, Duration, usize)>,
    min_rtt: Option<Duration>,
    round: Round,
    left_slow_start: bool,
}

impl Cubic {
    /// Forgets all, as at the start and after a timeout. `next` is the next segment to be sent.
    pub(super) fn new(next: usize, now: Duration) -> Self {
        Self {
            round: Round::new(next, now),
            ..Self::default()
        }
    }

    /// The slow start threshold after a loss.
    pub(super) fn on_loss(&mut self, window: usize) -> usize {
        // Section 4.7: a window that fell short of the last one gives way to other flows.
        self.before_loss = if window < self.before_loss {
            (window as f64 * (1.0 + BETA) / 2.0) as usize
        } else {
            window
        };
        self.epoch = None;
        (window as f64 * BETA) as usize
    }

    /// The curve stands still while nothing is in flight.
    pub(super) fn after_pause(&mut self, pause: Duration, now: Duration) {
        if let Some(epoch) = &mut self.epoch {
            epoch.start = now.min(epoch.start + pause);
        }
    }

    /// How many segments must be acknowledged for the window to grow by one.
    pub(super) fn pace(&mut self, window: usize, acked: usize, now: Duration) -> usize {
        match self.paced {
            Some((same, since, pace)) if same == window && now - since <= PACE_LASTS => {
                if let Some(epoch) = &mut self.epoch {
                    epoch.reno_credit += acked;
                }
                pace
            }
            _ => {
                let pace = self.reckon_pace(window, acked, now);
                self.paced = Some((window, now, pace));
                pace
            }
        }
    }

    fn reckon_pace(&mut self, window: usize, acked: usize, now: Duration) -> usize {
        let plateau = self.before_loss.max(window);
        let epoch = self.epoch.get_or_insert_with(|| Epoch {
            start: now,
            plateau: plateau as f64,
            k: ((plateau - window) as f64 / C).cbrt(),
            reno: window,
            reno_credit: 0,
        });
        let t = (now - epoch.start + self.min_rtt.unwrap_or_default()).as_secs_f64() - epoch.k;
        let target = (epoch.plateau + (C * t.powi(3)).trunc()) as usize;
        let towards = |target: usize| window.checked_div(target.saturating_sub(window));

        // Section 4.3: never slower than Reno would be.
        let step = (window * 15 / 8).max(1);
        epoch.reno_credit += acked;
        let steps = (epoch.reno_credit - 1) / step;
        epoch.reno += steps;
        epoch.reno_credit -= steps * step;

        // Before the first loss there is no plateau to linger on: Linux grows by 5 % at least.
        let slowest = if self.before_loss == 0 {
            20
        } else {
            100 * window
        };
        [towards(target), towards(epoch.reno)]
            .into_iter()
            .flatten()
            .fold(slowest, usize::min)
            .max(2)
    }

    /// Takes a round trip. `slow_start` is the window if that is on, and the answer is whether it
    /// ends: when acknowledgements fill half a round trip, or the delay rises.
    pub(super) fn sample(
        &mut self,
        rtt: Duration,
        slow_start: Option<usize>,
        outstanding: Range<usize>,
        now: Duration,
    ) -> bool {
        let ms = Duration::from_millis;
        let just_recovered = |epoch: &Epoch| now - epoch.start < ms(1000);
        if self.epoch.as_ref().is_some_and(just_recovered) {
            return false;
        }
        let min_rtt = *self.min_rtt.insert(rtt.min(self.min_rtt.unwrap_or(rtt)));
        let Some(window) = slow_start.filter(|_| !self.left_slow_start) else {
            return false;
        };
        if outstanding.start > self.round.ends {
            self.round = Round::new(outstanding.end, now);
        }
        if window < LEAST_WINDOW {
            return false;
        }
        let round = &mut self.round;
        if now - round.train_end <= TRAIN_GAP {
            round.train_end = now;
        }
        let least = *round
            .least_rtt
            .insert(rtt.min(round.least_rtt.unwrap_or(rtt)));
        round.samples += 1;
        let long_train = round.train_end - round.start > (min_rtt + ms(1)) / 2;
        let delayed =
            round.samples > LEAST_SAMPLES && least > min_rtt + (min_rtt / 8).clamp(ms(4), ms(16));
        self.left_slow_start = long_train || delayed;
        self.left_slow_start
    }
}

impl Round {
    fn new(ends: usize, now: Duration) -> Self {
        Self {
            ends,
            start: now,
            train_end: now,
            ..Self::default()
        }
    }
}
