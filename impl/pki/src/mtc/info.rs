//! What Merkle Tree Certificates, their CAs and policies say, for showing. None of it is verified.

use std::{
    fmt,
    ops::{Range, RangeInclusive},
};

use kemlab_crypto::SigAlg;

use super::{
    DRAFT,
    authority::Authority,
    entry::Serial,
    policy::{self, Policy},
};
use crate::{
    Certificate, Contents, Error, Invalid, TrustAnchorId,
    mtc_names::{PROOF_ALGORITHM, ca_id},
    mtc_proof::{Form, Proof},
    parse::Parsed,
};

/// What a certificate has to do with Merkle Tree Certificates. It prints as one field a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Info {
    /// It is one.
    Proof(ProofInfo),
    /// It stands for a CA that issues them.
    Ca(CaInfo),
    /// It is either, but of a version before [`DRAFT`].
    EarlierVersion,
}

/// Where a Merkle Tree Certificate claims to be logged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProofInfo {
    /// Standalone or landmark-relative.
    pub form: Form,
    /// The CA.
    pub ca: TrustAnchorId,
    /// The number of the CA's log.
    pub log: u16,
    /// The entry's place in the log.
    pub index: u64,
    /// The entries of the subtree that the proof leads to.
    pub subtree: Range<u64>,
    /// The hashes in the proof, of 32 bytes each.
    pub hashes: usize,
    /// Each cosigner's dotted ID, and the length of its signature.
    pub cosignatures: Vec<(String, usize)>,
}

/// What a Merkle Tree CA's certificate adds to X.509.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CaInfo {
    /// The CA.
    pub id: TrustAnchorId,
    /// The algorithm of its cosignatures, for people to read.
    pub signature_algorithm: String,
    /// The serial numbers that it may issue.
    pub serials: RangeInclusive<u64>,
}

/// What an `MTC POLICY` block asks of a CA's certificates. It prints as one field a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PolicyInfo {
    /// The CA.
    pub ca: TrustAnchorId,
    /// The other cosigners, each with its algorithm for people to read.
    pub cosigners: Vec<(TrustAnchorId, String)>,
    /// How many of those must sign.
    pub quorum: usize,
    /// The serial numbers that are refused.
    pub revoked: Vec<RangeInclusive<u64>>,
}

impl Certificate {
    /// `None` for a certificate that has nothing to do with Merkle Tree Certificates.
    pub fn mtc_info(&self) -> Result<Option<Info>, Invalid> {
        let parsed = self.parse()?;
        if parsed.is_earlier_mtc() {
            return Ok(Some(Info::EarlierVersion));
        }
        if parsed.signature_id == PROOF_ALGORITHM {
            return Ok(Some(Info::Proof(ProofInfo::of(&parsed)?)));
        }
        Ok(Authority::parse(&parsed)?.map(|ca| {
            Info::Ca(CaInfo {
                id: ca.id,
                signature_algorithm: SigAlg::describe_certificate_signature(&ca.signature_id),
                serials: ca.serials,
            })
        }))
    }
}

impl Contents {
    /// The policies for Merkle Tree CAs, in the file's order.
    pub fn mtc_policies(&self) -> Result<Vec<PolicyInfo>, Error> {
        let info = |der| {
            let (ca, policy) = Policy::parse(der).map_err(|why| Error::file(self.path(), why))?;
            let cosigners = policy.cosigners.into_iter().map(|cosigner| {
                let algorithm = SigAlg::describe_certificate_signature(&cosigner.signature_id);
                (cosigner.id, algorithm)
            });
            Ok(PolicyInfo {
                ca,
                cosigners: cosigners.collect(),
                quorum: policy.quorum,
                revoked: policy.revoked,
            })
        };
        self.blocks(policy::LABEL).map(info).collect()
    }
}

impl ProofInfo {
    fn of(leaf: &Parsed<'_>) -> Result<Self, Invalid> {
        let proof = Proof::parse(leaf.signature).map_err(|reason| leaf.bad_proof(reason))?;
        let serial = Serial::parse(leaf.serial).ok_or_else(|| leaf.malformed("log and index"))?;
        let cosignatures = proof.cosignatures.iter().map(|each| {
            let id = TrustAnchorId::from_bytes(each.cosigner);
            let id = id.map_or("a malformed ID".into(), |id| id.to_string());
            (id, each.signature.len())
        });
        Ok(Self {
            form: proof.form(),
            ca: ca_id(leaf.issuer.der()).ok_or_else(|| leaf.malformed("CA's ID"))?,
            log: serial.log(),
            index: serial.index(),
            subtree: proof.subtree.start..proof.subtree.end,
            hashes: proof.hashes.len(),
            cosignatures: cosignatures.collect(),
        })
    }
}

impl fmt::Display for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proof(proof) => {
                let (Range { start, end }, hashes) = (&proof.subtree, proof.hashes);
                let signed = |(id, len): &(String, usize)| format!("{id} ({len} bytes)");
                writeln!(f, "form       {}, by {DRAFT}", proof.form)?;
                writeln!(f, "entry      {} of log {}", proof.index, proof.log)?;
                writeln!(f, "subtree    [{start}, {end})")?;
                let unit = if hashes == 1 { "hash" } else { "hashes" };
                writeln!(f, "proof      {hashes} {unit}, {} bytes", 32 * hashes)?;
                write!(f, "cosigners  {}", list(&proof.cosignatures, signed))
            }
            Self::Ca(ca) => {
                writeln!(f, "form       Merkle Tree CA, by {DRAFT}")?;
                writeln!(f, "cosigns    with {}", ca.signature_algorithm)?;
                write!(f, "serials    {}", entries(&ca.serials))
            }
            Self::EarlierVersion => write!(
                f,
                "form       of an earlier version than {DRAFT}, the one that kemlab reads"
            ),
        }
    }
}

impl fmt::Display for PolicyInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with = |(id, algorithm): &(TrustAnchorId, String)| format!("{id} ({algorithm})");
        writeln!(f, "CA         {}", self.ca)?;
        writeln!(f, "cosigners  {}", list(&self.cosigners, with))?;
        writeln!(f, "needs      the CA, and {} of those", self.quorum)?;
        write!(f, "revoked    {}", list(&self.revoked, entries))
    }
}

fn list<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
    match items {
        [] => "none".into(),
        _ => Vec::from_iter(items.iter().map(text)).join(", "),
    }
}

fn entries(serials: &RangeInclusive<u64>) -> String {
    let entry = |serial: Serial| format!("entry {} of log {}", serial.index(), serial.log());
    let [first, last] = [serials.start(), serials.end()].map(|&serial| entry(Serial(serial)));
    format!("{first} to {last}")
}
