//! Percentiles and confidence intervals that assume nothing about the distribution: under loss,
//! handshake times have several peaks and a long tail.

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

/// Each end of a 95 % interval may be wrong this often.
pub(crate) const TAIL: f64 = 0.025;
/// A 95th percentile is settled when both ends of its interval are within this share of it.
pub(crate) const SETTLED: f64 = 0.1;

/// Bonferroni's correction: the intervals of all the `comparisons` hold together 95 % of the time.
fn shared_tail(comparisons: usize) -> f64 {
    TAIL / comparisons.max(1) as f64
}

/// The fewest samples that fix both ends of a median's interval, among so many `comparisons`.
pub(crate) fn fewest_to_differ(comparisons: usize) -> usize {
    (-shared_tail(comparisons).log2()).ceil() as usize
}

/// A 95 % confidence interval. An end that the samples cannot fix is infinite, and `null` in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Interval(pub f64, pub f64);

impl Interval {
    /// Whether `value` lies within it.
    pub fn contains(&self, value: f64) -> bool {
        (self.0..=self.1).contains(&value)
    }
}

/// Samples in order. A failure is infinite, and so ranks last.
#[derive(Debug, Clone)]
pub struct Distribution(Vec<f64>);

impl FromIterator<f64> for Distribution {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

/// What is printed of a [`Distribution`]. A percentile that falls on a failure is infinite, and
/// `null` in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The mean. A failure counts as the timeout, so with failures this is a lower bound.
    pub mean: f64,
    /// The median.
    pub median: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The interval of the median.
    pub median_ci: Interval,
    /// The interval of the 95th percentile.
    pub p95_ci: Interval,
}

/// One median less another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The difference of the medians.
    pub median: f64,
    /// Its interval.
    pub median_ci: Interval,
    /// Whether the interval leaves out zero.
    pub distinct: bool,
}

impl Difference {
    /// With an error of up to `by` that the samples do not show.
    pub(crate) fn widened(self, by: f64) -> Self {
        if by == 0.0 {
            return self;
        }
        let (low, high) = (self.median_ci.0 - by, self.median_ci.1 + by);
        Self {
            median_ci: Interval(round(low), round(high)),
            distinct: low > 0.0 || high < 0.0,
            ..self
        }
    }
}

/// Rounds to three decimals: a microsecond, for milliseconds.
pub(crate) fn round(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}

impl Distribution {
    /// The samples, least first.
    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// The value with the share `q` of the samples below it, interpolated between its neighbours.
    /// It is NaN if there are no samples.
    pub fn quantile(&self, q: f64) -> f64 {
        let Some(last) = self.0.len().checked_sub(1) else {
            return f64::NAN;
        };
        let rank = q * last as f64;
        let (below, above) = (self.0[rank.floor() as usize], self.0[rank.ceil() as usize]);
        if above.is_finite() {
            below + (above - below) * rank.fract()
        } else {
            above
        }
    }

    /// The median.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The interval between two order statistics: the number of samples below the true quantile
    /// is binomial.
    pub fn interval(&self, q: f64) -> Interval {
        self.interval_with(q, TAIL)
    }

    fn interval_with(&self, q: f64, tail: f64) -> Interval {
        let n = self.0.len();
        let below = Binomial::new(q, n as u64).expect("a quantile is between 0 and 1");
        // The least count whose cumulative probability is over `p`.
        let rank = |p: f64| {
            let (mut low, mut high) = (0, n);
            while low < high {
                let middle = low.midpoint(high);
                if below.cdf(middle as u64) > p {
                    high = middle
                } else {
                    low = middle + 1
                }
            }
            low
        };
        Interval(
            rank(tail)
                .checked_sub(1)
                .map_or(f64::NEG_INFINITY, |at| self.0[at]),
            self.0
                .get(rank(1.0 - tail))
                .copied()
                .unwrap_or(f64::INFINITY),
        )
    }

    /// About how many samples would bring both ends of the 95th percentile's interval within 10 %
    /// of it. There is no such number if they are there already, or if it falls on a failure.
    ///
    /// Under loss, times come in steps of a timeout. The interval is wide while it spans a step, so
    /// the count follows from how close the nearest step is to the rank of 95 %.
    pub fn samples_to_settle_p95(&self) -> Option<usize> {
        const Q: f64 = 0.95;
        /// Standard errors that leave room for the interval, in four runs of five: 1.96 + 0.84.
        const ROOM: f64 = 2.8;
        /// Half of all estimates are off by more than this many standard errors, so the samples
        /// cannot show a step to be any closer.
        const RESOLUTION: f64 = 0.67;

        let p95 = Some(self.quantile(Q)).filter(|p95| p95.is_finite())?;
        let near = Interval((1.0 - SETTLED) * p95, (1.0 + SETTLED) * p95);
        let Interval(low, high) = self.interval(Q);
        if near.contains(low) && near.contains(high) {
            return None;
        }
        let count = self.0.len() as f64;
        let below = self.0.partition_point(|&value| value < near.0) as f64 / count;
        let through = self.0.partition_point(|&value| value <= near.1) as f64 / count;
        let variance = Q * (1.0 - Q);
        let margin = (Q - below)
            .min(through - Q)
            .max(RESOLUTION * (variance / count).sqrt())
            .min(1.0 - Q);
        let needed = (variance * (ROOM / margin).powi(2)).max(2.0 * count);
        // One digit is all that the estimate bears.
        let unit = 10f64.powf(needed.log10().floor());
        Some(((needed / unit).ceil() * unit) as usize)
    }

    /// The mean and its interval by the normal approximation, which few samples do not bear.
    pub(crate) fn mean(&self) -> (f64, Interval) {
        let count = self.0.len() as f64;
        let mean = self.0.iter().sum::<f64>() / count;
        let squares: f64 = self.0.iter().map(|value| (value - mean).powi(2)).sum();
        let error = match self.0.len() {
            ..100 => f64::INFINITY,
            _ => 1.96 * (squares / (count - 1.0) / count).sqrt(),
        };
        (mean, Interval(mean - error, mean + error))
    }

    /// The summary, with a failure counted as `timeout` in the mean.
    pub fn summary(&self, timeout: f64) -> Summary {
        let interval = |q| {
            let Interval(low, high) = self.interval(q);
            Interval(round(low), round(high))
        };
        let total: f64 = self
            .0
            .iter()
            .map(|&value| if value.is_finite() { value } else { timeout })
            .sum();
        Summary {
            mean: round(total / self.0.len() as f64),
            median: round(self.median()),
            p95: round(self.quantile(0.95)),
            p99: round(self.quantile(0.99)),
            median_ci: interval(0.5),
            p95_ci: interval(0.95),
        }
    }

    /// This median less that of `other`. The two intervals are combined in quadrature, end by end
    /// (Zou and Donner's MOVER), which keeps their asymmetry.
    pub fn less(&self, other: &Self) -> Difference {
        self.less_among(other, 1)
    }

    /// The same as one of several `comparisons`, whose intervals are to hold all at once.
    pub(crate) fn less_among(&self, other: &Self, comparisons: usize) -> Difference {
        let (median, Interval(low, high)) = self.less_with(0.5, other, shared_tail(comparisons));
        Difference {
            median: round(median),
            median_ci: Interval(round(low), round(high)),
            distinct: low > 0.0 || high < 0.0,
        }
    }

    /// The same for any quantile, with its interval.
    pub(crate) fn less_at(&self, q: f64, other: &Self) -> (f64, Interval) {
        self.less_with(q, other, shared_tail(1))
    }

    fn less_with(&self, q: f64, other: &Self, tail: f64) -> (f64, Interval) {
        let (a, b) = (self.quantile(q), other.quantile(q));
        let (Interval(a_low, a_high), Interval(b_low, b_high)) =
            (self.interval_with(q, tail), other.interval_with(q, tail));
        let low = a - b - (a - a_low).hypot(b_high - b);
        let high = a - b + (a_high - a).hypot(b - b_low);
        (a - b, Interval(low, high))
    }
}
