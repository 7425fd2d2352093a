use kemlab_crypto::{Error, KemAlg, KeyAlg, KeyKind, KeyShare, PrivateKey, PublicKey, SigAlg};

fn public_key(key: &PrivateKey) -> PublicKey {
    let spki = key.spki();
    let (alg, raw) = KeyAlg::from_spki(&spki, key.algorithm().kind()).unwrap();
    assert_eq!(alg, key.algorithm());
    PublicKey::new(alg, raw).unwrap()
}

/// A fresh key after a trip through PKCS#8, and its public key after one through X.509.
fn reloaded(alg: KeyAlg) -> (PrivateKey, PublicKey) {
    let key = PrivateKey::generate(alg).unwrap();
    assert_eq!(key.public_key().len(), alg.public_key_len(), "{alg}");
    let loaded = PrivateKey::from_pkcs8(&key.to_pkcs8().unwrap(), alg.kind()).unwrap();
    assert_eq!(loaded.algorithm(), alg);
    (loaded, public_key(&key))
}

/// The others sign for seconds. `kemlab-tls` has a test that takes in every algorithm.
fn is_quick(alg: &SigAlg) -> bool {
    !alg.is_stateful() && !alg.to_string().ends_with('s')
}

fn kems() -> impl Iterator<Item = KemAlg> {
    KemAlg::all().chain(["x25519_mlkem512", "p521_mlkem1024"].map(|name| name.parse().unwrap()))
}

#[test]
fn both_ends_of_a_key_share_get_one_secret() {
    for alg in kems() {
        let share = KeyShare::generate(alg).unwrap();
        let (ciphertext, sent) = KeyShare::encapsulate(alg, share.public_key()).unwrap();
        assert_eq!(ciphertext.len(), alg.ciphertext_len(), "{alg}");
        assert_eq!(
            share.decapsulate(&ciphertext).unwrap().expose(),
            sent.expose(),
            "{alg}"
        );
    }
}

#[test]
fn a_changed_ciphertext_gives_a_certified_key_another_secret_and_no_error() {
    for alg in kems() {
        let (key, public) = reloaded(alg.into());
        let (ciphertext, sent) = public.encapsulate().unwrap();
        assert_eq!(
            key.decapsulate(&ciphertext).unwrap().expose(),
            sent.expose(),
            "{alg}"
        );
        for at in [0, ciphertext.len() - 1] {
            let mut changed = ciphertext.clone();
            changed[at] ^= 0x80;
            let secret = key.decapsulate(&changed).unwrap();
            assert_eq!(secret.expose().len(), sent.expose().len(), "{alg}");
            assert_ne!(secret.expose(), sent.expose(), "{alg}");
        }
        assert!(
            matches!(key.decapsulate(&ciphertext[1..]), Err(Error::Length { .. })),
            "{alg}"
        );
    }
}

#[test]
fn invalid_key_shares_are_refused() {
    let compressed = [&[2][..], &[1; 64]].concat();
    for (alg, share) in [
        (KemAlg::X25519, vec![0; 32]),
        (KemAlg::P256, vec![4; 65]),
        (KemAlg::P256, compressed),
        (KemAlg::MLKEM768, vec![0xff; 1184]),
    ] {
        let error = KeyShare::encapsulate(alg, &share).unwrap_err();
        assert!(
            matches!(error, Error::InvalidPublicKey(_)),
            "{alg}: {error}"
        );
    }
}

#[test]
fn a_signature_verifies_only_unchanged() {
    let hybrids = ["p256_mldsa44", "rsa2048_mldsa65", "ed25519_mldsa87"];
    for alg in SigAlg::all()
        .filter(is_quick)
        .chain(hybrids.map(|name| name.parse().unwrap()))
    {
        let (key, public) = reloaded(alg.into());
        for scheme in KeyAlg::from(alg).schemes() {
            let signature = key.sign(scheme, b"message").unwrap();
            assert!(signature.len() <= alg.signature_len(), "{alg}");
            assert_eq!(
                public.verify(scheme, b"message", &signature),
                Ok(()),
                "{alg}"
            );
            assert!(
                public.verify(scheme, b"massage", &signature).is_err(),
                "{alg}"
            );
            assert!(
                public
                    .verify(scheme, b"message", &[&signature[..], &[0]].concat())
                    .is_err()
            );
            for at in [8, signature.len() - 1] {
                let mut changed = signature.clone();
                changed[at] ^= 1;
                assert!(
                    public.verify(scheme, b"message", &changed).is_err(),
                    "{alg}"
                );
            }
        }
        let signature = key.sign_certificate(b"tbs").unwrap();
        let id = alg.certificate_signature_id();
        assert_eq!(
            public.verify_certificate(&id, b"tbs", &signature),
            Ok(()),
            "{alg}"
        );
    }
}

#[test]
fn half_of_a_hybrid_signature_is_no_signature_of_the_message() {
    let hybrid: SigAlg = "p256_mldsa44".parse().unwrap();
    let key = PrivateKey::generate(hybrid).unwrap();
    let signature = key.sign(hybrid.code_point(), b"message").unwrap();
    let pq = PublicKey::new(SigAlg::MLDSA44.into(), &key.public_key()[..1312]).unwrap();
    let half = &signature[3..][..2420];
    assert_eq!(
        pq.verify(0x0904, b"message", half),
        Err(Error::BadSignature)
    );

    let oid = &hybrid.certificate_signature_id()[2..];
    let signed = [b"kemlab hybrid signature\0", oid, b"message"].concat();
    assert_eq!(pq.verify(0x0904, &signed, half), Ok(()));
}

#[test]
fn a_key_on_a_nist_curve_loads_as_either_kind() {
    let der = PrivateKey::generate(SigAlg::ECDSA_P256)
        .unwrap()
        .to_pkcs8()
        .unwrap();
    let key = PrivateKey::from_pkcs8(&der, KeyKind::Kem).unwrap();
    assert_eq!(key.algorithm(), KemAlg::P256.into());
}

#[test]
fn secrets_print_as_redacted() {
    let key = PrivateKey::generate(KemAlg::MLKEM768).unwrap();
    let (_, secret) = public_key(&key).encapsulate().unwrap();
    assert_eq!(
        format!("{key:?} {secret:?}"),
        "PrivateKey(mlkem768, redacted) SharedSecret(redacted)"
    );
}
