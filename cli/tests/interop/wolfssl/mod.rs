//! wolfSSL, through a small C program that is compiled for the installed library.

use std::fs;

use crate::host::skip;
use crate::peer::{Peer, assert_classical_chains_work};
use crate::support::{Ended, Folder, Process, require};

struct WolfSsl(Folder);

impl WolfSsl {
    fn build() -> Option<Self> {
        require("cc", "--version", |_| true)?;
        let folder = Folder::new();
        fs::write(folder.path("peer.c"), include_str!("peer.c")).unwrap();
        // Only a missing header or feature stops the preprocessor. Any later error is the program's.
        let headers = folder.run("cc", "-E peer.c -o peer.i");
        if headers.status != Some(0) {
            let why = headers.stderr.lines().next().unwrap_or_default();
            skip(format!("there is no fit wolfSSL: {why}"));
            return None;
        }
        folder.ok("cc", "peer.c -o peer -lwolfssl");
        Some(Self(folder))
    }

    fn start(&self, words: &str) -> Process {
        let program = self.0.path("peer");
        self.0.start(&mut self.0.command(program, words))
    }
}

fn own_files(own: &str) -> String {
    format!("{own}/chain.pem {own}/key.pem")
}

impl Peer for WolfSsl {
    const PAGE: &str = "Hello from wolfSSL.";

    fn serve(&self, own: &str, trusted: Option<&str>) -> (Process, String) {
        let root = trusted.map_or_else(String::new, |trusted| format!("{trusted}/root.pem"));
        let words = format!("server {} {root}", own_files(own));
        self.start(&words).listening()
    }

    fn fetch(&self, address: &str, trusted: &str, own: Option<&str>) -> Ended {
        let (_, port) = address.split_once(':').unwrap();
        let own = own.map(own_files).unwrap_or_default();
        let words = format!("client {port} {trusted}/root.pem {own}");
        self.start(&words).finish("")
    }
}

#[test]
fn rsa_ecdsa_and_ed25519_chains_work_in_both_directions_and_mutually() {
    let Some(wolfssl) = WolfSsl::build() else {
        return;
    };
    assert_classical_chains_work(&wolfssl.0, &wolfssl);
}
