//! The paddings and hashes that one RSA or ECDSA key can sign with, and their names in TLS and X.509.

mod pss;

use der::{AnyRef, Encode, asn1::ObjectIdentifier};

use crate::encoding::AlgorithmIdentifier;
pub(crate) use pss::{Pss, PssOnly, RSASSA_PSS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sha {
    Sha256,
    Sha384,
    Sha512,
}

impl Sha {
    const ALL: [Self; 3] = [Self::Sha256, Self::Sha384, Self::Sha512];

    pub(crate) const fn bits(self) -> u16 {
        [256, 384, 512][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variant {
    /// The algorithm's only form, or its usual one: the curve's own hash, or PSS with SHA-256.
    Native,
    Ecdsa(Sha),
    RsaPkcs1(Sha),
    RsaPss(Pss),
}

/// The TLS `SignatureScheme`s of RSA, by hash (RFC 8446, section 4.2.3).
pub(crate) const RSA_PKCS1: [u16; 3] = [0x0401, 0x0501, 0x0601];
pub(crate) const RSA_PSS_RSAE: [u16; 3] = [0x0804, 0x0805, 0x0806];
pub(crate) const RSA_PSS_PSS: [u16; 3] = [0x0809, 0x080A, 0x080B];

const fn named(variant: Variant, dotted: &str) -> (Variant, ObjectIdentifier) {
    (variant, ObjectIdentifier::new_unwrap(dotted))
}

/// The variants that an OID alone names (RFC 5758 and RFC 4055).
pub(crate) const OIDS: [(Variant, ObjectIdentifier); 6] = [
    named(Variant::Ecdsa(Sha::Sha256), "1.2.840.10045.4.3.2"),
    named(Variant::Ecdsa(Sha::Sha384), "1.2.840.10045.4.3.3"),
    named(Variant::Ecdsa(Sha::Sha512), "1.2.840.10045.4.3.4"),
    named(Variant::RsaPkcs1(Sha::Sha256), "1.2.840.113549.1.1.11"),
    named(Variant::RsaPkcs1(Sha::Sha384), "1.2.840.113549.1.1.12"),
    named(Variant::RsaPkcs1(Sha::Sha512), "1.2.840.113549.1.1.13"),
];

impl Variant {
    /// The identifier of a signature in this variant, unless it is that of the key.
    pub(crate) fn x509_id(self) -> Option<Vec<u8>> {
        if let Self::RsaPss(pss) = self {
            return Some(pss.identifier());
        }
        let (_, oid) = OIDS.iter().find(|name| name.0 == self)?;
        let id = AlgorithmIdentifier {
            oid: oid.into(),
            parameters: matches!(self, Self::RsaPkcs1(_)).then_some(AnyRef::NULL),
        };
        id.to_der().ok()
    }
}

/// The schemes under which an RSA key signs handshakes. Its certificate's label chooses the three.
pub(crate) fn rsa_schemes(pss_only: Option<PssOnly>) -> impl Iterator<Item = (u16, Variant)> {
    let numbers = pss_only.map_or(RSA_PSS_RSAE, |_| RSA_PSS_PSS);
    let variants = Sha::ALL.map(|hash| Variant::RsaPss(Pss::usual(hash)));
    let schemes = numbers.into_iter().zip(variants);
    schemes.filter(move |scheme| pss_only.is_none_or(|key| key.allows(scheme.1)))
}
