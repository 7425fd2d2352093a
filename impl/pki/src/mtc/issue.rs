//! A fresh CA that logs one certificate, and issues it in both forms (section 6).

use der::{AnyRef, Decode, Encode};
use kemlab_crypto::{PrivateKey, Registry, SigAlg, fill_random};

use super::{
    Shape,
    authority::Authority,
    entry::{Serial, Statement, entry_hash},
    landmarks::{Landmarks, Trusted},
    policy::{Cosigner, Policy},
    sparse::SparseLog,
    trust::{Ca, Trust},
};
use crate::{
    Certificate, Error, Identity, TrustAnchorId, TrustStore,
    asn1::{VERSION_3, elements, sequence},
    extensions::{AUTHORITY_KEY_ID, Extension, List, SCT_LIST},
    mtc_names::{PROOF_ALGORITHM, ca_name},
    mtc_proof::{Cosignature, Form, Hash, INDEX_BITS, MAX_COSIGNERS, Proof, Subtree},
    parse::Parsed,
    properties::Properties,
};

/// The enterprise number for documentation (RFC 5612).
const ENTERPRISE: u64 = 32473;
const LOG: u16 = 1;
/// The landmark that has the entry. The one before it is what a stale client knows.
const LANDMARK: u64 = 2;

/// One entry of a log as its two certificates, and what accepts them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Issued {
    /// The certificate with cosignatures.
    pub standalone: Identity,
    /// The certificate with none.
    pub landmark_relative: Identity,
    /// The CA, all its cosigners and its landmarks, as a peer that is up to date holds them.
    pub trust: Trust,
}

/// Certifies the key of `like` under a fresh CA. The CA and its other cosigners sign with `ca`, and
/// their keys are then discarded.
///
/// The names, dates and extensions are those of `like`, less its SCTs and its issuer's key ID.
pub fn issue(like: &Identity, ca: SigAlg, shape: &Shape) -> Result<Issued, Error> {
    let leaf = like.certificate().parse()?;
    let refuse = |why| Error::Input(format!("{} {why}", leaf.subject));
    if leaf.extensions.is_ca() {
        return Err(refuse(
            "is a CA certificate, but a Merkle Tree Certificate is made from a leaf",
        ));
    }
    let (signers, layout) = (Signer::fresh(ca, shape.cosigners())?, Layout::new(shape));
    let id = &signers[0].id;
    let tbs = tbs_like(&leaf, id, Serial::new(LOG, layout.index))?;
    let entry = entry_hash(&tbs, &[])?.ok_or_else(|| {
        refuse("has too many names or extensions for a log's entry, which holds 65535 bytes")
    })?;
    let log = layout.log(entry)?;

    let statement = Statement {
        ca: id,
        log: LOG,
        subtree: layout.checkpoint,
        hash: log.hash(layout.checkpoint),
    };
    let sign = |signer: &Signer| signer.key.sign_certificate(&statement.message(&signer.id));
    let signatures = signers.iter().map(sign).collect::<Result<Vec<_>, _>>()?;
    let cosignatures = (signers.iter().zip(&signatures)).map(|(signer, signature)| Cosignature {
        cosigner: signer.id.as_bytes(),
        signature,
    });
    let certify = |subtree, cosignatures, properties| {
        let proof = Proof {
            extensions: &[],
            subtree,
            hashes: &log.proof(subtree),
            cosignatures,
        };
        let proof = proof.encode().ok_or_else(|| {
            let (title, len) = (ca.title(), ca.signature_len());
            Error::Input(format!(
                "a signature of {title} has {len} bytes, but a cosignature has 65535 at most"
            ))
        })?;
        let certificate = Certificate::assemble(&tbs, PROOF_ALGORITHM, &proof)?;
        Ok::<_, Error>(like.certified_anew(certificate, properties))
    };
    let registry = Registry::holding([like.algorithm(), ca.into()]);
    let by_landmark = Properties::of_landmark(id, LOG, LANDMARK);
    Ok(Issued {
        standalone: certify(
            layout.checkpoint,
            cosignatures.collect(),
            Properties::of_standalone(id),
        )?,
        landmark_relative: certify(layout.landmark, Vec::new(), by_landmark)?,
        trust: trust(&signers, &leaf, layout.landmarks(&log)?, &registry)?,
    })
}

struct Signer {
    id: TrustAnchorId,
    key: PrivateKey,
}

impl Signer {
    /// The CA comes first, and the IDs rise as a proof needs them to.
    fn fresh(algorithm: SigAlg, count: usize) -> Result<Vec<Self>, Error> {
        // IDs of their own keep two CAs apart in one file. All these take three bytes.
        const ARCS: std::ops::Range<u64> = 1 << 14..(1 << 21) - MAX_COSIGNERS as u64;
        let mut random = [0; 8];
        fill_random(&mut random)?;
        let first = ARCS.start + u64::from_be_bytes(random) % (ARCS.end - ARCS.start);
        let signer = |arc| {
            Ok(Self {
                id: TrustAnchorId::from_arcs(&[ENTERPRISE, arc]).expect("it has six bytes"),
                key: PrivateKey::generate(algorithm)?,
            })
        };
        (first..).take(count).map(signer).collect()
    }
}

/// Where the entry lies in the log.
pub(super) struct Layout {
    pub(super) index: u64,
    pub(super) checkpoint: Subtree,
    pub(super) landmark: Subtree,
}

impl Layout {
    pub(super) fn new(shape: &Shape) -> Self {
        let start = 2 * shape.tree_size().next_power_of_two().max(2);
        let subtree = |form| Subtree {
            start,
            end: start + shape.subtree_size(form),
        };
        let checkpoint = subtree(Form::Standalone);
        Self {
            // In the left half of both, where a proof has its full length.
            index: start + checkpoint.size() / 3,
            checkpoint,
            landmark: subtree(Form::LandmarkRelative),
        }
    }

    /// The log's size at the landmark before. It is just short of a power of two, so that the next
    /// landmark's two subtrees (section 4.5) are one entry, and all of the shape's tree.
    fn earlier_size(&self) -> u64 {
        self.landmark.start - 1
    }

    pub(super) fn log(&self, entry: Hash) -> Result<SparseLog, Error> {
        let mut seed = Hash::default();
        fill_random(&mut seed)?;
        Ok(SparseLog {
            seed,
            index: self.index,
            entry,
            sizes: vec![self.earlier_size(), self.checkpoint.end, self.landmark.end],
        })
    }

    pub(super) fn landmarks(&self, log: &SparseLog) -> Result<Landmarks, Error> {
        let span = |start, end| Subtree { start, end };
        let earlier = span(0, self.earlier_size()).halves();
        let own = [
            span(self.earlier_size(), self.landmark.start),
            self.landmark,
        ];
        let mut landmarks = Landmarks::default();
        for (landmark, subtrees) in [(LANDMARK - 1, earlier), (LANDMARK, own)] {
            for subtree in subtrees {
                let trusted = Trusted {
                    log: LOG,
                    landmark,
                    subtree,
                    hash: log.hash(subtree),
                };
                landmarks.add(trusted).map_err(Error::Input)?;
            }
        }
        Ok(landmarks)
    }
}

fn validity(leaf: &Parsed<'_>) -> der::Result<Vec<u8>> {
    vec![leaf.not_before, leaf.not_after].to_der()
}

fn tbs_like(leaf: &Parsed<'_>, ca: &TrustAnchorId, serial: Serial) -> der::Result<Vec<u8>> {
    let mut extensions = List::default();
    if let Some(field) = elements(leaf.tbs)?.pop_if(|last| last[0] == 0xa3) {
        for der in elements(AnyRef::from_der(field)?.value())? {
            let id = Extension::from_der(der)?.id;
            if id != (&SCT_LIST).into() && id != (&AUTHORITY_KEY_ID).into() {
                extensions.0.push(der.into());
            }
        }
    }
    sequence(&[
        VERSION_3,
        &serial.0.to_der()?,
        PROOF_ALGORITHM,
        &ca_name(ca)?,
        &validity(leaf)?,
        leaf.subject.der(),
        leaf.spki,
        &extensions.encode()?,
    ])
}

/// Trusts the first of `signers` as a CA, for as long as `leaf` is valid, and requires the others.
fn trust(
    signers: &[Signer],
    leaf: &Parsed<'_>,
    landmarks: Landmarks,
    registry: &Registry,
) -> Result<Trust, Error> {
    let (own, others) = (&signers[0], &signers[1..]);
    let signature_id = own.key.certificate_signature_id()?;
    let cosigner = |it: &Signer| Cosigner::new(it.id.clone(), signature_id.clone(), it.key.spki());
    let policy = Policy {
        cosigners: others.iter().map(cosigner).collect(),
        quorum: others.len(),
        revoked: Vec::new(),
    };
    let authority = Authority {
        id: own.id.clone(),
        signature_id,
        serials: Serial::new(LOG, 0).0..=Serial::new(LOG, (1 << INDEX_BITS) - 1).0,
    };
    let certificate = authority.certificate(&own.key, &validity(leaf)?)?;
    let ca = Ca {
        authority,
        policy,
        landmarks,
    };
    Ok(Trust {
        store: TrustStore::with_algorithms([certificate], registry)?,
        cas: [ca].into(),
    })
}
