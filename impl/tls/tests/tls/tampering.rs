//! Changes to messages, made before they are encrypted.

use kemlab_spec::transcript::kind;
use kemlab_tls::{Connection, Mode, Side, crypto::KeyAlg};

use crate::support::{
    Pair,
    craft::{self, Hello},
    setup::{HYBRID, Keys, PURE, SMALL, Scenario, Setup, sibling},
    wire::run_changed,
};

fn receiver(pair: &Pair, sender: Side) -> &Connection {
    if sender == Side::Client {
        &pair.server
    } else {
        &pair.client
    }
}

#[track_caller]
fn assert_refused(connection: &Connection, what: impl std::fmt::Debug) {
    assert!(connection.is_handshaking(), "completed: {what:?}");
    assert!(connection.received().is_empty(), "delivered data: {what:?}");
    assert!(connection.error().is_some(), "did not fail: {what:?}");
}

/// The sender, type and length of each message of an undisturbed run.
fn messages(setup: &Setup) -> Vec<(Side, u8, usize)> {
    let mut list = Vec::new();
    let pair = run_changed(setup, |sender, message| {
        list.push((sender, message[0], message.len()))
    });
    assert_eq!(
        (pair.client.received(), pair.server.received()),
        (&b"data"[..], &b"data"[..])
    );
    assert_eq!(pair.client.info().unwrap().mode, setup.scenario.outcome());
    list
}

/// Runs with `mask` XORed into byte `at` of message number `index`.
fn with_flip(setup: &Setup, index: usize, at: usize, mask: u8) -> Pair {
    let mut seen = 0..;
    run_changed(setup, |_, message| {
        if seen.next() == Some(index) {
            message[at] ^= mask;
        }
    })
}

fn change_each_byte(scenario: Scenario) {
    let setup = scenario.build();
    for (index, (sender, kind, len)) in messages(&setup).into_iter().enumerate() {
        for at in 0..len {
            assert_refused(
                receiver(&with_flip(&setup, index, at, 1 << (at % 8)), sender),
                (scenario, kind, at),
            );
        }
    }
}

#[test]
fn no_byte_of_post_quantum_tls_13_can_change() {
    change_each_byte(Scenario::new(Mode::Tls13, PURE));
}

#[test]
fn no_byte_of_post_quantum_kemtls_can_change() {
    change_each_byte(Scenario::new(
        Mode::Kemtls,
        Keys {
            signature: "ed25519",
            ..PURE
        },
    ));
}

#[test]
fn no_byte_of_a_mutual_handshake_can_change() {
    Scenario::all(SMALL)
        .filter(|scenario| scenario.mutual)
        .for_each(change_each_byte);
}

#[test]
fn no_byte_of_a_shortened_or_retried_handshake_can_change() {
    change_each_byte(Scenario::new(Mode::KemtlsPdk, SMALL));
    change_each_byte(Scenario {
        retry: true,
        ..Scenario::new(Mode::Kemtls, SMALL)
    });
    change_each_byte(Scenario {
        retry: true,
        ..Scenario::new(Mode::Tls13Resumed, SMALL)
    });
}

#[test]
fn neither_half_of_a_hybrid_key_share_ciphertext_or_signature_can_change() {
    for scenario in Scenario::all(HYBRID) {
        let setup = scenario.build();
        for (index, (sender, kind, len)) in messages(&setup).into_iter().enumerate() {
            // Each hybrid value's last byte is in its classical half, and the 200th before is not.
            let ends = match kind {
                kind::CERTIFICATE_VERIFY | kind::KEM_ENCAPSULATION => vec![len],
                kind::CLIENT_HELLO | kind::SERVER_HELLO => {
                    messages(&setup);
                    let hello = setup
                        .client_log
                        .messages()
                        .into_iter()
                        .find(|message| message.1[0] == kind)
                        .unwrap();
                    hybrid_ends(&Hello::parse(&hello.1), len)
                }
                _ => continue,
            };
            assert!(!ends.is_empty());
            for at in ends.into_iter().flat_map(|end| [end - 1, end - 200]) {
                assert_refused(
                    receiver(&with_flip(&setup, index, at, 1), sender),
                    (scenario, kind, at),
                );
            }
        }
    }
}

/// Where the key share and any PDK ciphertext end, in a hello of `len` bytes.
fn hybrid_ends(hello: &Hello, mut len: usize) -> Vec<usize> {
    let mut ends = Vec::new();
    for (code, body) in hello.extensions.iter().rev() {
        if [craft::KEY_SHARE, craft::STORED_AUTH_KEY].contains(code) && body.len() > 200 {
            ends.push(len);
        }
        len -= 4 + body.len();
    }
    ends
}

#[test]
fn a_relay_that_strips_the_kemtls_offer_fails_the_handshake() {
    let scenario = Scenario::new(Mode::Tls13, SMALL);
    let base = scenario.build();
    let kem: KeyAlg = SMALL.kem.parse().unwrap();
    let kem_identity = sibling(&base.server_pki, kem);
    let (client, server) = scenario.builders(&base.server_pki);
    let scenario = Scenario {
        mode: Mode::Kemtls,
        ..scenario
    };
    let setup = Setup::new(
        scenario,
        client,
        server.identity(kem_identity),
        base.server_pki,
        base.client_pki,
    );
    messages(&setup);

    let pair = run_changed(&setup, |_, message| {
        if message[0] == kind::CLIENT_HELLO {
            let mut hello = Hello::parse(message);
            hello.set(craft::SIGNATURE_ALGORITHMS, craft::code_points([0x0807]));
            *message = hello.encode();
        }
    });
    assert!(
        setup
            .server_log
            .messages()
            .iter()
            .any(|message| message.1[0] == kind::CERTIFICATE_VERIFY)
    );
    assert_refused(&pair.client, "client");
    assert_refused(&pair.server, "server");
}
