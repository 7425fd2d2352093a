//! The forms in which a side can send its certificate, and what makes a peer ask for each.

use kemlab_spec::trust_anchors::{self, Pattern};
use kemlab_tls::{
    ConfigBuilder,
    crypto::SigAlg,
    pki::{Hierarchy, Identity, TrustAnchorId, TrustStore, mtc},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    X509,
    /// X.509, for a peer that names another anchor than that of our suppressed chain.
    Fallback,
    Suppressed,
    Standalone,
    LandmarkRelative,
}

pub(crate) const FORMS: [Form; 5] = [
    Form::X509,
    Form::Fallback,
    Form::Suppressed,
    Form::Standalone,
    Form::LandmarkRelative,
];

enum Request {
    Nothing,
    Other,
    Intermediate(TrustStore),
    Mtc(mtc::Trust),
}

/// A leaf in one form.
pub(crate) struct Formed {
    /// What its holder has beside the X.509 chain.
    pub(crate) extra: Option<Identity>,
    /// What the peer should get.
    pub(crate) expected: Identity,
    /// The groups that have the anchor of `expected`.
    pub(crate) groups: Vec<Pattern>,
    request: Request,
}

fn id(text: &str) -> TrustAnchorId {
    text.parse().unwrap()
}

/// The landmark groups of the CA `C` are `C.2.log.landmark`.
fn landmark_groups(ca: &[u64], logs: (u64, u64), first_landmark: u64) -> Pattern {
    let fixed = ca.iter().chain(&[2]).map(|&value| (value, value));
    fixed.chain([logs, (first_landmark, u64::MAX)]).collect()
}

fn anchor_of(identity: &Identity) -> Vec<u64> {
    trust_anchors::components(identity.trust_anchor().unwrap().as_bytes()).unwrap()
}

impl Form {
    /// A Merkle Tree CA signs with `ca`.
    pub(crate) fn of(self, pki: &Hierarchy, ca: SigAlg) -> Formed {
        let suppressed = || pki.leaf.without_issuers().under_anchor(id("32473.9"));
        let issue = || mtc::issue(&pki.leaf, ca, &mtc::Shape::default()).unwrap();
        let (extra, groups, request) = match self {
            Self::X509 => (None, None, Request::Nothing),
            Self::Fallback => (Some(suppressed()), None, Request::Other),
            Self::Suppressed => {
                let intermediate = pki.intermediate.certificate().clone();
                let trust = pki.trust_root().naming(intermediate, id("32473.9"));
                let request = Request::Intermediate(trust.unwrap());
                (Some(suppressed()), None, request)
            }
            Self::Standalone => {
                let issued = issue();
                let groups = landmark_groups(&anchor_of(&issued.standalone), (0, u64::MAX), 0);
                let request = Request::Mtc(issued.trust.with_stale_landmarks());
                (Some(issued.standalone), Some(groups), request)
            }
            Self::LandmarkRelative => {
                let issued = issue();
                let [ref ca @ .., 1, log, landmark] = anchor_of(&issued.landmark_relative)[..]
                else {
                    panic!("the anchor is no landmark");
                };
                let groups = landmark_groups(ca, (log, log), landmark);
                let request = Request::Mtc(issued.trust);
                (Some(issued.landmark_relative), Some(groups), request)
            }
        };
        let named = extra.clone().filter(|_| self != Self::Fallback);
        Formed {
            expected: named.unwrap_or(pki.leaf.clone()),
            groups: Vec::from_iter(groups),
            extra,
            request,
        }
    }
}

impl Formed {
    /// Has the holder's `peer` ask for this form, and accept it.
    pub(crate) fn asked_by<O>(&self, peer: ConfigBuilder<O>) -> ConfigBuilder<O> {
        match &self.request {
            Request::Nothing => peer,
            Request::Other => peer.trust_anchors([id("32473.9.1")]),
            Request::Intermediate(trust) => peer.verifier(trust.clone()),
            Request::Mtc(trust) => peer.verifier(trust.clone()),
        }
    }
}
