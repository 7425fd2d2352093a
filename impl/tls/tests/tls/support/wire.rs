//! Records opened and sealed by the spec, so that a test can read and change what is under them.

use kemlab_spec::{
    concat,
    machine::Epoch,
    record::{self, TrafficKeys},
    schedule, vector,
};
use kemlab_tls::{CipherSuite, Side, crypto};

use super::{Pair, logged::spec_hash, setup::Setup};

pub(crate) const CHANGE_CIPHER_SPEC: u8 = 20;
pub(crate) const ALERT: u8 = 21;
pub(crate) const HANDSHAKE: u8 = 22;
pub(crate) const DATA: u8 = 23;
pub(crate) const KEY_UPDATE: u8 = 24;

struct Cipher(crypto::Aead);

impl record::Aead for Cipher {
    fn tag_length(&self) -> usize {
        crypto::Aead::TAG_LEN
    }

    fn seal(&self, key: &[u8], nonce: &[u8], aad: &[u8], plaintext: &[u8]) -> Vec<u8> {
        let mut sealed = plaintext.to_vec();
        crypto::AeadKey::new(self.0, key)
            .unwrap()
            .seal(nonce.try_into().unwrap(), aad, &mut sealed, 0)
            .unwrap();
        sealed
    }

    fn open(&self, key: &[u8], nonce: &[u8], aad: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        let mut opened = Vec::new();
        crypto::AeadKey::new(self.0, key)
            .unwrap()
            .open(nonce.try_into().unwrap(), aad, sealed, &mut opened)
            .ok()?;
        Some(opened)
    }
}

/// One direction under one traffic secret.
pub(crate) struct Direction {
    suite: CipherSuite,
    secret: Vec<u8>,
    keys: TrafficKeys,
    sequence: u64,
}

impl Direction {
    pub(crate) fn new(suite: CipherSuite, secret: Vec<u8>) -> Self {
        let keys = record::traffic_keys(spec_hash(suite), &secret, suite.aead().key_len());
        Self {
            suite,
            secret,
            keys,
            sequence: 0,
        }
    }

    pub(crate) fn update(&mut self) {
        *self = Self::new(
            self.suite,
            schedule::update(&spec_hash(self.suite), &self.secret),
        );
    }

    pub(crate) fn seal(&mut self, kind: u8, content: &[u8]) -> Vec<u8> {
        self.seal_inner(&concat(content, &[kind]))
    }

    /// Seals any `TLSInnerPlaintext`, even one that the spec would refuse to make.
    pub(crate) fn seal_inner(&mut self, inner: &[u8]) -> Vec<u8> {
        self.seal_as([3, 3], inner)
    }

    pub(crate) fn seal_as(&mut self, [major, minor]: [u8; 2], inner: &[u8]) -> Vec<u8> {
        let header = concat(
            &[DATA, major, minor],
            &(inner.len() as u16 + 16).to_be_bytes(),
        );
        let nonce = record::nonce(&self.keys.iv, self.sequence);
        self.sequence += 1;
        concat(
            &header,
            &record::Aead::seal(
                &Cipher(self.suite.aead()),
                &self.keys.key,
                &nonce,
                &header,
                inner,
            ),
        )
    }

    pub(crate) fn open(&mut self, sealed: &[u8]) -> Option<(u8, Vec<u8>)> {
        let opened = record::open(
            &Cipher(self.suite.aead()),
            &self.keys,
            self.sequence,
            sealed,
        )?;
        self.sequence += 1;
        Some(opened)
    }
}

pub(crate) fn plain(kind: u8, content: &[u8]) -> Vec<u8> {
    concat(&[kind, 3, 3], &vector(2, content))
}

pub(crate) fn records(mut bytes: &[u8]) -> Vec<&[u8]> {
    let next =
        || bytes.split_off(..5 + usize::from(u16::from_be_bytes([*bytes.get(3)?, bytes[4]])));
    std::iter::from_fn(next).collect()
}

/// A whole handshake message, or the content of another record.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) epoch: Epoch,
    pub(crate) kind: u8,
    pub(crate) content: Vec<u8>,
}

const EPOCHS: [Epoch; 4] = [
    Epoch::EarlyHandshake,
    Epoch::Handshake,
    Epoch::AuthenticatedHandshake,
    Epoch::Application,
];

/// Follows one sender through its epochs.
pub(crate) struct Opener {
    suite: CipherSuite,
    current: Option<(Epoch, Direction)>,
    fragments: Vec<u8>,
}

impl Opener {
    pub(crate) fn new(suite: CipherSuite) -> Self {
        Self {
            suite,
            current: None,
            fragments: Vec::new(),
        }
    }

    /// The items that `sealed` completes. It must open under the present epoch or a later one.
    pub(crate) fn open(
        &mut self,
        sealed: &[u8],
        secret: impl Fn(Epoch) -> Option<Vec<u8>>,
    ) -> Vec<Item> {
        let (epoch, (kind, content)) = match sealed[0] {
            DATA => self.decrypt(sealed, secret).expect("no key opens a record"),
            kind => (Epoch::Plaintext, (kind, sealed[5..].to_vec())),
        };
        if kind != HANDSHAKE {
            return vec![Item {
                epoch,
                kind,
                content,
            }];
        }
        self.fragments.extend(content);
        let mut items = Vec::new();
        while let [message_type, a, b, c, ref body @ ..] = self.fragments[..]
            && let len = u32::from_be_bytes([0, a, b, c]) as usize
            && body.len() >= len
        {
            items.push(Item {
                epoch,
                kind,
                content: self.fragments.drain(..4 + len).collect(),
            });
            if message_type == KEY_UPDATE {
                self.current.as_mut().unwrap().1.update();
            }
        }
        items
    }

    fn decrypt(
        &mut self,
        sealed: &[u8],
        secret: impl Fn(Epoch) -> Option<Vec<u8>>,
    ) -> Option<(Epoch, (u8, Vec<u8>))> {
        let mut reached = 0;
        if let Some((epoch, direction)) = &mut self.current {
            if let Some(opened) = direction.open(sealed) {
                return Some((*epoch, opened));
            }
            reached = *epoch as usize;
        }
        EPOCHS[reached..].iter().find_map(|&epoch| {
            let mut direction = Direction::new(self.suite, secret(epoch)?);
            let opened = direction.open(sealed)?;
            self.current = Some((epoch, direction));
            Some((epoch, opened))
        })
    }
}

/// Seals items for one receiver.
pub(crate) struct Sealer {
    suite: CipherSuite,
    directions: [Option<Direction>; 5],
}

impl Sealer {
    pub(crate) fn new(suite: CipherSuite) -> Self {
        Self {
            suite,
            directions: Default::default(),
        }
    }

    pub(crate) fn seal(&mut self, item: &Item, secret: impl FnOnce(Epoch) -> Vec<u8>) -> Vec<u8> {
        let chunks = item.content.chunks(1 << 14);
        if item.epoch == Epoch::Plaintext {
            return chunks.flat_map(|chunk| plain(item.kind, chunk)).collect();
        }
        let direction = self.directions[item.epoch as usize]
            .get_or_insert_with(|| Direction::new(self.suite, secret(item.epoch)));
        let sealed = chunks
            .flat_map(|chunk| direction.seal(item.kind, chunk))
            .collect();
        if item.kind == HANDSHAKE && item.content[0] == KEY_UPDATE {
            direction.update();
        }
        sealed
    }
}

/// Runs a connection in which `change` may alter each message before it is encrypted. Each side sends
/// data as soon as it can, and at the end each side's input ends.
pub(crate) fn run_changed(setup: &Setup, mut change: impl FnMut(Side, &mut Vec<u8>)) -> Pair {
    let (mut pair, suite) = (setup.pair(), setup.scenario.suite);
    let mut ends = [Side::Client, Side::Server]
        .map(|side| (side, Opener::new(suite), Sealer::new(suite), false));
    // Mutual KEMTLS after a retry has eight flights.
    for turn in 0..10 {
        let (side, opener, sealer, has_sent) = &mut ends[turn % 2];
        let (sender, receiver, log) = match side {
            Side::Client => (&mut pair.client, &mut pair.server, &setup.client_log),
            Side::Server => (&mut pair.server, &mut pair.client, &setup.server_log),
        };
        if sender.can_send() && !std::mem::replace(has_sent, true) {
            sender.send(b"data").unwrap();
        }
        for sealed in records(&sender.take_outgoing()) {
            for mut item in opener.open(sealed, |epoch| log.traffic_secret(*side, epoch)) {
                if item.kind == HANDSHAKE && item.epoch != Epoch::Application {
                    change(*side, &mut item.content);
                }
                _ = receiver.receive(
                    &sealer.seal(&item, |epoch| log.traffic_secret(*side, epoch).unwrap()),
                );
            }
        }
    }
    _ = (pair.client.receive_eof(), pair.server.receive_eof());
    pair
}
