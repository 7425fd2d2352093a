//! RFC 8879, with the builds that have zlib and brotli. Few distributions' builds do.

use super::{OpenSsl, own_flags};
use crate::host::{command, named_builds, skip};
use crate::peer::{Peer, issue_pair};
use crate::support::{Folder, KEMLAB, identity};

const ALGORITHMS: [&str; 2] = ["zlib", "brotli"];

fn has_both(program: &str) -> bool {
    let lists = |options| command(program).args(options).output().ok();
    let knows_rfc = lists(["s_server", "-help"])
        .is_some_and(|help| String::from_utf8_lossy(&help.stderr).contains("-cert_comp"));
    knows_rfc
        && lists(["list", "-disabled"]).is_some_and(|list| {
            let disabled = String::from_utf8_lossy(&list.stdout).to_lowercase();
            !(disabled.split_whitespace()).any(|name| ALGORITHMS.contains(&name))
        })
}

/// Each build that has both, with the folders `server` and `client`.
fn compressing() -> Vec<OpenSsl> {
    let mut programs = [named_builds("openssl"), named_builds("compressing_openssl")].concat();
    programs.push("openssl".into());
    programs.retain(|program| has_both(program));
    if programs.is_empty() {
        skip("no openssl on PATH or in KEMLAB_COMPRESSING_OPENSSL compresses with zlib and brotli");
    }
    let prepare = |program| {
        let folder = Folder::new();
        issue_pair(&folder, "ecdsa-p256", "ecdsa-p256");
        OpenSsl {
            program,
            version: (3, 2),
            folder,
        }
    };
    programs.into_iter().map(prepare).collect()
}

/// The line of `-msg` for a CompressedCertificate that OpenSSL has received.
fn has_received_one(trace: &str) -> bool {
    let mut lines = trace.lines();
    lines.any(|line| line.starts_with("<<<") && line.ends_with("CompressedCertificate"))
}

#[test]
fn its_client_and_our_server_compress_their_chains_with_zlib_and_brotli() {
    for openssl in compressing() {
        for algorithm in ALGORITHMS.into_iter().chain(["none"]) {
            let flags = format!("--trust client/root.pem --compress {algorithm}");
            let (_ours, address) =
                (openssl.folder).serve(&format!("{} {flags}", identity("server")));
            let flags = format!("-msg -CAfile server/root.pem {}", own_flags("client"));
            let fetched = openssl.s_client(&address, &flags);
            fetched.says(&["kemlab.\nmutual TLS 1.3, "]);
            let used = [
                fetched
                    .stdout
                    .contains(&format!("chain compressed with {algorithm}")),
                has_received_one(&fetched.stdout),
            ];
            assert_eq!(used, [algorithm != "none"; 2], "{fetched:#?}");
        }
    }
}

#[test]
fn its_server_and_our_client_compress_their_chains_with_zlib_and_brotli() {
    for openssl in compressing() {
        for algorithm in ALGORITHMS.into_iter().chain(["none"]) {
            let demand = "-Verify 3 -verify_return_error -CAfile client/root.pem";
            let flags = format!(
                "-cert_comp -msg -naccept 1 {demand} {}",
                own_flags("server")
            );
            let (theirs, address) = openssl.s_server(&flags);
            let flags = format!("--trust server/root.pem --compress {algorithm}");
            let words = format!("client {address} {flags} {}", identity("client"));
            let fetched = openssl.folder.ok(KEMLAB, &words);
            fetched.says(&["mutual TLS 1.3, ", OpenSsl::PAGE]);
            let served = theirs.finish("");
            let used = [
                fetched
                    .stderr
                    .contains(&format!("chain compressed with {algorithm}")),
                has_received_one(&served.stdout),
            ];
            assert_eq!(used, [algorithm != "none"; 2], "{fetched:#?}\n{served:#?}");
        }
    }
}
