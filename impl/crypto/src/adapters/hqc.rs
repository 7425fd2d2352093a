//! HQC, from `hqc-kem`. A private key is stored as its seed.

use std::marker::PhantomData;

use hqc_kem::{
    Ciphertext, DecapsulationKey, EncapsulationKey, Hqc128Params, Hqc192Params, Hqc256Params,
    HqcKem, HqcParams,
};
use zeroize::Zeroizing;

use super::{
    Decapsulator, Encapsulator, Kem, MALFORMED_KEY, MALFORMED_PUBLIC_KEY, PrivateBytes,
    cpu::{self, Isa},
    key_encoding,
};
use crate::{Error, SharedSecret, secret::random};

/// `K` is the length of the encapsulated message.
pub(crate) struct Hqc<P, const K: usize>(PhantomData<fn() -> P>);

pub(crate) static HQC_128: Hqc<Hqc128Params, 16> = Hqc(PhantomData);
pub(crate) static HQC_192: Hqc<Hqc192Params, 24> = Hqc(PhantomData);
pub(crate) static HQC_256: Hqc<Hqc256Params, 32> = Hqc(PhantomData);

struct KeyPair<P: HqcParams> {
    seed: Zeroizing<[u8; 32]>,
    key: DecapsulationKey<P>,
}

impl<P: HqcParams> KeyPair<P> {
    fn new(seed: Zeroizing<[u8; 32]>) -> Self {
        Self {
            key: HqcKem::generate_key_deterministic(&seed).1,
            seed,
        }
    }
}

struct Recipient<P: HqcParams, const K: usize>(EncapsulationKey<P>);

impl<P: HqcParams, const K: usize> Kem for Hqc<P, K>
where
    KeyPair<P>: Decapsulator,
    Recipient<P, K>: Encapsulator,
{
    fn public_key_len(&self) -> usize {
        P::PK_BYTES
    }

    fn ciphertext_len(&self) -> usize {
        P::CT_BYTES
    }

    fn secret_len(&self) -> usize {
        P::SS_BYTES
    }

    fn backend(&self) -> String {
        cpu::backend("hqc-kem", &[Isa::Pclmul])
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        Ok(Box::new(KeyPair::<P>::new(random()?)))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        let seed = key_encoding::unwrap_octets(der)?
            .try_into()
            .map_err(|_| MALFORMED_KEY)?;
        Ok(Box::new(KeyPair::<P>::new(Zeroizing::new(seed))))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        Ok(Box::new(Recipient::<P, K>(
            key.try_into().map_err(|_| MALFORMED_PUBLIC_KEY)?,
        )))
    }
}

impl<P: HqcParams, const K: usize> Encapsulator for Recipient<P, K>
where
    Self: Send + Sync,
{
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        let encapsulated = self
            .0
            .encapsulate_deterministic(random::<K>()?.as_ref(), &*random()?);
        let (ciphertext, secret) = encapsulated.map_err(|_| Error::Backend("encapsulation"))?;
        out.extend_from_slice(ciphertext.as_ref());
        Ok(SharedSecret::new(secret.as_ref()))
    }
}

impl<P: HqcParams> Decapsulator for KeyPair<P>
where
    Self: Send + Sync,
{
    fn public_key(&self) -> &[u8] {
        self.key.encapsulation_key().as_ref()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        key_encoding::wrap_octets(self.seed.as_ref())
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let ciphertext = Ciphertext::try_from(ciphertext).map_err(|_| Error::BadCiphertext)?;
        Ok(SharedSecret::new(
            self.key.decapsulate(&ciphertext).as_ref(),
        ))
    }
}
