//! Hellos that real and broken peers send.

use kemlab_spec::{concat, machine::Epoch, transcript::retry_random, vector};
use kemlab_tls::{Alert, Connection, Error, Mode, Side, crypto::KemAlg};

use crate::{
    differential::puppet::Puppet,
    support::{
        craft::{self, Hello},
        setup::{Keys, PURE, SMALL, Scenario},
        wire::{self, plain},
    },
};

/// A server's reaction to a changed ClientHello.
fn server_on(keys: Keys, change: impl FnOnce(&mut Hello)) -> (Connection, Result<(), Error>) {
    let mut pair = Scenario::new(Mode::Tls13, keys).build().pair();
    let mut hello = Hello::parse(&pair.client.take_outgoing()[5..]);
    change(&mut hello);
    let result = pair
        .server
        .receive(&plain(wire::HANDSHAKE, &hello.encode()));
    (pair.server, result)
}

/// A client's reaction to a changed ServerHello.
fn client_on(change: impl FnOnce(&mut Hello)) -> Result<(), Error> {
    let mut pair = Scenario::new(Mode::Tls13, PURE).build().pair();
    pair.server.receive(&pair.client.take_outgoing()).unwrap();
    let mut hello = Hello::parse(&wire::records(pair.server.outgoing())[0][5..]);
    change(&mut hello);
    pair.client
        .receive(&plain(wire::HANDSHAKE, &hello.encode()))
}

type Change = fn(&mut Hello);

#[test]
fn a_broken_client_hello_gets_the_alert_that_the_rfc_names() {
    let cases: [(Change, Alert); 12] = [
        (
            |hello| hello.remove(craft::KEY_SHARE),
            Alert::MISSING_EXTENSION,
        ),
        (
            |hello| hello.remove(craft::SUPPORTED_GROUPS),
            Alert::MISSING_EXTENSION,
        ),
        (
            |hello| hello.remove(craft::SIGNATURE_ALGORITHMS),
            Alert::MISSING_EXTENSION,
        ),
        (
            |hello| hello.set(craft::SUPPORTED_GROUPS, craft::code_points([0x1234])),
            Alert::HANDSHAKE_FAILURE,
        ),
        (
            |hello| hello.set(craft::SIGNATURE_ALGORITHMS, craft::code_points([0x0401])),
            Alert::HANDSHAKE_FAILURE,
        ),
        (
            |hello| hello.algorithms = vec![0, 2, 0xc0, 0x2f, 1, 0],
            Alert::HANDSHAKE_FAILURE,
        ),
        (
            |hello| hello.algorithms = vec![0, 2, 0x13, 0x01, 2, 1, 0],
            Alert::ILLEGAL_PARAMETER,
        ),
        (
            |hello| hello.extensions.push(hello.extensions[0].clone()),
            Alert::ILLEGAL_PARAMETER,
        ),
        (
            |hello| hello.extensions.extend(vec![(999, vec![]); 2]),
            Alert::DECODE_ERROR,
        ),
        (
            |hello| hello.set(craft::EARLY_AUTH, vec![]),
            Alert::ILLEGAL_PARAMETER,
        ),
        (
            |hello| hello.set(craft::SUPPORTED_GROUPS, vec![0, 1, 0]),
            Alert::DECODE_ERROR,
        ),
        (|hello| hello.session_id.push(0), Alert::DECODE_ERROR),
    ];
    for (index, (change, alert)) in cases.into_iter().enumerate() {
        let (server, result) = server_on(SMALL, change);
        assert_eq!(result.unwrap_err().alert(), Some(alert), "case {index}");
        assert_eq!(server.outgoing(), plain(wire::ALERT, &[2, alert.code()]));
    }
}

#[test]
fn a_broken_server_hello_gets_the_alert_that_the_rfc_names() {
    let cases: [(Change, Alert); 10] = [
        (|hello| hello.algorithms[2] = 1, Alert::DECODE_ERROR),
        (|hello| hello.session_id[0] ^= 1, Alert::ILLEGAL_PARAMETER),
        (|hello| hello.algorithms[1] = 2, Alert::ILLEGAL_PARAMETER),
        (
            |hello| hello.set(craft::SUPPORTED_VERSIONS, vec![3, 3]),
            Alert::ILLEGAL_PARAMETER,
        ),
        (
            |hello| hello.set(craft::KEY_SHARE, craft::key_share(KemAlg::X25519, &[9; 32])),
            Alert::ILLEGAL_PARAMETER,
        ),
        (
            |hello| hello.set(craft::KEY_SHARE, concat(&[2, 0], &vector(2, &[0; 767]))),
            Alert::ILLEGAL_PARAMETER,
        ),
        (
            |hello| hello.set(craft::SERVER_NAME, vec![]),
            Alert::ILLEGAL_PARAMETER,
        ),
        (
            |hello| hello.set(0x0a0a, vec![]),
            Alert::UNSUPPORTED_EXTENSION,
        ),
        (
            |hello| hello.set(craft::PRE_SHARED_KEY, vec![0, 0]),
            Alert::UNSUPPORTED_EXTENSION,
        ),
        (
            |hello| hello.remove(craft::KEY_SHARE),
            Alert::MISSING_EXTENSION,
        ),
    ];
    assert_eq!(client_on(|_| ()), Ok(()));
    for (index, (change, alert)) in cases.into_iter().enumerate() {
        assert_eq!(
            client_on(change).unwrap_err().alert(),
            Some(alert),
            "case {index}"
        );
    }
}

#[test]
fn a_malformed_ml_kem_key_share_gets_illegal_parameter() {
    let changes: [fn(&mut Vec<u8>); 3] = [
        |key| key.push(0),
        |key| _ = key.pop(),
        |key| key[..2].fill(0xff),
    ];
    for group in ["mlkem512", "mlkem768", "mlkem1024", "x25519mlkem768"] {
        for change in changes {
            let (_, result) = server_on(Keys { group, ..SMALL }, |hello| {
                let (group, key) = hello.first_share();
                let mut key = key.to_vec();
                change(&mut key);
                hello.set(craft::KEY_SHARE, vector(2, &craft::key_share(group, &key)));
            });
            assert_eq!(
                result.unwrap_err().alert(),
                Some(Alert::ILLEGAL_PARAMETER),
                "{group}"
            );
        }
    }
}

#[test]
fn a_peer_without_tls_13_gets_protocol_version_and_a_plain_message() {
    let strip = |hello: &mut Hello| hello.remove(craft::SUPPORTED_VERSIONS);
    for error in [
        server_on(SMALL, strip).1.unwrap_err(),
        client_on(strip).unwrap_err(),
    ] {
        assert_eq!(error.alert(), Some(Alert::PROTOCOL_VERSION));
        assert!(error.to_string().contains("TLS 1.2 or older"), "{error}");
    }
}

#[test]
fn plain_http_is_named_as_such() {
    let error = Scenario::new(Mode::Tls13, SMALL)
        .build()
        .pair()
        .server
        .receive(b"GET / HTTP/1.1\r\n")
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("does not speak TLS: it sent \"GET /\""),
        "{error}"
    );
}

/// Finishes the TLS 1.3 handshake that `hello` opens, with `early` records straight after it.
fn finish_after(change: impl FnOnce(&mut Hello), early: &[u8]) -> Result<(), Error> {
    let setup = Scenario::new(Mode::Tls13, SMALL).build();
    let mut puppet = Puppet::facing(&setup, Side::Server);
    let mut hello = Hello::parse(&puppet.real_hello());
    change(&mut hello);
    puppet.send(Epoch::Plaintext, hello.encode())?;
    puppet.connection.receive(early)?;
    puppet.send(
        Epoch::Handshake,
        puppet.finished(&puppet.view(kemlab_spec::Mode::Tls13)),
    )?;
    assert!(!puppet.connection.is_handshaking() && puppet.connection.received().is_empty());
    Ok(())
}

#[test]
fn grease_unknown_extensions_and_key_shares_in_any_order_are_passed_over() {
    let grease = |hello: &mut Hello| {
        let (group, key) = hello.first_share();
        let shares = [
            &[0x1a, 0x1a, 0, 1, 0][..],
            &craft::key_share(KemAlg::P256, &[1]),
            &craft::key_share(group, key),
        ]
        .concat();
        hello.set(craft::KEY_SHARE, vector(2, &shares));
        hello.set(
            craft::SUPPORTED_GROUPS,
            craft::code_points([0x1d, 0x1a1a, 0x17]),
        );
        hello.set(craft::SUPPORTED_VERSIONS, vec![6, 0x2a, 0x2a, 3, 4, 3, 3]);
        hello.set(
            craft::SIGNATURE_ALGORITHMS,
            craft::code_points([0x3a3a, 0x0807]),
        );
        hello.set(0x4a4a, vec![0]);
        hello.algorithms = vec![0, 4, 0x5a, 0x5a, 0x13, 0x01, 1, 0];
    };
    assert_eq!(finish_after(grease, &[]), Ok(()));
}

#[test]
fn offered_early_data_is_skipped_up_to_a_limit() {
    let offer = |hello: &mut Hello| hello.set(craft::EARLY_DATA, vec![]);
    let record = plain(wire::DATA, &[7; (1 << 14) + 17]);
    assert_eq!(finish_after(offer, &record), Ok(()));
    assert_eq!(
        finish_after(offer, &record.repeat(2)).unwrap_err().alert(),
        Some(Alert::UNEXPECTED_MESSAGE)
    );
    let short = plain(wire::DATA, &[]);
    assert_eq!(finish_after(offer, &short.repeat(512)), Ok(()));
    assert!(finish_after(offer, &short.repeat(513)).is_err());
    assert_eq!(
        finish_after(|_| (), &record).unwrap_err().alert(),
        Some(Alert::BAD_RECORD_MAC)
    );
}

#[test]
fn a_client_echoes_a_cookie_and_refuses_a_pointless_retry() {
    let setup = Scenario::new(Mode::Tls13, SMALL).build();
    let retry = |extensions: craft::Extensions| {
        let mut client = setup.pair().client;
        let first = Hello::parse(&client.take_outgoing()[5..]);
        client.receive(&plain(
            wire::HANDSHAKE,
            &first.answer(retry_random(), extensions).encode(),
        ))?;
        Ok::<_, Error>((
            first,
            Hello::parse(&wire::records(client.outgoing())[1][5..]),
        ))
    };
    let cookie = vector(2, b"cookie");
    let (first, second) = retry(vec![(craft::COOKIE, cookie.clone())]).unwrap();
    assert_eq!(
        (second.get(craft::COOKIE), second.first_share()),
        (Some(&cookie[..]), first.first_share())
    );
    for extensions in [
        vec![],
        vec![(craft::KEY_SHARE, vec![0, 0x1d])],
        vec![(craft::KEY_SHARE, vec![0, 0x19])],
    ] {
        assert_eq!(
            retry(extensions).err().unwrap().alert(),
            Some(Alert::ILLEGAL_PARAMETER)
        );
    }
}

#[test]
fn middlebox_compatibility_sends_one_change_cipher_spec_each_way() {
    for scenario in Scenario::all(SMALL).flat_map(|scenario| {
        [
            scenario,
            Scenario {
                retry: true,
                ..scenario
            },
        ]
    }) {
        for enabled in [[true, false], [false, true], [false, false]] {
            let mut pair = scenario
                .build_with(
                    |client| client.middlebox_compatibility(enabled[0]),
                    |server| server.middlebox_compatibility(enabled[1]),
                )
                .pair();
            let (mut to_server, mut to_client) = (Vec::new(), Vec::new());
            while pair.server.is_handshaking() {
                to_server.extend(pair.client.outgoing());
                pair.server.receive(&pair.client.take_outgoing()).unwrap();
                to_client.extend(pair.server.outgoing());
                pair.client.receive(&pair.server.take_outgoing()).unwrap();
            }
            for (bytes, enabled) in [
                (to_server, enabled[0]),
                (to_client, enabled[0] || enabled[1]),
            ] {
                let places = wire::records(&bytes)
                    .into_iter()
                    .enumerate()
                    .filter(|record| record.1[0] == wire::CHANGE_CIPHER_SPEC);
                assert_eq!(
                    places.map(|record| record.0).collect::<Vec<_>>(),
                    if enabled { vec![1] } else { vec![] }
                );
            }
        }
    }
}

#[test]
fn early_data_is_skipped_up_to_the_servers_setting_and_not_after_a_second_hello() {
    for (mode, retry) in [
        (Mode::Tls13, false),
        (Mode::Kemtls, false),
        (Mode::Kemtls, true),
    ] {
        let mut scenario = Scenario::new(mode, SMALL);
        scenario.retry = retry;
        let setup = scenario.build_with(
            |client| client.middlebox_compatibility(false),
            |server| server.max_skipped_early_data(100),
        );
        let mut pair = setup.pair();
        if retry {
            pair.server.receive(&pair.client.take_outgoing()).unwrap();
            pair.client.receive(&pair.server.take_outgoing()).unwrap();
        }
        let mut hello = Hello::parse(&pair.client.take_outgoing()[5..]);
        hello.set(craft::EARLY_DATA, vec![]);
        pair.server
            .receive(&plain(wire::HANDSHAKE, &hello.encode()))
            .unwrap();
        let record = plain(wire::DATA, &[7; 50 + 17]);
        let skipped = (0..9).take_while(|_| pair.server.receive(&record).is_ok());
        assert_eq!(skipped.count(), if retry { 0 } else { 2 });
    }
}
