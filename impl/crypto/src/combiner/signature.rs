//! The signature combiner: both halves sign, and both must verify.
//!
//! Each half signs `"kemlab hybrid signature" || 0x00 || DER(OID) || message`, so that neither can
//! be stripped off and used alone. The signature is `pq<1..2^24-1> || classical`.

use crate::{
    Error, KeyAlg, PrivateBytes, SigAlg,
    adapters::{
        SignatureAdapter, SignerAdapter, VerifierAdapter,
        key_encoding::{unwrap_pair, wrap_pair},
    },
    algorithm::{Parts, SIGNATURE_FRAMING},
    variant::Variant,
};

/// Calls `f` with the adapter of `alg`, which for a hybrid is made on the spot.
pub(crate) fn with_signature<T>(alg: SigAlg, f: impl FnOnce(&dyn SignatureAdapter) -> T) -> T {
    match alg.parts {
        Parts::Classical(row) | Parts::PostQuantum(row) => f(row.adapter),
        Parts::Composite(composite) => f(composite.row.adapter),
        Parts::Hybrid { classical, pq } => f(&Pair {
            alg,
            pq: pq.adapter,
            classical: classical.adapter,
        }),
    }
}

struct Pair {
    alg: SigAlg,
    pq: &'static dyn SignatureAdapter,
    classical: &'static dyn SignatureAdapter,
}

struct Halves<K> {
    prefix: Vec<u8>,
    pq: K,
    classical: K,
}

impl Pair {
    fn halves<K>(&self, pq: K, classical: K) -> Halves<K> {
        let prefix = [
            &b"kemlab hybrid signature\0"[..],
            &KeyAlg::Signature(self.alg).oid(),
        ]
        .concat();
        Halves {
            prefix,
            pq,
            classical,
        }
    }

    fn signer(
        &self,
        pq: Box<dyn SignerAdapter>,
        classical: Box<dyn SignerAdapter>,
    ) -> Box<dyn SignerAdapter> {
        let public = [pq.public_key(), classical.public_key()].concat();
        Box::new(Signers {
            keys: self.halves(pq, classical),
            public,
        })
    }
}

impl SignatureAdapter for Pair {
    fn public_key_len(&self) -> usize {
        self.alg.public_key_len()
    }

    fn signature_len(&self) -> usize {
        self.alg.signature_len()
    }

    fn backend(&self) -> String {
        self.alg.backend()
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        Ok(self.signer(self.pq.generate()?, self.classical.generate()?))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let (pq, classical) = unwrap_pair(der)?;
        Ok(self.signer(
            self.pq.load_private(pq)?,
            self.classical.load_private(classical)?,
        ))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        let (pq, classical) = key
            .split_at_checked(self.pq.public_key_len())
            .ok_or(Error::InvalidPublicKey("it is too short for a hybrid key"))?;
        Ok(Box::new(self.halves(
            self.pq.load_public(pq)?,
            self.classical.load_public(classical)?,
        )))
    }
}

struct Signers {
    keys: Halves<Box<dyn SignerAdapter>>,
    public: Vec<u8>,
}

impl SignerAdapter for Signers {
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        wrap_pair(&self.keys.pq.export()?, &self.keys.classical.export()?)
    }

    fn stateful(&self) -> Option<&kemlab_xmss::SigningKey> {
        self.keys.pq.stateful()
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        let message = [&self.keys.prefix, message].concat();
        let pq = self.keys.pq.sign(Variant::Native, &message)?;
        let classical = self.keys.classical.sign(Variant::Native, &message)?;
        Ok([&(pq.len() as u32).to_be_bytes()[1..], &pq, &classical].concat())
    }
}

impl VerifierAdapter for Halves<Box<dyn VerifierAdapter>> {
    fn verify(&self, _: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let (&[a, b, c], halves) = signature
            .split_first_chunk::<SIGNATURE_FRAMING>()
            .ok_or(Error::BadSignature)?;
        let pq_len = u32::from_be_bytes([0, a, b, c]) as usize;
        let (pq, classical) = halves.split_at_checked(pq_len).ok_or(Error::BadSignature)?;
        let message = [&self.prefix, message].concat();
        self.pq.verify(Variant::Native, &message, pq)?;
        self.classical.verify(Variant::Native, &message, classical)
    }
}
