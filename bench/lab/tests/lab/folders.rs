//! Results folders: going on, refusing, and merging.

use std::{fs, path::Path};

use kemlab_lab::results::load;

use super::*;

const GRID: &str = "kex=x25519,mlkem512 leaf=ed25519 loss=0,5 samples=20";

pub(crate) fn run_into(plan: &Plan, dir: &Path) -> Result<Results> {
    let mut options = on(Engine::Model);
    options.out = Some(dir.into());
    run(plan, &options)
}

fn counts(results: &Results) -> Vec<usize> {
    results
        .summaries()
        .iter()
        .map(|cell| cell.samples)
        .collect()
}

#[test]
fn a_run_cut_off_at_any_byte_goes_on_with_nothing_lost_or_counted_twice() {
    let dir = tempfile::tempdir().unwrap();
    let samples = dir.path().join("samples.jsonl");
    let first = run_into(&plan(GRID), dir.path()).unwrap();
    assert_eq!(
        load(&[dir.path().into()]).unwrap()[0].to_json(),
        first.to_json()
    );

    let (mut lab, mut options) = (lab(), on(Engine::Model));
    options.out = Some(dir.path().into());
    let whole = fs::read_to_string(&samples).unwrap();
    // Every cut within one line, and a few others.
    let last_line = whole.trim_end().rfind('\n').unwrap();
    for cut in (last_line..whole.len()).chain([
        0,
        1,
        whole.len() / 3,
        whole.find('\n').unwrap() + 1,
        whole.len(),
    ]) {
        fs::write(&samples, &whole[..cut]).unwrap();
        assert_eq!(
            counts(
                &lab.prepare(&plan(GRID), &options)
                    .unwrap()
                    .execute()
                    .unwrap()
            ),
            [20; 4]
        );
        let after = fs::read_to_string(&samples).unwrap();
        assert_eq!(after.lines().count(), 80);
        assert!(after.starts_with(&whole[..whole[..cut].rfind('\n').unwrap_or(0)]));
    }
    assert_eq!(
        counts(&run_into(&plan(&GRID.replace("20", "30")), dir.path()).unwrap()),
        [30; 4]
    );
}

#[test]
fn another_experiments_folder_is_refused_and_left_as_it_is() {
    let dir = tempfile::tempdir().unwrap();
    run_into(&plan(GRID), dir.path()).unwrap();
    let files = || {
        ["experiment.json", "samples.jsonl"].map(|name| fs::read(dir.path().join(name)).unwrap())
    };
    let before = files();
    for other in ["rtt=5", "seed=2"] {
        let error = run_into(&plan(&format!("{GRID} {other}")), dir.path()).unwrap_err();
        assert!(error.to_string().contains("another experiment"), "{error}");
    }
    assert_eq!(files(), before);
}

#[test]
fn a_folder_has_one_writer_at_a_time() {
    let (dir, mut options) = (tempfile::tempdir().unwrap(), on(Engine::Model));
    options.out = Some(dir.path().into());
    let _writing = lab().prepare(&plan(GRID), &options).unwrap();
    assert!(
        run(&plan(GRID), &options)
            .unwrap_err()
            .to_string()
            .contains("another kemlab is writing")
    );
}

#[test]
fn a_damaged_line_or_a_later_version_is_named() {
    let dir = tempfile::tempdir().unwrap();
    run_into(&plan(GRID), dir.path()).unwrap();
    let error_after = |file: &str, from: &str, to: &str| {
        let path = dir.path().join(file);
        fs::write(
            &path,
            fs::read_to_string(&path).unwrap().replacen(from, to, 1),
        )
        .unwrap();
        load(&[dir.path().into()]).unwrap_err().to_string()
    };
    assert!(
        error_after("samples.jsonl", "\"index\":2", "\"index\":x")
            .contains("samples.jsonl, line 3")
    );
    assert!(error_after("experiment.json", "30.9", "-30.9").contains("out of range"));
    assert!(
        error_after("experiment.json", "\"version\": 1", "\"version\": 2")
            .contains("format version 2")
    );
}

#[test]
fn shards_merge_into_one_experiment_even_if_one_is_named_twice() {
    let dir = tempfile::tempdir().unwrap();
    for shard in 1..=3 {
        run_into(
            &plan(GRID).shard(format!("{shard}/3").parse().unwrap()),
            &dir.path().join(shard.to_string()),
        )
        .unwrap();
    }
    let merged = load(&[dir.path().into(), dir.path().join("1")]).unwrap();
    assert_eq!(merged.iter().map(counts).collect::<Vec<_>>(), [[20; 4]]);
    assert!(
        (merged[0].cells.iter().map(|result| &result.cell))
            .eq(plan(GRID).cells.iter().map(|(cell, _)| cell))
    );
    assert_eq!(merged[0].warnings(), [""; 0]);
}

#[test]
fn a_missing_shard_and_cells_without_samples_get_a_warning() {
    let dir = tempfile::tempdir().unwrap();
    for shard in [1, 3] {
        let part = plan(GRID).shard(format!("{shard}/3").parse().unwrap());
        let alone = run_into(&part, &dir.path().join(shard.to_string())).unwrap();
        assert_eq!(alone.warnings(), [""; 0]);
    }
    fs::write(dir.path().join("1/samples.jsonl"), "").unwrap();
    assert_eq!(
        load(&[dir.path().into()]).unwrap()[0].warnings(),
        [
            "2 cells have no samples, and are not shown; run the same command with the same --out to take the samples",
            "the folders lack 1 of the 3 shards; the first is 2/3. Run each that is missing with --shard, and name its folder too"
        ]
    );
}

#[test]
fn a_second_run_of_the_same_cells_stays_apart_but_a_longer_copy_does_not() {
    let dir = tempfile::tempdir().unwrap();
    let [first, copy, second] = ["a", "b", "c"].map(|name| dir.path().join(name));
    run_into(&plan(GRID), &first).unwrap();
    for (folder, from, to) in [
        (&copy, "", ""),
        (&second, "\"cpu_wait_ms\":0.0", "\"cpu_wait_ms\":0.01"),
    ] {
        fs::create_dir(folder).unwrap();
        for name in ["experiment.json", "samples.jsonl"] {
            let text = fs::read_to_string(first.join(name)).unwrap();
            fs::write(folder.join(name), text.replace(from, to)).unwrap();
        }
    }
    run_into(&plan(&GRID.replace("20", "30")), &copy).unwrap();
    let all = load(&[dir.path().into()]).unwrap();
    assert_eq!(
        all.iter().map(counts).collect::<Vec<_>>(),
        [[30; 4], [20; 4]]
    );
}

#[test]
fn a_folder_from_another_kernel_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    run_into(&plan(GRID), dir.path()).unwrap();
    let path = dir.path().join("experiment.json");
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace("\"kernel\": \"", "\"kernel\": \"old-")).unwrap();
    let error = run_into(&plan(GRID), dir.path()).unwrap_err().to_string();
    assert!(error.contains("old-"), "{error}");
}

#[test]
fn a_file_past_its_limit_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    run_into(&plan("kex=x25519 leaf=ed25519 samples=1"), dir.path()).unwrap();
    for (name, limit) in [("samples.jsonl", "1 MiB"), ("experiment.json", "512 MiB")] {
        let file = fs::File::options().write(true).open(dir.path().join(name));
        file.unwrap().set_len(513 << 20).unwrap();
        let error = load(&[dir.path().into()]).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(limit), "{error}");
    }
}

#[test]
fn a_relay_late_by_over_1_ms_or_2_percent_of_the_round_trip_gets_a_warning() {
    for (rtt, tolerated, too_late) in [(200, 0.9, 1.1), (20, 0.35, 0.45)] {
        let dir = tempfile::tempdir().unwrap();
        let cell = plan(&format!("kex=x25519 leaf=ed25519 rtt={rtt} samples=4"));
        run_into(&cell, dir.path()).unwrap();
        let path = dir.path().join("samples.jsonl");
        let punctual = fs::read_to_string(&path).unwrap();
        let warnings = |late: f64| {
            let field = format!("\"relay_late_ms\":{late}");
            fs::write(&path, punctual.replace("\"relay_late_ms\":0.0", &field)).unwrap();
            load(&[dir.path().into()]).unwrap()[0].warnings().concat()
        };
        assert_eq!(warnings(tolerated), "");
        assert!(warnings(too_late).contains("in the only cell packets were delivered late"));
    }
}

fn edit_host(dir: &Path, edit: impl FnOnce(&mut serde_json::Value)) {
    let path = dir.join("experiment.json");
    let mut manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut manifest["host"]);
    fs::write(path, manifest.to_string()).unwrap();
}

#[test]
fn a_folder_of_an_earlier_engine_can_be_finished_and_stays_warned_of() {
    let dir = tempfile::tempdir().unwrap();
    let is_warned = |results: &Results| results.warnings().concat().contains("an earlier kemlab");
    let go_on = |samples| {
        run_into(
            &plan(&format!("leaf=ed25519 samples={samples}")),
            dir.path(),
        )
    };
    assert!(!is_warned(&go_on(2).unwrap()));
    edit_host(dir.path(), |host| {
        host.as_object_mut().unwrap().remove("engine_revision");
    });
    let finished = go_on(4).unwrap();
    assert!(is_warned(&finished) && counts(&finished) == [4]);
    assert!(is_warned(&load(&[dir.path().into()]).unwrap()[0]));

    edit_host(dir.path(), |host| {
        host["engine_revision"] = 1.into();
        host["kernel_settings"] = serde_json::json!({ "cubic_beta": "819" });
    });
    let refusal = go_on(6).unwrap_err().to_string();
    assert!(
        refusal.contains("its kernel had cubic_beta at 819"),
        "{refusal}"
    );
}
