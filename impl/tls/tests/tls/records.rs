//! The record layer, its limits, and what follows the handshake.

use kemlab_spec::transcript::message;
use kemlab_tls::{Alert, Error, Mode, Side};

use crate::support::{
    connected, sent_alert,
    setup::{PURE, SMALL, Scenario},
    wire::{self, ALERT, DATA, Direction, HANDSHAKE, KEY_UPDATE, plain},
};

#[test]
fn messages_may_be_split_over_records_and_records_over_reads_at_any_byte() {
    for scenario in Scenario::all(SMALL).chain([Scenario::new(Mode::Kemtls, PURE)]) {
        for (fragment, read) in [(1, 1), (3, 1000), (1 << 14, 1), (100, 7)] {
            let setup = scenario.build_with(
                |client| client.max_fragment_len(fragment),
                |server| server.max_fragment_len(fragment),
            );
            let mut pair = setup.pair();
            while pair.client.is_handshaking() || pair.server.is_handshaking() {
                pair.client
                    .take_outgoing()
                    .chunks(read)
                    .for_each(|chunk| pair.server.receive(chunk).unwrap());
                pair.server
                    .take_outgoing()
                    .chunks(read)
                    .for_each(|chunk| pair.client.receive(chunk).unwrap());
            }
            assert_eq!(
                pair.assert_works().client.info().unwrap().mode,
                scenario.mode
            );
        }
    }
}

#[test]
fn padding_blurs_lengths_and_is_taken_off() {
    let setup = Scenario::new(Mode::Kemtls, SMALL)
        .build_with(|client| client.record_padding(256), |server| server);
    let mut pair = setup.pair();
    pair.assert_works();
    for data in [&[0][..], &[0; 200]] {
        pair.client.send(data).unwrap();
        assert_eq!(pair.client.outgoing().len(), 5 + 256 + 1 + 16);
        assert_eq!(pair.settle().server.received(), data);
        pair.server.consume_received(data.len());
    }
}

#[test]
fn keys_are_updated_at_their_limit_and_on_request() {
    for mode in [Mode::Tls13, Mode::Kemtls, Mode::KemtlsPdk] {
        let setup = Scenario::new(mode, SMALL)
            .build_with(|client| client.records_per_key(2), |server| server);
        let updates = |side| {
            setup
                .client_log
                .messages()
                .iter()
                .filter(|(sender, message)| *sender == side && message[0] == KEY_UPDATE)
                .count()
        };
        let (mut pair, data) = (setup.pair(), vec![7; 5 << 14]);
        pair.settle().client.send(&data).unwrap();
        assert_eq!(pair.settle().server.received(), data);
        pair.server.consume_received(data.len());
        assert_eq!((updates(Side::Client), updates(Side::Server)), (2, 0));

        (0..3).for_each(|_| pair.client.update_keys().unwrap());
        pair.assert_works().assert_works();
        assert_eq!((updates(Side::Client), updates(Side::Server)), (5, 1));
    }
}

#[test]
fn close_notify_ends_one_direction_and_its_absence_is_reported() {
    let mut pair = Scenario::new(Mode::Kemtls, SMALL).build().pair();
    pair.assert_works().client.close();
    assert!(matches!(pair.client.send(b"late"), Err(Error::Usage(_))));
    pair.settle()
        .server
        .receive(b"what follows is ignored")
        .unwrap();
    assert!(pair.server.peer_has_closed() && pair.server.receive_eof().is_ok());
    pair.server.send(b"last").unwrap();
    assert_eq!(pair.settle().client.received(), b"last");
    assert_eq!(pair.client.receive_eof(), Err(Error::Truncated));
}

#[test]
fn a_bad_record_gets_its_alert_and_delivers_nothing() {
    type Make = fn(&mut Direction) -> Vec<u8>;
    let cases: [(Make, Alert); 16] = [
        (|_| plain(DATA, &[0; 40]), Alert::BAD_RECORD_MAC),
        (|_| plain(DATA, &[]), Alert::BAD_RECORD_MAC),
        (|_| vec![DATA, 3, 3, 0x41, 1], Alert::RECORD_OVERFLOW),
        (
            |keys| keys.seal(DATA, &[1; (1 << 14) + 1]),
            Alert::RECORD_OVERFLOW,
        ),
        (|keys| keys.seal_inner(&[0; 9]), Alert::UNEXPECTED_MESSAGE),
        (
            |keys| keys.seal(wire::CHANGE_CIPHER_SPEC, &[1]),
            Alert::UNEXPECTED_MESSAGE,
        ),
        (
            |_| plain(wire::CHANGE_CIPHER_SPEC, &[1]),
            Alert::UNEXPECTED_MESSAGE,
        ),
        (|_| plain(ALERT, &[1, 0]), Alert::BAD_RECORD_MAC),
        (
            |_| plain(HANDSHAKE, &message(KEY_UPDATE, &[0])),
            Alert::BAD_RECORD_MAC,
        ),
        (|keys| keys.seal(ALERT, &[1, 10]), Alert::DECODE_ERROR),
        (
            |keys| keys.seal_as([3, 4], &[1, DATA]),
            Alert::PROTOCOL_VERSION,
        ),
        (|keys| keys.seal(HANDSHAKE, &[]), Alert::UNEXPECTED_MESSAGE),
        (
            |keys| {
                [
                    keys.seal(HANDSHAKE, &[KEY_UPDATE]),
                    keys.seal(DATA, b"between"),
                ]
                .concat()
            },
            Alert::UNEXPECTED_MESSAGE,
        ),
        (
            |keys| keys.seal(HANDSHAKE, &message(KEY_UPDATE, &[0]).repeat(2)),
            Alert::UNEXPECTED_MESSAGE,
        ),
        (
            |keys| keys.seal(HANDSHAKE, &message(KEY_UPDATE, &[2])),
            Alert::ILLEGAL_PARAMETER,
        ),
        (|keys| keys.seal(ALERT, &[1, 0, 1, 0]), Alert::DECODE_ERROR),
    ];
    let cases = cases.into_iter().enumerate();
    for (mode, (index, (make, alert))) in
        cases.flat_map(|case| [(Mode::Tls13, case), (Mode::Kemtls, case)])
    {
        let (mut server, mut keys) = connected(mode, Side::Server);
        let error = server.receive(&make(&mut keys)).unwrap_err();
        assert_eq!(
            (error.alert(), server.received()),
            (Some(alert), &[][..]),
            "case {index}"
        );
        assert_eq!(server.send(b"more"), Err(error));
    }
}

#[test]
fn a_record_may_not_go_on_past_a_change_of_keys() {
    let mut pair = Scenario::new(Mode::Tls13, SMALL).build().pair();
    let hello = pair.client.take_outgoing();
    _ = pair
        .server
        .receive(&plain(HANDSHAKE, &[&hello[5..], &[20]].concat()));
    assert_eq!(sent_alert(&pair.server), Some(Alert::UNEXPECTED_MESSAGE));
}

#[test]
fn only_the_first_client_hello_has_the_record_version_of_tls_10() {
    for mut scenario in Scenario::all(SMALL) {
        scenario.retry = true;
        let setup = scenario.build_with(|client| client.max_fragment_len(100), |server| server);
        let (mut pair, mut sent) = (setup.pair(), Vec::new());
        while !pair.client.outgoing().is_empty() {
            sent.extend(pair.client.outgoing());
            pair.server.receive(&pair.client.take_outgoing()).unwrap();
            pair.client.receive(&pair.server.take_outgoing()).unwrap();
        }
        let count = setup.client_log.messages()[0].1.len().div_ceil(100);
        for (at, record) in wire::records(&sent).into_iter().enumerate() {
            assert_eq!(record[2], if at < count { 1 } else { 3 }, "{scenario:?}");
        }
    }
}

#[test]
fn a_clients_change_cipher_spec_goes_before_a_protected_alert_too() {
    for mode in [Mode::Tls13, Mode::Kemtls, Mode::KemtlsPdk] {
        let mut pair = Scenario::new(mode, SMALL).build().pair();
        pair.server.receive(&pair.client.take_outgoing()).unwrap();
        let mut flight = pair.server.take_outgoing();
        *flight.last_mut().unwrap() ^= 1;
        pair.client.receive(&flight).unwrap_err();
        let records = wire::records(pair.client.outgoing());
        let kinds: Vec<_> = records.iter().map(|record| record[0]).collect();
        assert_eq!(kinds, [wire::CHANGE_CIPHER_SPEC, DATA], "{mode}");
    }
}
