//! Which of our certificates answers a request, and in what form. Both sides choose in this way.

use kemlab_crypto::KeyKind;
use kemlab_pki::TrustAnchorId;

use super::{Candidate, Packing, Request, Stock};
use crate::{
    Error,
    messages::{Message, extensions::OCSP},
    schemes::{Offered, distinct},
};

/// A certificate of ours, in the form and under the scheme that the peer accepts.
#[derive(Clone)]
pub(crate) struct Credential {
    pub(crate) candidate: Candidate,
    pub(crate) scheme: u16,
    packing: Packing,
}

impl Credential {
    /// `candidate` for KEMTLS-PDK, in which a key is used before any request for it.
    pub(crate) fn unasked(candidate: Candidate) -> Self {
        Self {
            scheme: candidate.needs().first_scheme(),
            packing: Packing::default(),
            candidate,
        }
    }

    pub(crate) fn message(&self, stock: &Stock) -> Result<Message, Error> {
        self.candidate.message(self.packing, &stock.compressors)
    }
}

/// The candidates whose key a peer accepts, best first.
pub(crate) struct Ranking(Vec<Ranked>);

struct Ranked {
    credential: Credential,
    /// Whether it may be sent, or could be only if the peer named its trust anchor.
    is_usable: bool,
}

impl Ranking {
    /// `standing` says whether a candidate is for the wanted name, and whether the peer holds it.
    pub(crate) fn new(
        stock: &Stock,
        candidates: impl IntoIterator<Item = Candidate>,
        request: &Request<'_>,
        standing: impl Fn(&Candidate) -> (bool, bool),
    ) -> Self {
        let asked = request.extensions;
        let mut compressors = stock.compressors.iter().map(|it| it.code_point());
        let compression = (asked.compression)
            .and_then(|offered| compressors.find(|&ours| offered.0.contains(ours)));
        let rank = |candidate: Candidate| {
            let fit = candidate.needs().fit(Offered::of(asked)?)?;
            let (identity, staples) = (candidate.identity(), candidate.staples());
            let matches_anchor = request.trust_anchors().any(|id| identity.is_named_by(id));
            let (is_named, is_held) = standing(&candidate);
            let follows_peer = !stock.has_strict_order;
            let order = (
                (!is_named, !is_held, follows_peer && !matches_anchor),
                (!fit.is_verifiable, candidate.kind() != KeyKind::Kem),
                follows_peer.then(|| {
                    let form = matches_anchor.then(|| candidate.preference());
                    (fit.has_private_signature, fit.place, form)
                }),
            );
            let packing = Packing {
                ocsp: staples.ocsp.is_some() && asked.wants_status.is_some_and(|it| it.0 == OCSP),
                scts: !staples.scts.is_empty() && asked.wants_scts.is_some(),
                matches_anchor,
                compression,
            };
            let ranked = Ranked {
                is_usable: matches_anchor || is_held || !identity.is_only_on_request(),
                credential: Credential {
                    candidate,
                    scheme: fit.scheme,
                    packing,
                },
            };
            Some((order, ranked))
        };
        let mut all: Vec<_> = candidates.into_iter().filter_map(rank).collect();
        all.sort_by_key(|it| it.0);
        Self(all.into_iter().map(|it| it.1).collect())
    }

    pub(crate) fn best(&self) -> Option<Credential> {
        let best = self.0.iter().find(|it| it.is_usable);
        best.map(|it| it.credential.clone())
    }

    /// The trust anchors that the peer could name.
    pub(crate) fn anchors(&self) -> Vec<TrustAnchorId> {
        let identities = self.0.iter().map(|it| it.credential.candidate.identity());
        distinct(identities.filter_map(|identity| identity.trust_anchor().cloned()))
    }
}
