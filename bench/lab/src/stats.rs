//! Percentiles and confidence intervals that assume nothing about the distribution: under loss,
//! handshake times have several peaks and a long tail.

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

/// Each end of a 95 % interval may be wrong this often.
const TAIL: f64 = 0.025;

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
            rank(TAIL)
                .checked_sub(1)
                .map_or(f64::NEG_INFINITY, |at| self.0[at]),
            self.0
                .get(rank(1.0 - TAIL))
                .copied()
                .unwrap_or(f64::INFINITY),
        )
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
        let (a, b) = (self.median(), other.median());
        let (Interval(a_low, a_high), Interval(b_low, b_high)) =
            (self.interval(0.5), other.interval(0.5));
        let low = a - b - (a - a_low).hypot(b_high - b);
        let high = a - b + (a_high - a).hypot(b - b_low);
        Difference {
            median: round(a - b),
            median_ci: Interval(round(low), round(high)),
            distinct: low > 0.0 || high < 0.0,
        }
    }
}
