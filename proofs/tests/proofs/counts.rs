use crate::runner::{FAKE, prove};
use kemlab_proofs::counts::{Counts, Summary};
use kemlab_proofs::model::Prover;
use serde_json::json;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const CLAIMS: &str = r#"
version = 1
models.proverif = { a.file = "sound.pv", b.file = "sound.pv", c.file = "broken.pv" }
claims = [
  { prover = "proverif", lemma = "safe", says = "s", source = "s", proved = ["a", "b"], refuted = ["c"] },
  { prover = "proverif", lemma = "weak", says = "s", source = "s", proved = ["a", "b"], twin = "safe", follows_from = "safe" },
  { prover = "proverif", lemma = "weak", says = "another", source = "s", proved = ["c"], twin = "safe" },
  { prover = "proverif", lemma = "no_run", says = "s", source = "s", refuted = ["a", "b", "c"], support = true },
]
"#;

fn project(safe_when_broken: bool) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("claims.toml"), CLAIMS).unwrap();
    for (file, safe) in [("sound.pv", true), ("broken.pv", safe_when_broken)] {
        let text = [("safe", safe), ("weak", true), ("no_run", false)]
            .map(|(lemma, holds)| format!("(* lemma {lemma} *)\n! echo RESULT it is {holds}.\n"));
        fs::write(folder.path().join(file), text.concat()).unwrap();
    }
    folder
}

#[test]
fn statements_variants_attacks_and_support_are_counted_apart() {
    let folder = project(false);
    let report = prove(folder.path(), FAKE, &[]);
    assert!(report.passed, "{}", report.stderr);
    let counts =
        json!({ "statements": 3, "corollaries": 1, "variants": 5, "attacks": 1, "support": 3 });
    assert_eq!(
        report.json["summary"],
        json!({ "proverif": counts, "total": counts })
    );
    let claims = &report.json["claims"];
    assert_eq!(
        [6, 7, 8].map(|i| &claims[i]["kind"]),
        ["attack", "variant", "support"]
    );
    assert_eq!(claims[1]["follows_from"], "safe");

    let table = crate::host::command(env!("CARGO_BIN_EXE_kemlab-proofs"))
        .args(["--claims", "claims.toml"])
        .current_dir(&folder)
        .env("PATH", FAKE)
        .output()
        .unwrap();
    let table = single_spaced(&String::from_utf8(table.stdout).unwrap());
    for row in [
        "proverif/a/weak variant proved proved from the record follows from safe",
        "total 3 1 5 1 3",
        "0 checked now, 9 from the record, 0 skipped, 0 failed",
    ] {
        assert!(table.contains(row), "{row}: {table}");
    }
}

#[test]
fn an_attack_that_was_not_found_is_not_counted() {
    let report = prove(project(true).path(), FAKE, &[]);
    assert!(!report.passed);
    assert_eq!(report.json["summary"]["total"]["attacks"], 0);
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_readme_and_the_manual_give_the_true_counts() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let models = kemlab_proofs::claims::load(&root.join("proofs/claims.toml")).unwrap();
    let Summary { provers, total } = Summary::of(models.iter().flat_map(|model| &model.claims));
    let row = |name: &str, c: Counts| {
        let figures = [
            c.statements,
            c.corollaries,
            c.variants,
            c.attacks,
            c.support,
        ];
        format!(
            "| {name} | {} |",
            figures.map(|n| n.to_string()).join(" | ")
        )
    };
    let phrases = [
        format!(
            " {} statements in {} variants",
            total.statements, total.variants
        ),
        format!(" {} attacks", total.attacks),
        format!(" {} supporting checks", total.support),
    ];
    let rows = [
        row("Tamarin", provers[&Prover::Tamarin]),
        row("ProVerif", provers[&Prover::Proverif]),
        row("Lean", provers[&Prover::Lean]),
        row("Total", total),
    ];
    for (file, wanted) in [("README.md", &phrases[..]), ("docs/proofs.md", &rows[..])] {
        let text = single_spaced(&fs::read_to_string(root.join(file)).unwrap());
        assert!(
            wanted.iter().all(|words| text.contains(words)),
            "{file} must say: {wanted:#?}"
        );
    }
}
