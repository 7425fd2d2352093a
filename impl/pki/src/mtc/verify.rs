//! Verifying a Merkle Tree Certificate (section 7.2).

use std::time::SystemTime;

use der::asn1::ObjectIdentifier;
use kemlab_crypto::{PublicKey, Registry, SigAlg};

use super::{
    entry::{Serial, Statement, entry_hash},
    policy::Cosigner,
    trust::{Ca, Trust},
};
use crate::{
    Certificate, Check, Invalid, TrustAnchorId, TrustStore, Verified,
    extensions::SERVER_AUTH,
    mtc_names::PROOF_ALGORITHM,
    mtc_proof::{Form, Proof},
    parse::Parsed,
    store::Anchor,
};

impl Trust {
    /// Validates `chain`, whose first certificate is a Merkle Tree Certificate, and gives its key.
    ///
    /// A cosignature counts only if `check` accepts its algorithm. A landmark needs none.
    pub fn verify(&self, chain: &[Certificate], check: &Check<'_>) -> Result<PublicKey, Invalid> {
        let (key, _) = self.validate(chain, check, check.purpose())?;
        Ok(key)
    }

    /// Validates a server's `chain` apart from its name, for a client that holds it in advance.
    pub fn verify_ahead(
        &self,
        chain: &[Certificate],
        now: SystemTime,
        issuers: &[SigAlg],
    ) -> Result<Verified, Invalid> {
        let check = Check::client(now).issuers(issuers);
        let (key, anchor) = self.validate(chain, &check, SERVER_AUTH)?;
        Verified::new(key, [&chain[0], anchor.certificate()])
    }

    fn validate(
        &self,
        chain: &[Certificate],
        check: &Check<'_>,
        purpose: ObjectIdentifier,
    ) -> Result<(PublicKey, &Anchor), Invalid> {
        if chain.len() > TrustStore::MAX_CHAIN_LEN {
            return Err(Invalid::TooComplex);
        }
        let leaf = chain.first().ok_or(Invalid::Empty)?.parse()?;
        let mut cas = self.cas.iter().zip(self.store.anchors.iter());
        let (ca, anchor) = cas
            .find(|(_, anchor)| anchor.parsed().subject.der() == leaf.issuer.der())
            .filter(|_| leaf.signature_id == PROOF_ALGORITHM)
            .ok_or_else(|| leaf.unknown_issuer())?;
        let case = Case {
            leaf: &leaf,
            ca,
            anchor,
            check,
            registry: self.algorithms(),
        };
        case.check_logged()?;
        let key = (self.store).accept_logged(anchor.parsed(), &leaf, check, purpose)?;
        Ok((key, anchor))
    }
}

/// A certificate, and the CA that it claims.
struct Case<'a> {
    leaf: &'a Parsed<'a>,
    ca: &'a Ca,
    anchor: &'a Anchor,
    check: &'a Check<'a>,
    registry: &'a Registry,
}

impl Case<'_> {
    /// What takes the place of checking an issuer's signature.
    fn check_logged(&self) -> Result<(), Invalid> {
        let bad = |reason| self.leaf.bad_proof(reason);
        let proof = Proof::parse(self.leaf.signature).map_err(bad)?;
        let (serial, subtree) = (self.serial()?, proof.subtree);
        let entry = entry_hash(self.leaf.tbs, proof.extensions)?
            .ok_or_else(|| bad("is for an entry of more than 65535 bytes"))?;
        let hash = (subtree.evaluate(serial.index(), entry, proof.hashes)).map_err(bad)?;
        let (ca, log) = (&self.ca.authority.id, serial.log());
        match (self.ca.landmarks.hash(log, subtree), proof.form()) {
            (Some(trusted), _) if *trusted == hash => Ok(()),
            (Some(_), _) => Err(bad("does not lead to the hash of its landmark")),
            (None, Form::LandmarkRelative) => Err(Invalid::UnknownLandmark {
                subject: self.subject(),
                subtree: format!("{subtree} of log {log} of the CA {ca}"),
            }),
            (None, Form::Standalone) => {
                let statement = Statement {
                    ca,
                    log,
                    subtree,
                    hash,
                };
                self.check_ca_cosignature(&proof, &statement)?;
                self.check_quorum(&proof, &statement)
            }
        }
    }

    fn serial(&self) -> Result<Serial, Invalid> {
        let serial = Serial::parse(self.leaf.serial).ok_or_else(|| Invalid::Forbidden {
            subject: self.subject(),
            reason: "has a serial number that is negative or over 64 bits, and so in no log",
        })?;
        let reason = match &serial.0 {
            _ if serial.log() == 0 => "logs are numbered from 1",
            number if !self.ca.authority.serials.contains(number) => {
                "that is outside the range in its CA's certificate"
            }
            number if self.ca.policy.revoked.iter().any(|it| it.contains(number)) => {
                "that is revoked"
            }
            _ => return Ok(serial),
        };
        Err(Invalid::Revoked {
            subject: self.subject(),
            log: serial.log(),
            index: serial.index(),
            reason,
        })
    }

    fn check_ca_cosignature(
        &self,
        proof: &Proof<'_>,
        statement: &Statement<'_>,
    ) -> Result<(), Invalid> {
        let own = &self.ca.authority;
        let signature = signature_by(proof, &own.id)
            .ok_or_else(|| self.leaf.bad_proof("lacks the cosignature of its CA"))?;
        let key = self.anchor.key(self.registry)?;
        self.check
            .accept_issuer(&self.anchor.parsed().subject, key)?;
        key.verify_certificate(&own.signature_id, &statement.message(&own.id), signature)
            .map_err(|cause| self.leaf.bad_signature(cause))
    }

    /// It stops at the quorum, so a cosignature that is not needed costs nothing.
    fn check_quorum(&self, proof: &Proof<'_>, statement: &Statement<'_>) -> Result<(), Invalid> {
        let (policy, mut found, mut fault) = (&self.ca.policy, 0, None);
        for cosigner in &policy.cosigners {
            if found < policy.quorum
                && let Some(signature) = signature_by(proof, &cosigner.id)
            {
                match self.check_cosignature(cosigner, signature, statement) {
                    Ok(()) => found += 1,
                    Err(why) => _ = fault.get_or_insert(why),
                }
            }
        }
        if found == policy.quorum {
            return Ok(());
        }
        Err(Invalid::TooFewCosigners {
            subject: self.subject(),
            found: found + 1,
            needed: policy.quorum + 1,
            cause: fault.unwrap_or_else(|| "no other trusted cosigner has signed".into()),
        })
    }

    fn check_cosignature(
        &self,
        cosigner: &Cosigner,
        signature: &[u8],
        statement: &Statement<'_>,
    ) -> Result<(), String> {
        let id = &cosigner.id;
        let key = (cosigner.key(self.registry))
            .map_err(|cause| format!("the key of {id} is unusable: {cause}"))?;
        (self.check.accept_issuer(id, key)).map_err(|refusal| refusal.to_string())?;
        key.verify_certificate(&cosigner.signature_id, &statement.message(id), signature)
            .map_err(|cause| format!("that of {id} fails: {cause}"))
    }

    fn subject(&self) -> String {
        self.leaf.subject.to_string()
    }
}

fn signature_by<'a>(proof: &Proof<'a>, id: &TrustAnchorId) -> Option<&'a [u8]> {
    let mut all = proof.cosignatures.iter();
    let own = all.find(|each| each.cosigner == id.as_bytes())?;
    Some(own.signature)
}
