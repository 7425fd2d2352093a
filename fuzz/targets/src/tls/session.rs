//! A connection under test, an honest peer, and the steps that an input takes between the two.

use kemlab_spec::{
    transcript::{self, kind},
    vector,
};
use kemlab_tls::{MessageType, Mode, Side};

use super::{
    end::{DATA, End},
    setup::Setup,
};
use crate::assert_printable;

/// A step is one of these bytes and its argument.
pub(super) mod step {
    /// Delivers the peer's next message.
    pub(crate) const FORWARD: u8 = 0;
    /// Delivers it changed: at a two-byte offset in its body, so many bytes give way to the rest.
    pub(crate) const SPLICE: u8 = 1;
    /// Delivers a type and a body in its place; with neither, nothing.
    pub(crate) const REPLACE: u8 = 2;
    /// Delivers a valid Finished in its place; with an argument, a valid CertificateVerify.
    pub(crate) const FORGE: u8 = 3;
    /// Delivers a record under the present key, which holds the argument as its inner plaintext.
    pub(crate) const RECORD: u8 = 4;
    /// Delivers the argument as it is.
    pub(crate) const RAW: u8 = 5;
    /// Makes the call that the argument selects, as an application would.
    pub(crate) const CALL: u8 = 6;
    pub(super) const COUNT: u8 = 7;
}

pub(super) struct Session {
    pub(super) tested: End,
    peer: End,
    has_forged: bool,
}

/// Moves the next message of `from`, which `change` may alter. Says whether there was one.
fn pass(from: &mut End, to: &mut End, change: impl FnOnce(Vec<u8>) -> Vec<u8>) -> bool {
    let Some((message, is_early)) = from.next_sent() else {
        return false;
    };
    if is_early && !to.reads_early_records() {
        to.receive(&[&[DATA, 3, 3][..], &vector(2, &message)].concat());
    } else {
        to.receive_message(&change(message));
    }
    true
}

fn splice(message: &[u8], argument: &[u8]) -> Vec<u8> {
    let mut body = message[4..].to_vec();
    if let [high, low, count, bytes @ ..] = argument {
        let start = usize::from(u16::from_be_bytes([*high, *low])) % (body.len() + 1);
        let end = body.len().min(start + usize::from(*count));
        body.splice(start..end, bytes.iter().copied());
    }
    transcript::message(message[0], &body)
}

impl Session {
    pub(super) fn new(choice: u8, side: Side) -> Self {
        let [tested, peer] = Setup::chosen_by(choice).ends(side);
        let mut session = Self {
            tested,
            peer,
            has_forged: false,
        };
        session.answer();
        session
    }

    /// Gives the peer what the tested side has sent.
    fn answer(&mut self) {
        while pass(&mut self.tested, &mut self.peer, |message| message) {}
    }

    pub(super) fn take(&mut self, step: u8, argument: &[u8]) {
        let Self { tested, peer, .. } = self;
        match step % step::COUNT {
            step::FORWARD => _ = pass(peer, tested, |message| message),
            step::SPLICE => _ = pass(peer, tested, |message| splice(&message, argument)),
            step::REPLACE => {
                peer.next_sent();
                if let [kind, body @ ..] = argument {
                    tested.receive_message(&transcript::message(*kind, body));
                }
            }
            step::FORGE => {
                let wanted = match argument {
                    [] => MessageType::FINISHED,
                    _ => MessageType::CERTIFICATE_VERIFY,
                };
                peer.next_sent();
                tested.receive_message(&tested.forge(wanted, peer).unwrap_or_default());
                self.has_forged = true;
            }
            step::RECORD => {
                let record = tested.seal(argument);
                tested.receive(&record);
            }
            step::RAW => tested.receive(argument),
            _ => self.call(argument),
        }
        self.answer();
    }

    fn call(&mut self, argument: &[u8]) {
        let connection = &mut self.tested.connection;
        match argument.split_first() {
            Some((0, _)) => connection.close(),
            Some((1, _)) => _ = connection.receive_eof(),
            Some((2, _)) => _ = connection.update_keys(),
            Some((3, label)) => _ = connection.export_keying_material(label, label, &mut [0; 40]),
            _ => {
                let can_send = connection.can_send();
                assert_eq!(connection.send(argument).is_ok(), can_send);
            }
        }
    }

    /// Delivers the rest of the peer's messages. Says whether the connection is then in good order.
    pub(super) fn finish(&mut self) -> bool {
        while pass(&mut self.peer, &mut self.tested, |message| message) {
            self.answer();
        }
        let connection = &self.tested.connection;
        let Some(info) = connection.info().filter(|_| !connection.is_handshaking()) else {
            return false;
        };
        assert_printable(info);
        if !self.has_forged {
            let (mut sent, received) = (self.peer.messages(true), self.tested.messages(false));
            if self.peer.sent_early_certificate() && info.mode != Mode::KemtlsPdk {
                sent.remove(1);
            }
            let len = 1 + received
                .iter()
                .position(|m| m[0] == kind::FINISHED)
                .unwrap();
            assert_eq!(
                received[..len],
                sent[..len],
                "a changed handshake is complete"
            );
        }
        connection.error().is_none()
    }
}
