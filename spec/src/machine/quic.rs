//! Both roles over QUIC (RFC 9001). Its Initial, Handshake and 1-RTT levels are the epochs
//! [`Epoch::Plaintext`], [`Epoch::Handshake`] and [`Epoch::Application`], and it has no others.
//!
//! TLS 1.3 and server-only PDK fit as they are. No draft maps KEMTLS, and this mapping is kemlab's:
//!
//! ```text
//! C: ClientHello
//! S: ServerHello  {s hs: EncryptedExtensions, Certificate}
//! C: {c hs: KEMEncapsulation, Finished}  {c ap: request}
//! S: {s ap: Finished, response}
//! ```
//!
//! The messages and the key schedule are those over TCP, with `c ahs` and `s ahs` unused. `s ap`
//! covers the Finished that it protects, so the client computes that message for itself. A mutual
//! KEMTLS or PDK client needs a level for its Certificate, and so has no mapping.

use super::{Alert, Epoch, KeyKind, Message, Step, check_epoch, client, require, server};
use crate::handshake::Handshake;
use crate::schedule::Secret;
use crate::transcript::{self, Point, kind};
use crate::{Bytes, Mode, Role};
use alloc::vec;
use alloc::vec::Vec;

/// The level of what `sender` would send in `epoch` over TCP.
pub fn level(sender: Role, epoch: Epoch) -> Epoch {
    match (epoch, sender) {
        (Epoch::AuthenticatedHandshake, Role::Client) => Epoch::Handshake,
        (Epoch::AuthenticatedHandshake, Role::Server) => Epoch::Application,
        _ => epoch,
    }
}

/// Whether both ends take the server's Finished into the transcript as soon as the client's is there.
pub fn foresees_finished(mode: Mode) -> bool {
    mode == Mode::Kemtls
}

/// As [`Handshake::secret`], which over QUIC need not wait for a Finished that is foreseen.
pub fn secret(handshake: &Handshake, secret: Secret) -> Option<Bytes> {
    let has = |point| handshake.hash_through(point).is_some();
    let mut ahead = handshake.clone();
    if foresees_finished(handshake.mode)
        && has(Point::ClientFinished)
        && !has(Point::ServerFinished)
    {
        let verify_data = handshake.finished(Role::Server)?;
        ahead
            .messages
            .push(transcript::message(kind::FINISHED, &verify_data));
    }
    ahead.secret(secret)
}

fn carried<S>(sender: Role, step: Step<S>) -> Step<S> {
    let mut send = Vec::new();
    for i in 0..step.send.len() {
        send.push((level(sender, step.send[i].0), step.send[i].1));
    }
    Step { send, ..step }
}

/// QUIC updates its keys without a message (RFC 9001 §6).
fn check_message(message: Message) -> Result<(), Alert> {
    require(
        !matches!(message, Message::KeyUpdate { .. }),
        Alert::UnexpectedMessage,
    )
}

/// The first flight. The client leaves a KEM key of its own unused, and cannot hold back its data.
pub fn client_start(config: client::Config) -> Step<client::State> {
    let key = if config.key == Some(KeyKind::Kem) {
        None
    } else {
        config.key
    };
    client::start(client::Config {
        key,
        waits: false,
        ..config
    })
}

/// The client takes one message from the server.
pub fn client_step(
    state: client::State,
    epoch: Epoch,
    message: Message,
) -> Result<Step<client::State>, Alert> {
    check_epoch(level(Role::Server, state.read_epoch()), epoch)?;
    check_message(message)?;
    // Packets come in any order, so data can overtake a Finished at its own level.
    if epoch == Epoch::Application && message == Message::ApplicationData {
        return Ok(Step {
            state,
            send: vec![],
            deliver: true,
        });
    }
    let step = client::step(state, state.read_epoch(), message)?;
    require(
        step.state.mode == Mode::Tls13 || !step.state.mutual,
        Alert::HandshakeFailure,
    )?;
    Ok(carried(Role::Client, step))
}

/// The server takes one message from the client.
pub fn server_step(
    state: server::State,
    epoch: Epoch,
    message: Message,
) -> Result<Step<server::State>, Alert> {
    check_epoch(level(Role::Client, state.read_epoch()), epoch)?;
    check_message(message)?;
    if let Message::ClientHello(hello) = message {
        require(!hello.early_auth, Alert::IllegalParameter)?;
        let is_mutual_kem = state.config.key == KeyKind::Kem && state.config.wants_certificate;
        require(!is_mutual_kem, Alert::HandshakeFailure)?;
    }
    let step = server::step(state, state.read_epoch(), message)?;
    Ok(carried(Role::Server, step))
}
