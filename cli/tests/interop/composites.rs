//! Composites through the commands, with default flags.

use crate::support::{Folder, KEMLAB, identity};

const CA: &str = "MLDSA65-ECDSA-P384-SHA512";

#[test]
fn composite_chains_serve_tls_and_kemtls_mutually_with_default_flags() {
    for (leaf, protocol) in [
        ("MLDSA44-Ed25519-SHA512", "TLS 1.3"),
        ("MLKEM768-X25519-SHA3-256", "KEMTLS"),
    ] {
        let folder = Folder::new();
        folder.ok(KEMLAB, &format!("pki --leaf {leaf} --ca {CA}"));
        let words = format!("pki --client --leaf {leaf} --ca {CA} --out own");
        folder.ok(KEMLAB, &words);
        folder
            .ok(KEMLAB, "inspect pki/chain.pem pki/key.pem")
            .says(&[
                &format!("key        {leaf}, with a public key"),
                &format!("signature  {CA}"),
            ]);
        let flags = format!("{} --trust own/root.pem", identity("pki"));
        let (_server, address) = folder.serve(&flags);
        let words = format!("client {address} --trust pki/root.pem {}", identity("own"));
        folder.ok(KEMLAB, &words).says(&[protocol, leaf]);
    }
}

#[test]
fn a_pair_that_kemlab_lacks_is_refused_by_its_name() {
    let ended = Folder::new().run(KEMLAB, "pki --leaf mlkem1024-x448-sha3-256");
    assert_eq!(ended.status, Some(2));
    ended.says(&["`MLKEM1024-X448-SHA3-256` is a composite with X448"]);
}
