//! The papers' experiments, and advice, on the model.

use kemlab_lab::advise::Needs;
use kemlab_lab::experiment::Protocol;
use kemlab_lab::papers::{Paper, Reproduction, Scope, Verdict, built_in};

use super::*;

fn reproduce(paper: Paper, only: &str, flags: &str) -> Reproduction {
    let mut scope = Scope::default();
    (scope.only, scope.flags) = (
        only.split(',').map(Into::into).collect(),
        settings(flags).unwrap(),
    );
    lab().reproduce(paper, &scope, &on(Engine::Model)).unwrap()
}

#[test]
fn every_built_in_experiment_prints_as_a_file_that_this_build_runs_whole() {
    for name in Paper::ALL
        .iter()
        .flat_map(|paper| paper.experiments())
        .chain(&["overview", "giron-load"])
    {
        let grid = Experiment::parse(name, &built_in(name).unwrap().text)
            .unwrap()
            .plan()
            .unwrap();
        assert_eq!(grid.notes, [""; 0], "{name}");
    }
}

#[test]
fn a_build_without_kyber_says_what_stands_in_and_what_is_left_out() {
    let notes = built_in("kemtls").unwrap().notes.join("; ");
    let lacks_research = "kyber512".parse::<kemlab_crypto::KemAlg>().is_err();
    assert_eq!(
        (
            notes.contains("ML-KEM stands in"),
            notes.contains("ntru-hps2048509")
        ),
        (lacks_research, lacks_research)
    );
}

#[test]
fn wiggers_step_is_found_and_goes_with_a_larger_window() {
    let done = reproduce(
        Paper::Wiggers,
        "KDDD",
        "rtt=30.9 rate=1000 share=1 samples=31",
    );
    assert_eq!(done.findings[0].verdict, Verdict::Holds);
    let headlines: Vec<_> = done
        .comparisons
        .iter()
        .filter(|comparison| comparison.headline)
        .collect();
    assert_eq!(
        headlines.iter().map(|c| c.published).collect::<Vec<_>>(),
        [63.6, 63.9, 64.0, 94.6, 64.5, 95.9]
    );
    assert!(
        headlines.iter().all(|c| c.difference_percent.abs() < 20.0),
        "{headlines:?}"
    );

    let widened = reproduce(
        Paper::Wiggers,
        "KDDD",
        "rtt=30.9 rate=1000 share=1 samples=9 initial-window=20",
    );
    assert_eq!(widened.findings[0].verdict, Verdict::Fails);
    assert!(
        widened
            .comparisons
            .iter()
            .any(|c| c.published == 94.6 && c.cause == "unexplained")
    );
}

#[test]
fn each_other_paper_gets_its_published_figures() {
    for (paper, only, flags, published) in [
        (Paper::Kemtls, "KKDD,KDDD", "samples=5", 63.4),
        (Paper::Giron, "KyberL1", "samples=5", 203.6),
        (Paper::Tzinos, "kyber512", "samples=50", 1174.0),
    ] {
        let done = reproduce(paper, only, flags);
        assert!(
            done.comparisons
                .iter()
                .any(|c| c.headline && c.published == published),
            "{paper}"
        );
        assert!(
            done.comparisons
                .iter()
                .all(|c| (c.difference_percent.abs() <= 10.0) == c.cause.is_empty()),
            "{paper}"
        );
        assert!(
            done.findings
                .iter()
                .any(|finding| finding.verdict == Verdict::Untested)
                || paper == Paper::Kemtls
        );
    }
}

#[test]
fn advice_ranks_what_fits_the_window_first_and_says_why() {
    let mut needs = Needs::default();
    needs.level = 3;
    let network = settings("rtt=200 rate=100").unwrap();
    let advice = lab().advise(&needs, &network).unwrap();
    assert!(advice.is_sorted_by_key(|advice| advice.client_received_ms.mean));
    assert!(advice[0].reason.contains("fits"), "{}", advice[0].reason);
    assert!(
        advice
            .last()
            .unwrap()
            .reason
            .contains("over the initial window")
    );

    (needs.standard, needs.hybrid) = (true, true);
    let standard = lab().advise(&needs, &network).unwrap();
    let handshake = &standard[0].cell.handshake;
    assert_eq!(
        (
            standard.len(),
            handshake.protocol,
            &*handshake.kex,
            &*handshake.leaf
        ),
        (1, Protocol::Tls13, "x25519mlkem768", "mldsa65")
    );
}
