//! Hybrids: any classical algorithm with any post-quantum one.

mod kem;
mod signature;

use der::{Decode, Encode, Sequence, asn1::OctetStringRef};
use zeroize::Zeroizing;

pub(crate) use kem::{KemUse, with_kem};
pub(crate) use signature::{SIGNATURE_FRAMING, with_signature};

use crate::{Error, adapters::PrivateBytes};

/// A hybrid's `privateKey`: each half is what its own algorithm would put in that field.
#[derive(Sequence)]
struct PrivateHalves<'a> {
    pq: &'a OctetStringRef,
    classical: &'a OctetStringRef,
}

fn join_private(pq: &[u8], classical: &[u8]) -> Result<PrivateBytes, Error> {
    let encode = || {
        PrivateHalves {
            pq: OctetStringRef::new(pq)?,
            classical: OctetStringRef::new(classical)?,
        }
        .to_der()
    };
    encode()
        .map(Zeroizing::new)
        .map_err(|_| Error::Backend("encoding the private key"))
}

fn split_private(der: &[u8]) -> Result<(&[u8], &[u8]), Error> {
    let halves = PrivateHalves::from_der(der)
        .map_err(|_| Error::InvalidPrivateKey("it is not a pair of keys"))?;
    Ok((halves.pq.as_bytes(), halves.classical.as_bytes()))
}
