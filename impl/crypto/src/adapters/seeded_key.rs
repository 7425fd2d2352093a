//! The three PKCS#8 forms of ML-KEM and ML-DSA keys (RFC 9935 and RFC 9881).

use der::{AnyRef, Decode, Encode, Tag, TagNumber, Tagged};
use zeroize::Zeroizing;

use super::{EXPORT, MALFORMED_KEY, PrivateBytes, key_encoding};
use crate::{Error, constant_time_eq};

const SEED: Tag = Tag::ContextSpecific {
    constructed: false,
    number: TagNumber(0),
};

/// Loads any of the three forms. `expand` gives the expanded form of a key.
pub(super) fn load<K>(
    der: &[u8],
    from_seed: impl Fn(&[u8]) -> Option<K>,
    from_expanded: impl Fn(&[u8]) -> Option<K>,
    expand: impl Fn(&K) -> Result<PrivateBytes, Error>,
) -> Result<K, Error> {
    let choice = AnyRef::from_der(der).map_err(|_| MALFORMED_KEY)?;
    match choice.tag() {
        SEED => from_seed(choice.value()).ok_or(MALFORMED_KEY),
        Tag::OctetString => from_expanded(choice.value()).ok_or(MALFORMED_KEY),
        _ => {
            let (seed, expanded) = key_encoding::unwrap_pair(der)?;
            let key = from_seed(seed).ok_or(MALFORMED_KEY)?;
            if !constant_time_eq(&expand(&key)?, expanded) {
                return Err(Error::InvalidPrivateKey(
                    "its seed and its expanded key disagree",
                ));
            }
            Ok(key)
        }
    }
}

/// Writes the seed form, as both RFCs recommend; without a seed, the expanded form.
pub(super) fn export(
    seed: Option<&[u8]>,
    expand: impl FnOnce() -> Result<PrivateBytes, Error>,
) -> Result<PrivateBytes, Error> {
    match seed {
        Some(seed) => {
            let der = AnyRef::new(SEED, seed).and_then(|seed| seed.to_der());
            der.map(Zeroizing::new).map_err(|_| EXPORT)
        }
        None => key_encoding::wrap_octets(&expand()?),
    }
}
