//! ML-DSA (FIPS 204), from `aws-lc-rs`: pure and hedged.

use aws_lc_rs::{
    encoding::AsRawBytes,
    signature::{self as lc, KeyPair, ParsedPublicKey, PqdsaKeyPair, PqdsaVerifier},
};
use zeroize::Zeroizing;

use super::{
    EXPORT, KEY_GENERATION, MALFORMED_PUBLIC_KEY, PrivateBytes, SIGNING, SignatureAdapter,
    SignerAdapter, VerifierAdapter,
    aws_lc::LazyVerifier,
    cpu::{self, Isa},
    seeded_key,
};
use crate::{Error, error::check_length, variant::Variant};

pub(crate) struct MlDsa {
    set: &'static lc::PqdsaSigningAlgorithm,
    /// Empty, except in a composite.
    context: &'static [u8],
}

pub(crate) static ML_DSA_44: MlDsa = MlDsa::new(&lc::ML_DSA_44_SIGNING);
pub(crate) static ML_DSA_65: MlDsa = MlDsa::new(&lc::ML_DSA_65_SIGNING);
pub(crate) static ML_DSA_87: MlDsa = MlDsa::new(&lc::ML_DSA_87_SIGNING);

impl MlDsa {
    const fn new(set: &'static lc::PqdsaSigningAlgorithm) -> Self {
        Self { set, context: &[] }
    }

    pub(super) fn with_context(&self, context: &'static [u8]) -> Self {
        Self { context, ..*self }
    }

    fn keep<K>(&self, key: K) -> Box<InContext<K>> {
        Box::new(InContext {
            key,
            context: self.context,
        })
    }
}

struct InContext<K> {
    key: K,
    context: &'static [u8],
}

fn expand(key: &PqdsaKeyPair) -> Result<PrivateBytes, Error> {
    let expanded = key.private_key().as_raw_bytes().map_err(|_| EXPORT)?;
    Ok(Zeroizing::new(expanded.as_ref().to_vec()))
}

impl SignatureAdapter for MlDsa {
    fn public_key_len(&self) -> usize {
        self.set.public_key_len()
    }

    fn signature_len(&self) -> usize {
        self.set.signature_len()
    }

    fn backend(&self) -> String {
        cpu::backend("aws-lc-rs", &[Isa::Avx2, Isa::Neon])
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        Ok(self.keep(PqdsaKeyPair::generate(self.set).map_err(|_| KEY_GENERATION)?))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let from_seed = |seed: &[u8]| PqdsaKeyPair::from_seed(self.set, seed).ok();
        let from_expanded = |key: &[u8]| PqdsaKeyPair::from_raw_private_key(self.set, key).ok();
        let public = |key: &PqdsaKeyPair| key.public_key().as_ref().to_vec();
        Ok(self.keep(seeded_key::load(
            der,
            from_seed,
            from_expanded,
            expand,
            (self.public_key_len(), public),
        )?))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        check_length("public key", key, self.public_key_len())?;
        let algorithm = self.set.verification_algorithm();
        if self.context.is_empty() {
            return Ok(LazyVerifier::boxed(key, move |_| Some(algorithm)));
        }
        let key = ParsedPublicKey::new(algorithm, key).and_then(|key| PqdsaVerifier::new(&key));
        Ok(self.keep(key.map_err(|_| MALFORMED_PUBLIC_KEY)?))
    }
}

impl VerifierAdapter for InContext<PqdsaVerifier> {
    fn verify(&self, _: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        (self.key)
            .verify_with_context(message, self.context, signature)
            .map_err(|_| Error::BadSignature)
    }
}

impl SignerAdapter for InContext<PqdsaKeyPair> {
    fn public_key(&self) -> &[u8] {
        self.key.public_key().as_ref()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        let seed = self.key.seed().ok();
        seeded_key::export(seed.as_ref().map(|seed| seed.as_ref()), || {
            expand(&self.key)
        })
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        let mut signature = vec![0; self.key.algorithm().signature_len()];
        self.key
            .sign_with_context(message, self.context, &mut signature)
            .map_err(|_| SIGNING)?;
        Ok(signature)
    }
}
