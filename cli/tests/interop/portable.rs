//! The code that runs where the CPU has no vector instructions, on an emulated CPU.

use crate::host::skip;
use crate::support::{Folder, KEMLAB, identity, require};

const QEMU: &str = "qemu-x86_64";

/// A Core 2 has no AVX, AES-NI, PCLMUL, ADX or SHA instructions.
fn on_old_cpu(words: &str) -> String {
    format!("-cpu core2duo ./kemlab {words}")
}

#[test]
fn the_portable_code_agrees_with_the_vector_code_in_both_roles() {
    if require(QEMU, "--version", |_| true).is_none() {
        return;
    }
    if cfg!(target_feature = "sse4.1") {
        return skip("RUSTFLAGS asks for a newer CPU than the emulated one");
    }
    let folder = Folder::new();
    // The real path may have spaces in it.
    std::os::unix::fs::symlink(KEMLAB, folder.path("kemlab")).unwrap();
    let table = folder
        .ok(QEMU, &on_old_cpu("algorithms --format csv"))
        .stdout;
    assert!(table.lines().count() > 30, "{table}");
    for row in table.lines().skip(1) {
        assert!(row.contains("(portable)"), "{row}");
    }

    for (kex, leaf, ca, cipher) in [
        ("x25519mlkem768", "mldsa44", "p256_mldsa65", "aes128gcm"),
        ("p384_mlkem1024", "hqc128", "falcon512", "aes256gcm"),
        ("p256", "mlkem512", "ed25519", "chacha20poly1305"),
    ] {
        folder.ok(KEMLAB, &format!("pki --force --leaf {leaf} --ca {ca}"));
        let client = |address| {
            format!("client {address} --trust pki/root.pem --kex {kex} --cipher {cipher}")
        };
        let (_native, address) = folder.serve(&identity("pki"));
        folder.ok(QEMU, &on_old_cpu(&client(address)));

        let server = on_old_cpu(&format!("server --listen 127.0.0.1:0 {}", identity("pki")));
        let (_emulated, address) = folder.start(&mut folder.command(QEMU, &server)).listening();
        folder.ok(KEMLAB, &client(address));
    }
}
