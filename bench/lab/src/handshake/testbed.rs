//! From a [`Handshake`] to the configurations of its client and its server.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use kemlab_crypto::{KemAlg, KeyAlg, KeyKind, SigAlg};
use kemlab_link::Side;
use kemlab_pki::{Certificate, Identity, ServerName, TrustStore};
use kemlab_tls::{
    CipherSuite, ClientConfig, ClientOptions, ConfigBuilder, Connection, HandshakeInfo, KeyLogFile,
    Mode, ServerConfig, Staples, Ticket, TicketStore,
};

use super::chains::{ChainSpec, Chains, server_name};
use super::{Peer, Request, Transcript};
use crate::experiment::{Chain, Cipher, Handshake, Protocol, leaf_algorithm};
use crate::{Error, Result};

/// What an OCSP response without a responder's certificate holds besides its signature.
pub(crate) const STAPLE_OVERHEAD: usize = 250;
/// The same for an SCT: version, log ID, time, extensions, algorithm and length (RFC 6962, 3.2).
const SCT_OVERHEAD: usize = 1 + 32 + 8 + 2 + 2 + 2;

/// One side's certificates, as it sends them and as its peer trusts them.
#[derive(Debug, Clone)]
pub(crate) struct Party {
    pub(crate) identity: Identity,
    pub(crate) anchor: Certificate,
    pub(crate) issuers: Vec<SigAlg>,
}

impl Party {
    fn new(spec: ChainSpec, chain: Chain, chains: &mut Chains) -> Result<Self> {
        let made = chains.get(spec)?;
        Ok(match chain {
            Chain::Full => Self {
                identity: made.identity,
                anchor: made.root,
                issuers: vec![spec.intermediate, spec.root],
            },
            Chain::Leaf => Self {
                identity: made.identity.without_issuers(),
                anchor: made.identity.chain()[1].clone(),
                issuers: vec![spec.intermediate],
            },
        })
    }

    fn trust(&self) -> Result<TrustStore> {
        TrustStore::new([self.anchor.clone()]).map_err(Error::failed)
    }
}

/// The certificates of a handshake.
#[derive(Debug, Clone)]
pub(crate) struct Keys {
    pub(crate) server: Party,
    pub(crate) client: Option<Party>,
}

impl Keys {
    pub(crate) fn new(handshake: &Handshake, chains: &mut Chains) -> Result<Self> {
        let mut party = |side, leaf: &str, intermediate: &str, root: &str, chain| {
            let leaf = leaf_algorithm(handshake.protocol, leaf).map_err(Error::Usage)?;
            Party::new(
                ChainSpec {
                    side,
                    leaf,
                    intermediate: intermediate.parse()?,
                    root: root.parse()?,
                },
                chain,
                chains,
            )
        };
        let server = party(
            Side::Server,
            &handshake.leaf,
            &handshake.intermediate,
            &handshake.root,
            handshake.chain,
        )?;
        let client = match (
            &handshake.client_leaf,
            &handshake.client_issuer,
            handshake.client_chain,
        ) {
            (Some(leaf), Some(issuer), Some(chain)) => {
                Some(party(Side::Client, leaf, issuer, issuer, chain)?)
            }
            _ => None,
        };
        Ok(Self { server, client })
    }

    pub(crate) fn client(&self, handshake: &Handshake, request: Request) -> Result<Client> {
        let spec = ClientSpec {
            name: server_name(),
            trust: self.server.trust()?,
            identity: self.client.as_ref().map(|client| client.identity.clone()),
            server_chain: Some(self.server.identity.chain().into()),
            known: Some((
                self.server.identity.algorithm(),
                self.server.issuers.clone(),
            )),
            request,
        };
        Client::new(handshake, spec)
    }
}

fn cipher_suite(cipher: Cipher) -> CipherSuite {
    match cipher {
        Cipher::Aes128 => CipherSuite::Aes128GcmSha256,
        Cipher::Aes256 => CipherSuite::Aes256GcmSha384,
        Cipher::Chacha20 => CipherSuite::ChaCha20Poly1305Sha256,
    }
}

/// Gives its first ticket out again and again, so that every sample resumes.
#[derive(Default)]
struct OneTicket(OnceLock<Ticket>);

impl TicketStore for OneTicket {
    fn insert(&self, _: &ServerName, ticket: Ticket) {
        self.0.get_or_init(|| ticket);
    }

    fn take(&self, _: &ServerName) -> Option<Ticket> {
        self.0.get().cloned()
    }
}

/// What a client has, beyond what its [`Handshake`] says.
#[derive(Debug, Clone)]
pub(crate) struct ClientSpec {
    pub(crate) name: ServerName,
    pub(crate) trust: TrustStore,
    pub(crate) identity: Option<Identity>,
    /// Used only by the protocols that store it.
    pub(crate) server_chain: Option<Vec<Certificate>>,
    /// The server's key and issuers. A client that knows them offers no others, as in the papers.
    pub(crate) known: Option<(KeyAlg, Vec<SigAlg>)>,
    pub(crate) request: Request,
}

/// Starts any number of connections that are alike.
pub(crate) struct Client {
    handshake: Handshake,
    spec: ClientSpec,
    config: ClientConfig,
}

type ClientBuilder = ConfigBuilder<ClientOptions>;

impl Client {
    pub(crate) fn new(handshake: &Handshake, spec: ClientSpec) -> Result<Self> {
        Self::with_hook(handshake, spec, |builder| builder)
    }

    fn with_hook(
        handshake: &Handshake,
        spec: ClientSpec,
        hook: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> Result<Self> {
        let mut builder = ClientConfig::builder(spec.trust.clone())
            .groups([handshake.kex.parse::<KemAlg>()?])
            .cipher_suites([cipher_suite(handshake.cipher)])
            .request_staples(handshake.ocsp || handshake.scts > 0)
            .ticket_store(
                handshake
                    .resume
                    .then(|| Arc::new(OneTicket::default()) as _),
            );
        builder = match &spec.known {
            Some((key, issuers)) => builder.peer_keys([*key]).issuers(issuers.iter().copied()),
            None => {
                let kind = if handshake.protocol.uses_kem_leaves() {
                    KeyKind::Kem
                } else {
                    KeyKind::Signature
                };
                // In a default client's order, since that decides among a server's chains.
                let all = kemlab_tls::default_algorithms()
                    .into_iter()
                    .chain(KeyAlg::all());
                builder.peer_keys(all.filter(|key| key.kind() == kind))
            }
        };
        if let Some(identity) = &spec.identity {
            builder = builder.identity(identity.clone());
        }
        if let Some(chain) = spec
            .server_chain
            .as_ref()
            .filter(|_| handshake.protocol.stores_certificate())
        {
            builder = builder.server_chain(chain.clone());
        }
        Ok(Self {
            handshake: handshake.clone(),
            spec,
            config: hook(builder).build().map_err(Error::failed)?,
        })
    }

    /// The same client, with its messages going to `transcript`.
    pub(crate) fn observed(&self, transcript: &Transcript) -> Result<Self> {
        let transcript = transcript.clone();
        Self::with_hook(&self.handshake, self.spec.clone(), |builder| {
            builder.observer(move |message| transcript.add(message))
        })
    }

    /// The same client asking for a short response, where only the handshake matters.
    pub(crate) fn brief(&self) -> Result<Self> {
        let mut spec = self.spec.clone();
        let (Request::Plain(bytes) | Request::Http(_, bytes)) = &mut spec.request;
        *bytes = Handshake::DEFAULT_RESPONSE as usize;
        Self::new(&self.handshake, spec)
    }

    pub(crate) fn start(&self) -> Result<Peer> {
        Peer::client(
            Connection::client(&self.config, self.spec.name.clone()).map_err(Error::failed)?,
            &self.spec.request,
        )
    }

    /// Makes sure that no fall-back is measured under the name of what was asked for.
    pub(crate) fn check<'a>(&self, peer: &'a Peer) -> Result<&'a HandshakeInfo> {
        let asked = match self.handshake.protocol {
            Protocol::Tls13 if self.handshake.resume => Mode::Tls13Resumed,
            Protocol::Tls13 => Mode::Tls13,
            Protocol::Tls13Cached => Mode::Tls13Cached,
            Protocol::Kemtls => Mode::Kemtls,
            Protocol::KemtlsPdk => Mode::KemtlsPdk,
        };
        match peer.info() {
            Some(info) if info.mode == asked => Ok(info),
            Some(info) => Err(Error::Failed(format!(
                "the server spoke {} and not {asked}",
                info.mode
            ))),
            None => Err(Error::failed("the handshake did not finish")),
        }
    }
}

/// A client, and a server for it in this process.
pub(crate) struct Testbed {
    pub(crate) client: Client,
    server: ServerConfig,
}

/// Filler of the true size. A client passes staples on unverified, so their content plays no part.
fn staples(handshake: &Handshake, leaf: &Certificate) -> Result<Staples> {
    let signature_len = leaf.info().map_err(Error::failed)?.signature_len;
    let ocsp = handshake
        .ocsp
        .then(|| vec![0; STAPLE_OVERHEAD + signature_len]);
    Ok(Staples::new(
        ocsp,
        vec![vec![0; SCT_OVERHEAD + signature_len]; handshake.scts as usize],
    ))
}

impl Testbed {
    pub(super) fn new(handshake: &Handshake, chains: &mut Chains) -> Result<Self> {
        let keys = Keys::new(handshake, chains)?;
        let mut server = ServerConfig::builder(keys.server.identity.clone())
            .groups([handshake.kex.parse::<KemAlg>()?])
            .staples(staples(handshake, keys.server.identity.certificate())?)
            .tickets(handshake.resume.into());
        if let Some(client) = &keys.client {
            server = server.require_client_certificate(client.trust()?);
            server = server
                .peer_keys([client.identity.algorithm()])
                .issuers(client.issuers.iter().copied());
        }
        let client = keys.client(handshake, Request::Plain(handshake.response_bytes as usize))?;
        Self::ready(client, server.build().map_err(Error::failed)?)
    }

    /// A client that is to resume first gets its ticket.
    fn ready(client: Client, server: ServerConfig) -> Result<Self> {
        let testbed = Self { client, server };
        if testbed.client.handshake.resume {
            let (mut client, mut server) = (testbed.client.start()?, testbed.server()?);
            for _round_trip in 0..2 {
                server.receive(&client.take_output())?;
                client.receive(&server.take_output())?;
            }
        }
        Ok(testbed)
    }

    /// The same testbed, with its messages going to `transcript`.
    pub(super) fn observed(&self, transcript: &Transcript) -> Result<Self> {
        Self::ready(self.client.observed(transcript)?, self.server.clone())
            .inspect(|_| transcript.clear())
    }

    /// The same testbed, with its secrets appended to the file `path`.
    pub(crate) fn logging_to(&self, path: &Path) -> Result<Self> {
        let log = Arc::new(KeyLogFile::open(path).map_err(Error::at(path))?);
        let client = Client::with_hook(
            &self.client.handshake,
            self.client.spec.clone(),
            |builder| builder.key_log(log),
        )?;
        Self::ready(client, self.server.clone())
    }

    pub(crate) fn server(&self) -> Result<Peer> {
        Peer::server(
            Connection::server(&self.server),
            self.client.handshake.response_bytes as usize,
        )
    }
}
