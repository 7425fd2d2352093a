//! Refusals of a configuration that cannot work.

use crate::Error;

/// What a key share, a ciphertext or a signature may take of a field with a 16-bit length.
pub(crate) const MAX_FIELD_LEN: usize = u16::MAX as usize;

pub(crate) fn require(condition: bool, reason: &str) -> Result<(), Error> {
    if condition {
        Ok(())
    } else {
        Err(Error::Config(reason.into()))
    }
}

pub(crate) fn require_fit(what: &str, title: String, len: usize) -> Result<(), Error> {
    let reason =
        format!("a {what} of {title} has {len} bytes, but its field in TLS holds {MAX_FIELD_LEN}");
    require(len <= MAX_FIELD_LEN, &reason)
}
