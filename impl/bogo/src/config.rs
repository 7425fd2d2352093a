//! A client's or a server's configuration out of the flags, with hooks that record what it does.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use kemlab_tls::{
    ClientConfig, ConfigBuilder, Connection, KeyLog, MessageType, ServerConfig, Side, Staples,
    Ticket, TicketStore,
    crypto::{KemAlg, KeyAlg},
    pki::{Identity, ServerName, TrustStore},
};

use crate::{
    compression,
    flags::{Flags, anchor_ids, base64, items, refuse_if_left_out},
    properties,
};

/// The name in the runner's certificates.
const SERVER_NAME: &str = "test";
/// The runner expects BoringSSL's defaults where a case sets nothing: RSA-PSS, P-256 and P-384.
const DEFAULT_SCHEMES: [u16; 3] = [0x0804, 0x0403, 0x0503];
const DEFAULT_EARLY_DATA_LEN: usize = 14 << 10;

pub(crate) struct Endpoint {
    config: Config,
    pub(crate) identities: Vec<Identity>,
    hooks: Arc<Hooks>,
}

enum Config {
    Client(ClientConfig),
    Server(ServerConfig),
}

#[derive(Default)]
struct Hooks {
    seen: Mutex<Seen>,
    ticket: Mutex<Option<Ticket>>,
    clock_ahead: Mutex<Duration>,
}

/// What the latest connection did.
#[derive(Default)]
pub(crate) struct Seen {
    pub(crate) messages: HashMap<(Side, MessageType), Vec<u8>>,
    pub(crate) secrets: HashMap<String, Vec<u8>>,
    pub(crate) has_ticket: bool,
    pub(crate) client_hellos: usize,
}

impl KeyLog for Hooks {
    fn secret(&self, label: &str, _: &[u8; 32], secret: &[u8]) {
        let mut seen = self.seen.lock().unwrap();
        seen.secrets.insert(label.into(), secret.into());
    }
}

impl TicketStore for Hooks {
    fn insert(&self, _: &ServerName, ticket: Ticket) {
        *self.ticket.lock().unwrap() = Some(ticket);
        self.seen.lock().unwrap().has_ticket = true;
    }

    fn take(&self, _: &ServerName) -> Option<Ticket> {
        self.ticket.lock().unwrap().take()
    }
}

impl Endpoint {
    pub(crate) fn new(flags: &Flags) -> Result<Self> {
        let (hooks, credentials) = (Arc::<Hooks>::default(), credentials(flags)?);
        let config = match flags.has("-server") {
            true => Config::Server(server(flags, &credentials, &hooks)?),
            false => Config::Client(client(flags, &credentials, &hooks)?),
        };
        let identities = credentials.into_iter().map(|pair| pair.0).collect();
        Ok(Self {
            config,
            identities,
            hooks,
        })
    }

    pub(crate) fn side(&self) -> Side {
        match self.config {
            Config::Client(_) => Side::Client,
            Config::Server(_) => Side::Server,
        }
    }

    pub(crate) fn connection(&self, flags: &Flags) -> Result<Connection> {
        let name = flags.text("-host-name").unwrap_or(SERVER_NAME);
        *self.seen() = Seen::default();
        Ok(match &self.config {
            Config::Client(config) => Connection::client(config, name.parse()?)?,
            Config::Server(config) => Connection::server(config),
        })
    }

    pub(crate) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.hooks.seen.lock().unwrap()
    }

    pub(crate) fn advance_clock(&self, seconds: u64) {
        *self.hooks.clock_ahead.lock().unwrap() += Duration::from_secs(seconds);
    }
}

/// Each certificate with what follows it among the flags. The default one is given first, and is
/// the last resort.
fn credentials(flags: &Flags) -> Result<Vec<(Identity, Staples)>> {
    let (mut chain, mut list) = ("", Vec::<(Identity, Staples)>::new());
    let (mut key, mut must_match, mut defaults) = ("", false, None);
    for (flag, value) in flags.iter() {
        match (flag, list.last_mut()) {
            ("-new-x509-credential", _) => _ = defaults.get_or_insert(list.len()),
            ("-cert-file", _) => chain = value,
            ("-key-file", _) => {
                refuse_match_without_anchor(must_match)?;
                key = value;
                list.push((Identity::load(chain, key)?, Staples::default()));
            }
            ("-must-match-issuer", _) => must_match = true,
            ("-cert-properties", Some((identity, _))) => {
                *identity = properties::apply(identity, key, &base64(value)?, must_match)?;
                must_match = false;
            }
            ("-ocsp-response", _) if flags.has("-decline-ocsp-callback") => {}
            ("-ocsp-response", Some((_, staples))) => staples.ocsp = Some(base64(value)?),
            ("-signed-cert-timestamps", Some((_, staples))) => {
                staples.scts = items(&items(&base64(value)?, 2).concat(), 2);
                // kemlab takes the items, and an empty list as no list at all.
                if staples.scts.is_empty() {
                    staples.scts.push(Vec::new());
                }
            }
            _ => {}
        }
    }
    refuse_match_without_anchor(must_match)?;
    list.rotate_left(defaults.unwrap_or(0));
    Ok(list)
}

/// Such a credential could be asked for only with `certificate_authorities`.
fn refuse_match_without_anchor(must_match: bool) -> Result<()> {
    match must_match {
        true => refuse_if_left_out("-must-match-issuer with no trust anchor ID"),
        false => Ok(()),
    }
}

/// The runner's root, if its certificate has one.
fn trust(flags: &Flags) -> Result<TrustStore> {
    Ok(match flags.text("-trust-cert") {
        Some(path) if !path.is_empty() => TrustStore::load(path)?,
        _ => TrustStore::new([])?,
    })
}

fn groups(flags: &Flags, flag: &str) -> Result<Vec<KemAlg>> {
    let group = |code_point: u16| {
        let found = KemAlg::all().find(|group| group.code_point() == code_point);
        found.with_context(|| format!("unknown group {code_point:#06x}"))
    };
    flags.numbers(flag)?.into_iter().map(group).collect()
}

fn common<O>(
    mut builder: ConfigBuilder<O>,
    flags: &Flags,
    hooks: &Arc<Hooks>,
) -> Result<ConfigBuilder<O>> {
    if flags.has("-curves") {
        builder = builder.groups(groups(flags, "-curves")?);
    }
    // kemlab accepts keys, with every scheme that TLS 1.3 has for them.
    let schemes = flags.numbers::<u16>("-verify-prefs")?;
    let keys_for =
        |&scheme| KeyAlg::all().filter(move |key| key.schemes().any(|own| own == scheme));
    let mut keys: Vec<_> = schemes.iter().flat_map(keys_for).collect();
    if keys.is_empty() {
        keys = DEFAULT_SCHEMES.iter().flat_map(keys_for).collect();
    }
    if let Some(len) = flags.number("-max-send-fragment")? {
        builder = builder.max_fragment_len(len);
    }
    if let Some(ids) = flags.text("-requested-trust-anchors") {
        builder = builder.trust_anchors(anchor_ids(ids)?);
    }
    // The clock stands still, since some cases check a ticket's age to the millisecond.
    let start = SystemTime::now();
    let (for_clock, for_messages) = (hooks.clone(), hooks.clone());
    Ok(builder
        .peer_keys(keys)
        .compression(compression::installed(flags)?)
        .strict_identity_order(true)
        .key_log(hooks.clone())
        .clock(move || start + *for_clock.clock_ahead.lock().unwrap())
        .observer(move |message| {
            let mut seen = for_messages.seen.lock().unwrap();
            seen.client_hellos += usize::from(message.kind == MessageType::CLIENT_HELLO);
            seen.messages
                .insert((message.sender, message.kind), message.bytes.into());
        }))
}

fn client(
    flags: &Flags,
    credentials: &[(Identity, Staples)],
    hooks: &Arc<Hooks>,
) -> Result<ClientConfig> {
    let staples = flags.has("-enable-ocsp-stapling") || flags.has("-enable-signed-cert-timestamps");
    let alpn = flags.text("-advertise-alpn").unwrap_or_default();
    let mut builder = common(ClientConfig::builder(trust(flags)?), flags, hooks)?
        .ticket_store(Some(hooks.clone()))
        .request_staples(staples)
        .require_identity(!credentials.is_empty())
        .sni(flags.has("-host-name"))
        .alpn(items(alpn.as_bytes(), 1));
    if flags.has("-key-shares") || flags.has("-no-key-shares") {
        builder = builder.key_shares(groups(flags, "-key-shares")?);
    } else if flags.has("-curves") {
        // As BoringSSL does: the first classical group and the first post-quantum one.
        let groups = groups(flags, "-curves")?;
        let first = |classical| {
            groups
                .iter()
                .copied()
                .find(|group| group.post_quantum_part().is_none() == classical)
        };
        builder = builder.key_shares([true, false].into_iter().filter_map(first));
    }
    for (identity, _) in credentials {
        builder = builder.identity(identity.clone());
    }
    Ok(builder.build()?)
}

fn server(
    flags: &Flags,
    credentials: &[(Identity, Staples)],
    hooks: &Arc<Hooks>,
) -> Result<ServerConfig> {
    let ((identity, staples), others) = credentials
        .split_first()
        .context("the server has no certificate")?;
    let alpn = match flags.has("-reject-alpn") {
        true => Some("a protocol that no client offers"),
        false => flags.text("-select-alpn"),
    };
    let mut builder = common(ServerConfig::builder(identity.clone()), flags, hooks)?
        .staples(staples.clone())
        .strict_group_order(true)
        .max_skipped_early_data(DEFAULT_EARLY_DATA_LEN)
        .alpn(alpn);
    for (identity, staples) in others {
        builder = builder.identity(identity.clone()).staples(staples.clone());
    }
    if flags.has("-no-ticket") || flags.has("-skip-ticket") {
        builder = builder.tickets(0);
    }
    let demands = flags.has("-require-any-client-certificate");
    if flags.has("-verify-peer") && !demands && !flags.has("-trust-cert") {
        refuse_if_left_out("-verify-peer for a client with no certificate")?;
    }
    let trust = trust(flags)?;
    if demands || flags.has("-verify-peer") {
        builder = builder.require_client_certificate(trust);
    }
    Ok(builder.build()?)
}
