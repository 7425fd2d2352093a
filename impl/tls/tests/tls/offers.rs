//! What each side offers, and which certificate and group it picks from the other's offer.

use std::{collections::HashSet, sync::Arc};

use kemlab_spec::{machine, transcript::kind, vector};
use kemlab_tls::{
    ClientConfig, ClientOptions, ConfigBuilder, Connection, Mode, ServerConfig, ServerOptions,
    Side,
    crypto::{KemAlg, KeyAlg, KeyKind, PrivateKey, SigAlg, Status},
    pki::{Hierarchy, Template, TrustStore},
};

use crate::support::{
    craft::{self, Hello},
    log::Log,
    sent_alert,
    setup::{SMALL, Scenario, client_pki, name, pair, server_pki, sibling},
    wire::{self, run_changed},
};

const SLH_DSA_HYBRIDS: u16 = 0xFFFC;

fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(names: &str) -> Vec<T> {
    names.split(' ').map(|name| name.parse().unwrap()).collect()
}

fn trusting(all: &[Hierarchy]) -> TrustStore {
    TrustStore::new(all.iter().map(|pki| pki.root.certificate().clone())).unwrap()
}

fn serving(all: &[Hierarchy]) -> ConfigBuilder<ServerOptions> {
    let first = ServerConfig::builder(all[0].leaf.clone());
    all[1..]
        .iter()
        .fold(first, |server, pki| server.identity(pki.leaf.clone()))
}

/// `signature_algorithms` and `signature_algorithms_cert` in the ClientHello and in the
/// CertificateRequest of a mutual handshake whose keys are `leaf`.
fn lists_sent(leaf: &str, named: Option<&str>) -> [[Vec<u16>; 2]; 2] {
    let (pki, clients) = (server_pki(leaf, "ed25519"), client_pki(leaf, "ed25519"));
    let mut client = ClientConfig::builder(pki.trust_root());
    let mut server =
        ServerConfig::builder(pki.leaf).require_client_certificate(clients.trust_root());
    if let Some(named) = named {
        client = client.peer_keys(parsed(named)).issuers(parsed(named));
        server = server.peer_keys(parsed(named)).issuers(parsed(named));
    }
    let log = Arc::<Log>::default();
    pair(
        &client.build().unwrap(),
        &log.attach(server).build().unwrap(),
    )
    .settle();
    let sent = |kind| {
        log.messages()
            .into_iter()
            .find(|sent| sent.1[0] == kind)
            .unwrap()
            .1
    };
    let in_hello = Hello::parse(&sent(kind::CLIENT_HELLO)).extensions;
    let in_request = craft::take_extensions(&mut &sent(kind::CERTIFICATE_REQUEST)[5..]);
    [in_hello, in_request].map(|extensions| {
        let list = |code| {
            let body = &extensions.iter().find(|extension| extension.0 == code)?.1;
            let entries = body[2..].as_chunks().0.iter();
            Some(
                entries
                    .map(|entry| u16::from_be_bytes(*entry))
                    .collect::<Vec<_>>(),
            )
        };
        let keys = list(craft::SIGNATURE_ALGORITHMS).unwrap();
        [
            keys.clone(),
            list(craft::SIGNATURE_ALGORITHMS_CERT).unwrap_or(keys),
        ]
    })
}

#[test]
fn default_lists_are_short_and_begin_with_what_most_peers_have() {
    let common = [
        0x0904, 0x0905, 0x0906, 0x0403, 0x0503, 0x0603, 0x0807, 0x0804, 0x0805, 0x0806,
    ];
    let [in_hello, in_request] = lists_sent("ed25519", None);
    let [_, [kems, kem_issuers]] = lists_sent("mlkem768", None);
    assert!(kems.len() <= 128);
    for list in in_hello.iter().chain(&in_request).chain([&kem_issuers]) {
        assert!(list.len() <= 128, "{}", list.len());
        assert_eq!(list.iter().collect::<HashSet<_>>().len(), list.len());
        assert!(
            common.iter().all(|scheme| list[..16].contains(scheme)),
            "{list:04x?}"
        );
        assert!(
            list.is_sorted_by_key(|&scheme| scheme >= 0xFE00),
            "{list:04x?}"
        );
    }
}

#[test]
fn default_lists_have_every_current_algorithm_by_its_own_number_or_the_shared_one() {
    let [[keys, issuers], _] = lists_sent("ed25519", None);
    for alg in KeyAlg::all() {
        let number = match alg.to_string().contains("_slhdsa") {
            true => SLH_DSA_HYBRIDS,
            false => alg.schemes().next().unwrap(),
        };
        let is_current = alg.status() != Status::Superseded;
        let is_stateful = matches!(alg, KeyAlg::Signature(alg) if alg.is_stateful());
        assert_eq!(keys.contains(&number), is_current && !is_stateful, "{alg}");
        let signs = alg.kind() == KeyKind::Signature;
        assert_eq!(issuers.contains(&number), is_current && signs, "{alg}");
    }
}

#[test]
fn named_algorithms_keep_their_order_and_their_own_numbers() {
    let lists = lists_sent("ed25519", Some("p256_slhdsa-sha2-128f ed25519 mldsa44"));
    for list in lists.as_flattened() {
        assert_eq!(list, &[0xFF2C, 0x0807, 0x0904]);
    }
}

#[test]
fn named_algorithms_that_do_not_fit_share_a_number_too() {
    let current = KeyAlg::all().filter(|alg| alg.status() != Status::Superseded);
    let client = ClientConfig::builder(TrustStore::new([]).unwrap()).peer_keys(current);
    let hello = hello_of(client);
    let entries = hello.get(craft::SIGNATURE_ALGORITHMS).unwrap()[2..]
        .as_chunks()
        .0;
    assert!(entries.len() <= 128 && entries.contains(&SLH_DSA_HYBRIDS.to_be_bytes()));
}

fn hello_of(client: ConfigBuilder<ClientOptions>) -> Hello {
    let client = Connection::client(&client.build().unwrap(), name()).unwrap();
    Hello::parse(&client.outgoing()[5..])
}

/// Which of `chains`, each a leaf's and its issuers' algorithm, a server sends to this `client`.
fn served(
    chains: &[(&str, &str)],
    client: impl FnOnce(ConfigBuilder<ClientOptions>) -> ConfigBuilder<ClientOptions>,
) -> usize {
    let all: Vec<_> = chains
        .iter()
        .map(|(leaf, ca)| server_pki(leaf, ca))
        .collect();
    let client = client(ClientConfig::builder(trusting(&all)));
    let mut pair = pair(&client.build().unwrap(), &serving(&all).build().unwrap());
    place_of(&all, &pair.assert_works().client)
}

/// Which of `chains` a client sends to a server with a `leaf` key that accepts `keys` and `issuers`.
fn presented(chains: &[(&str, &str)], leaf: &str, keys: &str, issuers: &str) -> usize {
    let all: Vec<_> = chains
        .iter()
        .map(|(leaf, ca)| client_pki(leaf, ca))
        .collect();
    let pki = server_pki(leaf, "ed25519");
    let client = ClientConfig::builder(pki.trust_root());
    let client = all
        .iter()
        .fold(client, |client, own| client.identity(own.leaf.clone()));
    let server = ServerConfig::builder(pki.leaf)
        .require_client_certificate(trusting(&all))
        .peer_keys(parsed(keys))
        .issuers(parsed(issuers));
    let mut pair = pair(&client.build().unwrap(), &server.build().unwrap());
    place_of(&all, &pair.assert_works().server)
}

fn place_of(all: &[Hierarchy], receiver: &Connection) -> usize {
    let chain = &receiver.info().unwrap().peer_chain;
    all.iter()
        .position(|pki| pki.leaf.chain() == chain)
        .unwrap()
}

#[test]
fn each_side_sends_the_chain_whose_key_its_peer_lists_first() {
    for [one, other] in [["ecdsa-p256", "mldsa65"], ["mlkem512", "x25519_mlkem768"]] {
        let chains = [(one, "ed25519"), (other, "ed25519")];
        for (order, wanted) in [(format!("{one} {other}"), 0), (format!("{other} {one}"), 1)] {
            assert_eq!(
                served(&chains, |client| client.peer_keys(parsed(&order))),
                wanted
            );
            assert_eq!(presented(&chains, one, &order, "ed25519"), wanted);
        }
    }
    let chains = [("ecdsa-p256", "ecdsa-p256"), ("mldsa65", "mldsa65")];
    assert_eq!(served(&chains, |client| client), 1);
}

#[test]
fn a_strict_server_sends_its_first_chain_that_suits_the_client() {
    let all = ["ecdsa-p384", "ed25519", "mldsa44"].map(|leaf| server_pki(leaf, "ed25519"));
    let client = ClientConfig::builder(trusting(&all)).peer_keys(parsed("mldsa44 ed25519"));
    let server = serving(&all).strict_identity_order(true);
    let mut pair = pair(&client.build().unwrap(), &server.build().unwrap());
    assert_eq!(place_of(&all, &pair.assert_works().client), 1);
}

#[test]
fn each_side_sends_a_chain_whose_signatures_its_peer_lists() {
    let issuers = [
        "mldsa44",
        "ecdsa-p256",
        "ecdsa-p384",
        "rsa2048",
        "p256_slhdsa-sha2-128f",
    ];
    for leaf in ["ed25519", "mlkem512"] {
        let chains = issuers.map(|ca| (leaf, ca));
        for (wanted, ca) in issuers.into_iter().enumerate().skip(2) {
            assert_eq!(
                served(&chains[1..], |client| client.issuers(parsed(ca))),
                wanted - 1
            );
        }
        assert_eq!(presented(&chains[..3], leaf, leaf, "ecdsa-p256"), 1);
    }
    let chains = [("mldsa44", "mldsa44"), ("ed25519", "ed25519")];
    assert_eq!(
        served(&chains, |client| client.issuers(parsed("ed25519"))),
        1
    );
}

#[test]
fn a_kem_leaf_goes_to_every_client_that_offers_kemtls_and_can_verify_its_chain() {
    let chains = [("mldsa44", "ed25519"), ("mlkem768", "falcon512")];
    assert_eq!(served(&chains, |client| client), 1);
    assert_eq!(
        served(&chains, |client| client
            .peer_keys(parsed("mldsa44 mlkem768"))),
        1
    );
    assert_eq!(
        served(&chains, |client| client.peer_keys(parsed("mldsa44"))),
        0
    );
    assert_eq!(
        served(&chains, |client| client.issuers(parsed("ed25519"))),
        0
    );
}

#[test]
fn among_kem_leaves_the_clients_order_decides_whoever_signs() {
    let chains = [("x25519", "ecdsa-p256"), ("mlkem768", "falcon512")];
    assert_eq!(served(&chains, |client| client), 1);
}

#[test]
fn a_chain_with_assigned_numbers_wins_over_one_with_a_private_number() {
    let private_leaf = [("rsa2048_mldsa44", "ed25519"), ("ed25519", "ed25519")];
    let order = "rsa2048_mldsa44 ed25519";
    assert_eq!(
        served(&private_leaf, |client| client.peer_keys(parsed(order))),
        1
    );
    let private_issuer = [("mldsa44", "p256_mldsa44"), ("ed25519", "ed25519")];
    assert_eq!(served(&private_issuer, |client| client), 1);
    let issuers = "p256_mldsa44 ed25519";
    assert_eq!(
        presented(&private_issuer, "ed25519", "mldsa44 ed25519", issuers),
        1
    );
}

/// The messages with which `server` answers a default client's hello after `change`.
fn answer(server: ConfigBuilder<ServerOptions>, change: impl FnOnce(&mut Hello)) -> Vec<Vec<u8>> {
    let client = ClientConfig::builder(TrustStore::new([]).unwrap());
    let mut hello = hello_of(client.groups([KemAlg::X25519]));
    change(&mut hello);
    let log = Arc::<Log>::default();
    let mut server = Connection::server(&log.attach(server).build().unwrap());
    server
        .receive(&wire::plain(wire::HANDSHAKE, &hello.encode()))
        .unwrap();
    log.messages()
        .into_iter()
        .skip(1)
        .map(|sent| sent.1)
        .collect()
}

/// The Certificate message for a client with these two lists.
fn certificate_for(server: ConfigBuilder<ServerOptions>, keys: &[u16], issuers: &[u16]) -> Vec<u8> {
    let flight = answer(server, |hello| {
        hello.set(
            craft::SIGNATURE_ALGORITHMS,
            craft::code_points(keys.to_vec()),
        );
        hello.remove(craft::SIGNATURE_ALGORITHMS_CERT);
        if !issuers.is_empty() {
            hello.set(
                craft::SIGNATURE_ALGORITHMS_CERT,
                craft::code_points(issuers.to_vec()),
            );
        }
    });
    flight
        .into_iter()
        .find(|sent| sent[0] == kind::CERTIFICATE)
        .unwrap()
}

#[test]
fn one_list_serves_for_issuers_too_and_a_chain_is_sent_even_if_none_fits() {
    let all = [
        server_pki("ed25519", "mldsa44"),
        server_pki("ed25519", "ecdsa-p256"),
    ];
    let [first, second] = [0, 1].map(|at| craft::certificate(all[at].leaf.chain()));
    assert!(certificate_for(serving(&all), &[0x0807, 0x0403], &[]) == second);
    assert!(certificate_for(serving(&all), &[0x0807, 0x0403], &[0x0904]) == first);
    assert!(certificate_for(serving(&all), &[0x0807], &[0x0401]) == first);
}

#[test]
fn the_signature_of_a_root_on_itself_need_not_be_listed() {
    let (other, pki) = (
        server_pki("ed25519", "mldsa44"),
        server_pki("ecdsa-p256", "ed25519"),
    );
    let key = PrivateKey::generate(SigAlg::ECDSA_P256).unwrap();
    let own = Template::server([name()]).self_signed(key).unwrap();
    let server = serving(&[other, pki]).identity(own.clone());
    let sent = certificate_for(server, &[0x0807, 0x0403], &[0x0401]);
    assert!(sent == craft::certificate(own.chain()));
}

#[test]
fn an_rsa_key_signs_under_the_scheme_that_the_peer_lists_first() {
    let pki = [server_pki("rsa2048", "ed25519")];
    for order in [[0x0806, 0x0804], [0x0805, 0x0806]] {
        let flight = answer(serving(&pki), |hello| {
            hello.set(craft::SIGNATURE_ALGORITHMS, craft::code_points(order));
        });
        let verify = flight
            .iter()
            .find(|sent| sent[0] == kind::CERTIFICATE_VERIFY);
        assert_eq!(verify.unwrap()[4..6], order[0].to_be_bytes());
    }
}

#[test]
fn a_private_group_is_taken_only_where_no_assigned_one_would_serve() {
    let pki = [server_pki("ed25519", "ed25519")];
    for (at_client, at_server, wanted) in [
        ("x25519_mlkem512", None, "x25519_mlkem512"),
        ("x25519_mlkem512 x25519mlkem768", None, "x25519mlkem768"),
        ("x25519_mlkem512 x25519", None, "x25519"),
        ("x25519 x25519_mlkem512", None, "x25519"),
        ("hqc128 mlkem768", Some("hqc128 mlkem768"), "mlkem768"),
        ("x25519 hqc128", Some("hqc128 x25519"), "x25519"),
        ("hqc128 x25519", Some("hqc128 x25519"), "hqc128"),
        ("x25519 mlkem768", None, "mlkem768"),
    ] {
        let client = ClientConfig::builder(trusting(&pki)).groups(parsed(at_client));
        let server = match at_server {
            Some(groups) => serving(&pki).groups(parsed(groups)),
            None => serving(&pki),
        };
        let mut pair = pair(&client.build().unwrap(), &server.build().unwrap());
        let group = pair.assert_works().client.info().unwrap().group;
        assert_eq!(group.to_string(), wanted, "{at_client}");
    }
}

/// To oqs-provider, 0xFE0B is X448 with FrodoKEM-976, whose key has 15,688 bytes.
#[test]
fn a_client_that_means_another_group_by_our_number_gets_a_standard_one() {
    let pki = [server_pki("ed25519", "ed25519")];
    for server in [
        serving(&pki),
        serving(&pki).groups(parsed("x25519_mlkem512 x25519")),
    ] {
        let flight = answer(server, |hello| {
            let foreign = [&[0xFE, 0x0B][..], &vector(2, &[1; 15_688])].concat();
            let shares = [&foreign, &hello.get(craft::KEY_SHARE).unwrap()[2..]].concat();
            hello.set(craft::KEY_SHARE, vector(2, &shares));
            hello.set(
                craft::SUPPORTED_GROUPS,
                craft::code_points([0xFE0B, 0x001D]),
            );
        });
        let server_hello = Hello::parse(&flight[0]);
        assert_eq!(
            server_hello.get(craft::KEY_SHARE).unwrap()[..4],
            [0, 0x1D, 0, 32]
        );
    }
}

#[test]
fn a_leaf_of_the_offered_kind_but_another_algorithm_gets_the_specs_alert_on_both_sides() {
    for (mode, other) in [(Mode::Tls13, "mldsa44"), (Mode::Kemtls, "mlkem512")] {
        let setup = Scenario::new(mode, SMALL).mutual().build();
        let wanted = Some(machine::unoffered_leaf(setup.scenario.kind()) as u8);
        let other: KeyAlg = other.parse().unwrap();
        let clients = Template::client([name()]);
        let key = PrivateKey::generate(other).unwrap();
        for (sender, leaf) in [
            (Side::Server, sibling(&setup.server_pki, other)),
            (
                Side::Client,
                clients.issue(key, &setup.client_pki.intermediate).unwrap(),
            ),
        ] {
            let pair = run_changed(&setup, |from, message| {
                if (from, message[0]) == (sender, kind::CERTIFICATE) {
                    *message = craft::certificate(leaf.chain());
                }
            });
            let receiver = if sender == Side::Server {
                pair.client
            } else {
                pair.server
            };
            assert_eq!(sent_alert(&receiver).map(|alert| alert.code()), wanted);
        }
    }
}
