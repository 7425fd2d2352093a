//! What can go wrong in the lab.

use std::{fmt, io, path::Path};

/// A failure, with a sentence for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// What was asked makes no sense; nothing was run.
    Usage(String),
    /// What was asked could not be done.
    Failed(String),
}

/// The result of most things in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn failed(cause: impl fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }

    /// The same error, led by what it is about.
    pub(crate) fn about(self, what: impl fmt::Display) -> Self {
        match self {
            Self::Usage(why) => Self::Usage(format!("{what}: {why}")),
            Self::Failed(why) => Self::Failed(format!("{what}: {why}")),
        }
    }

    /// For `map_err`: names the file that an I/O error is about.
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Failed(format!("{}: {error}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Usage(message) | Self::Failed(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

impl From<kemlab_crypto::Error> for Error {
    fn from(error: kemlab_crypto::Error) -> Self {
        Self::failed(error)
    }
}
