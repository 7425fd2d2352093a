//! kemlab with itself.

use std::time::{Duration, SystemTime};

use kemlab_crypto::{PrivateKey, SigAlg};
use kemlab_pki::{Output, Template};

use crate::support::{Folder, KEMLAB, identity};

#[test]
fn every_mode_runs_between_server_and_client_with_pure_and_hybrid_keys() {
    let held = "--server-cert s/chain.pem";
    let kemtls = [
        ("", "KEMTLS,"),
        (held, "KEMTLS-PDK,"),
        ("--server-cert old/chain.pem", "KEMTLS,"),
        ("--wait-explicit", "KEMTLS,"),
    ];
    let tls = [
        ("", "TLS 1.3,"),
        (held, "TLS 1.3 with a cached certificate,"),
        ("--server-cert old/chain.pem", "TLS 1.3,"),
    ];
    for (leaf, ca, modes) in [
        ("mlkem768", "mldsa44", &kemtls[..]),
        ("p384_mlkem1024", "p256_mldsa44", &kemtls),
        ("mldsa44", "mldsa44", &tls),
        ("p256_mldsa44", "p256_mldsa44", &tls),
    ] {
        let folder = Folder::new();
        folder.ok(
            KEMLAB,
            &format!("pki --leaf {leaf} --ca {ca} --keep-ca --out s"),
        );
        let issue = format!("pki --leaf {leaf} --issuer-cert s/ca.pem --issuer-key s/ca-key.pem");
        folder.ok(KEMLAB, &format!("{issue} --out old"));
        folder.ok(
            KEMLAB,
            &format!("{issue} --client --name device.test --out c"),
        );
        for (trust, own, mutual) in [
            ("", String::new(), ""),
            ("--trust s/root.pem", identity("c"), "mutual "),
        ] {
            let (server, address) = folder.serve(&format!("{} {trust}", identity("s")));
            for (flags, mode) in modes {
                let ended = folder.ok(
                    KEMLAB,
                    &format!(
                        "client {address} --trust s/root.pem --kex p256_mlkem512 {own} {flags}"
                    ),
                );
                assert!(
                    ended
                        .stderr
                        .starts_with(&format!("{mutual}{mode} P-256 + ML-KEM-512")),
                    "{ended:?}"
                );
                assert!(
                    ended.stdout.contains(&format!("\n{mutual}{mode}")),
                    "{ended:?}"
                );
            }
            if !mutual.is_empty() {
                server.assert_logs("client CN=device.test");
                let ended = folder.run(KEMLAB, &format!("client {address} --trust s/root.pem"));
                assert_eq!((ended.status, &*ended.stdout), (Some(1), ""));
                ended.says(&["it wants a client certificate"]);
            }
        }
    }
}

#[test]
fn one_server_holds_both_kinds_of_certificate() {
    let folder = Folder::new();
    folder.ok(KEMLAB, "pki --keep-ca --out kem");
    folder.ok(
        KEMLAB,
        "pki --leaf ecdsa-p256 --issuer-cert kem/ca.pem --issuer-key kem/ca-key.pem --out sig",
    );
    let (_server, address) = folder.serve(&format!("{} {}", identity("sig"), identity("kem")));
    let client = format!("client {address} --trust kem/root.pem");
    folder.ok(KEMLAB, &client).says(&["\nKEMTLS,"]);
    folder
        .ok(KEMLAB, &format!("{client} --accept-leaf ecdsa-p256"))
        .says(&["\nTLS 1.3,"]);
}

#[test]
fn pki_takes_several_names_and_overwrites_nothing_unasked() {
    let folder = Folder::new();
    folder.ok(KEMLAB, "pki --name a.test,*.b.test --name 10.0.0.1");
    folder
        .ok(KEMLAB, "inspect pki/chain.pem pki/key.pem")
        .says(&[
            "a.test, *.b.test, 10.0.0.1",
            "ML-KEM-768, 1184 bytes",
            "private key",
        ]);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&folder.path("pki/key.pem").metadata().unwrap())
            & 0o777,
        0o600
    );

    let before = [folder.read("pki/key.pem"), folder.read("pki/root.pem")];
    let again = folder.run(KEMLAB, "pki");
    again.says(&["key.pem exists already", "--force"]);
    assert_eq!(
        (
            again.status,
            [folder.read("pki/key.pem"), folder.read("pki/root.pem")]
        ),
        (Some(1), before.clone())
    );
    folder.ok(KEMLAB, "pki --force");
    assert_ne!(folder.read("pki/key.pem"), before[0]);
}

#[test]
fn pki_warns_of_a_ca_that_expires_first_or_is_left_behind() {
    let folder = Folder::new();
    let warnings = |words: &str| folder.ok(KEMLAB, words).stderr;
    assert_eq!(warnings("pki --keep-ca"), "");
    assert_eq!(
        warnings("pki --issuer-cert pki/ca.pem --issuer-key pki/ca-key.pem --out a"),
        ""
    );
    assert!(warnings("pki --force").contains("do not belong to the new root"));

    let (now, hour) = (SystemTime::now(), Duration::from_secs(3600));
    let ca = Template::ca("brief", None).valid(now - hour, now + hour);
    let ca = ca
        .self_signed(PrivateKey::generate(SigAlg::MLDSA44).unwrap())
        .unwrap();
    let output = Output::new(folder.path("brief"), false);
    output.certificates("ca.pem", ca.chain()).unwrap();
    output.key("key.pem", ca.key()).unwrap();
    assert!(
        warnings("pki --issuer-cert brief/ca.pem --issuer-key brief/key.pem --out b")
            .contains("the CA expires before the leaf")
    );
}

#[test]
fn a_mistake_gets_its_cause_and_its_exit_status() {
    let folder = Folder::new();
    folder.ok(KEMLAB, "pki --out a");
    folder.ok(KEMLAB, "pki --leaf mldsa44 --out b");
    let (_server, address) = folder.serve(&identity("a"));
    for (words, status, cause) in [
        ("pki --ca mlkem768", 2, "is a KEM, but a signature"),
        ("pki --name a/b", 2, "neither a DNS name nor an IP address"),
        (
            "pki --issuer-cert b/chain.pem --issuer-key b/key.pem",
            1,
            "is not a CA certificate",
        ),
        (
            "server --cert a/chain.pem --key b/key.pem",
            1,
            "a/chain.pem: the leaf holds a key for ML-KEM-768, but b/key.pem is ML-DSA-44",
        ),
        (
            "server --cert a/chain.pem --key a/root.pem",
            1,
            "a/root.pem: it holds a certificate, but no private key",
        ),
        (
            &format!("server --listen {address} {}", identity("a")),
            1,
            "cannot listen on",
        ),
        (
            &format!("client {address} --trust b/root.pem"),
            1,
            "neither trusted nor in the chain",
        ),
        (
            &format!("client {address} --trust a/root.pem --name other.test"),
            1,
            "not for other.test",
        ),
        (
            &format!("client {address} --trust a/root.pem --accept-leaf mldsa44"),
            1,
            "no algorithms in common",
        ),
        (
            &format!("client {address} --trust a/root.pem --accept-leaf xmssmt-1"),
            2,
            "no algorithm is accepted",
        ),
        (
            &format!("client {address}/missing --trust a/root.pem"),
            1,
            "HTTP status 404",
        ),
        (
            &format!("client {address} --trust missing.pem"),
            1,
            "missing.pem",
        ),
    ] {
        let ended = folder.run(KEMLAB, words);
        assert_eq!(ended.status, Some(status), "{words}: {ended:?}");
        ended.says(&[cause]);
    }
}

#[test]
fn both_ends_write_the_same_key_log() {
    let folder = Folder::new();
    folder.ok(KEMLAB, "pki");
    let logging =
        |file, words: &str| folder.start(folder.command(KEMLAB, words).env("SSLKEYLOGFILE", file));
    let (_server, address) = logging(
        "server.log",
        &format!("server --listen 127.0.0.1:0 {}", identity("pki")),
    )
    .listening();
    assert_eq!(
        logging(
            "client.log",
            &format!("client {address} --trust pki/root.pem")
        )
        .finish("")
        .status,
        Some(0)
    );
    let [server, client] = ["server.log", "client.log"].map(|file| folder.read(file));
    assert!(
        server.contains("SERVER_AUTHENTICATED_HANDSHAKE_TRAFFIC_SECRET")
            && server.len() == client.len()
    );
    assert!(server.lines().all(|line| client.contains(line)));
}
