//! Shards, the page that merges them, and their samples as CSV.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use super::*;

const LABEL: &str = "</text></svg><script>document.title='broken'</script>\u{ffff}";

/// Uses the page as a reader would, and leaves what it saw in the title.
const READER: &str = r#"<script>
const table = document.querySelector("table"), rows = () => [...document.querySelectorAll("tbody tr")];
const bytes = [...table.querySelectorAll("th")].find((heading) => heading.textContent === "to client, B");
bytes.click(); bytes.click();
const sorted = [...table.tBodies[0].rows].map((row) => Number(row.cells[bytes.cellIndex].textContent));
// As on a phone: only tables and plots scroll, and only sideways.
document.body.style.width = "360px";
const fits = document.body.scrollWidth <= document.body.clientWidth
  && [...document.querySelectorAll(".scroll")].every((box) => box.scrollHeight <= box.clientHeight);
const isWhole = [...document.querySelectorAll("svg text")].every((text) => {
  const [inner, outer] = [text, text.closest("svg")].map((it) => it.getBoundingClientRect());
  return inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
});
const input = document.querySelector("input");
input.value = "KEMTLS loss"; input.dispatchEvent(new Event("input"));
let saved = "";
HTMLAnchorElement.prototype.click = function () { saved = decodeURIComponent(this.href.split(",")[1]); };
document.querySelector("figure button").click();
document.title = [
  document.title, sorted.every((value, at) => !at || value <= sorted[at - 1]) && sorted[0] > sorted.at(-1),
  rows().filter((row) => !row.hidden).length, document.scripts.length, fits, isWhole,
  new DOMParser().parseFromString(saved, "image/svg+xml").documentElement.tagName,
].join("|");
</script>"#;

fn report_of_a_grid(dir: &Path) -> String {
    stdout(
        kemlab("bench --engine model --protocol tls13,kemtls --loss 0,5 --samples 30 --out run")
            .args(["--label", LABEL])
            .current_dir(dir),
    );
    stdout(kemlab("report run --svg plots").current_dir(dir));
    fs::read_to_string(dir.join("report.html")).unwrap()
}

#[test]
fn the_page_has_every_plot_and_a_label_stays_text() {
    let dir = tempfile::tempdir().unwrap();
    let page = report_of_a_grid(dir.path());
    assert!(page.contains("&lt;/svg&gt;&lt;script&gt;") && !page.contains("<script>document"));
    let plots: Vec<_> = fs::read_dir(dir.path().join("plots"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    for kind in [
        "time-bytes",
        "time-loss",
        "distribution",
        "messages",
        "timeline",
    ] {
        assert!(
            plots
                .iter()
                .any(|name| name.to_string_lossy().contains(kind)),
            "{kind}"
        );
    }
    assert_eq!(page.matches("<svg").count(), plots.len());
    for name in plots {
        let svg = fs::read_to_string(dir.path().join("plots").join(name)).unwrap();
        assert!(!svg.contains('\u{ffff}') && !svg.contains("<script"));
    }
}

#[test]
fn in_a_browser_the_page_fits_a_phone_and_tables_sort_and_filter_and_plots_save() {
    let dir = tempfile::tempdir().unwrap();
    let Some(mut chromium) = host::chromium::find(100, dir.path()) else {
        return;
    };
    let page = dir.path().join("read.html");
    fs::write(&page, report_of_a_grid(dir.path()) + READER).unwrap();
    let dom = stdout(chromium.arg(page));
    assert_eq!(
        dom.split("title>").nth(1),
        Some("kemlab report|true|1|2|true|true|svg</")
    );
}

#[test]
fn shards_run_by_gnu_parallel_merge_into_one_page() {
    if !has_program("parallel", "GNU parallel", (0, 0)) {
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    let mut parallel = host::command("parallel");
    parallel
        .args(["--plain", "--quote", KEMLAB])
        .current_dir(&dir);
    stdout(
        parallel.args(
            "bench --engine model --samples 5 --shard {}/3 --out runs/{} ::: 1 2 3".split(' '),
        ),
    );
    let page = stdout(kemlab("report runs -o -").current_dir(&dir));
    // One heading row, and the eight handshakes of the overview.
    assert_eq!(
        (
            page.matches("<section>").count(),
            page.matches("<tr>").count()
        ),
        (1, 9)
    );
}

fn records(text: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn csv_has_a_line_for_each_sample_with_its_run_and_the_settings_that_bench_prints() {
    let dir = tempfile::tempdir().unwrap();
    let run = |args: &str| stdout(kemlab(args).current_dir(&dir));
    let bench = "bench --engine model --kex x25519 --leaf ed25519 --label =1+1 --loss 0,20 \
        --timeout 0.5 --samples 11 --format csv";
    let printed = [1, 2].map(|seed| run(&format!("{bench} --seed {seed} --out runs/{seed}")));
    let text = run("report runs --csv -");
    assert!(dir.path().join("report.html").exists());
    assert_eq!(run("report runs --csv new/samples.csv"), "report.html\n");
    assert_eq!(
        fs::read_to_string(dir.path().join("new/samples.csv")).unwrap(),
        text
    );

    let (samples, settings) = (records(&text), printed[0].split(",engine,").next().unwrap());
    assert_eq!((samples.len(), &samples[0]["label"][..]), (44, "'=1+1"));
    let cells = printed.iter().flat_map(|it| records(it));
    for ((cell, samples), at) in cells.zip(samples.chunks(11)).zip(0..) {
        for (sample, index) in samples.iter().zip(0..) {
            assert!(settings.split(',').all(|name| sample[name] == cell[name]));
            let numbers = ["run", "seed", "cell", "sample"].map(|it| sample[it].parse().ok());
            assert_eq!(numbers, [at / 2 + 1, at / 2 + 1, at % 2, index].map(Some));
            assert_eq!(
                sample["connected_ms"].is_empty(),
                sample["failure"] == "timeout"
            );
        }
        let times = samples
            .iter()
            .filter_map(|it| it["client_received_ms"].parse().ok());
        let mut times: Vec<f64> = times.collect();
        times.sort_by(f64::total_cmp);
        assert_eq!(cell["failures"], (11 - times.len()).to_string());
        assert_eq!(
            times.get(5).copied(),
            cell["client_received_ms_median"].parse().ok()
        );
    }
    assert!(text.contains(",timeout\n"));

    for clash in [
        "--csv - --out -",
        "--csv ./report.html",
        "--csv runs/../a --out a",
    ] {
        let said = refusal(kemlab(&format!("report runs {clash}")).current_dir(&dir), 2);
        assert!(said.contains("choose another name"), "{said}");
    }
}

#[test]
fn a_papers_handles_are_spelled_out_wherever_they_are_shown() {
    let dir = tempfile::tempdir().unwrap();
    let run = |args: &str| stdout(kemlab(args).current_dir(&dir));
    let text = run("reproduce kemtls --only KKDD --engine model --samples 1 --out run");
    for text in [text, run("report run -o -")] {
        let (_, key) = text.split_once("What the names stand for").unwrap();
        let (_, entry) = key.split_once("KKDD + intermediate").unwrap();
        let entry = entry
            .trim_start()
            .trim_start_matches("</td><td class=\"\">");
        assert!(entry.starts_with("kemtls, key exchange "), "{entry:.99}");
    }
}
