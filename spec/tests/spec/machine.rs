use kemlab_spec::Mode;
use kemlab_spec::machine::KeyKind::{Kem, Signature};
use kemlab_spec::machine::client::Stored;
use kemlab_spec::machine::*;

/// The end of a run, with the round trips after which the client could send, and was connected.
#[derive(Debug)]
struct Run {
    client: client::State,
    server: server::State,
    round_trips: (usize, usize),
}

fn client_with(key: Option<KeyKind>, stored: Stored) -> client::Config {
    client::Config {
        key,
        stored,
        ..Default::default()
    }
}

/// `view` turns the first ClientHello into what this server makes of it.
fn run(
    config: client::Config,
    key: KeyKind,
    wants_certificate: bool,
    view: fn(&mut ClientHello),
) -> Result<Run, Alert> {
    let Step {
        state: mut client,
        send: mut flight,
        ..
    } = client::start(config);
    let mut server = server::start(server::Config {
        key,
        wants_certificate,
    });
    if let Message::ClientHello(hello) = &mut flight[0].1 {
        view(hello);
    }
    let mut round_trips = (0, 0);
    while !flight.is_empty() {
        round_trips.0 += usize::from(!client.may_send());
        round_trips.1 += usize::from(!client.is_connected());
        let mut answer = vec![];
        for (epoch, message) in std::mem::take(&mut flight) {
            let step = server::step(server, epoch, message)?;
            server = step.state;
            answer.extend(step.send);
        }
        for (epoch, message) in answer {
            let step = client::step(client, epoch, message)?;
            client = step.state;
            flight.extend(step.send);
        }
    }
    assert!(client.is_connected() && server.is_connected());
    assert_eq!(client.mode, server.mode);
    Ok(Run {
        client,
        server,
        round_trips,
    })
}

#[test]
fn each_mode_takes_its_number_of_round_trips() {
    for (key, stored, mutual, mode, round_trips) in [
        (Signature, Stored::Nothing, false, Mode::Tls13, (1, 1)),
        (Signature, Stored::Nothing, true, Mode::Tls13, (1, 1)),
        (Signature, Stored::Ticket, true, Mode::Tls13, (1, 1)),
        (
            Signature,
            Stored::CachedCertificate,
            false,
            Mode::Tls13,
            (1, 1),
        ),
        (Kem, Stored::Nothing, false, Mode::Kemtls, (1, 2)),
        (Kem, Stored::Nothing, true, Mode::Kemtls, (2, 3)),
        (Kem, Stored::ServerKey, false, Mode::Pdk, (1, 1)),
        (Kem, Stored::ServerKey, true, Mode::Pdk, (1, 1)),
    ] {
        let run = run(
            client_with(mutual.then_some(key), stored),
            key,
            mutual,
            |_| (),
        )
        .unwrap();
        assert_eq!((run.client.mode, run.round_trips), (mode, round_trips));
        assert_eq!(run.client.resumed, stored == Stored::Ticket);
        assert_eq!(run.client.cached, stored == Stored::CachedCertificate);
        assert_eq!(
            run.server.authentication() == Authentication::Explicit,
            mutual
        );
        assert_eq!(run.server.may_send_ticket(), mode == Mode::Tls13);
    }
}

#[test]
fn a_kemtls_client_can_wait_for_explicit_authentication() {
    let config = client::Config {
        waits: true,
        ..Default::default()
    };
    assert_eq!(run(config, Kem, false, |_| ()).unwrap().round_trips, (2, 2));
}

#[test]
fn a_declined_pdk_offer_falls_back_to_kemtls() {
    let config = client_with(Some(Kem), Stored::ServerKey);
    for (run, round_trips) in [
        (
            run(config, Kem, true, |hello| {
                hello.stored_auth_key = Offer::Unusable
            }),
            (2, 3),
        ),
        (
            run(config, Kem, true, |hello| hello.key_share = false),
            (3, 4),
        ),
        (run(config, Kem, false, |_| ()), (1, 2)),
    ] {
        let run = run.unwrap();
        assert_eq!(
            (run.client.mode, run.round_trips),
            (Mode::Kemtls, round_trips)
        );
    }
}

#[test]
fn a_client_without_the_servers_kind_of_key_gets_certificate_required() {
    for (own, key, stored) in [
        (None, Signature, Stored::Nothing),
        (Some(Kem), Signature, Stored::Nothing),
        (Some(Signature), Kem, Stored::Nothing),
        (None, Kem, Stored::ServerKey),
    ] {
        let outcome = run(client_with(own, stored), key, true, |_| ());
        assert_eq!(outcome.unwrap_err(), Alert::CertificateRequired);
    }
}

#[test]
fn a_client_refuses_half_an_echo_and_a_second_retry() {
    let state = client::start(client_with(Some(Kem), Stored::ServerKey)).state;
    let take = |state, message| client::step(state, Epoch::Plaintext, message);
    let half = Message::ServerHello(ServerHello {
        stored_auth_key: true,
        ..Default::default()
    });
    assert_eq!(take(state, half), Err(Alert::IllegalParameter));
    let retried = take(state, Message::HelloRetryRequest).unwrap().state;
    assert_eq!(take(retried, half), Err(Alert::UnsupportedExtension));
    assert_eq!(
        take(retried, Message::HelloRetryRequest),
        Err(Alert::UnexpectedMessage)
    );
}

/// Every message under every epoch.
fn alphabet() -> Vec<(Epoch, Message)> {
    use Message as M;
    let mut messages = vec![
        M::HelloRetryRequest,
        M::CertificateRequest,
        M::KemEncapsulation,
        M::NewSessionTicket,
        M::ApplicationData,
    ];
    let chains = [Signature, Kem].map(Certificate::Chain);
    messages.extend(chains.map(M::Certificate));
    messages.extend(
        [
            Certificate::Empty,
            Certificate::Invalid,
            Certificate::Cached,
        ]
        .map(M::Certificate),
    );
    for flag in [false, true] {
        messages.push(M::EncryptedExtensions { cached_info: flag });
        messages.push(M::CertificateVerify { valid: flag });
        messages.push(M::Finished { valid: flag });
        messages.push(M::KeyUpdate { requested: flag });
    }
    for bits in 0..256 {
        let bit = |i: u32| bits >> i & 1 == 1;
        let offer = |i| if bit(i) { Offer::Usable } else { Offer::Absent };
        messages.push(M::ServerHello(ServerHello {
            psk: bit(0),
            stored_auth_key: bit(1),
            early_auth: bit(2),
        }));
        messages.push(M::ClientHello(ClientHello {
            key_share: bit(0),
            accepts_signature: bit(1),
            accepts_kem: bit(2),
            psk: offer(3),
            binder_valid: bit(4),
            cached_info: offer(5),
            stored_auth_key: offer(6),
            early_auth: bit(7),
        }));
    }
    use Epoch::*;
    let epochs = [
        Plaintext,
        EarlyHandshake,
        Handshake,
        AuthenticatedHandshake,
        Application,
    ];
    epochs
        .into_iter()
        .flat_map(|epoch| messages.iter().map(move |message| (epoch, *message)))
        .collect()
}

/// Calls `check` on every step that any sequence of messages can reach.
fn explore<S: Copy + PartialEq>(
    start: S,
    step: fn(S, Epoch, Message) -> Result<Step<S>, Alert>,
    check: impl Fn(S, Message, &Step<S>),
) {
    let (alphabet, mut states, mut done) = (alphabet(), vec![start], 0);
    while let Some(&state) = states.get(done) {
        done += 1;
        for &(epoch, message) in &alphabet {
            if let Ok(next) = step(state, epoch, message) {
                check(state, message, &next);
                if !states.contains(&next.state) {
                    states.push(next.state);
                }
            }
        }
    }
    assert!(done > 3);
}

#[test]
fn no_sequence_connects_a_client_or_delivers_data_without_a_valid_finished() {
    for stored in [
        Stored::Nothing,
        Stored::TicketAndCachedCertificate,
        Stored::ServerKey,
    ] {
        for key in [None, Some(Signature), Some(Kem)] {
            explore(
                client::start(client_with(key, stored)).state,
                client::step,
                |state, message, next| {
                    assert!(next.state.authentication() >= state.authentication());
                    assert!(!next.deliver || state.authentication() == Authentication::Explicit);
                    assert!(
                        !next.state.may_send()
                            || next.state.authentication() != Authentication::None
                    );
                    let connects = next.state.is_connected() && !state.is_connected();
                    assert_eq!(connects, message == Message::Finished { valid: true });
                },
            );
        }
    }
}

#[test]
fn no_sequence_connects_a_server_or_delivers_data_without_a_valid_finished() {
    for (key, wants_certificate) in [
        (Signature, false),
        (Signature, true),
        (Kem, false),
        (Kem, true),
    ] {
        explore(
            server::start(server::Config {
                key,
                wants_certificate,
            }),
            server::step,
            |state, message, next| {
                assert!(next.state.authentication() >= state.authentication());
                assert!(!next.deliver || state.is_connected());
                let finishes = next
                    .send
                    .iter()
                    .any(|(_, sent)| matches!(sent, Message::Finished { .. }));
                assert_eq!(next.state.may_send(), state.may_send() || finishes);
                let connects = next.state.is_connected() && !state.is_connected();
                assert!(!connects || message == Message::Finished { valid: true });
            },
        );
    }
}
