//! `bench`, `size`, `speed`, `algorithms`, and what all commands share.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use super::*;

#[test]
fn the_bare_table_compares_both_protocols_and_names_its_engine() {
    let table = stdout(&mut kemlab("bench --samples 2"));
    for word in ["classical", "hybrid", "tls13", "kemtls", "█", "Engine: "] {
        assert!(table.contains(word), "{word} is not in\n{table}");
    }
    assert!(table.lines().count() <= 24 && !table.contains('\x1b'));
}

#[test]
fn json_has_the_documented_fields() {
    let output = json(&mut kemlab(
        "bench --engine model --leaf mlkem512 --client-leaf mlkem768 --rtt 10,20ms --samples 3",
    ));
    assert_eq!(
        (
            &output["version"],
            output["cells"].as_array().unwrap().len()
        ),
        (&1.into(), 2)
    );
    assert!(output["host"]["cpu"].is_string());
    let cell = &output["cells"][1];
    let expected = serde_json::json!({
        "protocol": "kemtls", "kex": "mlkem768", "leaf": "mlkem512", "intermediate": "mldsa44", "root": "mldsa44",
        "chain": "full", "client_leaf": "mlkem768", "client_issuer": "mldsa44", "client_chain": "leaf",
        "rtt_ms": 20.0, "rate_mbit": 1000.0, "loss_percent": 0.0, "engine": "model", "samples": 3, "failures": 0,
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&cell[field], value, "{field}"));
    assert!(
        cell["bytes_to_server"].as_u64() > Some(5000)
            && cell["bytes_to_client"].as_u64() > Some(9000)
    );
    for timer in [
        "connected_ms",
        "client_sent_ms",
        "client_done_ms",
        "client_received_ms",
        "server_done_ms",
    ] {
        assert!(
            ["mean", "median", "p95", "p99"]
                .iter()
                .all(|figure| cell[timer][figure].as_f64() >= Some(20.0)),
            "{timer}"
        );
    }
}

#[test]
fn a_label_stays_text_in_csv_and_on_a_terminal() {
    let run = |format: &str| {
        stdout(
            kemlab("bench --engine model --samples 9 --kex x25519,p256").args([
                "--label",
                " =1+1,\"\x1b[2J",
                "--format",
                format,
            ]),
        )
    };
    assert!(!run("table").contains('\x1b'));
    let text = run("csv");
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(text.as_bytes())
            .deserialize()
            .map(Result::unwrap)
            .collect();
    assert_eq!(
        (
            rows.len(),
            rows[1]["label"].as_str(),
            rows[1]["kex"].as_str()
        ),
        (2, "' =1+1,\"\x1b[2J", "p256")
    );
    assert!(
        [
            "client_sent_ms_median",
            "client_sent_ms_median_ci_low",
            "versus_first_ms_median"
        ]
        .iter()
        .all(|column| rows[1][*column].parse::<f64>().is_ok())
    );
}

#[test]
fn a_wrong_call_gets_one_sentence_and_status_2() {
    let empty = tempfile::tempdir().unwrap();
    for (args, cause) in [
        ("bench --kex mlkem786", "mlkem768"),
        ("bench --rtt -5ms", "--rtt"),
        ("bench --loss 100", "--loss"),
        ("bench --samples 0", "--samples"),
        ("bench wigers", "wiggers"),
        ("bench missing.toml", "missing.toml"),
        ("bench --engine model --congestion bbr", "BBR"),
        ("size --protocol kemtls --leaf mldsa44", "signature"),
        ("speed nothing", "unknown algorithm"),
        ("bench --format xml", "--format: `xml` is not one of table,"),
        ("pki --leaf mlkem786", "--leaf: unknown algorithm"),
        (
            "server --cert c --kex mldsa44",
            "--kex: `mldsa44` is a signature",
        ),
        ("client a:99999 --trust r", "is not HOST:PORT"),
        ("reproduce nobody", "tzinos"),
        ("reproduce kemtls --print --rtt 5", "--rtt"),
        ("bench --pcap one.keylog", "extension"),
        ("advise --rtt 1,2", "one network"),
        ("report .", "no results"),
    ] {
        let output = kemlab(args).current_dir(&empty).output().unwrap();
        let message = stderr(&output);
        assert_eq!(
            (
                output.status.code(),
                message.lines().count(),
                output.stdout.len()
            ),
            (Some(2), 1, 0),
            "{args}: {message}"
        );
        assert!(message.contains(cause), "{args}: {message}");
    }
}

#[test]
fn notes_tell_of_a_full_runs_time_an_unknown_label_and_an_empty_shard() {
    let kemtls = "reproduce kemtls --engine model --samples 2";
    for (args, note) in [
        (format!("{kemtls} --full --only KKDD"), "this will take"),
        (format!("{kemtls} --only KKDD,KDDX"), "the label `KDDX`"),
        ("bench --engine model --shard 9/9".into(), "shard is empty"),
    ] {
        let output = kemlab(&args).output().unwrap();
        let said = stderr(&output);
        assert!(output.status.success() && said.contains(note), "{said}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for args in ["algorithms", "algorithms --format json", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = kemlab(args).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), stderr(&output).as_str()),
            (Some(0), ""),
            "{args}"
        );
    }
}

#[test]
fn no_color_turns_colour_off() {
    for args in ["bench --rtt never", "--help"] {
        let has_colour = ["", "1"].map(|no_color| {
            // `CLICOLOR_FORCE` stands in for a terminal.
            let variables = [("CLICOLOR_FORCE", "1"), ("NO_COLOR", no_color)];
            let output = kemlab(args).envs(variables).output().unwrap();
            [output.stdout, output.stderr].concat().contains(&0x1b)
        });
        assert_eq!(has_colour, [true, false], "{args}");
    }
}

#[test]
fn version_and_completions_print() {
    assert_eq!(
        stdout(&mut kemlab("--version")),
        format!("kemlab {}\n", env!("CARGO_PKG_VERSION"))
    );
    assert!(stdout(&mut kemlab("completions zsh")).contains("--initial-window"));
}

#[test]
fn algorithms_have_the_sizes_and_numbers_of_their_standards() {
    let list = json(&mut kemlab("algorithms ML-KEM-768 mldsa44"));
    let [kem, signature] = [0, 1].map(|at| &list["algorithms"][at]);
    assert_eq!(
        (&kem["ciphertext_bytes"], &kem["code_point"]),
        (&1088.into(), &"0x0201".into())
    );
    assert_eq!(
        (&signature["signature_bytes"], &signature["status"]),
        (&2420.into(), &"standard".into())
    );
}

#[test]
fn size_lists_one_handshakes_messages() {
    let table = stdout(&mut kemlab("size --protocol kemtls"));
    assert!(
        table.contains("KEMEncapsulation") && !table.contains("CertificateVerify"),
        "{table}"
    );
}

#[test]
fn speed_times_each_operation_and_each_side() {
    let output = json(&mut kemlab(
        "speed mlkem512,mldsa44 --protocol kemtls --time 5ms",
    ));
    let timings = output["timings"].as_array().unwrap();
    let operations: Vec<_> = timings
        .iter()
        .map(|timing| timing["operation"].as_str().unwrap())
        .collect();
    assert_eq!(
        operations,
        [
            "keygen",
            "encapsulate",
            "decapsulate",
            "keygen",
            "sign",
            "verify",
            "client",
            "server"
        ]
    );
    assert!(
        timings.iter().all(
            |t| t["p95_us"].as_f64() > Some(0.0) && t["p5_us"].as_f64() <= t["p95_us"].as_f64()
        )
    );
}

#[test]
fn a_killed_run_goes_on_from_its_folder() {
    if !has_link() {
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    let bench = || {
        let mut command = kemlab("bench --kex x25519 --leaf ed25519 --samples 300 --out");
        command.arg(dir.path());
        command
    };
    let samples = || fs::read_to_string(dir.path().join("samples.jsonl")).unwrap_or_default();
    let mut first = bench().stdout(Stdio::null()).spawn().unwrap();
    while samples().lines().count() < 10 && first.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(5));
    }
    first.kill().unwrap();
    first.wait().unwrap();
    let kept: String = samples()
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .collect();

    assert_eq!(json(&mut bench())["cells"][0]["samples"], 300);
    assert!(samples().starts_with(&kept) && samples().lines().count() == 300);
}

#[test]
fn wireshark_decrypts_a_capture_with_its_key_log() {
    if !has_link() || !has_program("tshark", "TShark", (3, 0)) {
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    stdout(
        kemlab("bench --kex x25519 --leaf ecdsa-p256 --samples 2 --pcap one.pcap")
            .current_dir(&dir),
    );
    let mut tshark = host::command("tshark");
    tshark.args(
        "-n -r one.pcap -o tls.keylog_file:one.keylog -T fields -e tls.handshake.type".split(' '),
    );
    let types = stdout(tshark.current_dir(&dir));
    // Certificate, CertificateVerify and Finished are encrypted.
    assert!(types.contains("11,15,20"), "{types}");
}
