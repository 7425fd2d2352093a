//! Every mode when all goes well.

use kemlab_tls::{
    Alert, Authentication, CipherSuite, ClientConfig, Connection, Error, Mode, ServerConfig,
    Staples,
    crypto::{KemAlg, KeyAlg, SigAlg},
    pki::{Hierarchy, Template},
};

use crate::support::{
    sent_alert,
    setup::{HYBRID, PURE, SMALL, Scenario, client_pki, name, pair, server_pki, sibling},
};

fn export(connection: &Connection) -> Result<[u8; 40], Error> {
    let mut out = [0; 40];
    connection
        .export_keying_material(b"label", b"context", &mut out)
        .map(|()| out)
}

#[test]
fn every_mode_completes_with_pure_and_hybrid_keys_and_falls_back_where_it_must() {
    for base in Scenario::all(PURE).chain(Scenario::all(HYBRID)) {
        for (suite, (retry, stale)) in
            CipherSuite::ALL
                .iter()
                .zip([(false, false), (true, false), (false, true)])
        {
            let scenario = Scenario {
                suite: *suite,
                retry,
                stale,
                ..base
            };
            let setup = scenario.build();
            let mut pair = setup.pair();
            pair.assert_works();
            let (client, server) = (pair.client.info().unwrap(), pair.server.info().unwrap());
            for info in [client, server] {
                let found = (
                    info.mode,
                    info.mutual,
                    info.retried,
                    info.cipher_suite,
                    info.group.to_string(),
                );
                assert_eq!(
                    found,
                    (
                        scenario.outcome(),
                        base.mutual,
                        retry,
                        *suite,
                        base.keys.group.into()
                    ),
                    "{scenario:?}"
                );
                assert_eq!(info.server_name, Some(name()));
            }
            assert_eq!(client.peer_chain, setup.server_pki.leaf.chain());
            assert_eq!(client.peer_authentication, Authentication::Explicit);
            assert_eq!(
                server.peer_chain,
                if base.mutual {
                    setup.client_pki.leaf.chain()
                } else {
                    &[]
                }
            );
            assert_eq!(
                server.peer_authentication == Authentication::Explicit,
                base.mutual
            );
            assert_eq!(export(&pair.client).unwrap(), export(&pair.server).unwrap());
        }
    }
}

#[test]
fn each_mode_takes_the_round_trips_of_its_design() {
    for scenario in Scenario::all(SMALL) {
        let (mut pair, mut may_send, mut round_trips) = (scenario.build().pair(), None, 0);
        while pair.client.is_handshaking() {
            pair.server.receive(&pair.client.take_outgoing()).unwrap();
            pair.client.receive(&pair.server.take_outgoing()).unwrap();
            round_trips += 1;
            may_send = may_send.or(pair.client.can_send().then_some(round_trips));
        }
        let expected = match (scenario.mode, scenario.mutual) {
            (Mode::Kemtls, false) => (Some(1), 2),
            (Mode::Kemtls, true) => (Some(2), 3),
            _ => (Some(1), 1),
        };
        assert_eq!((may_send, round_trips), expected, "{scenario:?}");
    }
}

#[test]
fn a_kemtls_client_can_refuse_to_send_before_explicit_authentication() {
    for wait in [false, true] {
        let scenario = Scenario::new(Mode::Kemtls, SMALL);
        let mut pair = scenario
            .build_with(
                |client| client.wait_for_explicit_authentication(wait),
                |server| server,
            )
            .pair();
        assert_eq!(pair.client.peer_authentication(), Authentication::None);
        pair.server.receive(&pair.client.take_outgoing()).unwrap();
        pair.client.receive(&pair.server.take_outgoing()).unwrap();
        assert_eq!(pair.client.peer_authentication(), Authentication::Implicit);
        assert_eq!(pair.client.send(b"").is_err(), wait);
        assert!(matches!(
            (export(&pair.client), pair.client.update_keys()),
            (Err(Error::Usage(_)), Err(Error::Usage(_)))
        ));
        pair.assert_works();
    }
}

#[test]
fn one_server_speaks_kemtls_to_clients_that_offer_it_and_tls_13_to_the_rest() {
    let signing = server_pki("mldsa44", "mldsa44");
    let kem = sibling(&signing, KemAlg::MLKEM768);
    let server = ServerConfig::builder(signing.leaf.clone())
        .identity(kem)
        .build()
        .unwrap();
    let client = || ClientConfig::builder(signing.trust_root());
    for (client, mode) in [
        (client(), Mode::Kemtls),
        (client().peer_keys([SigAlg::MLDSA44.into()]), Mode::Tls13),
        (
            client().server_chain(signing.leaf.chain()),
            Mode::Tls13Cached,
        ),
    ] {
        assert_eq!(
            pair(&client.build().unwrap(), &server)
                .assert_works()
                .client
                .info()
                .unwrap()
                .mode,
            mode
        );
    }
}

#[test]
fn pdk_falls_back_when_early_authentication_is_not_wanted_or_the_suite_is_not_taken() {
    let scenario = Scenario::new(Mode::KemtlsPdk, SMALL);
    let identity = client_pki(SMALL.kem, SMALL.signature).leaf;
    let suites = [CipherSuite::Aes256GcmSha384, scenario.suite];
    for setup in [
        scenario.build_with(|client| client.identity(identity), |server| server),
        scenario
            .mutual()
            .build_with(|client| client.cipher_suites(suites), |server| server),
    ] {
        assert_eq!(
            setup.pair().assert_works().server.info().unwrap().mode,
            Mode::Kemtls
        );
    }
}

#[test]
fn sni_selects_among_certificates() {
    let other = Template::server(["other.test".parse().unwrap()]);
    let other = Hierarchy::generate(
        &other,
        KemAlg::X25519,
        SigAlg::ECDSA_P256,
        SigAlg::ECDSA_P256,
    )
    .unwrap();
    let wanted = server_pki("ed25519", "ed25519");
    let server = ServerConfig::builder(other.leaf)
        .identity(wanted.leaf.clone())
        .build()
        .unwrap();
    let client = |sni| {
        ClientConfig::builder(wanted.trust_root())
            .sni(sni)
            .build()
            .unwrap()
    };
    pair(&client(true), &server).assert_works();
    assert_eq!(
        sent_alert(&pair(&client(false), &server).settle().client),
        Some(Alert::UNKNOWN_CA)
    );
}

#[test]
fn alpn_takes_the_servers_favourite_or_fails() {
    let with = |offered: &[&str]| {
        let scenario = Scenario::new(Mode::Kemtls, SMALL);
        scenario
            .build_with(
                |client| client.alpn(offered.to_vec()),
                |server| server.alpn(["h2", "http/1.1"]),
            )
            .pair()
    };
    assert_eq!(
        with(&["http/1.1", "h2"])
            .assert_works()
            .client
            .info()
            .unwrap()
            .alpn
            .as_deref(),
        Some(&b"h2"[..])
    );
    assert_eq!(with(&[]).assert_works().client.info().unwrap().alpn, None);
    assert_eq!(
        with(&["smtp"]).settle().client.error(),
        Some(&Error::AlertReceived(Alert::NO_APPLICATION_PROTOCOL))
    );
}

#[test]
fn staples_go_to_clients_that_ask_for_them() {
    let staples = Staples::new(Some(vec![1; 300]), vec![vec![2; 100], vec![3; 100]]);
    for ask in [true, false] {
        // The ticket keeps them.
        let scenario = Scenario::new(Mode::Tls13Resumed, SMALL);
        let setup = scenario.build_with(
            |client| client.request_staples(ask),
            |server| server.staples(staples.clone()),
        );
        let expected = if ask {
            staples.clone()
        } else {
            Staples::default()
        };
        for mode in [Mode::Tls13, Mode::Tls13Resumed] {
            let mut pair = setup.bare_pair();
            let info = pair.assert_works().client.info().unwrap();
            assert_eq!((info.mode, &info.staples), (mode, &expected));
        }
    }
}

#[test]
fn a_server_pays_a_retry_for_a_post_quantum_group_but_not_for_its_favourite() {
    let pki = server_pki("ed25519", "ed25519");
    let server = ServerConfig::builder(pki.leaf.clone()).build().unwrap();
    for (groups, shares, chosen, retried) in [
        ("x25519 x25519mlkem768", "x25519", "x25519mlkem768", true),
        (
            "p256 mlkem1024 x25519mlkem768",
            "p256 mlkem1024",
            "mlkem1024",
            false,
        ),
        ("p384 x25519", "p384 x25519", "x25519", false),
    ] {
        let list = |names: &str| {
            names
                .split(' ')
                .map(|name| name.parse().unwrap())
                .collect::<Vec<_>>()
        };
        let client = ClientConfig::builder(pki.trust_root())
            .groups(list(groups))
            .key_shares(list(shares));
        let info = pair(&client.build().unwrap(), &server)
            .assert_works()
            .client
            .info()
            .unwrap()
            .clone();
        assert_eq!(
            (info.group.to_string(), info.retried),
            (chosen.into(), retried)
        );
    }
}

#[test]
fn a_configuration_that_cannot_work_is_refused_with_its_reason() {
    let pki = server_pki("x25519", "ed25519");
    let client = || ClientConfig::builder(pki.trust_root());
    for (builder, reason) in [
        (client().groups([]), "key exchanges is empty"),
        (
            client().groups([KemAlg::P256]).key_shares([KemAlg::X25519]),
            "not offered",
        ),
        (client().alpn([""]), "ALPN"),
        (client().max_fragment_len(0), "1 to 16384"),
        (
            client().server_chain(server_pki("x25519", "ed25519").leaf.chain()),
            "stored chain is refused",
        ),
        (
            client()
                .server_chain(pki.leaf.chain())
                .peer_keys([KeyAlg::Kem(KemAlg::MLKEM768)]),
            "not accepted",
        ),
    ] {
        let error = builder.build().unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn connections_and_configurations_can_be_shared_between_threads() {
    let setup = Scenario::new(Mode::Kemtls, SMALL).build();
    let mut pair = pair(&setup.client, &setup.server);
    std::thread::scope(|scope| _ = scope.spawn(|| _ = pair.assert_works()));
    std::thread::scope(|scope| _ = scope.spawn(|| assert!(pair.client.can_send())));
}

#[test]
fn a_server_follows_the_clients_order_of_suites_and_on_request_its_own_of_groups() {
    let suites = [CipherSuite::ALL[2], CipherSuite::ALL[0]];
    let groups = [KemAlg::X25519, KemAlg::P256];
    for (mode, strict) in [
        (Mode::Tls13, true),
        (Mode::Kemtls, true),
        (Mode::Kemtls, false),
    ] {
        let setup = Scenario::new(mode, SMALL).build_with(
            |client| {
                client
                    .cipher_suites(suites)
                    .groups(groups)
                    .key_shares([groups[1]])
            },
            |server| {
                server
                    .cipher_suites(CipherSuite::ALL.to_vec())
                    .groups(groups)
                    .strict_group_order(strict)
            },
        );
        let mut pair = setup.pair();
        let info = pair.assert_works().client.info().unwrap();
        assert_eq!(
            (info.cipher_suite, info.group, info.retried),
            (suites[0], groups[usize::from(!strict)], strict)
        );
    }
}
