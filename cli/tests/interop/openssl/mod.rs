//! OpenSSL. Each test runs with the one on `PATH` and those in `KEMLAB_OPENSSL`, if new enough.

mod compression;
mod files;
mod handshakes;
mod signatures;

use std::fs;

use crate::host::builds;
use crate::peer::{Peer, REQUEST};
use crate::support::{Ended, Folder, Process, version_in};

const CLASSICAL: (u32, u32) = (3, 0);
const POST_QUANTUM: (u32, u32) = (3, 5);

/// One build, and a scratch folder for it.
struct OpenSsl {
    program: String,
    version: (u32, u32),
    folder: Folder,
}

/// Each build from version `oldest` on.
fn each(oldest: (u32, u32)) -> impl Iterator<Item = OpenSsl> {
    let is_fit = |version: &str| version.starts_with("OpenSSL") && version_in(version) >= oldest;
    let builds = builds("openssl", "version", is_fit).into_iter();
    builds.map(|(program, version)| {
        print!("with {version}");
        OpenSsl {
            program,
            version: version_in(&version),
            folder: Folder::new(),
        }
    })
}

fn own_flags(own: &str) -> String {
    format!("-cert {own}/chain.pem -cert_chain {own}/chain.pem -key {own}/key.pem")
}

impl OpenSsl {
    #[track_caller]
    fn ok(&self, words: &str) -> Ended {
        self.folder.ok(&self.program, words)
    }

    fn start(&self, words: &str) -> Process {
        self.folder
            .start(&mut self.folder.command(&self.program, words))
    }

    /// Writes the three files of `kemlab pki` to `out`. `leaf` and `ca` are for `genpkey -algorithm`.
    fn issue(&self, out: &str, leaf: &str, ca: &str) {
        let folder = &self.folder;
        fs::create_dir_all(folder.path(out)).unwrap();
        let authority = "basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign";
        let usage = if leaf.contains("KEM") {
            "keyEncipherment"
        } else {
            "digitalSignature"
        };
        let end = format!("subjectAltName=IP:127.0.0.1\nkeyUsage=critical,{usage}");
        for (name, key, algorithm, issuer, extensions) in [
            ("root", "root-key", ca, None, authority),
            ("ca", "ca-key", ca, Some("root"), authority),
            ("leaf", "key", leaf, Some("ca"), &end),
        ] {
            fs::write(folder.path("extensions"), extensions).unwrap();
            self.ok(&format!(
                "genpkey -algorithm {algorithm} -out {out}/{key}.pem"
            ));
            let signer = issuer.map_or(format!("-key {out}/{key}.pem"), |issuer| {
                self.ok(&format!("pkey -in {out}/{key}.pem -pubout -out public.pem"));
                format!(
                    "-force_pubkey public.pem -CA {out}/{issuer}.pem -CAkey {out}/{issuer}-key.pem"
                )
            });
            self.ok(&format!("x509 -new -text -subj /O={out}/CN={name} -extfile extensions {signer} -out {out}/{name}.pem"));
        }
        let chain =
            folder.read(&format!("{out}/leaf.pem")) + &folder.read(&format!("{out}/ca.pem"));
        fs::write(folder.path(&format!("{out}/chain.pem")), chain).unwrap();
    }

    fn s_server(&self, flags: &str) -> (Process, String) {
        self.start(&format!("s_server -accept 127.0.0.1:0 -www {flags}"))
            .listening()
    }

    fn s_client(&self, address: &str, flags: &str) -> Ended {
        let checks = "-verify_return_error -verify_ip 127.0.0.1";
        self.start(&format!(
            "s_client -connect {address} {checks} -ign_eof {flags}"
        ))
        .finish(REQUEST)
    }
}

impl Peer for OpenSsl {
    const PAGE: &str = "s_server";

    fn serve(&self, own: &str, trusted: Option<&str>) -> (Process, String) {
        let demand = trusted.map_or_else(String::new, |trusted| {
            format!("-Verify 3 -verify_return_error -CAfile {trusted}/root.pem")
        });
        self.s_server(&format!("{} {demand}", own_flags(own)))
    }

    fn fetch(&self, address: &str, trusted: &str, own: Option<&str>) -> Ended {
        let own = own.map(own_flags).unwrap_or_default();
        self.s_client(address, &format!("-CAfile {trusted}/root.pem {own}"))
    }
}
