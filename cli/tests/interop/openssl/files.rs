//! Each side's keys and chains, as read by the other.

use std::fs;

use super::{CLASSICAL, OpenSsl, POST_QUANTUM, each};
use crate::support::KEMLAB;

fn assert_verifies_and_reads(openssl: &OpenSsl, leaf: &str, ca: &str) {
    openssl
        .folder
        .ok(KEMLAB, &format!("pki --force --leaf {leaf} --ca {ca}"));
    openssl.ok("verify -x509_strict -check_ss_sig -CAfile pki/root.pem -untrusted pki/chain.pem pki/chain.pem");
    let certified = openssl.ok("x509 -in pki/chain.pem -noout -pubkey").stdout;
    let held = openssl.ok("pkey -in pki/key.pem -pubout").stdout;
    assert_eq!(held, certified, "{leaf}");
}

#[test]
fn openssl_verifies_our_classical_chains_and_reads_our_keys() {
    for openssl in each(CLASSICAL) {
        for (leaf, ca) in [
            ("x25519", "ed25519"),
            ("p384", "rsa2048"),
            ("ed25519", "ecdsa-p521"),
        ] {
            assert_verifies_and_reads(&openssl, leaf, ca);
        }
    }
}

#[test]
fn openssl_verifies_our_post_quantum_chains_and_reads_our_keys() {
    for openssl in each(POST_QUANTUM) {
        for (leaf, ca) in [
            ("mlkem512", "mldsa44"),
            ("mlkem768", "mldsa65"),
            ("mlkem1024", "mldsa87"),
            ("mldsa65", "mldsa87"),
            ("slhdsa-sha2-128f", "slhdsa-sha2-128s"),
            ("slhdsa-shake-256f", "slhdsa-shake-192f"),
        ] {
            assert_verifies_and_reads(&openssl, leaf, ca);
        }
    }
}

/// Serves `made/chain.pem` with the key that `convert` writes to `converted`.
fn assert_serves(openssl: &OpenSsl, convert: &str, summary: &str) {
    let folder = &openssl.folder;
    openssl.ok(&format!("{convert} -in made/key.pem -out converted"));
    let (_server, address) = folder.serve("--cert made/chain.pem --key converted");
    folder
        .ok(KEMLAB, &format!("client {address} --trust made/root.pem"))
        .says(&[summary]);
}

#[test]
fn all_three_forms_of_openssls_ml_kem_and_ml_dsa_keys_are_served() {
    for openssl in each(POST_QUANTUM) {
        let folder = &openssl.folder;
        for (leaf, family, summary) in [
            ("ML-KEM-768", "ml-kem", "\nKEMTLS,"),
            ("ML-DSA-65", "ml-dsa", "\nTLS 1.3,"),
        ] {
            openssl.issue("made", leaf, "ML-DSA-44");
            for form in ["seed-only", "priv-only", "seed-priv"] {
                let convert =
                    format!("pkey -outform DER -provparam {family}.output_formats={form}");
                assert_serves(&openssl, &convert, summary);
            }
            // The last byte of a key in both forms belongs to the expanded one.
            let mut both = fs::read(folder.path("converted")).unwrap();
            *both.last_mut().unwrap() ^= 1;
            fs::write(folder.path("converted"), both).unwrap();
            folder
                .run(KEMLAB, "inspect converted")
                .says(&["converted: ", "its seed and its expanded key disagree"]);
        }
    }
}

#[test]
fn sec1_and_pkcs1_keys_are_served_and_encrypted_ones_are_named() {
    for openssl in each(CLASSICAL) {
        for leaf in [
            "EC -pkeyopt group:P-256",
            "EC -pkeyopt group:P-384",
            "EC -pkeyopt group:P-521",
            "RSA",
        ] {
            openssl.issue("made", leaf, "EC -pkeyopt group:P-384");
            for convert in ["pkey", "pkey -traditional", "pkey -outform DER"] {
                assert_serves(&openssl, convert, "\nTLS 1.3,");
            }
            for encrypt in [
                "pkey -aes128",
                "pkey -traditional -aes128",
                "pkcs8 -topk8 -outform DER",
            ] {
                openssl.ok(&format!(
                    "{encrypt} -passout pass:secret -in made/key.pem -out locked"
                ));
                openssl
                    .folder
                    .run(KEMLAB, "server --cert made/chain.pem --key locked")
                    .says(&["locked: the key is encrypted"]);
            }
        }
    }
}

#[test]
fn an_slh_dsa_key_and_chain_from_openssl_are_served() {
    for openssl in each(POST_QUANTUM) {
        openssl.issue("made", "SLH-DSA-SHAKE-128f", "SLH-DSA-SHA2-192f");
        assert_serves(&openssl, "pkey", "peer key SLH-DSA-SHAKE-128f");
    }
}

#[test]
fn inspect_reads_public_keys_and_says_what_it_cannot_use() {
    for openssl in each(CLASSICAL) {
        let folder = &openssl.folder;
        let inspect = |make: &str| {
            openssl.ok(&format!("{make} -out made"));
            folder.run(KEMLAB, "inspect made")
        };
        let leaf = if openssl.version < POST_QUANTUM {
            "X25519"
        } else {
            "ML-KEM-768"
        };
        folder.ok(
            KEMLAB,
            &format!("pki --leaf {leaf} --ca ecdsa-p256 --keep-ca"),
        );
        for form in ["PEM", "DER"] {
            inspect(&format!("pkey -in pki/key.pem -pubout -outform {form}"))
                .says(&["made: public key", leaf]);
        }
        inspect("pkey -in pki/ca-key.pem")
            .says(&["made: private key", "P-256, for ECDSA or as a KEM"]);
        inspect("pkcs12 -export -in pki/ca.pem -inkey pki/ca-key.pem -passout pass:secret")
            .says(&["made: it is PKCS#12"]);
        inspect("req -x509 -newkey rsa:1024 -noenc -keyout weak -subj /CN=weak")
            .says(&["the key of CN=weak is unusable", "under 2048 bits"]);
    }
}
