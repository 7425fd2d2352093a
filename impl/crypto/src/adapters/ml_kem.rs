//! ML-KEM (FIPS 203), from RustCrypto, whose keys stay expanded between operations.

// The expanded encoding is deprecated, but RFC 9935 allows it in key files.
#[expect(deprecated)]
use ml_kem::ExpandedKeyEncoding;
use ml_kem::{Decapsulate, DecapsulationKey, EncapsulationKey, KeyExport};
use zeroize::Zeroizing;

use super::{
    Decapsulator, Encapsulator, Kem, PrivateBytes,
    cpu::{self, Isa},
    seeded_key,
};
use crate::{Error, SharedSecret, secret::random};

struct KeyPair<K> {
    key: K,
    public: Vec<u8>,
}

// The library's parameter trait is private, so a generic adapter cannot name its bounds.
macro_rules! adapter {
    ($set:ident, $public_key_len:literal, $ciphertext_len:literal) => {
        pub(crate) struct $set;

        impl $set {
            fn key_pair(key: DecapsulationKey<ml_kem::$set>) -> Box<dyn Decapsulator> {
                let public = Self::public(&key);
                Box::new(KeyPair { key, public })
            }

            fn public(key: &DecapsulationKey<ml_kem::$set>) -> Vec<u8> {
                key.encapsulation_key().to_bytes().to_vec()
            }

            fn from_seed(seed: &[u8]) -> Option<DecapsulationKey<ml_kem::$set>> {
                seed.try_into().ok().map(DecapsulationKey::from_seed)
            }

            #[expect(deprecated)]
            fn from_expanded(key: &[u8]) -> Option<DecapsulationKey<ml_kem::$set>> {
                let key = DecapsulationKey::from_expanded(key.try_into().ok()?).ok()?;
                // FIPS 203's pair-wise consistency test: the library checks only the public half.
                let (ciphertext, secret) = key
                    .encapsulation_key()
                    .encapsulate_deterministic(&(*random().ok()?).into());
                (key.decapsulate(&ciphertext) == secret).then_some(key)
            }

            #[expect(deprecated)]
            fn expand(key: &DecapsulationKey<ml_kem::$set>) -> Result<PrivateBytes, Error> {
                Ok(Zeroizing::new(
                    Zeroizing::new(key.to_expanded_bytes()).to_vec(),
                ))
            }
        }

        impl Kem for $set {
            fn public_key_len(&self) -> usize {
                $public_key_len
            }

            fn ciphertext_len(&self) -> usize {
                $ciphertext_len
            }

            fn secret_len(&self) -> usize {
                32
            }

            fn backend(&self) -> String {
                cpu::backend("ml-kem", &[Isa::Avx2, Isa::Neon])
            }

            fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
                Ok(Self::key_pair(DecapsulationKey::from_seed(
                    (*random()?).into(),
                )))
            }

            fn load_private(&self, der: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
                let public = ($public_key_len, Self::public);
                seeded_key::load(
                    der,
                    Self::from_seed,
                    Self::from_expanded,
                    Self::expand,
                    public,
                )
                .map(Self::key_pair)
            }

            fn load_public(&self, key: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
                let key = key.try_into().ok();
                match key.and_then(|key| EncapsulationKey::<ml_kem::$set>::new(key).ok()) {
                    Some(key) => Ok(Box::new(key)),
                    None => Err(Error::InvalidPublicKey(
                        "an ML-KEM coefficient is out of range",
                    )),
                }
            }
        }

        impl Encapsulator for EncapsulationKey<ml_kem::$set> {
            fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
                let (ciphertext, secret) = self.encapsulate_deterministic((&*random()?).into());
                out.extend_from_slice(&ciphertext);
                Ok(SharedSecret::new(&Zeroizing::new(secret)))
            }
        }

        impl Decapsulator for KeyPair<DecapsulationKey<ml_kem::$set>> {
            fn public_key(&self) -> &[u8] {
                &self.public
            }

            fn export(&self) -> Result<PrivateBytes, Error> {
                let seed = self.key.to_seed().map(Zeroizing::new);
                seeded_key::export(seed.as_ref().map(|seed| &seed[..]), || {
                    $set::expand(&self.key)
                })
            }

            fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
                let ciphertext = ciphertext.try_into().map_err(|_| Error::BadCiphertext)?;
                Ok(SharedSecret::new(&Zeroizing::new(
                    self.key.decapsulate(ciphertext),
                )))
            }
        }
    };
}

adapter!(MlKem512, 800, 768);
adapter!(MlKem768, 1184, 1088);
adapter!(MlKem1024, 1568, 1568);
