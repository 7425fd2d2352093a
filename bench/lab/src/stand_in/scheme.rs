//! A stand-in's keys, ciphertexts and signatures: filler that does not compress, and that fails a
//! handshake if a byte of it changes.
//!
//! A key is random, and is its own private key. A ciphertext is random, and the secret is a hash of
//! the key and the ciphertext. A signature is a key stream from a hash of the key and the message.

use std::sync::Arc;
use std::time::Duration;

use kemlab_crypto::{
    Aead, AeadKey, Decapsulator, Digest, Encapsulator, Error, HashAlg, Hasher, Kem, PrivateBytes,
    SharedSecret, Signature, Signer, Verifier, fill_random,
};

use super::clock::charge;
use super::{BACKEND, Operation, StandIn};

const HASH: HashAlg = HashAlg::Sha256;

#[derive(Clone)]
pub(super) struct Scheme(Arc<StandIn>);

struct Key {
    scheme: Scheme,
    bytes: Vec<u8>,
}

fn random(len: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; len];
    fill_random(&mut bytes).map(|()| bytes)
}

impl Scheme {
    pub(super) fn new(stand_in: &StandIn) -> Self {
        Self(stand_in.clone().into())
    }

    fn doing<T>(&self, operation: Operation, work: impl FnOnce() -> T) -> T {
        charge(self.0.time(operation).unwrap_or_default(), work)
    }

    fn key(&self, bytes: Vec<u8>) -> Result<Box<Key>, Error> {
        if bytes.len() != self.0.public_key_bytes {
            return Err(Error::InvalidPublicKey("it is not of the stated size"));
        }
        let scheme = self.clone();
        Ok(Key { scheme, bytes }.into())
    }

    fn fresh_key(&self) -> Result<Box<Key>, Error> {
        self.doing(Operation::Keygen, || {
            self.key(random(self.0.public_key_bytes)?)
        })
    }

    /// The stated times of the operations include reading the key.
    fn loaded_key(&self, bytes: &[u8]) -> Result<Box<Key>, Error> {
        charge(Duration::ZERO, || self.key(bytes.into()))
    }
}

impl Key {
    fn hash_with(&self, data: &[u8]) -> Digest {
        let mut hasher = Hasher::new(HASH);
        hasher.update(&self.bytes);
        hasher.update(data);
        hasher.current()
    }

    fn secret(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        Ok(SharedSecret::new(&self.hash_with(ciphertext)))
    }

    fn signature(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let len = self.scheme.0.output_bytes;
        let (cipher, mut stream) = (
            AeadKey::new(Aead::Aes256Gcm, &self.hash_with(message))?,
            vec![0; len],
        );
        cipher.seal([0; Aead::NONCE_LEN], &[], &mut stream, 0)?;
        stream.truncate(len);
        Ok(stream)
    }
}

impl Kem for Scheme {
    fn public_key_len(&self) -> usize {
        self.0.public_key_bytes
    }

    fn ciphertext_len(&self) -> usize {
        self.0.output_bytes
    }

    fn secret_len(&self) -> usize {
        HASH.output_len()
    }

    fn backend(&self) -> String {
        BACKEND.into()
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        Ok(self.fresh_key()?)
    }

    fn load_private(&self, private_key: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        Ok(self.loaded_key(private_key)?)
    }

    fn load_public(&self, public_key: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        Ok(self.loaded_key(public_key)?)
    }
}

impl Encapsulator for Key {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        self.scheme.doing(Operation::Encapsulate, || {
            let ciphertext = random(self.scheme.0.output_bytes)?;
            out.extend(&ciphertext);
            self.secret(&ciphertext)
        })
    }
}

impl Decapsulator for Key {
    fn public_key(&self) -> &[u8] {
        &self.bytes
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        Ok(self.bytes.clone().into())
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        (self.scheme).doing(Operation::Decapsulate, || self.secret(ciphertext))
    }
}

impl Signature for Scheme {
    fn public_key_len(&self) -> usize {
        self.0.public_key_bytes
    }

    fn signature_len(&self) -> usize {
        self.0.output_bytes
    }

    fn backend(&self) -> String {
        BACKEND.into()
    }

    fn generate(&self) -> Result<Box<dyn Signer>, Error> {
        Ok(self.fresh_key()?)
    }

    fn load_private(&self, private_key: &[u8]) -> Result<Box<dyn Signer>, Error> {
        Ok(self.loaded_key(private_key)?)
    }

    fn load_public(&self, public_key: &[u8]) -> Result<Box<dyn Verifier>, Error> {
        Ok(self.loaded_key(public_key)?)
    }
}

impl Signer for Key {
    fn public_key(&self) -> &[u8] {
        &self.bytes
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        Ok(self.bytes.clone().into())
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        (self.scheme).doing(Operation::Sign, || self.signature(message))
    }
}

impl Verifier for Key {
    fn verify(&self, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        self.scheme.doing(Operation::Verify, || {
            let is_valid = self.signature(message)? == signature;
            is_valid.then_some(()).ok_or(Error::BadSignature)
        })
    }
}
