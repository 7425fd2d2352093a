//! Runs under the limits that a shell can set.

use super::*;

fn limited(limit: &str, args: &str) -> Command {
    let mut command = host::command("sh");
    let script = format!(r#"ulimit {limit} && exec "$0" "$@""#);
    command.args(["-c", &script, KEMLAB]);
    command.args(args.split_whitespace());
    command
}

fn keeps_every_sample(limit: &str, flags: &str, samples: u32) {
    let args = format!("bench --leaf ed25519 --kex x25519 --samples {samples} {flags}");
    let cell = &json(&mut limited(limit, &args))["cells"][0];
    assert_eq!(cell["samples"], samples);
    assert_eq!(cell["failures"], 0);
}

#[test]
fn more_handshakes_than_the_open_files_allow_take_turns() {
    if has_link() {
        keeps_every_sample("-n 256", "--engine link --rtt 300", 130);
    }
}

#[test]
fn more_handshakes_than_the_address_space_allows_take_turns() {
    if has_link() {
        keeps_every_sample("-v 600000", "--engine link --rtt 300", 130);
    }
}

#[test]
fn clients_that_cannot_all_run_at_once_are_refused_with_the_limit() {
    if has_link() {
        let args = "bench --engine link --leaf ed25519 --rtt 1000 --share 100";
        let output = limited("-n 256", args).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr(&output).contains("ulimit -n"), "{}", stderr(&output));
    }
}

#[test]
fn a_load_test_fits_the_address_space_and_names_a_lack_of_files() {
    let args = "load --leaf ed25519 --kex x25519 --duration 0.2";
    let results = json(&mut limited("-v 2000000", args));
    assert_eq!(results["loads"][0]["failures"], 0);
    let refused = limited("-n 64", args).output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(stderr(&refused).contains("ulimit -n"));
}

/// A record of each segment of these replies would need gigabytes.
#[test]
fn the_models_memory_follows_the_packets_in_flight() {
    let args = "bench --leaf ed25519 --engine model --share 1000 --response 64MB --timeout 1";
    let output = limited("-v 1000000", args).output().unwrap();
    let said = stderr(&output);
    assert!(said.contains("100 handshakes timed out"), "{said}");
}
