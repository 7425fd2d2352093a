//! Ephemeral key exchange.

use std::fmt;

use crate::{
    Decapsulator, Error, KemAlg, SharedSecret,
    combiner::{KemUse, with_kem},
    error::check_length,
};

/// An ephemeral KEM key, in the form that a TLS key share has.
///
/// A curve gives its raw ECDH secret, and a hybrid the concatenation of two secrets. Both are
/// malleable: derive keys from them over a transcript that holds the ciphertext, as TLS does.
pub struct KeyShare {
    alg: KemAlg,
    key: Box<dyn Decapsulator>,
}

impl KeyShare {
    /// Makes a fresh key.
    pub fn generate(alg: KemAlg) -> Result<Self, Error> {
        Ok(Self {
            alg,
            key: with_kem(alg, KemUse::KeyShare, |kem| kem.generate())?,
        })
    }

    /// Answers a peer's key share with a ciphertext, and gives the secret in it.
    pub fn encapsulate(alg: KemAlg, public_key: &[u8]) -> Result<(Vec<u8>, SharedSecret), Error> {
        with_kem(alg, KemUse::KeyShare, |kem| {
            check_length("public key", public_key, kem.public_key_len())?;
            let mut ciphertext = Vec::with_capacity(kem.ciphertext_len());
            let secret = kem.load_public(public_key)?.encapsulate(&mut ciphertext)?;
            Ok((ciphertext, secret))
        })
    }

    /// The algorithm.
    pub fn algorithm(&self) -> KemAlg {
        self.alg
    }

    /// What the peer encapsulates to.
    pub fn public_key(&self) -> &[u8] {
        self.key.public_key()
    }

    /// Recovers the secret. This ends the key, so that it cannot be used twice.
    pub fn decapsulate(self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        check_length("ciphertext", ciphertext, self.alg.ciphertext_len())?;
        self.key.decapsulate(ciphertext)
    }
}

impl fmt::Debug for KeyShare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyShare({}, redacted)", self.alg)
    }
}
