//! `kemlab security`, held against what the provers recorded.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use super::*;

/// What the prover of record said of the claim `id`.
fn recorded<'a>(record: &'a Value, id: &str) -> Option<&'a str> {
    let (model, lemma) = id.rsplit_once('/')?;
    let program = match model.split('/').next()? {
        "tamarin" => "tamarin-prover",
        other => other,
    };
    record["models"][model][program]["verdicts"][lemma].as_str()
}

/// In an empty folder and with no prover on PATH, as when it is installed.
fn security(args: &str) -> (tempfile::TempDir, Command) {
    let (dir, mut command) = (
        tempfile::tempdir().unwrap(),
        kemlab(&format!("security {args}")),
    );
    command.current_dir(&dir).env("PATH", "");
    (dir, command)
}

#[test]
fn every_cell_has_the_recorded_verdict_of_each_of_its_claims_or_says_that_it_is_unproved() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../proofs/verdicts.json");
    let record: Value = serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
    let (table, mut counts) = (json(&mut security("").1), BTreeMap::<_, usize>::new());
    for mode in table["modes"].as_array().unwrap() {
        for cell in mode["properties"].as_array().unwrap() {
            let verdict = cell["holds"]
                .as_bool()
                .map(|holds| if holds { "proved" } else { "refuted" });
            let claims = cell["claims"].as_array().unwrap();
            assert_eq!(verdict.is_none(), claims.is_empty(), "{cell}");
            for id in claims {
                assert_eq!(recorded(&record, id.as_str().unwrap()), verdict, "{id}");
            }
            *counts.entry(verdict).or_default() += 1;
        }
    }
    assert!(
        counts.len() == 3 && counts.values().all(|&count| count > 10),
        "{counts:?}"
    );
}

#[test]
fn a_protocol_comes_with_its_mutual_form_and_each_cell_with_its_claims() {
    let (_dir, mut command) = security("KEMTLS_PDK tls13-mutual");
    let text = stdout(&mut command);
    let table = json(&mut command);
    let modes = table["modes"].as_array().unwrap();
    let names = Vec::from_iter(modes.iter().map(|it| it["name"].as_str().unwrap()));
    assert_eq!(names, ["tls13-mutual", "kemtls-pdk", "kemtls-pdk-mutual"]);
    let cells = modes
        .iter()
        .flat_map(|it| it["properties"].as_array().unwrap());
    for id in cells.flat_map(|it| it["claims"].as_array().unwrap()) {
        assert!(text.contains(id.as_str().unwrap()), "{id}");
    }
    let mut rows = text.lines().skip_while(|line| !line.contains("replayed"));
    let replay = rows.find(|line| line.contains("first flight")).unwrap();
    assert!(
        replay.split_whitespace().rev().take(3).eq(["NO", "-", "-"]),
        "{replay}"
    );
    assert!(text.contains("Unproved: "));
}

#[test]
fn the_whole_table_fits_100_columns_and_an_unknown_mode_is_refused() {
    let text = stdout(&mut security("").1);
    assert!(
        text.lines().all(|line| line.chars().count() <= 100),
        "{text}"
    );
    let csv = stdout(&mut security("tls13-cached --format csv").1);
    assert_eq!(
        (column(&csv, "mode"), column(&csv, "holds")),
        (Some("tls13-cached"), Some("true"))
    );
    assert!(csv.contains("\ntls13-cached,mixed,,"), "{csv}");
    assert!(
        refusal(&mut security("tls12").1, 2).contains("`tls12` is no mode; the modes are tls13, ")
    );
}
