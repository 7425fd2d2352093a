//! One certificate, made again around a fresh key. What need not change keeps its bytes.

use std::time::{Duration, SystemTime};

use der::{
    AnyRef, Decode, Encode, Tag, Tagged,
    asn1::{GeneralizedTime, ObjectIdentifier, OctetStringRef, UtcTime},
    flagset::FlagSet,
};
use kemlab_crypto::{KeyAlg, SigAlg, fill_random};
use x509_cert::{
    ext::pkix::{BasicConstraints, KeyUsage, KeyUsages},
    time::Time,
};

use super::{holders::Family, key::Key, scts};
use crate::{
    Certificate, Error, ServerName,
    asn1::{VERSION_3, elements, sequence},
    extensions::{self as ext, Extension, List, tagged},
    issue::leaf_usage,
    parse::Parsed,
};

/// The version, and the two wrappers of a short list of extensions.
const COST_OF_VERSION_3: usize = VERSION_3.len() + 4;
const HOUR: Duration = Duration::from_secs(60 * 60);

/// What a copy gains or changes, beyond its keys.
pub(super) struct Changes<'a> {
    /// A DNS name to list.
    pub(super) name: Option<&'a ServerName>,
    /// The algorithm that gives the SCTs' signatures their size.
    pub(super) scts: Option<SigAlg>,
}

/// Makes the certificates of one chain.
pub(super) struct Copier {
    now: SystemTime,
    mask: [u8; 32],
}

impl Copier {
    pub(super) fn new() -> Result<Self, Error> {
        let mut mask = [0; 32];
        fill_random(&mut mask)?;
        Ok(Self {
            now: SystemTime::now(),
            mask,
        })
    }

    /// A certificate like `real`, for the key `subject` and signed by `issuer`.
    pub(super) fn copy(
        &self,
        real: &Parsed<'_>,
        subject: &Key,
        issuer: &Key,
        changes: &Changes<'_>,
    ) -> Result<Certificate, Error> {
        let mut parts = elements(real.tbs)?;
        parts.retain(|part| part[0] != VERSION_3[0]);
        let listed = parts
            .pop_if(|last| last[0] == 0xa3)
            .map(AnyRef::from_der)
            .transpose()?;
        let listed = listed.map_or(Ok(Vec::new()), |field| elements(field.value()))?;
        // The serial number and five more fields come before the unique identifiers.
        let (mut serial, unique_ids) = (AnyRef::from_der(parts[0])?.value(), parts[6..].concat());
        if listed.is_empty() && changes.name.is_some() && serial.len() > 2 {
            serial = &serial[..serial.len().saturating_sub(COST_OF_VERSION_3).max(2)];
        }
        let mut extensions = List::default();
        for extension in listed {
            self.carry_over(real, extension, changes, &mut extensions)?;
        }
        if let Some(usage) = usage_after_swap(real, subject) {
            extensions.set(ext::KEY_USAGE, true, &KeyUsage(usage).to_der()?)?;
        }
        if let Some(name) = changes.name {
            let name = name.to_string();
            let mut names = real.extensions.general_names().to_vec();
            names.push(AnyRef::new(tagged(2, false), name.as_bytes())?);
            extensions.set(ext::SUBJECT_ALT_NAME, false, &names.to_der()?)?;
        }
        let usual = issuer.private.certificate_signature_id()?;
        let id = issuer.label_like(real.signature_id).unwrap_or(&usual);
        let tbs = sequence(&[
            VERSION_3,
            &AnyRef::new(Tag::Integer, &self.fresh(serial))?.to_der()?,
            id,
            real.issuer.der(),
            &self.validity(real)?,
            real.subject.der(),
            &subject.spki,
            &unique_ids,
            &extensions.encode()?,
        ])?;
        signed(&tbs, id, issuer, Some(real.signature.len()))
    }

    /// A root with `key`, under the name and the identifiers that the copy `top` gives its issuer.
    pub(super) fn root_above(&self, top: &Parsed<'_>, key: &Key) -> Result<Certificate, Error> {
        let mut extensions = List::default();
        let constraints = BasicConstraints {
            ca: true,
            path_len_constraint: None,
        };
        extensions.set(ext::BASIC_CONSTRAINTS, true, &constraints.to_der()?)?;
        extensions.set(
            ext::KEY_USAGE,
            true,
            &KeyUsage(KeyUsages::KeyCertSign.into()).to_der()?,
        )?;
        if let Some(id) = top.extensions.issuer_key_id() {
            extensions.set(
                ext::SUBJECT_KEY_ID,
                false,
                &OctetStringRef::new(id)?.to_der()?,
            )?;
        }
        let id = key.private.certificate_signature_id()?;
        let tbs = sequence(&[
            VERSION_3,
            &AnyRef::new(Tag::Integer, top.extensions.issuer_serial().unwrap_or(&[1]))?.to_der()?,
            &id,
            top.issuer.der(),
            &self.validity(top)?,
            top.issuer.der(),
            &key.spki,
            &extensions.encode()?,
        ])?;
        signed(&tbs, &id, key, None)
    }

    /// Another serial number or key identifier of the same length. Equal ones stay equal, so the
    /// certificates still refer to each other, and the first two bytes keep an INTEGER valid.
    fn fresh(&self, real: &[u8]) -> Vec<u8> {
        let mut fresh = real.to_vec();
        let masked = fresh.iter_mut().skip(2).zip(self.mask);
        masked.for_each(|(byte, mask)| *byte ^= mask);
        fresh
    }

    /// From an hour ago, for clocks that are behind, to a year from now; in the encodings of `real`.
    fn validity(&self, real: &Parsed<'_>) -> der::Result<Vec<u8>> {
        let like = |real: Time, time| match real {
            Time::UtcTime(_) => UtcTime::from_system_time(time)?.to_der(),
            Time::GeneralTime(_) => GeneralizedTime::from_system_time(time)?.to_der(),
        };
        sequence(&[
            &like(real.not_before, self.now - HOUR)?,
            &like(real.not_after, self.now + 365 * 24 * HOUR)?,
        ])
    }

    /// Adds the extension `der` of `real` to `list`.
    fn carry_over(
        &self,
        real: &Parsed<'_>,
        der: &[u8],
        changes: &Changes<'_>,
        list: &mut List,
    ) -> Result<(), Error> {
        let extension = Extension::from_der(der)?;
        let (value, is) = (extension.value.as_bytes(), |oid: ObjectIdentifier| {
            extension.id == (&oid).into()
        });
        let refreshed = |field: AnyRef<'_>| match field.tag().is_constructed() {
            true => field.to_der(),
            false => AnyRef::new(field.tag(), &self.fresh(field.value()))?.to_der(),
        };
        let changed = if is(ext::SUBJECT_KEY_ID) {
            Some(refreshed(AnyRef::from_der(value)?)?)
        } else if is(ext::AUTHORITY_KEY_ID) {
            match Vec::<AnyRef<'_>>::from_der(value) {
                Ok(parts) => {
                    let parts = parts.into_iter().map(refreshed);
                    Some(sequence(&[&parts
                        .collect::<der::Result<Vec<_>>>()?
                        .concat()])?)
                }
                // Validation passes over one that is malformed, and so does this.
                Err(_) => None,
            }
        } else {
            let alg = changes.scts.filter(|_| is(ext::SCT_LIST));
            alg.map(|alg| scts::resized(real, value, alg)).transpose()?
        };
        list.0.push(match changed {
            Some(value) => Extension {
                value: OctetStringRef::new(&value)?,
                ..extension
            }
            .to_der()?,
            None => der.into(),
        });
        Ok(())
    }
}

/// The key usage that a swapped key needs in place of that of `real` (RFC 8813, 9881 and 9935).
fn usage_after_swap(real: &Parsed<'_>, key: &Key) -> Option<FlagSet<KeyUsages>> {
    use KeyUsages::{DataEncipherment, DigitalSignature, KeyAgreement, KeyEncipherment};
    let (alg, old) = (key.private.algorithm(), real.extensions.key_usage);
    let new = match alg {
        _ if !key.is_swapped => return None,
        // Only its key usage tells a KEM on a curve from a signature.
        KeyAlg::Kem(kem) if old.is_some() || kem.post_quantum_part().is_none() => {
            leaf_usage(alg).into()
        }
        KeyAlg::Kem(_) => return None,
        KeyAlg::Signature(alg) => {
            let kept = match Family::of(&alg.certificate_signature_id()) {
                Some(Family::Rsa) => old? - KeyAgreement,
                _ => old? - (KeyAgreement | KeyEncipherment | DataEncipherment),
            };
            match real.extensions.is_ca() && !real.is_self_signed() {
                true => kept,
                false => kept | DigitalSignature,
            }
        }
    };
    (Some(new) != old).then_some(new)
}

fn signed(tbs: &[u8], id: &[u8], issuer: &Key, len: Option<usize>) -> Result<Certificate, Error> {
    Ok(Certificate::assemble(tbs, id, &issuer.sign(id, tbs, len)?)?)
}
