//! A chain with the private key of its first certificate.

use std::{path::Path, sync::Arc};

use kemlab_crypto::{KeyAlg, PrivateKey, Registry};

use crate::{
    Certificate, Contents, Error, TrustStore,
    chain::{as_chain, paths},
};

/// What a server, a client or a CA needs to prove who it is. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Identity {
    chain: Arc<[Certificate]>,
    key: Arc<PrivateKey>,
    /// The roots that its file has too.
    roots: Arc<[Certificate]>,
}

impl Identity {
    /// Pairs `chain` with the key of its first certificate, and checks that they match.
    pub fn new(chain: Vec<Certificate>, key: PrivateKey) -> Result<Self, Error> {
        let leaf = chain.first().ok_or(crate::Invalid::Empty)?;
        let registry = Registry::holding([key.algorithm()]);
        let key = certified(leaf, key, "the private key", &registry).map_err(Error::Input)?;
        Ok(Self {
            chain: chain.into(),
            roots: Arc::default(),
            key: key.into(),
        })
    }

    /// Reads a chain and its key, each in PEM or DER; the two may be one file.
    ///
    /// The certificates may come in any order. A root among them is left out of the chain, but
    /// not a rollover certificate, in which a CA certifies its own next key.
    pub fn load(chain_path: impl AsRef<Path>, key_path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(chain_path, key_path, &Registry::default())
    }

    /// As [`Self::load`], also for the algorithms that were added to `registry`.
    pub fn load_with(
        chain_path: impl AsRef<Path>,
        key_path: impl AsRef<Path>,
        registry: &Registry,
    ) -> Result<Self, Error> {
        let (chain_path, key_path) = (chain_path.as_ref(), key_path.as_ref());
        let mut all = Certificate::load(chain_path)?;
        let certificates = as_chain(&all);
        all.retain(|certificate| !certificates.contains(certificate));
        let key_file = Contents::read(key_path)?;
        let in_chain = |error| Error::file(chain_path, error);

        // A key on a NIST curve is of whichever kind its certificate says.
        let kind = certificates[0]
            .parse()
            .and_then(|leaf| leaf.key(registry))
            .map_err(in_chain)?
            .0
            .kind();
        let key = certified(
            &certificates[0],
            key_file.key_with(kind, registry)?,
            &key_path.display().to_string(),
            registry,
        )
        .map_err(|reason| Error::file(chain_path, reason))?;
        Ok(Self {
            chain: certificates.into(),
            roots: all.into(),
            key: key.into(),
        })
    }

    /// The own certificate, then its issuers.
    pub fn chain(&self) -> &[Certificate] {
        &self.chain
    }

    /// The ways through the chain towards a root, each as the certificates whose signatures a peer
    /// must verify. A cross-signature of a root that was in the chain's file is on none.
    pub fn paths(&self) -> Vec<Vec<&Certificate>> {
        paths(&self.chain, &self.roots)
    }

    /// The own certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.chain[0]
    }

    /// The private key.
    pub fn key(&self) -> &PrivateKey {
        &self.key
    }

    pub(crate) fn shared_key(&self) -> Arc<PrivateKey> {
        self.key.clone()
    }

    /// With another certificate for the same key.
    pub(crate) fn with_certificate(&self, own: Certificate) -> Self {
        Self {
            chain: [own].into_iter().chain(self.chain[1..].to_vec()).collect(),
            ..self.clone()
        }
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
            ..self.clone()
        }
    }

    /// A store that trusts the own certificate.
    pub fn as_trust_store(&self) -> TrustStore {
        let registry = Registry::holding([self.algorithm()]);
        TrustStore::with_algorithms([self.certificate().clone()], &registry)
            .expect("an identity's certificate has been parsed")
    }
}

/// `key` as `leaf` labels it, if the two match.
fn certified(
    leaf: &Certificate,
    key: PrivateKey,
    key_name: &str,
    registry: &Registry,
) -> Result<PrivateKey, String> {
    let leaf = leaf.parse().map_err(|error| error.to_string())?;
    let (alg, _) = leaf.key(registry).map_err(|error| error.to_string())?;
    let title = alg.title();
    if alg != key.algorithm() {
        let given = key.algorithm().title();
        return Err(format!(
            "the leaf holds a key for {title}, but {key_name} is {given}"
        ));
    }
    let subject = &leaf.subject;
    key.certified_as(leaf.spki)
        .map_err(|cause| leaf.bad_key(cause).to_string())?
        .ok_or_else(|| format!("{key_name} is another {title} key than that of {subject}"))
}
