//! The mean, the median and the 95th percentile of a weighted mix, and how far chance may move them.
//!
//! Sample `i` of every cell meets the same losses. So the bootstrap draws whole indices, the same
//! for every mix, and the luck that two options share drops out of their difference.

use kemlab_link::derive_seed;

use crate::stats::{Interval, Summary, TAIL, round};

const REPLICATES: usize = 400;
/// From one run to the next, the CPU times of two options move apart by up to this much.
const NO_DIFFERENCE_MS: f64 = 0.5;

/// The times of one group of users.
pub(super) struct Part {
    pub(super) weight: f64,
    /// Each with its index. A failure is infinite.
    pub(super) times: Vec<(u32, f64)>,
    /// The error in each that no number of samples shows.
    pub(super) drift: f64,
}

#[derive(Clone, Copy)]
struct Time {
    ms: f64,
    index: usize,
    weight: f64,
    drift: f64,
}

/// One statistic of one mix.
#[derive(Debug, Clone)]
pub(super) struct Estimate {
    pub(super) value: f64,
    replicates: Vec<f64>,
    drift: f64,
    /// Whether there are samples enough to fix both ends of an interval.
    is_bounded: bool,
}

/// One estimate less another.
#[derive(Debug, Clone, Copy)]
pub(super) struct Delta {
    pub(super) value: f64,
    pub(super) interval: Interval,
}

#[derive(Debug, Clone)]
pub(super) struct Figures {
    pub(super) mean: Estimate,
    pub(super) median: Estimate,
    pub(super) p95: Estimate,
    p99: f64,
}

/// The times of all the parts, least first.
struct Mixture {
    times: Vec<Time>,
    /// For each index, the weight of its samples and their weighted sum.
    by_index: Vec<(f64, f64)>,
}

impl Mixture {
    fn new(parts: &[Part], samples: usize, timeout: f64) -> Self {
        let (mut times, mut by_index) = (Vec::new(), vec![(0.0, 0.0); samples]);
        for &Part {
            weight,
            times: ref own,
            drift,
        } in parts
        {
            for &(index, ms) in own.iter().filter(|it| (it.0 as usize) < samples) {
                let index = index as usize;
                times.push(Time {
                    ms,
                    index,
                    weight,
                    drift,
                });
                by_index[index].0 += weight;
                by_index[index].1 += weight * ms.min(timeout);
            }
        }
        times.sort_by(|a, b| a.ms.total_cmp(&b.ms));
        Self { times, by_index }
    }

    /// The whole weight and the mean, if each index is drawn `counts` times.
    fn weigh(&self, counts: &[f64]) -> (f64, f64) {
        let (mut weight, mut sum) = (0.0, 0.0);
        for (count, index) in counts.iter().zip(&self.by_index) {
            (weight, sum) = (weight + count * index.0, sum + count * index.1);
        }
        (weight, sum / weight)
    }

    /// Rising quantiles, each with the drift of the time that it falls on. With equal weights
    /// they are those of `Distribution::quantile`.
    fn quantiles<const N: usize>(
        &self,
        counts: &[f64],
        total: f64,
        shares: [f64; N],
    ) -> [(f64, f64); N] {
        let mut drawn = self.times.iter().filter(|it| counts[it.index] > 0.0);
        let (Some(last), Some(mut at)) = (drawn.clone().next_back(), drawn.next()) else {
            return [(f64::NAN, 0.0); N];
        };
        // The weight below the last copy of `at`.
        let mut below = (counts[at.index] - 1.0) * at.weight;
        let mut next = drawn.next();
        shares.map(|share| {
            let target = share * (total - last.weight);
            while let Some(above) = next.filter(|_| below + at.weight <= target) {
                below += at.weight + (counts[above.index] - 1.0) * above.weight;
                (at, next) = (above, drawn.next());
            }
            let way = (target - below) / at.weight;
            match next.filter(|_| way > 1e-9) {
                Some(above) if above.ms.is_finite() => (at.ms + way * (above.ms - at.ms), at.drift),
                Some(above) => (above.ms, at.drift),
                None => (at.ms, at.drift),
            }
        })
    }

    fn figures(&self) -> Figures {
        let once = vec![1.0; self.by_index.len()];
        let (total, mean) = self.weigh(&once);
        let [median, p95, (p99, _)] = self.quantiles(&once, total, [0.5, 0.95, 0.99]);
        let drift = self
            .times
            .iter()
            .map(|it| it.weight * it.drift)
            .sum::<f64>()
            / total;
        let estimate = |(value, drift), share: f64| Estimate {
            value,
            replicates: Vec::with_capacity(REPLICATES),
            drift,
            is_bounded: share.powf(once.len() as f64) <= TAIL,
        };
        Figures {
            mean: estimate((mean, drift), 0.5),
            median: estimate(median, 0.5),
            p95: estimate(p95, 0.95),
            p99,
        }
    }
}

/// The figures of each mix, from the samples with an index under `samples`. In a mean, a failure
/// counts as `timeout`.
pub(super) fn figures(mixes: &[Vec<Part>], samples: usize, timeout: f64) -> Vec<Figures> {
    let mixtures = Vec::from_iter(mixes.iter().map(|it| Mixture::new(it, samples, timeout)));
    let mut all = Vec::from_iter(mixtures.iter().map(Mixture::figures));
    for replicate in 0..REPLICATES as u64 {
        let mut counts = vec![0.0; samples];
        for draw in 0..samples as u64 {
            counts[(derive_seed(!replicate, draw) % samples as u64) as usize] += 1.0;
        }
        // Where a quantile falls in the gap between two groups, as with weights of 95 and 5, no draw
        // moves it. A step of one sample to either side makes its interval span the gap.
        let step = if replicate % 2 == 0 { 1.0 } else { -1.0 } / samples as f64;
        let shares = [0.5, 0.95].map(|share: f64| (share + step).clamp(0.0, 1.0));
        for (mixture, figures) in mixtures.iter().zip(&mut all) {
            let (total, mean) = mixture.weigh(&counts);
            let [(median, _), (p95, _)] = mixture.quantiles(&counts, total, shares);
            figures.mean.replicates.push(mean);
            figures.median.replicates.push(median);
            figures.p95.replicates.push(p95);
        }
    }
    all
}

/// The middle 95 % of `replicates`, widened by `drift` on each side.
fn interval(mut replicates: Vec<f64>, drift: f64, is_bounded: bool) -> Interval {
    if !is_bounded {
        return Interval(f64::NEG_INFINITY, f64::INFINITY);
    }
    replicates.sort_by(f64::total_cmp);
    let cut = (TAIL * replicates.len() as f64) as usize - 1;
    Interval(
        round(replicates[cut] - drift),
        round(replicates[replicates.len() - 1 - cut] + drift),
    )
}

impl Estimate {
    fn interval(&self) -> Interval {
        interval(self.replicates.clone(), 0.0, self.is_bounded)
    }

    pub(super) fn less(&self, other: &Self) -> Delta {
        // Two failures do not differ.
        let less = |(a, b): (&f64, &f64)| if a == b { 0.0 } else { a - b };
        let replicates = self.replicates.iter().zip(&other.replicates).map(less);
        Delta {
            value: round(self.value - other.value),
            interval: interval(
                replicates.collect(),
                self.drift.max(other.drift),
                self.is_bounded,
            ),
        }
    }
}

impl Figures {
    pub(super) fn summary(&self) -> Summary {
        Summary {
            mean: round(self.mean.value),
            median: round(self.median.value),
            p95: round(self.p95.value),
            p99: round(self.p99),
            median_ci: self.median.interval(),
            p95_ci: self.p95.interval(),
        }
    }

    /// Whether none of the three statistics tells the two apart.
    pub(super) fn is_tied_with(&self, other: &Self) -> bool {
        [
            (&self.mean, &other.mean),
            (&self.median, &other.median),
            (&self.p95, &other.p95),
        ]
        .iter()
        .map(|(ours, theirs)| ours.less(theirs).interval)
        .all(|Interval(low, high)| low <= NO_DIFFERENCE_MS && high >= -NO_DIFFERENCE_MS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Distribution;

    fn part(weight: f64, times: impl IntoIterator<Item = f64>) -> Part {
        let times = (0..).zip(times).collect();
        Part {
            weight,
            times,
            drift: 0.0,
        }
    }

    fn uniform(seed: u64, count: u64) -> impl Iterator<Item = f64> {
        (0..count).map(move |index| derive_seed(seed, index) as f64 / u64::MAX as f64)
    }

    #[test]
    fn one_group_has_the_figures_of_its_distribution_whatever_its_weight() {
        for count in [1, 2, 7, 100] {
            let times =
                || uniform(count, count).map(|it| if it > 0.97 { f64::INFINITY } else { it });
            let ours = figures(&[vec![part(0.3, times())]], count as usize, 5.0)[0].summary();
            let theirs = Distribution::from_iter(times()).summary(5.0);
            let four = |it: Summary| [it.mean, it.median, it.p95, it.p99];
            assert_eq!(four(ours), four(theirs), "{count}");
        }
    }

    #[test]
    fn a_group_counts_by_its_weight() {
        let summary = |slow: f64| {
            let mix = vec![part(100.0 - slow, [10.0; 100]), part(slow, [500.0; 100])];
            let it = figures(&[mix], 100, 1e3)[0].summary();
            [it.mean, it.median, it.p95]
        };
        assert_eq!(summary(4.0), [29.6, 10.0, 10.0]);
        assert_eq!(summary(6.0), [39.4, 10.0, 500.0]);
        assert_eq!(summary(51.0), [259.9, 500.0, 500.0]);

        let gap = vec![part(95.0, [10.0; 100]), part(5.0, [500.0; 100])];
        assert_eq!(
            figures(&[gap], 100, 1e3)[0].summary().p95_ci,
            Interval(10.0, 500.0)
        );
    }

    #[test]
    fn the_interval_of_a_difference_holds_the_true_one_about_19_times_in_20() {
        // Today three users in four take up to 1 ms and the rest 1 to 2, so the median is 2/3. The
        // option is slower by half, and its samples meet other luck.
        let mix = |seed, by: f64| {
            let slow = uniform(seed + 1, 80).map(|it| by * (1.0 + it));
            vec![
                part(3.0, uniform(seed, 80).map(|it| by * it)),
                part(1.0, slow),
            ]
        };
        let deltas = Vec::from_iter((0..60).map(|trial| {
            let both = figures(&[mix(4 * trial, 1.0), mix(4 * trial + 2, 1.5)], 80, 1e3);
            both[1].median.less(&both[0].median).interval
        }));
        let holding = |value| deltas.iter().filter(|it| it.contains(value)).count();
        assert!(holding(1.0 / 3.0) >= 53, "{} of 60", holding(1.0 / 3.0));
        assert!(holding(0.0) <= 20, "{} of 60", holding(0.0));
    }

    #[test]
    fn luck_that_two_options_share_does_not_hide_their_difference() {
        let mix = |more: f64| vec![part(1.0, uniform(1, 100).map(|it| 1e3 * it + more))];
        let all = figures(&[mix(0.0), mix(0.0), mix(1.0)], 100, 1e4);
        assert!(all[1].is_tied_with(&all[0]) && !all[2].is_tied_with(&all[0]));
        let few = figures(&[mix(0.0), mix(1.0)], 5, 1e4);
        assert!(few[1].is_tied_with(&few[0]));
    }
}
