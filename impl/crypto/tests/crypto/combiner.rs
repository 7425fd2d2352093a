//! The combiners against the spec's, which is given the components one by one.

use der::{AnyRef, Decode, Encode, Tag};
use kemlab_crypto::{Error, KemAlg, KeyAlg, KeyShare, PrivateKey, PublicKey, SigAlg};
use kemlab_spec::hybrid;

/// A component in its certified form. Private keys are what PKCS#8 wraps.
struct Part(KeyAlg);

impl hybrid::Kem for Part {
    fn public_key_length(&self) -> usize {
        self.0.public_key_len()
    }

    fn ciphertext_length(&self) -> usize {
        let KeyAlg::Kem(kem) = self.0 else {
            panic!("no KEM")
        };
        kem.ciphertext_len()
    }

    fn encapsulate(&self, public_key: &[u8], _: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
        let (ciphertext, secret) = PublicKey::new(self.0, public_key)
            .ok()?
            .encapsulate()
            .ok()?;
        Some((ciphertext, secret.expose().into()))
    }

    fn decapsulate(&self, private_key: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
        Some(
            PrivateKey::from_parts(self.0, private_key)
                .ok()?
                .decapsulate(ciphertext)
                .ok()?
                .expose()
                .into(),
        )
    }
}

impl hybrid::Signature for Part {
    fn sign(&self, private_key: &[u8], message: &[u8], _: &[u8]) -> Vec<u8> {
        PrivateKey::from_parts(self.0, private_key)
            .unwrap()
            .sign(scheme(self.0), message)
            .unwrap()
    }

    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        PublicKey::new(self.0, public_key)
            .unwrap()
            .verify(scheme(self.0), message, signature)
            .is_ok()
    }
}

fn scheme(alg: KeyAlg) -> u16 {
    alg.schemes().next().unwrap()
}

/// The post-quantum and the classical half of a hybrid's private key.
fn halves(key: &PrivateKey) -> [Vec<u8>; 2] {
    let pkcs8 = key.to_pkcs8().unwrap();
    let pair = Vec::<AnyRef<'_>>::from_der(Vec::<AnyRef<'_>>::from_der(&pkcs8).unwrap()[2].value())
        .unwrap();
    [pair[0].value().into(), pair[1].value().into()]
}

fn kem_hybrids() -> impl Iterator<Item = (KemAlg, [KemAlg; 2])> {
    let hybrids = KemAlg::hybrids().filter(|alg| alg.to_string().contains("mlkem"));
    hybrids.map(|alg| {
        (
            alg,
            [
                alg.post_quantum_part().unwrap(),
                alg.classical_part().unwrap(),
            ],
        )
    })
}

#[test]
fn a_certified_hybrid_kem_is_the_specs_with_the_post_quantum_part_first() {
    for (alg, parts) in kem_hybrids() {
        let ([pq, curve], key) = (
            parts.map(|part| Part(part.into())),
            PrivateKey::generate(alg).unwrap(),
        );
        let (ciphertext, secret) =
            hybrid::encapsulate(&pq, &curve, key.public_key(), (&[], &[])).unwrap();
        assert_eq!(
            key.decapsulate(&ciphertext).unwrap().expose(),
            secret,
            "{alg}"
        );

        let (ciphertext, secret) = PublicKey::new(alg.into(), key.public_key())
            .unwrap()
            .encapsulate()
            .unwrap();
        let [first, second] = halves(&key);
        assert_eq!(
            hybrid::decapsulate(&pq, &curve, (&first, &second), &ciphertext).unwrap(),
            secret.expose()
        );
        // A bad point gives a random secret, as long as any other.
        assert_eq!(
            key.decapsulate(&vec![0; ciphertext.len()])
                .unwrap()
                .expose()
                .len(),
            secret.expose().len()
        );
    }
}

#[test]
fn a_hybrid_key_share_joins_its_parts_with_the_curve_first_only_where_a_standard_says_so() {
    for (alg, mut parts) in kem_hybrids() {
        if alg.to_string().starts_with("secp") {
            parts.reverse();
        }
        let [first, second] = parts.map(|part| KeyShare::generate(part).unwrap());
        let (ciphertext, secret) =
            KeyShare::encapsulate(alg, &[first.public_key(), second.public_key()].concat())
                .unwrap();
        let (ct_1, ct_2) = ciphertext.split_at(parts[0].ciphertext_len());
        let (ss_1, ss_2) = (
            first.decapsulate(ct_1).unwrap(),
            second.decapsulate(ct_2).unwrap(),
        );
        assert_eq!(
            secret.expose(),
            [ss_1.expose(), ss_2.expose()].concat(),
            "{alg}"
        );
        assert_eq!(ciphertext.len(), alg.ciphertext_len());
    }
}

#[test]
fn a_curve_is_raw_ecdh_in_a_key_share_and_a_dhkem_in_a_certificate() {
    let key = PrivateKey::generate(KemAlg::X25519).unwrap();
    let (point, raw) = KeyShare::encapsulate(KemAlg::X25519, key.public_key()).unwrap();
    assert_ne!(key.decapsulate(&point).unwrap().expose(), raw.expose());
}

#[test]
fn a_hybrid_signature_is_the_specs() {
    for name in ["p256_mldsa44", "ed25519_falcon512", "rsa2048_mldsa65"] {
        let alg: SigAlg = name.parse().unwrap();
        let [pq, classical] =
            [alg.post_quantum_part(), alg.classical_part()].map(|part| Part(part.unwrap().into()));
        let key = PrivateKey::generate(alg).unwrap();
        let public = PublicKey::new(alg.into(), key.public_key()).unwrap();
        let id = alg.certificate_signature_id();
        let oid = Vec::<AnyRef<'_>>::from_der(&id).unwrap()[0];
        let oid = AnyRef::new(Tag::ObjectIdentifier, oid.value())
            .unwrap()
            .to_der()
            .unwrap();

        let ours = key.sign(alg.code_point(), b"message").unwrap();
        assert!(hybrid::verify(
            &pq,
            &classical,
            &oid,
            key.public_key().split_at(pq.0.public_key_len()),
            b"message",
            &ours
        ));
        let [first, second] = halves(&key);
        let specified = hybrid::sign(
            &pq,
            &classical,
            &oid,
            (&first, &second),
            b"message",
            (&[], &[]),
        );
        assert_eq!(
            public.verify(alg.code_point(), b"message", &specified),
            Ok(())
        );
        for at in [1, 100, specified.len() - 1] {
            let mut changed = specified.clone();
            changed[at] ^= 1;
            assert!(
                public
                    .verify(alg.code_point(), b"message", &changed)
                    .is_err()
            );
        }
    }
}

#[test]
fn a_hybrid_with_a_stateful_half_keeps_that_halfs_index() {
    // Loaded from made-up bytes, since generating an XMSS^MT key takes seconds.
    let octets = |bytes: &[u8]| AnyRef::new(Tag::OctetString, bytes)?.to_der();
    let halves = [&[1; 64][..], &[2; 32]].map(|half| octets(&octets(half).unwrap()).unwrap());
    let pair = AnyRef::new(Tag::Sequence, &halves.concat()).and_then(|pair| pair.to_der());
    let alg: SigAlg = "ed25519_xmssmt-1".parse().unwrap();
    let key = PrivateKey::from_parts(alg.into(), &pair.unwrap()).unwrap();

    let missing = "no-such-folder/key.index";
    key.use_index_file(missing.as_ref());
    let error = key.sign(alg.code_point(), b"message").unwrap_err();
    assert!(
        matches!(&error, Error::State(why) if why.contains(missing)),
        "{error}"
    );
}
