use kemlab_spec::hash::{Hash::Sha256, hmac};
use kemlab_spec::hybrid::{self, Kem, Signature};
use kemlab_spec::schedule::{self, Secret};
use kemlab_spec::{Bytes, concat};

/// A symmetric stand-in for both primitives, with keys and ciphertexts of this length.
struct Toy(usize);

impl Kem for Toy {
    fn public_key_length(&self) -> usize {
        self.0
    }
    fn ciphertext_length(&self) -> usize {
        self.0
    }
    fn encapsulate(&self, key: &[u8], coins: &[u8]) -> Option<(Bytes, Bytes)> {
        Some((coins.to_vec(), self.decapsulate(key, coins)?))
    }
    fn decapsulate(&self, key: &[u8], ciphertext: &[u8]) -> Option<Bytes> {
        (ciphertext[0] != 0).then(|| hmac(Sha256, key, ciphertext))
    }
}

impl Signature for Toy {
    fn sign(&self, key: &[u8], message: &[u8], _: &[u8]) -> Bytes {
        hmac(Sha256, key, message)[..self.0].to_vec()
    }
    fn verify(&self, key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        self.sign(key, message, b"") == signature
    }
}

#[test]
fn a_hybrid_kem_joins_its_parts_in_order_and_checks_lengths() {
    let (a, b) = (Toy(2), Toy(3));
    let (ct, ss) = hybrid::encapsulate(&a, &b, b"aabbb", (b"11", b"222")).unwrap();
    assert_eq!(ct, b"11222");
    assert_eq!(
        ss,
        concat(&hmac(Sha256, b"aa", b"11"), &hmac(Sha256, b"bbb", b"222"))
    );
    assert_eq!(hybrid::decapsulate(&a, &b, (b"aa", b"bbb"), &ct), Some(ss));
    for bad in [&b"1122"[..], b"112222", b"11\0ab"] {
        assert_eq!(hybrid::decapsulate(&a, &b, (b"aa", b"bbb"), bad), None);
    }
    assert_eq!(hybrid::encapsulate(&a, &b, b"aabb", (b"11", b"222")), None);
}

#[test]
fn long_term_decapsulation_fails_only_on_the_length() {
    let open = |ciphertext| hybrid::decapsulate_long_term(&Toy(2), b"k", ciphertext, b"random");
    assert_eq!(open(b"11"), Some(hmac(Sha256, b"k", b"11")));
    assert_eq!(open(b"\0a"), Some(b"random".to_vec()));
    assert_eq!(open(b"111"), None);
}

#[test]
fn the_combiner_is_the_key_schedule_over_a_transcript_of_the_ciphertexts() {
    let [k1, k2, c1, c2] = [1, 2, 3, 4].map(|byte| vec![byte; 32]);
    let stages = schedule::tls13(&Sha256, None, &concat(&k1, &k2));
    let covered = kemlab_spec::hash::digest(Sha256, &concat(&c1, &c2));
    assert_eq!(
        Some(hybrid::combine(
            &Sha256,
            &stages.early,
            b"c hs traffic",
            (&k1, &k2),
            (&c1, &c2)
        )),
        schedule::derive(&Sha256, &stages, Secret::ClientHandshake, &covered)
    );
}

#[test]
fn a_hybrid_signature_verifies_only_whole() {
    let (pq, classical, keys) = (Toy(20), Toy(16), (&b"p"[..], &b"c"[..]));
    let good = hybrid::sign(&pq, &classical, b"oid", keys, b"m", (b"", b""));
    let verify =
        |oid, signature: &[u8]| hybrid::verify(&pq, &classical, oid, keys, b"m", signature);
    assert!(verify(b"oid", &good));
    assert!(!verify(b"another", &good));
    assert!(!verify(b"oid", &concat(&good, &[0])));
    assert!(!pq.verify(keys.0, b"m", &good[3..23]));
    for i in 0..good.len() {
        let mut flipped = good.clone();
        flipped[i] ^= 1;
        assert!(!verify(b"oid", &flipped) && !verify(b"oid", &good[..i]));
    }
}
