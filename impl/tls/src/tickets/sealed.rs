//! Stateless tickets: the session, sealed under a key that lives only in one configuration.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use kemlab_crypto::{Aead, AeadKey, HashAlg, Prk, Registry, Secret, fill_random};
use kemlab_pki::{Certificate, ServerName};
use zeroize::Zeroizing;

use crate::{
    CipherSuite, Error, HandshakeInfo, Mode,
    codec::{Reader, Writer},
    key_schedule::ResumptionSecret,
    messages::{ClientHello, Message, NewSessionTicket},
};

const LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
/// How long a series of resumptions may rest on one full handshake (RFC 8446, section 4.6.1).
const AUTHENTICATION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// A client whose chain is longer gets no ticket, since the ticket must hold that chain.
const MAX_CHAIN_LEN: usize = 24 << 10;
const MAX_TICKETS_TRIED: usize = 4;
const SALT_LEN: usize = 16;

pub(crate) struct Ticketer {
    key: Prk,
    per_handshake: u8,
}

/// What a ticket holds. Times are seconds since 1970.
pub(crate) struct Session {
    cipher_suite: u16,
    pub(crate) psk: Box<Secret>,
    expires: u64,
    authenticated_until: u64,
    server_name: Vec<u8>,
    client_chain: Vec<Certificate>,
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs()
}

fn name_bytes(name: Option<&ServerName>) -> &[u8] {
    name.and_then(ServerName::dns)
        .unwrap_or_default()
        .as_bytes()
}

impl Ticketer {
    pub(crate) fn new(per_handshake: u8) -> Result<Self, Error> {
        let mut seed = Zeroizing::new([0; 32]);
        fill_random(seed.as_mut())?;
        Ok(Self {
            key: Prk::new(
                HashAlg::Sha256,
                &HashAlg::Sha256.extract(&[], seed.as_ref()),
            ),
            per_handshake,
        })
    }

    /// Each ticket has a key of its own, so that no count of tickets wears one out.
    fn key_for(&self, salt: &[u8]) -> Result<AeadKey, Error> {
        Ok(AeadKey::new(
            Aead::Aes256Gcm,
            self.key.expand(&[salt], 32).expose(),
        )?)
    }

    /// Sends the tickets for a complete handshake, which may itself have `resumed` a session.
    pub(crate) fn issue(
        &self,
        info: &HandshakeInfo,
        secret: &ResumptionSecret,
        resumed: Option<&Session>,
        registry: &Registry,
        now: SystemTime,
        mut send: impl FnMut(Message),
    ) -> Result<(), Error> {
        let chain = &info.peer_chain;
        let authenticated_until = resumed.map_or_else(
            || {
                let ends = chain
                    .iter()
                    .filter_map(|certificate| certificate.info_with(registry).ok())
                    .map(|info| info.not_after);
                seconds(ends.fold(now + AUTHENTICATION_LIFETIME, SystemTime::min))
            },
            |session| session.authenticated_until,
        );
        let expires = seconds(now + LIFETIME).min(authenticated_until);
        let lifetime_secs = expires.saturating_sub(seconds(now)) as u32;
        if lifetime_secs == 0
            || chain
                .iter()
                .map(|certificate| certificate.der().len())
                .sum::<usize>()
                > MAX_CHAIN_LEN
        {
            return Ok(());
        }
        for nonce in 0..self.per_handshake {
            let server_name = name_bytes(info.server_name.as_ref()).into();
            let session = Session {
                cipher_suite: info.cipher_suite.code_point(),
                psk: secret.psk(&[nonce]),
                expires,
                authenticated_until,
                server_name,
                client_chain: chain.clone(),
            };
            let mut fresh = [0; 4 + SALT_LEN];
            fill_random(&mut fresh)?;
            let [a, b, c, d, salt @ ..] = fresh;
            let mut ticket = session.encode_after(&salt)?;
            self.key_for(&salt)?
                .seal([0; Aead::NONCE_LEN], &[], &mut ticket, SALT_LEN)?;
            let age_add = u32::from_be_bytes([a, b, c, d]);
            send(
                NewSessionTicket {
                    lifetime_secs,
                    age_add,
                    nonce: &[nonce],
                    ticket: &ticket,
                    max_early_data: None,
                }
                .encode()?,
            );
        }
        Ok(())
    }

    /// The first of the client's tickets that is ours, alive, and for this `suite` and `name`.
    pub(crate) fn find(
        &self,
        hello: &ClientHello<'_>,
        suite: CipherSuite,
        name: Option<&ServerName>,
        now: SystemTime,
    ) -> Option<(usize, Session)> {
        let tickets = hello.tickets().filter(|_| hello.can_resume());
        tickets
            .take(MAX_TICKETS_TRIED)
            .enumerate()
            .find_map(|(index, ticket)| {
                let session = self.open(ticket)?;
                let fits = session.cipher_suite == suite.code_point()
                    && session.server_name == name_bytes(name);
                (fits && seconds(now) < session.expires).then_some((index, session))
            })
    }

    fn open(&self, ticket: &[u8]) -> Option<Session> {
        let (salt, sealed) = ticket.split_at_checked(SALT_LEN)?;
        let mut plain = Zeroizing::new(Vec::new());
        self.key_for(salt)
            .ok()?
            .open([0; Aead::NONCE_LEN], &[], sealed, &mut plain)
            .ok()?;
        Reader::new(&plain, "ticket").whole(Session::read).ok()
    }
}

impl Session {
    fn encode_after(&self, salt: &[u8]) -> Result<Vec<u8>, Error> {
        // All the room at once, since growing would leave a copy of the PSK behind.
        let chain_len: usize = self
            .client_chain
            .iter()
            .map(|certificate| 3 + certificate.der().len())
            .sum();
        Writer::run("ticket", 384 + chain_len, |w| {
            w.raw(salt);
            w.u16(self.cipher_suite);
            w.bytes::<1>(self.psk.expose());
            w.raw(&self.expires.to_be_bytes());
            w.raw(&self.authenticated_until.to_be_bytes());
            w.bytes::<1>(&self.server_name);
            w.nested::<3>(|w| {
                self.client_chain
                    .iter()
                    .for_each(|certificate| w.bytes::<3>(certificate.der()))
            });
        })
    }

    fn read(r: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self {
            cipher_suite: r.u16()?,
            psk: Secret::new(r.bytes::<1>()?)
                .map(Box::new)
                .ok_or(Error::Usage("a PSK is at most one hash long"))?,
            expires: u64::from_be_bytes(r.array()?),
            authenticated_until: u64::from_be_bytes(r.array()?),
            server_name: r.bytes::<1>()?.into(),
            client_chain: r.list::<3, _>(|r| r.bytes::<3>().map(Certificate::from_der))?,
        })
    }

    /// Fills in what the first handshake established.
    pub(crate) fn restore(&self, info: &mut HandshakeInfo, registry: &Registry) {
        info.mode = Mode::Tls13Resumed;
        info.peer_key = self
            .client_chain
            .first()
            .and_then(|leaf| leaf.info_with(registry).ok())
            .map(|leaf| leaf.algorithm);
        info.peer_chain.clone_from(&self.client_chain);
    }
}
