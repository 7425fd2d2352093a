//! A KEM and a signature with no security at all: each private key is its own public key.

use kemlab_tls::crypto::{
    Decapsulator, Encapsulator, Error, HashAlg, Kem, PrivateBytes, SharedSecret, Signature, Signer,
    Verifier, fill_random,
};

const LEN: usize = 32;

/// Both algorithms.
pub(crate) struct Toy;

/// A key of either, public or private.
struct Key([u8; LEN]);

impl Key {
    fn fresh() -> Result<Box<Self>, Error> {
        let mut bytes = [0; LEN];
        fill_random(&mut bytes)?;
        Ok(Box::new(Self(bytes)))
    }

    fn read(bytes: &[u8]) -> Result<Box<Self>, Error> {
        let bytes = bytes.try_into();
        let bytes = bytes.map_err(|_| Error::InvalidPrivateKey("it is not of 32 bytes"))?;
        Ok(Box::new(Self(bytes)))
    }

    fn hash(&self, input: &[u8]) -> Vec<u8> {
        HashAlg::Sha256.digest(&[&self.0, input].concat()).to_vec()
    }
}

impl Kem for Toy {
    fn public_key_len(&self) -> usize {
        LEN
    }

    fn ciphertext_len(&self) -> usize {
        LEN
    }

    fn secret_len(&self) -> usize {
        LEN
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        Ok(Key::fresh()?)
    }

    fn load_public(&self, public_key: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        Ok(Key::read(public_key)?)
    }
}

impl Encapsulator for Key {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        let ciphertext = Key::fresh()?.0;
        out.extend(ciphertext);
        self.decapsulate(&ciphertext)
    }
}

impl Decapsulator for Key {
    fn public_key(&self) -> &[u8] {
        &self.0
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        Ok(SharedSecret::new(&self.hash(ciphertext)))
    }
}

impl Signature for Toy {
    fn public_key_len(&self) -> usize {
        LEN
    }

    fn signature_len(&self) -> usize {
        LEN
    }

    fn generate(&self) -> Result<Box<dyn Signer>, Error> {
        Ok(Key::fresh()?)
    }

    fn load_public(&self, public_key: &[u8]) -> Result<Box<dyn Verifier>, Error> {
        Ok(Key::read(public_key)?)
    }

    /// Optional, like `export`: the two let a key be kept in a file.
    fn load_private(&self, private_key: &[u8]) -> Result<Box<dyn Signer>, Error> {
        Ok(Key::read(private_key)?)
    }
}

impl Signer for Key {
    fn public_key(&self) -> &[u8] {
        &self.0
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.hash(message))
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        Ok(self.0.to_vec().into())
    }
}

impl Verifier for Key {
    fn verify(&self, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        match self.hash(message) == signature {
            true => Ok(()),
            false => Err(Error::BadSignature),
        }
    }
}
