//! RSA with PSS and PKCS#1 v1.5 padding, from `aws-lc-rs`.

use aws_lc_rs::{
    encoding::AsDer,
    rand::SystemRandom,
    rsa::KeySize,
    signature::{self as lc, KeyPair, RsaKeyPair, RsaPssSaltLength, VerificationAlgorithm},
};
use der::{AnyRef, Decode, Sequence, asn1::UintRef};
use zeroize::Zeroizing;

use super::{
    EXPORT, KEY_GENERATION, MALFORMED_PUBLIC_KEY, PrivateBytes, SIGNING, SignatureAdapter,
    SignerAdapter, VerifierAdapter,
    aws_lc::{self, LazyVerifier},
    verdict,
};
use crate::{
    Error,
    encoding::PrivateKeyInfo,
    error::check_length,
    variant::{Pss, Sha, Variant},
};

pub(crate) struct Rsa(KeySize);

pub(crate) static RSA_2048: Rsa = Rsa(KeySize::Rsa2048);
pub(crate) static RSA_3072: Rsa = Rsa(KeySize::Rsa3072);
pub(crate) static RSA_4096: Rsa = Rsa(KeySize::Rsa4096);

/// `RSAPublicKey` (RFC 8017).
#[derive(Sequence)]
pub(super) struct PublicNumbers<'a> {
    pub(super) modulus: UintRef<'a>,
    pub(super) exponent: UintRef<'a>,
}

impl<'a> PublicNumbers<'a> {
    pub(super) fn parse(der: &'a [u8]) -> Result<Self, Error> {
        Self::from_der(der)
            .map_err(|_| MALFORMED_PUBLIC_KEY)?
            .supported()
    }

    /// Refuses the keys with which the library would call every signature wrong.
    fn supported(self) -> Result<Self, Error> {
        let what = match bits(self.modulus) {
            ..2048 => "of under 2048 bits",
            8193.. => "of over 8192 bits",
            _ if bits(self.exponent) > 33 => "with an exponent of over 33 bits",
            _ => return Ok(self),
        };
        Err(Error::UnsupportedAlgorithm(format!("RSA {what}")))
    }
}

fn bits(number: UintRef<'_>) -> usize {
    let bytes = number.as_bytes();
    8 * bytes.len() - bytes.first().map_or(0, |top| top.leading_zeros() as usize)
}

/// Checks that `public_key` is an `RSAPublicKey` of a supported size.
pub(crate) fn check_size(public_key: &[u8]) -> Result<(), Error> {
    PublicNumbers::parse(public_key).map(drop)
}

impl Rsa {
    /// Checks that `public_key` is an `RSAPublicKey` of just this size.
    pub(super) fn check_modulus(&self, public_key: &[u8]) -> Result<(), Error> {
        let modulus = PublicNumbers::parse(public_key)?.modulus;
        check_length("RSA modulus", modulus.as_bytes(), self.0.len())
    }
}

type Padding = (
    &'static lc::RsaSignatureEncoding,
    &'static lc::RsaParameters,
);

/// The library's padding for `variant`. For PSS it has the usual salt.
fn padding(variant: Variant) -> Option<Padding> {
    use {Sha::*, Variant::*};
    Some(match variant {
        Native => (&lc::RSA_PSS_SHA256, &lc::RSA_PSS_2048_8192_SHA256),
        RsaPss(Pss { hash, .. }) => match hash {
            Sha256 => (&lc::RSA_PSS_SHA256, &lc::RSA_PSS_2048_8192_SHA256),
            Sha384 => (&lc::RSA_PSS_SHA384, &lc::RSA_PSS_2048_8192_SHA384),
            Sha512 => (&lc::RSA_PSS_SHA512, &lc::RSA_PSS_2048_8192_SHA512),
        },
        RsaPkcs1(Sha256) => (&lc::RSA_PKCS1_SHA256, &lc::RSA_PKCS1_2048_8192_SHA256),
        RsaPkcs1(Sha384) => (&lc::RSA_PKCS1_SHA384, &lc::RSA_PKCS1_2048_8192_SHA384),
        RsaPkcs1(Sha512) => (&lc::RSA_PKCS1_SHA512, &lc::RSA_PKCS1_2048_8192_SHA512),
        Ecdsa(_) => return None,
    })
}

struct RsaVerifier {
    key: Vec<u8>,
    /// For the paddings that the library has as constants, with which a key can stay parsed.
    usual: Box<dyn VerifierAdapter>,
}

impl VerifierAdapter for RsaVerifier {
    fn verify(&self, variant: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        match (variant, padding(variant)) {
            (Variant::RsaPss(pss), Some((_, usual))) if pss != Pss::usual(pss.hash) => {
                let salted =
                    usual.copy_with_pss_salt_length(RsaPssSaltLength::Custom(pss.salt_len));
                verdict(salted.verify_sig(&self.key, message, signature).is_ok())
            }
            _ => self.usual.verify(variant, message, signature),
        }
    }
}

impl SignatureAdapter for Rsa {
    fn public_key_len(&self) -> usize {
        // The DER of `RSAPublicKey` around the modulus, with the exponent 65537.
        self.0.len() + 14
    }

    fn signature_len(&self) -> usize {
        self.0.len()
    }

    fn backend(&self) -> String {
        aws_lc::big_number_backend()
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        Ok(Box::new(
            RsaKeyPair::generate(self.0).map_err(|_| KEY_GENERATION)?,
        ))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let fields = Vec::<AnyRef<'_>>::from_der(der).unwrap_or_default();
        let number = |at: usize| fields.get(at)?.decode_as::<UintRef<'_>>().ok();
        if let Some((modulus, exponent)) = number(1).zip(number(2)) {
            PublicNumbers { modulus, exponent }.supported()?;
        }
        // RFC 8017, appendix A.1.2.
        if number(0).is_some_and(|version| version.as_bytes() == [1]) {
            return Err(Error::UnsupportedAlgorithm(
                "RSA with more than two primes".into(),
            ));
        }
        let refused = Error::InvalidPrivateKey("it is malformed, or not of 2048 to 8192 bits");
        Ok(Box::new(RsaKeyPair::from_der(der).map_err(|_| refused)?))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        let select = |variant| padding(variant).map(|padding| padding.1 as aws_lc::Algorithm);
        Ok(Box::new(RsaVerifier {
            key: key.to_vec(),
            usual: LazyVerifier::boxed(key, select),
        }))
    }

    fn certificate_variant(&self) -> Variant {
        Variant::RsaPkcs1(Sha::Sha256)
    }
}

impl SignerAdapter for RsaKeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        let pkcs8 = self.as_der().map_err(|_| EXPORT)?;
        Ok(Zeroizing::new(
            PrivateKeyInfo::parse(pkcs8.as_ref())?.private_key.to_vec(),
        ))
    }

    fn sign(&self, variant: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        let (encoding, _) = padding(variant).ok_or(SIGNING)?;
        let salt_len = match variant {
            Variant::RsaPss(pss) => RsaPssSaltLength::Custom(pss.salt_len),
            _ => RsaPssSaltLength::Digest,
        };
        let mut signature = vec![0; self.public_modulus_len()];
        RsaKeyPair::sign(
            self,
            &encoding.copy_with_pss_salt_length(salt_len),
            &SystemRandom::new(),
            message,
            &mut signature,
        )
        .map_err(|_| SIGNING)?;
        Ok(signature)
    }
}
