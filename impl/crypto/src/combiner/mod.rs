//! Hybrids: any classical algorithm with any post-quantum one.
//!
//! A hybrid's `privateKey` is a pair, the post-quantum half first. Each half is what its own
//! algorithm would put in that field.

mod kem;
mod signature;

pub(crate) use kem::{KemUse, with_kem};
pub(crate) use signature::with_signature;
