//! The composites of the IETF's LAMPS group: ML-DSA or ML-KEM and a classical half, as one algorithm.
//!
//! Keys, signatures and ciphertexts are the post-quantum part, whose length is fixed, and then the
//! classical one.

mod kem;
mod private_key;
mod signature;

pub(crate) use kem::CompositeKem;
pub(crate) use private_key::Form;
pub(crate) use signature::CompositeSignature;

/// The libraries of both halves, as a hybrid lists them.
fn backend(classical: String, pq: String) -> String {
    format!("{classical} + {pq}")
}
