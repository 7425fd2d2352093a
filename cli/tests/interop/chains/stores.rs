//! Trust stores: their odd entries, their trust settings, and the system's.

use std::fs;

use kemlab_pki::{Certificate, Output};

use super::{
    HOST, Verdict, assert_ends, connect,
    draft::{Draft, UTF8, oid, path, sequence, tlv},
    openssls, write,
};
use crate::support::{Ended, Folder, KEMLAB};

const OWN: &str = "--cert chain.pem --key key.pem";
const SERVERS: &str = "1.3.6.1.5.5.7.3.1";
const CLIENTS: &str = "1.3.6.1.5.5.7.3.2";
const MAIL: &str = "1.3.6.1.5.5.7.3.4";
const ANY: &str = "2.5.29.37.0";

/// A folder with `root.pem`, and a chain under it for servers and clients; and the path.
fn folder() -> (Folder, Vec<Certificate>) {
    let drafts = [
        Draft::ca("CN=Root"),
        Draft::ca("CN=CA"),
        Draft::leaf("CN=a"),
    ];
    let (folder, path) = (Folder::new(), path(&drafts));
    write(&folder, "root.pem", &path[..1]);
    write(&folder, "chain.pem", &[path[2].clone(), path[1].clone()]);
    Output::new(folder.path(""), false)
        .key("key.pem", &drafts[2].key)
        .unwrap();
    (folder, path)
}

fn other_root() -> Certificate {
    path(&[Draft::ca("CN=Other")]).remove(0)
}

/// `certificate`, then the `trusted` and `rejected` purposes and an alias.
fn with_settings(certificate: &Certificate, trusted: &[&str], rejected: &[&str]) -> Vec<u8> {
    let list = |tag, ids: &[&str]| match ids {
        [] => Vec::new(),
        _ => tlv(tag, ids.iter().flat_map(|id| oid(id)).collect::<Vec<_>>()),
    };
    let settings = sequence(&[
        &list(0x30, trusted),
        &list(0xa0, rejected),
        &tlv(UTF8, "alias"),
    ]);
    [certificate.der(), &settings].concat()
}

fn trusted_pem(der: Vec<u8>) -> String {
    let pem = Certificate::from_der(der).to_pem();
    pem.replace(" CERTIFICATE", " TRUSTED CERTIFICATE")
}

#[test]
fn a_trusted_certificate_vouches_only_for_the_purposes_that_it_allows() {
    let ((folder, path), openssls) = (folder(), openssls((3, 0)));
    let (_server, address) = folder.serve(OWN);
    // The place on the path, the settings, and whether servers and clients are accepted.
    for (at, trusted, rejected, accepted) in [
        (0, &[][..], &[][..], [true, true]),
        (0, &[ANY], &[MAIL], [true, true]),
        (0, &[MAIL, SERVERS], &[], [true, false]),
        (0, &[], &[SERVERS], [false, true]),
        (0, &[MAIL], &[], [false, false]),
        (0, &[SERVERS, CLIENTS], &[ANY], [false, false]),
        (1, &[], &[CLIENTS], [true, false]),
    ] {
        // A plain copy of the root lifts no distrust.
        let entry = trusted_pem(with_settings(&path[at], trusted, rejected));
        fs::write(folder.path("store.pem"), entry + &path[0].to_pem()).unwrap();
        let verdict = |accepted: bool, why| -> Verdict { accepted.then_some(()).ok_or(why) };
        let client = format!("client {address} --name {HOST} --trust store.pem");
        let expected = verdict(accepted[0], "as not trusted for servers");
        assert_ends(&folder.run(KEMLAB, &client), expected);
        let (server, client) = (
            format!("{OWN} --trust store.pem"),
            format!("{OWN} --trust root.pem"),
        );
        assert_ends(
            &connect(&folder, &server, &client),
            verdict(accepted[1], "unknown_ca"),
        );

        for (purpose, accepted) in ["sslserver", "sslclient"].into_iter().zip(accepted) {
            let verify =
                format!("verify -trusted store.pem -untrusted chain.pem -purpose {purpose}");
            for openssl in &openssls {
                let ended = folder.run(openssl, &format!("{verify} chain.pem"));
                assert_eq!(ended.status == Some(0), accepted, "{trusted:?} {ended:#?}");
            }
        }
    }
    for (rejected, verdict) in [
        (MAIL, Ok(())),
        (ANY, Err("store.der: it has no usable root")),
    ] {
        fs::write(
            folder.path("store.der"),
            with_settings(&path[0], &[], &[rejected]),
        )
        .unwrap();
        assert_ends(&connect(&folder, OWN, "--trust store.der"), verdict);
    }
}

#[test]
fn an_unreadable_root_is_skipped_with_a_warning_wherever_a_store_is_loaded() {
    let (folder, path) = folder();
    let mut early = Draft::ca("CN=Early");
    early.not_before = "691231230000Z";
    let sound = other_root().to_pem();
    for (odd, cause) in [
        (early.signed_by(&early).to_pem(), "before 1970"),
        (
            Certificate::from_der(&other_root().der()[..200]).to_pem(),
            "malformed",
        ),
        (sound.replacen("\nM", "\n!", 1), "is not valid base64"),
        (sound[..200].to_owned() + "\n", "has no END line"),
        (
            trusted_pem([other_root().der(), &[0x30, 1]].concat()),
            "trust settings are malformed",
        ),
    ] {
        let root = path[0].to_pem();
        fs::write(folder.path("store.pem"), format!("{odd}{root}{odd}")).unwrap();
        let (server, address) = folder.serve(&format!("{OWN} --trust store.pem"));
        server.assert_logs(cause);
        let flags = format!("--name {HOST} {OWN} --trust store.pem");
        for command in [
            format!("client {address} {flags}"),
            format!("bench --server {address} {flags} --protocol tls13 --samples 2"),
        ] {
            let ended = folder.ok(KEMLAB, &command);
            assert_eq!(
                ended.stderr.matches("warning: store.pem: ").count(),
                2,
                "{ended:#?}"
            );
            ended.says(&[cause, "it is skipped"]);
        }
        fs::write(folder.path("store.pem"), odd).unwrap();
        let alone = folder.run(KEMLAB, &format!("client {address} {flags}"));
        assert_ends(&alone, Err("store.pem: it has no usable root"));
    }
    fs::write(
        folder.path("store.pem"),
        sound[1..].to_owned() + &path[0].to_pem(),
    )
    .unwrap();
    connect(&folder, OWN, "--trust store.pem").says(&["has no BEGIN line", "TLS 1.3,"]);
}

#[test]
fn without_trust_the_roots_are_the_systems() {
    let (folder, path) = folder();
    let (_server, address) = folder.serve(OWN);
    write(&folder, "other.pem", &[other_root()]);
    for name in ["empty", "roots"] {
        fs::create_dir(folder.path(name)).unwrap();
    }
    fs::write(folder.path("roots/README"), "no certificate").unwrap();
    fs::write(
        folder.path("roots/a.0"),
        trusted_pem(with_settings(&path[0], &[SERVERS], &[])),
    )
    .unwrap();
    let run = |words: &str, file: &str, roots: &str| -> Ended {
        let mut command = folder.command(KEMLAB, &format!("{words} --name {HOST}"));
        folder
            .start(
                command
                    .env("SSL_CERT_FILE", file)
                    .env("SSL_CERT_DIR", roots),
            )
            .finish("")
    };
    let client = format!("client {address}");
    for (file, roots, verdict) in [
        ("root.pem", "empty", Ok(())),
        ("other.pem", "roots", Ok(())),
        (
            "other.pem",
            "empty",
            Err("neither trusted nor in the chain"),
        ),
        ("missing.pem", "empty", Err("name the roots with --trust")),
    ] {
        assert_ends(&run(&client, file, roots), verdict);
        let bench = format!("bench --server {address} --protocol tls13 --samples 2");
        assert_ends(&run(&bench, file, roots), verdict);
    }
    let named = run(&format!("{client} --trust other.pem"), "root.pem", "roots");
    assert_ends(&named, Err("neither trusted nor in the chain"));
}
