//! The one table of algorithms. A new algorithm is a row here and an adapter.
//!
//! A row states its code points, and its OID or else the arc that it has in private OIDs. Those are
//! never reused or changed. A post-quantum row lists the numbers of its hybrids by the classical
//! arc, so a new classical row takes the next arc and adds any free number to each list.

use der::asn1::ObjectIdentifier;

use super::{
    Id, KemAlg, KeyAlg, KeyKind, Numbers, Parts, Row, SigAlg, Status,
    Status::{Draft, Standard},
};
#[cfg(not(feature = "research"))]
use crate::adapters::absent::Absent;
#[cfg(feature = "research")]
use crate::adapters::pqclean;
use crate::{
    Kem,
    adapters::{
        SignatureAdapter, ecdh, ecdsa, ed25519, falcon, hqc, ml_dsa, ml_kem, rsa, slh_dsa, xmss,
    },
};

#[expect(clippy::too_many_arguments, reason = "the columns of the table")]
const fn row<A: ?Sized>(
    arc: u8,
    name: &'static str,
    title: &'static str,
    level: u8,
    (status, version): (Status, &'static str),
    numbers: Numbers,
    id: Id,
    adapter: &'static A,
) -> Row<A> {
    Row {
        arc,
        name,
        title,
        level,
        status,
        version,
        numbers,
        id,
        adapter,
        certified: None,
    }
}

impl Row<dyn Kem> {
    const fn certified_as(mut self, adapter: &'static dyn Kem) -> Self {
        self.certified = Some(adapter);
        self
    }
}

/// A KEM's group, its entry in `signature_algorithms`, and the numbers of its hybrids.
const fn kem(own: u16, scheme: u16, hybrids: &'static [u16]) -> Numbers {
    Numbers {
        own,
        scheme,
        hybrids,
    }
}

/// A signature's scheme, and those of its hybrids.
const fn scheme(own: u16, hybrids: &'static [u16]) -> Numbers {
    Numbers {
        own,
        scheme: own,
        hybrids,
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
    row::<dyn Kem>(1, "x25519", "X25519", 1, (Standard, "RFC 7748"), kem(0x001D, 0xFE06, &[]), oid("1.3.101.110"), &ecdh::X25519).certified_as(&ecdh::DHKEM_X25519),
    row::<dyn Kem>(2, "p256", "P-256", 1, SP_800_56A, kem(0x0017, 0xFE07, &[]), P256, &ecdh::P256).certified_as(&ecdh::DHKEM_P256),
    row::<dyn Kem>(3, "p384", "P-384", 3, SP_800_56A, kem(0x0018, 0xFE08, &[]), P384, &ecdh::P384).certified_as(&ecdh::DHKEM_P384),
    row::<dyn Kem>(4, "p521", "P-521", 5, SP_800_56A, kem(0x0019, 0xFE09, &[]), P521, &ecdh::P521).certified_as(&ecdh::DHKEM_P521),
];

#[rustfmt::skip]
pub(super) static KEMS: &[Row<dyn Kem>] = &[
    row(1, "mlkem512", "ML-KEM-512", 1, FIPS_203, kem(0x0200, 0xFE0A, &[0xFE0B, 0xFE0C, 0xFE0D, 0xFE0E]), oid("2.16.840.1.101.3.4.4.1"), &ml_kem::MlKem512),
    row(2, "mlkem768", "ML-KEM-768", 3, FIPS_203, kem(0x0201, 0xFE0F, &[0xFE10, 0xFE11, 0xFE12, 0xFE13]), oid("2.16.840.1.101.3.4.4.2"), &ml_kem::MlKem768),
    row(3, "mlkem1024", "ML-KEM-1024", 5, FIPS_203, kem(0x0202, 0xFE14, &[0xFE15, 0xFE16, 0xFE17, 0xFE18]), oid("2.16.840.1.101.3.4.4.3"), &ml_kem::MlKem1024),
    row(4, "hqc128", "HQC-128", 1, HQC, kem(0xFE19, 0xFE19, &[0xFE1A, 0xFE1B, 0xFE1C, 0xFE1D]), Id::Private, &hqc::HQC_128),
    row(5, "hqc192", "HQC-192", 3, HQC, kem(0xFE1E, 0xFE1E, &[0xFE1F, 0xFE20, 0xFE21, 0xFE22]), Id::Private, &hqc::HQC_192),
    row(6, "hqc256", "HQC-256", 5, HQC, kem(0xFE23, 0xFE23, &[0xFE24, 0xFE25, 0xFE26, 0xFE27]), Id::Private, &hqc::HQC_256),
];

/// The RSA sizes share one arc, as they share their assigned numbers.
#[rustfmt::skip]
pub(super) static CLASSICAL_SIGNATURES: &[Row<dyn SignatureAdapter>] = &[
    row(1, "rsa2048", "RSA-2048", 0, RFC_8017, scheme(0x0804, &[]), Id::Rsa, &rsa::RSA_2048),
    row(1, "rsa3072", "RSA-3072", 1, RFC_8017, scheme(0x0804, &[]), Id::Rsa, &rsa::RSA_3072),
    row(1, "rsa4096", "RSA-4096", 1, RFC_8017, scheme(0x0804, &[]), Id::Rsa, &rsa::RSA_4096),
    row(2, "ecdsa-p256", "ECDSA P-256", 1, FIPS_186, scheme(0x0403, &[]), P256, &ecdsa::P256),
    row(3, "ecdsa-p384", "ECDSA P-384", 3, FIPS_186, scheme(0x0503, &[]), P384, &ecdsa::P384),
    row(4, "ecdsa-p521", "ECDSA P-521", 5, FIPS_186, scheme(0x0603, &[]), P521, &ecdsa::P521),
    row(5, "ed25519", "Ed25519", 1, (Standard, "RFC 8032"), scheme(0x0807, &[]), oid("1.3.101.112"), &ed25519::Ed25519),
];

#[rustfmt::skip]
pub(super) static SIGNATURES: &[Row<dyn SignatureAdapter>] = &[
    row(1, "mldsa44", "ML-DSA-44", 2, FIPS_204, scheme(0x0904, &[0xFF07, 0xFF08, 0xFF09, 0xFF0A, 0xFF0B]), oid("2.16.840.1.101.3.4.3.17"), &ml_dsa::ML_DSA_44),
    row(2, "mldsa65", "ML-DSA-65", 3, FIPS_204, scheme(0x0905, &[0xFF0D, 0xFF0E, 0xFF0F, 0xFF10, 0xFF11]), oid("2.16.840.1.101.3.4.3.18"), &ml_dsa::ML_DSA_65),
    row(3, "mldsa87", "ML-DSA-87", 5, FIPS_204, scheme(0x0906, &[0xFF13, 0xFF14, 0xFF15, 0xFF16, 0xFF17]), oid("2.16.840.1.101.3.4.3.19"), &ml_dsa::ML_DSA_87),
    row(4, "falcon512", "Falcon-512", 1, FALCON, scheme(0xFF18, &[0xFF19, 0xFF1A, 0xFF1B, 0xFF1C, 0xFF1D]), Id::Private, &falcon::FALCON_512),
    row(5, "falcon1024", "Falcon-1024", 5, FALCON, scheme(0xFF1E, &[0xFF1F, 0xFF20, 0xFF21, 0xFF22, 0xFF23]), Id::Private, &falcon::FALCON_1024),
    row(6, "slhdsa-sha2-128s", "SLH-DSA-SHA2-128s", 1, FIPS_205, scheme(0x0911, &[0xFF25, 0xFF26, 0xFF27, 0xFF28, 0xFF29]), oid("2.16.840.1.101.3.4.3.20"), &slh_dsa::SHA2_128S),
    row(7, "slhdsa-sha2-128f", "SLH-DSA-SHA2-128f", 1, FIPS_205, scheme(0x0912, &[0xFF2B, 0xFF2C, 0xFF2D, 0xFF2E, 0xFF2F]), oid("2.16.840.1.101.3.4.3.21"), &slh_dsa::SHA2_128F),
    row(8, "slhdsa-sha2-192s", "SLH-DSA-SHA2-192s", 3, FIPS_205, scheme(0x0913, &[0xFF31, 0xFF32, 0xFF33, 0xFF34, 0xFF35]), oid("2.16.840.1.101.3.4.3.22"), &slh_dsa::SHA2_192S),
    row(9, "slhdsa-sha2-192f", "SLH-DSA-SHA2-192f", 3, FIPS_205, scheme(0x0914, &[0xFF37, 0xFF38, 0xFF39, 0xFF3A, 0xFF3B]), oid("2.16.840.1.101.3.4.3.23"), &slh_dsa::SHA2_192F),
    row(10, "slhdsa-sha2-256s", "SLH-DSA-SHA2-256s", 5, FIPS_205, scheme(0x0915, &[0xFF3D, 0xFF3E, 0xFF3F, 0xFF40, 0xFF41]), oid("2.16.840.1.101.3.4.3.24"), &slh_dsa::SHA2_256S),
    row(11, "slhdsa-sha2-256f", "SLH-DSA-SHA2-256f", 5, FIPS_205, scheme(0x0916, &[0xFF43, 0xFF44, 0xFF45, 0xFF46, 0xFF47]), oid("2.16.840.1.101.3.4.3.25"), &slh_dsa::SHA2_256F),
    row(12, "slhdsa-shake-128s", "SLH-DSA-SHAKE-128s", 1, FIPS_205, scheme(0x0917, &[0xFF49, 0xFF4A, 0xFF4B, 0xFF4C, 0xFF4D]), oid("2.16.840.1.101.3.4.3.26"), &slh_dsa::SHAKE_128S),
    row(13, "slhdsa-shake-128f", "SLH-DSA-SHAKE-128f", 1, FIPS_205, scheme(0x0918, &[0xFF4F, 0xFF50, 0xFF51, 0xFF52, 0xFF53]), oid("2.16.840.1.101.3.4.3.27"), &slh_dsa::SHAKE_128F),
    row(14, "slhdsa-shake-192s", "SLH-DSA-SHAKE-192s", 3, FIPS_205, scheme(0x0919, &[0xFF55, 0xFF56, 0xFF57, 0xFF58, 0xFF59]), oid("2.16.840.1.101.3.4.3.28"), &slh_dsa::SHAKE_192S),
    row(15, "slhdsa-shake-192f", "SLH-DSA-SHAKE-192f", 3, FIPS_205, scheme(0x091A, &[0xFF5B, 0xFF5C, 0xFF5D, 0xFF5E, 0xFF5F]), oid("2.16.840.1.101.3.4.3.29"), &slh_dsa::SHAKE_192F),
    row(16, "slhdsa-shake-256s", "SLH-DSA-SHAKE-256s", 5, FIPS_205, scheme(0x091B, &[0xFF61, 0xFF62, 0xFF63, 0xFF64, 0xFF65]), oid("2.16.840.1.101.3.4.3.30"), &slh_dsa::SHAKE_256S),
    row(17, "slhdsa-shake-256f", "SLH-DSA-SHAKE-256f", 5, FIPS_205, scheme(0x091C, &[0xFF67, 0xFF68, 0xFF69, 0xFF6A, 0xFF6B]), oid("2.16.840.1.101.3.4.3.31"), &slh_dsa::SHAKE_256F),
    row(18, "xmssmt-1", "XMSS^MT-1", 1, XMSS_MT, scheme(0xFF6C, &[0xFF6D, 0xFF6E, 0xFF6F, 0xFF70, 0xFF71]), Id::Private, &xmss::LEVEL_1),
    row(19, "xmssmt-3", "XMSS^MT-3", 3, XMSS_MT, scheme(0xFF72, &[0xFF73, 0xFF74, 0xFF75, 0xFF76, 0xFF77]), Id::Private, &xmss::LEVEL_3),
    row(20, "xmssmt-5", "XMSS^MT-5", 5, XMSS_MT, scheme(0xFF78, &[0xFF79, 0xFF7A, 0xFF7B, 0xFF7C, 0xFF7D]), Id::Private, &xmss::LEVEL_5),
];

/// A table of the `research` feature. Other builds have its rows too, to keep their names and numbers.
macro_rules! research {
    ($table:ident: $adapter_type:ident = [$(($arc:literal, $name:literal, $title:literal, $level:literal, $version:literal, $numbers:expr, $adapter:expr),)*]) => {
        static $table: &[Row<dyn $adapter_type>] = &[$(
            #[cfg(feature = "research")]
            row($arc, $name, $title, $level, (Status::Superseded, $version), $numbers, Id::Private, $adapter),
            #[cfg(not(feature = "research"))]
            row($arc, $name, $title, $level, (Status::Superseded, $version), $numbers, Id::Private, &Absent),
        )*];
    };
}

research! { RESEARCH_KEMS: Kem = [
    (7, "kyber512", "Kyber-512", 1, "round 3", kem(0xFE28, 0xFE28, &[0xFE29, 0xFE2A, 0xFE2B, 0xFE2C]), pqclean::kem!(pqcrypto_kyber::kyber512)),
    (8, "kyber768", "Kyber-768", 3, "round 3", kem(0xFE2D, 0xFE2D, &[0xFE2E, 0xFE2F, 0xFE30, 0xFE31]), pqclean::kem!(pqcrypto_kyber::kyber768)),
    (9, "kyber1024", "Kyber-1024", 5, "round 3", kem(0xFE32, 0xFE32, &[0xFE33, 0xFE34, 0xFE35, 0xFE36]), pqclean::kem!(pqcrypto_kyber::kyber1024)),
    (10, "kyber90s512", "Kyber-90s-512", 1, "round 3", kem(0xFE37, 0xFE37, &[0xFE38, 0xFE39, 0xFE3A, 0xFE3B]), pqclean::kem!(pqcrypto_kyber::kyber51290s)),
    (11, "kyber90s768", "Kyber-90s-768", 3, "round 3", kem(0xFE3C, 0xFE3C, &[0xFE3D, 0xFE3E, 0xFE3F, 0xFE40]), pqclean::kem!(pqcrypto_kyber::kyber76890s)),
    (12, "kyber90s1024", "Kyber-90s-1024", 5, "round 3", kem(0xFE41, 0xFE41, &[0xFE42, 0xFE43, 0xFE44, 0xFE45]), pqclean::kem!(pqcrypto_kyber::kyber102490s)),
    (13, "lightsaber", "LightSaber", 1, "round 3", kem(0xFE46, 0xFE46, &[0xFE47, 0xFE48, 0xFE49, 0xFE4A]), pqclean::kem!(pqcrypto_saber::lightsaber)),
    (14, "saber", "Saber", 3, "round 3", kem(0xFE4B, 0xFE4B, &[0xFE4C, 0xFE4D, 0xFE4E, 0xFE4F]), pqclean::kem!(pqcrypto_saber::saber)),
    (15, "firesaber", "FireSaber", 5, "round 3", kem(0xFE50, 0xFE50, &[0xFE51, 0xFE52, 0xFE53, 0xFE54]), pqclean::kem!(pqcrypto_saber::firesaber)),
    (16, "ntru-hps2048509", "NTRU-HPS-2048-509", 1, "round 3", kem(0xFE55, 0xFE55, &[0xFE56, 0xFE57, 0xFE58, 0xFE59]), pqclean::kem!(pqcrypto_ntru::ntruhps2048509)),
    (17, "ntru-hps2048677", "NTRU-HPS-2048-677", 3, "round 3", kem(0xFE5A, 0xFE5A, &[0xFE5B, 0xFE5C, 0xFE5D, 0xFE5E]), pqclean::kem!(pqcrypto_ntru::ntruhps2048677)),
    (18, "ntru-hps4096821", "NTRU-HPS-4096-821", 5, "round 3", kem(0xFE5F, 0xFE5F, &[0xFE60, 0xFE61, 0xFE62, 0xFE63]), pqclean::kem!(pqcrypto_ntru::ntruhps4096821)),
    (19, "ntru-hrss701", "NTRU-HRSS-701", 3, "round 3", kem(0xFE64, 0xFE64, &[0xFE65, 0xFE66, 0xFE67, 0xFE68]), pqclean::kem!(pqcrypto_ntru::ntruhrss701)),
    (20, "mceliece348864", "Classic McEliece 348864", 1, "round 4", kem(0xFE69, 0xFE69, &[0xFE6A, 0xFE6B, 0xFE6C, 0xFE6D]), pqclean::kem!(pqcrypto_classicmceliece::mceliece348864)),
    (21, "mceliece348864f", "Classic McEliece 348864f", 1, "round 4", kem(0xFE6E, 0xFE6E, &[0xFE6F, 0xFE70, 0xFE71, 0xFE72]), pqclean::kem!(pqcrypto_classicmceliece::mceliece348864f)),
    (22, "mceliece460896", "Classic McEliece 460896", 3, "round 4", kem(0xFE73, 0xFE73, &[0xFE74, 0xFE75, 0xFE76, 0xFE77]), pqclean::kem!(pqcrypto_classicmceliece::mceliece460896)),
    (23, "mceliece460896f", "Classic McEliece 460896f", 3, "round 4", kem(0xFE78, 0xFE78, &[0xFE79, 0xFE7A, 0xFE7B, 0xFE7C]), pqclean::kem!(pqcrypto_classicmceliece::mceliece460896f)),
    (24, "mceliece6688128", "Classic McEliece 6688128", 5, "round 4", kem(0xFE7D, 0xFE7D, &[0xFE7E, 0xFE7F, 0xFE80, 0xFE81]), pqclean::kem!(pqcrypto_classicmceliece::mceliece6688128)),
    (25, "mceliece6688128f", "Classic McEliece 6688128f", 5, "round 4", kem(0xFE82, 0xFE82, &[0xFE83, 0xFE84, 0xFE85, 0xFE86]), pqclean::kem!(pqcrypto_classicmceliece::mceliece6688128f)),
    (26, "mceliece6960119", "Classic McEliece 6960119", 5, "round 4", kem(0xFE87, 0xFE87, &[0xFE88, 0xFE89, 0xFE8A, 0xFE8B]), pqclean::kem!(pqcrypto_classicmceliece::mceliece6960119, pqclean::check_mceliece_6960119)),
    (27, "mceliece6960119f", "Classic McEliece 6960119f", 5, "round 4", kem(0xFE8C, 0xFE8C, &[0xFE8D, 0xFE8E, 0xFE8F, 0xFE90]), pqclean::kem!(pqcrypto_classicmceliece::mceliece6960119f, pqclean::check_mceliece_6960119)),
    (28, "mceliece8192128", "Classic McEliece 8192128", 5, "round 4", kem(0xFE91, 0xFE91, &[0xFE92, 0xFE93, 0xFE94, 0xFE95]), pqclean::kem!(pqcrypto_classicmceliece::mceliece8192128)),
    (29, "mceliece8192128f", "Classic McEliece 8192128f", 5, "round 4", kem(0xFE96, 0xFE96, &[0xFE97, 0xFE98, 0xFE99, 0xFE9A]), pqclean::kem!(pqcrypto_classicmceliece::mceliece8192128f)),
]}

research! { RESEARCH_SIGNATURES: SignatureAdapter = [
    (21, "sphincs-haraka-128s", "SPHINCS+-Haraka-128s", 1, "round 3, simple", scheme(0xFF7E, &[0xFF7F, 0xFF80, 0xFF81, 0xFF82, 0xFF83]), pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka128ssimple)),
    (22, "sphincs-haraka-128f", "SPHINCS+-Haraka-128f", 1, "round 3, simple", scheme(0xFF84, &[0xFF85, 0xFF86, 0xFF87, 0xFF88, 0xFF89]), pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka128fsimple)),
    (23, "sphincs-haraka-192s", "SPHINCS+-Haraka-192s", 3, "round 3, simple", scheme(0xFF8A, &[0xFF8B, 0xFF8C, 0xFF8D, 0xFF8E, 0xFF8F]), pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka192ssimple)),
    (24, "sphincs-haraka-192f", "SPHINCS+-Haraka-192f", 3, "round 3, simple", scheme(0xFF90, &[0xFF91, 0xFF92, 0xFF93, 0xFF94, 0xFF95]), pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka192fsimple)),
    (25, "sphincs-haraka-256s", "SPHINCS+-Haraka-256s", 5, "round 3, simple", scheme(0xFF96, &[0xFF97, 0xFF98, 0xFF99, 0xFF9A, 0xFF9B]), pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka256ssimple)),
    (26, "sphincs-haraka-256f", "SPHINCS+-Haraka-256f", 5, "round 3, simple", scheme(0xFF9C, &[0xFF9D, 0xFF9E, 0xFF9F, 0xFFA0, 0xFFA1]), pqclean::signature!(pqcrypto_sphincsplus::sphincsharaka256fsimple)),
]}

const HAS_RESEARCH: bool = cfg!(feature = "research");

/// The post-quantum KEMs of this build.
pub(super) fn kems() -> impl Iterator<Item = &'static Row<dyn Kem>> {
    KEMS.iter()
        .chain(if HAS_RESEARCH { RESEARCH_KEMS } else { &[] })
}

/// The post-quantum signatures of this build.
pub(super) fn signatures() -> impl Iterator<Item = &'static Row<dyn SignatureAdapter>> {
    SIGNATURES.iter().chain(if HAS_RESEARCH {
        RESEARCH_SIGNATURES
    } else {
        &[]
    })
}

/// The `research` algorithms that this build lacks, and their hybrids. They cannot be used.
pub(crate) fn absent() -> impl Iterator<Item = KeyAlg> {
    let kems = RESEARCH_KEMS.iter().flat_map(kem_and_hybrids);
    let signatures = RESEARCH_SIGNATURES.iter().flat_map(signature_and_hybrids);
    kems.chain(signatures).filter(|_| !HAS_RESEARCH)
}

/// The post-quantum KEM of `row`, then its hybrids.
pub(crate) fn kem_and_hybrids(row: &'static Row<dyn Kem>) -> impl Iterator<Item = KeyAlg> {
    Parts::alone_and_paired(CURVES, row).map(|parts| KemAlg { parts }.into())
}

/// The post-quantum signature of `row`, then its hybrids.
pub(crate) fn signature_and_hybrids(
    row: &'static Row<dyn SignatureAdapter>,
) -> impl Iterator<Item = KeyAlg> {
    Parts::alone_and_paired(CLASSICAL_SIGNATURES, row).map(|parts| SigAlg { parts }.into())
}

/// The arc of each classical algorithm of a `kind`, and what it is called in the name of a hybrid.
pub(crate) fn partners(kind: KeyKind) -> Vec<(u8, &'static str)> {
    match kind {
        KeyKind::Kem => CURVES.iter().map(Row::as_partner).collect(),
        KeyKind::Signature => CLASSICAL_SIGNATURES.iter().map(Row::as_partner).collect(),
    }
}

/// A pair that has an assigned TLS group.
pub(crate) struct StandardGroup {
    /// The post-quantum and the classical arc.
    pub(super) arcs: (u8, u8),
    pub(super) title: &'static str,
    pub(super) code_point: u16,
    pub(crate) curve_first: bool,
}

#[rustfmt::skip]
pub(super) static STANDARD_GROUPS: &[StandardGroup] = &[
    StandardGroup { arcs: (2, 1), title: "X25519MLKEM768", code_point: 0x11EC, curve_first: false },
    StandardGroup { arcs: (2, 2), title: "SecP256r1MLKEM768", code_point: 0x11EB, curve_first: true },
    StandardGroup { arcs: (3, 3), title: "SecP384r1MLKEM1024", code_point: 0x11ED, curve_first: true },
];
