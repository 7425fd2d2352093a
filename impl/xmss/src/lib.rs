//! XMSS^MT (RFC 8391) over SHAKE, with any parameters and an index that is kept durably.
//!
//! XMSS^MT is stateful: two signatures with one index allow forgery. A [`SigningKey`] therefore
//! takes each index itself, and one that was read from bytes signs only once it has an index file.
//!
//! WOTS+ keys come from `PRF_keygen` of NIST SP 800-208. The checksum is not shifted where it fills
//! whole bytes: RFC 8391's formula would drop its high byte at w = 256, which allows forgery.

mod hash;
mod index;
mod key;
mod params;
mod tree;
mod wots;

pub use key::{SigningKey, VerifyingKey};
pub use params::{Params, Shake};

/// Why a key cannot sign.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Every index has been used.
    #[error("the key has made all of its signatures")]
    Exhausted,
    /// The key was read from bytes, and does not know which indices it has used.
    #[error("the key is stateful, and cannot sign without its index file")]
    NoIndex,
    /// The index file cannot be used, for the reason given with its path.
    #[error("{0}")]
    IndexFile(String),
    /// The key's seeds do not lead to its root.
    #[error("the key is damaged")]
    Damaged,
}
