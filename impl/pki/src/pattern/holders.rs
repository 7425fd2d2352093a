//! Who holds the keys of a real chain, and who signed each of its certificates.

use der::{AnyRef, Reader};
use kemlab_crypto::{KeyAlg, Registry, SigAlg};

use crate::{Certificate, Error, Invalid, asn1::fields, parse::Parsed};

/// The holders of a chain's keys. The first is the leaf's.
#[derive(Clone, Debug)]
pub(super) struct Holders {
    pub(super) all: Vec<Holder>,
    /// One for each certificate that is sent.
    pub(super) links: Vec<Link>,
    /// The place of the last certificate on the way up from the leaf.
    pub(super) top: usize,
    /// Whether the leaf is. Its signer is a holder apart all the same, since a KEM cannot sign.
    pub(super) is_self_signed: bool,
}

/// The places of a certificate's holder and of its signer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) subject: usize,
    pub(super) issuer: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Leaf,
    /// A CA whose certificate is sent.
    Intermediate,
    /// Any other signer.
    Root,
}

/// The holder of one key. A cross-signed CA is one holder with several certificates.
#[derive(Clone, Debug)]
pub(super) struct Holder {
    name: String,
    pub(super) role: Role,
    /// The key's algorithm, or why kemlab cannot make one like it.
    pub(super) algorithm: Result<KeyAlg, String>,
    /// Absent for a signer that is known by its signature alone.
    pub(super) spki: Option<Vec<u8>>,
}

impl Holders {
    /// `sent` is a chain, and `file` has its roots too.
    pub(super) fn new(sent: &[Certificate], file: &[Certificate]) -> Result<Self, Invalid> {
        let roots = file
            .iter()
            .filter(|certificate| !sent.contains(certificate));
        let known = sent.iter().chain(roots).map(Certificate::parse);
        let known = known.collect::<Result<Vec<_>, _>>()?;
        let is_self_signed = known[0].is_self_signed();
        let mut all = vec![Holder::of(&known[0], Role::Leaf)];
        let mut subjects = vec![0];
        for certificate in &known[1..sent.len()] {
            let is_ca = certificate.extensions.is_ca();
            let role = if is_ca {
                Role::Intermediate
            } else {
                Role::Leaf
            };
            subjects.push(place(&mut all, Holder::of(certificate, role)));
        }
        let mut links = Vec::new();
        for (at, subject) in subjects.into_iter().enumerate() {
            let signer = match issuer_among(&known, at) {
                _ if at == 0 && is_self_signed => Holder::of(&known[0], Role::Root),
                Some(issuer) => Holder::of(issuer, Role::Root),
                None => Holder::that_signed(&known[at]),
            };
            let issuer = place(&mut all, signer);
            links.push(Link { subject, issuer });
        }
        let mut way = vec![0];
        let mut top = 0;
        while let Some(next) =
            (0..links.len()).find(|at| links[*at].subject == links[top].issuer && !way.contains(at))
        {
            way.push(next);
            top = next;
        }
        Ok(Self {
            all,
            links,
            top,
            is_self_signed,
        })
    }
}

/// Where `holder` is in `all`, to which it is added if it is new. The leaf's key is never shared.
fn place(all: &mut Vec<Holder>, holder: Holder) -> usize {
    let is_same = |known: &Holder| match holder.spki {
        Some(_) => known.spki == holder.spki,
        None => {
            (&known.spki, &known.name, &known.algorithm) == (&None, &holder.name, &holder.algorithm)
        }
    };
    (1..all.len())
        .find(|&at| is_same(&all[at]))
        .unwrap_or_else(|| {
            all.push(holder);
            all.len() - 1
        })
}

/// The issuer of the certificate at the place `at`. Of several, the signature tells which it is.
fn issuer_among<'a, 'b>(known: &'a [Parsed<'b>], at: usize) -> Option<&'a Parsed<'b>> {
    let subject = &known[at];
    let others = (1..known.len())
        .filter(|&other| other != at)
        .map(|other| &known[other]);
    let mut named = others.filter(|issuer| {
        issuer.subject == subject.issuer && !subject.names_another_key_than(issuer)
    });
    let has_signed = |issuer: &&Parsed<'_>| {
        let key = issuer.public_key(&Registry::default());
        key.and_then(|key| subject.check_signature(&key)).is_ok()
    };
    named.clone().find(has_signed).or_else(|| named.next())
}

impl Holder {
    fn of(certificate: &Parsed<'_>, role: Role) -> Self {
        let algorithm = match certificate.key(&Registry::default()) {
            // A short RSA exponent saves two bytes, and the longest takes two more.
            Ok((alg, key)) if alg.public_key_len().abs_diff(key.len()) <= 2 => Ok(alg),
            Ok((alg, key)) => Err(format!(
                "it has {} bytes, but the nearest, {}, has {}",
                key.len(),
                alg.title(),
                alg.public_key_len()
            )),
            Err(Invalid::BadKey { cause, .. }) => Err(cause.to_string()),
            Err(other) => Err(other.to_string()),
        };
        Self {
            name: certificate.subject.to_string(),
            role,
            algorithm,
            spki: Some(certificate.spki.into()),
        }
    }

    /// A label names only the family of an RSA or ECDSA key, and the signature's length its size.
    fn that_signed(certificate: &Parsed<'_>) -> Self {
        /// An ECDSA signature falls short of the longest by more only once in 2^32.
        const SLACK: usize = 6;
        let (id, len) = (certificate.signature_id, certificate.signature.len());
        let fits = |alg: &SigAlg| {
            let own = alg.certificate_signature_id();
            let is_named =
                own == id || Family::of(id).is_some_and(|family| Family::of(&own) == Some(family));
            is_named && (len..=len + SLACK).contains(&alg.signature_len())
        };
        let algorithm = (SigAlg::all().chain(SigAlg::hybrids()))
            .chain(SigAlg::composites())
            .find(fits);
        Self {
            name: certificate.issuer.to_string(),
            role: Role::Root,
            algorithm: algorithm.map(KeyAlg::from).ok_or_else(|| {
                let title = certificate.signature_title(&Registry::default());
                format!("its signature has {len} bytes ({title})")
            }),
            spki: None,
        }
    }

    pub(super) fn signs_with(&self) -> Option<SigAlg> {
        match self.algorithm {
            Ok(KeyAlg::Signature(alg)) => Some(alg),
            _ => None,
        }
    }

    /// `swap`, or else the holder's own algorithm.
    pub(super) fn algorithm_after(&self, swap: Option<KeyAlg>) -> Result<KeyAlg, Error> {
        swap.map_or(self.algorithm.clone(), Ok).map_err(|why| {
            let whom = match self.role {
                Role::Leaf => "the leaf",
                Role::Intermediate | Role::Root => "the CAs",
            };
            Error::Input(format!(
                "kemlab cannot make a key like that of {}: {why}; name an algorithm for {whom}",
                self.name
            ))
        })
    }
}

/// The signatures that have several labels, one for each hash or padding.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Rsa,
    Ecdsa,
}

impl Family {
    /// That of the signature with the DER `AlgorithmIdentifier` `id`.
    pub(super) fn of(id: &[u8]) -> Option<Self> {
        match fields(id).ok()?.decode::<AnyRef<'_>>().ok()?.value() {
            // PKCS #1's 1.2.840.113549.1.1, and the OIW's 1.3.14.3.2.29.
            [0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, _] | [0x2b, 14, 3, 2, 29] => Some(Self::Rsa),
            // X9.62's 1.2.840.10045.4.
            [0x2a, 0x86, 0x48, 0xce, 0x3d, 4, ..] => Some(Self::Ecdsa),
            _ => None,
        }
    }
}
