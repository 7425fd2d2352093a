//! The causes that `reproduce` gives for a gap, and those that it must not.

use kemlab_lab::papers::{Comparison, Paper, Reproduction};

use super::papers::reproduce;

const SLOW_LINK: &str = "rtt=195.5 rate=10 share=1";

fn beside(done: &Reproduction, published: f64) -> &Comparison {
    let mut comparisons = done.comparisons.iter();
    comparisons.find(|c| c.published == published).unwrap()
}

/// The figure that a cause ends in.
fn predicted(comparison: &Comparison) -> f64 {
    let (_, figure) = comparison.cause.rsplit_once(' ').unwrap();
    figure.parse().expect(&comparison.cause)
}

#[test]
fn a_gap_that_a_flag_made_is_put_down_to_the_flag_and_not_to_the_paper() {
    let plain = reproduce(Paper::Wiggers, "HDDD L1", SLOW_LINK);
    let flags = format!("{SLOW_LINK} initial-window=1");
    let narrow = reproduce(Paper::Wiggers, "HDDD L1", &flags);
    assert_eq!(plain.caveats, [""; 0]);
    assert!(narrow.caveats[0].contains("overridden (--initial-window 1)"));

    // Without the intermediate, all three timers agree under the paper's settings.
    let pairs = narrow.comparisons.iter().zip(&plain.comparisons);
    for (narrow, plain) in pairs.take(3) {
        assert!(
            narrow.cause.starts_with("this run's --initial-window 1"),
            "{narrow:?}"
        );
        assert!(
            (predicted(narrow) / plain.ours - 1.0).abs() < 0.1,
            "{narrow:?} {plain:?}"
        );
    }

    // With it, a round trip is left over that no computation accounts for.
    let [plain, narrow] = [&plain, &narrow].map(|done| beside(done, 410.5));
    assert_eq!([&plain.cause, &narrow.cause], ["unexplained"; 2]);
    assert!(plain.note.contains("KDDD's times") && narrow.note.is_empty());
}

#[test]
fn a_flag_that_moves_nothing_is_no_cause() {
    let done = reproduce(
        Paper::Wiggers,
        "HDDD L1",
        &format!("{SLOW_LINK} timeout=30"),
    );
    assert!(done.caveats[0].contains("--timeout 30)"));
    let comparison = beside(&done, 410.5);
    assert_eq!(comparison.cause, "unexplained");
    assert!(comparison.note.contains("KDDD's times"));
}

#[test]
fn handshakes_that_a_short_timeout_ended_are_put_down_to_it() {
    let done = reproduce(
        Paper::Wiggers,
        "KDDD L1",
        &format!("{SLOW_LINK} timeout=0.1"),
    );
    let cause = &beside(&done, 405.5).cause;
    assert!(cause.starts_with("this run's --timeout 0.1"), "{cause}");
}

#[test]
fn a_gap_in_cpu_time_gets_a_note_and_no_cause() {
    let done = reproduce(
        Paper::Kemtls,
        "KKDD,KDDD",
        "rtt=31.1 rate=1000 share=1 samples=1",
    );
    let gaps: Vec<_> = (done.comparisons.iter())
        .filter(|c| c.metric.ends_with("cpu_ms") && c.difference_percent.abs() > 10.0)
        .collect();
    assert!(!gaps.is_empty());
    for gap in gaps {
        assert!(gap.cause == "unexplained" && gap.note.contains("another CPU"));
    }
    let table = done.table();
    assert!(
        table
            .columns
            .iter()
            .all(|it| !it.title.contains("interval"))
    );
}

#[test]
fn the_papers_cpu_time_explains_other_rows_but_not_the_one_that_it_is_read_from() {
    let flags = "rtt=2,100 initial-window=40 loss=0 samples=3";
    let done = reproduce(Paper::Giron, "KyberL5", flags);
    let (source, other) = (beside(&done, 128.7), beside(&done, 422.9));
    assert_eq!(source.cause, "unexplained");
    assert!(source.note.contains("only from this figure"));
    // Three round trips, and the 128.7 ms less three round trips of 2 ms.
    assert!(other.cause.starts_with("the paper's cryptography"));
    assert!((predicted(other) - 422.7).abs() < 20.0, "{other:?}");
}

#[test]
fn a_percentile_is_printed_with_its_interval() {
    let flags = "rtt=78.448 loss=5 loss-unit=flight";
    let done = reproduce(Paper::Tzinos, "kyber512", flags);
    let p95 = beside(&done, 1174.0);
    let bounds = p95.ours_ci.unwrap();
    assert!(bounds.0 < bounds.1 && bounds.contains(p95.ours));
    let table = done.table();
    let row = table.rows.iter().find(|row| row[2] == p95.metric).unwrap();
    assert_eq!(table.columns[4].title, "its 95 % interval");
    assert_eq!(row[4], format!("{:.1} to {:.1}", bounds.0, bounds.1));
}
