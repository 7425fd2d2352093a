//! The papers' experiments, and advice, on the model.

use kemlab_lab::advise::Needs;
use kemlab_lab::experiment::Protocol;
use kemlab_lab::papers::{Paper, PaperFolder, Reproduction, Scope, Verdict, built_in};

use super::*;

pub(crate) fn reproduce(paper: Paper, only: &str, flags: &str) -> Reproduction {
    let mut scope = Scope::default();
    (scope.only, scope.flags) = (
        only.split(',').map(Into::into).collect(),
        settings(flags).unwrap(),
    );
    lab().reproduce(paper, &scope, &on(Engine::Model)).unwrap()
}

#[test]
fn every_built_in_experiment_prints_as_a_file_that_this_build_runs_whole() {
    let papers = PaperFolder::built_in().iter();
    let names = papers.flat_map(PaperFolder::experiments);
    for name in names.chain(["overview", "giron-load"]) {
        let grid = Experiment::parse(name, &built_in(name).unwrap().text)
            .unwrap()
            .plan()
            .unwrap();
        assert_eq!(grid.notes, [""; 0], "{name}");
    }
}

#[test]
fn every_built_in_paper_is_read_whole_and_has_experiments_of_its_own_names() {
    let mut scope = Scope::default();
    scope.only = vec!["no such label".into()];
    let mut names = std::collections::HashSet::from(["overview"]);
    for paper in PaperFolder::built_in() {
        // The labels are looked for only when every file has been read.
        let error = lab().reproduce_folder(paper, &scope, &on(Engine::Model));
        let error = error.unwrap_err().to_string();
        assert!(error.contains("has such a label"), "{error}");
        assert!(paper.experiments().all(|name| names.insert(name)));
    }
    assert_eq!(Paper::Tzinos.experiments(), ["tzinos", "tzinos-local"]);
    assert!(Paper::Giron.citation().starts_with("Giron et al."));
}

#[test]
fn the_kemtls_papers_rows_with_sike_and_gemss_have_its_sizes_and_its_figures() {
    let flags = "rtt=31.1 rate=1000 share=1 samples=1";
    let done = reproduce(Paper::Kemtls, "SFGG,SSGG", flags);
    let beside = |published| {
        done.comparisons
            .iter()
            .find(|c| c.published == published)
            .unwrap()
    };
    assert_eq!(beside(353_054.0).ours, 353_054.0);
    // Falcon's signatures vary in length.
    assert!((beside(354_236.0).ours - 354_236.0).abs() < 50.0);
    // GeMSS's key takes round trips, which a trusted intermediate spares.
    assert!(beside(293.3).ours > beside(190.4).ours + 2.0 * 31.1);
    assert!(
        done.caveats
            .iter()
            .any(|it| it.contains("sikep434c is a stand-in"))
    );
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
            .any(|c| c.published == 94.6 && c.cause.contains("--initial-window 20"))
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
fn the_ranking_under_loss_is_undecided_until_the_samples_show_it() {
    let verdict = |flags: &str| {
        let flags = format!("rtt=78.448 loss=10 loss-unit=packet {flags}");
        let done = reproduce(Paper::Tzinos, "kyber512,kyber1024", &flags);
        done.findings.last().unwrap().verdict
    };
    assert_eq!(verdict("samples=50"), Verdict::Undecided);
    // Small packets widen the gap between the two.
    assert_eq!(verdict("samples=4000 mtu=576"), Verdict::Holds);
}

#[test]
fn the_window_alone_never_explains_a_time_below_the_published_one() {
    let done = reproduce(
        Paper::Giron,
        "KyberL5",
        "rtt=100 initial-window=10 loss=0 samples=3",
    );
    let mut faster = done
        .comparisons
        .iter()
        .filter(|c| c.ours < c.published && c.cause.contains("window"));
    assert!(faster.clone().count() > 0);
    assert!(faster.all(|c| c.cause.contains("cryptography")));
}

#[test]
fn an_interval_with_an_open_end_explains_no_difference() {
    let done = reproduce(Paper::Tzinos, "kyber512", "samples=3 loss=15");
    let mut differing = done.comparisons.iter().filter(|c| !c.cause.is_empty());
    assert!(differing.clone().count() > 0);
    assert!(differing.all(|c| !c.cause.contains("interval")));
}

#[test]
fn advice_counts_the_round_trips_and_is_refused_where_nothing_works() {
    let mut needs = Needs::default();
    (needs.level, needs.standard) = (5, true);
    let advise = |flags| lab().advise(&needs, &settings(flags).unwrap());
    let narrow = &advise("rtt=1000 initial-window=2").unwrap()[0];
    assert!(narrow.reason.contains("3 round trips"), "{}", narrow.reason);
    // One for TCP, one for the handshake, one for the request, and those three.
    assert_eq!((narrow.client_received_ms.median / 1000.0).round(), 6.0);
    let error = advise("rate=1kbit").unwrap_err().to_string();
    assert!(error.contains("no handshake ends"), "{error}");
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
