//! Times, sizes and counts are read alike by every command.

use std::net::TcpListener;

use super::*;

#[test]
fn a_client_takes_a_timeout_in_milliseconds() {
    let dir = tempfile::tempdir().unwrap();
    stdout(kemlab("pki --leaf ed25519 --ca ed25519").current_dir(&dir));
    // It never answers, so only the timeout ends the client.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let mut client = kemlab(&format!(
        "client {address} --trust pki/root.pem --timeout 50ms"
    ));
    let output = client.current_dir(&dir).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        stderr(&output).contains("within 50ms"),
        "{}",
        stderr(&output)
    );
}

#[test]
fn every_flag_for_a_time_names_the_same_units() {
    for call in [
        "client 127.0.0.1:1 --timeout",
        "server --cert none --handshake-timeout",
        "load --duration",
        "speed --time",
        "bench --timeout",
        "advise --rtt",
        "link --server true --client true --jitter",
    ] {
        let said = stderr(&kemlab(call).arg("5x").output().unwrap());
        let units = "`5x` is not a number, bare or in us, µs, ms, s, m, min, h\n";
        assert!(said.ends_with(units), "{call}: {said}");
    }
}

#[test]
fn a_comma_in_a_number_is_refused_or_noted() {
    for (call, status, words) in [
        ("size --response 1,024", 2, "write `1024` for one value"),
        ("load --clients 1,024", 2, "write 1024 for one value"),
        (
            "size --kex x25519 --leaf ed25519 --response 1,500",
            0,
            "note: --response: `1,500` is read as 2 sizes",
        ),
    ] {
        let output = kemlab(call).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{call}");
        assert!(stderr(&output).contains(words), "{}", stderr(&output));
    }
}
