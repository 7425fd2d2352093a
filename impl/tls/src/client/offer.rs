//! What a client puts in its ClientHello, with the secrets behind it.

use kemlab_crypto::{Digest, HashAlg, KeyKind, KeyShare, SharedSecret, fill_random};
use kemlab_pki::ServerName;

use crate::{
    Error, Ticket,
    config::{Client, OwnIdentity, StoredServer},
    key_schedule::EarlySecret,
    messages::{ClientHelloOffer, Message, StoredAuthKey},
    transcript::Transcript,
};

pub(super) struct Offer<'a> {
    config: &'a Client,
    name: &'a ServerName,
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
    pub(super) early_auth: Option<&'a OwnIdentity>,
}

/// The name for the `server_name` extension, which cannot hold an address.
pub(super) fn sni<'a>(config: &Client, name: &'a ServerName) -> Option<&'a str> {
    name.dns().filter(|_| config.switches.sni)
}

impl<'a> Offer<'a> {
    pub(super) fn new(config: &'a Client, name: &'a ServerName) -> Result<Self, Error> {
        let mut fresh = [[0; 32]; 2];
        fill_random(fresh.as_flattened_mut())?;
        let session_id = if config.settings.middlebox_compatibility {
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
            random: fresh[0],
            session_id,
            key_shares,
            shortcut: Shortcut::new(config, name)?,
        })
    }

    /// After a HelloRetryRequest only a ticket for the chosen `hash` may stay.
    pub(super) fn narrow_for_retry(&mut self, hash: HashAlg) {
        if !matches!(&self.shortcut, Shortcut::Ticket(ticket, _) if ticket.hash() == hash) {
            self.shortcut = Shortcut::None;
        }
    }

    /// The ClientHello. A second one has the transcript `before` it, and may have a `cookie`.
    pub(super) fn encode(
        &self,
        before: Option<&Transcript>,
        cookie: Option<&[u8]>,
    ) -> Result<Message, Error> {
        let Client {
            settings,
            stored_server,
            ..
        } = self.config;
        let (ticket, stored_key) = match &self.shortcut {
            Shortcut::None => (None, None),
            Shortcut::Ticket(ticket, early) => (Some((ticket, early)), None),
            Shortcut::StoredKey(stored_key) => (None, Some(stored_key)),
        };
        let offer = ClientHelloOffer {
            random: &self.random,
            session_id: &self.session_id,
            cipher_suites: &settings.cipher_suites,
            server_name: sni(self.config, self.name),
            groups: &settings.groups,
            key_shares: &self.key_shares,
            schemes: &self.config.schemes,
            certificate_schemes: &self.config.accepted.certificate_schemes,
            alpn: &settings.alpn,
            wants_staples: self.config.switches.request_staples,
            cached_certificate: match stored_server {
                Some(StoredServer::Cached { hash, .. }) => Some(hash),
                _ => None,
            },
            cookie,
            extras: &self.config.extras,
            stored_auth_key: stored_key.map(|key| StoredAuthKey {
                key_fingerprint: key.fingerprint,
                ciphertext: &key.ciphertext,
            }),
            early_auth: stored_key.is_some_and(|key| key.early_auth.is_some()),
            wants_tickets: self.config.tickets.is_some(),
            psk: ticket.map(|(ticket, _)| {
                (
                    ticket.identity(),
                    ticket.obfuscated_age((settings.clock)()),
                    ticket.hash().output_len(),
                )
            }),
        };
        let mut hello = offer.encode()?;
        if let Some((ticket, early)) = ticket {
            let before = before
                .cloned()
                .unwrap_or_else(|| Transcript::new(ticket.hash()));
            hello.bind(ticket.hash().output_len(), |partial| {
                early.binder_key().verify_data(&before.hash_with(partial))
            });
        }
        Ok(hello)
    }
}

impl<'a> Shortcut<'a> {
    fn new(config: &'a Client, name: &ServerName) -> Result<Self, Error> {
        if let Some(StoredServer::PreDistributed {
            verified,
            fingerprint,
            ..
        }) = &config.stored_server
        {
            let (ciphertext, ss_s) = verified
                .key_for(name, (config.settings.clock)())?
                .encapsulate()?;
            let early_auth = config
                .identities
                .iter()
                .find(|own| own.kind() == KeyKind::Kem);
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
