//! Composite ML-KEM (draft-ietf-lamps-pq-composite-kem-17).

use sha3::{Digest, Sha3_256};
use zeroize::Zeroizing;

use super::Form;
use crate::{
    Decapsulator, Encapsulator, Error, Kem, PrivateBytes, SharedSecret, error::check_length,
};

const SEED_LEN: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct CompositeKem {
    pub(crate) label: &'static [u8],
    pub(crate) pq: &'static dyn Kem,
    /// Raw ECDH or RSA-OAEP.
    pub(crate) classical: &'static dyn Kem,
    pub(crate) form: Form,
}

struct Halves<K> {
    scheme: CompositeKem,
    pq: K,
    classical: K,
    public: Vec<u8>,
}

impl<K> Halves<K> {
    /// `SHA3-256(mlkemSS || tradSS || tradCT || tradPK || Label)`.
    fn combine(&self, secrets: [SharedSecret; 2], classical_ciphertext: &[u8]) -> SharedSecret {
        let hash = Sha3_256::new()
            .chain_update(secrets[0].expose())
            .chain_update(secrets[1].expose())
            .chain_update(classical_ciphertext)
            .chain_update(&self.public[self.scheme.pq.public_key_len()..])
            .chain_update(self.scheme.label);
        let mut secret = Zeroizing::new([0; 32]);
        hash.finalize_into((&mut *secret).into());
        SharedSecret::new(&*secret)
    }
}

impl CompositeKem {
    fn key_pair(
        &self,
        pq: Box<dyn Decapsulator>,
        classical: Box<dyn Decapsulator>,
    ) -> Result<Box<dyn Decapsulator>, Error> {
        self.form.check_size(classical.public_key())?;
        let public = [pq.public_key(), classical.public_key()].concat();
        // A KEM's keys have one length here, so RSA's exponent must be as long as 65537.
        check_length("public key", &public, self.public_key_len())?;
        Ok(Box::new(Halves {
            scheme: *self,
            pq,
            classical,
            public,
        }))
    }
}

impl Kem for CompositeKem {
    fn public_key_len(&self) -> usize {
        self.pq.public_key_len() + self.classical.public_key_len()
    }

    fn ciphertext_len(&self) -> usize {
        self.pq.ciphertext_len() + self.classical.ciphertext_len()
    }

    fn secret_len(&self) -> usize {
        Sha3_256::output_size()
    }

    fn backend(&self) -> String {
        super::backend(self.classical.backend(), self.pq.backend())
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        self.key_pair(self.pq.generate()?, self.classical.generate()?)
    }

    fn load_private(&self, key: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        let (seed, classical) = self.form.split(key, SEED_LEN)?;
        self.key_pair(
            self.pq.load_private(seed)?,
            self.classical.load_private(&classical)?,
        )
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        let (pq, classical) = key.split_at(self.pq.public_key_len());
        self.form.check_size(classical)?;
        Ok(Box::new(Halves {
            scheme: *self,
            pq: self.pq.load_public(pq)?,
            classical: self.classical.load_public(classical)?,
            public: key.to_vec(),
        }))
    }
}

impl Encapsulator for Halves<Box<dyn Encapsulator>> {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        let pq = self.pq.encapsulate(out)?;
        let classical_start = out.len();
        let classical = self.classical.encapsulate(out)?;
        Ok(self.combine([pq, classical], &out[classical_start..]))
    }
}

impl Decapsulator for Halves<Box<dyn Decapsulator>> {
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        (self.scheme.form).join(&self.pq.export()?, &self.classical.export()?)
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let (pq, classical) = ciphertext.split_at(self.scheme.pq.ciphertext_len());
        let secrets = [
            self.pq.decapsulate(pq)?,
            self.classical.decapsulate(classical)?,
        ];
        Ok(self.combine(secrets, classical))
    }
}
