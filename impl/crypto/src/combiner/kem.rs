//! The KEM combiner: keys, ciphertexts and secrets are concatenations of two fixed-length parts.
//!
//! TLS feeds the joined secret to one `HKDF-Extract` and derives every key over a transcript that
//! holds both ciphertexts. That is the dual-PRF combiner of Bindel et al. Without that second step
//! the joined secret is not IND-CCA secure.

use crate::{
    Decapsulator, Encapsulator, Error, Kem, KemAlg, PrivateBytes, SharedSecret,
    adapters::key_encoding::{unwrap_pair, wrap_pair},
    algorithm::{Parts, Row},
};

/// Where a KEM key stands, which decides the form of a curve and the order of a pair.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KemUse {
    KeyShare,
    Certified,
}

/// Calls `f` with the adapter of `alg`, which for a hybrid is made on the spot.
pub(crate) fn with_kem<T>(alg: KemAlg, usage: KemUse, f: impl FnOnce(&dyn Kem) -> T) -> T {
    let form = |row: &Row<dyn Kem>| match usage {
        KemUse::KeyShare => row.adapter,
        KemUse::Certified => row.certified.unwrap_or(row.adapter),
    };
    match alg.parts {
        Parts::Classical(row) | Parts::PostQuantum(row) => f(form(row)),
        Parts::Composite(composite) => f(composite.row.adapter),
        Parts::Hybrid { classical, pq } => {
            let mut pair = [form(pq), form(classical)];
            let curve_first = alg.standard_group().is_some_and(|group| group.curve_first);
            if curve_first && usage == KemUse::KeyShare {
                pair.reverse();
            }
            f(&Pair(pair))
        }
    }
}

struct Pair([&'static dyn Kem; 2]);

impl Pair {
    fn key_pair(&self, keys: [Box<dyn Decapsulator>; 2]) -> Box<dyn Decapsulator> {
        let public = [keys[0].public_key(), keys[1].public_key()].concat();
        Box::new(KeyPairs {
            keys,
            public,
            first_ciphertext_len: self.0[0].ciphertext_len(),
        })
    }
}

impl Kem for Pair {
    fn public_key_len(&self) -> usize {
        self.0.iter().map(|kem| kem.public_key_len()).sum()
    }

    fn ciphertext_len(&self) -> usize {
        self.0.iter().map(|kem| kem.ciphertext_len()).sum()
    }

    fn secret_len(&self) -> usize {
        self.0.iter().map(|kem| kem.secret_len()).sum()
    }

    fn backend(&self) -> String {
        self.0.map(Kem::backend).join(" + ")
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        Ok(self.key_pair([self.0[0].generate()?, self.0[1].generate()?]))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        let (first, second) = unwrap_pair(der)?;
        Ok(self.key_pair([
            self.0[0].load_private(first)?,
            self.0[1].load_private(second)?,
        ]))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        let (first, second) = key.split_at(self.0[0].public_key_len());
        Ok(Box::new([
            self.0[0].load_public(first)?,
            self.0[1].load_public(second)?,
        ]))
    }
}

impl Encapsulator for [Box<dyn Encapsulator>; 2] {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        let (first, second) = (self[0].encapsulate(out)?, self[1].encapsulate(out)?);
        Ok(SharedSecret::concat(&[first.expose(), second.expose()]))
    }
}

struct KeyPairs {
    keys: [Box<dyn Decapsulator>; 2],
    public: Vec<u8>,
    first_ciphertext_len: usize,
}

impl Decapsulator for KeyPairs {
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        wrap_pair(&self.keys[0].export()?, &self.keys[1].export()?)
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let (first, second) = ciphertext.split_at(self.first_ciphertext_len);
        let (first, second) = (
            self.keys[0].decapsulate(first),
            self.keys[1].decapsulate(second),
        );
        Ok(SharedSecret::concat(&[first?.expose(), second?.expose()]))
    }
}
