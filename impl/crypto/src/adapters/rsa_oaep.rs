//! RSA-OAEP from `aws-lc-rs` as the KEM that Composite ML-KEM makes of it: it encrypts 32 random
//! bytes, with SHA-256 and no label. It serves only as the half of a composite.

use aws_lc_rs::rsa::{
    OAEP_SHA256_MGF1SHA256, OaepPrivateDecryptingKey, OaepPublicEncryptingKey,
    PrivateDecryptingKey, PublicKeyComponents,
};
use der::{AnyRef, Encode};
use zeroize::Zeroizing;

use super::{
    Decapsulator, EXPORT, Encapsulator, Kem, MALFORMED_KEY, MALFORMED_PUBLIC_KEY, PrivateBytes,
    SignatureAdapter, SignerAdapter,
    rsa::{PublicNumbers, Rsa},
};
use crate::{
    Error, SharedSecret,
    encoding::{AlgorithmIdentifier, PrivateKeyInfo, RSA_ENCRYPTION},
    secret::random,
};

const SECRET_LEN: usize = 32;

pub(crate) struct RsaOaep(pub(crate) &'static Rsa);

struct KeyPair {
    /// The library reads and writes PKCS#1 only for a key that signs.
    encodings: Box<dyn SignerAdapter>,
    key: OaepPrivateDecryptingKey,
}

fn key_pair(encodings: Box<dyn SignerAdapter>) -> Result<Box<dyn Decapsulator>, Error> {
    let identifier = AlgorithmIdentifier {
        oid: (&RSA_ENCRYPTION).into(),
        parameters: Some(AnyRef::NULL),
    };
    let info = PrivateKeyInfo {
        identifier: &identifier.to_der().map_err(|_| EXPORT)?,
        private_key: &encodings.export()?,
    };
    let pkcs8 = info.encode().map(Zeroizing::new).map_err(|_| EXPORT)?;
    let key = PrivateDecryptingKey::from_pkcs8(&pkcs8).map_err(|_| MALFORMED_KEY)?;
    let key = OaepPrivateDecryptingKey::new(key).map_err(|_| MALFORMED_KEY)?;
    Ok(Box::new(KeyPair { encodings, key }))
}

impl Kem for RsaOaep {
    fn public_key_len(&self) -> usize {
        self.0.public_key_len()
    }

    fn ciphertext_len(&self) -> usize {
        self.0.signature_len()
    }

    fn secret_len(&self) -> usize {
        SECRET_LEN
    }

    fn backend(&self) -> String {
        self.0.backend()
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        key_pair(self.0.generate()?)
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        key_pair(self.0.load_private(der)?)
    }

    fn load_public(&self, der: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        let numbers = PublicNumbers::parse(der)?;
        let components = PublicKeyComponents {
            n: numbers.modulus.as_bytes(),
            e: numbers.exponent.as_bytes(),
        };
        let key = components.try_into().and_then(OaepPublicEncryptingKey::new);
        Ok(Box::new(key.map_err(|_| MALFORMED_PUBLIC_KEY)?))
    }
}

impl Encapsulator for OaepPublicEncryptingKey {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        let (secret, start) = (random::<SECRET_LEN>()?, out.len());
        out.resize(start + self.ciphertext_size(), 0);
        self.encrypt(&OAEP_SHA256_MGF1SHA256, &*secret, &mut out[start..], None)
            .map_err(|_| MALFORMED_PUBLIC_KEY)?;
        Ok(SharedSecret::new(&*secret))
    }
}

impl Decapsulator for KeyPair {
    fn public_key(&self) -> &[u8] {
        self.encodings.public_key()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        self.encodings.export()
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let mut room = Zeroizing::new(vec![0; self.key.min_output_size()]);
        match (self.key).decrypt(&OAEP_SHA256_MGF1SHA256, ciphertext, &mut room, None) {
            Ok(secret) if secret.len() == SECRET_LEN => Ok(SharedSecret::new(secret)),
            _ => Err(Error::BadCiphertext),
        }
    }
}
