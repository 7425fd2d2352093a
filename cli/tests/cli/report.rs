//! Shards, and the page that merges them.

use std::fs;
use std::path::Path;

use super::*;

const LABEL: &str = "</text></svg><script>document.title='broken'</script>\u{ffff}";

/// Uses the page as a reader would, and leaves what it saw in the title.
const READER: &str = r#"<script>
const table = document.querySelector("table"), rows = () => [...table.tBodies[0].rows];
const bytes = table.querySelectorAll("th")[6];
bytes.click(); bytes.click();
const sorted = rows().map((row) => Number(row.cells[6].textContent));
const input = document.querySelector("input");
input.value = "KEMTLS loss"; input.dispatchEvent(new Event("input"));
let saved = "";
HTMLAnchorElement.prototype.click = function () { saved = decodeURIComponent(this.href.split(",")[1]); };
document.querySelector("figure button").click();
document.title = [
  document.title, sorted.every((value, at) => !at || value <= sorted[at - 1]) && sorted[0] > sorted.at(-1),
  rows().filter((row) => !row.hidden).length, document.scripts.length,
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
fn in_a_browser_tables_sort_and_filter_and_plots_save() {
    let dir = tempfile::tempdir().unwrap();
    let Some(mut chromium) = host::chromium::find(100, dir.path()) else {
        return;
    };
    let page = dir.path().join("read.html");
    fs::write(&page, report_of_a_grid(dir.path()) + READER).unwrap();
    let dom = stdout(chromium.arg(page));
    assert_eq!(
        dom.split("title>").nth(1),
        Some("kemlab report|true|1|2|svg</")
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
