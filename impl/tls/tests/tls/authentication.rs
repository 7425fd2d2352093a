//! Peers that are not who they should be.

use std::time::{Duration, SystemTime};

use kemlab_spec::{
    concat,
    machine::Epoch,
    schedule::Secret,
    transcript::{kind, message},
    vector,
};
use kemlab_tls::{
    Alert, Connection, Error, Mode, Side,
    crypto::{KeyKind, PrivateKey, SigAlg},
    pki::{Identity, Invalid},
};

use crate::{
    differential::puppet::Puppet,
    support::{
        Pair, craft, sent_alert,
        setup::{HYBRID, PURE, SMALL, Scenario, Setup, client_pki, sibling},
        wire::{self, run_changed},
    },
};

const TWO_YEARS: Duration = Duration::from_secs(2 * 365 * 86400);

fn full_modes() -> impl Iterator<Item = Scenario> {
    Scenario::all(PURE)
        .chain(Scenario::all(HYBRID))
        .filter(|scenario| scenario.mode != Mode::Tls13Resumed)
}

/// The client's verdict on the server `name`, and the alert that reaches the server.
fn verdict(setup: &Setup, name: &str) -> (Invalid, Option<Error>) {
    let (error, at_server) = match Connection::client(&setup.client, name.parse().unwrap()) {
        Ok(client) => {
            let mut pair = Pair {
                client,
                server: Connection::server(&setup.server),
            };
            pair.settle();
            (
                pair.client.error().unwrap().clone(),
                pair.server.error().cloned(),
            )
        }
        Err(error) => (error, None),
    };
    let Error::Certificate(invalid) = error else {
        panic!("{error}")
    };
    (invalid, at_server)
}

#[test]
fn a_wrong_name_fails_in_every_mode() {
    for scenario in full_modes() {
        let (invalid, at_server) = verdict(&scenario.build(), "other.test");
        assert!(matches!(invalid, Invalid::WrongName { .. }), "{invalid}");
        let alert = Some(Error::AlertReceived(Alert::BAD_CERTIFICATE));
        assert_eq!(
            at_server,
            alert.filter(|_| scenario.mode != Mode::KemtlsPdk)
        );
    }
}

#[test]
fn an_expired_certificate_fails_in_every_mode() {
    for scenario in full_modes() {
        // PDK validates its chain when it is configured, so time must pass after that.
        let later = std::sync::Arc::new(std::sync::OnceLock::new());
        let clock = later.clone();
        let clock = move || clock.get().copied().unwrap_or_else(SystemTime::now);
        let setup = scenario.build_with(|client| client.clock(clock), |server| server);
        later.set(SystemTime::now() + TWO_YEARS).unwrap();
        assert!(matches!(
            verdict(&setup, "server.test").0,
            Invalid::Expired { .. }
        ));
    }
}

#[test]
fn an_unknown_root_fails() {
    for mode in [
        Mode::Tls13,
        Mode::Kemtls,
        Mode::KemtlsPdk,
        Mode::Tls13Cached,
    ] {
        let [ours, theirs] = [(); 2].map(|()| Scenario::new(mode, PURE).build());
        let (invalid, at_server) = verdict(
            &Setup {
                server: theirs.server,
                ..ours
            },
            "server.test",
        );
        assert!(matches!(invalid, Invalid::UnknownIssuer { .. }));
        assert_eq!(at_server, Some(Error::AlertReceived(Alert::UNKNOWN_CA)));
    }
}

/// The impostor has the real chain, every message and the ephemeral secret, and decapsulates with
/// another key. With the right key, the same steps do open the request.
#[test]
fn a_kemtls_server_without_the_leafs_private_key_cannot_open_the_request() {
    let setup = Scenario::new(Mode::Kemtls, PURE).build();
    let mut pair = setup.pair();
    pair.server.receive(&pair.client.take_outgoing()).unwrap();
    pair.client.receive(&pair.server.take_outgoing()).unwrap();
    pair.client.take_outgoing();
    pair.client.send(b"request").unwrap();
    let request = pair.client.take_outgoing();

    let opens_with = |key: &PrivateKey| {
        let mut view = setup
            .server_log
            .spec_inputs(setup.scenario.suite, kemlab_spec::Mode::Kemtls);
        view.messages = setup
            .client_log
            .messages()
            .into_iter()
            .map(|message| message.1)
            .collect();
        let encapsulation = view
            .messages
            .iter()
            .find(|message| message[0] == kind::KEM_ENCAPSULATION)
            .unwrap();
        view.ss_s = Some(
            key.decapsulate(&encapsulation[7..])
                .unwrap()
                .expose()
                .to_vec(),
        );
        wire::Direction::new(
            setup.scenario.suite,
            view.secret(Secret::ClientApplication).unwrap(),
        )
        .open(&request)
    };
    let key = setup.server_pki.leaf.key();
    assert_eq!(opens_with(key), Some((wire::DATA, b"request".to_vec())));
    assert_eq!(
        opens_with(&PrivateKey::generate(key.algorithm()).unwrap()),
        None
    );
}

/// Runs `scenario` with a client that has `identity`, and gives the server's alert.
fn server_alert(
    scenario: Scenario,
    identity: impl FnOnce(&Setup) -> Option<Identity>,
) -> Option<Alert> {
    let base = scenario.build();
    let (mut client, server) = scenario.builders(&base.server_pki);
    if let Some(identity) = identity(&base) {
        client = client.identity(identity);
    }
    let server = server.require_client_certificate(base.client_pki.trust_root());
    let pair = run_changed(
        &Setup::new(scenario, client, server, base.server_pki, base.client_pki),
        |_, _| (),
    );
    assert!(
        pair.server.is_handshaking()
            && pair.server.received().is_empty()
            && pair.client.received().is_empty()
    );
    sent_alert(&pair.server)
}

#[test]
fn a_missing_or_untrusted_client_certificate_fails_on_the_server_before_any_data() {
    for scenario in full_modes().filter(|scenario| scenario.mutual) {
        let Scenario { keys, .. } = scenario;
        let other_kind = if scenario.leaf() == keys.kem {
            keys.signature
        } else {
            keys.kem
        };
        let required = Some(Alert::CERTIFICATE_REQUIRED);
        assert_eq!(server_alert(scenario, |_| None), required, "{scenario:?}");
        assert_eq!(
            server_alert(scenario, |_| Some(
                client_pki(other_kind, keys.signature).leaf
            )),
            required
        );
        assert_eq!(
            server_alert(scenario, |_| Some(
                client_pki(scenario.leaf(), keys.signature).leaf
            )),
            Some(Alert::UNKNOWN_CA)
        );
    }
}

#[test]
fn a_server_certificate_does_not_authenticate_a_client() {
    let scenario = Scenario::new(Mode::Kemtls, SMALL).mutual();
    let for_server = |setup: &Setup| {
        Some(sibling(
            &setup.client_pki,
            setup.client_pki.leaf.algorithm(),
        ))
    };
    assert_eq!(
        server_alert(scenario, for_server),
        Some(Alert::BAD_CERTIFICATE)
    );
}

/// The client shows a trusted chain and follows the protocol, but with another private key.
#[test]
fn a_wrong_client_key_fails_on_the_server_before_any_data() {
    for scenario in full_modes().filter(|scenario| scenario.mutual) {
        let setup = scenario.build();
        let real = setup.client_pki.leaf.key();
        for (key, is_right) in [
            (real, true),
            (&PrivateKey::generate(real.algorithm()).unwrap(), false),
        ] {
            let mut puppet = Puppet::facing(&setup, Side::Server);
            let hello = puppet.real_hello();
            _ = puppet.send(Epoch::Plaintext, hello);
            let (certificate_epoch, finished_epoch, mode) = match scenario.mode {
                Mode::Kemtls => (
                    Epoch::AuthenticatedHandshake,
                    Epoch::AuthenticatedHandshake,
                    kemlab_spec::Mode::Kemtls,
                ),
                Mode::KemtlsPdk => (
                    Epoch::EarlyHandshake,
                    Epoch::Handshake,
                    kemlab_spec::Mode::Pdk,
                ),
                _ => (Epoch::Handshake, Epoch::Handshake, kemlab_spec::Mode::Tls13),
            };
            if scenario.mode == Mode::Kemtls {
                puppet
                    .send(Epoch::Handshake, puppet.kem_encapsulation())
                    .unwrap();
            }
            puppet
                .send(
                    certificate_epoch,
                    craft::certificate(setup.client_pki.leaf.chain()),
                )
                .unwrap();
            let mut view = puppet.view(mode);
            let proof = match key.algorithm().kind() {
                KeyKind::Signature => puppet
                    .send(Epoch::Handshake, puppet.certificate_verify(&view, key))
                    .map(|()| view = puppet.view(mode)),
                KeyKind::Kem => {
                    let to_client = view
                        .messages
                        .iter()
                        .rfind(|message| message[0] == kind::KEM_ENCAPSULATION)
                        .unwrap();
                    view.ss_c = Some(key.decapsulate(&to_client[7..]).unwrap().expose().to_vec());
                    Ok(())
                }
            };
            let finished = message(
                kind::FINISHED,
                &view.finished(kemlab_spec::Role::Client).unwrap(),
            );
            let verdict = proof.and_then(|()| puppet.send(finished_epoch, finished));
            assert_eq!(
                verdict.err().and_then(|error| error.alert()),
                (!is_right).then_some(Alert::DECRYPT_ERROR),
                "{scenario:?}"
            );
            _ = puppet.send_record(Epoch::Application, wire::DATA, b"data".to_vec());
            assert_eq!(!puppet.connection.received().is_empty(), is_right);
        }
    }
}

#[test]
fn a_leaf_or_a_scheme_that_was_not_offered_is_refused() {
    let setup = Scenario::new(Mode::Tls13, SMALL).build();
    let unoffered = sibling(&setup.server_pki, SigAlg::MLDSA44);
    let garbage = [kemlab_tls::pki::Certificate::from_der(&b"garbage"[..])];
    for (replacement, alert) in [
        (
            craft::certificate(unoffered.chain()),
            Alert::ILLEGAL_PARAMETER,
        ),
        (craft::certificate(&garbage), Alert::DECODE_ERROR),
        (
            message(
                kind::CERTIFICATE_VERIFY,
                &concat(&[4, 1], &vector(2, &[0; 64])),
            ),
            Alert::ILLEGAL_PARAMETER,
        ),
    ] {
        let pair = run_changed(&setup, |_, message| {
            if message[0] == replacement[0] {
                message.clone_from(&replacement);
            }
        });
        assert_eq!(sent_alert(&pair.client), Some(alert));
    }
}

#[test]
fn a_finished_of_the_wrong_length_is_a_wrong_finished() {
    for scenario in Scenario::all(SMALL) {
        let pair = run_changed(&scenario.build(), |_, finished| {
            if finished[0] == kind::FINISHED {
                *finished = message(kind::FINISHED, &concat(&finished[4..], &[0]));
            }
        });
        let alert = sent_alert(&pair.client).or(sent_alert(&pair.server));
        assert_eq!(alert, Some(Alert::DECRYPT_ERROR), "{scenario:?}");
    }
}

#[test]
fn a_client_that_requires_its_identity_gives_up_if_the_server_does_not_accept_it() {
    for (mode, other) in [(Mode::Tls13, "mldsa44"), (Mode::Kemtls, "mlkem1024")] {
        let setup = |required| {
            Scenario::new(mode, SMALL).mutual().build_with(
                |client| client.require_identity(required),
                |server| server.peer_keys([other.parse().unwrap()]),
            )
        };
        let alert = sent_alert(&setup(true).pair().settle().client);
        assert_eq!(alert, Some(Alert::HANDSHAKE_FAILURE));
        let alert = sent_alert(&setup(false).pair().settle().server);
        assert_eq!(alert, Some(Alert::CERTIFICATE_REQUIRED));
    }
}
