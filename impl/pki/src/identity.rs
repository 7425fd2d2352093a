//! A chain with the private key of its first certificate.

use std::{collections::HashSet, path::Path, sync::Arc};

use kemlab_crypto::{KeyAlg, PrivateKey};

use crate::{Certificate, Contents, Error, TrustStore, parse::show_name};

/// What a server, a client or a CA needs to prove who it is. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Identity {
    chain: Arc<[Certificate]>,
    key: Arc<PrivateKey>,
}

impl Identity {
    /// Pairs `chain` with the key of its first certificate, and checks that they match.
    pub fn new(chain: Vec<Certificate>, key: PrivateKey) -> Result<Self, Error> {
        let leaf = chain.first().ok_or(crate::Invalid::Empty)?;
        check_match(leaf, &key, "the private key").map_err(Error::Input)?;
        Ok(Self {
            chain: chain.into(),
            key: key.into(),
        })
    }

    /// Reads a chain and its key, each in PEM or DER; the two may be one file.
    ///
    /// The certificates may come in any order. A root among them is left out of the chain.
    pub fn load(chain_path: impl AsRef<Path>, key_path: impl AsRef<Path>) -> Result<Self, Error> {
        let (chain_path, key_path) = (chain_path.as_ref(), key_path.as_ref());
        let certificates = Certificate::load_chain(chain_path)?;
        let key_file = Contents::read(key_path)?;
        let in_chain = |error| Error::file(chain_path, error);

        // A key on a NIST curve is of whichever kind its certificate says.
        let kind = certificates[0]
            .parse()
            .and_then(|leaf| leaf.key())
            .map_err(in_chain)?
            .0
            .kind();
        let key = key_file.key(kind)?;
        check_match(&certificates[0], &key, &key_path.display().to_string())
            .map_err(|reason| Error::file(chain_path, reason))?;
        Ok(Self {
            chain: certificates.into(),
            key: key.into(),
        })
    }

    /// The own certificate, then its issuers.
    pub fn chain(&self) -> &[Certificate] {
        &self.chain
    }

    /// The own certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.chain[0]
    }

    /// The private key.
    pub fn key(&self) -> &PrivateKey {
        &self.key
    }

    /// The algorithm of the key.
    pub fn algorithm(&self) -> KeyAlg {
        self.key.algorithm()
    }

    /// The same identity with its own certificate alone.
    #[must_use]
    pub fn without_issuers(&self) -> Self {
        Self {
            chain: self.chain[..1].into(),
            key: self.key.clone(),
        }
    }

    /// A store that trusts the own certificate.
    pub fn as_trust_store(&self) -> TrustStore {
        TrustStore::new([self.certificate().clone()])
            .expect("an identity's certificate has been parsed")
    }
}

fn check_match(leaf: &Certificate, key: &PrivateKey, key_name: &str) -> Result<(), String> {
    let leaf = leaf.parse().map_err(|error| error.to_string())?;
    let (alg, public_key) = leaf.key().map_err(|error| error.to_string())?;
    if alg != key.algorithm() {
        let (held, given) = (alg.title(), key.algorithm().title());
        return Err(format!(
            "the leaf holds a key for {held}, but {key_name} is {given}"
        ));
    }
    if public_key != key.public_key() {
        let (subject, title) = (show_name(leaf.subject), alg.title());
        return Err(format!(
            "{key_name} is another {title} key than that of {subject}"
        ));
    }
    Ok(())
}

/// Puts first the certificate that issued none of the others, then its issuers, less the root.
pub(crate) fn as_chain(mut certificates: Vec<Certificate>) -> Vec<Certificate> {
    let names: Vec<_> = certificates.iter().map(names).collect();
    let issuers: HashSet<_> = names
        .iter()
        .filter(|names| names.0 != names.1)
        .map(|names| &names.1)
        .collect();
    let is_leaf = |at: &usize| !issuers.contains(&names[*at].0);
    let is_ca = |at: &usize| {
        certificates[*at]
            .parse()
            .is_ok_and(|parsed| parsed.extensions.is_ca())
    };
    let leaf = (0..names.len())
        .filter(is_leaf)
        .min_by_key(is_ca)
        .unwrap_or(0);
    let leaf = certificates.remove(leaf);
    ordered(leaf, certificates)
}

/// `leaf`, its issuers in order, then any others, which may be cross-signatures; no root, no repeat.
fn ordered(leaf: Certificate, mut rest: Vec<Certificate>) -> Vec<Certificate> {
    let mut seen = HashSet::from([leaf.clone()]);
    rest.retain(|certificate| {
        let (subject, issuer) = names(certificate);
        subject != issuer && seen.insert(certificate.clone())
    });
    let mut wanted = names(&leaf).1;
    let mut chain = vec![leaf];
    while let Some(next) = rest
        .iter()
        .position(|candidate| names(candidate).0 == wanted)
        && chain.len() < TrustStore::MAX_CHAIN_LEN
    {
        wanted = names(&rest[next]).1;
        chain.push(rest.remove(next));
    }
    chain.append(&mut rest);
    chain
}

/// The subject and the issuer.
fn names(certificate: &Certificate) -> (Vec<u8>, Vec<u8>) {
    certificate
        .parse()
        .map(|parsed| (parsed.subject.into(), parsed.issuer.into()))
        .unwrap_or_default()
}
