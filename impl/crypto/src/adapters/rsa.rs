//! RSA with PSS and PKCS#1 v1.5 padding, from `aws-lc-rs`.

use aws_lc_rs::{
    encoding::AsDer,
    rand::SystemRandom,
    rsa::KeySize,
    signature::{self as lc, KeyPair, RsaKeyPair},
};
use zeroize::Zeroizing;

use super::{
    EXPORT, KEY_GENERATION, PrivateBytes, SIGNING, Signature, Signer, Verifier,
    aws_lc::{self, LazyVerifier},
};
use crate::{
    Error,
    private_key::PrivateKeyInfo,
    scheme::{Sha, Variant},
};

pub(crate) struct Rsa(KeySize);

pub(crate) static RSA_2048: Rsa = Rsa(KeySize::Rsa2048);
pub(crate) static RSA_3072: Rsa = Rsa(KeySize::Rsa3072);
pub(crate) static RSA_4096: Rsa = Rsa(KeySize::Rsa4096);

type Padding = (&'static dyn lc::RsaEncoding, aws_lc::Algorithm);

fn padding(variant: Variant) -> Option<Padding> {
    use {Sha::*, Variant::*};
    Some(match variant {
        Native | RsaPss(Sha256) => (&lc::RSA_PSS_SHA256, &lc::RSA_PSS_2048_8192_SHA256),
        RsaPss(Sha384) => (&lc::RSA_PSS_SHA384, &lc::RSA_PSS_2048_8192_SHA384),
        RsaPss(Sha512) => (&lc::RSA_PSS_SHA512, &lc::RSA_PSS_2048_8192_SHA512),
        RsaPkcs1(Sha256) => (&lc::RSA_PKCS1_SHA256, &lc::RSA_PKCS1_2048_8192_SHA256),
        RsaPkcs1(Sha384) => (&lc::RSA_PKCS1_SHA384, &lc::RSA_PKCS1_2048_8192_SHA384),
        RsaPkcs1(Sha512) => (&lc::RSA_PKCS1_SHA512, &lc::RSA_PKCS1_2048_8192_SHA512),
        Ecdsa(_) => return None,
    })
}

impl Signature for Rsa {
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

    fn generate(&self) -> Result<Box<dyn Signer>, Error> {
        Ok(Box::new(
            RsaKeyPair::generate(self.0).map_err(|_| KEY_GENERATION)?,
        ))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn Signer>, Error> {
        let refused = Error::InvalidPrivateKey("it is malformed, or not of 2048 to 8192 bits");
        Ok(Box::new(RsaKeyPair::from_der(der).map_err(|_| refused)?))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn Verifier>, Error> {
        Ok(LazyVerifier::boxed(key, |variant| {
            padding(variant).map(|padding| padding.1)
        }))
    }

    fn certificate_variant(&self) -> Variant {
        Variant::RsaPkcs1(Sha::Sha256)
    }
}

impl Signer for RsaKeyPair {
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
        let mut signature = vec![0; self.public_modulus_len()];
        RsaKeyPair::sign(
            self,
            encoding,
            &SystemRandom::new(),
            message,
            &mut signature,
        )
        .map_err(|_| SIGNING)?;
        Ok(signature)
    }
}
