//! The released kemlab as the peer of this one. `ci/compat` builds it, and runs these tests.

use crate::host::released_kemlab;
use crate::support::{Ended, Folder, KEMLAB, identity};

/// A leaf and its issuers. Each family appears as both, alone and in a hybrid.
const SIGNATURES: [(&str, &str); 16] = [
    ("rsa2048", "ecdsa-p384"),
    ("ecdsa-p256", "rsa2048"),
    ("ecdsa-p384", "ed25519"),
    ("ecdsa-p521", "mldsa44"),
    ("ed25519", "ecdsa-p521"),
    ("mldsa44", "slhdsa-sha2-128f"),
    ("mldsa65", "falcon1024"),
    ("mldsa87", "p384_mldsa65"),
    ("falcon512", "mldsa87"),
    ("falcon1024", "p256_slhdsa-sha2-128f"),
    ("slhdsa-sha2-128f", "falcon512"),
    ("slhdsa-shake-192f", "ed25519_falcon512"),
    ("p256_mldsa44", "slhdsa-shake-128f"),
    ("rsa2048_mldsa65", "p521_mldsa87"),
    ("ed25519_mldsa87", "ed25519_slhdsa-shake-128f"),
    ("p521_falcon1024", "rsa2048_falcon512"),
];
const KEMS: [(&str, &str); 10] = [
    ("x25519", "ed25519"),
    ("p256", "ecdsa-p256"),
    ("mlkem512", "falcon512"),
    ("mlkem768", "mldsa65"),
    ("mlkem1024", "slhdsa-sha2-128f"),
    ("hqc128", "rsa2048"),
    ("x25519_mlkem768", "p256_mldsa44"),
    ("p256_mlkem512", "p256_slhdsa-sha2-128f"),
    ("p384_mlkem1024", "p384_falcon1024"),
    ("p521_hqc256", "mldsa87"),
];

/// Which program is the server and which the client. Each issues its own certificate.
struct Pair {
    folder: Folder,
    server: String,
    client: String,
}

/// The released program as the server, then as the client.
fn both_ways() -> [Pair; 2] {
    let released = released_kemlab();
    [(&*released, KEMLAB), (KEMLAB, &*released)].map(|(server, client)| Pair {
        folder: Folder::new(),
        server: server.into(),
        client: client.into(),
    })
}

impl Pair {
    fn issue(&self, leaf: &str, ca: &str) {
        println!(
            "a {leaf} leaf under {ca}, with {} as the server",
            self.server
        );
        let pki = format!("pki --force --leaf {leaf} --ca {ca}");
        self.folder.ok(&self.server, &format!("{pki} --out server"));
        self.folder
            .ok(&self.client, &format!("{pki} --client --out client"));
    }

    /// One request, with `flags` for the server and for the client.
    fn fetch(&self, mutual: bool, flags: [&str; 2]) -> Ended {
        let (demand, own) = match mutual {
            true => ("--trust client/root.pem", identity("client")),
            false => ("", String::new()),
        };
        let serve = format!(
            "server --listen 127.0.0.1:0 {} {demand} {}",
            identity("server"),
            flags[0]
        );
        let mut server = self.folder.command(&self.server, &serve);
        let (_server, address) = self.folder.start(&mut server).listening();
        let words = format!(
            "client {address} --trust server/root.pem {own} {}",
            flags[1]
        );
        self.folder.run(&self.client, &words)
    }

    /// The page is the server's account of the handshake, and stderr is the client's.
    #[track_caller]
    fn assert_speaks(&self, mode: &str, mutual: bool, flags: [&str; 2]) {
        let summary = format!("{}{mode},", if mutual { "mutual " } else { "" });
        let ended = self.fetch(mutual, flags);
        assert!(
            ended.status == Some(0)
                && ended.stdout.contains(&format!("\n{summary}"))
                && ended.stderr.starts_with(&summary),
            "no `{summary}` with {flags:?}: {ended:#?}"
        );
    }
}

/// `full` is the mode by default, and `held` where the client holds the server's chain.
fn assert_works_by_default(chains: &[(&str, &str)], full: &str, held: &str) {
    for pair in both_ways() {
        for (leaf, ca) in chains {
            pair.issue(leaf, ca);
            for mutual in [false, true] {
                pair.assert_speaks(full, mutual, ["", ""]);
                pair.assert_speaks(held, mutual, ["", "--server-cert server/chain.pem"]);
            }
        }
    }
}

#[test]
#[ignore = "needs the released kemlab: run ci/compat"]
fn signature_leaves_work_by_default_mutually_and_cached() {
    assert_works_by_default(&SIGNATURES, "TLS 1.3", "TLS 1.3 with a cached certificate");
}

#[test]
#[ignore = "needs the released kemlab: run ci/compat"]
fn kem_leaves_work_by_default_mutually_and_with_pdk() {
    assert_works_by_default(&KEMS, "KEMTLS", "KEMTLS-PDK");
}

#[test]
#[ignore = "needs the released kemlab: run ci/compat"]
fn a_default_server_takes_any_key_exchange_that_the_client_names() {
    for pair in both_ways() {
        pair.issue("mlkem768", "mldsa44");
        for kex in [
            "x25519",
            "p521",
            "mlkem1024",
            "hqc128",
            "p256_mlkem512",
            "p384_hqc192",
        ] {
            pair.assert_speaks("KEMTLS", false, ["", &format!("--kex {kex}")]);
        }
    }
}

#[test]
#[ignore = "needs the released kemlab: run ci/compat"]
fn a_hybrid_of_slh_dsa_needs_accept_leaf_only_where_the_released_side_holds_the_key() {
    let [old_server, old_client] = both_ways();
    for leaf in ["p256_slhdsa-sha2-128f", "ed25519_slhdsa-shake-128f"] {
        let accept = format!("--accept-leaf {leaf}");
        old_server.issue(leaf, "mldsa44");
        assert_eq!(old_server.fetch(false, ["", ""]).status, Some(1));
        for mutual in [false, true] {
            old_server.assert_speaks("TLS 1.3", mutual, ["", &accept]);
        }

        old_client.issue(leaf, "mldsa44");
        old_client.assert_speaks("TLS 1.3", false, ["", ""]);
        assert_eq!(old_client.fetch(true, ["", ""]).status, Some(1));
        old_client.assert_speaks("TLS 1.3", true, [&accept, ""]);
    }
}
