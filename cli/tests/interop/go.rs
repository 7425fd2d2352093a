//! Go's `crypto/tls`.

use crate::support::{Folder, KEMLAB, identity, require, version_in};

/// A folder, the path of the Go program in it, and Go's version.
fn build_peer() -> Option<(Folder, String, String)> {
    let version = require("go", "version", |version| version_in(version) >= (1, 16))?;
    let folder = Folder::new();
    std::fs::write(folder.path("main.go"), include_str!("go/main.go")).unwrap();
    let mut build = folder.command("go", "build -o peer main.go");
    build.envs([
        ("GOTOOLCHAIN", "local"),
        ("GOWORK", "off"),
        ("CGO_ENABLED", "0"),
    ]);
    let built = folder.start(&mut build).finish("");
    assert_eq!(built.status, Some(0), "{built:#?}");
    let peer = folder.path("peer").display().to_string();
    Some((folder, peer, version))
}

#[test]
fn go_fetches_our_page_and_serves_its_own() {
    let Some((folder, peer, version)) = build_peer() else {
        return;
    };
    let group = if version_in(&version) >= (1, 24) {
        "X25519MLKEM768"
    } else {
        "X25519"
    };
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

/// Go shares no code with AWS-LC, so it is the second implementation of these.
#[test]
fn go_agrees_on_every_classical_signature_curve_and_cipher() {
    let Some((folder, peer, _)) = build_peer() else {
        return;
    };
    for (signature, kex, cipher) in [
        ("rsa2048", "x25519", "aes128gcm"),
        ("ed25519", "x25519", "chacha20poly1305"),
        ("ecdsa-p256", "p256", "aes128gcm"),
        ("ecdsa-p384", "p384", "aes256gcm"),
        ("ecdsa-p521", "p521", "aes256gcm"),
    ] {
        folder.ok(
            KEMLAB,
            &format!("pki --force --leaf {signature} --ca {signature}"),
        );
        let (_ours, address) = folder.serve(&identity("pki"));
        folder
            .ok(&peer, &format!("client https://{address}/ pki/root.pem"))
            .says(&["\nTLS 1.3,"]);
        let (_theirs, address) = folder
            .start(&mut folder.command(&peer, "server pki/chain.pem pki/key.pem"))
            .listening();
        let words = format!("client {address} --trust pki/root.pem --kex {kex} --cipher {cipher}");
        folder.ok(KEMLAB, &words).says(&["Hello from Go."]);
    }
}
