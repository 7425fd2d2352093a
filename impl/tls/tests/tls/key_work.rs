//! Handshakes whose signing and decapsulating are left to the caller.

use kemlab_tls::{Alert, Connection, Error, Mode};

use crate::support::{
    Pair,
    setup::{SMALL, Scenario},
    wire,
};

/// Does all the work that is due, and says how much that was.
fn work_off(connection: &mut Connection) -> usize {
    let mut count = 0;
    while let Some(work) = connection.key_work() {
        let done = std::thread::spawn(|| work.run()).join().unwrap();
        connection.finish_key_work(done).unwrap();
        count += 1;
    }
    count
}

/// The length of each flight, with each side's key used after the whole of the peer's flight has
/// come in pieces of `piece_len`; and how often the client's and the server's work was left to us.
fn flights(pair: &mut Pair, piece_len: usize) -> (Vec<usize>, [usize; 2]) {
    let (mut lengths, mut counts) = (Vec::new(), [0, 0]);
    let mut ends = [&mut pair.client, &mut pair.server];
    for from in [0, 1].into_iter().cycle() {
        let flight = ends[from].take_outgoing();
        if flight.is_empty() {
            break;
        }
        lengths.push(flight.len());
        let to = &mut ends[1 - from];
        flight
            .chunks(piece_len)
            .for_each(|piece| to.receive(piece).unwrap());
        counts[1 - from] += work_off(to);
    }
    (lengths, counts)
}

#[test]
fn every_use_of_a_key_is_left_to_the_caller_and_the_flights_stay_the_same() {
    for scenario in Scenario::all(SMALL) {
        let setup = scenario.build();
        let (usual, counts) = flights(&mut setup.pair(), usize::MAX);
        assert_eq!(counts, [0, 0]);
        for piece_len in [1, usize::MAX] {
            let mut pair = setup.pair();
            pair.client.defer_key_work();
            pair.server.defer_key_work();
            let uses_keys = scenario.mode != Mode::Tls13Resumed;
            let counts = [uses_keys && scenario.mutual, uses_keys].map(usize::from);
            assert_eq!(
                flights(&mut pair, piece_len),
                (usual.clone(), counts),
                "{scenario:?}"
            );
            pair.assert_works();
        }
    }
}

/// Connections of which the server waits for its key.
fn paused(scenario: Scenario) -> Pair {
    let mut pair = scenario.build().pair();
    pair.server.defer_key_work();
    pair.settle();
    assert!(pair.server.key_work().is_some());
    pair
}

#[test]
fn the_work_is_dropped_for_a_client_that_has_left_without_our_answer() {
    let full = Scenario::all(SMALL).filter(|scenario| scenario.mode != Mode::Tls13Resumed);
    for scenario in full.filter(|scenario| scenario.mode != Mode::Kemtls || scenario.mutual) {
        let mut server = paused(scenario).server;
        assert_eq!(
            server.receive_eof(),
            Err(Error::ClosedInHandshake),
            "{scenario:?}"
        );
        assert!(server.key_work().is_none());
    }
}

#[test]
fn a_kemtls_client_that_has_sent_its_request_and_closed_is_still_served() {
    let Pair {
        mut client,
        mut server,
    } = paused(Scenario::new(Mode::Kemtls, SMALL));
    client.send(b"request").unwrap();
    client.close();
    server.receive(&client.take_outgoing()).unwrap();
    assert_eq!(
        (server.receive_eof(), server.received()),
        (Ok(()), &b""[..])
    );
    work_off(&mut server);
    assert_eq!(
        (server.received(), server.peer_has_closed()),
        (&b"request"[..], true)
    );
}

#[test]
fn input_that_ends_early_is_reported_once_the_work_is_finished() {
    for (cut, wanted) in [(0, Error::Truncated), (1, Error::ClosedInHandshake)] {
        let mut pair = Scenario::new(Mode::Kemtls, SMALL).build().pair();
        pair.server.defer_key_work();
        pair.server.receive(&pair.client.take_outgoing()).unwrap();
        pair.client.receive(&pair.server.take_outgoing()).unwrap();
        let flight = pair.client.take_outgoing();
        pair.server.receive(&flight[..flight.len() - cut]).unwrap();
        pair.server.receive_eof().unwrap();
        let done = pair.server.key_work().unwrap().run();
        assert_eq!(pair.server.finish_key_work(done), Err(wanted));
    }
}

#[test]
fn a_server_that_waits_for_its_signature_refuses_what_the_client_cannot_have_sent() {
    let mut server = paused(Scenario::new(Mode::Tls13, SMALL)).server;
    let error = server
        .receive(&wire::plain(wire::DATA, &[7; 100]))
        .unwrap_err();
    assert_eq!(error.alert(), Some(Alert::BAD_RECORD_MAC));
    assert!(server.key_work().is_none());
}

#[test]
fn the_result_of_other_work_is_refused_and_harms_nothing() {
    let [mut pair, other] = [(); 2].map(|()| paused(Scenario::new(Mode::Tls13, SMALL)));
    let done = other.server.key_work().unwrap().run();
    assert!(matches!(
        pair.server.finish_key_work(done),
        Err(Error::Usage(_))
    ));
    work_off(&mut pair.server);
    pair.assert_works();
}
