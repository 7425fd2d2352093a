//! Which cells are compared, and what is said of the difference.

use kemlab_lab::advise::Needs;
use kemlab_lab::report::Report;
use kemlab_lab::results::{self, Baseline, CellSummary};

use super::*;

const RTT: f64 = 100.0;

fn measure(flags: &str) -> Results {
    let grid = plan(&format!("rtt={RTT} samples=20 {flags}"));
    run(&grid, &on(Engine::Model)).unwrap()
}

/// Each cell's difference from its baseline, in whole round trips.
fn round_trips(cells: &[CellSummary]) -> Vec<Option<i32>> {
    let trips = |cell: &CellSummary| Some((cell.versus_first_ms?.median / RTT).round() as i32);
    cells.iter().map(trips).collect()
}

fn baselines(cells: &[CellSummary]) -> Vec<Option<usize>> {
    cells.iter().map(|cell| cell.baseline_cell).collect()
}

fn warns(results: &Results, words: &str) -> bool {
    results.warnings().iter().any(|it| it.contains(words))
}

#[test]
fn a_cell_whose_handshakes_failed_has_no_difference() {
    // ML-DSA-65 takes a fourth round trip.
    let results = measure("leaf=mldsa44,mldsa65,ed25519 timeout=0.38");
    let cells = results.summaries();
    assert_eq!(cells[1].failures, 20);
    assert_eq!(round_trips(&cells), [None, None, Some(0)]);
    assert_eq!(cells[1].versus_first(), "");
    assert!(results.to_json()["cells"][1]["versus_first_ms"].is_null());
}

#[test]
fn nothing_is_compared_with_a_failed_baseline_and_a_warning_says_so() {
    let results = measure("leaf=mldsa65,mldsa44,ed25519 timeout=0.38");
    assert_eq!(round_trips(&results.summaries()), [None; 3]);
    assert!(warns(&results, "no difference is shown for 2 of"));
}

#[test]
fn a_few_failures_leave_a_difference_and_a_median_on_a_failure_does_not() {
    let grid = plan("rtt=100 leaf=ed25519 scts=0,1 loss=3,20 timeout=0.38 samples=200");
    let cells = run(&grid, &on(Engine::Model)).unwrap().summaries();
    assert!((1..100).contains(&cells[1].failures) && (100..200).contains(&cells[3].failures));
    assert_eq!(round_trips(&cells), [None, Some(0), None, None]);
}

#[test]
fn cells_are_compared_only_with_those_of_their_reply_and_network() {
    let cells = measure("leaf=mldsa44,mldsa65 response=16,1000 mtu=1500,1400").summaries();
    assert_eq!(baselines(&cells), [0, 1, 0, 1, 4, 5, 4, 5].map(Some));
    let of_a_network = [None, None, Some(1), Some(1)];
    assert_eq!(round_trips(&cells), of_a_network.repeat(2));
}

#[test]
fn cells_that_differ_only_in_the_window_are_compared() {
    let cells = measure("leaf=mldsa65 initial-window=10,20").summaries();
    assert_eq!(round_trips(&cells), [None, Some(-1)]);
    assert!(cells[1].versus_first_ms.unwrap().distinct && cells[1].opened_window.is_none());
}

#[test]
fn a_baseline_is_named_by_a_word_or_by_settings_as_flags_spell_them() {
    let mut all = [measure("leaf=mldsa44,mldsa65 initial-window=10,20")];
    for (name, place) in [
        ("mldsa65", 1),
        ("leaf=ML-DSA-65", 1),
        ("ca=mldsa65,resume=no,client-leaf=none", 1),
        ("initial-window=20", 2),
        ("tls13, mldsa65, initial_window=20", 3),
    ] {
        let baseline: Baseline = name.parse().unwrap();
        baseline.apply(&mut all).unwrap();
        assert_eq!(baselines(&all[0].summaries()), [Some(place); 4], "{name}");
    }
    let slower_is_second = [Some(0), Some(1), Some(0), None];
    assert_eq!(round_trips(&all[0].summaries()), slower_is_second);
}

#[test]
fn a_label_names_a_baseline_whatever_it_holds_and_other_replies_are_left_with_a_warning() {
    let file =
        "samples = 9\nleaf = 'ed25519'\nhandshake = [{}, { label = 'a=b, c' }, { response = 17 }]";
    let grid = Experiment::parse("file", file).unwrap().plan().unwrap();
    let mut options = on(Engine::Model);
    options.baseline = "a=b, c".parse().ok();
    let results = run(&grid, &options).unwrap();
    assert_eq!(baselines(&results.summaries()), [Some(1), Some(1), None]);
    assert!(warns(&results, "is the baseline `a=b, c`"));
}

#[test]
fn a_baseline_that_matches_nothing_is_refused_before_a_folder_is_made() {
    let (dir, mut lab) = (tempfile::tempdir().unwrap(), lab());
    for (name, cause) in [
        ("mldsa87", "leaf is `ed25519` or `mldsa44`"),
        ("ed25519,kemtls", "matches no cell"),
        ("initial-window=1.0", "matches no cell"),
        ("lef=ed25519", "no setting `lef`"),
        ("response=16", "its own baseline"),
    ] {
        let mut options = on(Engine::Model);
        (options.baseline, options.out) = (name.parse().ok(), Some(dir.path().join("run")));
        let error = lab.prepare(&plan("leaf=ed25519,mldsa44"), &options).err();
        assert!(
            matches!(&error, Some(kemlab_lab::Error::Usage(why)) if why.contains(cause)),
            "{name}: {error:?}"
        );
        assert!(!dir.path().join("run").exists());
    }
}

#[test]
fn the_samples_that_it_takes_to_tell_cells_apart_grow_with_the_comparisons() {
    let with = |samples| {
        let grid = format!("leaf=mldsa65 initial-window=10,20,21,22,23,24,25,26 samples={samples}");
        run(&plan(&grid), &on(Engine::Model)).unwrap()
    };
    let is_distinct = |results: &Results| results.summaries()[1].versus_first_ms.unwrap().distinct;
    let (short, enough) = (with(8), with(9));
    assert!(!is_distinct(&short) && short.too_few_samples().unwrap().contains("9 samples"));
    assert!(is_distinct(&enough) && enough.too_few_samples().is_none());
}

#[test]
fn an_uncertain_95th_percentile_is_settled_by_the_samples_that_it_asks_for() {
    let with = |samples: usize| {
        let grid = plan(&format!("leaf=ed25519 loss=3 samples={samples}"));
        run(&grid, &on(Engine::Model))
            .unwrap()
            .summaries()
            .remove(0)
    };
    let asked = with(200).samples_to_settle_p95.unwrap();
    assert!((400..10_000).contains(&asked), "{asked}");
    // The estimate is rough, so the longer run may ask once more.
    let longer = with(asked);
    let settled = longer.samples_to_settle_p95.map_or(longer, with);
    assert_eq!(settled.samples_to_settle_p95, None);
    // The SYN or its answer is lost 5.9 % of the time, which costs a second.
    assert!((1000.0..1250.0).contains(&settled.client_received_ms.p95));
}

/// For each cell, whom it beats by opening the window and how many round trips the reply saves.
fn openings(results: &Results) -> Vec<Option<(usize, i32)>> {
    let opening = |cell: CellSummary| {
        let opened = cell.opened_window?;
        Some((opened.beats_cell, (opened.saves_ms / RTT).round() as i32))
    };
    results.summaries().into_iter().map(opening).collect()
}

#[test]
fn a_larger_handshake_that_wins_by_opening_the_window_is_told_of_whichever_is_the_baseline() {
    // 20 kB take two windows of ten segments, or one that nine acknowledged segments have opened.
    let results = measure("leaf=ed25519,mldsa44 response=20kB");
    assert_eq!(round_trips(&results.summaries()), [None, Some(-1)]);
    assert_eq!(openings(&results), [None, Some((0, 1))]);
    let page = Report::new(&[results]).unwrap().html;
    assert!(page.contains("Row 2 and row 1: ") && page.contains("open the congestion window"));

    let reversed = measure("leaf=mldsa44,ed25519 response=20kB");
    assert_eq!(openings(&reversed), [Some((1, 1)), None]);
}

#[test]
fn a_win_with_another_cause_is_not_put_down_to_the_window() {
    // Mutual KEMTLS takes a round trip more than mutual TLS 1.3, whose server sends more.
    let file = "samples = 20\nrtt = 100\nresponse = '3kB'\nclient-issuer = 'ed25519'\n\
                handshake = [{ protocol = 'kemtls' }, { protocol = 'tls13' }]";
    let grid = Experiment::parse("file", file).unwrap().plan().unwrap();
    let results = run(&grid, &on(Engine::Model)).unwrap();
    let cells = results.summaries();
    assert!(cells[1].bytes_to_client > cells[0].bytes_to_client);
    assert_eq!(round_trips(&cells), [None, Some(-1)]);
    assert_eq!(openings(&results), [None, None]);

    // Here the reply saves a round trip, but only the one that the handshake has cost.
    let tie = measure("leaf=ed25519,mldsa65 response=20kB");
    assert_eq!(round_trips(&tie.summaries()), [None, Some(0)]);
    assert_eq!(openings(&tie), [None, None]);
}

#[test]
fn advice_tells_of_an_opened_window_on_both_sides_and_is_for_one_reply() {
    let (mut lab, mut needs) = (lab(), Needs::default());
    needs.level = 1;
    let mut advise = |flags| lab.advise(&needs, &settings(flags).unwrap());
    let advice = advise("rtt=1000ms rate=10gbit response=20kB samples=9").unwrap();
    let smallest = advice.iter().min_by_key(|it| it.bytes_to_client).unwrap();
    let behind = smallest.client_received_ms.median - advice[0].client_received_ms.median;
    assert!((900.0..1100.0).contains(&behind), "{behind}");
    assert!(advice[0].reason.contains("opens the window, so the reply"));
    assert!(smallest.reason.contains("longer than at rank 1,"));

    let short = advise("rtt=1000ms samples=9").unwrap();
    assert!(short.iter().all(|it| !it.reason.contains("opens")));
    let error = advise("response=1kB,20kB").unwrap_err().to_string();
    assert!(error.contains("one reply"), "{error}");
}

#[test]
fn a_damaged_profile_gets_no_explanation_and_no_panic() {
    let dir = tempfile::tempdir().unwrap();
    let mut options = on(Engine::Model);
    options.out = Some(dir.path().into());
    let grid = plan("rtt=100 leaf=ed25519,mldsa44 response=20kB samples=9");
    run(&grid, &options).unwrap();
    let mut loaded = results::load(&[dir.path().into()]).unwrap().remove(0);
    assert_eq!(openings(&loaded), [None, Some((0, 1))]);
    for flights in [
        vec![],
        vec![20_000],
        vec![0, 0, 0, 20_000],
        vec![usize::MAX; 4],
    ] {
        loaded.cells[1].profile.flights = flights;
        assert_eq!(openings(&loaded), [None, None]);
    }
}
