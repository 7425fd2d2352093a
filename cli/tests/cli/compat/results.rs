//! Experiment files and results folders.

use std::fs;

use kemlab_lab::results;
use serde_json::Value;

use super::released;
use crate::{json, kemlab, stdout};

fn read_json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(released(name)).unwrap()).unwrap()
}

/// `new` may have further fields, but no further items in a list.
fn assert_holds(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            for (field, old) in old {
                let path = format!("{path}.{field}");
                assert_holds(new.get(field).expect(&path), old, &path);
            }
        }
        (Value::Array(new), Value::Array(old)) => {
            assert_eq!(new.len(), old.len(), "{path}");
            for (at, (new, old)) in new.iter().zip(old).enumerate() {
                assert_holds(new, old, &format!("{path}[{at}]"));
            }
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

#[test]
fn a_released_folder_gives_the_figures_that_its_run_printed() {
    for engine in ["model", "link"] {
        let loaded = results::load(&[released("results").join(engine)]).unwrap();
        let mut printed = read_json(&format!("{engine}.json"));
        // Their wording is free to change.
        printed.as_object_mut().unwrap().remove("warnings");
        // The release gave differences from a failed cell, and between replies of different lengths.
        if engine == "model" {
            for wrong in [1, 2, 4] {
                printed["cells"][wrong]["versus_first_ms"] = Value::Null;
            }
        }
        assert_eq!(loaded.len(), 1);
        // Through text, as the run's figures went.
        let today = serde_json::from_str(&loaded[0].to_json().to_string()).unwrap();
        assert_holds(&today, &printed, engine);
    }
}

#[test]
fn report_shows_released_folders_with_their_plots() {
    let page = stdout(kemlab("report results --out -").current_dir(released("")));
    for part in ["mutual", "stapled", "resumed", "ed25519", "<svg"] {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(page.matches("<section>").count(), 2);
}

#[test]
fn an_experiment_with_every_released_key_plans_the_cells_that_it_did() {
    let mut bench = kemlab("bench every-key.toml --engine model");
    let today = json(bench.current_dir(released("")));
    let manifest = read_json("results/model/experiment.json");
    assert_holds(&today["settings"], &manifest["settings"], "settings");
    let planned = manifest["cells"].as_array().unwrap().iter().map(|entry| {
        let mut cell = entry["cell"].clone();
        cell["samples"] = entry["samples"].clone();
        cell
    });
    assert_holds(&today["cells"], &planned.collect(), "cells");
}

#[test]
fn an_experiment_that_the_released_kemlab_printed_runs_whole() {
    let mut bench = kemlab("bench printed.toml --engine model --samples 1");
    let today = json(bench.current_dir(released("")));
    assert_holds(&today["cells"], &read_json("printed.json"), "cells");
}
