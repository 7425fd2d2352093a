//! What the rows of the `research` feature hold in a build without it.

use super::{Decapsulator, Encapsulator, Kem, SignatureAdapter, SignerAdapter, VerifierAdapter};
use crate::Error;

pub(crate) struct Absent;

fn refuse<T>() -> Result<T, Error> {
    Err(Error::UnsupportedAlgorithm(
        "of the `research` feature".into(),
    ))
}

impl Kem for Absent {
    fn public_key_len(&self) -> usize {
        0
    }

    fn ciphertext_len(&self) -> usize {
        0
    }

    fn secret_len(&self) -> usize {
        0
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        refuse()
    }

    fn load_public(&self, _: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        refuse()
    }
}

impl SignatureAdapter for Absent {
    fn public_key_len(&self) -> usize {
        0
    }

    fn signature_len(&self) -> usize {
        0
    }

    fn backend(&self) -> String {
        "none".into()
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        refuse()
    }

    fn load_private(&self, _: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        refuse()
    }

    fn load_public(&self, _: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        refuse()
    }
}
