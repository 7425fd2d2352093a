//! `server` and `client` with the files of `pki --mtc` and `pki --intermediate-id`.

use crate::support::{Folder, KEMLAB};

const FORMS: &str = "--cert s/chain.pem --cert s/leaf.pem --cert s/mtc.pem --cert s/mtc-landmark.pem --key s/key.pem";

#[test]
fn each_client_gets_the_form_that_its_files_allow() {
    for (leaf, mode) in [("mldsa44", "TLS 1.3,"), ("mlkem768", "KEMTLS,")] {
        let folder = Folder::new();
        let pki = format!("pki --leaf {leaf} --ca mldsa44 --mtc --intermediate-id 32473.1 --out s");
        folder.ok(KEMLAB, &pki);
        // Without the latest landmark, whose lines are the last.
        let landmarks = folder.read("s/landmarks.txt");
        let latest = landmarks.lines().last().unwrap().split(' ').next().unwrap();
        let stale = landmarks.lines().filter(|line| !line.starts_with(latest));
        std::fs::write(folder.path("stale.txt"), Vec::from_iter(stale).join("\n")).unwrap();

        let (_server, address) = folder.serve(&format!("{FORMS} --compress zlib"));
        let both = "--trust s/root.pem --trust s/mtc-ca.pem";
        for (flags, form, certificates) in [
            (
                format!("{both} --landmarks s/landmarks.txt"),
                "a landmark-relative Merkle",
                1,
            ),
            (
                format!("{both} --landmarks stale.txt"),
                "a standalone Merkle",
                1,
            ),
            ("--trust s/mtc-ca.pem".into(), "merkle-tree-certs-07", 1),
            ("--trust s/intermediate.pem".into(), "signed with", 1),
            ("--trust s/root.pem".into(), "signed with", 2),
            (
                "--trust s/root.pem --compress brotli,zlib".into(),
                "compressed with zlib",
                2,
            ),
        ] {
            let ended = folder.ok(KEMLAB, &format!("client {address} {flags}"));
            ended.says(&[mode, form]);
            assert_eq!(ended.stderr.lines().count(), 1 + certificates, "{flags}");
        }

        let bench = format!("bench --server {address} --samples 2 --format json {both}");
        let protocol = if leaf == "mldsa44" { "tls13" } else { "kemtls" };
        let flags = format!("--protocol {protocol} --landmarks s/landmarks.txt --compress zlib");
        let ended = folder.ok(KEMLAB, &format!("{bench} {flags}"));
        let json: serde_json::Value = serde_json::from_str(&ended.stdout).unwrap();
        assert_eq!(json["cells"][0]["chain"], "mtc-landmark");
    }
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let folder = Folder::new();
    folder.ok(KEMLAB, "pki --leaf ed25519 --ca ed25519 --mtc --out s");
    folder.ok(KEMLAB, "pki --leaf ed25519 --ca ed25519 --mtc --out other");
    let (server, address) = folder.serve("--cert s/mtc.pem --key s/key.pem");
    for (flags, status, said) in [
        ("--trust s/root.pem", 1, "handshake_failure"),
        (
            "--trust s/root.pem --landmarks s/landmarks.txt",
            2,
            "needs a Merkle Tree CA",
        ),
        (
            "--trust s/mtc-ca.pem --trust other/mtc-ca.pem",
            2,
            "join them",
        ),
        ("--trust s/mtc-ca.pem --name other.test", 1, "other.test"),
        ("--compress zstd", 2, "zlib and brotli"),
    ] {
        let ended = folder.run(KEMLAB, &format!("client {address} {flags}"));
        assert_eq!(ended.status, Some(status), "{flags}");
        ended.says(&[said]);
    }
    server.assert_logs("does not name our trust anchor");
}
