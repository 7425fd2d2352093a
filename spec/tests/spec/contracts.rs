//! The conditions that the spec states for hax. `machine` checks those of the step functions.

use kemlab_spec::hash::{self, Hash};
use kemlab_spec::schedule::{self, SECRETS};
use kemlab_spec::{Role, concat, record, transcript, vector};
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
