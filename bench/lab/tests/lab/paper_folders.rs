//! A paper that is only a folder of data.

use std::fs;

use kemlab_lab::papers::{Paper, PaperFolder, Reproduction, Scope, Verdict};
use tempfile::TempDir;

use super::*;

const INDEX: &str = "source = 'A test of ours'
experiment = [{ name = 'one', full = { samples = 12, rtt = [100, 200] }, slow = ['third'] }]
speeds = { file = 'speeds.csv' }
substitute = [{ of = 'kyber', by = 'mlkem', note = 'swapped' }]
";

const EXPERIMENT: &str = "rtt = 100
samples = 9
kex = 'kyber512'
[[algorithm]]
name = 'tardy'
kind = 'signature'
level = 1
public-key = 32
signature = 64
sign = '40ms'
verify = '1us'
[[handshake]]
label = 'small'
leaf = 'ed25519'
[[handshake]]
label = 'large'
leaf = 'mldsa87'
[[handshake]]
label = 'third'
leaf = 'tardy'
[[figures]]
file = 'times.csv'
";

/// Each finding's claim is its own check.
fn folder(checks: &[&str]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let finding = |check: &&str| {
        format!(
            "[[finding]]\nclaim = {check:?}\nexperiment = 'one'\nwhere = {{ rtt = 100 }}\nfigure = 'client_sent_ms_median'\n{check}\n"
        )
    };
    for (name, text) in [
        ("paper.toml", INDEX),
        ("one.toml", EXPERIMENT),
        (
            "times.csv",
            "label,rtt,client_sent_ms_median\nsmall,100,203\nthird,200,444\n",
        ),
        ("speeds.csv", "algorithm,operation,ms\ned25519,verify,55\n"),
    ] {
        fs::write(dir.path().join(name), text).unwrap();
    }
    if !checks.is_empty() {
        let findings = String::from_iter(checks.iter().map(finding));
        fs::write(dir.path().join("findings.toml"), findings).unwrap();
    }
    dir
}

fn reproduce(dir: &TempDir, full: bool) -> Result<Reproduction> {
    let (paper, mut scope) = (
        PaperFolder::open(dir.path().to_str().unwrap())?,
        Scope::default(),
    );
    scope.full = full;
    lab().reproduce_folder(&paper, &scope, &on(Engine::Model))
}

#[test]
fn a_folder_runs_as_a_sample_or_whole_beside_its_figures() {
    let dir = folder(&[]);
    for (full, cells, expected) in [
        (false, 2, &[203.0, 55.0][..]),
        (true, 6, &[203.0, 444.0, 55.0]),
    ] {
        let done = reproduce(&dir, full).unwrap();
        assert_eq!(
            (done.paper, done.table().title),
            (Paper::Other, "A test of ours".into())
        );
        assert_eq!(done.results[0].cells.len(), cells);
        assert_eq!(
            Vec::from_iter(done.comparisons.iter().map(|it| it.published)),
            expected
        );
        assert!(!done.caveats.iter().any(|it| it.contains("overridden")));
    }
}

#[test]
fn each_kind_of_check_can_hold_and_can_fail() {
    use Verdict::{Fails, Holds, Undecided, Untested};
    let [slower, missing] = [
        "{ of = 'third', minus = 'small', above = 0 }",
        "{ of = 'none', above = 0 }",
    ];
    let slowest = "{ of = 'large', minus = 'small', above = 0 }";
    let one = |check: &str| format!("checks = [{{ {check} }}]");
    let cases = [
        (one("of = 'large', minus = 'small', above = 50"), Holds),
        (one("of = 'small', minus = 'large', above = 0"), Fails),
        // Twelve samples fix no mean and no 95th percentile.
        (
            one("of = 'large', minus = 'small', figure = 'client_sent_ms_mean', above = 0"),
            Undecided,
        ),
        (
            one("of = 'large', minus = 'small', figure = 'client_sent_ms_p95', above = 0"),
            Undecided,
        ),
        (
            one("of = 'large', minus = 'small', round-trips = true, above = 0.5, below = 1.5"),
            Holds,
        ),
        (
            one("of = 'third', minus = 'small', round-trips = true, above = 0.8"),
            Fails,
        ),
        (
            one("of = 'large', over = 'small', figure = 'bytes', above = 5"),
            Holds,
        ),
        (
            one("of = ['small', 'large'], over = 'third', below = 1"),
            Holds,
        ),
        (
            one("of = ['small', 'large'], greatest = true, over = 'third', below = 1"),
            Fails,
        ),
        (
            one("of = 'small', figure = 'bytes_over_window', above = 0"),
            Fails,
        ),
        (
            format!("growing = true\nchecks = [{slower}, {slowest}]"),
            Holds,
        ),
        (
            format!("growing = true\nchecks = [{slowest}, {slower}]"),
            Fails,
        ),
        (format!("checks = [{slower}, {missing}]"), Untested),
        (
            format!("partial = true\nchecks = [{slower}, {missing}]"),
            Holds,
        ),
    ];
    let dir = folder(&Vec::from_iter(cases.iter().map(|it| it.0.as_str())));
    let done = reproduce(&dir, true).unwrap();
    assert_eq!(done.findings.len(), cases.len());
    for (finding, (_, expected)) in done.findings.iter().zip(&cases) {
        assert_eq!(finding.verdict, *expected, "{finding:?}");
    }
}

#[test]
fn a_mistake_in_a_papers_folder_names_its_file() {
    for (file, old, new, expected) in [
        (
            "paper.toml",
            "'one'",
            "'../one'",
            "paper.toml, line 2: `../one` is no name",
        ),
        (
            "paper.toml",
            "samples = 12",
            "stack = 'a=b'",
            "line 2: an experiment file runs no program",
        ),
        ("paper.toml", "'one'", "'two'", "no such experiment"),
        (
            "one.toml",
            "mldsa87",
            "mldsa78",
            "one.toml, line 17: leaf: unknown algorithm",
        ),
        ("times.csv", "444", "4x", "times.csv, line 3: "),
        ("speeds.csv", "verify", "check", "speeds.csv, line 2: "),
        (
            "findings.toml",
            ", above = 0",
            "",
            "a check needs `above` or `below`",
        ),
        (
            "findings.toml",
            "rtt",
            "rt",
            "findings.toml, line 4: cells have no `rt`",
        ),
    ] {
        let dir = folder(&["checks = [{ of = 'small', above = 0 }]"]);
        let path = dir.path().join(file);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
        let error = reproduce(&dir, false).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
