//! The one table of algorithms. A new algorithm is a row here and an adapter.
//!
//! An index is never reused or changed. Post-quantum KEMs have room up to index 49 and signatures
//! up to 41 before their code points leave the private-use ranges.

use der::asn1::ObjectIdentifier;

use super::{
    Row, Status,
    Status::{Draft, Standard},
    identifier::Id,
};
#[cfg(feature = "research")]
use crate::adapters::pqclean;
use crate::adapters::{
    Kem, Signature, ecdh, ecdsa, ed25519, falcon, hqc, ml_dsa, ml_kem, rsa, slh_dsa, xmss,
};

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
const FIPS_205: (Status, &str) = (Standard, "FIPS 205");
const HQC: (Status, &str) = (Draft, "HQC reference of February 2026");
const FALCON: (Status, &str) = (Draft, "Falcon round 3, padded");
const XMSS_MT: (Status, &str) = (Draft, "RFC 8391, h 24, d 2, w 256");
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
    row(4, "hqc128", "HQC-128", 1, HQC, None, Id::Private, &hqc::HQC_128),
    row(5, "hqc192", "HQC-192", 3, HQC, None, Id::Private, &hqc::HQC_192),
    row(6, "hqc256", "HQC-256", 5, HQC, None, Id::Private, &hqc::HQC_256),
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
    row(4, "falcon512", "Falcon-512", 1, FALCON, None, Id::Private, &falcon::FALCON_512),
    row(5, "falcon1024", "Falcon-1024", 5, FALCON, None, Id::Private, &falcon::FALCON_1024),
    row(6, "slhdsa-sha2-128s", "SLH-DSA-SHA2-128s", 1, FIPS_205, Some(0x0911), oid("2.16.840.1.101.3.4.3.20"), &slh_dsa::SHA2_128S),
    row(7, "slhdsa-sha2-128f", "SLH-DSA-SHA2-128f", 1, FIPS_205, Some(0x0912), oid("2.16.840.1.101.3.4.3.21"), &slh_dsa::SHA2_128F),
    row(8, "slhdsa-sha2-192s", "SLH-DSA-SHA2-192s", 3, FIPS_205, Some(0x0913), oid("2.16.840.1.101.3.4.3.22"), &slh_dsa::SHA2_192S),
    row(9, "slhdsa-sha2-192f", "SLH-DSA-SHA2-192f", 3, FIPS_205, Some(0x0914), oid("2.16.840.1.101.3.4.3.23"), &slh_dsa::SHA2_192F),
    row(10, "slhdsa-sha2-256s", "SLH-DSA-SHA2-256s", 5, FIPS_205, Some(0x0915), oid("2.16.840.1.101.3.4.3.24"), &slh_dsa::SHA2_256S),
    row(11, "slhdsa-sha2-256f", "SLH-DSA-SHA2-256f", 5, FIPS_205, Some(0x0916), oid("2.16.840.1.101.3.4.3.25"), &slh_dsa::SHA2_256F),
    row(12, "slhdsa-shake-128s", "SLH-DSA-SHAKE-128s", 1, FIPS_205, Some(0x0917), oid("2.16.840.1.101.3.4.3.26"), &slh_dsa::SHAKE_128S),
    row(13, "slhdsa-shake-128f", "SLH-DSA-SHAKE-128f", 1, FIPS_205, Some(0x0918), oid("2.16.840.1.101.3.4.3.27"), &slh_dsa::SHAKE_128F),
    row(14, "slhdsa-shake-192s", "SLH-DSA-SHAKE-192s", 3, FIPS_205, Some(0x0919), oid("2.16.840.1.101.3.4.3.28"), &slh_dsa::SHAKE_192S),
    row(15, "slhdsa-shake-192f", "SLH-DSA-SHAKE-192f", 3, FIPS_205, Some(0x091A), oid("2.16.840.1.101.3.4.3.29"), &slh_dsa::SHAKE_192F),
    row(16, "slhdsa-shake-256s", "SLH-DSA-SHAKE-256s", 5, FIPS_205, Some(0x091B), oid("2.16.840.1.101.3.4.3.30"), &slh_dsa::SHAKE_256S),
    row(17, "slhdsa-shake-256f", "SLH-DSA-SHAKE-256f", 5, FIPS_205, Some(0x091C), oid("2.16.840.1.101.3.4.3.31"), &slh_dsa::SHAKE_256F),
    row(18, "xmssmt-1", "XMSS^MT-1", 1, XMSS_MT, None, Id::Private, &xmss::LEVEL_1),
    row(19, "xmssmt-3", "XMSS^MT-3", 3, XMSS_MT, None, Id::Private, &xmss::LEVEL_3),
    row(20, "xmssmt-5", "XMSS^MT-5", 5, XMSS_MT, None, Id::Private, &xmss::LEVEL_5),
];

/// A table of the `research` feature: its names in every build, and its rows in builds with it.
macro_rules! research {
    ($table:ident: $adapter_type:ident = [$(($index:literal, $name:literal, $title:literal, $level:literal, $version:literal, $adapter:expr),)*]) => {
        static $table: (&[&str], &[Row<dyn $adapter_type>]) = (
            &[$($name),*],
            &[$(
                #[cfg(feature = "research")]
                row($index, $name, $title, $level, (Status::Superseded, $version), None, Id::Private, $adapter)
            ),*],
        );
    };
}

research! { RESEARCH_KEMS: Kem = [
    (7, "kyber512", "Kyber-512", 1, "round 3", pqclean::kem!(pqcrypto_kyber::kyber512)),
    (8, "kyber768", "Kyber-768", 3, "round 3", pqclean::kem!(pqcrypto_kyber::kyber768)),
    (9, "kyber1024", "Kyber-1024", 5, "round 3", pqclean::kem!(pqcrypto_kyber::kyber1024)),
    (10, "kyber90s512", "Kyber-90s-512", 1, "round 3", pqclean::kem!(pqcrypto_kyber::kyber51290s)),
    (11, "kyber90s768", "Kyber-90s-768", 3, "round 3", pqclean::kem!(pqcrypto_kyber::kyber76890s)),
    (12, "kyber90s1024", "Kyber-90s-1024", 5, "round 3", pqclean::kem!(pqcrypto_kyber::kyber102490s)),
    (13, "lightsaber", "LightSaber", 1, "round 3", pqclean::kem!(pqcrypto_saber::lightsaber)),
    (14, "saber", "Saber", 3, "round 3", pqclean::kem!(pqcrypto_saber::saber)),
    (15, "firesaber", "FireSaber", 5, "round 3", pqclean::kem!(pqcrypto_saber::firesaber)),
    (16, "ntru-hps2048509", "NTRU-HPS-2048-509", 1, "round 3", pqclean::kem!(pqcrypto_ntru::ntruhps2048509)),
    (17, "ntru-hps2048677", "NTRU-HPS-2048-677", 3, "round 3", pqclean::kem!(pqcrypto_ntru::ntruhps2048677)),
    (18, "ntru-hps4096821", "NTRU-HPS-4096-821", 5, "round 3", pqclean::kem!(pqcrypto_ntru::ntruhps4096821)),
    (19, "ntru-hrss701", "NTRU-HRSS-701", 3, "round 3", pqclean::kem!(pqcrypto_ntru::ntruhrss701)),
    (20, "mceliece348864", "Classic McEliece 348864", 1, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece348864)),
    (21, "mceliece348864f", "Classic McEliece 348864f", 1, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece348864f)),
    (22, "mceliece460896", "Classic McEliece 460896", 3, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece460896)),
    (23, "mceliece460896f", "Classic McEliece 460896f", 3, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece460896f)),
    (24, "mceliece6688128", "Classic McEliece 6688128", 5, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece6688128)),
    (25, "mceliece6688128f", "Classic McEliece 6688128f", 5, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece6688128f)),
    (26, "mceliece6960119", "Classic McEliece 6960119", 5, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece6960119, pqclean::check_mceliece_6960119)),
    (27, "mceliece6960119f", "Classic McEliece 6960119f", 5, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece6960119f, pqclean::check_mceliece_6960119)),
    (28, "mceliece8192128", "Classic McEliece 8192128", 5, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece8192128)),
    (29, "mceliece8192128f", "Classic McEliece 8192128f", 5, "round 4", pqclean::kem!(pqcrypto_classicmceliece::mceliece8192128f)),
]}

research! { RESEARCH_SIGNATURES: Signature = [
    (21, "sphincs-haraka-128s", "SPHINCS+-Haraka-128s", 1, "round 3, simple", pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka128ssimple)),
    (22, "sphincs-haraka-128f", "SPHINCS+-Haraka-128f", 1, "round 3, simple", pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka128fsimple)),
    (23, "sphincs-haraka-192s", "SPHINCS+-Haraka-192s", 3, "round 3, simple", pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka192ssimple)),
    (24, "sphincs-haraka-192f", "SPHINCS+-Haraka-192f", 3, "round 3, simple", pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka192fsimple)),
    (25, "sphincs-haraka-256s", "SPHINCS+-Haraka-256s", 5, "round 3, simple", pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka256ssimple)),
    (26, "sphincs-haraka-256f", "SPHINCS+-Haraka-256f", 5, "round 3, simple", pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka256fsimple)),
]}

/// The names that only the `research` feature brings.
pub(super) fn research_names() -> impl Iterator<Item = &'static str> {
    RESEARCH_KEMS.0.iter().chain(RESEARCH_SIGNATURES.0).copied()
}

/// The post-quantum KEMs of this build.
pub(super) fn kems() -> impl Iterator<Item = &'static Row<dyn Kem>> {
    KEMS.iter().chain(RESEARCH_KEMS.1)
}

/// The post-quantum signatures of this build.
pub(super) fn signatures() -> impl Iterator<Item = &'static Row<dyn Signature>> {
    SIGNATURES.iter().chain(RESEARCH_SIGNATURES.1)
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
