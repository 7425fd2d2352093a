//! Percentiles and intervals.

use kemlab_lab::stats::{Distribution, Interval};
use kemlab_link::derive_seed;

fn counting(to: u32) -> Distribution {
    (1..=to).map(f64::from).collect()
}

/// Skewed, as times are, with a median of ln 2.
fn exponential(seed: u64, shift: f64) -> Distribution {
    (0..80)
        .map(|at| shift - (derive_seed(seed, at) as f64 / u64::MAX as f64).ln())
        .collect()
}

#[test]
fn percentiles_interpolate_and_failures_rank_last() {
    assert_eq!(
        (counting(4).median(), counting(101).quantile(0.95)),
        (2.5, 96.0)
    );
    let summary = Distribution::from_iter([1.0, f64::INFINITY, 2.0, 3.0, 4.0]).summary(10.0);
    assert_eq!(
        (summary.mean, summary.median, summary.p95),
        (4.0, 3.0, f64::INFINITY)
    );
}

#[test]
fn the_medians_interval_has_the_ranks_of_the_sign_test() {
    assert_eq!(counting(100).interval(0.5), Interval(40.0, 61.0));
    assert_eq!(counting(6).interval(0.5), Interval(1.0, 6.0));
    assert_eq!(
        counting(5).interval(0.5),
        Interval(f64::NEG_INFINITY, f64::INFINITY)
    );
}

#[test]
fn intervals_cover_the_truth_and_equal_cells_are_rarely_told_apart() {
    let count = |test: &dyn Fn(u64) -> bool| (0..1000).filter(|&seed| test(seed)).count();
    assert!((935..990).contains(&count(&|seed| {
        exponential(seed, 0.0).interval(0.5).contains(2f64.ln())
    })));
    assert!(
        count(&|seed| exponential(seed, 0.0)
            .less(&exponential(seed + 1000, 0.0))
            .distinct)
            < 60
    );
    assert!(
        count(&|seed| exponential(seed, 0.8)
            .less(&exponential(seed + 1000, 0.0))
            .distinct)
            > 950
    );
}

#[test]
fn on_the_model_a_differences_interval_allows_for_drift_in_cpu_time() {
    let grid = super::plan("kex=x25519 leaf=ed25519 scts=0,1 samples=2000");
    let results = super::run(&grid, &super::on(super::Engine::Model)).unwrap();
    let cell = &results.summaries()[1];
    let Interval(low, high) = cell.versus_first_ms.unwrap().median_ci;
    let cpu = cell.client_cpu_ms + cell.server_cpu_ms.unwrap();
    assert!(high - low > 0.45 * cpu, "{low} to {high} with {cpu} ms");
}
