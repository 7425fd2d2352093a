//! Algorithms that a user adds to a registry, in each role.

#[path = "../../examples/own_algorithm/toy.rs"]
mod toy;

use std::{fs, time::SystemTime};

use kemlab_crypto::{KeyAlg, KeyKind, Registry};
use kemlab_pki::{Check, Hierarchy, Identity, Template, TrustStore};
use kemlab_tls::{Alert, ClientConfig, Mode, ServerConfig};

use crate::support::{
    sent_alert,
    setup::{name, pair},
};
use toy::Toy;

/// `kem0`, `sig0` and so on, `count` of each.
fn toys(count: usize) -> Registry {
    let mut registry = Registry::default();
    for n in 0..count {
        let entry = registry.free_entry(KeyKind::Kem, &format!("kem{n}"), 1);
        registry.add_kem(entry.unwrap(), Toy).unwrap();
        let entry = registry.free_entry(KeyKind::Signature, &format!("sig{n}"), 1);
        registry.add_signature(entry.unwrap(), Toy).unwrap();
    }
    registry
}

fn pki(registry: &Registry, template: &Template, leaf: &str, ca: &str) -> Hierarchy {
    let (leaf, ca) = (registry.key(leaf).unwrap(), registry.signature(ca).unwrap());
    Hierarchy::generate(template, leaf, ca, ca).unwrap()
}

/// Unlike `trust_root`, it knows only the built-in algorithms.
fn plain_trust(pki: &Hierarchy) -> TrustStore {
    TrustStore::new([pki.root.certificate().clone()]).unwrap()
}

#[test]
fn an_added_algorithm_serves_in_every_role_alone_and_in_hybrids() {
    // The last of 50 have numbers outside the ranges for private use.
    let registry = toys(50);
    for (group, kem, signature) in [
        ("kem0", "kem1", "sig0"),
        ("x25519_kem0", "p384_kem2", "ed25519_sig1"),
        ("p256_kem49", "kem49", "p256_sig49"),
    ] {
        for (mode, leaf) in [
            (Mode::Tls13, signature),
            (Mode::Kemtls, kem),
            (Mode::KemtlsPdk, kem),
        ] {
            let servers = pki(&registry, &Template::server([name()]), leaf, signature);
            let clients = pki(&registry, &Template::client([name()]), leaf, signature);
            let group = registry.kem(group).unwrap();
            let mut client = ClientConfig::builder(plain_trust(&servers))
                .algorithms(registry.clone())
                .groups([group])
                .identity(clients.leaf.clone());
            if mode == Mode::KemtlsPdk {
                client = client.server_chain(servers.leaf.chain());
            }
            let server = ServerConfig::builder(servers.leaf)
                .algorithms(registry.clone())
                .require_client_certificate(plain_trust(&clients));
            let (client, server) = (client.build().unwrap(), server.build().unwrap());
            let modes = match mode {
                Mode::Tls13 => vec![mode, Mode::Tls13Resumed],
                _ => vec![mode],
            };
            for mode in modes {
                let mut pair = pair(&client, &server);
                pair.assert_works();
                for info in [pair.client.info().unwrap(), pair.server.info().unwrap()] {
                    let expected = (mode, group, registry.key(leaf).ok());
                    assert_eq!((info.mode, info.group, info.peer_key), expected);
                }
            }
        }
    }
}

#[test]
fn a_clients_default_groups_include_the_added_ones() {
    let registry = toys(1);
    let servers = pki(&registry, &Template::server([name()]), "sig0", "sig0");
    let group = registry.kem("p256_kem0").unwrap();
    let client = ClientConfig::builder(plain_trust(&servers)).algorithms(registry);
    let server = ServerConfig::builder(servers.leaf).groups([group]);
    let mut pair = pair(&client.build().unwrap(), &server.build().unwrap());
    assert_eq!(pair.assert_works().client.info().unwrap().group, group);
}

#[test]
fn a_client_without_the_algorithm_refuses_its_issuer() {
    let servers = pki(&toys(1), &Template::server([name()]), "ed25519", "sig0");
    let client = ClientConfig::builder(plain_trust(&servers))
        .build()
        .unwrap();
    let mut pair = pair(
        &client,
        &ServerConfig::builder(servers.leaf).build().unwrap(),
    );
    assert_eq!(
        sent_alert(&pair.settle().client),
        Some(Alert::UNSUPPORTED_CERTIFICATE)
    );
}

#[test]
fn a_chain_with_added_algorithms_is_loaded_described_and_validated() {
    let registry = toys(1);
    let made = pki(&registry, &Template::server([name()]), "p256_sig0", "sig0");
    let folder = tempfile::tempdir().unwrap();
    let (chain, key) = (folder.path().join("chain"), folder.path().join("key"));
    let all = [&made.root, &made.leaf, &made.intermediate];
    fs::write(&chain, all.map(|own| own.certificate().to_pem()).concat()).unwrap();
    fs::write(&key, made.leaf.key().to_pkcs8().unwrap()).unwrap();

    assert!(Identity::load(&chain, &key).is_err());
    let loaded = Identity::load_with(&chain, &key, &registry).unwrap();
    assert_eq!(loaded.chain(), made.leaf.chain());
    let info = loaded.certificate().info_with(&registry).unwrap();
    assert_eq!(Ok(info.algorithm), registry.key("p256_sig0"));
    assert_eq!(info.signature_algorithm, "sig0");

    let name = name();
    let check = Check::server(&name, SystemTime::now());
    let verify = |trust: &TrustStore| {
        trust
            .verify(loaded.chain(), &check)
            .map(|key| key.algorithm())
    };
    let plain = plain_trust(&made);
    assert!(verify(&plain).is_err());
    assert_eq!(verify(&plain.using(&registry)), Ok(info.algorithm));
    assert_eq!(verify(&made.trust_root()), Ok(info.algorithm));
}

#[test]
fn a_free_entry_keeps_certificates_at_the_size_that_ml_dsas_identifiers_give() {
    let registry = toys(1);
    let overhead = |name: &str| {
        let KeyAlg::Signature(alg) = registry.key(name).unwrap() else {
            panic!("{name} signs");
        };
        alg.certificate_signature_id().len()
    };
    assert_eq!(overhead("sig0"), overhead("mldsa44"));
    assert_eq!(overhead("p256_sig0"), overhead("p256_mldsa44"));
}
