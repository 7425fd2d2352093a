//! The certificate that stands for a Merkle Tree CA (section 5.5).

use std::ops::RangeInclusive;

use der::{AnyRef, Decode, Encode, Sequence, asn1::OctetStringRef};
use kemlab_crypto::PrivateKey;
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, KeyUsages};

use super::entry::Serial;
use crate::{
    Certificate, Error, Invalid, TrustAnchorId,
    asn1::{VERSION_3, sequence},
    extensions::{self as ext, List},
    mtc_names::{CA_EXTENSION, UNSIGNED_ALGORITHM, ca_id, ca_name, unsigned_name},
    parse::Parsed,
};

#[derive(Sequence)]
struct MtcCertificationAuthority<'a> {
    sig_alg: AnyRef<'a>,
    min_serial: u64,
    max_serial: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Authority {
    pub(super) id: TrustAnchorId,
    /// The `AlgorithmIdentifier` of its own cosignatures.
    pub(super) signature_id: Vec<u8>,
    pub(super) serials: RangeInclusive<u64>,
}

impl Authority {
    /// `None` for the certificate of anything else.
    pub(super) fn parse(certificate: &Parsed<'_>) -> Result<Option<Self>, Invalid> {
        let Some(extension) = certificate.extensions.mtc_ca else {
            return Ok(None);
        };
        let refuse = |reason| Invalid::Forbidden {
            subject: certificate.subject.to_string(),
            reason,
        };
        let fields = MtcCertificationAuthority::from_der(extension.value)
            .map_err(|_| certificate.malformed("Merkle Tree CA extension"))?;
        let id = ca_id(certificate.subject.der())
            .ok_or_else(|| refuse("is a Merkle Tree CA, but its name is no trust anchor ID"))?;
        let usage = certificate.extensions.key_usage;
        let may_issue = usage.is_some_and(|usage| usage.contains(KeyUsages::KeyCertSign));
        if !(extension.critical && certificate.extensions.is_ca() && may_issue) {
            return Err(refuse(
                "is a Merkle Tree CA, which needs that extension to be critical, the CA flag, and the key usage keyCertSign",
            ));
        }
        let serials = fields.min_serial..=fields.max_serial;
        if serials.is_empty() || Serial(fields.min_serial).log() == 0 {
            return Err(refuse(
                "has a range of serial numbers that is empty, or begins before log 1",
            ));
        }
        Ok(Some(Self {
            id,
            signature_id: fields.sig_alg.to_der()?,
            serials,
        }))
    }

    /// Unsigned (RFC 9925), since a CA's key signs nothing but subtrees. `validity` is DER.
    pub(super) fn certificate(
        &self,
        key: &PrivateKey,
        validity: &[u8],
    ) -> Result<Certificate, Error> {
        let constraints = BasicConstraints {
            ca: true,
            path_len_constraint: None,
        };
        let own = MtcCertificationAuthority {
            sig_alg: AnyRef::from_der(&self.signature_id)?,
            min_serial: *self.serials.start(),
            max_serial: *self.serials.end(),
        };
        let usage = KeyUsage(KeyUsages::KeyCertSign.into());
        let key_id = OctetStringRef::new(self.id.as_bytes())?;
        let mut extensions = List::default();
        extensions.set(ext::BASIC_CONSTRAINTS, true, &constraints.to_der()?)?;
        extensions.set(ext::KEY_USAGE, true, &usage.to_der()?)?;
        extensions.set(ext::SUBJECT_KEY_ID, false, &key_id.to_der()?)?;
        extensions.set(CA_EXTENSION, true, &own.to_der()?)?;
        let tbs = sequence(&[
            VERSION_3,
            &1u8.to_der()?,
            UNSIGNED_ALGORITHM,
            &unsigned_name()?,
            validity,
            &ca_name(&self.id)?,
            &key.spki(),
            &extensions.encode()?,
        ])?;
        Ok(Certificate::assemble(&tbs, UNSIGNED_ALGORITHM, &[])?)
    }
}
