//! How tables show what is compared, and that the commands agree on a handshake's cost.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::*;

fn bench(flags: &str) -> Command {
    kemlab(&format!("bench --engine model --rtt 100 {flags}"))
}

/// The words of each row of a table of TLS 1.3 handshakes, without its bar.
fn rows(table: &str) -> Vec<Vec<&str>> {
    let lines = table.lines().filter(|line| line.starts_with("tls13"));
    lines
        .map(|line| {
            line.trim_end_matches(['█', '░'])
                .split_whitespace()
                .collect()
        })
        .collect()
}

fn round_trips(word: &str) -> f64 {
    (word.parse::<f64>().unwrap() / 100.0).round()
}

#[test]
fn a_failed_row_is_not_shown_as_the_same_as_the_first() {
    let output = bench("--leaf mldsa44,mldsa65 --timeout 0.38")
        .output()
        .unwrap();
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(table.contains("failed") && !table.contains('~'), "{table}");
}

#[test]
fn windows_share_a_table_and_each_reply_has_a_block_with_its_base_marked() {
    let flags = "--leaf mldsa65 --initial-window 10,20 --response 1,2 --baseline initial-window=20";
    let table = stdout(&mut bench(flags));
    assert_eq!(table.matches("Mbit/s").count(), 1, "{table}");
    let blocks: Vec<_> = table.split("\n\n").map(rows).collect();
    let blocks: Vec<_> = blocks.iter().filter(|rows| !rows.is_empty()).collect();
    assert_eq!(blocks.len(), 2, "{table}");
    for block in blocks {
        assert!(block[0].contains(&"10") && block[1].contains(&"20"));
        assert_eq!(round_trips(block[0].last().unwrap()), 1.0);
        assert_eq!(block[1].last(), Some(&"base"));
    }
}

#[test]
fn report_takes_a_baseline_that_one_shard_lacked_and_numbers_its_row() {
    let dir = tempfile::tempdir().unwrap();
    for shard in 1..=2 {
        let flags = "--leaf mldsa44,mldsa65 --samples 9 --baseline mldsa65";
        let flags = format!("{flags} --shard {shard}/2 --out runs/{shard}");
        stdout(bench(&flags).current_dir(&dir));
    }
    let page = stdout(kemlab("report runs --baseline mldsa65 -o -").current_dir(&dir));
    let values = |row: usize, tag: &str| -> Vec<String> {
        let parts = page.split("<tr>").nth(row + 1).unwrap().split(tag);
        let text = |part: &str| part.rsplit('>').next().unwrap().to_owned();
        parts.map(text).collect()
    };
    let headings = values(0, "</button>");
    let column = headings.iter().position(|it| it == "vs row");
    let (column, first) = (column.unwrap(), values(1, "</td>"));
    assert_eq!(
        (&*first[column], round_trips(&first[column + 1])),
        ("2", -1.0)
    );

    for mut wrong in [
        kemlab("report runs --baseline mldsa87"),
        bench("--leaf mldsa44,mldsa65 --baseline mldsa87 --shard 1/2"),
    ] {
        let output = wrong.current_dir(&dir).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr(&output).contains("`mldsa87` matches no cell"));
    }
}

#[test]
fn a_95th_percentile_is_printed_with_its_interval_and_the_samples_that_would_settle_it() {
    let table = stdout(&mut kemlab(
        "bench --engine model --leaf ed25519 --loss 3 --samples 200",
    ));
    let row = table.lines().find(|line| line.contains("tls13")).unwrap();
    let words: Vec<_> = row.split_whitespace().collect();
    let to = words.iter().position(|&word| word == "to").unwrap();
    let [p95, low, high] = [to - 2, to - 1, to + 1].map(|at| words[at].parse::<f64>().unwrap());
    assert!(low <= p95 && p95 <= high && high > 1.5 * low, "{table}");
    assert!(table.contains("000 samples would settle"), "{table}");
    let advice = stdout(&mut kemlab(
        "advise --level 3 --standard --loss 3 --samples 200",
    ));
    assert!(advice.contains("000 samples would settle"), "{advice}");
}

#[test]
fn bench_says_when_a_larger_handshake_has_opened_the_window() {
    let table = stdout(&mut bench("--leaf ed25519,mldsa44 --response 20kB"));
    let said = table
        .lines()
        .find(|line| line.contains("because it is larger"));
    assert!(said.unwrap().starts_with("[tls13 mlkem768 mldsa44"));
}

#[test]
fn load_sends_the_bytes_that_bench_does() {
    let flags = "--protocol tls13,kemtls --client-issuer mldsa44 --client-chain full";
    let bench = json(&mut bench(&format!("{flags} --samples 1")));
    let load = json(&mut kemlab(&format!(
        "load {flags} --clients 1 --duration 0.1"
    )));
    for at in 0..2 {
        for field in ["bytes_to_server", "bytes_to_client"] {
            let bytes = |run: &serde_json::Value| run[at][field].as_u64().unwrap();
            assert_eq!(bytes(&load["loads"]), bytes(&bench["cells"]), "{field}");
        }
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_cpu_time_against_a_server_is_that_of_a_warm_handshake() {
    let dir = tempfile::tempdir().unwrap();
    stdout(kemlab("pki --leaf mldsa44 --ca mldsa44 --name far.test --out .").current_dir(&dir));
    let mut serve = kemlab("server --listen 127.0.0.1:0 --cert chain.pem --key key.pem --quiet");
    let serve = serve.current_dir(&dir).stdout(Stdio::piped());
    let mut server = Server(serve.spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let line = lines.next().unwrap().unwrap();
    let address = line.strip_prefix("listening on ").unwrap();

    let cpu = |command: &mut Command| json(command)["cells"][0]["client_cpu_ms"].as_f64().unwrap();
    let call = format!("bench --server {address} --trust root.pem --name far.test --samples 1");
    let remote = cpu(kemlab(&call).current_dir(&dir));
    let in_memory = cpu(&mut bench("--leaf mldsa44 --samples 1"));
    // Both leave out waits for a CPU. A process's first handshake costs about a hundred times more.
    let ratio = remote / in_memory;
    assert!((0.05..20.0).contains(&ratio), "{remote} and {in_memory} ms");
}
