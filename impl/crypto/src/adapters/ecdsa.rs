//! ECDSA over the NIST curves, from `aws-lc-rs`.

use aws_lc_rs::{
    encoding::AsDer,
    rand::SystemRandom,
    signature::{self as lc, EcdsaKeyPair, KeyPair},
};
use zeroize::Zeroizing;

use super::{
    EXPORT, KEY_GENERATION, MALFORMED_KEY, PrivateBytes, SIGNING, SignatureAdapter, SignerAdapter,
    VerifierAdapter,
    aws_lc::{self, Algorithm, LazyVerifier},
};
use crate::{
    Error,
    variant::{Sha, Variant},
};

pub(crate) struct Ecdsa {
    point_len: usize,
    signature_len: usize,
    hash: Sha,
    signing: &'static lc::EcdsaSigningAlgorithm,
    /// By hash: TLS ties it to the curve, but X.509 does not.
    verification: [Algorithm; 3],
}

pub(crate) static P256: Ecdsa = Ecdsa {
    point_len: 65,
    signature_len: 72,
    hash: Sha::Sha256,
    signing: &lc::ECDSA_P256_SHA256_ASN1_SIGNING,
    verification: [
        &lc::ECDSA_P256_SHA256_ASN1,
        &lc::ECDSA_P256_SHA384_ASN1,
        &lc::ECDSA_P256_SHA512_ASN1,
    ],
};

pub(crate) static P384: Ecdsa = Ecdsa {
    point_len: 97,
    signature_len: 104,
    hash: Sha::Sha384,
    signing: &lc::ECDSA_P384_SHA384_ASN1_SIGNING,
    verification: [
        &lc::ECDSA_P384_SHA256_ASN1,
        &lc::ECDSA_P384_SHA384_ASN1,
        &lc::ECDSA_P384_SHA512_ASN1,
    ],
};

pub(crate) static P521: Ecdsa = Ecdsa {
    point_len: 133,
    signature_len: 139,
    hash: Sha::Sha512,
    signing: &lc::ECDSA_P521_SHA512_ASN1_SIGNING,
    verification: [
        &lc::ECDSA_P521_SHA256_ASN1,
        &lc::ECDSA_P521_SHA384_ASN1,
        &lc::ECDSA_P521_SHA512_ASN1,
    ],
};

/// The uncompressed form of a compressed `point` (SEC 1, section 2.3.3) on the NIST curve whose
/// uncompressed points have `point_len` bytes. `None` if it is anything else.
pub(crate) fn decompress(point: &[u8], point_len: usize) -> Option<Result<Vec<u8>, Error>> {
    let curve = [&P256, &P384, &P521]
        .into_iter()
        .find(|curve| curve.point_len == point_len)?;
    // RFC 5480 forbids it, in section 2.2.
    if matches!(point, [6 | 7, ..] if point.len() == point_len) {
        return Some(Err(Error::UnsupportedAlgorithm(
            "EC with a point in hybrid form".into(),
        )));
    }
    if !matches!(point, [2 | 3, x @ ..] if x.len() == point_len / 2) {
        return None;
    }
    // The library writes a `SubjectPublicKeyInfo`, which ends with the uncompressed point.
    let spki = lc::ParsedPublicKey::new(curve.verification[0], point)
        .ok()
        .and_then(|key| key.as_der().ok());
    let point = spki.map(|spki| spki.as_ref()[spki.as_ref().len() - point_len..].to_vec());
    Some(point.ok_or(Error::InvalidPublicKey("the point is not on the curve")))
}

impl SignatureAdapter for Ecdsa {
    fn public_key_len(&self) -> usize {
        self.point_len
    }

    fn signature_len(&self) -> usize {
        self.signature_len
    }

    fn backend(&self) -> String {
        aws_lc::big_number_backend()
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        Ok(Box::new(
            EcdsaKeyPair::generate(self.signing).map_err(|_| KEY_GENERATION)?,
        ))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let key = EcdsaKeyPair::from_private_key_der(self.signing, der);
        Ok(Box::new(key.map_err(|_| MALFORMED_KEY)?))
    }

    fn load_public(&self, point: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        aws_lc::check_uncompressed(point, self.point_len)?;
        let (verification, own_hash) = (self.verification, self.hash);
        Ok(LazyVerifier::boxed(point, move |variant| match variant {
            Variant::Native => Some(verification[own_hash as usize]),
            Variant::Ecdsa(hash) => Some(verification[hash as usize]),
            _ => None,
        }))
    }

    fn certificate_variant(&self) -> Variant {
        Variant::Ecdsa(self.hash)
    }
}

impl SignerAdapter for EcdsaKeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        let der = self.private_key().as_der().map_err(|_| EXPORT)?;
        Ok(Zeroizing::new(der.as_ref().to_vec()))
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature = EcdsaKeyPair::sign(self, &SystemRandom::new(), message);
        Ok(signature.map_err(|_| SIGNING)?.as_ref().to_vec())
    }
}
