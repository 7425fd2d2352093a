//! Secret values: wiped when dropped, redacted when printed.

use std::fmt;

use zeroize::{Zeroize, Zeroizing};

use crate::Error;

/// A secret of at most one hash length, such as a traffic secret.
#[derive(Clone)]
pub struct Secret {
    bytes: [u8; Self::MAX_LEN],
    len: usize,
}

impl Secret {
    /// The length of the longest hash, SHA-384.
    pub const MAX_LEN: usize = 48;

    /// Copies `bytes`, or gives `None` if they are longer than [`Self::MAX_LEN`].
    pub fn new(bytes: &[u8]) -> Option<Self> {
        (bytes.len() <= Self::MAX_LEN)
            .then(|| Self::filled(bytes.len(), |out| out.copy_from_slice(bytes)))
    }

    pub(crate) fn filled(len: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        let mut secret = Self {
            bytes: [0; Self::MAX_LEN],
            len,
        };
        fill(&mut secret.bytes[..len]);
        secret
    }

    /// The secret bytes.
    pub fn expose(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl Drop for Secret {
    fn drop(&mut self) {
        self.bytes.zeroize();
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(redacted)")
    }
}

/// The output of a KEM.
#[derive(Clone)]
pub struct SharedSecret(Zeroizing<Vec<u8>>);

impl SharedSecret {
    pub(crate) fn concat(parts: &[&[u8]]) -> Self {
        Self(Zeroizing::new(parts.concat()))
    }

    /// Copies `bytes`.
    pub fn new(bytes: &[u8]) -> Self {
        Self::concat(&[bytes])
    }

    pub(crate) fn random(len: usize) -> Result<Self, Error> {
        let mut secret = Self(Zeroizing::new(vec![0; len]));
        fill_random(&mut secret.0)?;
        Ok(secret)
    }

    /// The secret bytes.
    pub fn expose(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for SharedSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SharedSecret(redacted)")
    }
}

/// Fills `out` from a cryptographically secure generator.
pub fn fill_random(out: &mut [u8]) -> Result<(), Error> {
    aws_lc_rs::rand::fill(out).map_err(|_| Error::Backend("the random number generator"))
}

pub(crate) fn random<const N: usize>() -> Result<Zeroizing<[u8; N]>, Error> {
    let mut bytes = Zeroizing::new([0; N]);
    fill_random(bytes.as_mut())?;
    Ok(bytes)
}

/// Compares in a time that depends on the lengths alone.
pub fn constant_time_eq(a: &[u8], b: &[u8]) -> bool {
    aws_lc_rs::constant_time::verify_slices_are_equal(a, b).is_ok()
}
