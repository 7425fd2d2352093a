//! The table of composites: each pair of the two LAMPS drafts whose classical half kemlab has.
//!
//! A row begins with the last arc of its OID. No TLS code point is assigned, so each has one for
//! private use, which is never reused or changed.

use aws_lc_rs::digest::{SHA256, SHA512};
use der::asn1::ObjectIdentifier;

use super::{
    Id, Numbers, Row, Status,
    row::Composite,
    table::{CLASSICAL_SIGNATURES, CURVES, KEMS, SIGNATURES},
};
use crate::{
    Kem,
    adapters::{
        SignatureAdapter,
        composite::{CompositeKem, CompositeSignature, Form},
        ml_dsa::{ML_DSA_44, ML_DSA_65, ML_DSA_87, MlDsa},
        rsa::{RSA_2048, RSA_3072, RSA_4096, Rsa},
        rsa_oaep::RsaOaep,
    },
    variant::{
        Pss,
        Sha::{Sha256, Sha384},
        Variant::{self, Native, RsaPkcs1, RsaPss},
    },
};

type SignatureRow = &'static Row<dyn SignatureAdapter>;
type KemRow = &'static Row<dyn Kem>;

/// A classical half: the row that it has on its own, its adapter, and the form of its private key.
struct Half<A: ?Sized + 'static>(Option<&'static Row<A>>, &'static A, Form);

const fn curve<A: ?Sized>(row: &'static Row<A>) -> Half<A> {
    let form = match row.id {
        Id::Curve(curve) => Form::Curve(curve),
        _ => Form::Bare,
    };
    Half(Some(row), row.adapter, form)
}

const fn rsa(row: SignatureRow, size: &'static Rsa) -> Half<dyn SignatureAdapter> {
    Half(Some(row), size, Form::Rsa(size))
}

const fn oaep(adapter: &'static RsaOaep) -> Half<dyn Kem> {
    Half(None, adapter, Form::Rsa(adapter.0))
}

static MLDSA44: (SignatureRow, &MlDsa) = (&SIGNATURES[0], &ML_DSA_44);
static MLDSA65: (SignatureRow, &MlDsa) = (&SIGNATURES[1], &ML_DSA_65);
static MLDSA87: (SignatureRow, &MlDsa) = (&SIGNATURES[2], &ML_DSA_87);
static RSA2048: Half<dyn SignatureAdapter> = rsa(&CLASSICAL_SIGNATURES[0], &RSA_2048);
static RSA3072: Half<dyn SignatureAdapter> = rsa(&CLASSICAL_SIGNATURES[1], &RSA_3072);
static RSA4096: Half<dyn SignatureAdapter> = rsa(&CLASSICAL_SIGNATURES[2], &RSA_4096);
static ECDSA_P256: Half<dyn SignatureAdapter> = curve(&CLASSICAL_SIGNATURES[3]);
static ECDSA_P384: Half<dyn SignatureAdapter> = curve(&CLASSICAL_SIGNATURES[4]);
static ECDSA_P521: Half<dyn SignatureAdapter> = curve(&CLASSICAL_SIGNATURES[5]);
static ED25519: Half<dyn SignatureAdapter> = curve(&CLASSICAL_SIGNATURES[6]);
const PSS_SHA256: Variant = RsaPss(Pss::usual(Sha256));
const PSS_SHA384: Variant = RsaPss(Pss::usual(Sha384));

static MLKEM768: KemRow = &KEMS[1];
static MLKEM1024: KemRow = &KEMS[2];
static OAEP2048: Half<dyn Kem> = oaep(&RsaOaep(&RSA_2048));
static OAEP3072: Half<dyn Kem> = oaep(&RsaOaep(&RSA_3072));
static OAEP4096: Half<dyn Kem> = oaep(&RsaOaep(&RSA_4096));
static X25519: Half<dyn Kem> = curve(&CURVES[0]);
static P256: Half<dyn Kem> = curve(&CURVES[1]);
static P384: Half<dyn Kem> = curve(&CURVES[2]);
static P521: Half<dyn Kem> = curve(&CURVES[3]);

/// Macros, since a `const fn` cannot give an adapter that it makes a static lifetime.
macro_rules! composite {
    ($arc:literal, $name:literal, $number:literal, $version:literal, $pq:expr, $half:ident, $adapter:expr) => {
        Composite {
            row: Row {
                arc: 0,
                name: $name,
                title: $name,
                level: $pq.level,
                status: Status::Draft,
                version: $version,
                numbers: Numbers {
                    own: $number,
                    scheme: $number,
                    hybrids: &[],
                },
                id: Id::Oid(ObjectIdentifier::new_unwrap(concat!(
                    "1.3.6.1.5.5.7.6.",
                    $arc
                ))),
                adapter: &$adapter,
                certified: None,
            },
            pq: $pq,
            classical: $half.0,
        }
    };
}

macro_rules! signatures {
    ($(($arc:literal, $name:literal, $number:literal, $pq:ident, $half:ident, $variant:expr, $pre_hash:ident),)*) => {
        &[$(composite!($arc, $name, $number, "draft-ietf-lamps-pq-composite-sigs-19", $pq.0, $half, CompositeSignature {
            label: concat!("COMPSIG-", $name).as_bytes(),
            pre_hash: &$pre_hash,
            pq: $pq.1,
            classical: $half.1,
            variant: $variant,
            form: $half.2,
        }),)*]
    };
}

macro_rules! kems {
    ($(($arc:literal, $name:literal, $number:literal, $pq:ident, $half:ident, $label:literal),)*) => {
        &[$(composite!($arc, $name, $number, "draft-ietf-lamps-pq-composite-kem-17", $pq, $half, CompositeKem {
            label: $label,
            pq: $pq.adapter,
            classical: $half.1,
            form: $half.2,
        }),)*]
    };
}

pub(super) static COMPOSITE_SIGNATURES: &[Composite<dyn SignatureAdapter>] = signatures! {
    (37, "MLDSA44-RSA2048-PSS-SHA256", 0xFFA2, MLDSA44, RSA2048, PSS_SHA256, SHA256),
    (38, "MLDSA44-RSA2048-PKCS15-SHA256", 0xFFA3, MLDSA44, RSA2048, RsaPkcs1(Sha256), SHA256),
    (39, "MLDSA44-Ed25519-SHA512", 0xFFA4, MLDSA44, ED25519, Native, SHA512),
    (40, "MLDSA44-ECDSA-P256-SHA256", 0xFFA5, MLDSA44, ECDSA_P256, Native, SHA256),
    (41, "MLDSA65-RSA3072-PSS-SHA512", 0xFFA6, MLDSA65, RSA3072, PSS_SHA256, SHA512),
    (42, "MLDSA65-RSA3072-PKCS15-SHA512", 0xFFA7, MLDSA65, RSA3072, RsaPkcs1(Sha256), SHA512),
    (43, "MLDSA65-RSA4096-PSS-SHA512", 0xFFA8, MLDSA65, RSA4096, PSS_SHA384, SHA512),
    (44, "MLDSA65-RSA4096-PKCS15-SHA512", 0xFFA9, MLDSA65, RSA4096, RsaPkcs1(Sha384), SHA512),
    (45, "MLDSA65-ECDSA-P256-SHA512", 0xFFAA, MLDSA65, ECDSA_P256, Native, SHA512),
    (46, "MLDSA65-ECDSA-P384-SHA512", 0xFFAB, MLDSA65, ECDSA_P384, Native, SHA512),
    (48, "MLDSA65-Ed25519-SHA512", 0xFFAD, MLDSA65, ED25519, Native, SHA512),
    (49, "MLDSA87-ECDSA-P384-SHA512", 0xFFAE, MLDSA87, ECDSA_P384, Native, SHA512),
    (52, "MLDSA87-RSA3072-PSS-SHA512", 0xFFB1, MLDSA87, RSA3072, PSS_SHA256, SHA512),
    (53, "MLDSA87-RSA4096-PSS-SHA512", 0xFFB2, MLDSA87, RSA4096, PSS_SHA384, SHA512),
    (54, "MLDSA87-ECDSA-P521-SHA512", 0xFFB3, MLDSA87, ECDSA_P521, Native, SHA512),
};

pub(super) static COMPOSITE_KEMS: &[Composite<dyn Kem>] = kems! {
    (55, "MLKEM768-RSA2048-SHA3-256", 0xFE9B, MLKEM768, OAEP2048, b"MLKEM768-RSAOAEP2048"),
    (56, "MLKEM768-RSA3072-SHA3-256", 0xFE9C, MLKEM768, OAEP3072, b"MLKEM768-RSAOAEP3072"),
    (57, "MLKEM768-RSA4096-SHA3-256", 0xFE9D, MLKEM768, OAEP4096, b"MLKEM768-RSAOAEP4096"),
    // X-Wing's label.
    (58, "MLKEM768-X25519-SHA3-256", 0xFE9E, MLKEM768, X25519, br"\.//^\"),
    (59, "MLKEM768-ECDH-P256-SHA3-256", 0xFE9F, MLKEM768, P256, b"MLKEM768-P256"),
    (60, "MLKEM768-ECDH-P384-SHA3-256", 0xFEA0, MLKEM768, P384, b"MLKEM768-P384"),
    (62, "MLKEM1024-RSA3072-SHA3-256", 0xFEA2, MLKEM1024, OAEP3072, b"MLKEM1024-RSAOAEP3072"),
    (63, "MLKEM1024-ECDH-P384-SHA3-256", 0xFEA3, MLKEM1024, P384, b"MLKEM1024-P384"),
    (66, "MLKEM1024-ECDH-P521-SHA3-256", 0xFEA6, MLKEM1024, P521, b"MLKEM1024-P521"),
};
