//! ML-DSA (FIPS 204), from `aws-lc-rs`: pure, hedged, with an empty context.

use aws_lc_rs::{
    encoding::AsRawBytes,
    signature::{self as lc, KeyPair, PqdsaKeyPair},
};
use zeroize::Zeroizing;

use super::{
    EXPORT, KEY_GENERATION, PrivateBytes, SIGNING, SignatureAdapter, SignerAdapter,
    VerifierAdapter,
    aws_lc::LazyVerifier,
    cpu::{self, Isa},
    seeded_key,
};
use crate::{Error, error::check_length, variant::Variant};

pub(crate) struct MlDsa(&'static lc::PqdsaSigningAlgorithm);

pub(crate) static ML_DSA_44: MlDsa = MlDsa(&lc::ML_DSA_44_SIGNING);
pub(crate) static ML_DSA_65: MlDsa = MlDsa(&lc::ML_DSA_65_SIGNING);
pub(crate) static ML_DSA_87: MlDsa = MlDsa(&lc::ML_DSA_87_SIGNING);

fn expand(key: &PqdsaKeyPair) -> Result<PrivateBytes, Error> {
    let expanded = key.private_key().as_raw_bytes().map_err(|_| EXPORT)?;
    Ok(Zeroizing::new(expanded.as_ref().to_vec()))
}

impl SignatureAdapter for MlDsa {
    fn public_key_len(&self) -> usize {
        self.0.public_key_len()
    }

    fn signature_len(&self) -> usize {
        self.0.signature_len()
    }

    fn backend(&self) -> String {
        cpu::backend("aws-lc-rs", &[Isa::Avx2, Isa::Neon])
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        Ok(Box::new(
            PqdsaKeyPair::generate(self.0).map_err(|_| KEY_GENERATION)?,
        ))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let from_seed = |seed: &[u8]| PqdsaKeyPair::from_seed(self.0, seed).ok();
        let from_expanded = |key: &[u8]| PqdsaKeyPair::from_raw_private_key(self.0, key).ok();
        let public = |key: &PqdsaKeyPair| SignerAdapter::public_key(key).to_vec();
        Ok(Box::new(seeded_key::load(
            der,
            from_seed,
            from_expanded,
            expand,
            (self.public_key_len(), public),
        )?))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        check_length("public key", key, self.public_key_len())?;
        let algorithm = self.0.verification_algorithm();
        Ok(LazyVerifier::boxed(key, move |_| Some(algorithm)))
    }
}

impl SignerAdapter for PqdsaKeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        let seed = self.seed().ok();
        seeded_key::export(seed.as_ref().map(|seed| seed.as_ref()), || expand(self))
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        let mut signature = vec![0; self.algorithm().signature_len()];
        PqdsaKeyPair::sign(self, message, &mut signature).map_err(|_| SIGNING)?;
        Ok(signature)
    }
}
