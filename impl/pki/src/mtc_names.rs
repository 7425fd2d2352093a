//! The OIDs and names by which Merkle Tree Certificates are known, wherever one turns up.
//!
//! Sections are those of the draft that `mtc::DRAFT` names.

use der::{AnyRef, Encode, Reader, Tag, Tagged, asn1::ObjectIdentifier};

use crate::{
    TrustAnchorId,
    asn1::{contents, fields, sequence},
};

/// `id-alg-mtcProof`, 1.3.6.1.5.5.7.6.67, as an `AlgorithmIdentifier`.
pub(crate) const PROOF_ALGORITHM: &[u8] = &[0x30, 10, 6, 8, 0x2b, 6, 1, 5, 5, 7, 6, 67];
/// `id-alg-unsigned` of RFC 9925, 1.3.6.1.5.5.7.6.36, as an `AlgorithmIdentifier`.
pub(crate) const UNSIGNED_ALGORITHM: &[u8] = &[0x30, 10, 6, 8, 0x2b, 6, 1, 5, 5, 7, 6, 36];
/// `id-pe-mtcCertificationAuthority-SHA256`.
pub(crate) const CA_EXTENSION: ObjectIdentifier =
    ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.1.38");
const RDNA_UNSIGNED: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.25.1");
const RDNA_TRUST_ANCHOR_ID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.25.3");
/// Where the draft's earlier versions had their OIDs.
const EXPERIMENTAL: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.44363.47");

/// Under a CA's ID `C`, log N is `C.0.N` (section 5.1).
pub(crate) const LOGS: u64 = 0;
/// Landmark L of log N is `C.1.N.L`.
pub(crate) const LANDMARKS: u64 = 1;
/// The CA and the landmarks up to that one are `C.2.N.L`.
pub(crate) const LANDMARK_GROUPS: u64 = 2;

/// The distinguished name of the CA `id`.
pub(crate) fn ca_name(id: &TrustAnchorId) -> der::Result<Vec<u8>> {
    let value = AnyRef::new(Tag::RelativeOid, id.as_bytes())?;
    name_with(RDNA_TRUST_ANCHOR_ID, value)
}

/// The issuer of a certificate that nobody has signed.
pub(crate) fn unsigned_name() -> der::Result<Vec<u8>> {
    name_with(RDNA_UNSIGNED, AnyRef::new(Tag::Utf8String, &[])?)
}

fn name_with(oid: ObjectIdentifier, value: AnyRef<'_>) -> der::Result<Vec<u8>> {
    let attribute = sequence(&[&oid.to_der()?, &value.to_der()?])?;
    [AnyRef::new(Tag::Set, &attribute)?].to_der()
}

/// The type and the value of a name's one attribute.
fn only_attribute(name: &[u8]) -> der::Result<(AnyRef<'_>, AnyRef<'_>)> {
    let mut rdns = fields(name)?;
    let mut rdn = contents(rdns.decode()?, Tag::Set)?;
    let mut attribute = contents(rdn.decode()?, Tag::Sequence)?;
    let pair = (attribute.decode()?, attribute.decode()?);
    attribute.finish().and(rdn.finish()).and(rdns.finish())?;
    Ok(pair)
}

/// The ID of the CA that has the distinguished name `name`.
pub(crate) fn ca_id(name: &[u8]) -> Option<TrustAnchorId> {
    let (oid, value) = only_attribute(name).ok()?;
    let is_id = oid == (&RDNA_TRUST_ANCHOR_ID).into() && value.tag() == Tag::RelativeOid;
    is_id.then(|| TrustAnchorId::from_bytes(value.value()).ok())?
}

pub(crate) fn is_unsigned_name(name: &[u8]) -> bool {
    only_attribute(name).is_ok_and(|(oid, _)| oid == (&RDNA_UNSIGNED).into())
}

fn is_experimental(oid: AnyRef<'_>) -> bool {
    oid.tag() == Tag::ObjectIdentifier && oid.value().starts_with(EXPERIMENTAL.as_bytes())
}

/// Whether `name` is a CA's as earlier versions wrote it: under their OID, or as text.
pub(crate) fn is_earlier_name(name: &[u8]) -> bool {
    only_attribute(name).is_ok_and(|(oid, value)| {
        is_experimental(oid)
            || (oid == (&RDNA_TRUST_ANCHOR_ID).into() && value.tag() == Tag::Utf8String)
    })
}

/// Whether the `AlgorithmIdentifier` `id` is that of an earlier version's proofs.
pub(crate) fn is_earlier_algorithm(id: &[u8]) -> bool {
    let oid = fields(id).and_then(|mut id| id.decode());
    oid.is_ok_and(is_experimental)
}
