//! Handshakes over QUIC: the stack sends what the spec does at each level, under the spec's secrets.

use kemlab_spec::{
    Role,
    machine::{self, Epoch, KeyKind, Message, Offer, client, quic, server},
    transcript::kind,
};
use kemlab_tls::{
    Mode, Side,
    crypto::Secret,
    quic::{Event, Handshake, Level, LevelSecret},
};
use proptest::prelude::*;

use super::{scenario, seeded};
use crate::support::setup::{HYBRID, SMALL, Scenario, Setup, name};

/// A message's sender, level and type.
type Sent = (Side, Epoch, u8);

fn epoch(level: Level) -> Epoch {
    match level {
        Level::Initial => Epoch::Plaintext,
        Level::Handshake => Epoch::Handshake,
        Level::Application => Epoch::Application,
    }
}

fn kind_of(message: Message) -> u8 {
    match message {
        Message::ClientHello(_) => kind::CLIENT_HELLO,
        Message::HelloRetryRequest | Message::ServerHello(_) => kind::SERVER_HELLO,
        Message::EncryptedExtensions { .. } => kind::ENCRYPTED_EXTENSIONS,
        Message::CertificateRequest => kind::CERTIFICATE_REQUEST,
        Message::Certificate(_) => kind::CERTIFICATE,
        Message::CertificateVerify { .. } => kind::CERTIFICATE_VERIFY,
        Message::KemEncapsulation => kind::KEM_ENCAPSULATION,
        Message::Finished { .. } => kind::FINISHED,
        other => panic!("{other:?} in a handshake"),
    }
}

fn by_the_spec(scenario: Scenario) -> Vec<Sent> {
    let start = quic::client_start(client::Config {
        key: scenario.mutual.then_some(scenario.kind()),
        stored: match scenario.mode {
            Mode::Tls13Cached => client::Stored::CachedCertificate,
            Mode::KemtlsPdk => client::Stored::ServerKey,
            _ => client::Stored::Nothing,
        },
        ..Default::default()
    });
    let mut server = server::start(server::Config {
        key: scenario.kind(),
        wants_certificate: scenario.mutual,
    });
    let (mut client, mut flight, mut sent) = (start.state, start.send, Vec::new());
    while !flight.is_empty() {
        let mut answer = Vec::new();
        for (epoch, mut message) in std::mem::take(&mut flight) {
            if let Message::ClientHello(hello) = &mut message {
                hello.key_share = server.retried || !scenario.retry;
                for offer in [&mut hello.cached_info, &mut hello.stored_auth_key] {
                    if scenario.stale && *offer == Offer::Usable {
                        *offer = Offer::Unusable;
                    }
                }
            }
            sent.push((Side::Client, epoch, kind_of(message)));
            let step = quic::server_step(server, epoch, message).unwrap();
            server = step.state;
            answer.extend(step.send);
        }
        for (epoch, message) in answer {
            sent.push((Side::Server, epoch, kind_of(message)));
            let step = quic::client_step(client, epoch, message).unwrap();
            client = step.state;
            flight.extend(step.send);
        }
    }
    sent
}

/// A secret must be the spec's by the time that the stack gives it, from the messages so far.
fn check_secret(
    setup: &Setup,
    messages: &[Vec<u8>],
    sender: Side,
    level: Level,
    ours: &LevelSecret,
) {
    let mode = match setup.scenario.outcome() {
        Mode::Kemtls => kemlab_spec::Mode::Kemtls,
        Mode::KemtlsPdk => kemlab_spec::Mode::Pdk,
        _ => kemlab_spec::Mode::Tls13,
    };
    let mut view = setup.client_log.spec_inputs(ours.suite(), mode);
    view.messages = messages.into();
    let role = if sender == Side::Client {
        Role::Client
    } else {
        Role::Server
    };
    let theirs = quic::secret(&view, machine::traffic_secret(role, epoch(level)).unwrap());
    let theirs = LevelSecret::new(ours.suite(), Secret::new(&theirs.unwrap()).unwrap()).unwrap();
    let [ours, theirs] = [ours, &theirs].map(|it| it.expand(b"quic key", 32));
    assert_eq!(ours.expose(), theirs.expose(), "{sender} at {level:?}");
}

/// Each message is cut after `cut` bytes.
fn by_the_stack(setup: &Setup, cut: usize) -> Vec<Sent> {
    let client = Handshake::client(&setup.client, name(), vec![1]).unwrap();
    let mut ends = [client, Handshake::server(&setup.server, vec![2])];
    let (mut sent, mut messages, mut secrets) = (Vec::new(), Vec::new(), Vec::new());
    for side in [Side::Client, Side::Server].repeat(3) {
        while let Some(event) = ends[side as usize].next_event() {
            match event {
                Event::Send { level, bytes } => {
                    for part in bytes.chunks(cut) {
                        ends[side.peer() as usize].receive(level, part).unwrap();
                    }
                    sent.push((side, epoch(level), bytes[0]));
                    messages.push(bytes);
                }
                Event::Secret {
                    level,
                    sender,
                    secret,
                } => secrets.push((messages.len(), sender, level, secret)),
                other => panic!("{other:?}"),
            }
        }
    }
    assert_eq!(secrets.len(), 8);
    for (count, sender, level, secret) in secrets {
        check_secret(setup, &messages[..count], sender, level, &secret);
    }
    for (end, parameters) in ends.iter().zip([[2], [1]]) {
        assert!(!end.is_handshaking() && end.info().unwrap().mode == setup.scenario.outcome());
        assert_eq!(end.peer_parameters(), Some(&parameters[..]));
    }
    sent
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_levels_and_the_secrets_are_the_specs(mut scenario in scenario(vec![SMALL, HYBRID]), cut in 1..2000usize) {
        // The log has no PSK. Resumption is tested against rustls and quic-go.
        prop_assume!(scenario.mode != Mode::Tls13Resumed);
        scenario.mutual &= scenario.kind() == KeyKind::Signature;
        prop_assert_eq!(by_the_stack(&scenario.build(), cut), by_the_spec(scenario));
    }
}
