//! Runs that are held against the figures of an experiment file.

use std::fs;
use std::path::Path;

use kemlab_lab::experiment::Algorithms;
use kemlab_lab::papers::{built_in, caveats, compare, doubts};
use kemlab_lab::report::Report;
use kemlab_lab::results::load;

use super::*;

const GRID: &str = "kex = 'x25519'\nleaf = ['ed25519', 'mldsa44']\nrtt = [100, 200]\nsamples = 3\n";

fn open(folder: &Path, table: &str, csv: &[u8]) -> Result<Experiment> {
    let path = folder.join("mine.toml");
    fs::write(folder.join("seen.csv"), csv).unwrap();
    fs::write(
        &path,
        format!("{GRID}[[figures]]\nfile = 'seen.csv'\n{table}"),
    )
    .unwrap();
    Experiment::open(path.to_str().unwrap(), &Algorithms::default())
}

fn measure(experiment: Experiment, flags: &str, out: Option<&Path>) -> Results {
    let mut options = on(Engine::Model);
    options.out = out.map(Into::into);
    let plan = experiment.with_flags(&settings(flags).unwrap()).plan();
    run(&plan.unwrap(), &options).unwrap()
}

fn published(results: &Results) -> Vec<f64> {
    compare(results).iter().map(|it| it.published).collect()
}

#[test]
fn each_cell_gets_the_rows_whose_settings_it_has_and_its_folder_keeps_them() {
    let dir = tempfile::tempdir().unwrap();
    let csv = b"leaf,rtt,client_sent_ms_median,bytes\n\
        Ed25519,0.1s,201,\nML-DSA-44,200,900,13000\nmldsa65,200,7,\nmldsa44,300,8,\n";
    let (experiment, out) = (open(dir.path(), "", csv).unwrap(), dir.path().join("run"));
    let results = measure(experiment, "", Some(&out));
    let all = compare(&results);
    assert_eq!(published(&results), [201.0, 900.0, 13_000.0]);
    assert!(all[0].handshake.contains("ed25519") && all[0].cause.is_empty());
    assert!((400.0..450.0).contains(&all[1].ours) && all[1].cause == "unexplained");
    assert_eq!(doubts(&results, &all), None);

    fs::remove_file(dir.path().join("seen.csv")).unwrap();
    let stored = load(&[out]).unwrap();
    assert_eq!(published(&stored[0]), published(&results));
    assert!(Report::new(&stored).unwrap().html.contains("unexplained"));
}

#[test]
fn flags_over_the_file_are_a_caveat_and_so_is_a_run_that_no_figure_is_for() {
    let dir = tempfile::tempdir().unwrap();
    let csv = b"leaf,rtt,client_sent_ms_mean\nmldsa44,100,201\n";
    let experiment = open(dir.path(), "", csv).unwrap();
    let narrow = measure(experiment.clone(), "initial-window=2", None);
    assert!(caveats(&narrow)[0].contains("overridden (--initial-window 2)"));
    assert!(
        compare(&narrow)[0]
            .cause
            .starts_with("this run's --initial-window 2")
    );

    let elsewhere = measure(experiment, "rtt=5", None);
    assert!(
        doubts(&elsewhere, &compare(&elsewhere))
            .unwrap()
            .contains("nothing is compared")
    );
}

#[test]
fn a_printed_file_keeps_its_comparisons_under_any_name() {
    let (flags, text) = (
        "rtt=100 initial-window=40 samples=1",
        built_in("giron-tls").unwrap().text,
    );
    let figures = |experiment: Experiment| {
        let mut plan = experiment
            .with_flags(&settings(flags).unwrap())
            .plan()
            .unwrap();
        plan.cells.truncate(2);
        published(&run(&plan, &on(Engine::Model)).unwrap())
    };
    let own = figures(Experiment::open("giron-tls", &Algorithms::default()).unwrap());
    assert_eq!(own.len(), 2);
    assert_eq!(figures(Experiment::parse("copy.toml", &text).unwrap()), own);
}

#[test]
fn a_folder_that_has_only_its_experiments_name_is_held_against_that_paper() {
    let dir = tempfile::tempdir().unwrap();
    let text = "label = 'KKDD'\nprotocol = 'kemtls'\nrtt = 31.1\nsamples = 1\n";
    measure(
        Experiment::parse("kemtls", text).unwrap(),
        "",
        Some(dir.path()),
    );
    let manifest = fs::read_to_string(dir.path().join("experiment.json")).unwrap();
    assert!(!manifest.contains("reference"));
    assert!(published(&load(&[dir.path().into()]).unwrap()[0]).contains(&63.9));
}

#[test]
fn figures_as_a_spreadsheet_saves_them_read_like_clean_ones() {
    let dir = tempfile::tempdir().unwrap();
    let csv = "\u{feff}\"Leaf\", RTT_ms ,Client Sent ms Mean,run,\r\n,,,,\r\n ed25519 ,100.0,\"201\",a,\r\n\r\n";
    let utf16 = Vec::from_iter(csv.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [csv.as_bytes(), &utf16] {
        let experiment = open(dir.path(), "", bytes).unwrap();
        assert!(experiment.plan().unwrap().notes[0].ends_with("are not used: `run`"));
        assert_eq!(published(&measure(experiment, "", None)), [201.0]);
    }
}

#[test]
fn another_delimiter_can_be_named_and_a_row_of_an_unknown_algorithm_is_noted() {
    let dir = tempfile::tempdir().unwrap();
    let csv = b"leaf;bytes\ned25519;1400\ned25591;7\nsaber;8\n";
    let experiment = open(dir.path(), "delimiter = ';'", csv).unwrap();
    assert!(experiment.plan().unwrap().notes[0].ends_with("algorithms are not used: `ed25591`"));
    assert_eq!(published(&measure(experiment, "", None)), [1400.0]);
}

#[test]
fn a_mistake_in_the_figures_gets_its_file_its_line_and_its_cause() {
    let dir = tempfile::tempdir().unwrap();
    for (table, csv, expected) in [
        (
            "",
            "# mine\nrtt,bytes\n1,2\n# more\nfar,3\n",
            "seen.csv, line 5: rtt: ",
        ),
        (
            "",
            "rtt,bytes\n1,-2",
            "seen.csv, line 2: bytes: `-2` is not a number",
        ),
        (
            "",
            "rtt,bytes\n30,9,2\n",
            "line 2: the line has 3 values for 2 columns",
        ),
        ("", "rtt;bytes\n1;2\n", "line 1: no column is a figure"),
        (
            "",
            "chain,bytes\nfulll,2\n",
            "line 2: chain: `fulll` is not one of",
        ),
        (
            "",
            "rtt,bytes,bytes\n1,2,3\n",
            "line 1: two columns are headed `bytes`",
        ),
        ("", "rtt,bytes\n", "seen.csv has no figures"),
        (
            "main = ['byte']",
            "bytes\n1\n",
            "line 7: `byte` is no figure; the nearest is `bytes`",
        ),
        (
            "where = { los = 0 }",
            "bytes\n1\n",
            "line 7: cells have no `los`; the nearest is `loss`",
        ),
        ("mane = []", "bytes\n1\n", "line 7: unknown field `mane`"),
    ] {
        let error = open(dir.path(), table, csv.as_bytes())
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("mine.toml") && error.contains(expected),
            "{error}"
        );
    }
}
