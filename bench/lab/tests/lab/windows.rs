//! The initial window and the receive window, on both engines.

use kemlab_lab::advise::Needs;
use kemlab_lab::report::Report;
use kemlab_lab::results::Timer;

use super::*;

/// Of each cell's fastest sample, since a busy machine can only add delay.
fn round_trips(results: &Results) -> Vec<u32> {
    let count = |result: &kemlab_lab::results::CellResult| {
        (result.times(Timer::ClientReceived).quantile(0.0) / result.cell.conditions.rtt_ms) as u32
    };
    results.cells.iter().map(count).collect()
}

#[test]
fn an_initial_window_past_64_kb_takes_effect_unless_the_receive_window_is_smaller() {
    let flags = "leaf=ed25519 response=130kB rtt=600 samples=3";
    let mut grid = plan(&format!("{flags} initial-window=44,100"));
    let narrow = plan(&format!("{flags} initial-window=100 receive-window=64kB"));
    grid.cells.extend(narrow.cells);
    for engine in engines() {
        let results = run(&grid, &on(engine)).unwrap();
        assert_eq!(round_trips(&results), [4, 3, 4], "on the {engine}");
    }
}

#[test]
fn a_small_receive_window_holds_back_a_flight_that_fits_the_initial_window() {
    let grid = plan("leaf=mldsa44 rtt=600 receive-window=8kB,14kB samples=7");
    for engine in engines() {
        let results = run(&grid, &on(engine)).unwrap();
        assert_eq!(round_trips(&results), [4, 3], "on the {engine}");
        let difference = results.summaries()[1].versus_first_ms.unwrap();
        assert!(difference.distinct && difference.median < -500.0);
    }
}

#[test]
fn the_plot_and_the_advice_name_the_window_that_binds() {
    let guide = |flags: &str| {
        let grid = plan(&format!("leaf=ed25519,mldsa44 samples=1 {flags}"));
        let report = Report::new(&[run(&grid, &on(Engine::Model)).unwrap()]).unwrap();
        let plot = report.plots.iter().find(|plot| plot.kind == "time-bytes");
        ["initial window", "receive window"].map(|name| plot.unwrap().svg.contains(name))
    };
    assert_eq!(guide("initial-window=10"), [true, false]);
    assert_eq!(guide("receive-window=8kB"), [false, true]);

    let flags = settings("initial-window=100 receive-window=3kB rtt=100 samples=1").unwrap();
    let mut needs = Needs::default();
    needs.standard = true;
    let advice = lab().advise(&needs, &flags).unwrap();
    let reason = &advice.last().unwrap().reason;
    assert!(
        reason.contains("over the receive window, which adds"),
        "{reason}"
    );
    assert!(
        advice
            .iter()
            .all(|it| !it.reason.contains("initial window"))
    );
}

#[test]
fn the_advice_blames_the_window_only_where_a_wider_one_would_help() {
    let mut needs = Needs::default();
    (needs.standard, needs.level) = (true, 3);
    let reason = |rate: &str| {
        let flags = settings(&format!("rtt=30 rate={rate} samples=1")).unwrap();
        lab().advise(&needs, &flags).unwrap().remove(0).reason
    };
    assert!(reason("1000").contains("over the initial window, which adds a round trip"));
    assert!(!reason("1").contains("window"), "{}", reason("1"));
}

#[test]
fn an_initial_window_that_the_kernel_cannot_give_is_said() {
    let warnings = |flags: &str| {
        let results = run(&plan(&format!("{flags} samples=1")), &on(Engine::Model)).unwrap();
        let mut warnings = results.warnings();
        warnings.retain(|warning| warning.contains("cannot use the whole initial window"));
        warnings.concat()
    };
    let bulk = "leaf=ed25519 response=5MB mtu=9000";
    assert!(warnings(&format!("{bulk} initial-window=500")).contains("send buffer"));
    assert_eq!(warnings(&format!("{bulk} initial-window=200")), "");
    let early = "protocol=kemtls-pdk client-issuer=slhdsa-sha2-192f client-chain=full";
    assert!(warnings(&format!("{early} initial-window=100")).contains("SYN-ACK"));
}
