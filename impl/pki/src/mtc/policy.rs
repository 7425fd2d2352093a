//! What a relying party asks beyond a CA's own cosignature (sections 7.3 and 7.5).
//!
//! The draft gives this no format, so that of the `MTC POLICY` block is kemlab's own.

use std::{
    ops::RangeInclusive,
    sync::{Arc, OnceLock},
};

use der::{AnyRef, Decode, Encode, Sequence, Tag, Tagged};
use kemlab_crypto::{KeyKind, PublicKey, Registry};

use crate::{TrustAnchorId, mtc_proof::MAX_COSIGNERS};

pub(super) const LABEL: &str = "MTC POLICY";

#[derive(Sequence)]
struct PolicyFields<'a> {
    ca: AnyRef<'a>,
    quorum: u8,
    cosigners: Vec<CosignerFields<'a>>,
    revoked: Vec<RangeFields>,
}

#[derive(Sequence)]
struct RangeFields {
    first: u64,
    last: u64,
}

#[derive(Sequence)]
struct CosignerFields<'a> {
    id: AnyRef<'a>,
    algorithm: AnyRef<'a>,
    key: AnyRef<'a>,
}

#[derive(Clone, Debug)]
pub(super) struct Cosigner {
    pub(super) id: TrustAnchorId,
    pub(super) signature_id: Vec<u8>,
    pub(super) spki: Vec<u8>,
    /// Expanded on first use and then kept, as a root's key is.
    key: Arc<OnceLock<Result<PublicKey, kemlab_crypto::Error>>>,
}

impl Cosigner {
    pub(super) fn new(id: TrustAnchorId, signature_id: Vec<u8>, spki: Vec<u8>) -> Self {
        Self {
            id,
            signature_id,
            spki,
            key: Arc::default(),
        }
    }

    pub(super) fn key(&self, registry: &Registry) -> Result<&PublicKey, &kemlab_crypto::Error> {
        let expand = || PublicKey::from_spki_with(&self.spki, KeyKind::Signature, registry);
        self.key.get_or_init(expand).as_ref()
    }

    pub(super) fn forget_expanded_key(&mut self) {
        self.key = Arc::default();
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Policy {
    /// Those other than the CA.
    pub(super) cosigners: Vec<Cosigner>,
    /// How many of them must sign.
    pub(super) quorum: usize,
    pub(super) revoked: Vec<RangeInclusive<u64>>,
}

impl Policy {
    /// Gives the CA that the policy is for, too.
    pub(super) fn parse(der: &[u8]) -> Result<(TrustAnchorId, Self), String> {
        let (ca, policy) =
            Self::decode(der).ok_or_else(|| format!("an {LABEL} block is malformed"))?;
        policy.check(&ca)?;
        Ok((ca, policy))
    }

    fn decode(der: &[u8]) -> Option<(TrustAnchorId, Self)> {
        let id = |value: AnyRef<'_>| {
            value.tag().assert_eq(Tag::RelativeOid).ok()?;
            TrustAnchorId::from_bytes(value.value()).ok()
        };
        let cosigner = |fields: &CosignerFields<'_>| {
            let (algorithm, key) = (fields.algorithm.to_der().ok()?, fields.key.to_der().ok()?);
            Some(Cosigner::new(id(fields.id)?, algorithm, key))
        };
        let fields = PolicyFields::from_der(der).ok()?;
        let policy = Self {
            cosigners: fields
                .cosigners
                .iter()
                .map(cosigner)
                .collect::<Option<_>>()?,
            quorum: fields.quorum.into(),
            revoked: Vec::from_iter(fields.revoked.iter().map(|it| it.first..=it.last)),
        };
        Some((id(fields.ca)?, policy))
    }

    pub(super) fn check(&self, ca: &TrustAnchorId) -> Result<(), String> {
        let (known, quorum) = (self.cosigners.len(), self.quorum);
        let is_repeat = |&(at, cosigner): &(usize, &Cosigner)| {
            let is_same = |other: &Cosigner| other.id == cosigner.id || other.spki == cosigner.spki;
            cosigner.id == *ca || self.cosigners[..at].iter().any(is_same)
        };
        let fault = if known >= MAX_COSIGNERS {
            format!("has {known} cosigners beside the CA, but {MAX_COSIGNERS} in all are the most")
        } else if quorum > known {
            format!("asks for {quorum} of the cosigners beside the CA, but has only {known}")
        } else if let Some((_, repeat)) = self.cosigners.iter().enumerate().find(is_repeat) {
            format!("would count the cosigner {} twice", repeat.id)
        } else if self.revoked.iter().any(RangeInclusive::is_empty) {
            "revokes a range that ends before it starts".into()
        } else {
            return Ok(());
        };
        Err(format!("the policy for the CA {ca} {fault}"))
    }

    pub(super) fn encode(&self, ca: &TrustAnchorId) -> der::Result<Vec<u8>> {
        let cosigners = self.cosigners.iter().map(|cosigner| {
            Ok(CosignerFields {
                id: AnyRef::new(Tag::RelativeOid, cosigner.id.as_bytes())?,
                algorithm: AnyRef::from_der(&cosigner.signature_id)?,
                key: AnyRef::from_der(&cosigner.spki)?,
            })
        });
        let ends = |range: &RangeInclusive<u64>| RangeFields {
            first: *range.start(),
            last: *range.end(),
        };
        let fields = PolicyFields {
            ca: AnyRef::new(Tag::RelativeOid, ca.as_bytes())?,
            quorum: self.quorum as u8,
            cosigners: cosigners.collect::<der::Result<_>>()?,
            revoked: self.revoked.iter().map(ends).collect(),
        };
        fields.to_der()
    }
}
