//! The hashes of TLS 1.3, with HMAC and HKDF (RFC 5869) over them.

use std::{fmt, ops::Deref};

use hkdf::Hkdf;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest as _, Sha256, Sha384};
use zeroize::Zeroize;

use crate::{Error, Secret};

/// The hash of a cipher suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HashAlg {
    /// SHA-256.
    Sha256,
    /// SHA-384.
    Sha384,
}

impl HashAlg {
    /// The length of a digest in bytes.
    pub const fn output_len(self) -> usize {
        match self {
            Self::Sha256 => 32,
            Self::Sha384 => 48,
        }
    }

    /// Hashes `data` in one step.
    pub fn digest(self, data: &[u8]) -> Digest {
        let mut hasher = Hasher::new(self);
        hasher.update(data);
        hasher.current()
    }

    /// `HMAC(key, data)`.
    pub fn hmac(self, key: &[u8], data: &[u8]) -> Secret {
        fn mac<M: KeyInit + Mac>(key: &[u8], data: &[u8], out: &mut [u8]) {
            let mac = M::new_from_slice(key).expect("HMAC takes a key of any length");
            let mut tag = mac.chain_update(data).finalize().into_bytes();
            out.copy_from_slice(&tag);
            tag.as_mut_slice().zeroize();
        }
        Secret::filled(self.output_len(), |out| match self {
            Self::Sha256 => mac::<Hmac<Sha256>>(key, data, out),
            Self::Sha384 => mac::<Hmac<Sha384>>(key, data, out),
        })
    }

    /// `HKDF-Extract(salt, ikm)`.
    pub fn extract(self, salt: &[u8], ikm: &[u8]) -> Secret {
        self.hmac(salt, ikm)
    }
}

/// The output of a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest {
    bytes: [u8; Secret::MAX_LEN],
    len: u8,
}

impl Digest {
    fn new(digest: &[u8]) -> Self {
        let mut bytes = [0; Secret::MAX_LEN];
        bytes[..digest.len()].copy_from_slice(digest);
        Self {
            bytes,
            len: digest.len() as u8,
        }
    }
}

impl Deref for Digest {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }
}

/// A running hash.
#[derive(Clone, Debug)]
pub struct Hasher(ByHash);

#[derive(Clone, Debug)]
enum ByHash {
    Sha256(Sha256),
    Sha384(Sha384),
}

impl Hasher {
    /// The hash of nothing yet.
    pub fn new(hash: HashAlg) -> Self {
        Self(match hash {
            HashAlg::Sha256 => ByHash::Sha256(Sha256::new()),
            HashAlg::Sha384 => ByHash::Sha384(Sha384::new()),
        })
    }

    /// Appends `data`.
    pub fn update(&mut self, data: &[u8]) {
        match &mut self.0 {
            ByHash::Sha256(state) => state.update(data),
            ByHash::Sha384(state) => state.update(data),
        }
    }

    /// The digest of everything so far.
    pub fn current(&self) -> Digest {
        match &self.0 {
            ByHash::Sha256(state) => Digest::new(&state.clone().finalize()),
            ByHash::Sha384(state) => Digest::new(&state.clone().finalize()),
        }
    }
}

/// An HKDF pseudorandom key with its HMAC state kept, which halves the cost of each expansion.
#[derive(Clone)]
pub struct Prk(Keyed);

/// A move also copies the bytes that the value does not use, and on the stack those may be left from
/// a secret. No variant wipes what lies outside it, so the last one covers them all.
#[derive(Clone)]
#[repr(u64)]
enum Keyed {
    Sha256(Hkdf<Sha256>),
    Sha384(Hkdf<Sha384>),
    Dropped([u64; size_of::<Hkdf<Sha384>>().div_ceil(8)]),
}

impl Drop for Prk {
    fn drop(&mut self) {
        self.0 = Keyed::Dropped([0; _]);
        if let Keyed::Dropped(words) = &mut self.0 {
            words.zeroize();
        }
    }
}

impl Prk {
    /// Prepares `secret` for expansion.
    ///
    /// # Panics
    /// If `secret` is shorter than a digest of `hash`.
    pub fn new(hash: HashAlg, secret: &Secret) -> Self {
        const LONG_ENOUGH: &str = "a pseudorandom key is as long as its hash";
        let secret = secret.expose();
        Self(match hash {
            HashAlg::Sha256 => Keyed::Sha256(Hkdf::from_prk(secret).expect(LONG_ENOUGH)),
            HashAlg::Sha384 => Keyed::Sha384(Hkdf::from_prk(secret).expect(LONG_ENOUGH)),
        })
    }

    /// The hash that this key is used with.
    pub fn hash(&self) -> HashAlg {
        match self.0 {
            Keyed::Sha256(_) => HashAlg::Sha256,
            Keyed::Sha384(_) | Keyed::Dropped(_) => HashAlg::Sha384,
        }
    }

    /// `HKDF-Expand` into `out`, with the concatenation of `info` as the context.
    pub fn expand_into(&self, info: &[&[u8]], out: &mut [u8]) -> Result<(), Error> {
        match &self.0 {
            Keyed::Sha256(prk) => prk.expand_multi_info(info, out),
            Keyed::Sha384(prk) => prk.expand_multi_info(info, out),
            Keyed::Dropped(_) => unreachable!("only `drop` sees this state"),
        }
        .map_err(|_| Error::Backend("expanding to more than 255 hash lengths"))
    }

    /// `HKDF-Expand` to a secret of `len` bytes.
    ///
    /// # Panics
    /// If `len` exceeds [`Secret::MAX_LEN`].
    pub fn expand(&self, info: &[&[u8]], len: usize) -> Secret {
        Secret::filled(len, |out| {
            self.expand_into(info, out)
                .expect("a secret is far below HKDF's limit");
        })
    }
}

impl fmt::Debug for Prk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Prk(redacted)")
    }
}
