use crate::runner::{FAKE, Report, prove};
use kemlab_spec::hash::{Hash, digest};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;
use tempfile::TempDir;

const HASKELL: &str = "tamarin-prover";
const PORT: &str = "tamarin-rs";
const CLAIMS: &str = r#"
version = 1
models.tamarin = { big = { file = "big.spthy", flags = ["A"] }, a-small.file = "small.spthy" }
claims = [
  { prover = "tamarin", lemma = "safe", says = "s", source = "s", proved = ["big"], refuted = ["a-small"] },
]
"#;
const BIG: &str = "lemma safe:
#ifdef B
inactive
#endif
// ! echo 'safe (all-traces): verified (2 steps)'
// A comment that makes this model the longer of the two.
";
const SMALL: &str =
    "lemma safe:\n// ! echo 'safe (all-traces): falsified - found trace (2 steps)'\n";

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Project(TempDir::new().unwrap());
        project.write("claims.toml", CLAIMS);
        project.write("big.spthy", BIG);
        project.write("small.spthy", SMALL);
        project
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn record(&self) -> Value {
        serde_json::from_str(&self.read("verdicts.json")).unwrap()
    }

    /// Runs with these Tamarins on PATH.
    fn prove(&self, programs: &[&str], arguments: &[&str]) -> Report {
        let links = TempDir::new().unwrap();
        for name in programs {
            symlink(format!("{FAKE}/tamarin"), links.path().join(name)).unwrap();
        }
        self.write("calls", "");
        let path = format!("{}:{FAKE}", links.path().display());
        prove(self.0.path(), &path, &[arguments, &["--jobs=1"]].concat())
    }

    /// The program and the file of each call in the last run.
    fn calls(&self) -> Vec<String> {
        let start = |call: &str| call.split(' ').take(2).collect::<Vec<_>>().join(" ");
        self.read("calls").lines().map(start).collect()
    }
}

#[test]
fn only_what_has_changed_is_proved_again() {
    let project = Project::new();
    let both = ["tamarin-prover big.spthy", "tamarin-prover small.spthy"];
    let report = project.prove(&[HASKELL, PORT], &["--require-all"]);
    assert!(report.passed, "{}", report.stderr);
    assert_eq!(report.json["claims"][0]["from_record"], false);
    assert_eq!(project.calls(), both, "the longer model goes first");
    assert!(project.read("calls").contains("-M4096m"));
    let record = project.read("verdicts.json");
    assert!(record.contains("tamarin-prover 0.0 with Maude 0.1"));

    project.write("big.spthy", &BIG.replace("inactive", "still inactive"));
    let report = project.prove(&[HASKELL], &["--require-all"]);
    assert!(report.passed && report.verdicts == ["refuted", "proved"]);
    assert!(report.stderr.contains("not run again") && !report.stderr.contains("checked by"));
    assert_eq!(report.json["claims"][0]["from_record"], true);
    assert!(project.calls().is_empty());

    project.prove(&[HASKELL], &["--all"]);
    assert_eq!(project.calls(), both);
    assert_eq!(project.read("verdicts.json"), record);

    for (from, to) in [("prover 0.0", "prover 0.9"), ("Maude 0.1", "Maude 0.9")] {
        project.write("verdicts.json", &record.replace(from, to));
        project.prove(&[HASKELL], &[]);
        assert_eq!(project.calls(), both, "{to}");
    }
    for (file, text) in [
        ("verdicts.json", record.replace("proved", "refuted")),
        ("big.spthy", format!("{BIG}edited")),
        ("claims.toml", CLAIMS.replace(r#"["A"]"#, r#"["C"]"#)),
    ] {
        project.write(file, &text);
        assert!(project.prove(&[HASKELL], &[]).passed);
        assert_eq!(project.calls(), both[..1], "{file}");
    }
}

#[test]
fn the_port_never_stands_in_for_tamarin() {
    let project = Project::new();
    for _ in 0..2 {
        let report = project.prove(&[PORT], &[]);
        assert!(report.passed && report.json["claims"][0]["second_opinion"] == true);
        assert!(
            report.stderr.contains("SECOND OPINION") && report.stderr.contains("NOT confirmed")
        );
        assert_eq!(project.calls().len(), 2);
    }
    let report = project.prove(&[], &[]);
    assert!(!report.passed && report.stderr.contains("no record from tamarin-prover"));

    assert!(project.prove(&[HASKELL], &[]).passed);
    assert!(project.prove(&[PORT], &[]).passed && project.calls().is_empty());
    assert!(!project.prove(&[PORT], &["--require-all"]).passed);

    let before = project.record()["models"]["tamarin/big"].take();
    project.write("big.spthy", &format!("{BIG}edited"));
    assert!(
        project
            .prove(&[HASKELL, PORT], &["--second-opinion"])
            .passed
    );
    assert_eq!(project.calls(), ["tamarin-rs big.spthy"]);
    let after = project.record()["models"]["tamarin/big"].take();
    assert!(after[HASKELL] == before[HASKELL] && after[PORT] != before[PORT]);
    assert_eq!(project.prove(&[], &[]).verdicts, ["skipped", "error"]);

    let report = project.prove(&[HASKELL], &["--second-opinion"]);
    assert!(!report.passed && report.stderr.contains("needs tamarin-rs"));
}

#[test]
fn a_contradiction_fails_until_the_model_changes_but_an_open_lemma_is_none() {
    for (result, contradicts) in [
        ("falsified - found trace", true),
        ("falsified - no trace found", true),
        ("analysis incomplete", false),
    ] {
        let project = Project::new();
        let says = format!("[ $name = {HASKELL} ] || {{ echo 'safe (any): {result}'; exit; }}");
        project.write("big.spthy", &format!("// ! {says}\n{BIG}"));
        assert!(!project.prove(&[PORT], &[]).passed);
        for programs in [&[HASKELL][..], &[]] {
            let report = project.prove(programs, &[]);
            assert_eq!(report.passed, !contradicts, "{}", report.stderr);
            assert_eq!(report.stderr.contains("contradict"), contradicts);
        }
        project.write("big.spthy", BIG);
        assert!(project.prove(&[HASKELL], &[]).passed);
    }
}

#[test]
fn a_model_is_on_record_before_the_next_has_ended() {
    let project = Project::new();
    let wait = "// ! until [ -f verdicts.json ]; do /bin/sleep 0.01; done";
    project.write("small.spthy", &format!("{wait}\n{SMALL}"));
    project.write(
        "big.spthy",
        &format!("{BIG}// {}", "longer still ".repeat(9)),
    );
    let report = project.prove(&[HASKELL], &["--timeout=30"]);
    assert!(report.passed, "{}", report.stderr);
}

#[test]
fn a_record_of_version_1_opens_whole() {
    let project = Project::new();
    let entry = |text: &str, prover: &str, verdict: &str| {
        let sha256 = hex::encode(digest(Hash::Sha256, text.as_bytes()));
        json!({ "sha256": sha256, "prover": prover, "verdicts": { "safe": verdict } })
    };
    let big = entry(
        &format!("A\n{BIG}"),
        "tamarin-prover 1.10.0 with Maude 3.4",
        "proved",
    );
    let small = entry(
        &format!("\n{SMALL}"),
        "tamarin-rs 1.13.0 with Maude 3.4",
        "refuted",
    );
    let old = json!({ "version": 1, "models": { "tamarin/big": big, "tamarin/a-small": small } });
    project.write("verdicts.json", &old.to_string());
    assert_eq!(project.prove(&[], &[]).verdicts, ["error", "skipped"]);
    assert_eq!(project.record(), old);

    assert!(project.prove(&[HASKELL], &["small"]).passed);
    let new = project.record();
    assert_eq!(new["version"], 2);
    assert_eq!(new["models"]["tamarin/big"], json!({ HASKELL: big }));
    assert_eq!(new["models"]["tamarin/a-small"][PORT], small);
    assert_eq!(project.prove(&[], &[]).verdicts, ["skipped"; 2]);

    project.write("verdicts.json", r#"{ "version": 3 }"#);
    assert!(
        project
            .prove(&[], &[])
            .stderr
            .contains("version 3 is unknown")
    );
}
