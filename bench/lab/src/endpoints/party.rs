//! One side's certificates, as it holds them and as its peer trusts them.

use kemlab_crypto::{KeyAlg, Registry, SigAlg};
use kemlab_pki::{Certificate, Identity, ServerName, TrustAnchorId, TrustStore, mtc};

use super::chains::Credentials;
use crate::experiment::Chain;
use crate::{Error, Result};

/// Under the number that RFC 5612 sets aside for examples.
const INTERMEDIATE_ID: &str = "32473.2";

#[derive(Debug, Clone)]
pub(crate) struct Party {
    /// What its peer is to get.
    pub(crate) identity: Identity,
    /// What it holds for other peers, which trust less. The X.509 chain is the last.
    pub(crate) fallbacks: Vec<Identity>,
    pub(crate) anchor: Certificate,
    pub(crate) issuers: Vec<SigAlg>,
    pub(super) name: ServerName,
    /// The intermediate that the peer holds and names.
    named: Option<(Certificate, TrustAnchorId)>,
    /// What the peer knows of the CA of Merkle Tree Certificates.
    pub(super) mtc: Option<mtc::Trust>,
}

impl Party {
    /// With an X.509 chain. [`Self::with_mtc`] adds the rest of the other forms.
    pub(super) fn new(made: Credentials, chain: Chain, registry: &Registry) -> Result<Self> {
        let issuer = made.identity.chain().get(1).cloned();
        let mut party = Self {
            identity: made.identity.clone(),
            fallbacks: Vec::new(),
            anchor: made.root,
            issuers: Vec::new(),
            name: made.name,
            named: None,
            mtc: None,
        };
        let leaf = || made.identity.without_issuers();
        match (chain, issuer) {
            (Chain::Leaf, Some(issuer)) => (party.identity, party.anchor) = (leaf(), issuer),
            (Chain::Suppressed, Some(issuer)) => {
                let id: TrustAnchorId = INTERMEDIATE_ID.parse().map_err(Error::failed)?;
                party.identity = leaf().under_anchor(id.clone());
                party.named = Some((issuer, id));
                party.fallbacks.push(made.identity.clone());
            }
            (Chain::Suppressed, None) => {
                return Err(Error::failed("the chain has no intermediate to suppress"));
            }
            _ => {}
        }
        let mut issuers = Vec::new();
        for issuer in party.x509().chain()[1..].iter().chain([&party.anchor]) {
            let key = issuer.info_with(registry).map_err(Error::failed)?.algorithm;
            if let KeyAlg::Signature(alg) = key {
                issuers.push(alg);
            }
        }
        // A KEM leaf that is its own anchor has none, but a peer must accept at least one.
        if issuers.is_empty() {
            issuers.push(SigAlg::MLDSA44);
        }
        Ok(Self { issuers, ..party })
    }

    /// With the Merkle Tree Certificates for its key too, and a peer that trusts their CA. For
    /// [`Chain::MtcLandmark`] the peer holds landmarks, which are `up_to_date` or not.
    pub(super) fn with_mtc(self, issued: mtc::Issued, chain: Chain, up_to_date: bool) -> Self {
        let (standalone, relative) = (issued.standalone, issued.landmark_relative);
        let (identity, other, trust) = match (chain, up_to_date) {
            (Chain::MtcLandmark, true) => (relative, Some(standalone), issued.trust),
            (Chain::MtcLandmark, false) => {
                let stale = issued.trust.with_stale_landmarks();
                (standalone, Some(relative), stale)
            }
            _ => (standalone, None, issued.trust.without_landmarks()),
        };
        Self {
            identity,
            fallbacks: other.into_iter().chain([self.identity]).collect(),
            mtc: Some(trust),
            ..self
        }
    }

    pub(super) fn x509(&self) -> &Identity {
        self.fallbacks.last().unwrap_or(&self.identity)
    }

    /// The X.509 anchors of its peer.
    pub(super) fn trust(&self, registry: &Registry) -> Result<TrustStore> {
        let roots = TrustStore::with_algorithms([self.anchor.clone()], registry);
        let roots = roots.map_err(Error::failed)?;
        match self.named.clone() {
            Some((issuer, id)) => roots.naming(issuer, id).map_err(Error::failed),
            None => Ok(roots),
        }
    }
}
