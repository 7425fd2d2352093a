//! The signed certificate timestamps in a certificate (RFC 6962, section 3.3), after a migration.

use der::{Decode, Encode, asn1::OctetStringRef};
use kemlab_crypto::{SigAlg, fill_random};

use crate::{Certificate, Error, parse::Parsed};

const V1: u8 = 0;
/// The version, the log's ID and the time.
const HEAD_LEN: usize = 1 + 32 + 8;

/// The extension's `value`, with random signatures of the size of `alg`'s.
pub(super) fn resized(
    certificate: &Parsed<'_>,
    value: &[u8],
    alg: SigAlg,
) -> Result<Vec<u8>, Error> {
    let scts = parse(value).ok_or_else(|| certificate.malformed("SCT list"))?;
    let with_len = |bytes: &[u8]| match u16::try_from(bytes.len()) {
        Ok(len) => Ok([&len.to_be_bytes(), bytes].concat()),
        Err(_) => Err(Error::Input(format!(
            "the {} SCTs of {} do not fit in their field of 65535 bytes, as a signature of {} has {}",
            scts.len(),
            certificate.subject,
            alg.title(),
            alg.signature_len()
        ))),
    };
    let mut list = Vec::new();
    for sct in &scts {
        let mut made = sct.kept.to_vec();
        if sct.is_known {
            let mut filler = vec![0; alg.signature_len()];
            fill_random(&mut filler)?;
            made.extend(alg.code_point().to_be_bytes());
            made.extend(with_len(&filler)?);
        }
        list.extend(with_len(&made)?);
    }
    Ok(OctetStringRef::new(&with_len(&list)?)?.to_der()?)
}

impl Certificate {
    /// The bytes of the signatures in its embedded SCTs.
    pub fn sct_signatures_len(&self) -> usize {
        let list = self.parse().ok().and_then(|parsed| parsed.extensions.scts);
        let scts = list.and_then(parse).unwrap_or_default();
        scts.iter().map(|sct| sct.signature_len).sum()
    }
}

struct Sct<'a> {
    /// What comes before the signature; of an unknown version, everything.
    kept: &'a [u8],
    is_known: bool,
    signature_len: usize,
}

fn parse(value: &[u8]) -> Option<Vec<Sct<'_>>> {
    let (mut list, _) = vector(<&OctetStringRef>::from_der(value).ok()?.as_bytes())?;
    let mut scts = Vec::new();
    while !list.is_empty() {
        let sct;
        (sct, list) = vector(list)?;
        let is_known = sct.first() == Some(&V1);
        let signed = match is_known {
            true => vector(sct.get(HEAD_LEN..)?)?.1,
            false => &[],
        };
        let kept = &sct[..sct.len() - signed.len()];
        // The algorithm and the length come first.
        let signature_len = signed.len().saturating_sub(4);
        scts.push(Sct {
            kept,
            is_known,
            signature_len,
        });
    }
    Some(scts)
}

/// The contents of a vector with a 16-bit length, and what follows it.
fn vector(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u16::from_be_bytes(*len).into())
}
