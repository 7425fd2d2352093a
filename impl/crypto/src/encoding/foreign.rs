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
    ("2.16.840.1.114027.80.5", 2..=2, "Composite ML-KEM of an earlier draft"),
    ("2.16.840.1.114027.80", 8..=9, "Composite ML-DSA of an earlier draft"),
];

/// The composites whose classical half `aws-lc-rs` lacks: the OID's last arc, the name, and that half.
#[rustfmt::skip]
pub(crate) const ABSENT_COMPOSITES: [(u8, &str, &str); 6] = [
    (47, "MLDSA65-ECDSA-brainpoolP256r1-SHA512", "brainpoolP256r1"),
    (50, "MLDSA87-ECDSA-brainpoolP384r1-SHA512", "brainpoolP384r1"),
    (51, "MLDSA87-Ed448-SHAKE256", "Ed448"),
    (61, "MLKEM768-ECDH-brainpoolP256r1-SHA3-256", "brainpoolP256r1"),
    (64, "MLKEM1024-ECDH-brainpoolP384r1-SHA3-256", "brainpoolP384r1"),
    (65, "MLKEM1024-X448-SHA3-256", "X448"),
];

/// The last arc of the `dotted` OID, if that is a composite's.
pub(super) fn composite_arc(dotted: &str) -> Option<u8> {
    let arc = dotted.strip_prefix("1.3.6.1.5.5.7.6.")?.parse().ok();
    arc.filter(|arc| (37..=66).contains(arc))
}

/// The `dotted` OID, led by its name if it is well known.
pub(super) fn name(dotted: &str) -> String {
    let mut absent = ABSENT_COMPOSITES.iter();
    if let Some((_, name, half)) = absent.find(|pair| Some(pair.0) == composite_arc(dotted)) {
        return format!("{name} ({dotted}), a composite with {half}");
    }
    let number_after = |arc: &str| {
        let rest = dotted.strip_prefix(arc)?.strip_prefix('.')?;
        rest.split('.').next()?.parse::<u128>().ok()
    };
    NAMES
        .iter()
        .find(|(arc, numbers, _)| number_after(arc).is_some_and(|number| numbers.contains(&number)))
        .map_or_else(|| dotted.into(), |(.., name)| format!("{name} ({dotted})"))
}
