//! Servers that are unusual, broken, or no servers of TLS at all.

use std::sync::Arc;

use rustls::CertificateCompressionAlgorithm as Algorithm;
use rustls::compress::{CertCompressor, CompressionFailed, CompressionLevel};

use super::mock::{Fate, Setup};
use super::*;

const CLOSED: Fate = Fate::Sent(b"");
const REFUSED: Fate = Fate::Sent(&[21, 3, 3, 0, 2, 2, 40]);

/// What is found of a server with this rule. The probe's count of connections is the server's.
fn found_with(
    dir: &Path,
    flags: &str,
    rule: impl Fn(usize, usize) -> Fate + Send + 'static,
) -> Value {
    let server = Setup::new(dir).ruled(rule).start();
    let found = probe(dir, server.port, flags);
    assert_eq!(found["connections"], server.connections(), "{found:#}");
    assert!(server.connections() <= kemlab_lab::probe::MAX_CONNECTIONS);
    found
}

/// Drops so many bytes, since the probe unpacks nothing.
#[derive(Debug)]
struct Shortening(Algorithm, usize);

impl CertCompressor for Shortening {
    fn compress(&self, input: Vec<u8>, _: CompressionLevel) -> Result<Vec<u8>, CompressionFailed> {
        Ok(input[self.1..].into())
    }

    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

#[test]
fn each_algorithm_of_compression_is_found_and_the_chain_is_still_read() {
    let dir = folder();
    let mut setup = Setup::new(dir.path());
    setup.adjust = |config| {
        config.cert_compressors = vec![
            &Shortening(Algorithm::Brotli, 308),
            &Shortening(Algorithm::Zlib, 108),
        ];
    };
    let found = probe(dir.path(), setup.start().port, "");
    assert_problems(&found, &[]);
    // CompressedCertificate has 8 bytes of fields of its own.
    assert_has(
        &found,
        json!({ "compression": ["brotli", "zlib"], "compression_saves_bytes": 300, "chain_valid": true }),
    );
}

#[test]
fn a_late_ticket_is_found_and_one_that_is_not_honoured_is_no_resumption() {
    let dir = folder();
    assert_has(
        &found_with(dir.path(), "", |_, _| Fate::ServedLate),
        json!({ "resumption": true }),
    );
    let mut setup = Setup::new(dir.path());
    setup.adjust = |config| config.session_storage = Arc::new(Forgetful);
    let text = stdout(&mut command(dir.path(), setup.start().port, ""));
    assert!(
        text.contains("No, it gives a ticket but does not resume with it."),
        "{text}"
    );
}

#[derive(Debug)]
struct Forgetful;

impl rustls::server::StoresServerSessions for Forgetful {
    fn put(&self, _: Vec<u8>, _: Vec<u8>) -> bool {
        true
    }

    fn get(&self, _: &[u8]) -> Option<Vec<u8>> {
        None
    }

    fn take(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.get(key)
    }

    fn can_cache(&self) -> bool {
        true
    }
}

#[test]
fn a_server_that_a_large_or_split_hello_breaks_is_found_out() {
    let dir = folder();
    let found = found_with(dir.path(), "", |_, len| {
        if len > 1400 { CLOSED } else { Fate::Served }
    });
    assert_problems(&found, &["fails a browser's hello", "of 4 kB breaks"]);
    assert_has(
        &found,
        json!({
            "groups": ["x25519mlkem768", "x25519"], "takes_large_hello": false,
            "takes_split_hello": true, "resumption": true,
        }),
    );
    let found = found_with(dir.path(), "", |_, len| {
        if len <= 105 { REFUSED } else { Fate::Served }
    });
    assert_problems(&found, &["split between records breaks"]);
    assert_has(
        &found,
        json!({ "takes_large_hello": true, "takes_fragmented_hello": false }),
    );
}

#[test]
fn a_server_that_stops_part_way_gives_unknown_and_never_a_false_no() {
    let dir = folder();
    let whole = found_with(dir.path(), "", |_, _| Fate::Served);
    assert_problems(&whole, &[]);
    let count = whole["connections"].as_u64().unwrap() as usize;
    for last in 1..count {
        // Each way to stop is tried at every third connection.
        let found = found_with(dir.path(), "", move |number, _| {
            match (last % 3, number > last) {
                (0, true) => CLOSED,
                (1, true) => REFUSED,
                (2, _) if number == last => Fate::Last,
                _ => Fate::Served,
            }
        });
        assert_problems(&found, &["some findings are unknown"]);
        let incomplete = found["incomplete"].as_array().unwrap();
        for (field, value) in found.as_object().unwrap() {
            let is_answer =
                value.is_boolean() || ["groups", "leaves", "compression"].contains(&&**field);
            let is_right = *value == whole[field] || incomplete.contains(&json!(field));
            assert!(!is_answer || is_right, "{field} after {last}: {found:#}");
        }
    }
}

#[test]
fn a_server_that_drops_every_other_connection_is_not_blamed_on_the_hello() {
    let dir = folder();
    let found = found_with(dir.path(), "", |number, _| {
        [Fate::Served, CLOSED][number % 2]
    });
    assert_has(
        &found,
        json!({ "groups": ["x25519mlkem768", "x25519"], "resumption": true }),
    );
    assert_eq!(found["takes_large_hello"], true);
}

#[test]
fn a_server_that_gives_no_answer_is_a_finding_after_three_connections_at_most() {
    let dir = folder();
    /// A ServerHello of TLS 1.2, with no session and no extension.
    const OLD: [u8; 47] = *b"\x16\x03\x03\x00\x2a\x02\x00\x00\x26\x03\x03randomrandomrandomrandomrandom..\x00\xc0\x2b\x00";
    for (fate, flags, connections, words) in [
        (Fate::Ignored, "--timeout 100ms", 2, "is silent"),
        (CLOSED, "", 3, "closes the connection"),
        (REFUSED, "", 2, "handshake_failure"),
        (Fate::Sent(&OLD), "", 1, "only TLS 1.2"),
        (
            Fate::Sent(b"\x1b[2J SSH-2.0"),
            "",
            1,
            r#"begins "\x1b[2J ""#,
        ),
        (Fate::Flooded(&[20, 3, 3, 0, 1, 1]), "", 3, "empty records"),
    ] {
        let server = Setup::new(dir.path()).ruled(move |_, _| fate).start();
        let found = probe(dir.path(), server.port, &format!("--save none.pem {flags}"));
        assert_problems(&found, &[words]);
        assert_has(
            &found,
            json!({ "tls13": false, "connections": connections, "groups": [], "resumption": null }),
        );
        assert!(!dir.path().join("none.pem").exists());
    }
}
