//! Round-3 Falcon with padded signatures, from `fn-dsa`.

use std::sync::{Mutex, PoisonError};

use fn_dsa::{
    DOMAIN_NONE, HASH_ID_ORIGINAL_FALCON, KeyPairGenerator, KeyPairGeneratorStandard, SHAKE256,
    SigningKey, SigningKeyStandard, VerifyingKey, VerifyingKeyStandard,
};
use zeroize::Zeroizing;

use super::{
    MALFORMED_KEY, MALFORMED_PUBLIC_KEY, PrivateBytes, SignatureAdapter, SignerAdapter,
    VerifierAdapter,
    cpu::{self, Isa},
    key_encoding, verdict,
};
use crate::{Error, error::check_length, secret::random, variant::Variant};

/// By the logarithm of its degree.
pub(crate) struct Falcon(u32);

pub(crate) static FALCON_512: Falcon = Falcon(fn_dsa::FN_DSA_LOGN_512);
pub(crate) static FALCON_1024: Falcon = Falcon(fn_dsa::FN_DSA_LOGN_1024);

/// The library's generator cannot fail, so it is a fresh seed stretched by SHAKE256.
struct Rng(SHAKE256);

impl Rng {
    fn new() -> Result<Self, Error> {
        let mut shake = SHAKE256::new();
        shake.inject(random::<48>()?.as_ref());
        shake.flip();
        Ok(Self(shake))
    }
}

impl fn_dsa::CryptoRng for Rng {}

impl fn_dsa::RngCore for Rng {
    fn next_u32(&mut self) -> u32 {
        self.next_u64() as u32
    }

    fn next_u64(&mut self) -> u64 {
        let mut bytes = [0; 8];
        self.fill_bytes(&mut bytes);
        u64::from_le_bytes(bytes)
    }

    fn fill_bytes(&mut self, out: &mut [u8]) {
        self.0.extract(out);
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), fn_dsa::RngError> {
        self.fill_bytes(out);
        Ok(())
    }
}

impl Falcon {
    fn key_pair(&self, encoded: PrivateBytes) -> Result<Box<dyn SignerAdapter>, Error> {
        let key = SigningKeyStandard::decode(&encoded)
            .filter(|key| key.get_logn() == self.0)
            .ok_or(MALFORMED_KEY)?;
        let mut public = vec![0; self.public_key_len()];
        key.to_verifying_key(&mut public);
        Ok(Box::new(KeyPair {
            encoded,
            public,
            idle: vec![Box::new(key)].into(),
        }))
    }
}

impl SignatureAdapter for Falcon {
    fn public_key_len(&self) -> usize {
        fn_dsa::vrfy_key_size(self.0)
    }

    fn signature_len(&self) -> usize {
        fn_dsa::signature_size(self.0)
    }

    fn backend(&self) -> String {
        cpu::backend("fn-dsa", &[Isa::Avx2])
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        let (mut private, mut public) = (
            Zeroizing::new(vec![0; fn_dsa::sign_key_size(self.0)]),
            vec![0; self.public_key_len()],
        );
        KeyPairGeneratorStandard::default().keygen(
            self.0,
            &mut Rng::new()?,
            &mut private,
            &mut public,
        );
        self.key_pair(private)
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        self.key_pair(key_encoding::unwrap_octets(der)?.to_vec().into())
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        check_length("public key", key, self.public_key_len())?;
        Ok(Box::new(
            VerifyingKeyStandard::decode(key).ok_or(MALFORMED_PUBLIC_KEY)?,
        ))
    }
}

struct KeyPair {
    encoded: PrivateBytes,
    public: Vec<u8>,
    /// Expanded keys. Each holds its own scratch space, so a thread takes one for itself. They are
    /// boxed, as moving one would copy 100 kB of secrets.
    idle: Mutex<Vec<Box<SigningKeyStandard>>>,
}

impl SignerAdapter for KeyPair {
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        key_encoding::wrap_octets(&self.encoded)
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut key = spare
            .or_else(|| SigningKeyStandard::decode(&self.encoded).map(Box::new))
            .ok_or(MALFORMED_KEY)?;
        let mut signature = vec![0; fn_dsa::signature_size(key.get_logn())];
        key.sign(
            &mut Rng::new()?,
            &DOMAIN_NONE,
            &HASH_ID_ORIGINAL_FALCON,
            message,
            &mut signature,
        );
        idle().push(key);
        Ok(signature)
    }
}

impl VerifierAdapter for VerifyingKeyStandard {
    fn verify(&self, _: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        verdict(VerifyingKey::verify(
            self,
            signature,
            &DOMAIN_NONE,
            &HASH_ID_ORIGINAL_FALCON,
            message,
        ))
    }
}
