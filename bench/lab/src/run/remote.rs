//! A `kemlab server` on another host, over the real network.

use std::io;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use kemlab_pki::{Certificate, Identity, ServerName, TrustStore};

use super::Taken;
use super::counted::Counted;
use super::socket::{cause, run_client};
use crate::experiment::{Cell, Chain, Conditions, Handshake, RunSettings};
use crate::handshake::{Client, ClientSpec, Profile, Request, Transcript};
use crate::results::{Outcome, Sample};
use crate::stats::Distribution;
use crate::{Error, Result};

/// The client's CPU time is the median of at least and at most so many handshakes. Each takes round
/// trips, so those beyond the least are made only while there is time.
const TIMED: RangeInclusive<usize> = 3..=15;
const TIMING_TIME: Duration = Duration::from_millis(250);

/// A server's address, and what a client needs to talk to it.
#[derive(Debug, Clone)]
pub struct Remote {
    pub(super) address: String,
    name: ServerName,
    trust: TrustStore,
    identity: Option<Identity>,
    server_chain: Option<Vec<Certificate>>,
}

/// A handshake as the server turned out to make it.
pub(crate) struct Probed {
    pub(crate) cell: Cell,
    pub(crate) profile: Profile,
    pub(crate) client: Client,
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

/// The client's median CPU time, in handshakes after the first. That one also seeds the random
/// generator and expands keys, which can take a hundred times as long as a handshake.
fn warm_cpu_ms(client: &Client, address: SocketAddr, timeout: Duration) -> Result<f64> {
    let (client, start, mut tries) = (client.brief()?, Instant::now(), Vec::new());
    while tries.len() < *TIMED.start()
        || (tries.len() < *TIMED.end() && start.elapsed() < TIMING_TIME)
    {
        let stream = connect(address, Instant::now() + timeout).map_err(cause);
        let counted = stream.and_then(|stream| Counted::take(&client, stream, timeout));
        tries.push(counted.map(|counted| counted.cpu.as_secs_f64() * 1e3));
    }
    // A server that fails now and then is still worth measuring.
    let times: Distribution = tries.iter().flatten().copied().collect();
    match times.values() {
        [] => tries.swap_remove(0),
        _ => Ok(times.median()),
    }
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
        let Some((host, _)) = address
            .rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
        else {
            return Err(Error::Usage(format!(
                "--server: `{address}` is not HOST:PORT"
            )));
        };
        Ok(Self {
            address: address.into(),
            name: name
                .unwrap_or(host.trim_matches(['[', ']']))
                .parse()
                .map_err(|error| Error::Usage(format!("{error}")))?,
            trust,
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

    /// Makes one handshake to learn the server's algorithms and to count the bytes, and a few more
    /// for the CPU time.
    pub(crate) fn probe(&self, asked: &Handshake, settings: &RunSettings) -> Result<Probed> {
        if asked.protocol.stores_certificate() && self.server_chain.is_none() {
            return Err(Error::Usage(format!(
                "{} needs the server's chain: give it with --server-cert",
                asked.protocol
            )));
        }
        let spec = ClientSpec {
            name: self.name.clone(),
            trust: self.trust.clone(),
            identity: self.identity.clone(),
            server_chain: self.server_chain.clone(),
            known: None,
            request: Request::Http(self.name.to_string(), asked.response_bytes as usize),
        };
        let client = Client::new(asked, spec)?;
        self.measure(asked, client, settings)
            .map_err(|error| Error::Failed(format!("{}: {error}", self.address)))
    }

    fn measure(&self, asked: &Handshake, client: Client, settings: &RunSettings) -> Result<Probed> {
        let mut stream = Err(io::ErrorKind::NotFound.into());
        for address in self.address.to_socket_addrs().map_err(Error::failed)? {
            stream = stream.or_else(|_| connect(address, Instant::now() + settings.timeout()));
        }
        let stream = stream.map_err(cause)?;
        let address = stream.peer_addr().map_err(cause)?;
        let transcript = Transcript::default();
        let observed = client.observed(&transcript)?;
        let Counted {
            peer,
            received,
            flights,
            ..
        } = Counted::take(&observed, stream, settings.timeout())?;

        let info = client.check(&peer)?;
        let mut handshake = asked.clone();
        (
            handshake.leaf,
            handshake.intermediate,
            handshake.root,
            handshake.chain,
        ) = self.describe(&info.peer_chain);
        if let Some(identity) = self.identity.as_ref().filter(|_| info.mutual) {
            let (leaf, issuer, _, chain) = self.describe(identity.chain());
            (
                handshake.client_leaf,
                handshake.client_issuer,
                handshake.client_chain,
            ) = (Some(leaf), Some(issuer), Some(chain));
        }
        Ok(Probed {
            profile: transcript.profile(
                &handshake,
                [peer.sent(), received],
                flights,
                warm_cpu_ms(&client, address, settings.timeout())?,
                None,
            )?,
            cell: Cell {
                handshake,
                conditions: Conditions::unknown(),
            },
            address,
            client,
        })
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
            if infos.len() > 1 {
                Chain::Full
            } else {
                Chain::Leaf
            },
        )
    }
}

/// One handshake at a time, a sample of each cell in turn: the path's rate is not known.
pub(super) fn run(
    jobs: &[(Probed, Vec<u32>)],
    settings: &RunSettings,
    keep: &mut dyn FnMut(Taken) -> Result<()>,
) -> Result<()> {
    for round in 0..jobs
        .iter()
        .map(|(_, missing)| missing.len())
        .max()
        .unwrap_or(0)
    {
        for (job, (probed, missing)) in jobs.iter().enumerate() {
            let Some(&index) = missing.get(round) else {
                continue;
            };
            let (start, deadline) = (SystemTime::now(), Instant::now() + settings.timeout());
            let outcome = match run_client(
                || connect(probed.address, deadline),
                &probed.client,
                deadline,
            ) {
                Ok(times) => Outcome::Times(times),
                Err(error) => Outcome::Failure(error.to_string().into()),
            };
            keep(Taken {
                job,
                sample: Sample::undisturbed(index, outcome),
                packets: Vec::new(),
                start,
            })?;
        }
    }
    Ok(())
}
