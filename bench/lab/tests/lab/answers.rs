//! The sentences with which the report opens, and its tables.

use std::fs;

use kemlab_lab::report::Report;
use kemlab_lab::results::load;

use super::*;
use crate::folders::run_into;
use crate::plots::report;

fn answer(report: &Report) -> &str {
    let (_, rest) = report.html.split_once("</h1>").unwrap();
    rest.split_once("</div>").unwrap().0
}

fn assert_says(answer: &str, sentences: &[&str]) {
    for sentence in sentences {
        assert!(answer.contains(sentence), "{sentence} is not in {answer}");
    }
}

/// Of cells with 0, 1 and 2 SCTs, whose 20 samples rise by 10 ms each from `least`. A cell with
/// none fails.
fn of_times(least: [Option<u32>; 3]) -> String {
    let dir = tempfile::tempdir().unwrap();
    let grid = plan("kex=x25519 leaf=ed25519 scts=0,1,2 rtt=1000 samples=20");
    run_into(&grid, dir.path()).unwrap();
    let path = dir.path().join("samples.jsonl");
    let edited = |line: &str| {
        let mut line: serde_json::Value = serde_json::from_str(line).unwrap();
        let sample = line["sample"].as_object_mut().unwrap();
        let [cell, index] = ["cell", "index"].map(|it| sample[it].as_u64().unwrap() as u32);
        if let Some(least) = least[cell as usize] {
            sample["times"]["client_received_ms"] = (least + 10 * index).into();
        } else {
            sample.remove("times");
            sample.insert("failure".into(), "timeout".into());
        }
        format!("{line}\n")
    };
    let lines = String::from_iter(fs::read_to_string(&path).unwrap().lines().map(edited));
    fs::write(&path, lines).unwrap();
    let report = Report::new(&load(&[dir.path().into()]).unwrap()).unwrap();
    answer(&report).replace("tls13 x25519 ed25519 ed25519", "plain")
}

#[test]
fn a_handshake_is_called_fastest_only_if_it_can_be_told_from_every_other() {
    let clear = of_times([3000, 2700, 3400].map(Some));
    assert_says(
        &clear,
        &[
            "the baseline “plain” takes a median of 3095.0 ms",
            "The fastest there is “plain, 1 SCTs”; against the baseline it takes 300.0 ms less",
            "1 is faster and 1 is slower",
            "The largest cost is with “plain, 2 SCTs”: 400.0 ms more",
            "No warning",
        ],
    );
    let close = of_times([3000, 2700, 2710].map(Some));
    assert_says(
        &close,
        &["but “plain, 2 SCTs” cannot be told from it", "2 are faster"],
    );
    assert!(!close.contains("The fastest") && !close.contains("cost"));

    let level = of_times([3000, 2990, 3020].map(Some));
    assert_says(&level, &["None is fastest", "2 cannot be told from it"]);
    assert!(!level.contains("ms less") && !level.contains("ms more"));
}

#[test]
fn failed_cells_are_counted_and_never_compared() {
    let one = of_times([Some(3000), None, Some(3400)]);
    assert_says(
        &one,
        &[
            "1 is slower.",
            "1 cell has no median",
            "1 warning below bears",
        ],
    );
    let baseline = of_times([None, Some(3000), Some(3400)]);
    assert_says(
        &baseline,
        &["No cell is compared", "from 3095.0 ms", "2 warnings"],
    );
    assert_says(&of_times([None; 3]), &["3 cells have no median"]);
}

#[test]
fn a_round_trip_is_put_down_to_its_cause_and_only_where_it_was_measured() {
    assert!(!of_times([3000, 3000, 5000].map(Some)).contains("round trip"));
    let causes = report("pad=0,20kB retry=no,yes rtt=1000,2000 samples=9");
    assert_says(
        answer(&causes),
        &[
            "1 handshake pays a round trip or more over the fastest, because a flight is larger \
             than TCP's initial window: “tls13 x25519 ed25519 ed25519, 20000 B pad”.",
            "2 handshakes pay a round trip or more over the fastest, because the server asks",
            "That happens on 2 of the 2 networks",
            "6 are slower",
            "“tls13 x25519 ed25519 ed25519” is the fastest, or tied for that, on 2 of the 2",
        ],
    );
    let few = report("pad=0,20kB rtt=1000 samples=2");
    assert!(!answer(&few).contains("round trip") && answer(&few).contains("It takes 6 samples"));
}

#[test]
fn each_network_has_a_table_whose_rows_keep_their_numbers_and_do_not_repeat_it() {
    let page = report("scts=0,1 initial-window=10,20 rtt=100,200 samples=1").html;
    let tables = Vec::from_iter(page.split("<h3>").skip(1));
    assert_eq!(tables.len(), 2);
    for (table, network) in tables
        .iter()
        .zip(["100 ms, 1000 Mbit/s<", "200 ms, 1000 Mbit/s<"])
    {
        let (rows, _) = table.split_once("</table>").unwrap();
        assert!(rows.starts_with(network) && rows.matches("Mbit/s").count() == 1);
        let numbers = rows.split("<tr><td class=\"numeric\">").skip(1);
        assert_eq!(
            Vec::from_iter(numbers.map(|it| &it[..2])),
            ["1<", "2<", "3<", "4<"]
        );
        assert_eq!(rows.matches(", window 20<").count(), 2);
    }
}
