//! Merkle Tree Certificates, as in [`DRAFT`], whose sections the comments here cite.
//!
//! A CA logs what it certifies in a Merkle tree, and a certificate proves that its entry is in a
//! subtree. A standalone one carries cosignatures of that subtree. A landmark-relative one has no
//! signature, and is for a peer that holds the subtree's hash.
//!
//! ```
//! use std::time::SystemTime;
//! use kemlab_crypto::{KemAlg, SigAlg};
//! use kemlab_pki::{Check, Hierarchy, ServerName, Template, mtc};
//!
//! let name: ServerName = "example.test".parse()?;
//! let leaf = Template::server([name.clone()]);
//! let pki = Hierarchy::generate(&leaf, KemAlg::MLKEM768, SigAlg::MLDSA44, SigAlg::MLDSA44)?;
//! let issued = mtc::issue(&pki.leaf, SigAlg::MLDSA44, &mtc::Shape::default())?;
//!
//! let check = Check::server(&name, SystemTime::now());
//! issued.trust.verify(issued.landmark_relative.chain(), &check)?;
//! let stale = issued.trust.with_stale_landmarks();
//! assert!(stale.verify(issued.landmark_relative.chain(), &check).is_err());
//! stale.verify(issued.standalone.chain(), &check)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod authority;
mod entry;
mod files;
mod info;
mod issue;
mod landmarks;
mod policy;
mod shape;
mod sparse;
mod tree;
mod trust;
mod verify;

pub use crate::error::DRAFT;
pub use crate::mtc_proof::{Form, MAX_COSIGNERS};
pub use info::{CaInfo, Info, PolicyInfo, ProofInfo};
pub use issue::{Issued, issue};
pub use shape::Shape;
pub use trust::Trust;

#[cfg(test)]
mod tests;
