//! An HTTPS server on another host, over the real network.

use std::io;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::path::Path;
use std::time::{Duration, Instant};

use kemlab_pki::{Certificate, Identity, ServerName, TrustStore, mtc};

use super::client::ClientSpec;
use super::outside::{Failed, Reach, Visit};
use super::peer::Request;
use super::{Able, Client, Outside, cause};
use crate::experiment::{Cell, Chain, Cipher, Conditions, Handshake, Plan, Resources};
use crate::observer::Observer;
use crate::results::Outcome;
use crate::{Error, Result};

/// What is tried in turn, if a server lacks the default key exchange and the user has named none.
const USUAL_GROUPS: [&str; 5] = ["x25519mlkem768", "x25519", "p256", "p384", "p521"];

/// A server's address, and what a client needs to talk to it.
#[derive(Debug, Clone)]
pub struct Remote {
    pub(crate) address: String,
    pub(crate) name: ServerName,
    pub(crate) trust: TrustStore,
    mtc: Option<mtc::Trust>,
    identity: Option<Identity>,
    server_chain: Option<Vec<Certificate>>,
}

/// A handshake as the server turned out to make it.
pub(crate) struct Probed {
    pub(crate) cell: Cell,
    pub(crate) outside: Outside,
    pub(crate) address: SocketAddr,
}

pub(crate) fn connect(address: SocketAddr, deadline: Instant) -> io::Result<TcpStream> {
    let time_left = deadline
        .saturating_duration_since(Instant::now())
        .max(Duration::from_millis(1));
    let stream = TcpStream::connect_timeout(&address, time_left)?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// `asked` with each usual key exchange and cipher, where the user has left those open.
fn alternatives(asked: &Handshake, resources: &Resources) -> Vec<Handshake> {
    let open = resources.open;
    let ciphers = [Cipher::Aes256, Cipher::Chacha20]
        .into_iter()
        .filter(|_| open.cipher);
    let mut all = Vec::new();
    for cipher in [asked.cipher].into_iter().chain(ciphers) {
        let groups = USUAL_GROUPS.into_iter().filter(|_| open.kex);
        all.extend(
            [asked.kex.as_str()]
                .into_iter()
                .chain(groups)
                .map(|kex| Handshake {
                    kex: kex.into(),
                    cipher,
                    ..asked.clone()
                }),
        );
    }
    all.split_off(1)
}

fn is_timeout(error: &Error) -> bool {
    *error == Error::failed(Outcome::TIMEOUT)
}

impl Remote {
    /// The server at `address` (`HOST:PORT`), certified under the root in `trust` for `name`, or else
    /// for its host. `identity` is the client's chain and key, and `server_chain` the server's own.
    pub fn new(
        address: &str,
        name: Option<&str>,
        trust: &Path,
        identity: Option<(&Path, &Path)>,
        server_chain: Option<&Path>,
    ) -> Result<Self> {
        let trust = TrustStore::load(trust).map_err(Error::failed)?;
        Self::with_trust(address, name, trust, identity, server_chain)
    }

    /// As [`Self::new`], with roots that the caller has loaded: the system's, say, or a file's whose
    /// [warnings](TrustStore::warnings) it wants to show.
    pub fn with_trust(
        address: &str,
        name: Option<&str>,
        trust: TrustStore,
        identity: Option<(&Path, &Path)>,
        server_chain: Option<&Path>,
    ) -> Result<Self> {
        let host = Self::host_of(address).map_err(|error| error.about("--server"))?;
        Ok(Self {
            address: address.into(),
            name: name
                .unwrap_or(host)
                .parse()
                .map_err(|error| Error::Usage(format!("{error}")))?,
            trust,
            mtc: None,
            identity: identity
                .map(|(chain, key)| Identity::load(chain, key))
                .transpose()
                .map_err(Error::failed)?,
            server_chain: server_chain
                .map(Certificate::load_chain)
                .transpose()
                .map_err(Error::failed)?,
        })
    }

    /// The same server, for a client that also trusts and names these Merkle Tree CAs.
    #[must_use]
    pub fn with_mtc(self, mtc: Option<mtc::Trust>) -> Self {
        Self { mtc, ..self }
    }

    pub(crate) fn host_of(address: &str) -> Result<&str> {
        match address.rsplit_once(':') {
            Some((host, port)) if port.parse::<u16>().is_ok() => Ok(host.trim_matches(['[', ']'])),
            _ => Err(Error::Usage(format!("`{address}` is not HOST:PORT"))),
        }
    }

    /// Learns the server's algorithms and counts the bytes, or learns that it lacks the handshake.
    pub(crate) fn probe(
        &self,
        cell: &Cell,
        plan: &Plan,
        observer: &Observer<'_>,
    ) -> Result<Able<Probed>> {
        let (asked, timeout) = (&cell.handshake, plan.settings.timeout());
        if asked.protocol.stores_certificate() && self.server_chain.is_none() {
            return Err(Error::Usage(format!(
                "{} needs the server's chain: give it with --server-cert",
                asked.protocol
            )));
        }
        if asked.page().is_some() && !plan.resources.open.response {
            return Err(Error::Usage(
                "--response has no effect with --server and --path, since the page has its own length".into(),
            ));
        }
        if let Some(stand_in) = asked.stand_ins.first() {
            return Ok(Err(stand_in.refusal("another host")));
        }
        let named = |error: Error| error.about(&self.address);
        // The connection that finds the address serves for the first handshake.
        let (first, address) = self.first_connection(timeout).map_err(named)?;
        let first = std::cell::Cell::new(Some(first));
        let reach = Reach {
            connect: &|deadline| first.take().map_or_else(|| connect(address, deadline), Ok),
            timeout,
        };
        let mut handshake = asked.clone();
        let surveyed =
            (self.fit(&mut handshake, reach, &plan.resources, observer)).and_then(|visit| {
                self.name_keys(&mut handshake, &visit);
                reach.survey(visit)
            });
        let conditions = Conditions {
            client_slowdown: cell.conditions.client_slowdown,
            ..Conditions::unknown()
        };
        match surveyed {
            Ok(outside) => Ok(Ok(Probed {
                cell: Cell {
                    handshake,
                    conditions,
                    ..cell.clone()
                },
                outside,
                address,
            })),
            // A silent server would keep each of the other handshakes waiting as long.
            Err(error) if is_timeout(&error) => Err(named(error)),
            Err(error) => Ok(Err(format!(
                "{} with {} {} {}: {error}",
                self.address, asked.protocol, handshake.kex, handshake.cipher
            ))),
        }
    }

    /// Resolves the name, and connects to the first of its addresses that accepts.
    pub(crate) fn first_connection(&self, timeout: Duration) -> Result<(TcpStream, SocketAddr)> {
        let mut stream = Err(io::ErrorKind::NotFound.into());
        for address in self.address.to_socket_addrs().map_err(Error::failed)? {
            stream = stream
                .or_else(|_| connect(address, Instant::now() + timeout).map(|it| (it, address)));
        }
        stream.map_err(cause)
    }

    fn client(&self, handshake: &Handshake, resources: &Resources) -> Result<Client> {
        let spec = ClientSpec {
            name: self.name.clone(),
            trust: self.trust.clone(),
            mtc: self.mtc.clone(),
            identity: self.identity.clone(),
            server_chain: self.server_chain.clone(),
            known: None,
            request: Request::http(&self.name, handshake),
            // It offers what a real client would, and so no stand-in.
            registry: resources.algorithms.real().clone(),
        };
        Client::new(handshake, spec)
    }

    /// Visits the server. Where it lacks a default that the user has left alone, `handshake` gets
    /// what it has.
    fn fit(
        &self,
        handshake: &mut Handshake,
        reach: Reach<'_>,
        resources: &Resources,
        observer: &Observer<'_>,
    ) -> Result<Visit> {
        let visit = |handshake: &Handshake| match self.client(handshake, resources) {
            Ok(client) => reach.visit(client),
            Err(error) => Err(error.into()),
        };
        let serve_page = |handshake: &mut Handshake, path: &str| {
            (handshake.stack, handshake.response_bytes) = (self.name.to_string(), 0);
            handshake.path = Some(path.into());
        };
        if let Some(path) = handshake.page().map(String::from) {
            serve_page(handshake, &path);
        }
        let is_declined = |visited: &Result<Visit, Failed>| {
            (visited.as_ref()).is_err_and(|it| it.is_at_hello && !is_timeout(&it.error))
        };
        let (asked, mut first) = (handshake.clone(), visit(handshake));
        let others = alternatives(&asked, resources);
        if is_declined(&first) && !others.is_empty() {
            let mut tries = others.into_iter().map(|other| (visit(&other), other));
            let Some(taken) = tries.find(|(visited, _)| !is_declined(visited)) else {
                return first.map_err(|Failed { error, .. }| {
                    Error::Failed(format!("{error}; the other usual choices fail too"))
                });
            };
            (first, *handshake) = taken;
        }
        let first = first.map_err(|failed| failed.error)?;
        let fitting = match first.check_length(handshake.response_bytes) {
            Ok(()) => first,
            Err(_) if handshake.path.is_none() && resources.open.response => {
                serve_page(handshake, "/");
                visit(handshake).map_err(|failed| failed.error)?
            }
            Err(why) => {
                return Err(Error::Failed(format!(
                    "{why}; for an ordinary server, give --path in the place of --response"
                )));
            }
        };
        if (&handshake.kex, handshake.cipher) != (&asked.kex, asked.cipher) {
            observer.note(&format!(
                "{} does not take {} with {}, so it is measured with {} and {}",
                self.address, asked.kex, asked.cipher, handshake.kex, handshake.cipher
            ));
        }
        Ok(fitting)
    }

    fn name_keys(&self, handshake: &mut Handshake, visit: &Visit) {
        (
            handshake.leaf,
            handshake.intermediate,
            handshake.root,
            handshake.chain,
        ) = self.describe(&visit.info.peer_chain);
        if handshake.chain == Chain::Leaf && visit.info.peer_matched_anchor {
            handshake.chain = Chain::Suppressed;
        }
        handshake.mtc_draft = handshake.chain.is_mtc().then(|| mtc::DRAFT.into());
        if let Some(identity) = self.identity.as_ref().filter(|_| visit.info.mutual) {
            let (leaf, issuer, _, chain) = self.describe(identity.chain());
            (
                handshake.client_leaf,
                handshake.client_issuer,
                handshake.client_chain,
            ) = (Some(leaf), Some(issuer), Some(chain));
        }
    }

    /// The algorithms of a chain's leaf, intermediate and root, and how much of it is sent.
    fn describe(&self, chain: &[Certificate]) -> (String, String, String, Chain) {
        let infos: Vec<_> = chain
            .iter()
            .filter_map(|certificate| certificate.info().ok())
            .collect();
        let top_issuer = infos.last().map(|top| {
            let mut issuers = chain.iter().rev().filter_map(|c| self.trust.issuer_of(c));
            let root = issuers.next().and_then(|root| root.info().ok());
            root.map_or_else(
                || top.signature_algorithm.clone(),
                |root| root.algorithm.to_string(),
            )
        });
        let root = top_issuer.unwrap_or_default();
        let key = |at: usize| {
            infos
                .get(at)
                .map_or_else(|| root.clone(), |info| info.algorithm.to_string())
        };
        (
            key(0),
            key(1),
            root.clone(),
            match chain.first().and_then(Certificate::mtc_form) {
                Some(mtc::Form::Standalone) => Chain::Mtc,
                Some(_) => Chain::MtcLandmark,
                None if infos.len() > 1 => Chain::Full,
                None => Chain::Leaf,
            },
        )
    }
}
