//! The LAMPS composites. The tests of `cli` compare each of them with Bouncy Castle.

use kemlab_crypto::{Error, KemAlg, KeyAlg, KeyKind, KeyShare, PrivateKey, PublicKey, SigAlg};

fn key(name: &str) -> PrivateKey {
    PrivateKey::generate(name.parse::<KeyAlg>().unwrap()).unwrap()
}

/// The last `len` bytes of the key's PKCS#8, which must be all of its `privateKey`.
fn private_bytes(key: &PrivateKey, len: usize) -> Vec<u8> {
    let pkcs8 = key.to_pkcs8().unwrap();
    let (head, bytes) = pkcs8.split_at(pkcs8.len() - len);
    assert_eq!(head.last(), Some(&(len as u8)), "{}", key.algorithm());
    bytes.to_vec()
}

#[test]
fn each_pair_of_the_drafts_has_its_code_point_or_is_named_as_lacking() {
    let mut lacking = Vec::new();
    for arc in 37..=66u8 {
        let spki = [48, 15, 48, 10, 6, 8, 0x2B, 6, 1, 5, 5, 7, 6, arc, 3, 1, 0];
        match KeyAlg::from_spki(&spki, KeyKind::Signature) {
            Ok((alg, _)) => {
                let number = match arc {
                    ..55 => 0xFFA2 + u16::from(arc - 37),
                    _ => 0xFE9B + u16::from(arc - 55),
                };
                assert!(alg.is_composite() && alg.schemes().eq([number]), "{alg}");
                assert!(PublicKey::from_spki(&spki, alg.kind()).is_err(), "{alg}");
            }
            Err(Error::UnsupportedAlgorithm(what)) => {
                let (name, half) = what.split_once(' ').unwrap();
                let half = half.split_once("a composite with ").unwrap().1;
                let by_name = name.parse::<KeyAlg>().unwrap_err().to_string();
                assert!(name.contains(half) && by_name.ends_with("which kemlab lacks"));
                lacking.push(arc);
            }
            Err(other) => panic!("{arc}: {other}"),
        }
    }
    assert_eq!(lacking, [47, 50, 51, 61, 64, 65]);
}

#[test]
fn a_composite_is_not_the_hybrid_of_the_same_halves() {
    let composite: KemAlg = "mlkem768_x25519_sha3_256".parse().unwrap();
    assert_eq!(composite.to_string(), "MLKEM768-X25519-SHA3-256");
    assert_ne!(composite, KemAlg::X25519MLKEM768);
    assert_eq!(composite.classical_part(), Some(KemAlg::X25519));
    assert_eq!(composite.post_quantum_part(), Some(KemAlg::MLKEM768));
    let share = KeyShare::generate(composite).unwrap();
    let (ciphertext, secret) = KeyShare::encapsulate(composite, share.public_key()).unwrap();
    assert_eq!(secret.expose().len(), 32);
    assert_eq!(
        share.decapsulate(&ciphertext).unwrap().expose(),
        secret.expose()
    );
}

/// The sizes are those in the drafts' tables.
#[test]
fn a_private_key_is_the_seed_and_the_classical_key_with_nothing_more_or_less() {
    for (name, public_len, private_len) in [
        ("MLDSA44-Ed25519-SHA512", 1344, 64),
        ("MLDSA44-ECDSA-P256-SHA256", 1377, 83),
        ("MLDSA65-ECDSA-P384-SHA512", 2049, 96),
        ("MLDSA87-ECDSA-P521-SHA512", 2725, 114),
        ("MLKEM768-X25519-SHA3-256", 1216, 96),
        ("MLKEM768-ECDH-P256-SHA3-256", 1249, 115),
        ("MLKEM1024-ECDH-P521-SHA3-256", 1701, 146),
    ] {
        let key = key(name);
        assert_eq!(key.public_key().len(), public_len, "{name}");
        let bytes = private_bytes(&key, private_len);
        let load = |bytes: &[u8]| PrivateKey::from_parts(key.algorithm(), bytes);
        assert_eq!(load(&bytes).unwrap().public_key(), key.public_key());
        assert!(load(&[&bytes[..], &[0]].concat()).is_err(), "{name}");
        assert!((0..private_len).all(|len| load(&bytes[..len]).is_err()));
    }
}

#[test]
fn a_private_key_on_another_curve_is_refused() {
    for (name, len, other) in [
        ("MLDSA65-ECDSA-P256-SHA512", 83, "MLDSA65-ECDSA-P384-SHA512"),
        (
            "MLKEM768-ECDH-P256-SHA3-256",
            115,
            "MLKEM768-ECDH-P384-SHA3-256",
        ),
    ] {
        let bytes = private_bytes(&key(name), len);
        assert!(PrivateKey::from_parts(other.parse().unwrap(), &bytes).is_err());
    }
}

#[test]
fn a_signature_needs_both_halves_unchanged() {
    for name in [
        "MLDSA44-Ed25519-SHA512",
        "MLDSA65-ECDSA-P256-SHA512",
        "MLDSA44-RSA2048-PSS-SHA256",
    ] {
        let (alg, key): (SigAlg, _) = (name.parse().unwrap(), key(name));
        let public = PublicKey::from_spki(&key.spki(), key.algorithm().kind()).unwrap();
        let verify = |signature: &[u8]| public.verify(alg.code_point(), b"this", signature);
        let [good, other] = [b"this", b"that"].map(|it| key.sign(alg.code_point(), it).unwrap());
        assert_eq!(verify(&good), Ok(()));
        let cut = alg.post_quantum_part().unwrap().signature_len();
        for bad in [
            [&good[..cut], &other[cut..]].concat(),
            [&other[..cut], &good[cut..]].concat(),
            [&good[..], &[0]].concat(),
            good[..cut].to_vec(),
            good[cut..].to_vec(),
            Vec::new(),
        ] {
            assert_eq!(verify(&bad), Err(Error::BadSignature), "{name}");
        }
    }
}

#[test]
fn a_change_to_either_half_of_a_ciphertext_changes_the_secret() {
    for name in [
        "MLKEM768-X25519-SHA3-256",
        "MLKEM1024-ECDH-P384-SHA3-256",
        "MLKEM768-RSA2048-SHA3-256",
    ] {
        let made = key(name);
        let key = PrivateKey::from_pkcs8(&made.to_pkcs8().unwrap(), made.algorithm().kind());
        let (key, public) = (key.unwrap(), made.public_key());
        let public = PublicKey::new(key.algorithm(), public).unwrap();
        let (ciphertext, secret) = public.encapsulate().unwrap();
        let gives_it = |sent: &[u8]| key.decapsulate(sent).unwrap().expose() == secret.expose();
        assert!(gives_it(&ciphertext), "{name}");
        // X25519 ignores its last byte's top bit, so there only the hash can notice.
        for at in [0, ciphertext.len() - 1] {
            let mut changed = ciphertext.clone();
            changed[at] ^= 0x80;
            assert!(!gives_it(&changed), "{name}");
        }
    }
}

#[test]
fn an_rsa_half_must_have_the_size_in_its_name() {
    let rsa = key("rsa2048");
    let public = [key("mldsa65").public_key(), rsa.public_key()].concat();
    // PKCS#8 puts 26 bytes in front of an `RSAPrivateKey` of this size.
    let private = |seed_len| [&vec![1; seed_len], &rsa.to_pkcs8().unwrap()[26..]].concat();
    let [signature, kem] =
        ["MLDSA65-RSA3072-PSS-SHA512", "MLKEM768-RSA3072-SHA3-256"].map(|it| it.parse().unwrap());
    for error in [
        PublicKey::new(signature, &public).unwrap_err(),
        PrivateKey::from_parts(signature, &private(32)).unwrap_err(),
        PrivateKey::from_parts(kem, &private(64)).unwrap_err(),
    ] {
        assert_eq!(
            error.to_string(),
            "the RSA modulus has 256 bytes, but 384 are expected"
        );
    }
}

#[test]
fn an_identifier_with_parameters_is_refused_for_that() {
    let id = [48, 12, 6, 8, 0x2B, 6, 1, 5, 5, 7, 6, 40, 5, 0];
    let described = SigAlg::describe_certificate_signature(&id);
    assert!(described.ends_with("with parameters, which its draft forbids"));
}
