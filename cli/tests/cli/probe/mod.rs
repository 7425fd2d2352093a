//! `kemlab probe`, against servers on loopback.

mod chains;
mod faults;
mod mock;
mod stacks;

use std::fs;
use std::path::Path;

use kemlab_pki::Certificate;
use serde_json::{Value, json};

use super::servers::{Local, folder};
use super::*;

const LISTEN: &str = "$KEMLAB_SERVER:$KEMLAB_PORT";

fn command(dir: &Path, port: u16, flags: &str) -> Command {
    let mut probe = kemlab(&format!("probe 127.0.0.1:{port} {flags}"));
    // The system's roots are then the folder's, and a busy machine is not taken for a silent server.
    probe.current_dir(dir).env("SSL_CERT_FILE", "root.pem");
    if !flags.contains("--timeout") {
        probe.args(["--timeout", "60"]);
    }
    probe
}

fn probe(dir: &Path, port: u16, flags: &str) -> Value {
    super::json(&mut command(dir, port, flags))
}

/// Each field of `expected` is so in `found`.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(found.get(field), Some(value), "{field} in {found:#}");
    }
}

/// There is a problem for each of `words`, in this order, and no other.
#[track_caller]
fn assert_problems(found: &Value, words: &[&str]) {
    let problems = found["problems"].as_array().unwrap();
    assert_eq!(problems.len(), words.len(), "{problems:#?}");
    for (problem, word) in problems.iter().filter_map(Value::as_str).zip(words) {
        assert!(
            problem.contains(word) && problem.ends_with('.'),
            "{problem}"
        );
    }
}

/// Issues another leaf into the folder `leaf`, and adds its root to the folder's.
fn add_leaf(dir: &Path, leaf: &str, flags: &str) {
    stdout(kemlab(&format!("pki --leaf {leaf} --out {leaf} {flags}")).current_dir(dir));
    let roots = [dir.join("root.pem"), dir.join(leaf).join("root.pem")];
    let both = roots.each_ref().map(|it| fs::read_to_string(it).unwrap());
    fs::write(&roots[0], both.concat()).unwrap();
}

/// kemlab's server with the leaf in each of `folders`.
fn own_server(dir: &Path, folders: &[&str], flags: &str) -> Local {
    let files = |it: &&str| format!(" --cert {it}/chain.pem --key {it}/key.pem");
    let files: String = folders.iter().map(files).collect();
    Local::start(
        dir,
        &format!("'{KEMLAB}' server --listen {LISTEN}{files} {flags}"),
    )
}

fn openssl_server(dir: &Path, openssl: &str, flags: &str) -> Local {
    Local::start(
        dir,
        &format!("'{openssl}' s_server -accept {LISTEN} {flags}"),
    )
}

fn certificates(dir: &Path, file: &str) -> Vec<Certificate> {
    Certificate::load(dir.join(file)).unwrap()
}

#[test]
fn the_text_fits_one_screen_and_ends_with_the_next_step() {
    let dir = folder();
    add_leaf(dir.path(), "mlkem768", "");
    let server = own_server(dir.path(), &[".", "mlkem768"], "--trust root.pem");
    let text = stdout(command(dir.path(), server.1, "").args(["--save", "my chain.pem"]));
    assert!(text.lines().count() <= 24, "{text}");
    assert!(text.lines().all(|line| line.len() <= 100), "{text}");
    assert!(
        text.ends_with("\n  kemlab advise web --kex x25519mlkem768 --like 'my chain.pem'\n"),
        "{text}"
    );
    assert!(text.contains("It gets x25519mlkem768, with no HelloRetryRequest."));
    assert!(
        text.contains("Unknown: it demands a client certificate."),
        "{text}"
    );
    let csv = stdout(&mut command(dir.path(), server.1, "--format csv"));
    assert!(
        csv.starts_with("topic,says\n") && csv.contains("\nLeaves,\"ecdsa-p256, mlkem768.\"\n")
    );
}

#[test]
fn the_help_and_the_manual_state_the_most_connections() {
    let stated = format!("at most {} connections", kemlab_lab::probe::MAX_CONNECTIONS);
    assert!(stdout(&mut kemlab("probe --help")).contains(&stated));
    assert!(include_str!("../../../../docs/probe.md").contains(&stated));
}

#[test]
fn failing_to_connect_is_status_1_and_a_wrong_call_is_2() {
    let dir = folder();
    // Nothing can listen on port 0, whereas another test may take a port that is free.
    let said = refusal(&mut command(dir.path(), 0, ""), 1);
    assert!(said.contains("cannot connect to 127.0.0.1:0"), "{said}");
    for (args, why) in [
        ("localhost", "error: `localhost` is not HOST:PORT"),
        ("127.0.0.1:0 --name a..b", "neither a DNS name"),
        ("127.0.0.1:0 --timeout 0", "--timeout"),
    ] {
        let mut probe = kemlab(&format!("probe --trust root.pem {args}"));
        let said = refusal(probe.current_dir(&dir), 2);
        assert!(said.contains(why), "{said}");
    }
}
