//! kemlab, OpenSSL, Go and nginx, each set up in several ways.

use super::*;
use crate::servers::has_nginx;

const NO_HYBRID: &str = "no post-quantum key exchange";
const FILES: &str = "-cert chain.pem -key key.pem -cert_chain ca.pem";

/// A folder with the intermediate in a file of its own, as OpenSSL wants it.
fn folder_for_openssl() -> tempfile::TempDir {
    let dir = folder();
    let intermediate = certificates(dir.path(), "chain.pem")[1].to_pem();
    fs::write(dir.path().join("ca.pem"), intermediate).unwrap();
    dir
}

/// What holds for every sound server.
fn assert_is_sound(found: &Value) {
    assert_has(
        found,
        json!({
            "version": 1, "tls13": true, "incomplete": [], "chain_valid": true,
            "takes_large_hello": true, "takes_split_hello": true, "takes_fragmented_hello": true,
        }),
    );
}

#[test]
fn kemlab_with_four_leaves_has_them_all_and_a_browsers_chain_is_saved() {
    let dir = folder();
    let dir = dir.path();
    for leaf in ["mlkem768", "mldsa44", "ed25519"] {
        add_leaf(dir, leaf, "--ca mldsa44");
    }
    let server = own_server(dir, &["mlkem768", "mldsa44", "ed25519", "."], "");
    let found = probe(dir, server.1, "--save saved.pem");
    assert_is_sound(&found);
    assert_problems(&found, &[]);
    assert_has(
        &found,
        json!({
            "leaves": ["ecdsa-p256", "mlkem768", "mldsa44", "ed25519"], "kemtls": true,
            "resumption": true, "compression": [], "prefers_post_quantum": true,
            "browser_group": "x25519mlkem768", "hello_retry": false, "asks_for_certificate": false,
        }),
    );
    let known = stdout(&mut kemlab("algorithms"));
    let groups = found["groups"].as_array().unwrap();
    assert_eq!(groups.len(), 13, "{groups:?}");
    assert!(groups.iter().all(|it| known.contains(it.as_str().unwrap())));
    assert_eq!(
        certificates(dir, "saved.pem"),
        certificates(dir, "chain.pem")
    );

    // The lab's flight for such a chain differs by ALPN, and by the length of an ECDSA signature.
    let size =
        stdout(kemlab("size --like saved.pem --kex x25519mlkem768 --format csv").current_dir(dir));
    let bytes: u64 = column(&size, "bytes_to_client").unwrap().parse().unwrap();
    assert!(
        bytes.abs_diff(found["server_flight_bytes"].as_u64().unwrap()) < 30,
        "{size}{found:#}"
    );
}

#[test]
fn kemlab_with_only_kemtls_is_probed_though_no_browser_can_connect() {
    let dir = folder();
    add_leaf(dir.path(), "mlkem1024", "--ca mldsa87");
    let server = own_server(dir.path(), &["mlkem1024"], "--kex p256_hqc128");
    let found = probe(dir.path(), server.1, "");
    assert_is_sound(&found);
    assert_problems(
        &found,
        &["fails a browser's hello", "over the usual initial window"],
    );
    assert_has(
        &found,
        json!({
            "groups": ["p256_hqc128"], "leaves": ["mlkem1024"], "kemtls": true, "resumption": false,
            "prefers_post_quantum": true, "browser_group": null, "initial_window_bytes": 14480,
        }),
    );
}

#[test]
fn openssl_is_probed_with_one_curve_one_cipher_no_tickets_or_a_client_certificate() {
    if !has_openssl() {
        return;
    }
    let dir = folder_for_openssl();
    let run = |flags: &str| {
        let server = openssl_server(dir.path(), "openssl", &format!("{FILES} {flags}"));
        probe(dir.path(), server.1, "")
    };
    // Without `-www` it speaks no HTTP, and with `-no_ticket` it keeps the sessions itself.
    let plain = run("-groups X25519:P-256 -no_ticket");
    assert_is_sound(&plain);
    assert_problems(&plain, &[NO_HYBRID]);
    assert_has(
        &plain,
        json!({
            "groups": ["x25519", "p256"], "leaves": ["ecdsa-p256"], "kemtls": false,
            "resumption": true, "prefers_post_quantum": false, "hello_retry": false,
        }),
    );

    let narrow = run("-www -groups P-384 -ciphersuites TLS_AES_256_GCM_SHA384 -num_tickets 0");
    assert_is_sound(&narrow);
    assert_problems(&narrow, &["HelloRetryRequest", NO_HYBRID]);
    assert_has(
        &narrow,
        json!({ "groups": ["p384"], "hello_retry": true, "resumption": false }),
    );
    // P-384's share is 65 bytes longer and SHA-384 16. The HelloRetryRequest is a flight of its own.
    let [plain, narrow] = [plain, narrow].map(|it| it["server_flight_bytes"].as_u64().unwrap());
    assert!((60..100).contains(&(narrow - plain)), "{plain} {narrow}");

    let mutual = run("-www -Verify 1");
    assert_is_sound(&mutual);
    assert_has(
        &mutual,
        json!({ "asks_for_certificate": true, "resumption": null }),
    );

    let old = run("-www -tls1_2");
    assert_problems(&old, &["only TLS 1.2"]);
    assert_has(
        &old,
        json!({ "tls13": false, "connections": 1, "groups": [], "server_flight_bytes": null }),
    );
}

#[test]
fn a_new_openssl_has_an_ml_dsa_leaf_and_prefers_what_it_is_told_to() {
    let dir = folder_for_openssl();
    add_leaf(dir.path(), "mldsa65", "--keep-ca");
    let second = "-dcert mldsa65/chain.pem -dkey mldsa65/key.pem -dcert_chain mldsa65/ca.pem";
    for (openssl, _) in host::builds("openssl", "version", |it| version_in(it) >= (3, 5)) {
        for (groups, prefers, browser, problems) in [
            ("X25519MLKEM768/X25519", true, "x25519mlkem768", &[][..]),
            ("X25519MLKEM768:X25519", false, "x25519mlkem768", &[]),
            (
                "X25519/X25519MLKEM768",
                false,
                "x25519",
                &["Put x25519mlkem768 first"],
            ),
        ] {
            let flags = format!("-www {FILES} {second} -groups {groups}");
            let server = openssl_server(dir.path(), &openssl, &flags);
            let found = probe(dir.path(), server.1, "");
            assert_is_sound(&found);
            assert_problems(&found, problems);
            assert_has(
                &found,
                json!({
                    "groups": ["x25519mlkem768", "x25519"], "leaves": ["ecdsa-p256", "mldsa65"],
                    "prefers_post_quantum": prefers, "browser_group": browser, "resumption": true,
                }),
            );
        }
    }
}

#[test]
fn go_is_probed_with_its_defaults_with_one_curve_and_with_tls_1_2() {
    let Some(version) = require("go", "version", |it| version_in(it) >= (1, 17)) else {
        return;
    };
    let dir = folder();
    fs::write(dir.path().join("main.go"), include_str!("go/main.go")).unwrap();
    let build = "GOTOOLCHAIN=local GOWORK=off CGO_ENABLED=0 go build -o probed main.go";
    stdout(host::command("sh").args(["-c", build]).current_dir(&dir));
    let run = |setup: &str| {
        let server = Local::start(dir.path(), &format!("./probed {LISTEN} {setup}"));
        probe(dir.path(), server.1, "")
    };
    let (usual, has_hybrid) = (run("usual"), version_in(&version) >= (1, 24));
    assert_is_sound(&usual);
    assert_has(
        &usual,
        json!({ "resumption": true, "prefers_post_quantum": has_hybrid, "kemtls": false }),
    );
    let narrow = run("narrow");
    assert_is_sound(&narrow);
    assert_has(
        &narrow,
        json!({ "groups": ["p384"], "hello_retry": true, "resumption": false }),
    );
    // It refuses a browser's application protocols.
    let mail = run("mail");
    assert_is_sound(&mail);
    assert_problems(&mail, &["no_application_protocol"]);
    assert_has(&mail, json!({ "resumption": true, "browser_group": null }));
    assert_problems(&run("old"), &["only TLS 1.2"]);
}

#[test]
fn nginx_is_probed_with_two_leaves_by_name_without_tickets_and_without_tls() {
    if !has_nginx() {
        return;
    }
    let dir = folder();
    let dir = dir.path();
    add_leaf(dir, "rsa2048", "--ca ecdsa-p256");
    let script = fs::read_to_string(dir.join("nginx.sh")).unwrap();
    let start = |from: &str, to: &str| {
        assert!(script.contains(from));
        fs::write(dir.join("changed.sh"), script.replace(from, to)).unwrap();
        Local::start(dir, "sh changed.sh")
    };
    let rsa = "ssl_certificate $dir/rsa2048/chain.pem; ssl_certificate_key $dir/rsa2048/key.pem;";
    let found = probe(dir, start("return 200", &format!("{rsa} return 200")).1, "");
    assert_is_sound(&found);
    assert_has(
        &found,
        json!({ "leaves": ["ecdsa-p256", "rsa2048"], "resumption": true }),
    );

    let strict = format!(
        "server {{ listen {LISTEN} ssl; ssl_protocols TLSv1.3; ssl_reject_handshake on; ssl_session_tickets off; }}
         server {{ server_name localhost; ssl_session_tickets off;"
    );
    let server = start("server {", &strict);
    assert_problems(&probe(dir, server.1, ""), &["--name"]);
    let found = probe(dir, server.1, "--name localhost");
    assert_is_sound(&found);
    assert_has(&found, json!({ "name": "localhost", "resumption": false }));

    assert_problems(&probe(dir, start(" ssl;", ";").1, ""), &["plain HTTP"]);
}
