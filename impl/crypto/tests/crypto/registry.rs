use std::collections::HashSet;

use kemlab_crypto::{
    Decapsulator, Encapsulator, Entry, Error, Kem, KemAlg, KeyAlg, KeyKind, KeyShare, PrivateKey,
    Registry, SharedSecret, Signature, Signer, Verifier,
};

/// States this length for its ciphertexts and signatures, but all that it makes has 8 bytes.
#[derive(Clone, Copy)]
pub(crate) struct Claims(pub(crate) usize);

impl Kem for Claims {
    fn public_key_len(&self) -> usize {
        8
    }

    fn ciphertext_len(&self) -> usize {
        self.0
    }

    fn secret_len(&self) -> usize {
        8
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        Err(Error::Backend("key generation"))
    }

    fn load_public(&self, _: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        Ok(Box::new(*self))
    }
}

impl Encapsulator for Claims {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        out.extend([0; 8]);
        Ok(SharedSecret::new(&[0; 8]))
    }
}

impl Signature for Claims {
    fn public_key_len(&self) -> usize {
        8
    }

    fn signature_len(&self) -> usize {
        self.0
    }

    fn generate(&self) -> Result<Box<dyn Signer>, Error> {
        Ok(Box::new(*self))
    }

    fn load_public(&self, _: &[u8]) -> Result<Box<dyn Verifier>, Error> {
        Err(Error::InvalidPublicKey("none is valid"))
    }
}

impl Signer for Claims {
    fn public_key(&self) -> &[u8] {
        &[0; 8]
    }

    fn sign(&self, _: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(vec![0; 8])
    }
}

fn mine() -> Entry {
    Entry::new("my-kem", 3, 0xFEE0, "2.999.1").unwrap()
}

fn with_mine() -> (Registry, KemAlg) {
    let mut registry = Registry::default();
    let kem = registry.add_kem(mine(), Claims(8)).unwrap();
    (registry, kem)
}

#[test]
fn a_registry_finds_what_was_added_to_it_and_to_no_other() {
    let (registry, kem) = with_mine();
    assert_eq!(registry.kem("My.KEM"), Ok(kem));
    assert_eq!(registry.kem("mlkem768"), Ok(KemAlg::MLKEM768));
    let hybrid = registry.kem("p256_my-kem").unwrap();
    assert_eq!(
        (hybrid.post_quantum_part(), hybrid.code_point()),
        (Some(kem), 0xFEE2)
    );
    assert_eq!(registry.keys().count(), KeyAlg::all().count() + 5);
    let hint = registry.key("my-ken").unwrap_err().to_string();
    assert!(hint.contains("the nearest are my-kem"), "{hint}");
    let hint = registry.signature("my-kem").unwrap_err().to_string();
    assert!(hint.contains("is a KEM"), "{hint}");

    assert!("my-kem".parse::<KemAlg>().is_err());
    assert_ne!(with_mine().1, kem);
    let mut later = registry.clone();
    let entry = later.free_entry(KeyKind::Signature, "mine", 1).unwrap();
    later.add_signature(entry, Claims(8)).unwrap();
    assert!(later.key("rsa3072_mine").is_ok() && registry.key("mine").is_err());
}

#[test]
fn what_is_taken_is_refused_with_its_holder() {
    let private = "2.25.192385893630527410820006197837831546834";
    for (name, number, oid, expected) in [
        (
            "ML.KEM-768",
            0xFEF0,
            "2.999.9",
            "name `ML.KEM-768` is taken by `mlkem768`",
        ),
        ("mldsa44", 0xFEF0, "2.999.9", "taken by `mldsa44`"),
        (
            "SecP256r1MLKEM768",
            0xFEF0,
            "2.999.9",
            "taken by `p256_mlkem768`",
        ),
        ("p256-mykem", 0xFEF0, "2.999.9", "taken by `p256_my-kem`"),
        ("Kyber512", 0xFEF0, "2.999.9", "taken by `kyber512`"),
        (
            "new",
            0x001D,
            "2.999.9",
            "code point 0x001D of `new` is taken by `x25519`",
        ),
        ("new", 0x0904, "2.999.9", "taken by `mldsa44`"),
        ("new", 0x0401, "2.999.9", "taken by RSA"),
        ("new", 0xFE9A, "2.999.9", "taken by `p521_mceliece8192128f`"),
        (
            "new",
            0xFEDF,
            "2.999.9",
            "0xFEE0 of `x25519_new` is taken by `my-kem`",
        ),
        ("new", 0xFAFA, "2.999.9", "taken by GREASE"),
        ("new", 0xFFFD, "2.999.9", "fewer after 0xFFFD"),
        (
            "new",
            0xFEF0,
            "1.3.101.112",
            "OID of `new` is taken by `ed25519`",
        ),
        (
            "new",
            0xFEF0,
            "1.2.840.10045.4.3.2",
            "a signature of RSA or ECDSA",
        ),
        ("new", 0xFEF0, "2.999.1.2", "taken by `p256_my-kem`"),
        (
            "new",
            0xFEF0,
            "2.999",
            "OID of `x25519_new` is taken by `my-kem`",
        ),
        (
            "new",
            0xFEF0,
            &format!("{private}.1.7.0"),
            "taken by `kyber512`",
        ),
    ] {
        let (mut registry, _) = with_mine();
        let entry = Entry::new(name, 1, number, oid).unwrap();
        let error = registry.add_kem(entry, Claims(8)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(registry.added().len(), 5);
    }
}

#[test]
fn a_senseless_entry_is_refused() {
    for name in ["", "-", "a b", "ü", &"a".repeat(41)] {
        assert!(Entry::new(name, 1, 0xFEE0, "2.999.1").is_err(), "{name}");
    }
    for oid in [
        "",
        "2",
        "3.1",
        "1.40",
        "2..1",
        "2.+1",
        "2.x",
        &["2"; 70].join("."),
    ] {
        assert!(Entry::new("a", 1, 0xFEE0, oid).is_err(), "{oid}");
    }
    assert!(Entry::new("a", 6, 0xFEE0, "2.999.1").is_err());
    for (entry, len, expected) in [
        (mine(), 0, "a ciphertext of `my-kem` has 0 bytes"),
        (mine(), usize::MAX, "must have 1 to 16777215"),
        (mine().hybrid_code_points(0xFEF0..0xFEF5), 8, "5 are stated"),
        (
            mine().hybrid_code_points([0xFEF0; 2]),
            8,
            "another of its hybrids",
        ),
    ] {
        let error = Registry::default().add_kem(entry, Claims(len)).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn hybrids_have_the_numbers_that_are_stated() {
    let mut registry = Registry::default();
    let entry = mine().hybrid_code_points([0xFEF7]);
    registry.add_kem(entry, Claims(8)).unwrap();
    assert_eq!(registry.kem("x25519_my-kem").unwrap().code_point(), 0xFEF7);
    assert!(registry.kem("p256_my-kem").is_err());
}

#[test]
fn free_entries_have_distinct_numbers_also_past_the_private_ranges() {
    let mut registry = Registry::default();
    for n in 0..60 {
        let entry = registry.free_entry(KeyKind::Kem, &format!("k{n}"), 1);
        registry.add_kem(entry.unwrap(), Claims(8)).unwrap();
        let entry = registry.free_entry(KeyKind::Signature, &format!("s{n}"), 1);
        registry.add_signature(entry.unwrap(), Claims(8)).unwrap();
    }
    assert_eq!(registry.added().len(), 60 * (5 + 8));
    let is_larger_rsa = |name: String| name.starts_with("rsa3") || name.starts_with("rsa4");
    let mut schemes = HashSet::new();
    for alg in registry
        .keys()
        .filter(|alg| !is_larger_rsa(alg.to_string()))
    {
        assert!(alg.schemes().all(|scheme| schemes.insert(scheme)), "{alg}");
    }
    assert!(registry.free_entry(KeyKind::Kem, "S-1", 1).is_err());
}

#[test]
fn an_algorithm_is_held_to_its_stated_sizes() {
    let mut registry = Registry::default();
    let kem = registry.add_kem(mine(), Claims(9)).unwrap();
    let error = KeyShare::encapsulate(kem, &[0; 8]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the ciphertext has 8 bytes, but 9 are expected"
    );
    for (name, len) in [("long", 9), ("short", 7)] {
        let entry = registry.free_entry(KeyKind::Signature, name, 1).unwrap();
        let key = PrivateKey::generate(registry.add_signature(entry, Claims(len)).unwrap());
        assert_eq!(key.unwrap().sign_certificate(b"").is_ok(), len > 8);
    }
}
