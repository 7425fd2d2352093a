//! The cryptography of kemlab: KEMs, signatures, their hybrids and composites, AEADs and hashes.
//!
//! An algorithm is a value that is found by name, so one binary runs them all:
//!
//! ```
//! use kemlab_crypto::{KemAlg, KeyShare};
//!
//! let group: KemAlg = "p256_mlkem512".parse()?;
//! let client = KeyShare::generate(group)?;
//! let (ciphertext, at_server) = KeyShare::encapsulate(group, client.public_key())?;
//! let at_client = client.decapsulate(&ciphertext)?;
//! assert_eq!(at_client.expose(), at_server.expose());
//! # Ok::<(), kemlab_crypto::Error>(())
//! ```
//!
//! A [`Registry`] takes algorithms of your own, behind the traits [`Kem`] and [`Signature`].

mod adapters;
mod aead;
mod algorithm;
mod combiner;
mod encoding;
mod error;
mod hash;
mod key_share;
mod private_key;
mod public_key;
mod registry;
mod scheme;
mod secret;
mod traits;
mod variant;

pub use adapters::xmss::report_progress;
pub use aead::{Aead, AeadKey};
pub use algorithm::{KemAlg, KeyAlg, KeyKind, SigAlg, Status, fold_name, needs_research};
pub use error::Error;
pub use hash::{Digest, HashAlg, Hasher, Prk};
pub use key_share::KeyShare;
pub use private_key::PrivateKey;
pub use public_key::PublicKey;
pub use registry::{Entry, Registry};
pub use secret::{Secret, SharedSecret, constant_time_eq, fill_random};
pub use traits::{Decapsulator, Encapsulator, Kem, PrivateBytes, Signature, Signer, Verifier};
