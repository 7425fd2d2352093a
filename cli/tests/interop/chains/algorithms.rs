//! Keys and signatures that only OpenSSL can make here.

use std::fs;

use kemlab_crypto::{KeyKind, PrivateKey};
use kemlab_pki::{Certificate, Contents, Identity, Output};

use super::{
    HOST, Verdict, Verifiers, assert_ends, connect,
    draft::{Draft, oid, sequence, tlv},
    is_root, openssls, write,
};
use crate::support::{Folder, KEMLAB, require};

const P256: &str = "EC -pkeyopt ec_paramgen_curve:P-256";

fn generate(folder: &Folder, name: &str, algorithm: &str) {
    folder.ok(
        "openssl",
        &format!("genpkey -algorithm {algorithm} -out {name}.key"),
    );
}

/// Certifies `NAME.key` as `NAME.pem`: as a leaf if `name` is `leaf`, and else as a CA.
fn certify(folder: &Folder, name: &str, issuer: &str, flags: &str) -> Certificate {
    let extensions = match name {
        "leaf" => format!("subjectAltName=DNS:{HOST}"),
        _ => "basicConstraints=critical,CA:TRUE".into(),
    };
    fs::write(folder.path("extensions"), extensions).unwrap();
    let signer = match name == issuer {
        true => format!("-key {name}.key"),
        false => {
            folder.ok(
                "openssl",
                &format!("pkey -in {name}.key -pubout -out public"),
            );
            format!("-force_pubkey public -CA {issuer}.pem -CAkey {issuer}.key")
        }
    };
    let output = format!("-subj /CN={name} -extfile extensions -out {name}.pem");
    folder.ok("openssl", &format!("x509 -new {signer} {output} {flags}"));
    Certificate::load(folder.path(&format!("{name}.pem")))
        .unwrap()
        .remove(0)
}

#[test]
fn rsa_pss_certificates_have_any_salt() {
    if openssls((3, 0)).is_empty() {
        return;
    }
    let (verifiers, folder) = (Verifiers::new(), Folder::new());
    generate(&folder, "leaf", P256);
    // With 2049 bits, the encoded message is a byte shorter than the signature.
    for bits in [2048, 2049] {
        generate(
            &folder,
            "root",
            &format!("RSA -pkeyopt rsa_keygen_bits:{bits}"),
        );
        let root = certify(&folder, "root", "root", "");
        for (hash, salt) in [("sha256", "max"), ("sha384", "0"), ("sha512", "20")] {
            let flags =
                format!("-{hash} -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:{salt}");
            let leaf = certify(&folder, "leaf", "root", &flags);
            verifiers.assert_both(&flags, &[root.clone(), leaf.clone()], Ok(()));
            // A bit of the signature, and one of the serial number.
            for at in [leaf.der().len() - 1, 20] {
                let mut der = leaf.der().to_vec();
                der[at] ^= 1;
                let path = [root.clone(), Certificate::from_der(der)];
                Verifiers::assert_ours(&flags, &path, Err("does not verify"));
            }
        }
    }
    let root = Certificate::load(folder.path("root.pem"))
        .unwrap()
        .remove(0);
    for (flags, named) in [
        ("-sha224", "unsupported algorithm RSA-PSS with SHA-224"),
        (
            "-sha256 -sigopt rsa_mgf1_md:sha512",
            "unsupported algorithm RSA-PSS with one hash for",
        ),
    ] {
        let flags = format!("-sigopt rsa_padding_mode:pss {flags}");
        let leaf = certify(&folder, "leaf", "root", &flags);
        Verifiers::assert_ours(&flags, &[root.clone(), leaf], Err(named));
    }
}

#[test]
fn a_key_for_pss_only_issues_and_authenticates_within_its_restrictions() {
    if openssls((3, 0)).is_empty() {
        return;
    }
    let (verifiers, folder) = (Verifiers::new(), Folder::new());
    let bound = |hash: &str, salt: u8| {
        let option = "-pkeyopt rsa_pss_keygen";
        format!("RSA-PSS {option}_md:{hash} {option}_mgf1_md:{hash} {option}_saltlen:{salt}")
    };
    for (algorithm, schemes) in [
        ("RSA".into(), &[0x0804, 0x0805, 0x0806][..]),
        ("RSA-PSS".into(), &[0x0809, 0x080A, 0x080B]),
        (bound("sha384", 20), &[0x080A]),
        (bound("sha256", 64), &[]),
    ] {
        generate(&folder, "root", &algorithm);
        fs::copy(folder.path("root.key"), folder.path("leaf.key")).unwrap();
        let path = [
            certify(&folder, "root", "root", ""),
            certify(&folder, "leaf", "root", ""),
        ];
        verifiers.assert_both(&algorithm, &path, Ok(()));

        let identity = Identity::load(folder.path("leaf.pem"), folder.path("leaf.key")).unwrap();
        let (private, public) = (identity.key(), path[1].public_key().unwrap());
        assert_eq!(private.schemes(), schemes, "{algorithm}");
        let saved = PrivateKey::from_pkcs8(&private.to_pkcs8().unwrap(), KeyKind::Signature);
        assert_eq!(saved.unwrap().schemes(), schemes);
        for scheme in private.algorithm().peer_schemes() {
            let signature = private.sign(scheme, b"this");
            assert_eq!(signature.is_ok(), schemes.contains(&scheme));
            if let Ok(signature) = signature {
                assert_eq!(public.verify(scheme, b"this", &signature), Ok(()));
                let twin = if scheme < 0x0809 {
                    scheme + 5
                } else {
                    scheme - 5
                };
                assert!(public.verify(twin, b"this", &signature).is_err());
            }
        }
        if schemes.is_empty() {
            let refused = folder.run(KEMLAB, "server --cert leaf.pem --key leaf.key");
            refused.says(&["a longer salt than TLS allows"]);
        } else {
            let flags = "--cert leaf.pem --key leaf.key --trust root.pem";
            assert_ends(&connect(&folder, flags, flags), Ok(()));
            let (_server, address) = folder.serve("--cert leaf.pem --key leaf.key");
            let client =
                format!("s_client -connect {address} -CAfile root.pem -verify_return_error");
            for openssl in &verifiers.openssls {
                folder.ok(openssl, &client);
            }
        }

        let issuer = "--issuer-cert root.pem --issuer-key root.key";
        folder.ok(KEMLAB, &format!("pki --leaf ed25519 --force {issuer}"));
        for openssl in &verifiers.openssls {
            folder.ok(openssl, "verify -trusted root.pem pki/chain.pem");
        }
    }
}

#[test]
fn an_unsupported_key_is_named_in_validation_in_loading_and_by_inspect() {
    if openssls((3, 0)).is_empty() {
        return;
    }
    let folder = Folder::new();
    for (algorithm, named) in [
        ("ED448", "unsupported algorithm Ed448"),
        (
            "EC -pkeyopt ec_paramgen_curve:P-224",
            "unsupported algorithm EC on the curve P-224",
        ),
        (
            "RSA -pkeyopt rsa_keygen_bits:2040",
            "unsupported algorithm RSA of under 2048 bits",
        ),
        (
            "RSA -pkeyopt rsa_keygen_pubexp:18446744073709551629",
            "unsupported algorithm RSA with an exponent of over 33 bits",
        ),
    ] {
        let verdict: Verdict = Err(named);
        generate(&folder, "root", P256);
        generate(&folder, "ca", algorithm);
        generate(&folder, "leaf", P256);
        let path = [("root", "root"), ("ca", "root"), ("leaf", "ca")]
            .map(|(name, issuer)| certify(&folder, name, issuer, ""));
        Verifiers::assert_ours(algorithm, &path, verdict);
        Verifiers::assert_ours(algorithm, &path[1..], verdict);
        write(&folder, "chain.pem", &path);
        let (server, address) = folder.serve("--cert chain.pem --key leaf.key");
        let client = format!("client {address} --name {HOST} --trust root.pem");
        assert_ends(&folder.run(KEMLAB, &client), verdict);
        server.assert_logs("unsupported_certificate");

        fs::copy(folder.path("ca.key"), folder.path("leaf.key")).unwrap();
        let leaf = certify(&folder, "leaf", "root", "");
        Verifiers::assert_ours(algorithm, &[path[0].clone(), leaf], verdict);
        assert_ends(
            &folder.run(KEMLAB, "server --cert leaf.pem --key leaf.key"),
            verdict,
        );
        assert_ends(
            &folder.run(KEMLAB, "server --cert chain.pem --key leaf.key"),
            verdict,
        );
        let shown = folder.ok(KEMLAB, "inspect leaf.pem");
        shown.says(&[
            named,
            HOST,
            "issuer     CN=root",
            "ECDSA with SHA-256",
            "valid      2",
        ]);
        assert!(is_root(&certify(&folder, "ca", "ca", "")));
    }
}

#[test]
fn a_key_in_an_unsupported_form_is_not_called_another_or_a_malformed_one() {
    if openssls((3, 0)).is_empty() {
        return;
    }
    let folder = Folder::new();
    generate(&folder, "leaf", "RSA -pkeyopt rsa_keygen_primes:3");
    let refused = folder.run(KEMLAB, "inspect leaf.key");
    assert_ends(
        &refused,
        Err("unsupported algorithm RSA with more than two primes"),
    );

    let mut leaf = Draft::leaf("CN=a");
    let point = leaf.spki.len() - 65;
    leaf.spki[point] = 6 + leaf.spki[point + 64] % 2;
    let chain = vec![leaf.signed_by(&Draft::ca("CN=CA"))];
    let error = Identity::new(chain, leaf.key).unwrap_err().to_string();
    assert!(
        error.contains("unsupported algorithm EC with a point in hybrid form"),
        "{error}"
    );
}

#[test]
fn inspect_gives_the_sizes_of_a_composite_that_kemlab_lacks() {
    let (folder, id) = (Folder::new(), sequence(&[&oid("1.3.6.1.5.5.7.6.51")]));
    let mut leaf = Draft::leaf("CN=a");
    leaf.spki = super::draft::spki(&id, &[7; 2649]);
    write(&folder, "leaf.pem", &[leaf.signed_by(&Draft::ca("CN=CA"))]);
    folder.ok(KEMLAB, "inspect leaf.pem").says(&[
        "unsupported algorithm MLDSA87-Ed448-SHAKE256 (1.3.6.1.5.5.7.6.51), a composite with Ed448, 2649 bytes",
        HOST,
        "issuer     CN=CA",
        "2020-01-01T00:00:00Z to 9999-12-31T23:59:59Z",
    ]);
}

#[test]
fn ml_dsa_and_ml_kem_keys_are_read_in_every_form_that_openssl_writes() {
    let Some(openssl) = openssls((3, 5)).pop() else {
        return;
    };
    let folder = Folder::new();
    for algorithm in [
        "ML-DSA-44",
        "ML-DSA-65",
        "ML-DSA-87",
        "ML-KEM-512",
        "ML-KEM-768",
        "ML-KEM-1024",
    ] {
        folder.ok(
            &openssl,
            &format!("genpkey -algorithm {algorithm} -out own.key"),
        );
        folder.ok(
            &openssl,
            "pkey -in own.key -pubout -outform DER -out public",
        );
        for form in [
            "seed-priv",
            "seed-only",
            "priv-only",
            "oqskeypair",
            "bare-seed",
            "bare-priv",
        ] {
            let parameter = format!("{}.output_formats={form}", algorithm[..6].to_lowercase());
            folder.ok(
                &openssl,
                &format!("pkey -in own.key -provparam {parameter} -out key"),
            );
            let key = Contents::read(folder.path("key"))
                .unwrap()
                .key(KeyKind::Signature);
            let public = fs::read(folder.path("public")).unwrap();
            assert_eq!(key.unwrap().spki(), public, "{algorithm} {form}");
        }
    }
}

#[test]
fn a_bare_seed_is_read_even_where_it_looks_like_der_and_no_other_length_is() {
    for (id, len) in [
        ("2.16.840.1.101.3.4.3.17", 32),
        ("2.16.840.1.101.3.4.4.2", 64),
    ] {
        let load = |private_key: &[u8]| {
            let der = sequence(&[&[2, 1, 0], &sequence(&[&oid(id)]), &tlv(4, private_key)]);
            PrivateKey::from_pkcs8(&der, KeyKind::Kem).map(|key| key.spki())
        };
        for tag in [0x04, 0x30, 0x80] {
            let seed = tlv(tag, vec![7; len - 2]);
            assert_eq!(load(&seed).unwrap(), load(&tlv(0x80, &seed)).unwrap());
        }
        for wrong in [0, len - 1, len + 1, 5000] {
            assert!(load(&vec![7; wrong]).is_err() && load(&tlv(4, vec![7; wrong])).is_err());
        }
    }
}

#[test]
fn an_rsa_leaf_has_the_key_usage_that_nss_wants_of_a_server() {
    let folder = Folder::new();
    folder.ok(KEMLAB, "pki --leaf rsa2048 --ca ecdsa-p256");
    let chain = Certificate::load(folder.path("pki/chain.pem")).unwrap();
    let usage = sequence(&[&oid("2.5.29.15"), &[1, 1, 0xff], &tlv(4, [3, 2, 5, 0xa0])]);
    assert!(
        chain[0]
            .der()
            .windows(usage.len())
            .any(|part| part == usage)
    );
    // It has no flag for its version, and prints its usage on stderr.
    if require("vfychain", "-h", |_| true).is_none() {
        return;
    }
    let output = Output::new(folder.path(""), false);
    output.certificates("leaf.pem", &chain[..1]).unwrap();
    output.certificates("ca.pem", &chain[1..]).unwrap();
    let verify = "-pp -u 1 -a leaf.pem -a ca.pem -t -a pki/root.pem";
    folder.ok("vfychain", verify).says(&["Chain is good"]);
}
