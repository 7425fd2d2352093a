//! A fresh chain whose leaf can still be signed again.

use std::sync::Arc;

use der::{AnyRef, Decode, Encode, asn1::OctetStringRef};
use kemlab_crypto::{PrivateKey, fill_random};

use super::key::sign_to_length;
use crate::{
    Certificate, Error, Identity,
    asn1::{elements, sequence},
    extensions::{List, parse_oid},
};

/// Under the enterprise number for documentation (RFC 5612).
const PADDING: &str = "1.3.6.1.4.1.32473.1";
/// The extension's headers, and all that it can widen those around it by.
const MOST_FRAMING: usize = 48;

/// A chain, the root that it leads to, and the key that signed its leaf.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Issued {
    /// The chain, with the leaf's key.
    pub identity: Identity,
    /// The certificate to trust.
    pub root: Certificate,
    pub(super) signer: Arc<PrivateKey>,
}

impl Issued {
    /// The fewest bytes that [`Self::padded`] can add, other than none.
    pub const LEAST_PADDING: usize = 24;

    /// `identity` as `issuer` has certified it, under `root`.
    pub fn new(identity: Identity, issuer: &Identity, root: Certificate) -> Self {
        Self {
            identity,
            root,
            signer: issuer.shared_key(),
        }
    }

    /// The same chain with a leaf that is `bytes` longer, by an extension of random bytes. Where a
    /// length in DER widens and so steps over that size, the leaf has one byte more.
    pub fn padded(&self, bytes: usize) -> Result<Self, Error> {
        if bytes == 0 {
            return Ok(self.clone());
        }
        if bytes < Self::LEAST_PADDING {
            return Err(Error::Input(format!(
                "a certificate cannot be padded by {bytes} bytes, since the extension for it takes {}",
                Self::LEAST_PADDING
            )));
        }
        let old = self.identity.certificate();
        let (leaf, size) = (old.parse()?, old.der().len().saturating_add(bytes));
        let mut fields = elements(leaf.tbs)?;
        let listed = fields.pop_if(|last| last[0] == 0xa3).map(AnyRef::from_der);
        let listed = listed.transpose()?.map(|field| elements(field.value()));
        let listed = Vec::from_iter(listed.transpose()?.into_iter().flatten().map(Vec::from));
        let mut filler = vec![0; bytes];
        fill_random(&mut filler)?;

        let tbs_with = |len: usize| {
            let (mut extensions, value) =
                (List(listed.clone()), OctetStringRef::new(&filler[..len])?);
            extensions.set(parse_oid(PADDING)?, false, &value.to_der()?)?;
            Ok::<_, Error>(sequence(&[&fields.concat(), &extensions.encode()?])?)
        };
        let (id, lens) = (
            leaf.signature_id,
            Vec::from_iter(bytes.saturating_sub(MOST_FRAMING)..bytes),
        );
        let is_short = |&len: &usize| {
            let made =
                tbs_with(len).and_then(|tbs| Ok(Certificate::assemble(&tbs, id, leaf.signature)?));
            made.is_ok_and(|made| made.der().len() < size)
        };
        let tbs = tbs_with(lens[0] + lens.partition_point(is_short))?;
        let signature = sign_to_length(&self.signer, id, &tbs, leaf.signature.len())?;
        Ok(self.with_leaf(Certificate::assemble(&tbs, id, &signature)?))
    }

    fn with_leaf(&self, leaf: Certificate) -> Self {
        let is_pinned = self.root == *self.identity.certificate();
        Self {
            root: if is_pinned { &leaf } else { &self.root }.clone(),
            identity: self.identity.with_certificate(leaf),
            signer: self.signer.clone(),
        }
    }
}
