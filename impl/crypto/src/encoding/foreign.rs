//! Names for algorithms that kemlab lacks, so that an error can say which one it met.

use std::ops::RangeInclusive;

/// An arc, the numbers that may follow it, and the name of everything at or under those.
#[rustfmt::skip]
const NAMES: &[(&str, RangeInclusive<u128>, &str)] = &[
    ("1.2.156.10197.1", 301..=301, "SM2"),
    ("1.2.156.10197.1", 501..=501, "SM2 with SM3"),
    ("1.2.643", 0..=u128::MAX, "GOST"),
    ("1.2.840.10040.4", 1..=1, "DSA"),
    ("1.2.840.10040.4", 3..=3, "DSA with SHA-1"),
    ("1.2.840.10045.3.1", 1..=1, "P-192"),
    ("1.2.840.10045.4", 1..=1, "ECDSA with SHA-1"),
    ("1.2.840.10045.4.3", 1..=1, "ECDSA with SHA-224"),
    ("1.2.840.113549.1.1", 2..=2, "RSA with MD2"),
    ("1.2.840.113549.1.1", 4..=4, "RSA with MD5"),
    ("1.2.840.113549.1.1", 5..=5, "RSA with SHA-1"),
    ("1.2.840.113549.1.1", 14..=14, "RSA with SHA-224"),
    ("1.2.840.113549.1.3", 1..=1, "Diffie-Hellman"),
    ("1.2.840.113549.1.9.16.3", 17..=17, "HSS/LMS"),
    ("1.3.6.1.4.1.2.267", 0..=u128::MAX, "Dilithium, or a draft of ML-DSA"),
    ("1.3.6.1.5.5.7.6", 34..=34, "XMSS"),
    ("1.3.6.1.5.5.7.6", 35..=35, "XMSS^MT with a standard parameter set"),
    ("1.3.6.1.5.5.7.6", 37..=54, "Composite ML-DSA"),
    ("1.3.6.1.5.5.7.6", 55..=66, "Composite ML-KEM"),
    ("1.3.14.3.2", 26..=26, "SHA-1"),
    ("1.3.14.3.2", 29..=29, "RSA with SHA-1"),
    ("1.3.36.3.3.2.8.1.1", 7..=7, "brainpoolP256r1"),
    ("1.3.36.3.3.2.8.1.1", 11..=11, "brainpoolP384r1"),
    ("1.3.36.3.3.2.8.1.1", 13..=13, "brainpoolP512r1"),
    ("1.3.36.3.3.2.8.1.1", 1..=14, "brainpool"),
    ("1.3.101", 111..=111, "X448"),
    ("1.3.101", 113..=113, "Ed448"),
    ("1.3.132.0", 10..=10, "secp256k1"),
    ("1.3.132.0", 33..=33, "P-224"),
    ("1.3.9999", 0..=u128::MAX, "of Open Quantum Safe"),
    ("2.16.840.1.101.3.4.2", 4..=4, "SHA-224"),
    ("2.16.840.1.101.3.4.2", 7..=10, "SHA-3"),
    ("2.16.840.1.101.3.4.3", 1..=8, "DSA"),
    ("2.16.840.1.101.3.4.3", 9..=12, "ECDSA with SHA-3"),
    ("2.16.840.1.101.3.4.3", 13..=16, "RSA with SHA-3"),
    ("2.16.840.1.101.3.4.3", 32..=34, "HashML-DSA"),
    ("2.16.840.1.101.3.4.3", 35..=46, "HashSLH-DSA"),
];

/// The `dotted` OID, led by its name if it is well known.
pub(super) fn name(dotted: &str) -> String {
    let number_after = |arc: &str| {
        let rest = dotted.strip_prefix(arc)?.strip_prefix('.')?;
        rest.split('.').next()?.parse::<u128>().ok()
    };
    NAMES
        .iter()
        .find(|(arc, numbers, _)| number_after(arc).is_some_and(|number| numbers.contains(&number)))
        .map_or_else(|| dotted.into(), |(.., name)| format!("{name} ({dotted})"))
}
