//! XMSS^MT with Wiggers' parameters: height 24 in 2 layers, and w = 256.

use std::sync::OnceLock;

use kemlab_xmss::{Params, Shake, SigningKey, VerifyingKey};

use super::{
    KEY_GENERATION, MALFORMED_KEY, PrivateBytes, SignatureAdapter, SignerAdapter, VerifierAdapter,
    cpu::{self, Isa},
    key_encoding, verdict,
};
use crate::{Error, secret::random, variant::Variant};

pub(crate) static LEVEL_1: Params = Params::new(Shake::Shake128, 16, 256, 24, 2);
pub(crate) static LEVEL_3: Params = Params::new(Shake::Shake256, 24, 256, 24, 2);
pub(crate) static LEVEL_5: Params = Params::new(Shake::Shake256, 32, 256, 24, 2);

static LISTENER: OnceLock<fn(u32, u32)> = OnceLock::new();

/// Has `listener` told, from any thread, how many leaves of an XMSS^MT tree are made and how many it
/// has. A tree takes seconds. Only the first call in a process has an effect.
pub fn report_progress(listener: fn(u32, u32)) {
    _ = LISTENER.set(listener);
}

fn progress(made: u32, total: u32) {
    LISTENER.get().inspect(|listener| listener(made, total));
}

impl From<kemlab_xmss::Error> for Error {
    fn from(error: kemlab_xmss::Error) -> Self {
        Self::State(error.to_string())
    }
}

impl SignatureAdapter for Params {
    fn public_key_len(&self) -> usize {
        Params::public_key_len(self)
    }

    fn signature_len(&self) -> usize {
        Params::signature_len(self)
    }

    fn backend(&self) -> String {
        cpu::backend("kemlab-xmss", &[Isa::Avx512, Isa::Avx2])
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        let key = SigningKey::generate(*self, &random::<96>()?[..self.seed_len()], progress);
        Ok(Box::new(key.ok_or(KEY_GENERATION)?))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let key = SigningKey::from_bytes(*self, key_encoding::unwrap_octets(der)?, progress);
        Ok(Box::new(key.ok_or(MALFORMED_KEY)?))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        Ok(Box::new(
            VerifyingKey::new(*self, key).ok_or(super::MALFORMED_PUBLIC_KEY)?,
        ))
    }

    fn is_stateful(&self) -> bool {
        true
    }
}

impl SignerAdapter for SigningKey {
    fn public_key(&self) -> &[u8] {
        self.verifying_key().as_bytes()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        key_encoding::wrap_octets(&self.to_bytes())
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(SigningKey::sign(self, message)?)
    }

    fn stateful(&self) -> Option<&SigningKey> {
        Some(self)
    }
}

impl VerifierAdapter for VerifyingKey {
    fn verify(&self, _: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        verdict(VerifyingKey::verify(self, message, signature))
    }
}
