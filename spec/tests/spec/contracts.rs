//! The conditions that the spec states for hax. `machine` checks those of the step functions.

use kemlab_spec::hash::{self, Hash};
use kemlab_spec::schedule::{self, Operations, SECRETS};
use kemlab_spec::transcript::Point;
use kemlab_spec::{Mode, Role, concat, hybrid, record, transcript, vector};
use std::panic::catch_unwind;

const HASHES: [Hash; 2] = [Hash::Sha256, Hash::Sha384];

fn bytes(length: usize) -> Vec<u8> {
    (0..length).map(|i| (i * 7 + length) as u8).collect()
}

#[test]
fn hkdf_agrees_with_rustcrypto_around_every_block_boundary() {
    for length in 0..200 {
        let (salt, ikm, info) = (bytes(length), bytes(199 - length), bytes(length / 2));
        for h in HASHES {
            let mut expected = vec![0; length];
            match h {
                Hash::Sha256 => {
                    hkdf::Hkdf::<sha2::Sha256>::new(Some(&salt), &ikm).expand(&info, &mut expected)
                }
                Hash::Sha384 => {
                    hkdf::Hkdf::<sha2::Sha384>::new(Some(&salt), &ikm).expand(&info, &mut expected)
                }
            }
            .unwrap();
            let prk = hash::hkdf_extract(h, &salt, &ikm);
            assert_eq!(hash::hkdf_expand(h, &prk, &info, length), expected);
        }
    }
}

#[test]
fn outputs_have_their_stated_lengths() {
    for (h, n) in HASHES
        .into_iter()
        .flat_map(|h| [1, 31, 48, 129, 249].map(|n| (h, n)))
    {
        let (x, most) = (bytes(n), 255 * hash::length(h));
        assert_eq!(concat(&x, &x).len(), 2 * n);
        assert_eq!(vector(2, &x).len(), 2 + n);
        assert_eq!(hash::digest(h, &x).len(), hash::length(h));
        assert_eq!(hash::hmac(h, &x, &x).len(), hash::length(h));
        assert_eq!(hash::hkdf_extract(h, &x, &x).len(), hash::length(h));
        assert_eq!(hash::hkdf_expand(h, &x, &x, most).len(), most);
        assert_eq!(hash::hkdf_label(n, &x, &x).len(), 10 + 2 * n);
        assert_eq!(hash::hkdf_expand_label(h, &x, &x, &x, n).len(), n);
        assert_eq!(schedule::export(h, &x, &x, &x, n).len(), n);
        assert_eq!(h.hash(&x).len(), hash::length(h));
        assert_eq!(h.expand(&x, &x, &x).len(), hash::length(h));
        assert_eq!(transcript::message(1, &x).len(), 4 + n);
        assert_eq!(transcript::signed_content(Role::Client, &x).len(), 98 + n);
        let keys = record::traffic_keys(h, &x, n);
        assert_eq!((keys.key.len(), keys.iv.len()), (n, record::IV_LENGTH));
        assert_eq!(record::nonce(&keys.iv, u64::MAX).len(), record::IV_LENGTH);
        assert_eq!(transcript::transcript_hash(h, &[x]).len(), hash::length(h));
    }
}

#[test]
fn inputs_outside_a_precondition_are_refused() {
    let calls: [fn() -> Vec<u8>; 8] = [
        || vector(1, &bytes(256)),
        || vector(4, b""),
        || hash::hkdf_expand(Hash::Sha256, b"", b"", 255 * 32 + 1),
        || hash::hkdf_label(1 << 16, b"a", b""),
        || hash::hkdf_label(32, b"", b""),
        || hash::hkdf_label(32, &bytes(250), b""),
        || hash::hkdf_label(32, b"a", &bytes(256)),
        || record::nonce(&bytes(13), 0),
    ];
    for (i, call) in calls.into_iter().enumerate() {
        assert!(catch_unwind(call).is_err(), "call {i}");
    }
    assert!(record::can_seal(23, &bytes(1 << 14), 0));
    assert!(!record::can_seal(23, &bytes(1 << 14), 1));
    assert!(!record::can_seal(0, b"", 0));
}

/// A signature, a tag or a key of this many bytes.
struct OfLength(usize);

impl hybrid::Signature for OfLength {
    fn sign(&self, _: &[u8], _: &[u8], _: &[u8]) -> Vec<u8> {
        vec![0; self.0]
    }
    fn verify(&self, _: &[u8], _: &[u8], signature: &[u8]) -> bool {
        signature.len() == self.0
    }
}

impl hybrid::Kem for OfLength {
    fn public_key_length(&self) -> usize {
        self.0
    }
    fn ciphertext_length(&self) -> usize {
        self.0
    }
    fn encapsulate(&self, key: &[u8], _: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
        Some((key.to_vec(), key.to_vec()))
    }
    fn decapsulate(&self, _: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
        Some(ciphertext.to_vec())
    }
}

impl record::Aead for OfLength {
    fn tag_length(&self) -> usize {
        self.0
    }
    fn seal(&self, _: &[u8], _: &[u8], _: &[u8], plaintext: &[u8]) -> Vec<u8> {
        concat(plaintext, &vec![0; self.0])
    }
    fn open(&self, _: &[u8], _: &[u8], _: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
        Some(ciphertext[..ciphertext.len().checked_sub(self.0)?].to_vec())
    }
}

#[test]
fn each_bound_admits_its_largest_input_and_refuses_the_next() {
    const H: Hash = Hash::Sha256;
    const NOTHING: (&[u8], &[u8]) = (b"", b"");
    fn keys() -> record::TrafficKeys {
        record::traffic_keys(H, b"", 16)
    }
    let check = |name: &str, largest: usize, call: fn(usize)| {
        call(largest);
        assert!(catch_unwind(|| call(largest + 1)).is_err(), "{name}");
    };
    check("width", 3, |n| _ = vector(n, b""));
    check("label", 249, |n| _ = H.expand(&vec![], &bytes(n), &vec![]));
    check("context", 255, |n| _ = H.expand(&vec![], b"a", &bytes(n)));
    check("ticket nonce", 255, |n| {
        schedule::resumption_psk(&H, &vec![], &bytes(n));
    });
    check("exporter's label", 249, |n| {
        schedule::export(H, b"", &bytes(n), b"", 1);
    });
    check("combiner's label", 249, |n| {
        let x = &bytes(32);
        hybrid::combine(&H, x, &bytes(n), (x, x), (x, x));
    });
    check("signature", (1 << 24) - 1, |n| {
        hybrid::sign(&OfLength(n), &OfLength(1), b"", NOTHING, b"", NOTHING);
    });
    let longest_tag = 0xffff - record::MAX_INNER_LENGTH;
    check("sealing tag", longest_tag, |n| {
        record::seal(&OfLength(n), &keys(), 0, 23, b"", 0);
    });
    check("opening tag", longest_tag, |n| {
        record::open(&OfLength(n), &keys(), 0, b"");
    });
    assert!(!kemlab_spec::fits(0, 0));
}

#[test]
fn a_hybrid_kem_needs_no_bound_on_its_lengths() {
    let (huge, small, x) = (OfLength(usize::MAX), OfLength(2), &bytes(1)[..]);
    assert_eq!(hybrid::encapsulate(&huge, &small, x, (x, x)), None);
    assert_eq!(hybrid::decapsulate(&huge, &small, (x, x), x), None);
}

#[test]
fn a_position_lies_within_the_transcript() {
    let messages = [1, 2, 20, 20].map(|kind| transcript::message(kind, b""));
    let positions = [0, 1, 2, 3, 4]
        .map(|sent| transcript::position(Mode::Tls13, &messages[..sent], Point::ClientFinished));
    assert_eq!(positions, [None, None, None, None, Some(3)]);
}

#[test]
fn a_mode_derives_exactly_the_secrets_that_it_has() {
    let (h, x) = (Hash::Sha256, bytes(32));
    for (stages, count) in [
        (schedule::tls13(&h, None, &x), 8),
        (schedule::kemtls(&h, &x, &x, None), 7),
        (schedule::pdk(&h, &x, &x, None), 6),
    ] {
        let derived = SECRETS.map(|secret| schedule::derive(&h, &stages, secret, &x).is_some());
        assert_eq!(
            derived,
            SECRETS.map(|secret| schedule::covers(stages.mode, secret).is_some())
        );
        assert_eq!(derived.iter().filter(|has| **has).count(), count);
    }
}
