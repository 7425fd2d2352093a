//! What the adapters over `aws-lc-rs` share.

use std::sync::OnceLock;

use aws_lc_rs::signature::{ParsedPublicKey, VerificationAlgorithm};

use super::{VerifierAdapter, cpu};
use crate::{Error, error::check_length, variant::Variant};

pub(super) type Algorithm = &'static dyn VerificationAlgorithm;

pub(super) fn big_number_backend() -> String {
    cpu::backend("aws-lc-rs", &[cpu::Isa::Adx, cpu::Isa::Neon])
}

/// Refuses the other encodings of a NIST point, which the library would accept but TLS 1.3 does not.
pub(super) fn check_uncompressed(point: &[u8], len: usize) -> Result<(), Error> {
    check_length("public key", point, len)?;
    match point.first() {
        Some(4) => Ok(()),
        _ => Err(Error::InvalidPublicKey(
            "the point is not in uncompressed form",
        )),
    }
}

/// A public key that stays parsed for the first variant that it is used with.
pub(super) struct LazyVerifier<S> {
    key: Vec<u8>,
    select: S,
    parsed: OnceLock<(Variant, ParsedPublicKey)>,
}

impl<S: Fn(Variant) -> Option<Algorithm> + Send + Sync + 'static> LazyVerifier<S> {
    pub(super) fn boxed(key: &[u8], select: S) -> Box<dyn VerifierAdapter> {
        Box::new(Self {
            key: key.to_vec(),
            select,
            parsed: OnceLock::new(),
        })
    }
}

impl<S: Fn(Variant) -> Option<Algorithm> + Send + Sync> VerifierAdapter for LazyVerifier<S> {
    fn verify(&self, variant: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let verify = |key: &ParsedPublicKey| {
            key.verify_sig(message, signature)
                .map_err(|_| Error::BadSignature)
        };
        if let Some((_, key)) = self.parsed.get().filter(|parsed| parsed.0 == variant) {
            return verify(key);
        }
        let algorithm = (self.select)(variant).ok_or(Error::WrongKey(
            "the signature's algorithm is not that of the key",
        ))?;
        let key =
            ParsedPublicKey::new(algorithm, &self.key).map_err(|_| super::MALFORMED_PUBLIC_KEY)?;
        let verdict = verify(&key);
        self.parsed.get_or_init(|| (variant, key));
        verdict
    }
}
