//! What an algorithm implements, to be added to a [`Registry`](crate::Registry).

use zeroize::Zeroizing;

use crate::{Error, SharedSecret};

/// A private key as the contents of PKCS#8's `privateKey` field. It is wiped when dropped, and made
/// from a `Vec<u8>` with `into()`.
pub type PrivateBytes = Zeroizing<Vec<u8>>;

const NOT_STORED: Error = Error::WrongKey("its algorithm has no encoding for private keys");

/// A key encapsulation mechanism. It serves as a key exchange and as a KEMTLS key, so it must be
/// IND-CCA secure.
///
/// Public keys and ciphertexts reach it with their lengths already checked.
pub trait Kem: Send + Sync {
    /// The length of every public key in bytes.
    fn public_key_len(&self) -> usize;

    /// The length of every ciphertext in bytes.
    fn ciphertext_len(&self) -> usize;

    /// The length of every shared secret in bytes.
    fn secret_len(&self) -> usize;

    /// Makes a fresh key.
    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error>;

    /// Checks and expands a peer's key. One that is unfit gives [`Error::InvalidPublicKey`].
    fn load_public(&self, public_key: &[u8]) -> Result<Box<dyn Encapsulator>, Error>;

    /// Reads what [`Decapsulator::export`] wrote. Without these two, a key cannot be kept in a file.
    fn load_private(&self, _private_key: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        Err(NOT_STORED)
    }

    /// The library behind it, for people to read.
    fn backend(&self) -> String {
        "added".into()
    }
}

/// The public key of a [`Kem`].
pub trait Encapsulator: Send + Sync {
    /// Makes a fresh secret, and appends its ciphertext to what `out` holds.
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error>;
}

/// The private key of a [`Kem`].
pub trait Decapsulator: Send + Sync {
    /// The public key, as it is sent.
    fn public_key(&self) -> &[u8];

    /// Recovers the secret. A bad ciphertext gives an unrelated secret, or [`Error::BadCiphertext`].
    fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error>;

    /// Encodes the key for [`Kem::load_private`].
    fn export(&self) -> Result<PrivateBytes, Error> {
        Err(NOT_STORED)
    }
}

/// A signature algorithm without state, for handshakes and certificates.
///
/// Public keys reach it with their lengths already checked, and no signature is too long.
pub trait Signature: Send + Sync {
    /// The length of every public key in bytes.
    fn public_key_len(&self) -> usize;

    /// The length of a signature in bytes; where that varies, the greatest.
    fn signature_len(&self) -> usize;

    /// Makes a fresh key.
    fn generate(&self) -> Result<Box<dyn Signer>, Error>;

    /// Checks and expands a peer's key. One that is unfit gives [`Error::InvalidPublicKey`].
    fn load_public(&self, public_key: &[u8]) -> Result<Box<dyn Verifier>, Error>;

    /// Reads what [`Signer::export`] wrote. Without these two, a key cannot be kept in a file.
    fn load_private(&self, _private_key: &[u8]) -> Result<Box<dyn Signer>, Error> {
        Err(NOT_STORED)
    }

    /// The library behind it, for people to read.
    fn backend(&self) -> String {
        "added".into()
    }
}

/// The private key of a [`Signature`].
pub trait Signer: Send + Sync {
    /// The public key, as it is certified.
    fn public_key(&self) -> &[u8];

    /// Signs `message`, which has not been hashed.
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error>;

    /// Encodes the key for [`Signature::load_private`].
    fn export(&self) -> Result<PrivateBytes, Error> {
        Err(NOT_STORED)
    }
}

/// The public key of a [`Signature`].
pub trait Verifier: Send + Sync {
    /// Gives [`Error::BadSignature`] unless `signature` is this key's on `message`.
    fn verify(&self, message: &[u8], signature: &[u8]) -> Result<(), Error>;
}
