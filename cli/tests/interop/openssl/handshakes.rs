//! `s_client` against our server, and our client against `s_server`.

use std::fs;

use super::{CLASSICAL, POST_QUANTUM, each, own_flags};
use crate::peer::{assert_classical_chains_work, assert_works_both_ways, issue_pair};
use crate::support::{KEMLAB, identity, wait_for};

/// OpenSSL's name, ours as a summary prints it, and the first OpenSSL that has the group.
const GROUPS: [(&str, &str, (u32, u32)); 10] = [
    ("X25519", "X25519", CLASSICAL),
    ("P-256", "P-256", CLASSICAL),
    ("P-384", "P-384", CLASSICAL),
    ("P-521", "P-521", CLASSICAL),
    ("MLKEM512", "ML-KEM-512", POST_QUANTUM),
    ("MLKEM768", "ML-KEM-768", POST_QUANTUM),
    ("MLKEM1024", "ML-KEM-1024", POST_QUANTUM),
    ("X25519MLKEM768", "X25519MLKEM768", POST_QUANTUM),
    ("SecP256r1MLKEM768", "SecP256r1MLKEM768", POST_QUANTUM),
    ("SecP384r1MLKEM1024", "SecP384r1MLKEM1024", POST_QUANTUM),
];

#[test]
fn every_shared_group_works_in_both_directions() {
    for openssl in each(CLASSICAL) {
        let folder = &openssl.folder;
        folder.ok(KEMLAB, "pki --leaf ecdsa-p256 --ca ecdsa-p256");
        let (_ours, our_address) = folder.serve(&identity("pki"));
        for (group, title, _) in GROUPS.iter().filter(|group| group.2 <= openssl.version) {
            openssl
                .s_client(
                    &our_address,
                    &format!("-CAfile pki/root.pem -groups {group}"),
                )
                .says(&[&format!("\nTLS 1.3, {title},")]);
            let (_theirs, address) =
                openssl.s_server(&format!("{} -groups {group}", own_flags("pki")));
            // With no --kex, a group for which the client sent no share takes a HelloRetryRequest.
            for kex in [format!("--kex {group}"), String::new()] {
                folder
                    .ok(
                        KEMLAB,
                        &format!("client {address} --trust pki/root.pem {kex}"),
                    )
                    .says(&[&format!("TLS 1.3, {title},"), "s_server"]);
            }
        }
    }
}

#[test]
fn our_rsa_ecdsa_and_ed25519_chains_work_in_both_directions_and_mutually() {
    for openssl in each(CLASSICAL) {
        assert_classical_chains_work(&openssl.folder, &openssl);
    }
}

#[test]
fn its_rsa_ecdsa_and_ed25519_chains_work_in_both_directions_and_mutually() {
    const P256: &str = "EC -pkeyopt group:P-256";
    for openssl in each(CLASSICAL) {
        for (leaf, ca) in [("RSA", P256), (P256, "ED25519"), ("ED25519", "RSA")] {
            println!("a {leaf} leaf under {ca}");
            openssl.issue("server", leaf, ca);
            openssl.issue("client", leaf, ca);
            assert_works_both_ways(&openssl.folder, &openssl);
        }
    }
}

#[test]
fn ml_dsa_chains_from_either_side_work_in_both_directions_and_mutually() {
    for openssl in each(POST_QUANTUM) {
        for algorithm in ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"] {
            for theirs in ["server", "client"] {
                println!("{algorithm}, with the {theirs}'s chain from OpenSSL");
                issue_pair(&openssl.folder, algorithm, algorithm);
                openssl.issue(theirs, algorithm, algorithm);
                assert_works_both_ways(&openssl.folder, &openssl);
            }
        }
    }
}

#[test]
fn both_sides_defaults_lead_to_x25519mlkem768() {
    for openssl in each(POST_QUANTUM) {
        let folder = &openssl.folder;
        folder.ok(KEMLAB, "pki --leaf mldsa44 --ca mldsa44");
        let (_ours, address) = folder.serve(&identity("pki"));
        openssl
            .s_client(&address, "-CAfile pki/root.pem")
            .says(&["\nTLS 1.3, X25519MLKEM768,"]);
        let (_theirs, address) = openssl.s_server(&own_flags("pki"));
        folder
            .ok(KEMLAB, &format!("client {address} --trust pki/root.pem"))
            .says(&["TLS 1.3, X25519MLKEM768,", "peer key ML-DSA-44"]);
    }
}

#[test]
fn openssl_resumes_and_its_early_data_is_declined() {
    for openssl in each(CLASSICAL) {
        let folder = &openssl.folder;
        folder.ok(KEMLAB, "pki --leaf ecdsa-p256 --ca ecdsa-p256");
        let (_ours, address) = folder.serve(&identity("pki"));
        let s_client = |flags| openssl.s_client(&address, &format!("-CAfile pki/root.pem {flags}"));
        s_client("-sess_out ours.session");
        s_client("-sess_in ours.session").says(&["\nTLS 1.3, resumed,"]);

        // Only another server's ticket allows early data.
        let words = format!(
            "s_server -accept 127.0.0.1:0 -early_data {}",
            own_flags("pki")
        );
        let (_theirs, their_address) = openssl.start(&words).listening();
        let _waiting = openssl.start(&format!(
            "s_client -connect {their_address} -sess_out theirs.session"
        ));
        let session = wait_for(|| {
            fs::read_to_string(folder.path("theirs.session"))
                .ok()
                .filter(|text| text.contains("-----END"))
        });
        fs::write(folder.path("early.session"), session.unwrap()).unwrap();
        fs::write(folder.path("early"), [b'x'; 8000]).unwrap();
        s_client("-sess_in early.session -early_data early")
            .says(&["Early data was rejected", "\nTLS 1.3, X25519"]);
    }
}

#[test]
fn a_tls_12_peer_is_told_so_plainly() {
    for openssl in each(CLASSICAL) {
        let folder = &openssl.folder;
        folder.ok(KEMLAB, "pki --leaf rsa2048 --ca ecdsa-p256");
        let (ours, address) = folder.serve(&identity("pki"));
        openssl
            .s_client(&address, "-tls1_2")
            .says(&["alert protocol version"]);
        ours.assert_logs("the client offers only TLS 1.2 or older");
        let (_theirs, address) = openssl.s_server(&format!("-tls1_2 {}", own_flags("pki")));
        folder
            .run(KEMLAB, &format!("client {address} --trust pki/root.pem"))
            .says(&["it does not speak TLS 1.3"]);
    }
}
