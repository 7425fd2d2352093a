//! A fresh key in the place of a real one.

use der::{Encode, Reader, asn1::BitStringRef};
use kemlab_crypto::{KeyAlg, PrivateKey};

use super::holders::{Family, Holder};
use crate::{
    Error,
    asn1::{fields, sequence},
};

pub(super) struct Key {
    pub(super) private: PrivateKey,
    pub(super) spki: Vec<u8>,
    /// Whether its algorithm is another than that of the real key.
    pub(super) is_swapped: bool,
}

impl Key {
    pub(super) fn generate(holder: &Holder, alg: KeyAlg) -> Result<Self, Error> {
        let mut private = PrivateKey::generate(alg)?;
        let (mut spki, is_swapped) = (private.spki(), holder.algorithm != Ok(alg));
        // The real label may restrict an RSA key to PSS, and then has another length.
        if let Some(real) = holder.spki.as_ref().filter(|_| !is_swapped) {
            let bits = BitStringRef::from_bytes(private.public_key())?.to_der()?;
            spki = sequence(&[fields(real)?.tlv_bytes()?, &bits])?;
            let labelled = private.certified_as(&spki)?;
            private = labelled.ok_or(kemlab_crypto::Error::Backend("labelling the key"))?;
        }
        Ok(Self {
            private,
            spki,
            is_swapped,
        })
    }

    /// The label for a signature in the place of one labelled `real`: the same, if the key has it.
    pub(super) fn label_like<'a>(&self, real: &'a [u8]) -> Option<&'a [u8]> {
        (!self.is_swapped && self.private.signs_certificates_as(real)).then_some(real)
    }

    /// Signs `tbs` under the label `id`, with `len` bytes if that is a matter of chance.
    pub(super) fn sign(&self, id: &[u8], tbs: &[u8], len: Option<usize>) -> Result<Vec<u8>, Error> {
        match len.filter(|_| !self.is_swapped) {
            Some(len) => sign_to_length(&self.private, id, tbs, len),
            None => Ok(self.private.sign_certificate_as(id, tbs)?),
        }
    }
}

/// Signs `tbs` under the label `id`, again and again if chance may give `len` bytes.
pub(super) fn sign_to_length(
    key: &PrivateKey,
    id: &[u8],
    tbs: &[u8],
    len: usize,
) -> Result<Vec<u8>, Error> {
    let mut best = key.sign_certificate_as(id, tbs)?;
    let KeyAlg::Signature(alg) = key.algorithm() else {
        return Ok(best);
    };
    let family = alg
        .classical_part()
        .and_then(|part| Family::of(&part.certificate_signature_id()));
    // The usual lengths come once in four tries at least, and the next once in about 500.
    let tries = match (family, alg.post_quantum_part()) {
        (Some(Family::Ecdsa), None) => 2000,
        // The other half may take a second.
        (Some(Family::Ecdsa), Some(_)) => 24,
        _ => 0,
    };
    for _ in 0..tries {
        if best.len() == len {
            break;
        }
        let next = key.sign_certificate_as(id, tbs)?;
        if next.len().abs_diff(len) < best.len().abs_diff(len) {
            best = next;
        }
    }
    Ok(best)
}
