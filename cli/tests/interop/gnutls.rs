//! GnuTLS: `gnutls-cli`, `gnutls-serv`, and keys and chains from `certtool`.

use std::{fs, net::TcpListener};

use crate::peer::{Peer, REQUEST, assert_classical_chains_work, assert_works_both_ways};
use crate::support::{Ended, Folder, Process, require, version_in, wait_for};

struct GnuTls(Folder);

fn own_flags(own: &str) -> String {
    format!("--x509certfile {own}/chain.pem --x509keyfile {own}/key.pem")
}

impl GnuTls {
    fn find() -> Option<Self> {
        for program in ["gnutls-cli", "gnutls-serv"] {
            require(program, "--version", |version| {
                version_in(version) >= (3, 7)
            })?;
        }
        Some(Self(Folder::new()))
    }

    /// Has `certtool` write the three files of `kemlab pki` to `out`, with no intermediate.
    fn issue(&self, out: &str, key_type: &str) {
        let folder = &self.0;
        fs::create_dir_all(folder.path(out)).unwrap();
        let root = "cn = root\nca\ncert_signing_key";
        let leaf = "cn = leaf\nip_address = 127.0.0.1\nsigning_key\ntls_www_server\ntls_www_client";
        let under_root = format!(
            "--generate-certificate --load-ca-certificate {out}/root.pem --load-ca-privkey {out}/root-key.pem"
        );
        for (name, key, fields, generate) in [
            ("root", "root-key", root, "--generate-self-signed"),
            ("chain", "key", leaf, &under_root),
        ] {
            fs::write(
                folder.path("template"),
                format!("{fields}\nexpiration_days = 2\n"),
            )
            .unwrap();
            let key = format!("{out}/{key}.pem");
            folder.ok(
                "certtool",
                &format!("--generate-privkey --key-type {key_type} --outfile {key}"),
            );
            folder.ok(
                "certtool",
                &format!(
                    "{generate} --load-privkey {key} --template template --outfile {out}/{name}.pem"
                ),
            );
        }
    }
}

impl Peer for GnuTls {
    const PAGE: &str = "GnuTLS";

    fn serve(&self, own: &str, trusted: Option<&str>) -> (Process, String) {
        let demand = trusted.map_or("--disable-client-cert".into(), |trusted| {
            format!("--require-client-cert --verify-client-cert --x509cafile {trusted}/root.pem")
        });
        // It does not say which port 0 became, and another test may take a free one before it does.
        let started = (0..5).find_map(|_| {
            let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
            let port = free.unwrap().port();
            let words = format!("--http --port {port} {} {demand}", own_flags(own));
            let server = self.0.start(&mut self.0.command("gnutls-serv", &words));
            let outcome = wait_for(|| {
                let log = server.log();
                assert!(!log.contains("Error"), "{log}");
                let (_, rest) = log.split_once(&format!("0.0.0.0 port {port}..."))?;
                Some(rest.split_once('\n')?.0 == "done")
            });
            outcome
                .unwrap()
                .then(|| (server, format!("127.0.0.1:{port}")))
        });
        started.expect("gnutls-serv can bind no port")
    }

    fn fetch(&self, address: &str, trusted: &str, own: Option<&str>) -> Ended {
        let own = own.map(own_flags).unwrap_or_default();
        let words = format!("--x509cafile {trusted}/root.pem {own} {address}");
        let client = self.0.start(&mut self.0.command("gnutls-cli", &words));
        client.finish(REQUEST)
    }
}

#[test]
fn rsa_ecdsa_and_ed25519_chains_work_in_both_directions_and_mutually() {
    let Some(gnutls) = GnuTls::find() else { return };
    assert_classical_chains_work(&gnutls.0, &gnutls);
}

#[test]
fn keys_and_chains_from_certtool_work_in_both_directions_and_mutually() {
    let Some(gnutls) = GnuTls::find() else { return };
    // macOS has another program of this name.
    let is_gnutls = |version: &str| version.contains("gnutls.org");
    if require("certtool", "--version", is_gnutls).is_none() {
        return;
    }
    for key_type in ["rsa --bits 2048", "ecdsa", "ed25519"] {
        println!("{key_type}");
        gnutls.issue("server", key_type);
        gnutls.issue("client", key_type);
        assert_works_both_ways(&gnutls.0, &gnutls);
    }
}
