//! JSON fields with their types, CSV columns and flags. A release may add to them, and no more.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::released;
use crate::{KEMLAB, host, stdout};

/// A name, and a call that fills as many of the command's fields as one call can.
const FORMATTED: [(&str, &str); 8] = [
    ("advise", "advise --level 5 --standard --mutual"),
    ("algorithms", "algorithms mlkem512 mldsa44"),
    (
        "bench",
        "bench --engine model --kex x25519,p256 --leaf ed25519 --client-leaf ed25519 --label a --samples 100",
    ),
    (
        "load",
        "load --client-leaf mldsa44 --label a --clients 2 --duration 0.5",
    ),
    ("papers", "reproduce"),
    (
        "reproduce",
        "reproduce tzinos --engine model --only kyber512 --samples 100",
    ),
    (
        "size",
        "size --protocol kemtls --client-leaf mlkem512 --label a",
    ),
    ("speed", "speed mlkem512 --protocol kemtls --time 10ms"),
];

/// With loss, so that the folder has failed samples and lost packets too.
const WITH_FOLDER: &str = "bench --engine model --kex x25519 --leaf ed25519 --client-leaf ed25519 --label a --loss 0,30 --timeout 0.5 --samples 20 --shard 1/1 --out run";

fn run(program: &str, words: &str, folder: &Path) -> String {
    stdout(
        host::command(program)
            .args(words.split(' '))
            .current_dir(folder),
    )
}

/// The types that are found at each path, such as `bench.cells[].kex`. A null adds none.
#[derive(Default)]
struct Types(BTreeMap<String, BTreeSet<&'static str>>);

impl Types {
    fn add(&mut self, path: String, value: &Value) {
        let name = match value {
            Value::Null => None,
            Value::Bool(_) => Some("boolean"),
            Value::Number(number) if number.is_f64() => Some("float"),
            Value::Number(_) => Some("integer"),
            Value::String(_) => Some("string"),
            Value::Array(items) => {
                items
                    .iter()
                    .for_each(|item| self.add(format!("{path}[]"), item));
                Some("list")
            }
            Value::Object(fields) => {
                fields
                    .iter()
                    .for_each(|(key, field)| self.add(format!("{path}.{key}"), field));
                Some("object")
            }
        };
        self.0.entry(path).or_default().extend(name);
    }

    fn add_text(&mut self, name: &str, json: &str) {
        self.add(name.into(), &serde_json::from_str(json).unwrap());
    }
}

/// Lines such as `bench.cells[].kex: string`.
fn json_fields(program: &str) -> Vec<String> {
    let (scratch, mut types) = (tempfile::tempdir().unwrap(), Types::default());
    let folder = scratch.path();
    for (name, call) in FORMATTED {
        types.add_text(
            name,
            &run(program, &format!("{call} --format json"), folder),
        );
    }
    types.add_text("vectors", &run(program, "vectors", folder));
    run(program, WITH_FOLDER, folder);
    let written = |file| fs::read_to_string(folder.join("run").join(file)).unwrap();
    types.add_text("manifest", &written("experiment.json"));
    for line in written("samples.jsonl").lines() {
        types.add_text("samples", line);
    }
    let line = |(path, types): (String, BTreeSet<_>)| match Vec::from_iter(types).join(" or ") {
        types if types.is_empty() => format!("{path}: null"),
        types => format!("{path}: {types}"),
    };
    types.0.into_iter().map(line).collect()
}

/// Lines such as `bench: client_sent_ms_median`.
fn csv_columns(program: &str) -> Vec<String> {
    let (scratch, mut lines) = (tempfile::tempdir().unwrap(), Vec::new());
    for (name, call) in FORMATTED {
        let csv = run(program, &format!("{call} --format csv"), scratch.path());
        let columns = csv.lines().next().unwrap().split(',');
        lines.extend(columns.map(|column| format!("{name}: {column}")));
    }
    lines
}

/// Lines such as `bench: --rtt VALUE`, from each command's help.
fn flags(program: &str) -> Vec<String> {
    let (scratch, mut lines) = (tempfile::tempdir().unwrap(), Vec::new());
    let overview = run(program, "-h", scratch.path());
    let (_, commands) = overview.split_once("Commands:\n").unwrap();
    let commands = commands.lines().take_while(|line| !line.is_empty());
    let names = commands.filter_map(|line| line[2..].split(' ').next());
    let calls = names.filter(|name| !["", "help"].contains(name));
    let helps = calls.map(|name| (name, run(program, &format!("{name} -h"), scratch.path())));
    for (name, help) in helps.chain([("kemlab", overview.clone())]) {
        // A description that runs on to another line is indented further.
        let entries = help
            .lines()
            .filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        for entry in entries.filter_map(|line| line.trim().split("  ").next()) {
            let value = if entry.contains('<') { " VALUE" } else { "" };
            let spellings = entry.split([' ', ',']).filter(|word| word.starts_with('-'));
            lines.extend(spellings.map(|flag| format!("{name}: {flag}{value}")));
        }
    }
    lines
}

/// Each line of the file `pins` is in `today`, unless it is `excused`.
fn assert_keeps(pins: &str, today: &[String], excused: impl Fn(&str) -> bool) {
    let pins = fs::read_to_string(released(pins)).unwrap();
    assert!(pins.lines().count() > 100);
    let is_kept = |pin: &&str| today.iter().any(|line| line == pin) || excused(pin);
    let lost: Vec<_> = pins.lines().filter(|pin| !is_kept(pin)).collect();
    assert!(lost.is_empty(), "dropped or changed: {lost:#?}");
}

#[test]
fn every_released_json_field_is_there_with_its_type() {
    let today = json_fields(KEMLAB);
    assert_keeps("json-fields.txt", &today, |pin| {
        let (path, pinned) = pin.split_once(": ").unwrap();
        let found = today
            .iter()
            .find_map(|line| line.strip_prefix(path)?.strip_prefix(": "));
        // A slow machine takes too few samples for an interval, and only Linux tells a server's use.
        let is_off_linux = !cfg!(target_os = "linux") && path.starts_with("load.loads[].server_");
        let is_interval = path.contains("_ci");
        match found {
            Some("null") => is_interval || is_off_linux,
            Some(_) => pinned == "null",
            None => is_off_linux,
        }
    });
}

#[test]
fn every_released_csv_column_is_there() {
    assert_keeps("csv-columns.txt", &csv_columns(KEMLAB), |_| false);
}

#[test]
fn every_released_flag_is_there_and_takes_a_value_if_it_did() {
    assert_keeps("flags.txt", &flags(KEMLAB), |_| false);
}

/// Nobody can make the three tests above pass by editing what they read.
#[test]
#[ignore = "needs the released kemlab: run ci/compat"]
fn the_pins_are_those_of_the_released_kemlab() {
    let program = host::released_kemlab();
    let mut wrong = Vec::new();
    for (pins, lines) in [
        ("json-fields.txt", json_fields(&program)),
        ("csv-columns.txt", csv_columns(&program)),
        ("flags.txt", flags(&program)),
    ] {
        let text = lines.join("\n") + "\n";
        if !fs::read_to_string(released(pins)).is_ok_and(|pinned| pinned == text) {
            let right = Path::new(env!("CARGO_TARGET_TMPDIR")).join(pins);
            fs::write(&right, text).unwrap();
            wrong.push(right);
        }
    }
    assert!(wrong.is_empty(), "the pins should be as in {wrong:?}");
}
