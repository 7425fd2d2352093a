//! A chain with the private key of its first certificate.

use std::{path::Path, sync::Arc};

use kemlab_crypto::{KeyAlg, PrivateKey, Registry};

use crate::{
    Certificate, Contents, Error, Properties, TrustAnchorId, TrustStore,
    chain::{as_chain, paths},
    mtc_names::ca_id,
    mtc_proof::{Form, Proof},
};

/// What a server, a client or a CA needs to prove who it is. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Identity {
    chain: Arc<[Certificate]>,
    key: Arc<PrivateKey>,
    /// The roots that its file has too.
    roots: Arc<[Certificate]>,
    properties: Arc<Properties>,
}

impl Identity {
    /// Pairs `chain` with the key of its first certificate, and checks that they match.
    pub fn new(chain: Vec<Certificate>, key: PrivateKey) -> Result<Self, Error> {
        let leaf = chain.first().ok_or(crate::Invalid::Empty)?;
        let registry = Registry::holding([key.algorithm()]);
        let key = certified(leaf, key, "the private key", &registry).map_err(Error::Input)?;
        Ok(Self {
            properties: properties_of(leaf, Properties::default()).into(),
            chain: chain.into(),
            roots: Arc::default(),
            key: key.into(),
        })
    }

    /// Reads a chain and its key, each in PEM or DER; the two may be one file.
    ///
    /// The certificates may come in any order. A root among them is left out of the chain, but
    /// not a rollover certificate, in which a CA certifies its own next key. A
    /// `CERTIFICATE PROPERTIES` block before the leaf gives the chain's trust anchor.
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
        let chain_file = Contents::read(chain_path)?;
        let mut all = chain_file.certificates().to_vec();
        let certificates = as_chain(&all);
        let leaf = (certificates.first()).ok_or_else(|| chain_file.lacks("certificate"))?;
        let given =
            (0..all.len()).find_map(|at| chain_file.properties(at).filter(|_| all[at] == *leaf));
        let properties = properties_of(leaf, given.cloned().unwrap_or_default());
        check_can_be_sent(&certificates, &properties)
            .map_err(|why| Error::file(chain_path, why))?;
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
            properties: properties.into(),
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

    /// The same key, with `own` as its whole chain.
    pub(crate) fn certified_anew(&self, own: Certificate, properties: Properties) -> Self {
        Self {
            chain: [own].into(),
            key: self.key.clone(),
            roots: Arc::default(),
            properties: properties.into(),
        }
    }

    /// The ID of the anchor at which the chain ends, if it has one.
    pub fn trust_anchor(&self) -> Option<&TrustAnchorId> {
        self.properties.trust_anchor()
    }

    /// Whether `id`, from a peer's `trust_anchors`, is that of the anchor or of a group that has it.
    pub fn is_named_by(&self, id: &[u8]) -> bool {
        self.properties.is_named_by(id)
    }

    /// Whether the chain may go only to a peer that names its anchor. That is so of a Merkle Tree
    /// Certificate, and after [`Self::under_anchor`].
    pub fn is_only_on_request(&self) -> bool {
        self.properties.is_only_on_request()
    }

    /// The same chain, for the peers that name `id` as the anchor at which it ends. After
    /// [`Self::without_issuers`], that spares an intermediate to those that hold it.
    #[must_use]
    pub fn under_anchor(&self, id: TrustAnchorId) -> Self {
        self.with_properties(Properties {
            is_only_on_request: true,
            ..Properties::of_anchor(id)
        })
    }

    /// The same chain under the same anchor, also for a peer that does not name it.
    #[must_use]
    pub fn as_fallback(&self) -> Self {
        self.with_properties(Properties {
            is_only_on_request: false,
            ..Properties::clone(&self.properties)
        })
    }

    fn with_properties(&self, properties: Properties) -> Self {
        Self {
            properties: properties.into(),
            ..self.clone()
        }
    }

    /// The chain as PEM, after a `CERTIFICATE PROPERTIES` block if it has a trust anchor.
    pub fn chain_to_pem(&self) -> String {
        let mut text = self.properties.to_pem();
        text.extend(self.chain.iter().map(Certificate::to_pem));
        text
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
            // A shorter chain ends at another anchor.
            properties: match self.chain.len() {
                1 => self.properties.clone(),
                _ => Arc::default(),
            },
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

/// The properties that were `given`, and what a Merkle Tree Certificate says of itself.
fn properties_of(leaf: &Certificate, given: Properties) -> Properties {
    let ca = || ca_id(leaf.parse().ok()?.issuer.der());
    let is_standalone = || leaf.mtc_form() == Some(Form::Standalone);
    match (given.anchor.is_none() && is_standalone())
        .then(ca)
        .flatten()
    {
        Some(ca) => Properties::of_standalone(&ca),
        None => Properties {
            is_only_on_request: given.is_only_on_request || leaf.is_mtc(),
            ..given
        },
    }
}

/// Refuses a chain that would never be chosen, or that is several forms in one file.
fn check_can_be_sent(chain: &[Certificate], properties: &Properties) -> Result<(), String> {
    if chain.len() > 1 && chain.iter().any(Certificate::is_mtc) {
        return Err(format!(
            "it has {} certificates to send, but a Merkle Tree Certificate goes alone; give each form a file of its own",
            chain.len()
        ));
    }
    let leaf = &chain[0];
    if leaf.is_mtc() {
        let leaf = leaf.parse().map_err(|error| error.to_string())?;
        if leaf.is_earlier_mtc() {
            return Err(leaf.earlier_mtc().to_string());
        }
        Proof::parse(leaf.signature).map_err(|why| leaf.bad_proof(why).to_string())?;
    }
    if !properties.is_only_on_request || properties.anchor.is_some() {
        return Ok(());
    }
    let what = match leaf.mtc_form() {
        Some(Form::LandmarkRelative) => "landmark",
        _ => "trust anchor",
    };
    Err(format!(
        "the leaf is only for peers that name its {what}, but no CERTIFICATE PROPERTIES block before it gives that ID"
    ))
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
