//! No page, plot or capture takes the place of results, by whatever path.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

#[test]
fn results_are_never_written_over() {
    let dir = tempfile::tempdir().unwrap();
    let at = |name: &str| dir.path().join(name);
    let bench = "bench --kex x25519 --leaf ed25519 --samples 2";
    let call = format!("{bench} --engine model --out run --format json");
    fs::write(at("printed.json"), stdout(kemlab(&call).current_dir(&dir))).unwrap();
    let call = call.replace("json", "csv");
    fs::write(at("printed.csv"), stdout(kemlab(&call).current_dir(&dir))).unwrap();
    stdout(kemlab("report run --svg plots").current_dir(&dir));
    let plot = fs::read_dir(at("plots")).unwrap().next().unwrap().unwrap();
    fs::remove_file(plot.path()).unwrap();
    fs::remove_file(at("report.html")).unwrap();
    symlink(at("run/samples.jsonl"), plot.path()).unwrap();
    symlink("run/experiment.json", at("soft.html")).unwrap();
    symlink("run/samples.jsonl", at("one.keylog")).unwrap();
    fs::hard_link(at("run/samples.jsonl"), at("hard.html")).unwrap();
    let contents = || {
        ["run/experiment.json", "run/samples.jsonl", "printed.json"]
            .map(|name| fs::read(at(name)).unwrap())
    };
    let before = contents();

    let mut calls = Vec::from(
        [
            "--out run/samples.jsonl",
            "--out ./plots/../run/experiment.json",
            "--out soft.html",
            "--out new/../soft.html",
            "--out hard.html",
            "--out printed.json",
            "--out printed.csv",
            "--svg plots",
            "--csv run/samples.jsonl",
            "--csv hard.html",
            "--csv printed.csv",
        ]
        .map(|flags| format!("report run {flags}")),
    );
    if has_link() {
        calls.extend([
            format!("{bench} --pcap hard.html"),
            format!("{bench} --pcap one.pcap"),
            format!("{bench} --out plots --pcap plots/samples.jsonl"),
            "link --server true --client true --pcap soft.html".into(),
        ]);
    }
    for call in calls {
        let output = kemlab(&call).current_dir(&dir).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{call}");
        assert!(stderr(&output).contains("is a results file"), "{call}");
        assert!(contents() == before, "{call}");
    }
    assert!(!at("report.html").exists());
    // A page takes the place of an earlier page.
    for _ in 0..2 {
        stdout(kemlab("report run --out run/page.html").current_dir(&dir));
    }
}
