//! The paddings and hashes that one RSA or ECDSA key can sign with, and their names in TLS and X.509.

use crate::{Error, KeyAlg, KeyKind, SigAlg, algorithm::AlgorithmIdentifier};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sha {
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variant {
    /// The algorithm's only form, or its usual one: the curve's own hash, or PSS with SHA-256.
    Native,
    Ecdsa(Sha),
    RsaPkcs1(Sha),
    RsaPss(Sha),
}

/// `ecdsa-with-SHA*` (RFC 5758).
const fn ecdsa(last_arc: u8) -> [u8; 12] {
    [0x30, 10, 6, 8, 0x2a, 0x86, 0x48, 0xce, 0x3d, 4, 3, last_arc]
}

/// `sha*WithRSAEncryption` (RFC 4055).
const fn pkcs1(last_arc: u8) -> [u8; 15] {
    [
        0x30, 13, 6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, last_arc, 5, 0,
    ]
}

/// `id-RSASSA-PSS` (RFC 4055) with one hash for message and mask, and a salt of its length.
#[rustfmt::skip]
const fn pss(hash_arc: u8, salt_len: u8) -> [u8; 67] {
    [
        0x30, 65, 6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, 10, 0x30, 52,
        0xa0, 15, 0x30, 13, 6, 9, 0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, hash_arc, 5, 0,
        0xa1, 28, 0x30, 26, 6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, 8,
        0x30, 13, 6, 9, 0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, hash_arc, 5, 0,
        0xa2, 3, 2, 1, salt_len,
    ]
}

/// Each variant's DER `AlgorithmIdentifier` and TLS `SignatureScheme`.
const NAMES: [(Variant, &[u8], u16); 9] = [
    (Variant::Ecdsa(Sha::Sha256), &ecdsa(2), 0x0403),
    (Variant::Ecdsa(Sha::Sha384), &ecdsa(3), 0x0503),
    (Variant::Ecdsa(Sha::Sha512), &ecdsa(4), 0x0603),
    (Variant::RsaPkcs1(Sha::Sha256), &pkcs1(11), 0x0401),
    (Variant::RsaPkcs1(Sha::Sha384), &pkcs1(12), 0x0501),
    (Variant::RsaPkcs1(Sha::Sha512), &pkcs1(13), 0x0601),
    (Variant::RsaPss(Sha::Sha256), &pss(1, 32), 0x0804),
    (Variant::RsaPss(Sha::Sha384), &pss(2, 48), 0x0805),
    (Variant::RsaPss(Sha::Sha512), &pss(3, 64), 0x0806),
];

impl Variant {
    /// The identifier of a signature in this variant, unless it is that of the key.
    pub(crate) fn x509_id(self) -> Option<&'static [u8]> {
        NAMES.iter().find(|name| name.0 == self).map(|name| name.1)
    }

    /// How a key of `alg` makes a certificate signature that is labelled `id`.
    pub(crate) fn from_x509(alg: SigAlg, id: &[u8]) -> Result<Self, Error> {
        let mismatch = Error::WrongKey("the signature's algorithm is not that of the issuer's key");
        if let Some(name) = NAMES.iter().find(|name| name.1 == id) {
            return if alg.certificate_variant() == Self::Native {
                Err(mismatch)
            } else {
                Ok(name.0)
            };
        }
        match KeyAlg::from_identifier(id, KeyKind::Signature)? {
            KeyAlg::Signature(named) if named.certificate_variant() != Self::Native => {
                Err(AlgorithmIdentifier::unsupported(id))
            }
            KeyAlg::Signature(named) if named.code_point() == alg.code_point() => Ok(Self::Native),
            _ => Err(mismatch),
        }
    }

    /// How a key of `alg` makes a handshake signature that is labelled `scheme`.
    pub(crate) fn from_tls(alg: SigAlg, scheme: u16) -> Result<Self, Error> {
        if !KeyAlg::Signature(alg).schemes().any(|own| own == scheme) {
            return Err(Error::WrongKey(
                "the signature scheme is not that of the key",
            ));
        }
        Ok(NAMES
            .iter()
            .find(|name| name.2 == scheme)
            .map_or(Self::Native, |name| name.0))
    }
}

impl SigAlg {
    /// The entries of `signature_algorithms_cert` of which a peer must list one to verify this
    /// certificate `signature`, labelled with the DER `AlgorithmIdentifier` `id`. There is none for
    /// an algorithm that this build lacks.
    pub fn schemes_that_verify(id: &[u8], signature: &[u8]) -> Vec<u16> {
        match NAMES.iter().find(|name| name.1 == id) {
            // TLS names the issuer's curve, which shows only in the signature's length.
            Some((Variant::Ecdsa(_), ..)) => Self::all()
                .filter(|alg| matches!(alg.certificate_variant(), Variant::Ecdsa(_)))
                .find(|alg| signature.len() <= alg.signature_len())
                .map(Self::code_point)
                .into_iter()
                .collect(),
            Some(&(.., scheme)) => vec![scheme],
            None => match KeyAlg::from_identifier(id, KeyKind::Signature) {
                Ok(KeyAlg::Signature(alg)) => vec![alg.code_point()],
                _ => Vec::new(),
            },
        }
    }

    /// Names, for people, the certificate signature that this DER `AlgorithmIdentifier` labels.
    pub fn describe_certificate_signature(id: &[u8]) -> String {
        let bits = |hash: Sha| [256, 384, 512][hash as usize];
        match NAMES.iter().find(|name| name.1 == id).map(|name| name.0) {
            Some(Variant::Ecdsa(hash)) => format!("ECDSA with SHA-{}", bits(hash)),
            Some(Variant::RsaPkcs1(hash)) => format!("RSA PKCS#1 with SHA-{}", bits(hash)),
            Some(Variant::RsaPss(hash)) => format!("RSA-PSS with SHA-{}", bits(hash)),
            _ => KeyAlg::from_identifier(id, KeyKind::Signature).map_or_else(
                |unsupported| unsupported.to_string(),
                |alg| alg.title().replace("RSA-2048", "RSA"),
            ),
        }
    }
}
