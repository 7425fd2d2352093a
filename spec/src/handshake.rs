//! Every secret of one handshake, from its messages and its KEM secrets.
//!
//! ```
//! use kemlab_spec::{Mode, handshake::Handshake, hash::Hash, schedule::Secret, transcript};
//!
//! let mut handshake = Handshake::new(Hash::Sha256, Mode::Kemtls);
//! handshake.ss_e = Some(vec![7; 32]);
//! handshake.messages.push(transcript::message(1, b"a ClientHello"));
//! assert_eq!(handshake.secret(Secret::ClientHandshake), None);
//! handshake.messages.push(transcript::message(2, b"a ServerHello"));
//! assert!(handshake.secret(Secret::ClientHandshake).is_some());
//! ```

use crate::hash::Hash;
use crate::schedule::{self, Operations, PskKind, Secret, Stages};
use crate::transcript::{Point, position, transcript_hash};
use crate::{Bytes, Mode, Role};
use alloc::vec::Vec;

/// A handshake, whole or under way. An absent input is the 0-value (§7.1), so set each input
/// before asking for a secret of its stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handshake {
    /// The cipher suite's hash.
    pub hash: Hash,
    /// The mode that the peers settled on: [`Mode::Kemtls`] after a PDK fall-back.
    pub mode: Mode,
    /// TLS 1.3's pre-shared key, if the server accepted one.
    pub psk: Option<Bytes>,
    /// The ephemeral KEM's secret.
    pub ss_e: Option<Bytes>,
    /// The secret encapsulated to the server's certified key.
    pub ss_s: Option<Bytes>,
    /// The secret encapsulated to the client's certified key.
    pub ss_c: Option<Bytes>,
    /// Both peers' messages in order. PDK's early Certificate stands after the ClientHello if the
    /// server accepted it, and nowhere if not.
    pub messages: Vec<Bytes>,
}

impl Handshake {
    /// A handshake before its first message.
    pub fn new(hash: Hash, mode: Mode) -> Self {
        Handshake {
            hash,
            mode,
            psk: None,
            ss_e: None,
            ss_s: None,
            ss_c: None,
            messages: Vec::new(),
        }
    }

    /// The extracted secrets (§7.1).
    pub fn stages(&self) -> Stages<Bytes> {
        let ss_e = self.ss_e.clone().unwrap_or(self.hash.zero());
        let ss_s = self.ss_s.clone().unwrap_or(self.hash.zero());
        match self.mode {
            Mode::Tls13 => schedule::tls13(&self.hash, self.psk.as_ref(), &ss_e),
            Mode::Kemtls => schedule::kemtls(&self.hash, &ss_e, &ss_s, self.ss_c.as_ref()),
            Mode::Pdk => schedule::pdk(&self.hash, &ss_e, &ss_s, self.ss_c.as_ref()),
        }
    }

    /// The hash of the transcript through `point` (§4.4.1).
    pub fn hash_through(&self, point: Point) -> Option<Bytes> {
        let last = position(self.mode, &self.messages, point)?;
        Some(transcript_hash(self.hash, &self.messages[..last + 1]))
    }

    /// A secret (§7.1), if the mode has it and the transcript has come far enough.
    pub fn secret(&self, secret: Secret) -> Option<Bytes> {
        let covered = self.hash_through(schedule::covers(self.mode, secret)?)?;
        schedule::derive(&self.hash, &self.stages(), secret, &covered)
    }

    /// The `verify_data` that `sender` owes (§4.4.4): over the messages before its Finished, or over
    /// all of them if it has yet to send one. `None` before the ServerHello.
    pub fn finished(&self, sender: Role) -> Option<Bytes> {
        let point = match sender {
            Role::Client => Point::ClientFinished,
            Role::Server => Point::ServerFinished,
        };
        let end = position(self.mode, &self.messages, point).unwrap_or(self.messages.len());
        let before = transcript_hash(self.hash, &self.messages[..end]);
        let hellos = self.hash_through(Point::ServerHello)?;
        Some(schedule::finished(
            &self.hash,
            &self.stages(),
            sender,
            &hellos,
            &before,
        ))
    }

    /// The binder of `psk` for the latest ClientHello, whose last `binders_length` bytes are the
    /// list of binders with its length prefix (§4.2.11.2).
    pub fn binder(&self, kind: PskKind, binders_length: usize) -> Option<Bytes> {
        let end = position(self.mode, &self.messages, Point::ServerHello);
        let last = end.unwrap_or(self.messages.len()).checked_sub(1)?;
        let kept = self.messages[last].len().checked_sub(binders_length)?;
        let mut truncated = self.messages[..last].to_vec();
        truncated.push(self.messages[last][..kept].to_vec());
        let covered = transcript_hash(self.hash, &truncated);
        Some(schedule::binder(
            &self.hash,
            self.psk.as_ref()?,
            kind,
            &covered,
        ))
    }
}
