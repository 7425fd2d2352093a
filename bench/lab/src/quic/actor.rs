//! A handshake for quinn that plays a [`Script`]: zeros of each message's length, under keys that
//! protect nothing. A sample then costs no signature, and a results folder needs no keys.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use bytes::BytesMut;
use kemlab_crypto::Aead;
use kemlab_link::Side;
use quinn_proto::crypto::{
    ClientConfig, CryptoError, ExportKeyingMaterialError, HeaderKey, KeyPair, Keys, PacketKey,
    ServerConfig, Session, UnsupportedVersion,
};
use quinn_proto::transport_parameters::TransportParameters;
use quinn_proto::{ConnectError, ConnectionId, TransportError};

use super::{Message, Script, meter};

/// One performance, which both ends share.
pub(super) struct Play {
    script: Script,
    /// Each side's, which the script's lengths count.
    parameters: [OnceLock<TransportParameters>; 2],
}

impl Play {
    pub(super) fn new(script: Script) -> Arc<Self> {
        Arc::new(Self {
            script,
            parameters: Default::default(),
        })
    }

    fn actor(self: Arc<Self>, side: Side, parameters: &TransportParameters) -> Box<dyn Session> {
        self.parameters[side as usize].get_or_init(|| *parameters);
        Box::new(Actor {
            play: self,
            side,
            next: 0,
            held: 0,
            level: 0,
        })
    }
}

impl ClientConfig for Play {
    fn start_session(
        self: Arc<Self>,
        _: u32,
        _: &str,
        parameters: &TransportParameters,
    ) -> Result<Box<dyn Session>, ConnectError> {
        Ok(self.actor(Side::Client, parameters))
    }
}

impl ServerConfig for Play {
    fn initial_keys(&self, _: u32, _: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        Ok(keys())
    }

    fn retry_tag(&self, _: u32, _: &ConnectionId, _: &[u8]) -> [u8; 16] {
        [0; 16]
    }

    fn start_session(
        self: Arc<Self>,
        _: u32,
        parameters: &TransportParameters,
    ) -> Box<dyn Session> {
        self.actor(Side::Server, parameters)
    }
}

struct Actor {
    play: Arc<Play>,
    side: Side,
    /// The first message that it has neither sent nor read.
    next: usize,
    /// Bytes that do not yet make a message.
    held: usize,
    /// The last that quinn has keys for.
    level: usize,
}

impl Actor {
    /// Moves past the next message, if it `is_due`.
    fn pass(&mut self, is_due: impl Fn(&Self, &Message) -> bool) -> Option<usize> {
        let message = *self
            .play
            .script
            .messages
            .get(self.next)
            .filter(|it| is_due(self, it))?;
        self.next += 1;
        meter::note(message);
        Some(message.bytes)
    }

    fn next_level(&self) -> usize {
        self.play.script.level(self.next)
    }
}

impl Session for Actor {
    fn read_handshake(&mut self, bytes: &[u8]) -> Result<bool, TransportError> {
        self.held += bytes.len();
        while let Some(len) = self.pass(|this, it| it.from != this.side && it.bytes <= this.held) {
            self.held -= len;
        }
        Ok(false)
    }

    fn write_handshake(&mut self, out: &mut Vec<u8>) -> Option<Keys> {
        while let Some(len) =
            self.pass(|this, it| it.from == this.side && this.next_level() == this.level)
        {
            out.resize(out.len() + len, 0);
        }
        (self.next_level() > self.level).then(|| {
            self.level += 1;
            keys()
        })
    }

    fn is_handshaking(&self) -> bool {
        self.level < 2
    }

    fn transport_parameters(&self) -> Result<Option<TransportParameters>, TransportError> {
        Ok(self.play.parameters[self.side.peer() as usize]
            .get()
            .copied())
    }

    fn initial_keys(&self, _: &ConnectionId, _: quinn_proto::Side) -> Keys {
        keys()
    }

    fn next_1rtt_keys(&mut self) -> Option<KeyPair<Box<dyn PacketKey>>> {
        Some(keys().packet)
    }

    fn is_valid_retry(&self, _: &ConnectionId, _: &[u8], _: &[u8]) -> bool {
        true
    }

    fn handshake_data(&self) -> Option<Box<dyn Any>> {
        None
    }

    fn peer_identity(&self) -> Option<Box<dyn Any>> {
        None
    }

    fn early_crypto(&self) -> Option<(Box<dyn HeaderKey>, Box<dyn PacketKey>)> {
        None
    }

    fn early_data_accepted(&self) -> Option<bool> {
        None
    }

    fn export_keying_material(
        &self,
        _: &mut [u8],
        _: &[u8],
        _: &[u8],
    ) -> Result<(), ExportKeyingMaterialError> {
        Err(ExportKeyingMaterialError)
    }
}

/// It takes the room of a real key's tag, and changes no byte.
struct NoKey;

fn keys() -> Keys {
    Keys {
        header: KeyPair {
            local: Box::new(NoKey),
            remote: Box::new(NoKey),
        },
        packet: KeyPair {
            local: Box::new(NoKey),
            remote: Box::new(NoKey),
        },
    }
}

impl PacketKey for NoKey {
    fn encrypt(&self, _: u64, _: &mut [u8], _: usize) {}

    fn decrypt(&self, _: u64, _: &[u8], payload: &mut BytesMut) -> Result<(), CryptoError> {
        payload.truncate(
            payload
                .len()
                .checked_sub(Aead::TAG_LEN)
                .ok_or(CryptoError)?,
        );
        Ok(())
    }

    fn tag_len(&self) -> usize {
        Aead::TAG_LEN
    }

    fn confidentiality_limit(&self) -> u64 {
        u64::MAX
    }

    fn integrity_limit(&self) -> u64 {
        u64::MAX
    }
}

impl HeaderKey for NoKey {
    fn decrypt(&self, _: usize, _: &mut [u8]) {}

    fn encrypt(&self, _: usize, _: &mut [u8]) {}

    fn sample_size(&self) -> usize {
        Aead::TAG_LEN
    }
}
