//! The DER inside a `privateKey` field, where the library has none of its own.

use der::{Decode, Encode, Sequence, asn1::OctetStringRef};
use zeroize::Zeroizing;

use super::{EXPORT, MALFORMED_KEY, PrivateBytes};
use crate::Error;

/// One OCTET STRING, as in RFC 8410's `CurvePrivateKey`.
pub(super) fn wrap_octets(key: &[u8]) -> Result<PrivateBytes, Error> {
    OctetStringRef::new(key)
        .and_then(|octets| octets.to_der())
        .map(Zeroizing::new)
        .map_err(|_| EXPORT)
}

pub(super) fn unwrap_octets(der: &[u8]) -> Result<&[u8], Error> {
    <&OctetStringRef>::from_der(der)
        .map(OctetStringRef::as_bytes)
        .map_err(|_| MALFORMED_KEY)
}

#[derive(Sequence)]
struct Pair<'a> {
    first: &'a OctetStringRef,
    second: &'a OctetStringRef,
}

/// A SEQUENCE of two OCTET STRINGs.
pub(crate) fn wrap_pair(first: &[u8], second: &[u8]) -> Result<PrivateBytes, Error> {
    let encode = || {
        Pair {
            first: OctetStringRef::new(first)?,
            second: OctetStringRef::new(second)?,
        }
        .to_der()
    };
    encode().map(Zeroizing::new).map_err(|_| EXPORT)
}

pub(crate) fn unwrap_pair(der: &[u8]) -> Result<(&[u8], &[u8]), Error> {
    let pair = Pair::from_der(der).map_err(|_| MALFORMED_KEY)?;
    Ok((pair.first.as_bytes(), pair.second.as_bytes()))
}
