//! The `CertificatePropertyList` of draft-ietf-tls-trust-anchor-ids: which peers a chain is for.

use std::fmt;

use crate::{
    TrustAnchorId,
    anchor_id::IdPattern,
    mtc_names::{LANDMARK_GROUPS, LANDMARKS},
    pem,
    wire::{Wire, sorted_entries, vector},
};

const TRUST_ANCHOR_ID: u64 = 0;
const TRUST_ANCHOR_GROUPS: u64 = 1;
const TRUST_ANCHOR_NEGOTIATION: u64 = 2;

/// What a `CERTIFICATE PROPERTIES` block says of the certificate that follows it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Properties {
    pub(crate) anchor: Option<TrustAnchorId>,
    pub(crate) groups: Vec<IdPattern>,
    pub(crate) is_only_on_request: bool,
}

impl Properties {
    /// The ID of the anchor at which the chain ends. For an anchor, that is its own.
    pub fn trust_anchor(&self) -> Option<&TrustAnchorId> {
        self.anchor.as_ref()
    }

    /// The IDs of the groups that include the anchor, as patterns such as `32473.2.{7-}`.
    pub fn groups(&self) -> Vec<String> {
        self.groups.iter().map(ToString::to_string).collect()
    }

    /// Whether the chain is only for a peer that names its anchor.
    pub fn is_only_on_request(&self) -> bool {
        self.is_only_on_request
    }

    pub(crate) fn of_anchor(id: TrustAnchorId) -> Self {
        Self {
            anchor: Some(id),
            ..Self::default()
        }
    }

    /// Those of a standalone Merkle Tree Certificate, which is in each of its CA's landmark groups.
    pub(crate) fn of_standalone(ca: &TrustAnchorId) -> Self {
        let groups = [
            LANDMARK_GROUPS..=LANDMARK_GROUPS,
            0..=u64::MAX,
            0..=u64::MAX,
        ];
        Self {
            anchor: Some(ca.clone()),
            groups: vec![IdPattern::under(ca, &groups)],
            is_only_on_request: true,
        }
    }

    /// Those of a landmark-relative one, which is in the groups of its landmark and of later ones.
    pub(crate) fn of_landmark(ca: &TrustAnchorId, log: u16, landmark: u64) -> Self {
        let log = u64::from(log);
        let groups = [
            LANDMARK_GROUPS..=LANDMARK_GROUPS,
            log..=log,
            landmark..=u64::MAX,
        ];
        Self {
            anchor: ca.child(&[LANDMARKS, log, landmark]),
            groups: vec![IdPattern::under(ca, &groups)],
            is_only_on_request: true,
        }
    }

    pub(crate) fn is_named_by(&self, id: &[u8]) -> bool {
        self.anchor.as_ref().is_some_and(|own| own.as_bytes() == id)
            || self.groups.iter().any(|group| group.contains(id))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let entries = whole_vector(bytes).and_then(sorted_entries);
        let mut found = Self::default();
        for (kind, data) in entries.ok_or("its list is cut short, overlong or out of order")? {
            match kind {
                TRUST_ANCHOR_ID => {
                    let id = TrustAnchorId::from_bytes(data).map_err(|error| error.to_string())?;
                    found.anchor = Some(id);
                }
                TRUST_ANCHOR_GROUPS => {
                    found.groups = patterns(data).ok_or("its trust anchor groups are malformed")?;
                }
                TRUST_ANCHOR_NEGOTIATION if data.is_empty() => found.is_only_on_request = true,
                TRUST_ANCHOR_NEGOTIATION => {
                    return Err("its trust_anchor_negotiation is not empty".into());
                }
                // The draft has a reader pass over what it does not know.
                _ => {}
            }
        }
        Ok(found)
    }

    fn encode(&self) -> Option<Vec<u8>> {
        let mut list = Vec::new();
        let mut add = |kind: u64, data: &[u8]| {
            list.extend((kind as u16).to_be_bytes());
            vector(2, data).map(|data| list.extend(data))
        };
        if let Some(id) = &self.anchor {
            add(TRUST_ANCHOR_ID, id.as_bytes())?;
        }
        if !self.groups.is_empty() {
            let patterns = self.groups.iter().map(|group| vector(1, &group.encode()));
            let patterns = patterns.collect::<Option<Vec<_>>>()?.concat();
            add(TRUST_ANCHOR_GROUPS, &vector(2, &patterns)?)?;
        }
        if self.is_only_on_request {
            add(TRUST_ANCHOR_NEGOTIATION, &[])?;
        }
        vector(2, &list)
    }

    /// Nothing, if there is nothing to say.
    pub(crate) fn to_pem(&self) -> String {
        let list = self.encode().filter(|_| *self != Self::default());
        list.map_or(String::new(), |list| {
            pem::encode(pem::PROPERTIES, &list).to_string()
        })
    }
}

impl fmt::Display for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.anchor {
            Some(id) => write!(f, "{id}")?,
            None => f.write_str("no ID")?,
        }
        if !self.groups.is_empty() {
            write!(f, ", in the groups {}", self.groups().join(", "))?;
        }
        match self.is_only_on_request {
            true => f.write_str("; sent only to a peer that names it"),
            false => Ok(()),
        }
    }
}

/// The contents of a vector with a 16-bit length, if nothing follows it.
fn whole_vector(bytes: &[u8]) -> Option<&[u8]> {
    let mut bytes = Wire(bytes);
    bytes.vector(2).filter(|_| bytes.is_empty())
}

fn patterns(data: &[u8]) -> Option<Vec<IdPattern>> {
    let (mut list, mut patterns) = (Wire(whole_vector(data)?), Vec::new());
    while !list.is_empty() {
        patterns.push(IdPattern::parse(list.vector(1)?)?);
    }
    (!patterns.is_empty()).then_some(patterns)
}
