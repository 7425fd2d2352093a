//! Composite ML-DSA (draft-ietf-lamps-pq-composite-sigs-19), with the empty context that X.509 uses.

use aws_lc_rs::digest;

use super::Form;
use crate::{
    Error, PrivateBytes,
    adapters::{SignatureAdapter, SignerAdapter, VerifierAdapter, ml_dsa::MlDsa},
    error::check_length,
    variant::Variant,
};

const PREFIX: &[u8] = b"CompositeAlgorithmSignatures2025";
const SEED_LEN: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct CompositeSignature {
    pub(crate) label: &'static [u8],
    pub(crate) pre_hash: &'static digest::Algorithm,
    pub(crate) pq: &'static MlDsa,
    pub(crate) classical: &'static dyn SignatureAdapter,
    /// The classical half's padding and hash.
    pub(crate) variant: Variant,
    pub(crate) form: Form,
}

struct Halves<K> {
    scheme: CompositeSignature,
    pq: K,
    classical: K,
}

struct Signers {
    keys: Halves<Box<dyn SignerAdapter>>,
    public: Vec<u8>,
}

impl CompositeSignature {
    /// ML-DSA takes the label as its context, so that its half cannot be used alone.
    fn labelled_pq(&self) -> MlDsa {
        self.pq.with_context(self.label)
    }

    /// What both halves sign: `M' = Prefix || Label || len(ctx) || ctx || PH(M)`.
    fn representative(&self, message: &[u8]) -> Vec<u8> {
        let hash = digest::digest(self.pre_hash, message);
        [PREFIX, self.label, &[0], hash.as_ref()].concat()
    }

    fn halves<K>(&self, pq: K, classical: K) -> Halves<K> {
        Halves {
            scheme: *self,
            pq,
            classical,
        }
    }

    fn signer(
        &self,
        pq: Box<dyn SignerAdapter>,
        classical: Box<dyn SignerAdapter>,
    ) -> Box<dyn SignerAdapter> {
        Box::new(Signers {
            public: [pq.public_key(), classical.public_key()].concat(),
            keys: self.halves(pq, classical),
        })
    }
}

impl SignatureAdapter for CompositeSignature {
    fn public_key_len(&self) -> usize {
        self.pq.public_key_len() + self.classical.public_key_len()
    }

    fn signature_len(&self) -> usize {
        self.pq.signature_len() + self.classical.signature_len()
    }

    fn backend(&self) -> String {
        super::backend(self.classical.backend(), self.pq.backend())
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        Ok(self.signer(self.labelled_pq().generate()?, self.classical.generate()?))
    }

    fn load_private(&self, key: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let (seed, classical) = self.form.split(key, SEED_LEN)?;
        let classical = self.classical.load_private(&classical)?;
        self.form.check_size(classical.public_key())?;
        Ok(self.signer(self.labelled_pq().load_private(seed)?, classical))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        // Only RSA's exponent varies in length.
        if !matches!(self.form, Form::Rsa(_)) {
            check_length("public key", key, self.public_key_len())?;
        }
        let (pq, classical) = key
            .split_at_checked(self.pq.public_key_len())
            .ok_or(Error::InvalidPublicKey("it is too short for a composite"))?;
        self.form.check_size(classical)?;
        Ok(Box::new(self.halves(
            self.labelled_pq().load_public(pq)?,
            self.classical.load_public(classical)?,
        )))
    }
}

impl SignerAdapter for Signers {
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        let keys = &self.keys;
        (keys.scheme.form).join(&keys.pq.export()?, &keys.classical.export()?)
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        let keys = &self.keys;
        let message = keys.scheme.representative(message);
        let mut signature = keys.pq.sign(Variant::Native, &message)?;
        signature.extend(keys.classical.sign(keys.scheme.variant, &message)?);
        Ok(signature)
    }
}

impl VerifierAdapter for Halves<Box<dyn VerifierAdapter>> {
    fn verify(&self, _: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let (pq, classical) = signature
            .split_at_checked(self.scheme.pq.signature_len())
            .ok_or(Error::BadSignature)?;
        let message = self.scheme.representative(message);
        self.pq.verify(Variant::Native, &message, pq)?;
        (self.classical).verify(self.scheme.variant, &message, classical)
    }
}
