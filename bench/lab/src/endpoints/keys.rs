//! The certificates of both sides of a handshake.

use std::path::{Path, PathBuf};

use kemlab_crypto::Registry;
use kemlab_link::Side;
use kemlab_pki::Output;

use super::chains::{ChainSpec, Chains};
use super::client::{Client, ClientSpec};
use super::party::Party;
use super::peer::Request;
use crate::experiment::{Handshake, Resources, leaf_algorithm};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct Keys {
    pub(crate) server: Party,
    pub(crate) client: Option<Party>,
    pub(super) registry: Registry,
}

pub(crate) struct ServerFiles {
    pub(crate) chain: PathBuf,
    /// Other chains for the same key.
    pub(crate) fallbacks: Vec<PathBuf>,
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
        let mut server = Party::new(made, handshake.chain, registry)?;
        if handshake.chain.is_mtc() {
            let issued = chains.mtc(&server.identity, of_server.intermediate, handshake)?;
            server = server.with_mtc(issued, handshake.chain, handshake.up_to_date);
        }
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
            chain: output.text("chain.pem", &identity.chain_to_pem())?,
            fallbacks: (self.server.fallbacks.iter().zip(1..))
                .map(|(it, number)| {
                    output.text(&format!("fallback-{number}.pem"), &it.chain_to_pem())
                })
                .collect::<Result<_, _>>()?,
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
            mtc: (self.server.mtc.clone()).map(|it| it.using(&self.registry)),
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
