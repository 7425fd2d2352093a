//! The AEADs of TLS 1.3.

use aws_lc_rs::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};

use crate::{Error, error::check_length};

/// An authenticated cipher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aead {
    /// AES-128 in Galois/Counter Mode.
    Aes128Gcm,
    /// AES-256 in Galois/Counter Mode.
    Aes256Gcm,
    /// ChaCha20 with Poly1305.
    ChaCha20Poly1305,
}

impl Aead {
    /// The length of a nonce in bytes.
    pub const NONCE_LEN: usize = 12;
    /// The length of a tag in bytes.
    pub const TAG_LEN: usize = 16;

    /// The length of a key in bytes.
    pub fn key_len(self) -> usize {
        self.algorithm().key_len()
    }

    fn algorithm(self) -> &'static aead::Algorithm {
        match self {
            Self::Aes128Gcm => &aead::AES_128_GCM,
            Self::Aes256Gcm => &aead::AES_256_GCM,
            Self::ChaCha20Poly1305 => &aead::CHACHA20_POLY1305,
        }
    }
}

/// A key for an [`Aead`]. The caller must never seal twice with one nonce.
#[derive(Debug)]
pub struct AeadKey(LessSafeKey);

impl AeadKey {
    /// Expands `key`.
    pub fn new(aead: Aead, key: &[u8]) -> Result<Self, Error> {
        check_length("AEAD key", key, aead.key_len())?;
        let key = UnboundKey::new(aead.algorithm(), key);
        key.map(|key| Self(LessSafeKey::new(key)))
            .map_err(|_| Error::Backend("AEAD key setup"))
    }

    /// Encrypts `buffer[start..]` in place and appends the tag.
    pub fn seal(
        &self,
        nonce: [u8; Aead::NONCE_LEN],
        aad: &[u8],
        buffer: &mut Vec<u8>,
        start: usize,
    ) -> Result<(), Error> {
        let nonce = Nonce::assume_unique_for_key(nonce);
        let tag = self
            .0
            .seal_in_place_separate_tag(nonce, Aad::from(aad), &mut buffer[start..]);
        buffer.extend_from_slice(tag.map_err(|_| Error::Backend("encryption"))?.as_ref());
        Ok(())
    }

    /// Decrypts `sealed`, a ciphertext and its tag, and appends the plaintext to `out`.
    pub fn open(
        &self,
        nonce: [u8; Aead::NONCE_LEN],
        aad: &[u8],
        sealed: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (ciphertext, tag) = sealed
            .split_last_chunk::<{ Aead::TAG_LEN }>()
            .ok_or(Error::BadCiphertext)?;
        let start = out.len();
        out.resize(start + ciphertext.len(), 0);
        let nonce = Nonce::assume_unique_for_key(nonce);
        self.0
            .open_separate_gather(nonce, Aad::from(aad), ciphertext, tag, &mut out[start..])
            .map_err(|_| {
                out.truncate(start);
                Error::BadCiphertext
            })
    }
}
