//! What a client puts in its ClientHello, with the secrets behind it.

use kemlab_crypto::{Digest, HashAlg, KeyKind, KeyShare, SharedSecret, fill_random};
use kemlab_pki::{ServerName, TrustAnchorId};

use crate::{
    Error, Request, Ticket,
    certificates::Credential,
    codec::{CodePoints, pairs},
    config::{Client, StoredServer},
    key_schedule::EarlySecret,
    messages::{
        Asked, ClientHello, Extensions, Message, VERSIONS,
        extensions::{CACHED_CERTIFICATE, HOST_NAME, OCSP, PSK_DHE_KE},
        wire::{List, Opaque, Points, Rest},
    },
    transcript::Transcript,
};

pub(super) struct Offer<'a> {
    config: &'a Client,
    name: &'a ServerName,
    anchors: Option<Vec<TrustAnchorId>>,
    quic_parameters: Option<Vec<u8>>,
    pub(super) random: [u8; 32],
    pub(super) session_id: Vec<u8>,
    pub(super) key_shares: Vec<KeyShare>,
    pub(super) shortcut: Shortcut<'a>,
}

/// A way around the server's Certificate that starts the key schedule with an early secret.
pub(super) enum Shortcut<'a> {
    None,
    Ticket(Ticket, EarlySecret),
    StoredKey(StoredKey<'a>),
}

/// KEMTLS-PDK's encapsulation to the server's pre-distributed key.
pub(super) struct StoredKey<'a> {
    fingerprint: &'a Digest,
    ciphertext: Vec<u8>,
    pub(super) ss_s: SharedSecret,
    /// The identity whose Certificate follows the ClientHello.
    pub(super) early_auth: Option<Credential>,
}

impl<'a> Offer<'a> {
    pub(super) fn new(
        config: &'a Client,
        name: &'a ServerName,
        quic_parameters: Option<&[u8]>,
    ) -> Result<Self, Error> {
        let mut fresh = [[0; 32]; 2];
        fill_random(fresh.as_flattened_mut())?;
        let is_quic = quic_parameters.is_some();
        let session_id = if config.settings.middlebox_compatibility && !is_quic {
            fresh[1].to_vec()
        } else {
            Vec::new()
        };
        let key_shares = config
            .key_shares
            .iter()
            .map(|&group| KeyShare::generate(group))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            config,
            name,
            anchors: config.accepted.anchors(),
            quic_parameters: quic_parameters.map(Into::into),
            random: fresh[0],
            session_id,
            key_shares,
            shortcut: Shortcut::new(config, name, is_quic)?,
        })
    }

    /// After a HelloRetryRequest only a ticket for the chosen `hash` may stay.
    pub(super) fn narrow_for_retry(&mut self, hash: HashAlg) {
        if !matches!(&self.shortcut, Shortcut::Ticket(ticket, _) if ticket.hash() == hash) {
            self.shortcut = Shortcut::None;
        }
    }

    /// The ClientHello, and what it asks for. A second one has the transcript `before` it, and may
    /// have a `cookie`.
    pub(super) fn encode(
        &self,
        before: Option<&Transcript>,
        cookie: Option<Opaque<'_, 2>>,
    ) -> Result<(Message, Asked), Error> {
        /// The type and the length of an extension.
        const HEADER_LEN: usize = 4;
        let plain = self.encode_padded(before, cookie, self.config.padding.as_deref())?;
        let least = usize::from(self.config.switches.least_hello_len);
        match least.saturating_sub(plain.0.bytes().len()) {
            lacking @ 1.. if before.is_none() => {
                let padding = vec![0; lacking.saturating_sub(HEADER_LEN)];
                self.encode_padded(before, cookie, Some(&padding))
            }
            _ => Ok(plain),
        }
    }

    fn encode_padded(
        &self,
        before: Option<&Transcript>,
        cookie: Option<Opaque<'_, 2>>,
        padding: Option<&[u8]>,
    ) -> Result<(Message, Asked), Error> {
        let Client {
            settings,
            accepted,
            switches,
            ..
        } = self.config;
        let (ticket, stored_key) = match &self.shortcut {
            Shortcut::None => (None, None),
            Shortcut::Ticket(ticket, early) => (Some((ticket, early)), None),
            Shortcut::StoredKey(stored_key) => (None, Some(stored_key)),
        };
        let suites = pairs(settings.cipher_suites.iter().map(|it| it.code_point()));
        let groups = pairs(settings.groups.iter().map(|it| it.code_point()));
        let shares = (self.key_shares.iter())
            .map(|share| (share.algorithm().code_point(), Opaque(share.public_key())));
        // The extension cannot hold an address.
        let host = self.name.dns().filter(|_| switches.sni);
        let blank_binder = vec![0; ticket.map_or(0, |it| it.0.hash().output_len())];
        let extensions = Extensions {
            server_names: List::of(host.map(|host| (HOST_NAME, Opaque(host.as_bytes())))),
            versions: Some(VERSIONS),
            groups: Some(Points(CodePoints::new(&groups))),
            protocols: List::of(settings.alpn.iter().map(|name| Opaque(name))),
            // The request names no responder and has no extension.
            wants_status: switches.request_staples.then_some((OCSP, Rest(&[0; 4]))),
            wants_scts: switches.request_staples.then_some(()),
            cached: match &self.config.stored_server {
                Some(StoredServer::Cached { hash, .. }) => {
                    List::of([(CACHED_CERTIFICATE, Opaque(hash))])
                }
                _ => None,
            },
            quic_parameters: self.quic_parameters.as_deref().map(Rest),
            padding: padding.map(Rest),
            cookie,
            stored_key: stored_key.map(|key| (Opaque(key.fingerprint), Opaque(&key.ciphertext))),
            early_auth: stored_key.and_then(|key| key.early_auth.as_ref().map(drop)),
            psk_modes: (self.config.tickets.as_ref()).map(|_| Opaque(&[PSK_DHE_KE])),
            key_shares: Some(List(shares.collect())),
            psks: ticket.map(|(ticket, _)| {
                let age = ticket.obfuscated_age((settings.clock)());
                let tickets = List(vec![(Opaque(ticket.identity()), age)]);
                (tickets, List(vec![Opaque(&blank_binder)]))
            }),
            ..accepted.request(&self.config.schemes, self.anchors.as_deref())
        };
        let asked = extensions.asked();
        let mut hello = ClientHello {
            random: self.random,
            session_id: &self.session_id,
            cipher_suites: CodePoints::new(&suites),
            extensions,
        }
        .encode()?;
        if let Some((ticket, early)) = ticket {
            let before = before
                .cloned()
                .unwrap_or_else(|| Transcript::new(ticket.hash()));
            hello.bind(ticket.hash().output_len(), |partial| {
                early.binder_key().verify_data(&before.hash_with(partial))
            });
        }
        Ok((hello, asked))
    }
}

impl<'a> Shortcut<'a> {
    fn new(config: &'a Client, name: &ServerName, is_quic: bool) -> Result<Self, Error> {
        if let Some(StoredServer::PreDistributed {
            chain,
            verified,
            fingerprint,
            ..
        }) = &config.stored_server
        {
            let now = (config.settings.clock)();
            let (ciphertext, ss_s) = match verified {
                Some(verified) => verified.key_for(name, now)?.encapsulate()?,
                None => (config.accepted)
                    .verify(chain, Some(name), Some(KeyKind::Kem), now)?
                    .encapsulate()?,
            };
            let candidates = config.settings.stock.candidates(&Request {
                server_name: Some(name),
                extensions: &Extensions::default(),
            });
            // The server has named no anchor yet, so a chain that needs one is the last resort.
            let early_auth = (candidates.into_iter())
                .filter(|own| own.kind() == KeyKind::Kem && !is_quic)
                .min_by_key(|own| own.identity().is_only_on_request())
                .map(Credential::unasked);
            return Ok(Self::StoredKey(StoredKey {
                fingerprint,
                ciphertext,
                ss_s,
                early_auth,
            }));
        }
        Ok(config
            .tickets
            .as_ref()
            .and_then(|keeper| keeper.take_usable(name))
            .map_or(Self::None, |ticket| {
                let early = ticket.early_secret();
                Self::Ticket(ticket, early)
            }))
    }
}
