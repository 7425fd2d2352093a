//! The certificates of a handshake, as each side sends them and as its peer trusts them.

use std::path::{Path, PathBuf};

use kemlab_crypto::{KeyAlg, Registry, SigAlg};
use kemlab_link::Side;
use kemlab_pki::{Certificate, Identity, Output, ServerName, TrustStore};

use super::chains::{ChainSpec, Chains, Credentials};
use super::client::{Client, ClientSpec};
use super::peer::Request;
use crate::experiment::{Chain, Handshake, Resources, leaf_algorithm};
use crate::{Error, Result};

/// One side's.
#[derive(Debug, Clone)]
pub(crate) struct Party {
    pub(crate) identity: Identity,
    pub(crate) anchor: Certificate,
    pub(crate) issuers: Vec<SigAlg>,
    name: ServerName,
}

impl Party {
    fn new(made: Credentials, chain: Chain, registry: &Registry) -> Result<Self> {
        let (identity, anchor) = match (chain, made.identity.chain()) {
            (Chain::Leaf, [_, issuer, ..]) => (made.identity.without_issuers(), issuer.clone()),
            _ => (made.identity, made.root),
        };
        let mut issuers = Vec::new();
        for issuer in identity.chain()[1..].iter().chain([&anchor]) {
            let key = issuer.info_with(registry).map_err(Error::failed)?.algorithm;
            if let KeyAlg::Signature(alg) = key {
                issuers.push(alg);
            }
        }
        Ok(Self {
            identity,
            anchor,
            issuers,
            name: made.name,
        })
    }

    pub(super) fn trust(&self, registry: &Registry) -> Result<TrustStore> {
        TrustStore::with_algorithms([self.anchor.clone()], registry).map_err(Error::failed)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Keys {
    pub(crate) server: Party,
    pub(crate) client: Option<Party>,
    pub(super) registry: Registry,
}

pub(crate) struct ServerFiles {
    pub(crate) chain: PathBuf,
    pub(crate) key: PathBuf,
    /// What the client's chain leads to, if it has one.
    pub(crate) client_root: Option<PathBuf>,
}

impl Keys {
    pub(super) fn new(
        handshake: &Handshake,
        resources: &Resources,
        chains: &mut Chains,
    ) -> Result<Self> {
        let registry = resources.algorithms.registry();
        let spec = |side, leaf: &str, intermediate: &str, root: &str| {
            Ok::<_, Error>(ChainSpec {
                side,
                leaf: leaf_algorithm(registry, handshake.protocol, leaf).map_err(Error::Usage)?,
                intermediate: registry.signature(intermediate)?,
                root: registry.signature(root)?,
            })
        };
        let of_server = spec(
            Side::Server,
            &handshake.leaf,
            &handshake.intermediate,
            &handshake.root,
        )?;
        let made = chains.padded(
            of_server,
            resources.like(handshake)?,
            handshake.pad as usize,
        )?;
        let server = Party::new(made, handshake.chain, registry)?;
        let client = match (
            &handshake.client_leaf,
            &handshake.client_issuer,
            handshake.client_chain,
        ) {
            (Some(leaf), Some(issuer), Some(chain)) => {
                let made = chains.get(spec(Side::Client, leaf, issuer, issuer)?)?;
                Some(Party::new(made, chain, registry)?)
            }
            _ => None,
        };
        Ok(Self {
            server,
            client,
            registry: registry.clone(),
        })
    }

    /// Writes what a server in another process needs.
    pub(crate) fn save(&self, dir: &Path) -> Result<ServerFiles, kemlab_pki::Error> {
        let (output, identity) = (Output::new(dir, false), &self.server.identity);
        let root = |client: &Party| {
            output.certificates("clients.pem", std::slice::from_ref(&client.anchor))
        };
        Ok(ServerFiles {
            chain: output.certificates("chain.pem", identity.chain())?,
            key: output.key("key.pem", identity.key())?,
            client_root: self.client.as_ref().map(root).transpose()?,
        })
    }

    /// A client that asks kemlab's server in this process for the handshake's response.
    pub(super) fn plain_client(&self, handshake: &Handshake) -> Result<Client> {
        self.client(handshake, Request::plain(&self.server.name, handshake))
    }

    /// A client that asks an HTTPS server for it.
    pub(crate) fn https_client(&self, handshake: &Handshake) -> Result<Client> {
        self.client(handshake, Request::http(&self.server.name, handshake))
    }

    fn client(&self, handshake: &Handshake, request: Request) -> Result<Client> {
        let spec = ClientSpec {
            name: self.server.name.clone(),
            trust: self.server.trust(&self.registry)?,
            identity: self.client.as_ref().map(|client| client.identity.clone()),
            server_chain: Some(self.server.identity.chain().into()),
            known: Some((
                self.server.identity.algorithm(),
                self.server.issuers.clone(),
            )),
            request,
            registry: self.registry.clone(),
        };
        Client::new(handshake, spec)
    }
}
