use serde_json::Value;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

pub(crate) const FAKE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/proofs/fake");
pub(crate) const NO_PROVERS: &str = "/nonexistent";
pub(crate) const CLAIMS: &str = r#"
version = 1
models.proverif.toy.file = "model.pv"
claims = [
  { prover = "proverif", lemma = "safe", says = "s", source = "s", proved = ["toy"], twin = "strong" },
  { prover = "proverif", lemma = "strong", says = "s", source = "s", refuted = ["toy"] },
]
"#;
const MODEL: &str = "(* lemma safe *)\n(* lemma strong *)
! echo RESULT safe is true.\n! echo the attack\n! echo RESULT strong is false.\n";

pub(crate) struct Report {
    pub(crate) passed: bool,
    pub(crate) verdicts: Vec<String>,
    pub(crate) stderr: String,
    pub(crate) json: Value,
}

/// Runs `cargo prove` on the claims file in `folder`.
pub(crate) fn prove(folder: &Path, path: &str, arguments: &[&str]) -> Report {
    let output = crate::host::command(env!("CARGO_BIN_EXE_kemlab-proofs"))
        .args(["--claims", "claims.toml", "--format", "json"])
        .args(arguments)
        .current_dir(folder)
        .env("PATH", path)
        .output()
        .unwrap();
    let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let claims = json["claims"].as_array().into_iter().flatten();
    Report {
        passed: output.status.success(),
        verdicts: claims
            .map(|claim| claim["verdict"].as_str().unwrap().into())
            .collect(),
        stderr: String::from_utf8(output.stderr).unwrap(),
        json,
    }
}

fn project(claims: &str, model: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("claims.toml"), claims).unwrap();
    fs::write(folder.path().join("model.pv"), model).unwrap();
    folder
}

#[test]
fn every_real_claim_has_a_lemma_and_a_current_record() {
    let report = prove(Path::new(env!("CARGO_MANIFEST_DIR")), NO_PROVERS, &[]);
    assert!(report.passed, "run `cargo prove`:\n{}", report.stderr);
    assert!(
        report.verdicts.len() > 100 && report.verdicts.iter().all(|verdict| verdict == "skipped")
    );
}

#[test]
fn a_claim_in_json_has_the_released_fields() {
    let report = prove(project(CLAIMS, MODEL).path(), FAKE, &[]);
    let claim = &report.json["claims"][1];
    for field in [
        "id", "prover", "expected", "verdict", "says", "source", "detail",
    ] {
        assert!(claim[field].is_string(), "{field}: {claim}");
    }
    assert!(claim["seconds"].is_f64(), "{claim}");
}

#[test]
fn without_its_prover_a_claim_is_skipped_only_while_its_record_is_current() {
    let folder = project(CLAIMS, MODEL);
    let folder = folder.path();
    assert_eq!(prove(folder, NO_PROVERS, &[]).verdicts, ["error"; 2]);
    let report = prove(folder, FAKE, &["--require-all"]);
    assert!(report.passed && report.verdicts == ["proved", "refuted"]);
    assert!(
        fs::read_to_string(folder.join("verdicts.json"))
            .unwrap()
            .contains("ProVerif 0.0")
    );

    for (file, text) in [("model.pv", MODEL), ("claims.toml", CLAIMS)] {
        fs::write(
            folder.join(file),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        )
        .unwrap();
    }
    let report = prove(folder, NO_PROVERS, &[]);
    assert!(
        report.passed && report.verdicts == ["skipped"; 2] && report.stderr.contains("SKIPPED")
    );
    assert!(!prove(folder, NO_PROVERS, &["--require-all"]).passed);

    fs::write(folder.join("model.pv"), format!("{MODEL}edited")).unwrap();
    let report = prove(folder, NO_PROVERS, &[]);
    assert!(!report.passed && report.stderr.contains("changed since its record"));
}

#[test]
fn a_wrong_or_missing_verdict_a_warning_a_crash_and_a_timeout_each_fail() {
    for (from, to, timeout, why) in [
        ("is false", "is true", "60", "wrong verdict"),
        (
            "is false",
            "cannot be proved",
            "60",
            "neither a proof nor an attack",
        ),
        ("RESULT strong", "strong", "60", "1 results for 2 lemmas"),
        (
            "the attack",
            "Warning: unused",
            "60",
            "warns about the model",
        ),
        ("echo the attack", "exit 3", "60", "failed"),
        (
            "echo the attack",
            "echo Fatal error: out of memory >&2; exit 2",
            "60",
            "ran out of its 4096 MiB",
        ),
        ("echo the attack", "exec /bin/sleep 60", "1", "timed out"),
    ] {
        let folder = project(CLAIMS, &MODEL.replace(from, to));
        let report = prove(folder.path(), FAKE, &["--timeout", timeout]);
        assert!(
            !report.passed && report.stderr.contains(why),
            "{}",
            report.stderr
        );
        assert!(
            !prove(folder.path(), NO_PROVERS, &[]).passed,
            "{why} must not pass from the record"
        );
    }
}

#[test]
fn claims_and_lemmas_must_match() {
    for (claims, model, why) in [
        (
            CLAIMS.into(),
            format!("{MODEL}(* lemma extra *)"),
            "toy/extra has no claim",
        ),
        (
            CLAIMS.into(),
            MODEL.replace("lemma safe", "other"),
            "toy/safe has no lemma",
        ),
        (
            CLAIMS.replace(r#", twin = "strong""#, ""),
            MODEL.into(),
            "nothing shows that safe can fail",
        ),
        (
            CLAIMS.replace("refuted =", r#"twin = "safe", proved ="#),
            MODEL.into(),
            "nothing shows that safe can fail",
        ),
        (
            CLAIMS.replace("refuted =", "support = true, refuted ="),
            MODEL.into(),
            "nothing shows that safe can fail",
        ),
        (
            CLAIMS.replace("twin =", r#"follows_from = "strong", twin ="#),
            MODEL.into(),
            "toy/safe follows from strong, which is not claimed as proved",
        ),
        (
            CLAIMS.replace("twin =", r#"follows_from = "safe", twin ="#),
            MODEL.into(),
            "runs in a circle",
        ),
        (
            CLAIMS.replace("refuted =", r#"follows_from = "safe", refuted ="#),
            MODEL.into(),
            "is proved in no model",
        ),
        (
            CLAIMS.replace(r#"["toy"]"#, r#"["other"]"#),
            MODEL.into(),
            "unknown model",
        ),
        (
            CLAIMS.replace(r#"["toy"]"#, r#"["@all"]"#),
            MODEL.into(),
            "there is no set @all",
        ),
    ] {
        let report = prove(project(&claims, &model).path(), FAKE, &[]);
        assert!(
            !report.passed && report.stderr.contains(why),
            "{}",
            report.stderr
        );
    }
}

#[test]
fn a_filter_picks_claims_and_an_attack_can_be_written_out() {
    let folder = project(
        CLAIMS,
        &MODEL.replace("the attack", "the attack within $(ulimit -d) KiB"),
    );
    assert!(prove(folder.path(), FAKE, &[]).passed);
    let report = prove(folder.path(), FAKE, &["safe", "--traces", "out"]);
    assert_eq!(report.json["claims"][0]["from_record"], true);
    let report = prove(
        folder.path(),
        FAKE,
        &["STRONG", "--traces", "out", "--memory", "100"],
    );
    assert_eq!(report.verdicts, ["refuted"]);
    let trace = fs::read_to_string(folder.path().join("out/proverif.toy.strong.txt")).unwrap();
    assert!(trace.starts_with("the attack within 102400 KiB"));
    assert!(!prove(folder.path(), FAKE, &["no such claim"]).passed);
}
