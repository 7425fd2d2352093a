//! Ed25519, from `aws-lc-rs`.

use aws_lc_rs::{
    encoding::AsBigEndian,
    signature::{ED25519, Ed25519KeyPair, KeyPair},
};

use super::{
    EXPORT, KEY_GENERATION, MALFORMED_KEY, PrivateBytes, SIGNING, SignatureAdapter, SignerAdapter,
    VerifierAdapter,
    aws_lc::{self, LazyVerifier},
    key_encoding,
};
use crate::{Error, error::check_length, variant::Variant};

pub(crate) struct Ed25519;

impl SignatureAdapter for Ed25519 {
    fn public_key_len(&self) -> usize {
        32
    }

    fn signature_len(&self) -> usize {
        64
    }

    fn backend(&self) -> String {
        aws_lc::big_number_backend()
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        Ok(Box::new(
            Ed25519KeyPair::generate().map_err(|_| KEY_GENERATION)?,
        ))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let seed = key_encoding::unwrap_octets(der)?;
        check_length("Ed25519 seed", seed, 32)?;
        Ok(Box::new(
            Ed25519KeyPair::from_seed_unchecked(seed).map_err(|_| MALFORMED_KEY)?,
        ))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        check_length("public key", key, self.public_key_len())?;
        Ok(LazyVerifier::boxed(key, |_| Some(&ED25519)))
    }
}

impl SignerAdapter for Ed25519KeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        let seed = self
            .seed()
            .and_then(|seed| seed.as_be_bytes())
            .map_err(|_| EXPORT)?;
        key_encoding::wrap_octets(seed.as_ref())
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self
            .try_sign(message)
            .map_err(|_| SIGNING)?
            .as_ref()
            .to_vec())
    }
}
