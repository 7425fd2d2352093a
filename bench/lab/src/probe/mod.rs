//! Asks a server what it supports and sends. `docs/probe.md` says how each thing is found.

mod chain;
mod dialer;
mod findings;
mod hellos;
mod questions;
mod resumption;
mod wire;

use std::time::Duration;

use kemlab_link::Tcp;
use kemlab_pki::TrustStore;
use serde::Serialize;

pub use chain::{ChainFile, Sent};

use crate::{Remote, Result};
use dialer::Dialer;
use resumption::Resumption;

/// The most connections that a probe makes.
pub const MAX_CONNECTIONS: usize = 32;

/// What a server supports and sends. `None` stands for what could not be learnt.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Probe {
    /// The one address that was asked.
    pub address: String,
    /// The name that was asked for.
    pub name: String,
    /// How many connections were made.
    pub connections: usize,
    /// Whether it answered a hello of TLS 1.3.
    pub tls13: bool,
    /// Its key exchanges, the post-quantum ones first.
    pub groups: Vec<String>,
    /// Whether it takes a post-quantum key exchange from a client that would rather have a curve.
    pub prefers_post_quantum: Option<bool>,
    /// The algorithms of its leaves, starting with that of `chain`.
    pub leaves: Vec<String>,
    /// Whether it has a leaf for KEMTLS.
    pub kemtls: Option<bool>,
    /// The key exchange that a browser gets, if it can connect.
    pub browser_group: Option<String>,
    /// Whether a browser's hello gets a HelloRetryRequest.
    pub hello_retry: Option<bool>,
    /// Whether it asks for a client certificate.
    pub asks_for_certificate: Option<bool>,
    /// Whether it gives a ticket and then resumes with it.
    pub resumption: Option<bool>,
    /// The algorithms with which it compresses its chain (RFC 8879).
    pub compression: Vec<String>,
    /// The bytes that the best of them saves.
    pub compression_saves_bytes: Option<usize>,
    /// Whether it answers a hello that takes several packets.
    pub takes_large_hello: Option<bool>,
    /// Whether it answers a hello whose second half comes after a pause.
    pub takes_split_hello: Option<bool>,
    /// Whether it answers a hello in several records.
    pub takes_fragmented_hello: Option<bool>,
    /// The chain that a browser gets, or else the first that any hello got.
    pub chain: Vec<Sent>,
    /// Whether that chain is trusted, in date and for `name`.
    pub chain_valid: Option<bool>,
    /// The records of the flight with that chain, uncompressed, from ServerHello on.
    pub server_flight_bytes: Option<usize>,
    /// What TCP's usual initial window holds. The server's own is not measured.
    pub initial_window_bytes: usize,
    /// The names of the lists above that may lack entries.
    pub incomplete: Vec<&'static str>,
    /// A sentence for each thing that is wrong.
    pub problems: Vec<String>,
    /// All of this for people to read, with the problems last.
    pub findings: Vec<Finding>,
}

/// One thing that was found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about. Findings on one topic are next to each other.
    pub topic: &'static str,
    /// What was found.
    pub says: String,
}

impl Finding {
    /// The topic of each of [`Probe::problems`].
    pub const PROBLEM: &str = "Problem";
}

impl Probe {
    /// Probes the server at `address` (`HOST:PORT`), which should be certified under `trust` for
    /// `name`, or else for its host. Each connection takes `timeout` at most.
    ///
    /// It fails only if no connection can be made. Whatever the server does then is a finding.
    pub fn run(
        address: &str,
        name: Option<&str>,
        trust: TrustStore,
        timeout: Duration,
    ) -> Result<Self> {
        Remote::host_of(address)?;
        let remote = Remote::with_trust(address, name, trust, None, None)?;
        let mut dialer = Dialer::open(&remote, timeout)
            .map_err(|error| error.about(format!("cannot connect to {address}")))?;
        let mut probe = Self {
            address: dialer.address.to_string(),
            name: remote.name.to_string(),
            initial_window_bytes: Tcp::default().window_bytes(),
            ..Self::default()
        };
        match questions::contact(&mut dialer) {
            Ok(contact) => probe.ask_all(&mut dialer, &contact, &remote),
            Err(fault) => probe.note_no_contact(&fault, &remote),
        }
        probe.connections = dialer.connections;
        probe.note_problems();
        Ok(probe)
    }

    fn ask_all(&mut self, dialer: &mut Dialer, contact: &questions::Contact, remote: &Remote) {
        let mut groups = questions::groups(dialer, contact);
        let preference = questions::prefers_post_quantum(dialer, &contact.hello, &groups.found);
        // The other questions start from a hello that is small and needs no retry.
        let least = (groups.found.iter().copied()).min_by_key(|it| it.public_key_len());
        let plain = hellos::with_groups(&contact.hello, least.as_slice(), least.as_slice());
        let mut leaves = questions::leaves(dialer, &plain, &contact.answer);
        let resumption = Resumption::find(dialer, &plain, &leaves.found);
        let (compression, broken_by_offer) = questions::compression(dialer, &plain);
        // These come last, as a firewall may bar a client that sends them.
        let awkward = questions::awkward_hellos(dialer, &plain);

        if dialer.refuses_all {
            (groups.is_whole, leaves.is_whole) = (false, false);
        }

        self.tls13 = true;
        self.note_groups(&groups, preference);
        self.note_browser(contact, &groups);
        self.note_leaves(&leaves);
        self.note_resumption(match resumption {
            Resumption::OnlyKemtls if !leaves.is_whole => &Resumption::Unknown(None),
            ref found => found,
        });
        self.note_compression(&compression, broken_by_offer);
        self.note_hellos(&awkward);
        self.note_chains(&leaves.found, remote);
        self.note_flight(&contact.answer);
        self.problems.extend(dialer.stopped.iter().map(|why| {
            let count = dialer.connections;
            format!(
                "The probe stopped at connection {count}, as {why}, so some findings are unknown."
            )
        }));
    }
}
