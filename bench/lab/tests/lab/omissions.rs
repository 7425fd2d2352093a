//! What is refused in a results folder, and what is said of all that is left out of one.

use std::{fs, path::Path};

use kemlab_lab::results::load;

use super::folders::run_into;
use super::*;

const GRID: &str = "kex=x25519 leaf=ed25519 rtt=10,20,30 samples=2";

fn warnings(dir: &Path) -> Vec<String> {
    load(&[dir.into()]).unwrap()[0].warnings()
}

/// `json` with `value` in the first field called `name`.
fn with_field(json: &str, name: &str, value: &str) -> String {
    let key = format!("\"{name}\":");
    let (before, rest) = json.split_once(&key).unwrap();
    let after = &rest[rest.find([',', '}']).unwrap()..];
    format!("{before}{key}{value}{after}")
}

#[test]
fn a_stored_time_that_is_negative_or_not_finite_is_refused_with_its_place() {
    let dir = tempfile::tempdir().unwrap();
    run_into(&plan(GRID), dir.path()).unwrap();
    let error_with = |file: &str, name: &str, value: &str| {
        let path = dir.path().join(file);
        let sound = fs::read_to_string(&path).unwrap();
        fs::write(&path, with_field(&sound, name, value)).unwrap();
        let error = load(&[dir.path().into()]).unwrap_err().to_string();
        fs::write(&path, sound).unwrap();
        error
    };
    let times = "connected client_sent client_done client_received server_done relay_late cpu_wait sent arrived";
    for name in times.split(' ').map(|name| format!("{name}_ms")) {
        for (value, words) in [("-0.5", &*format!("{name} is -0.5")), ("1e39", "")] {
            let error = error_with("samples.jsonl", &name, value);
            let place = format!("samples.jsonl, line 1: {words}");
            assert!(error.contains(&place), "{error}");
        }
    }
    for name in ["client_cpu_ms", "server_cpu_ms", "timeout_s"] {
        let error = error_with("experiment.json", name, "-1");
        assert!(error.contains(&format!("{name} is -1")), "{error}");
    }
}

#[test]
fn shards_are_missed_even_beside_those_of_another_count() {
    let dir = tempfile::tempdir().unwrap();
    for (shard, name) in [("1/2", "a"), ("2/3", "b")] {
        let part = plan(GRID).shard(shard.parse().unwrap());
        run_into(&part, &dir.path().join(name)).unwrap();
    }
    let all = load(&[dir.path().into()]).unwrap();
    let warnings = Vec::from_iter(all.iter().flat_map(Results::warnings));
    assert_eq!(
        Vec::from_iter(warnings.iter().filter_map(|it| it.split(". Run").next())),
        [
            "the folders lack 1 of the 2 shards; the first is 2/2",
            "the folders lack 2 of the 3 shards; the first is 1/3"
        ]
    );
}

#[test]
fn a_folder_that_is_passed_over_is_named_unless_it_is_read_too() {
    let dir = tempfile::tempdir().unwrap();
    for name in ["read", "deep/er", "headless"] {
        run_into(&plan(GRID), &dir.path().join(name)).unwrap();
    }
    fs::remove_file(dir.path().join("headless/experiment.json")).unwrap();
    fs::create_dir(dir.path().join("plots")).unwrap();
    let said = warnings(dir.path());
    assert_eq!(said.len(), 2, "{said:?}");
    assert!(said[0].contains("deep is left out"));
    assert!(
        said[1]
            .contains("headless is left out, because it has samples.jsonl but no experiment.json")
    );
    let both = load(&[dir.path().into(), dir.path().join("deep")]).unwrap();
    assert_eq!(both[0].warnings(), said[1..]);
}

#[test]
fn a_second_sample_of_one_index_is_counted_as_left_out_unless_it_is_a_copy() {
    let dir = tempfile::tempdir().unwrap();
    run_into(&plan(GRID), dir.path()).unwrap();
    let path = dir.path().join("samples.jsonl");
    let lines = fs::read_to_string(&path).unwrap();
    fs::write(&path, lines.repeat(2)).unwrap();
    assert_eq!(warnings(dir.path()), [""; 0]);
    let other = with_field(&lines, "client_received_ms", "99");
    fs::write(&path, lines + &other).unwrap();
    assert!(warnings(dir.path())[0].contains("1 sample is left out"));
}

#[test]
fn two_cells_of_one_folder_with_the_same_settings_both_stay() {
    let dir = tempfile::tempdir().unwrap();
    run_into(&plan(GRID), dir.path()).unwrap();
    let path = dir.path().join("experiment.json");
    let manifest = fs::read_to_string(&path).unwrap();
    fs::write(&path, with_field(&manifest, "rtt_ms", "20")).unwrap();
    assert_eq!(load(&[dir.path().into()]).unwrap()[0].cells.len(), 3);
}
