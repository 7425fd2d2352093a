//! What every stack that has both a client and a server is put through.

use crate::support::{Ended, Folder, KEMLAB, Process, identity};

pub(crate) const REQUEST: &str = "GET / HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n";

/// A leaf and its issuers. The last two rows mix families, as many real chains do.
const CLASSICAL: [(&str, &str); 6] = [
    ("rsa2048", "rsa2048"),
    ("ecdsa-p256", "ecdsa-p256"),
    ("ecdsa-p384", "ecdsa-p384"),
    ("ed25519", "ed25519"),
    ("ecdsa-p256", "ed25519"),
    ("rsa2048", "ecdsa-p256"),
];

/// Another stack. Each `own` and `trusted` is a folder with the three files of `kemlab pki`.
pub(crate) trait Peer {
    /// Words from the page that its server sends.
    const PAGE: &str;

    /// Starts its server, which demands a client certificate if it has `trusted` roots.
    fn serve(&self, own: &str, trusted: Option<&str>) -> (Process, String);

    /// Has its client fetch `/`.
    fn fetch(&self, address: &str, trusted: &str, own: Option<&str>) -> Ended;
}

/// Has `kemlab pki` write the folders `server` and `client`, each under a root of its own.
pub(crate) fn issue_pair(folder: &Folder, leaf: &str, ca: &str) {
    let pki = format!("pki --force --leaf {leaf} --ca {ca}");
    folder.ok(KEMLAB, &format!("{pki} --out server"));
    folder.ok(KEMLAB, &format!("{pki} --client --out client"));
}

fn our_client(address: &str, own: Option<&str>) -> String {
    let own = own.map(identity).unwrap_or_default();
    format!("client {address} --trust server/root.pem {own}")
}

/// With the folders `server` and `client`, and no flag of kemlab's that chooses an algorithm.
pub(crate) fn assert_works_both_ways<P: Peer>(folder: &Folder, peer: &P) {
    for (client, summary) in [(None, "TLS 1.3, "), (Some("client"), "mutual TLS 1.3, ")] {
        let trust = client.map_or("", |_| "--trust client/root.pem");
        let (ours, address) = folder.serve(&format!("{} {trust}", identity("server")));
        let fetched = peer.fetch(&address, "server", client);
        assert!(
            fetched.stdout.contains(&format!("kemlab.\n{summary}")),
            "{fetched:#?}\nOur server: {}",
            ours.log()
        );

        let (theirs, address) = peer.serve("server", client);
        let fetched = folder.run(KEMLAB, &our_client(&address, client));
        assert!(
            fetched.status == Some(0)
                && fetched.stdout.contains(P::PAGE)
                && fetched.stderr.starts_with(summary),
            "{fetched:#?}\nTheir server: {}",
            theirs.log()
        );
    }
}

/// Success would say little of our chains if the peer took any chain at all.
fn assert_refuses_other_roots<P: Peer>(folder: &Folder, peer: &P) {
    let (ours, address) = folder.serve(&identity("server"));
    let fetched = peer.fetch(&address, "client", None);
    assert!(!fetched.stdout.contains("Hello from kemlab."));
    ours.assert_logs("failed");

    let (_theirs, address) = peer.serve("server", Some("server"));
    let fetched = folder.run(KEMLAB, &our_client(&address, Some("client")));
    assert_eq!((fetched.status, &*fetched.stdout), (Some(1), ""));
}

/// RSA, ECDSA and Ed25519 chains from `kemlab pki`, in both directions and mutually.
pub(crate) fn assert_classical_chains_work(folder: &Folder, peer: &impl Peer) {
    for (leaf, ca) in CLASSICAL {
        println!("a {leaf} leaf under {ca}");
        issue_pair(folder, leaf, ca);
        assert_works_both_ways(folder, peer);
    }
    assert_refuses_other_roots(folder, peer);
}
