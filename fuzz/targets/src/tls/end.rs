//! A connection whose keys are known, so that any bytes can be put under its encryption.

use std::sync::Arc;

use kemlab_spec::{
    Mode, Role,
    handshake::Handshake,
    hash::{self, Hash},
    record, schedule,
    transcript::{self, kind},
    vector,
};
use kemlab_tls::{
    CipherSuite, Connection, KemSecret, MessageType, Side,
    crypto::{Aead, AeadKey},
    pki::Identity,
};

use super::log::Log;
use crate::assert_printable;

pub(super) const ALERT: u8 = 21;
pub(super) const HANDSHAKE: u8 = 22;
pub(super) const DATA: u8 = 23;
pub(super) const KEY_UPDATE: u8 = 24;

pub(super) struct End {
    pub(super) connection: Connection,
    suite: CipherSuite,
    side: Side,
    log: Arc<Log>,
    identity: Identity,
    key: Option<ReadKey>,
    /// How many of the log's secrets and messages `key` has followed.
    followed: (usize, usize),
    /// How many of the log's messages [`Self::next_sent`] has passed.
    passed: usize,
}

struct ReadKey {
    secret: Vec<u8>,
    aead: AeadKey,
    iv: Vec<u8>,
    sequence: u64,
}

impl End {
    pub(super) fn new(
        connection: Connection,
        side: Side,
        suite: CipherSuite,
        log: Arc<Log>,
        identity: Identity,
    ) -> Self {
        Self {
            connection,
            side,
            suite,
            log,
            identity,
            key: None,
            followed: (0, 0),
            passed: 0,
        }
    }

    fn hash(&self) -> Hash {
        match self.suite {
            CipherSuite::Aes256GcmSha384 => Hash::Sha384,
            _ => Hash::Sha256,
        }
    }

    /// The messages that the connection has sent, or else those that it has received.
    pub(super) fn messages(&self, sent: bool) -> Vec<Vec<u8>> {
        let entries = self.log.entries();
        let all = entries.messages.iter();
        let wanted = all.filter(|message| (message.0 == self.side) == sent);
        wanted.map(|message| message.1.clone()).collect()
    }

    /// The next message that the connection has sent, and whether it is PDK's early Certificate.
    pub(super) fn next_sent(&mut self) -> Option<(Vec<u8>, bool)> {
        let entries = self.log.entries();
        let mut rest = entries.messages.iter().enumerate().skip(self.passed);
        let (at, (_, message)) = rest.find(|(_, message)| message.0 == self.side)?;
        self.passed = at + 1;
        Some((message.clone(), at == 1 && message[0] == kind::CERTIFICATE))
    }

    pub(super) fn sent_early_certificate(&self) -> bool {
        let entries = self.log.entries();
        let second = entries.messages.get(1);
        second.is_some_and(|(sender, m)| *sender == self.side && m[0] == kind::CERTIFICATE)
    }

    pub(super) fn reads_early_records(&self) -> bool {
        let entries = self.log.entries();
        entries
            .secrets_of(self.side.peer())
            .any(|(label, _)| label.contains("EARLY"))
    }

    /// Gives the connection `bytes` as they are, and checks what must hold after any input.
    pub(super) fn receive(&mut self, bytes: &[u8]) {
        let earlier = self.connection.error().cloned();
        let outcome = self.connection.receive(bytes);
        assert_eq!(outcome.as_ref().err(), self.connection.error());
        assert!(earlier.is_none() || earlier.as_ref() == self.connection.error());
        if let (None, Err(error)) = (earlier, outcome) {
            assert_ne!(
                error.alert(),
                Some(kemlab_tls::Alert::INTERNAL_ERROR),
                "{error}"
            );
            assert_printable(error);
        }
        assert!(!self.connection.is_handshaking() || self.connection.received().is_empty());
        self.follow_keys();
    }

    fn follow_keys(&mut self) {
        let (hash, aead, entries) = (self.hash(), self.suite.aead(), self.log.entries());
        let key = |secret: Vec<u8>| {
            let keys = record::traffic_keys(hash, &secret, aead.key_len());
            ReadKey {
                aead: AeadKey::new(aead, &keys.key).unwrap(),
                iv: keys.iv,
                sequence: 0,
                secret,
            }
        };
        let read_secrets = || entries.secrets_of(self.side.peer());
        if let Some((_, secret)) = read_secrets().skip(self.followed.0).last() {
            self.key = Some(key(secret.clone()));
        }
        for (sender, message) in &entries.messages[self.followed.1..] {
            if *sender != self.side && message[0] == KEY_UPDATE {
                let old = self.key.take();
                self.key = old.map(|old| key(schedule::update(&hash, &old.secret)));
            }
        }
        self.followed = (read_secrets().count(), entries.messages.len());
    }

    /// The record that the connection will open to `inner`: content, its type, and any padding.
    pub(super) fn seal(&mut self, inner: &[u8]) -> Vec<u8> {
        let inner = &inner[..inner.len().min(usize::from(u16::MAX) - Aead::TAG_LEN)];
        let Some(key) = &mut self.key else {
            let (&kind, content) = inner.split_last().unwrap_or((&HANDSHAKE, &[]));
            return [&[kind, 3, 3][..], &vector(2, content)].concat();
        };
        let [high, low] = ((inner.len() + Aead::TAG_LEN) as u16).to_be_bytes();
        let header = [DATA, 3, 3, high, low];
        let mut sealed = [&header, inner].concat();
        let nonce = record::nonce(&key.iv, key.sequence).try_into().unwrap();
        key.aead
            .seal(nonce, &header, &mut sealed, header.len())
            .unwrap();
        key.sequence += 1;
        sealed
    }

    pub(super) fn receive_message(&mut self, message: &[u8]) {
        for fragment in message.chunks(1 << 14) {
            let record = self.seal(&[fragment, &[HANDSHAKE]].concat());
            self.receive(&record);
        }
    }

    /// The CertificateVerify or Finished that this connection would accept from `peer` now, whatever
    /// it has been sent so far.
    pub(super) fn forge(&self, wanted: MessageType, peer: &Self) -> Option<Vec<u8>> {
        let (hash, entries) = (self.hash(), self.log.entries());
        let sender = match peer.side {
            Side::Client => Role::Client,
            Side::Server => Role::Server,
        };
        let kem_secret = |which| entries.kem_secret(which);
        let (label, secret) = entries.secrets_of(self.side.peer()).last()?;
        let ss_s = kem_secret(KemSecret::Certified(Side::Server));
        let mode = match ss_s {
            None => Mode::Tls13,
            Some(_) if label.contains("AUTHENTICATED") => Mode::Kemtls,
            Some(_) => Mode::Pdk,
        };
        let mut messages: Vec<_> = entries.messages.iter().map(|m| m.1.clone()).collect();
        if mode != Mode::Pdk && messages.get(1)?[0] == kind::CERTIFICATE {
            messages.remove(1);
        }
        let covered = transcript::transcript_hash(hash, &messages);

        if wanted == MessageType::CERTIFICATE_VERIFY {
            let scheme = peer.identity.algorithm().schemes().next()?;
            let content = transcript::signed_content(sender, &covered);
            let signature = peer.identity.key().sign(scheme, &content).ok()?;
            let body = [&scheme.to_be_bytes()[..], &vector(2, &signature)].concat();
            return Some(transcript::message(kind::CERTIFICATE_VERIFY, &body));
        }
        let verify_data = if mode == Mode::Tls13 {
            // From the traffic secret, since no hook shows a ticket's PSK.
            let key = hash::hkdf_expand_label(hash, secret, b"finished", b"", covered.len());
            hash::hmac(hash, &key, &covered)
        } else {
            let handshake = Handshake {
                ss_e: kem_secret(KemSecret::Ephemeral),
                ss_s,
                ss_c: kem_secret(KemSecret::Certified(Side::Client)),
                messages,
                ..Handshake::new(hash, mode)
            };
            handshake.finished(sender)?
        };
        Some(transcript::message(kind::FINISHED, &verify_data))
    }
}
