//! Path building and validation (RFC 5280, section 6).

use std::{
    path::Path,
    sync::{Arc, OnceLock},
    time::SystemTime,
};

use der::asn1::ObjectIdentifier;
use kemlab_crypto::{KeyAlg, PublicKey, SigAlg};
use x509_cert::ext::pkix::KeyUsages;

use crate::{
    Certificate, Error, Invalid, ServerName,
    extensions::{CLIENT_AUTH, SERVER_AUTH},
    issue::leaf_usage,
    parse::{Parsed, ParsedCertificate, show_name},
};

/// What a chain must be good for.
#[derive(Clone, Copy, Debug)]
pub struct Check<'a> {
    /// `None` for a client.
    name: Option<&'a ServerName>,
    now: SystemTime,
    issuers: Option<&'a [SigAlg]>,
}

impl<'a> Check<'a> {
    /// The chain must authenticate the server `name` at the time `now`.
    pub fn server(name: &'a ServerName, now: SystemTime) -> Self {
        Self {
            name: Some(name),
            now,
            issuers: None,
        }
    }

    /// The chain must authenticate a client at the time `now`.
    pub fn client(now: SystemTime) -> Self {
        Self {
            name: None,
            now,
            issuers: None,
        }
    }

    /// Every issuer on the path, the root too, must sign with one of `algorithms`.
    #[must_use]
    pub fn issuers(self, algorithms: &'a [SigAlg]) -> Self {
        Self {
            issuers: Some(algorithms),
            ..self
        }
    }
}

/// The certificates that are trusted as roots. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct TrustStore(Arc<[Anchor]>);

#[derive(Debug)]
struct Anchor {
    root: ParsedCertificate,
    /// Expanded on first use, and then kept.
    key: OnceLock<Result<PublicKey, Invalid>>,
}

impl TrustStore {
    /// The most certificates that a chain may have, counting any that are not on the path.
    pub const MAX_CHAIN_LEN: usize = 64;
    /// The most signatures that are checked for one chain.
    pub const MAX_SIGNATURE_CHECKS: usize = 20;

    /// Trusts `roots`. An intermediate or a leaf can be trusted as a root too.
    pub fn new(roots: impl IntoIterator<Item = Certificate>) -> Result<Self, Invalid> {
        let anchor = |certificate: Certificate| {
            Ok(Anchor {
                root: ParsedCertificate::parse(certificate)?,
                key: OnceLock::new(),
            })
        };
        roots
            .into_iter()
            .map(anchor)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Trusts every certificate in a PEM or DER file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::new(Certificate::load(path)?)?)
    }

    /// Validates `chain`, a leaf and then its issuers in any order, and gives the leaf's key.
    pub fn verify(&self, chain: &[Certificate], check: &Check<'_>) -> Result<PublicKey, Invalid> {
        let purpose = if check.name.is_some() {
            SERVER_AUTH
        } else {
            CLIENT_AUTH
        };
        let (key, _) = self.validate(chain, check, purpose)?;
        Ok(key)
    }

    /// Validates a server's `chain` apart from its name, for a client that holds it in advance.
    pub fn verify_ahead(
        &self,
        chain: &[Certificate],
        now: SystemTime,
        issuers: &[SigAlg],
    ) -> Result<Verified, Invalid> {
        let check = Check {
            name: None,
            now,
            issuers: Some(issuers),
        };
        let (key, path) = self.validate(chain, &check, SERVER_AUTH)?;
        let path = path.into_iter().rev().cloned();
        Ok(Verified {
            key,
            path: path
                .map(ParsedCertificate::parse)
                .collect::<Result<_, _>>()?,
        })
    }

    /// Gives the leaf's key, and the path from the root to the leaf.
    fn validate<'a>(
        &'a self,
        chain: &'a [Certificate],
        check: &Check<'_>,
        purpose: ObjectIdentifier,
    ) -> Result<(PublicKey, Vec<&'a Certificate>), Invalid> {
        if chain.len() > Self::MAX_CHAIN_LEN {
            return Err(Invalid::TooComplex);
        }
        let parsed = chain
            .iter()
            .map(Certificate::parse)
            .collect::<Result<Vec<_>, _>>()?;
        let leaf = parsed.first().ok_or(Invalid::Empty)?;
        let budget = Self::MAX_SIGNATURE_CHECKS;
        let mut search = Search {
            anchors: &self.0,
            chain,
            parsed: &parsed,
            check,
            purpose,
            budget,
        };
        let is_pinned = self
            .0
            .iter()
            .any(|anchor| *anchor.root.borrow_owner() == chain[0]);
        let mut path = if is_pinned {
            Vec::new()
        } else {
            search.issuers_of(leaf, 1, 0)?
        };
        path.push(&chain[0]);

        search.check_any(leaf)?;
        if leaf.extensions.is_ca() && !is_pinned {
            return Err(forbidden(
                leaf,
                "is a CA certificate, which cannot serve as a leaf",
            ));
        }
        let key = leaf.public_key()?;
        if !leaf.extensions.allows(leaf_usage(key.algorithm())) {
            return Err(forbidden(
                leaf,
                "has a key usage that does not allow authentication",
            ));
        }
        check.name.map_or(Ok(()), |name| check_name(leaf, name))?;
        Ok((key, path))
    }
}

/// A server's chain whose signatures and constraints have been validated ahead of any connection.
#[derive(Debug)]
pub struct Verified {
    key: PublicKey,
    /// From the leaf to the root.
    path: Vec<ParsedCertificate>,
}

impl Verified {
    /// The leaf's key, if the chain is for `name` and still valid at the time `now`.
    pub fn key_for(&self, name: &ServerName, now: SystemTime) -> Result<&PublicKey, Invalid> {
        for (depth, certificate) in self.path.iter().enumerate() {
            let parsed = certificate.borrow_dependent();
            parsed.check_validity(now)?;
            if depth == 0 {
                check_name(parsed, name)?;
            }
        }
        Ok(&self.key)
    }

    /// The algorithm of the leaf's key.
    pub fn algorithm(&self) -> KeyAlg {
        self.key.algorithm()
    }
}

/// A depth-first search for a path to an anchor.
struct Search<'a, 'b> {
    anchors: &'a [Anchor],
    chain: &'a [Certificate],
    parsed: &'b [Parsed<'a>],
    check: &'b Check<'b>,
    purpose: ObjectIdentifier,
    /// The candidate issuers that may still be tried.
    budget: usize,
}

impl<'a> Search<'a, '_> {
    /// The path from a root to the issuer of `subject`. `used` has a bit for each certificate of the
    /// chain that is on the path, and `below` counts its intermediates. Where every candidate fails,
    /// the first one's error is given.
    fn issuers_of(
        &mut self,
        subject: &Parsed<'_>,
        used: u64,
        below: usize,
    ) -> Result<Vec<&'a Certificate>, Invalid> {
        let mut first_error = None;
        for anchor in self
            .anchors
            .iter()
            .filter(|anchor| anchor.root.borrow_dependent().subject == subject.issuer)
        {
            self.spend()?;
            match self.try_anchor(anchor, subject, below) {
                Ok(()) => return Ok(vec![anchor.root.borrow_owner()]),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        for (index, issuer) in self.parsed.iter().enumerate() {
            if used & 1 << index != 0 || issuer.subject != subject.issuer {
                continue;
            }
            self.spend()?;
            let above = below + usize::from(!issuer.is_self_issued());
            // From the root down, so that no untrusted key is ever used.
            let path = self
                .issuers_of(issuer, used | 1 << index, above)
                .and_then(|mut path| {
                    if !issuer.extensions.is_ca() {
                        return Err(forbidden(issuer, NOT_A_CA));
                    }
                    self.check_issuer(issuer, &issuer.public_key()?, subject, below)?;
                    path.push(&self.chain[index]);
                    Ok(path)
                });
            match path {
                Ok(_) | Err(Invalid::TooComplex) => return path,
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| Invalid::UnknownIssuer {
            subject: show_name(subject.subject),
            issuer: show_name(subject.issuer),
        }))
    }

    fn spend(&mut self) -> Result<(), Invalid> {
        self.budget = self.budget.checked_sub(1).ok_or(Invalid::TooComplex)?;
        Ok(())
    }

    fn try_anchor(
        &self,
        anchor: &Anchor,
        subject: &Parsed<'_>,
        below: usize,
    ) -> Result<(), Invalid> {
        let root = anchor.root.borrow_dependent();
        // Old self-signed roots have no basic constraints.
        let is_old_root = root.extensions.basic_constraints.is_none() && root.is_self_issued();
        if !root.extensions.is_ca() && !is_old_root {
            return Err(forbidden(root, NOT_A_CA));
        }
        let key = anchor
            .key
            .get_or_init(|| root.public_key())
            .as_ref()
            .map_err(Clone::clone)?;
        self.check_issuer(root, key, subject, below)
    }

    fn check_issuer(
        &self,
        issuer: &Parsed<'_>,
        key: &PublicKey,
        subject: &Parsed<'_>,
        below: usize,
    ) -> Result<(), Invalid> {
        self.check_any(issuer)?;
        if !issuer.extensions.allows(KeyUsages::KeyCertSign) {
            return Err(forbidden(
                issuer,
                "has a key usage that does not allow signing certificates",
            ));
        }
        let constraints = issuer.extensions.basic_constraints.as_ref();
        if constraints
            .and_then(|c| c.path_len_constraint)
            .is_some_and(|max| below > max.into())
        {
            return Err(forbidden(
                issuer,
                "has more intermediates below it than its path length allows",
            ));
        }
        let algorithm = key.algorithm();
        if self
            .check
            .issuers
            .is_some_and(|list| !list.iter().any(|&alg| algorithm == alg.into()))
        {
            let (subject, algorithm) = (show_name(issuer.subject), algorithm.title());
            return Err(Invalid::IssuerAlgorithm { subject, algorithm });
        }
        key.verify_certificate(subject.signature_id, subject.tbs, subject.signature)
            .map_err(|cause| Invalid::BadSignature {
                subject: show_name(subject.subject),
                cause,
            })
    }

    /// What holds for every certificate on a path.
    fn check_any(&self, certificate: &Parsed<'_>) -> Result<(), Invalid> {
        certificate.check_validity(self.check.now)?;
        if let Some(oid) = certificate.extensions.unsupported {
            let oid = oid.decode_as::<ObjectIdentifier>();
            let oid = oid.map_or("of an unknown OID".into(), |oid| oid.to_string());
            return Err(Invalid::UnsupportedExtension {
                subject: show_name(certificate.subject),
                oid,
            });
        }
        match self.purpose {
            purpose if certificate.extensions.serves(purpose) => Ok(()),
            SERVER_AUTH => Err(forbidden(
                certificate,
                "is not for servers, by its extended key usage",
            )),
            _ => Err(forbidden(
                certificate,
                "is not for clients, by its extended key usage",
            )),
        }
    }
}

const NOT_A_CA: &str = "is not a CA certificate, so it cannot issue others";

fn forbidden(certificate: &Parsed<'_>, reason: &'static str) -> Invalid {
    Invalid::Forbidden {
        subject: show_name(certificate.subject),
        reason,
    }
}

fn check_name(leaf: &Parsed<'_>, name: &ServerName) -> Result<(), Invalid> {
    if leaf
        .extensions
        .alt_names()
        .any(|presented| name.matches(presented))
    {
        return Ok(());
    }
    let names = leaf
        .extensions
        .alt_names()
        .map(|name| name.to_string())
        .collect();
    Err(Invalid::WrongName {
        wanted: name.to_string(),
        names,
    })
}

#[cfg(test)]
mod tests;
