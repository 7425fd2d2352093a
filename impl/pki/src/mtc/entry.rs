//! What a log holds of a certificate, and what its cosigners sign.

use der::{Decode, Reader};

use super::tree::sha256;
use crate::{
    Invalid, TrustAnchorId,
    asn1::fields,
    mtc_names::LOGS,
    mtc_proof::{Hash, INDEX_BITS, Subtree},
};

const TBS_CERT_ENTRY: [u8; 2] = [0, 1];
/// Section 5.2.1.
const MAX_ENTRY_LEN: usize = 65535;

/// A serial number: the number of a log, then an index in it.
#[derive(Clone, Copy)]
pub(super) struct Serial(pub(super) u64);

impl Serial {
    pub(super) fn new(log: u16, index: u64) -> Self {
        Self(u64::from(log) << INDEX_BITS | index)
    }

    /// `None` if the INTEGER `der` is negative or too large.
    pub(super) fn parse(der: &[u8]) -> Option<Self> {
        u64::from_der(der).ok().map(Self)
    }

    pub(super) fn log(self) -> u16 {
        (self.0 >> INDEX_BITS) as u16
    }

    pub(super) fn index(self) -> u64 {
        self.0 % (1 << INDEX_BITS)
    }
}

/// The leaf hash of the `MTCLogEntry` for the certificate `tbs` (section 7.2), unless it is too long.
pub(super) fn entry_hash(tbs: &[u8], extensions: &[u8]) -> Result<Option<Hash>, Invalid> {
    let mut rest = fields(tbs)?;
    let version = match rest.peek_byte() {
        Some(0xa0) => rest.tlv_bytes()?,
        _ => &[],
    };
    let mut next = || rest.tlv_bytes();
    let (_serial, _algorithm) = (next()?, next()?);
    let (issuer, validity, subject, spki) = (next()?, next()?, next()?, next()?);
    let parts: [&[u8]; 12] = [
        // What sets a leaf apart from a node, and is no part of the entry.
        &[0],
        &(extensions.len() as u16).to_be_bytes(),
        extensions,
        &TBS_CERT_ENTRY,
        version,
        issuer,
        validity,
        subject,
        fields(spki)?.tlv_bytes()?,
        // The header of an OCTET STRING.
        &[4, 32],
        &sha256(&[spki]),
        rest.read_slice(rest.remaining_len())?,
    ];
    let len: usize = parts[1..].iter().map(|part| part.len()).sum();
    Ok((len <= MAX_ENTRY_LEN).then(|| sha256(&parts)))
}

/// A subtree of one of a CA's logs, with its hash.
pub(super) struct Statement<'a> {
    pub(super) ca: &'a TrustAnchorId,
    pub(super) log: u16,
    pub(super) subtree: Subtree,
    pub(super) hash: Hash,
}

impl Statement<'_> {
    /// The `CosignedMessage` of section 5.3.1. In a certificate its timestamp is zero.
    pub(super) fn message(&self, cosigner: &TrustAnchorId) -> Vec<u8> {
        let name = format!("oid/1.3.6.1.4.1.{cosigner}");
        let origin = format!("oid/1.3.6.1.4.1.{}.{LOGS}.{}", self.ca, self.log);
        // A byte of an ID takes four characters at most, so both lengths fit.
        let fields: [&[u8]; 9] = [
            b"subtree/v1\n\0",
            &[name.len() as u8],
            name.as_bytes(),
            &[0; 8],
            &[origin.len() as u8],
            origin.as_bytes(),
            &self.subtree.start.to_be_bytes(),
            &self.subtree.end.to_be_bytes(),
            &self.hash,
        ];
        fields.concat()
    }
}
