//! Stand-ins in the commands that measure, and in those that must refuse them.

use std::fs;
use std::net::TcpListener;

use tempfile::TempDir;

use super::*;

const WARNING: &str = "mine is a stand-in with no security";

/// A folder with the manual's `mine.toml`, which gives `mine` and `my-kem`.
fn folder() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    manual::save_files(include_str!("../../../docs/stand-ins.md"), dir.path());
    dir
}

#[test]
fn every_output_of_every_measuring_command_marks_a_stand_in() {
    let dir = folder();
    for (args, warns) in [
        ("bench --leaf mine --engine model --samples 2", true),
        ("size --leaf p256_mine", false),
    ] {
        let command = || {
            let mut command = kemlab(&format!("{args} --algorithms mine.toml"));
            command.current_dir(&dir);
            command
        };
        let table = command().output().unwrap();
        assert!(String::from_utf8_lossy(&table.stdout).contains("stand-in mine"));
        assert!(!warns || stderr(&table).contains(WARNING), "{args}");
        let marked = &json(&mut command())["cells"][0]["stand_ins"][0];
        assert!(marked["name"] == "mine" && marked["public_key_bytes"] == 1420);
        let csv = stdout(command().args(["--format", "csv"]));
        assert_eq!(column(&csv, "stand_ins"), Some("mine"));
    }
    let speeds = stdout(kemlab("speed mine --algorithms mine.toml --time 1ms").current_dir(&dir));
    assert_eq!(speeds.matches("stand-in").count(), 3, "{speeds}");
    let real = json(&mut kemlab("size --leaf ed25519"));
    assert_eq!(real["cells"][0]["stand_ins"], serde_json::json!([]));
}

#[test]
fn stand_ins_that_no_handshake_uses_get_a_note() {
    let dir = folder();
    let notes = |args| stderr(&kemlab(args).current_dir(&dir).output().unwrap());
    assert!(notes("size mine.toml").contains("no handshake uses mine or my-kem"));
    assert_eq!(notes("size mine.toml --kex my-kem"), "");
}

#[test]
fn a_report_marks_a_stand_in_whose_file_is_gone() {
    let dir = folder();
    let args = "bench mine.toml --leaf mine,ed25519 --engine model --samples 2 --out run";
    stdout(kemlab(args).current_dir(&dir));
    fs::remove_file(dir.path().join("mine.toml")).unwrap();
    let page = stdout(kemlab("report run -o -").current_dir(&dir));
    assert!(page.contains(WARNING) && page.contains("stand-in mine</td>"));
    let (_, plot) = page.split_once("<svg").unwrap();
    assert!(plot.split("</svg>").next().unwrap().contains("stand-in"));
}

#[test]
fn advice_has_a_files_stand_ins_and_the_built_in_ones_that_are_named() {
    let dir = folder();
    let advise = |flags: &str| {
        let args = format!("advise --samples 1 --format json {flags}");
        let output = kemlab(&args).current_dir(&dir).output().unwrap();
        let advice: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let cells = advice["advice"].as_array().unwrap().iter();
        let stand_ins = cells.flat_map(|cell| cell["stand_ins"].as_array().unwrap());
        let mut names = Vec::from_iter(stand_ins.map(|it| it["name"].as_str().unwrap()));
        names.sort();
        names.dedup();
        (names.join(" "), stderr(&output))
    };
    let (names, said) = advise("--with mayo1");
    assert!(names == "mayo1" && said.contains("mayo1 is a stand-in"));
    let (names, said) = advise("--algorithms mine.toml --level 3");
    assert_eq!(names, "my-kem");
    assert!(
        said.contains("left out: mine, since its level is 1"),
        "{said}"
    );
    let (names, said) = advise("--algorithms mine.toml --standard");
    assert!(names.is_empty() && said.contains("no standard"), "{said}");
}

#[test]
fn every_built_in_stand_in_makes_a_handshake_with_its_listed_sizes() {
    let listed = json(&mut kemlab("algorithms"));
    let stand_ins = listed["stand_ins"].as_array().unwrap();
    assert!(!stand_ins.is_empty());
    for stand_in in stand_ins {
        let name = stand_in["name"].as_str().unwrap();
        let [key, output] = ["public_key_bytes", "output_bytes"].map(|it| stand_in[it].as_u64());
        let (key, output) = (key.unwrap(), output.unwrap());
        // Beside those of X25519 and Ed25519, which have keys of 32 bytes and signatures of 64.
        let (flags, raw) = match stand_in["kind"] == "kem" {
            true => (format!("--kex {name}"), key + output + 2 * 32 + 3 * 64),
            false => (
                format!("--kex x25519 --ca {name}"),
                key + 2 * output + 3 * 32 + 64,
            ),
        };
        let sizes = json(&mut kemlab(&format!("size --leaf ed25519 {flags}")));
        assert_eq!(sizes["cells"][0]["public_key_bytes"], raw, "{name}");
    }
}

#[test]
fn a_wrong_file_of_algorithms_is_a_wrong_call_with_its_line() {
    let dir = folder();
    let text = fs::read_to_string(dir.path().join("mine.toml")).unwrap();
    fs::write(dir.path().join("bad.toml"), text.replace("0.4ms", "-1ms")).unwrap();
    fs::write(dir.path().join("other.toml"), text.replace("454", "455")).unwrap();
    fs::write(dir.path().join("none.toml"), "rtt = 5").unwrap();
    for (files, cause) in [
        ("bad.toml", "bad.toml, line 8: sign: `-1ms` is negative"),
        ("mine.toml --algorithms other.toml", "other.toml, line 3: "),
        ("none.toml", "none.toml has no [[algorithm]] table"),
    ] {
        let mut size = kemlab(&format!("size --algorithms {files}"));
        let said = refusal(size.current_dir(&dir), 2);
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn no_real_key_or_connection_has_a_stand_in() {
    let (dir, listener) = (folder(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    stdout(kemlab("pki --leaf ed25519 --ca ed25519 --out .").current_dir(&dir));
    let server = format!("server --listen {address} --cert chain.pem --key key.pem");
    let peer = format!("{address} --trust root.pem --timeout 1");
    for (args, status) in [
        ("pki --leaf mayo1".into(), 2),
        ("pki --ca p256_mayo1".into(), 2),
        (format!("{server} --kex sntrup761"), 2),
        (format!("{server} --accept-ca mayo1"), 2),
        (format!("client {peer} --kex x25519_sntrup761"), 2),
        (format!("client {peer} --accept-leaf mayo1"), 2),
        ("load --duration 0.1 --leaf mayo1".into(), 2),
        ("load --duration 0.1 mine.toml --kex my-kem".into(), 2),
        (format!("bench --server {peer} --kex sntrup761"), 1),
    ] {
        let said = refusal(kemlab(&args).current_dir(&dir), status);
        assert!(said.contains("is a stand-in"), "{args}: {said}");
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err() && !dir.path().join("pki").exists());
}

#[test]
fn on_the_link_a_stated_time_is_waited_out_and_takes_no_cpu() {
    if !has_link() || !has_program("bash", "GNU bash", (3, 0)) {
        return;
    }
    let dir = folder();
    // Each of 20 handshakes has 1000 times 0.4 ms of signing: 8 s, if that were spent.
    let script = "TIMEFORMAT='%U %S'; { time kemlab bench mine.toml --leaf mine --engine link \
        --server-slowdown 1000 --rtt 2 --samples 20 --format csv > run.csv 2> /dev/null; } 2>&1";
    let times = manual::run(script, dir.path());
    let seconds = times
        .split_whitespace()
        .map(|it| it.parse::<f64>().unwrap());
    assert!(seconds.sum::<f64>() < 4.0, "{times}");
    let csv = fs::read_to_string(dir.path().join("run.csv")).unwrap();
    let median = column(&csv, "client_sent_ms_median").unwrap();
    assert!(median.parse::<f64>().unwrap() > 400.0, "{median}");
}
