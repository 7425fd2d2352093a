//! OpenSSL 3.5 or later: `s_client`, `s_server`, and each side's keys and chains.

use std::fs;

use crate::support::{Ended, Folder, KEMLAB, Process, identity, require, version_in, wait_for};

const OPENSSL: &str = "openssl";
const ML_DSA: [&str; 3] = ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"];
/// OpenSSL's name, and ours as a summary prints it.
const GROUPS: [(&str, &str); 6] = [
    ("MLKEM512", "ML-KEM-512"),
    ("MLKEM768", "ML-KEM-768"),
    ("MLKEM1024", "ML-KEM-1024"),
    ("X25519MLKEM768", "X25519MLKEM768"),
    ("SecP256r1MLKEM768", "SecP256r1MLKEM768"),
    ("SecP384r1MLKEM1024", "SecP384r1MLKEM1024"),
];

fn folder() -> Option<Folder> {
    require(OPENSSL, "version", |version| {
        version.starts_with("OpenSSL") && version_in(version) >= (3, 5)
    })
    .map(|_| Folder::new())
}

/// Has OpenSSL write the three files of `kemlab pki` to `out`. `leaf` is for `genpkey -algorithm`.
fn issue(folder: &Folder, out: &str, leaf: &str, ca: &str) {
    fs::create_dir(folder.path(out)).unwrap();
    let is_kem = leaf.contains("KEM");
    let authority = "basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign";
    let usage = if is_kem {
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
        folder.ok(
            OPENSSL,
            &format!("genpkey -algorithm {algorithm} -out {out}/{key}.pem -outpubkey public.pem"),
        );
        let signer = issuer.map_or(format!("-key {out}/{key}.pem"), |issuer| {
            format!("-force_pubkey public.pem -CA {out}/{issuer}.pem -CAkey {out}/{issuer}-key.pem")
        });
        folder.ok(OPENSSL, &format!("x509 -new -text -subj /O=Test/CN={name} -extfile extensions {signer} -out {out}/{name}.pem"));
    }
    let chain = folder.read(&format!("{out}/leaf.pem")) + &folder.read(&format!("{out}/ca.pem"));
    fs::write(folder.path(&format!("{out}/chain.pem")), chain).unwrap();
}

fn openssl_identity(folder: &str) -> String {
    format!("-cert {folder}/chain.pem -cert_chain {folder}/chain.pem -key {folder}/key.pem")
}

fn s_server(folder: &Folder, flags: &str) -> (Process, String) {
    folder
        .start(&mut folder.command(
            OPENSSL,
            &format!("s_server -accept 127.0.0.1:0 -www {flags}"),
        ))
        .listening()
}

fn s_client(folder: &Folder, address: &str, flags: &str) -> Ended {
    let words = format!(
        "s_client -connect {address} -verify_return_error -verify_ip 127.0.0.1 -ign_eof {flags}"
    );
    folder
        .start(&mut folder.command(OPENSSL, &words))
        .finish("GET / HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n")
}

#[test]
fn ml_kem_and_its_hybrids_work_in_both_directions() {
    let Some(folder) = folder() else { return };
    folder.ok(KEMLAB, "pki --leaf mldsa44 --ca mldsa44");
    let (_ours, our_address) = folder.serve(&identity("pki"));
    for (group, title) in GROUPS {
        s_client(
            &folder,
            &our_address,
            &format!("-CAfile pki/root.pem -groups {group}"),
        )
        .says(&[&format!("\nTLS 1.3, {title},")]);
        let (_theirs, address) = s_server(
            &folder,
            &format!("{} -groups {group}", openssl_identity("pki")),
        );
        // With no --kex, every group but the first takes a HelloRetryRequest.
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

#[test]
fn ml_dsa_chains_from_either_side_work_in_both_directions_and_mutually() {
    for algorithm in ML_DSA {
        let Some(folder) = folder() else { return };
        folder.ok(
            KEMLAB,
            &format!("pki --leaf {algorithm} --ca {algorithm} --out our-server"),
        );
        folder.ok(
            KEMLAB,
            &format!("pki --leaf {algorithm} --ca {algorithm} --client --out our-client"),
        );
        issue(&folder, "their-server", algorithm, algorithm);
        issue(&folder, "their-client", algorithm, algorithm);
        for (server, client) in [
            ("our-server", "their-client"),
            ("their-server", "our-client"),
        ] {
            let summary = format!(
                "mutual TLS 1.3, X25519MLKEM768, TLS_AES_128_GCM_SHA256, peer key {algorithm}"
            );
            let (_ours, address) =
                folder.serve(&format!("{} --trust {client}/root.pem", identity(server)));
            s_client(
                &folder,
                &address,
                &format!(
                    "-CAfile {server}/root.pem -ciphersuites TLS_AES_128_GCM_SHA256 {}",
                    openssl_identity(client)
                ),
            )
            .says(&[&summary]);

            let demand = format!("-Verify 3 -verify_return_error -CAfile {client}/root.pem");
            let (_theirs, address) =
                s_server(&folder, &format!("{} {demand}", openssl_identity(server)));
            let words = format!(
                "client {address} --trust {server}/root.pem --cipher aes128gcm {}",
                identity(client)
            );
            folder
                .ok(KEMLAB, &words)
                .says(&[&summary, "Client certificate"]);
        }
    }
}

#[test]
fn openssl_resumes_and_its_early_data_is_declined() {
    let Some(folder) = folder() else { return };
    folder.ok(KEMLAB, "pki --leaf ecdsa-p256 --ca ecdsa-p256");
    let (_ours, address) = folder.serve(&identity("pki"));
    s_client(
        &folder,
        &address,
        "-CAfile pki/root.pem -sess_out ours.session",
    );
    s_client(
        &folder,
        &address,
        "-CAfile pki/root.pem -sess_in ours.session",
    )
    .says(&["\nTLS 1.3, resumed,"]);

    // Only another server's ticket allows early data.
    let words = format!(
        "s_server -accept 127.0.0.1:0 -early_data {}",
        openssl_identity("pki")
    );
    let (_theirs, their_address) = folder
        .start(&mut folder.command(OPENSSL, &words))
        .listening();
    let _waiting = folder.start(&mut folder.command(
        OPENSSL,
        &format!("s_client -connect {their_address} -sess_out theirs.session"),
    ));
    let session = wait_for(|| {
        fs::read_to_string(folder.path("theirs.session"))
            .ok()
            .filter(|text| text.contains("-----END"))
    });
    fs::write(folder.path("early.session"), session.unwrap()).unwrap();
    fs::write(folder.path("early"), [b'x'; 8000]).unwrap();
    s_client(
        &folder,
        &address,
        "-CAfile pki/root.pem -sess_in early.session -early_data early",
    )
    .says(&["Early data was rejected", "\nTLS 1.3, X25519MLKEM768"]);
}

#[test]
fn a_tls_12_peer_is_told_so_plainly() {
    let Some(folder) = folder() else { return };
    folder.ok(KEMLAB, "pki --leaf rsa2048 --ca rsa2048");
    let (ours, address) = folder.serve(&identity("pki"));
    s_client(&folder, &address, "-tls1_2").says(&["alert protocol version"]);
    ours.assert_logs("the client offers only TLS 1.2 or older");
    let (_theirs, address) = s_server(&folder, &format!("-tls1_2 {}", openssl_identity("pki")));
    folder
        .run(KEMLAB, &format!("client {address} --trust pki/root.pem"))
        .says(&["it does not speak TLS 1.3"]);
}

#[test]
fn openssl_verifies_our_chains_and_reads_our_keys() {
    let Some(folder) = folder() else { return };
    for (leaf, ca) in [
        ("mlkem512", "mldsa44"),
        ("mlkem768", "mldsa65"),
        ("mlkem1024", "mldsa87"),
        ("mldsa65", "mldsa87"),
        ("slhdsa-sha2-128f", "slhdsa-sha2-128s"),
        ("slhdsa-shake-256f", "slhdsa-shake-192f"),
        ("x25519", "ed25519"),
        ("p384", "rsa2048"),
    ] {
        folder.ok(KEMLAB, &format!("pki --force --leaf {leaf} --ca {ca}"));
        folder.ok(OPENSSL, "verify -x509_strict -check_ss_sig -CAfile pki/root.pem -untrusted pki/chain.pem pki/chain.pem");
        let certified = folder
            .ok(OPENSSL, "x509 -in pki/chain.pem -noout -pubkey")
            .stdout;
        assert_eq!(
            folder.ok(OPENSSL, "pkey -in pki/key.pem -pubout").stdout,
            certified,
            "{leaf}"
        );
    }
}

/// Serves `made/chain.pem` with the key that `convert` writes to `converted`.
fn assert_serves(folder: &Folder, convert: &str, summary: &str) {
    folder.ok(
        OPENSSL,
        &format!("{convert} -in made/key.pem -out converted"),
    );
    let (_server, address) = folder.serve("--cert made/chain.pem --key converted");
    folder
        .ok(KEMLAB, &format!("client {address} --trust made/root.pem"))
        .says(&[summary]);
}

#[test]
fn all_three_forms_of_openssls_ml_kem_and_ml_dsa_keys_are_served() {
    for (leaf, family, summary) in [
        ("ML-KEM-768", "ml-kem", "\nKEMTLS,"),
        ("ML-DSA-65", "ml-dsa", "\nTLS 1.3,"),
    ] {
        let Some(folder) = folder() else { return };
        issue(&folder, "made", leaf, "ML-DSA-44");
        for form in ["seed-only", "priv-only", "seed-priv"] {
            assert_serves(
                &folder,
                &format!("pkey -outform DER -provparam {family}.output_formats={form}"),
                summary,
            );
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

#[test]
fn sec1_and_pkcs1_keys_are_served_and_encrypted_ones_are_named() {
    for leaf in [
        "EC -pkeyopt group:P-256",
        "EC -pkeyopt group:P-384",
        "EC -pkeyopt group:P-521",
        "RSA",
    ] {
        let Some(folder) = folder() else { return };
        issue(&folder, "made", leaf, "EC -pkeyopt group:P-384");
        for convert in ["pkey", "pkey -traditional", "pkey -outform DER"] {
            assert_serves(&folder, convert, "\nTLS 1.3,");
        }
        for encrypt in [
            "pkey -aes128",
            "pkey -traditional -aes128",
            "pkcs8 -topk8 -outform DER",
        ] {
            folder.ok(
                OPENSSL,
                &format!("{encrypt} -passout pass:secret -in made/key.pem -out locked"),
            );
            folder
                .run(KEMLAB, "server --cert made/chain.pem --key locked")
                .says(&["locked: the key is encrypted"]);
        }
    }
}

#[test]
fn an_slh_dsa_key_and_chain_from_openssl_are_served() {
    let Some(folder) = folder() else { return };
    issue(&folder, "made", "SLH-DSA-SHAKE-128f", "SLH-DSA-SHA2-192f");
    assert_serves(&folder, "pkey", "peer key SLH-DSA-SHAKE-128f");
}

#[test]
fn inspect_reads_public_keys_and_says_what_it_cannot_use() {
    let Some(folder) = folder() else { return };
    let inspect = |make: &str| {
        folder.ok(OPENSSL, &format!("{make} -out made"));
        folder.run(KEMLAB, "inspect made")
    };
    folder.ok(KEMLAB, "pki --ca ecdsa-p256 --keep-ca");
    for form in ["PEM", "DER"] {
        inspect(&format!("pkey -in pki/key.pem -pubout -outform {form}"))
            .says(&["made: public key", "ML-KEM-768"]);
    }
    inspect("pkey -in pki/ca-key.pem").says(&["made: private key", "P-256, for ECDSA or as a KEM"]);
    inspect("pkcs12 -export -in pki/ca.pem -inkey pki/ca-key.pem -passout pass:secret")
        .says(&["made: it is PKCS#12"]);
    fs::write(folder.path("empty"), "").unwrap();
    inspect("req -x509 -config empty -newkey rsa:1024 -noenc -keyout weak -subj /CN=weak")
        .says(&["the key of CN=weak is unusable", "under 2048 bits"]);
}
