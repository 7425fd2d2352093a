use kemlab_spec::machine::{
    Alert, Authentication, Certificate, Epoch, KeyKind, Message, client, quic, server,
};

const FINISHED: Message = Message::Finished { valid: true };

fn kemtls_server(wants_certificate: bool) -> server::State {
    server::start(server::Config {
        key: KeyKind::Kem,
        wants_certificate,
    })
}

/// A KEMTLS client that has taken the server's first flight.
fn after_the_flight() -> kemlab_spec::machine::Step<client::State> {
    let mut step = quic::client_start(client::Config::default());
    let (epoch, hello) = step.send[0];
    for (epoch, message) in quic::server_step(kemtls_server(false), epoch, hello)
        .unwrap()
        .send
    {
        step = quic::client_step(step.state, epoch, message).unwrap();
    }
    step
}

#[test]
fn the_clients_finished_is_at_the_handshake_level_and_the_servers_at_the_next() {
    let step = after_the_flight();
    let flight = [Message::KemEncapsulation, FINISHED];
    assert_eq!(step.send, flight.map(|message| (Epoch::Handshake, message)));
    for epoch in [Epoch::Handshake, Epoch::AuthenticatedHandshake] {
        assert!(quic::client_step(step.state, epoch, FINISHED).is_err());
    }
    let done = quic::client_step(step.state, Epoch::Application, FINISHED).unwrap();
    assert_eq!(done.state.authentication(), Authentication::Explicit);
    let update = Message::KeyUpdate { requested: false };
    let refused = quic::client_step(done.state, Epoch::Application, update);
    assert_eq!(refused, Err(Alert::UnexpectedMessage));
}

#[test]
fn data_that_overtakes_the_finished_is_delivered_and_changes_no_state() {
    let waiting = after_the_flight().state;
    let data = |state| quic::client_step(state, Epoch::Application, Message::ApplicationData);
    let step = data(waiting).unwrap();
    assert!(step.deliver && step.state == waiting);
    assert!(data(quic::client_start(client::Config::default()).state).is_err());
}

#[test]
fn neither_side_goes_on_with_mutual_kemtls() {
    let config = client::Config {
        key: Some(KeyKind::Kem),
        stored: client::Stored::ServerKey,
        ..Default::default()
    };
    let start = quic::client_start(config);
    let [(epoch, hello)] = start.send[..] else {
        panic!("{start:?}")
    };
    let refused = quic::server_step(kemtls_server(true), epoch, hello);
    assert_eq!(refused, Err(Alert::HandshakeFailure));

    let mut state = start.state;
    let mut flight = server::step(kemtls_server(true), epoch, hello)
        .unwrap()
        .send;
    let leaf = Message::Certificate(Certificate::Chain(KeyKind::Kem));
    assert_eq!(flight.pop(), Some((Epoch::Handshake, leaf)));
    for (epoch, message) in flight {
        state = quic::client_step(state, epoch, message).unwrap().state;
    }
    assert_eq!(
        quic::client_step(state, Epoch::Handshake, leaf),
        Err(Alert::HandshakeFailure)
    );
}
