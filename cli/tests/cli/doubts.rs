//! What `bench` and `advise` say where the model may be off.

use super::*;

const GRID: &str = "bench --engine model --leaf ed25519 --samples 3 --rtt 100,5000";
const DOUBT: &str = "it has not been checked against the link with a round trip over 4 s";

#[test]
fn bench_marks_just_the_cells_that_it_doubts_in_every_format() {
    let results = json(&mut kemlab(GRID));
    let doubts = [0, 1].map(|at| results["cells"][at]["model_doubts"].clone());
    assert_eq!(doubts, [serde_json::json!([]), serde_json::json!([DOUBT])]);
    let warning = format!(
        "the model may be off in 1 of 2 cells, as {DOUBT}; check with `kemlab bench --engine link`"
    );
    assert_eq!(results["warnings"][0], warning);

    let csv = stdout(kemlab(GRID).args(["--format", "csv"]));
    let marked = Vec::from_iter(csv.lines().map(|line| line.contains(DOUBT)));
    assert_eq!(marked, [false, false, true]);

    let text = stdout(&mut kemlab(GRID));
    let (near, far) = text.split_once("5000 ms").unwrap();
    assert!(!near.contains("doubt") && far.contains("doubt"), "{text}");
    assert!(far.contains(&format!("Doubt a: the model may be off, as {DOUBT}.")));
}

#[test]
fn the_link_gets_no_doubts_about_the_model() {
    if has_link() {
        let args = "bench --engine link --leaf ed25519 --samples 3 --rtt 0.5";
        let results = json(&mut kemlab(args));
        assert_eq!(results["cells"][0]["model_doubts"], serde_json::json!([]));
    }
}

#[test]
fn advise_says_where_it_doubts_the_model() {
    let advise = |rtt: &str| kemlab(&format!("advise --standard --samples 3 --rtt {rtt}"));
    assert!(
        stdout(&mut advise("5000"))
            .replace('\n', " ")
            .contains(DOUBT)
    );
    assert_eq!(
        json(&mut advise("5000"))["advice"][0]["model_doubts"][0],
        DOUBT
    );
    assert!(!stdout(&mut advise("100")).contains("oubt"));
}
