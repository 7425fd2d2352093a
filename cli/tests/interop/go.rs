//! Go's `crypto/tls`.

use crate::support::{Folder, KEMLAB, identity, require, version_in};

#[test]
fn go_fetches_our_page_and_serves_its_own() {
    let Some(version) = require("go", "version", |version| version_in(version) >= (1, 16)) else {
        return;
    };
    let group = if version_in(&version) >= (1, 24) {
        "X25519MLKEM768"
    } else {
        "X25519"
    };
    let folder = Folder::new();
    std::fs::write(folder.path("main.go"), include_str!("go/main.go")).unwrap();
    folder.ok("go", "build -o peer main.go");
    let peer = folder.path("peer").display().to_string();
    folder.ok(KEMLAB, "pki --leaf ecdsa-p256 --ca ecdsa-p256");

    let (_ours, address) = folder.serve(&identity("pki"));
    folder
        .ok(&peer, &format!("client https://{address}/ pki/root.pem"))
        .says(&[&format!("\nTLS 1.3, {group},")]);
    let (_theirs, address) = folder
        .start(&mut folder.command(&peer, "server pki/chain.pem pki/key.pem"))
        .listening();
    folder
        .ok(KEMLAB, &format!("client {address} --trust pki/root.pem"))
        .says(&["Hello from Go.", &format!("TLS 1.3, {group},")]);
}
