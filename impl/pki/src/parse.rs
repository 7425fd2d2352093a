//! A certificate's fields (RFC 5280, section 4.1), borrowed from its DER.

use std::{
    fmt,
    time::{Duration, SystemTime},
};

use der::{
    AnyRef, Decode, Reader, SliceReader, Tag, TagMode, TagNumber, Tagged, asn1::BitStringRef,
};
use kemlab_crypto::{KeyAlg, KeyKind, PublicKey};
use x509_cert::{ext::pkix::KeyUsages, name::Name, time::Time};

use crate::{Certificate, Invalid, extensions::Extensions};

pub(crate) struct Parsed<'a> {
    pub(crate) tbs: &'a [u8],
    pub(crate) signature_id: &'a [u8],
    pub(crate) signature: &'a [u8],
    pub(crate) issuer: &'a [u8],
    pub(crate) not_before: Time,
    pub(crate) not_after: Time,
    pub(crate) subject: &'a [u8],
    spki: &'a [u8],
    pub(crate) extensions: Extensions<'a>,
}

self_cell::self_cell! {
    /// A certificate that stays parsed, for one that many handshakes read.
    pub(crate) struct ParsedCertificate {
        owner: Certificate,
        #[covariant]
        dependent: Parsed,
    }
}

impl ParsedCertificate {
    pub(crate) fn parse(certificate: Certificate) -> Result<Self, Invalid> {
        Self::try_new(certificate, |certificate| certificate.parse())
    }
}

impl fmt::Debug for ParsedCertificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.borrow_owner().fmt(f)
    }
}

/// A reader over the fields of the SEQUENCE that `der` holds.
pub(crate) fn fields(der: &[u8]) -> der::Result<SliceReader<'_>> {
    let sequence = AnyRef::from_der(der)?;
    sequence.tag().assert_eq(Tag::Sequence)?;
    SliceReader::new(sequence.value())
}

impl<'a> Parsed<'a> {
    pub(crate) fn new(der: &'a [u8]) -> Result<Self, Invalid> {
        let malformed = |reason: &str| Invalid::Malformed(reason.into());
        let mut outer = fields(der)?;
        let (tbs, signature_id) = (outer.tlv_bytes()?, outer.tlv_bytes()?);
        let signature = BitStringRef::decode(&mut outer)?.as_bytes();
        outer.finish()?;

        let mut inner = fields(tbs)?;
        let version = inner
            .context_specific::<u8>(TagNumber(0), TagMode::Explicit)?
            .unwrap_or(0);
        AnyRef::decode(&mut inner)?.tag().assert_eq(Tag::Integer)?;
        if inner.tlv_bytes()? != signature_id {
            return Err(malformed("its two signature algorithms differ"));
        }
        let issuer = inner.tlv_bytes()?;
        let mut validity = fields(inner.tlv_bytes()?)?;
        let (not_before, not_after) = (validity.decode()?, validity.decode()?);
        validity.finish()?;
        let (subject, spki) = (inner.tlv_bytes()?, inner.tlv_bytes()?);
        for unique_id in [1, 2] {
            inner.context_specific::<BitStringRef<'_>>(TagNumber(unique_id), TagMode::Implicit)?;
        }
        let extensions = match inner.is_finished() {
            true => Extensions::default(),
            false if version == 2 => Extensions::parse(inner.decode()?)?,
            false => return Err(malformed("only version 3 has extensions")),
        };
        inner.finish()?;
        let signature = signature.ok_or_else(|| malformed("its signature is not whole bytes"))?;
        Ok(Self {
            tbs,
            signature_id,
            signature,
            issuer,
            not_before,
            not_after,
            subject,
            spki,
            extensions,
        })
    }

    /// The key's algorithm and raw bytes. A key on a NIST curve is a KEM key if it may agree on
    /// keys and may not sign (RFC 8813).
    pub(crate) fn key(&self) -> Result<(KeyAlg, &'a [u8]), Invalid> {
        let agrees_only = self.extensions.key_usage.is_some_and(|usage| {
            usage.contains(KeyUsages::KeyAgreement)
                && usage.is_disjoint(KeyUsages::DigitalSignature | KeyUsages::KeyCertSign)
        });
        let kind = if agrees_only {
            KeyKind::Kem
        } else {
            KeyKind::Signature
        };
        KeyAlg::from_spki(self.spki, kind).map_err(|cause| self.bad_key(cause))
    }

    pub(crate) fn public_key(&self) -> Result<PublicKey, Invalid> {
        let (alg, key) = self.key()?;
        PublicKey::new(alg, key).map_err(|cause| self.bad_key(cause))
    }

    fn bad_key(&self, cause: kemlab_crypto::Error) -> Invalid {
        Invalid::BadKey {
            subject: show_name(self.subject),
            cause,
        }
    }

    pub(crate) fn is_self_issued(&self) -> bool {
        self.subject == self.issuer
    }

    pub(crate) fn check_validity(&self, now: SystemTime) -> Result<(), Invalid> {
        let subject = || show_name(self.subject);
        if now < self.not_before.to_system_time() {
            let not_before = self.not_before.to_string();
            return Err(Invalid::NotYetValid {
                subject: subject(),
                not_before,
            });
        }
        // The last second is part of the period.
        if now >= self.not_after.to_system_time() + Duration::from_secs(1) {
            let not_after = self.not_after.to_string();
            return Err(Invalid::Expired {
                subject: subject(),
                not_after,
            });
        }
        Ok(())
    }
}

/// A distinguished name as RFC 4514 writes it, with nothing left that a terminal would obey.
pub(crate) fn show_name(der: &[u8]) -> String {
    let text = match Name::from_der(der) {
        Ok(name) if name.is_empty() => "an unnamed subject".into(),
        Ok(name) => name.to_string(),
        Err(_) => "a malformed name".into(),
    };
    let escape = |c: char| match c {
        ' '..='~' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().take(256).map(escape).collect()
}
