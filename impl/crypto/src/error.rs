//! What can go wrong in a cryptographic operation.

/// A failed look-up or operation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No algorithm of the wanted kind has this name. The text says which ones come close.
    #[error("{0}")]
    UnknownName(String),
    /// A key or signature names an algorithm that this build does not have.
    #[error("unsupported algorithm {0}")]
    UnsupportedAlgorithm(String),
    /// A public key or ciphertext has the wrong length for its algorithm.
    #[error("the {what} has {found} bytes, but {expected} are expected")]
    Length {
        /// The kind of value.
        what: &'static str,
        /// Its length.
        found: usize,
        /// The length that the algorithm fixes.
        expected: usize,
    },
    /// A public key failed the checks that its standard demands.
    #[error("invalid public key: {0}")]
    InvalidPublicKey(&'static str),
    /// A private key is damaged or inconsistent.
    #[error("invalid private key: {0}")]
    InvalidPrivateKey(&'static str),
    /// A signature does not verify.
    #[error("the signature does not verify")]
    BadSignature,
    /// A ciphertext does not authenticate.
    #[error("the ciphertext does not authenticate")]
    BadCiphertext,
    /// The key cannot do what was asked, such as signing with a KEM key.
    #[error("the key does not fit the operation: {0}")]
    WrongKey(&'static str),
    /// A stateful key cannot sign: it is exhausted, or its index is not to be had.
    #[error("{0}")]
    State(String),
    /// The library behind an algorithm failed, for example for lack of randomness.
    #[error("{0} failed")]
    Backend(&'static str),
    /// An algorithm cannot be added to a registry. The text says why.
    #[error("{0}")]
    InvalidEntry(String),
    /// A stateful key, of the algorithm with this title, was meant for a leaf.
    #[error("{0} is stateful, so it serves issuers only")]
    IssuersOnly(String),
}

pub(crate) fn check_length(what: &'static str, bytes: &[u8], expected: usize) -> Result<(), Error> {
    match bytes.len() {
        found if found == expected => Ok(()),
        found => Err(Error::Length {
            what,
            found,
            expected,
        }),
    }
}
