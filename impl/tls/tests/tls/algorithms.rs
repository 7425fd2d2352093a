//! Every algorithm of the table, in every role that it can have. With `kemlab-crypto/research` on,
//! the table is longer.

use std::{sync::Mutex, thread, time::SystemTime};

use kemlab_spec::transcript::kind;
use kemlab_tls::{
    Alert, ClientConfig, HandshakeInfo, Mode, Side,
    crypto::{KemAlg, KeyAlg, SigAlg, Status},
    pki::{Certificate, Check, Hierarchy, Invalid, Template},
};

use crate::support::{
    sent_alert,
    setup::{Keys, SMALL, Scenario, Setup, client_pki, name, server_pki},
    wire::run_changed,
};

fn text(alg: impl ToString) -> &'static str {
    alg.to_string().leak()
}

/// Each algorithm alone, and each post-quantum one with a classical partner. The partners take turns.
fn with_hybrids<A: Copy + PartialEq>(
    all: Vec<A>,
    hybrids: Vec<A>,
    pq_part: fn(A) -> Option<A>,
) -> Vec<A> {
    let partnered = all.iter().enumerate().filter_map(|(turn, &alg)| {
        let candidates: Vec<_> = hybrids
            .iter()
            .filter(|&&hybrid| pq_part(hybrid) == Some(alg))
            .collect();
        candidates
            .get(turn % candidates.len().max(1))
            .map(|&&hybrid| hybrid)
    });
    all.iter().copied().chain(partnered).collect()
}

/// Checks that the handshake completes, and that it fails once a bit is flipped in any of `changes`,
/// each a sender and a type of message.
fn assert_works_only_unchanged(setup: &Setup, changes: &[(Side, u8)]) {
    let settled = |info: &HandshakeInfo| (info.mode, info.mutual);
    assert_eq!(
        setup.pair().assert_works().client.info().map(settled),
        Some((setup.scenario.mode, setup.scenario.mutual))
    );
    for &(changed_sender, kind) in changes {
        let pair = run_changed(setup, |sender, message| {
            if (sender, message[0]) == (changed_sender, kind) {
                // Inside the last value of the message, which is the ciphertext or the signature.
                let at = message.len() - 20;
                message[at] ^= 1;
            }
        });
        let receiver = if changed_sender == Side::Client {
            &pair.server
        } else {
            &pair.client
        };
        assert!(
            receiver.is_handshaking() && receiver.received().is_empty(),
            "{:?}",
            setup.scenario
        );
        assert!(
            kind != kind::CERTIFICATE_VERIFY || sent_alert(receiver) == Some(Alert::DECRYPT_ERROR)
        );
    }
}

/// Neither side names `alg`, unless it is superseded and so must be named.
fn unnamed(mode: Mode, keys: Keys, alg: impl Into<KeyAlg>) -> Scenario {
    Scenario {
        default_offers: alg.into().status() != Status::Superseded,
        ..Scenario::new(mode, keys)
    }
}

fn check_kem(kem: KemAlg) {
    if kem.public_key_len() <= 65535 {
        let setup = Scenario::new(
            Mode::Tls13,
            Keys {
                group: text(kem),
                ..SMALL
            },
        )
        .build();
        assert_works_only_unchanged(&setup, &[(Side::Server, kind::SERVER_HELLO)]);
    } else {
        let error = ClientConfig::builder(server_pki("ed25519", "ed25519").trust_root())
            .groups([kem])
            .build()
            .unwrap_err();
        assert!(error.to_string().contains(&format!(
            "{} bytes, but its field in TLS holds 65535",
            kem.public_key_len()
        )));
    }
    let keys = Keys {
        kem: text(KeyAlg::Kem(kem)),
        ..SMALL
    };
    let both = [Side::Client, Side::Server].map(|sender| (sender, kind::KEM_ENCAPSULATION));
    let setup = unnamed(Mode::Kemtls, keys, kem).mutual().build();
    assert_works_only_unchanged(&setup, &both);
    let Setup {
        server_pki,
        client_pki,
        ..
    } = setup;
    let scenario = unnamed(Mode::KemtlsPdk, keys, kem);
    let (client, server) = scenario.builders(&server_pki);
    assert_works_only_unchanged(
        &Setup::new(scenario, client, server, server_pki, client_pki),
        &[],
    );
}

/// The intermediate has `alg`, and so do both leaves if they can. A root would use it no differently.
fn check_signature(alg: SigAlg) {
    let leaf = if alg.is_stateful() {
        SMALL.signature
    } else {
        text(alg)
    };
    let scenario = unnamed(
        Mode::Tls13,
        Keys {
            signature: leaf,
            ..SMALL
        },
        alg,
    );
    let (own, quick): (KeyAlg, SigAlg) = (leaf.parse().unwrap(), SMALL.signature.parse().unwrap());
    let pki = Hierarchy::generate(&Template::server([name()]), own, alg, quick).unwrap();
    let mut chain = pki.leaf.chain().to_vec();
    let mut der = chain[0].der().to_vec();
    let at = der.len() - alg.signature_len() / 2;
    der[at] ^= 1;
    chain[0] = Certificate::from_der(der);
    let verdict = pki
        .trust_root()
        .verify(&chain, &Check::server(&name(), SystemTime::now()));
    assert!(
        matches!(verdict, Err(Invalid::BadSignature { .. })),
        "{alg}"
    );

    let (mut client, mut server) = scenario.builders(&pki);
    if !scenario.default_offers {
        client = client.issuers([alg, quick]);
        server = server.issuers([quick]);
    }
    let clients = client_pki(leaf, "ed25519");
    let setup = Setup::new(
        scenario.mutual(),
        client.identity(clients.leaf.clone()),
        server.require_client_certificate(clients.trust_root()),
        pki,
        clients,
    );
    assert_works_only_unchanged(&setup, &[(Side::Server, kind::CERTIFICATE_VERIFY)]);
}

/// XMSS^MT and the small sets of SLH-DSA take many seconds each. One set of each stands for the rest.
fn has_large_trees(alg: KeyAlg) -> bool {
    let KeyAlg::Signature(alg) = alg else {
        return false;
    };
    let is_small_slh = text(alg).starts_with("slhdsa") && text(alg).ends_with('s');
    (alg.is_stateful() && alg.level() > 1) || (is_small_slh && text(alg) != "slhdsa-sha2-128s")
}

/// A composite's turn takes several RSA keys, and up to a second for each.
fn is_composite_with_rsa(alg: KeyAlg) -> bool {
    alg.is_composite() && text(alg).contains("RSA")
}

#[test]
fn every_algorithm_completes_a_handshake_in_every_role_and_fails_when_changed() {
    check_each(|alg| !has_large_trees(alg) && !is_composite_with_rsa(alg));
}

#[test]
#[ignore = "takes a minute: ci/test runs it"]
fn so_do_those_with_large_trees() {
    check_each(has_large_trees);
}

#[test]
#[ignore = "makes many RSA keys: ci/test runs it"]
fn so_do_the_composites_with_rsa() {
    check_each(is_composite_with_rsa);
}

fn check_each(is_wanted: fn(KeyAlg) -> bool) {
    let kems = with_hybrids(
        KemAlg::all().collect(),
        KemAlg::hybrids().collect(),
        KemAlg::post_quantum_part,
    );
    let mut signatures = with_hybrids(
        SigAlg::all().collect(),
        SigAlg::hybrids().collect(),
        SigAlg::post_quantum_part,
    );
    // These take seconds each, and the combiner is blind to the parameter set.
    let is_slow = |alg: &SigAlg| (alg.is_stateful() && alg.level() > 1) || text(alg).ends_with('s');
    signatures.retain(|alg| alg.classical_part().is_none() || !is_slow(alg));
    // The build with every algorithm need not repeat the slow ones of the default build.
    let only = std::env::var("KEMLAB_ONLY_STATUS").ok();
    let algorithms = kems
        .into_iter()
        .map(KeyAlg::Kem)
        .chain(signatures.into_iter().map(KeyAlg::Signature))
        .chain(KeyAlg::all().filter(|alg| alg.is_composite()));
    let algorithms: Vec<_> = algorithms
        .filter(|&alg| is_wanted(alg))
        .filter(|alg| {
            only.as_ref()
                .is_none_or(|only| *only == alg.status().to_string())
        })
        .collect();
    assert!(!algorithms.is_empty());
    let queue = Mutex::new(algorithms);
    let next = || queue.lock().unwrap().pop();
    let work = || {
        while let Some(alg) = next() {
            match alg {
                KeyAlg::Kem(kem) => check_kem(kem),
                KeyAlg::Signature(alg) => check_signature(alg),
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().unwrap().get() {
            scope.spawn(work);
        }
        work();
    });
}
