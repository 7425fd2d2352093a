//! What a reader is told before any figure.

use std::fs;

use super::*;

const CALL: &str =
    "reproduce kemtls --engine model --only KKDD --rtt 31.1 --rate 1000 --share 1 --out run";

#[test]
fn overridden_flags_and_a_busy_machine_come_first_in_every_format_and_on_the_page() {
    let dir = tempfile::tempdir().unwrap();
    let run = |args: &str| {
        let output = kemlab(args).current_dir(&dir).output().unwrap();
        let said = stderr(&output);
        assert!(output.status.success(), "{said}");
        (String::from_utf8(output.stdout).unwrap(), said)
    };
    let call = format!("{CALL} --mtu 1400");
    run(&call);
    let samples = dir.path().join("run/kemtls/samples.jsonl");
    let punctual = fs::read_to_string(&samples).unwrap();
    let late = punctual.replace("\"relay_late_ms\":0.0", "\"relay_late_ms\":9.0");
    fs::write(&samples, late).unwrap();

    for (args, first_figure) in [
        (call.clone(), "KKDD"),
        (format!("{call} --format json"), "\"version\""),
        // A line of CSV has them too.
        (format!("{call} --format csv"), "client_received_ms"),
        ("report run -o -".into(), "<table"),
    ] {
        let (printed, said) = run(&args);
        let (start, _) = printed.split_once(first_figure).unwrap();
        for caveat in ["overridden (--mtu 1400", "the machine was busy"] {
            assert!(start.contains(caveat), "{args}: {start}");
            assert!(said.contains(caveat), "{args}: {said}");
        }
    }
}

#[test]
fn report_warns_on_stderr_of_a_missing_shard() {
    let dir = tempfile::tempdir().unwrap();
    let bench = "bench --engine model --kex x25519 --leaf ed25519 --rtt 1,2 --samples 2";
    stdout(kemlab(&format!("{bench} --shard 2/2 --out runs/2")).current_dir(&dir));
    let output = kemlab("report runs").current_dir(&dir).output().unwrap();
    assert!(output.status.success());
    assert!(
        stderr(&output)
            .contains("warning: grid: the folders lack 1 of the 2 shards; the first is 1/2")
    );
}
