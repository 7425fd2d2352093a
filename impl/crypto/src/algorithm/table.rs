//! The one table of algorithms. A new algorithm is a row here and an adapter.
//!
//! An index is never reused or changed. Post-quantum KEMs have room up to index 49 and signatures
//! up to 41 before their code points leave the private-use ranges.

use der::asn1::ObjectIdentifier;

use super::{Row, Status, Status::Standard, identifier::Id};
use crate::adapters::{Kem, Signature, ecdh, ecdsa, ed25519, ml_dsa, ml_kem, rsa};

#[expect(clippy::too_many_arguments, reason = "the columns of the table")]
const fn row<A: ?Sized>(
    index: u8,
    name: &'static str,
    title: &'static str,
    level: u8,
    (status, version): (Status, &'static str),
    code_point: Option<u16>,
    id: Id,
    adapter: &'static A,
) -> Row<A> {
    Row {
        index,
        name,
        title,
        level,
        status,
        version,
        code_point,
        id,
        adapter,
    }
}

const fn oid(dotted: &str) -> Id {
    Id::Oid(ObjectIdentifier::new_unwrap(dotted))
}

const P256: Id = Id::Curve(ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7"));
const P384: Id = Id::Curve(ObjectIdentifier::new_unwrap("1.3.132.0.34"));
const P521: Id = Id::Curve(ObjectIdentifier::new_unwrap("1.3.132.0.35"));

const SP_800_56A: (Status, &str) = (Standard, "SP 800-56A");
const FIPS_186: (Status, &str) = (Standard, "FIPS 186-5");
const FIPS_203: (Status, &str) = (Standard, "FIPS 203");
const FIPS_204: (Status, &str) = (Standard, "FIPS 204");
const RFC_8017: (Status, &str) = (Standard, "RFC 8017");

#[rustfmt::skip]
pub(super) static CURVES: &[Row<dyn Kem>] = &[
    row(1, "x25519", "X25519", 1, (Standard, "RFC 7748"), Some(0x001D), oid("1.3.101.110"), &ecdh::X25519),
    row(2, "p256", "P-256", 1, SP_800_56A, Some(0x0017), P256, &ecdh::P256),
    row(3, "p384", "P-384", 3, SP_800_56A, Some(0x0018), P384, &ecdh::P384),
    row(4, "p521", "P-521", 5, SP_800_56A, Some(0x0019), P521, &ecdh::P521),
];

#[rustfmt::skip]
pub(super) static KEMS: &[Row<dyn Kem>] = &[
    row(1, "mlkem512", "ML-KEM-512", 1, FIPS_203, Some(0x0200), oid("2.16.840.1.101.3.4.4.1"), &ml_kem::MlKem512),
    row(2, "mlkem768", "ML-KEM-768", 3, FIPS_203, Some(0x0201), oid("2.16.840.1.101.3.4.4.2"), &ml_kem::MlKem768),
    row(3, "mlkem1024", "ML-KEM-1024", 5, FIPS_203, Some(0x0202), oid("2.16.840.1.101.3.4.4.3"), &ml_kem::MlKem1024),
];

/// The RSA sizes share one index, as they share their assigned numbers.
#[rustfmt::skip]
pub(super) static CLASSICAL_SIGNATURES: &[Row<dyn Signature>] = &[
    row(1, "rsa2048", "RSA-2048", 0, RFC_8017, Some(0x0804), Id::Rsa, &rsa::RSA_2048),
    row(1, "rsa3072", "RSA-3072", 1, RFC_8017, Some(0x0804), Id::Rsa, &rsa::RSA_3072),
    row(1, "rsa4096", "RSA-4096", 1, RFC_8017, Some(0x0804), Id::Rsa, &rsa::RSA_4096),
    row(2, "ecdsa-p256", "ECDSA P-256", 1, FIPS_186, Some(0x0403), P256, &ecdsa::P256),
    row(3, "ecdsa-p384", "ECDSA P-384", 3, FIPS_186, Some(0x0503), P384, &ecdsa::P384),
    row(4, "ecdsa-p521", "ECDSA P-521", 5, FIPS_186, Some(0x0603), P521, &ecdsa::P521),
    row(5, "ed25519", "Ed25519", 1, (Standard, "RFC 8032"), Some(0x0807), oid("1.3.101.112"), &ed25519::Ed25519),
];

#[rustfmt::skip]
pub(super) static SIGNATURES: &[Row<dyn Signature>] = &[
    row(1, "mldsa44", "ML-DSA-44", 2, FIPS_204, Some(0x0904), oid("2.16.840.1.101.3.4.3.17"), &ml_dsa::ML_DSA_44),
    row(2, "mldsa65", "ML-DSA-65", 3, FIPS_204, Some(0x0905), oid("2.16.840.1.101.3.4.3.18"), &ml_dsa::ML_DSA_65),
    row(3, "mldsa87", "ML-DSA-87", 5, FIPS_204, Some(0x0906), oid("2.16.840.1.101.3.4.3.19"), &ml_dsa::ML_DSA_87),
];

/// The post-quantum KEMs of this build.
pub(super) fn kems() -> impl Iterator<Item = &'static Row<dyn Kem>> {
    KEMS.iter()
}

/// The post-quantum signatures of this build.
pub(super) fn signatures() -> impl Iterator<Item = &'static Row<dyn Signature>> {
    SIGNATURES.iter()
}

/// A pair that has an assigned TLS group.
pub(crate) struct StandardGroup {
    /// The post-quantum and the classical index.
    pub(super) indices: (u8, u8),
    pub(super) title: &'static str,
    pub(super) code_point: u16,
    pub(crate) curve_first: bool,
}

#[rustfmt::skip]
pub(super) static STANDARD_GROUPS: &[StandardGroup] = &[
    StandardGroup { indices: (2, 1), title: "X25519MLKEM768", code_point: 0x11EC, curve_first: false },
    StandardGroup { indices: (2, 2), title: "SecP256r1MLKEM768", code_point: 0x11EB, curve_first: true },
    StandardGroup { indices: (3, 3), title: "SecP384r1MLKEM1024", code_point: 0x11ED, curve_first: true },
];
