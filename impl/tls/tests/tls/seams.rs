//! A user's own verifier and resolver.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use kemlab_tls::{
    Alert, Candidate, ClientConfig, Connection, Mode, Request, Resolver, ServerConfig, Verifier,
    crypto::{PublicKey, SigAlg},
    pki::{Certificate, Check, Invalid, TrustStore},
};

use crate::support::{
    Pair, sent_alert,
    setup::{client_pki, name, pair, server_pki, sibling},
};

/// Takes one leaf, whoever has issued it, and counts its calls.
struct Pinned(Certificate, Arc<AtomicUsize>);

impl Verifier for Pinned {
    fn verify(&self, chain: &[Certificate], _: &Check<'_>) -> Result<PublicKey, Invalid> {
        self.1.fetch_add(1, Relaxed);
        match chain[0] == self.0 {
            true => self.0.public_key(),
            false => Err(Invalid::Refused("it is not the pinned one".into())),
        }
    }
}

/// Has one certificate for the tests' name, which can be replaced.
#[derive(Clone)]
struct Renewed(Arc<Mutex<Candidate>>);

impl Resolver for Renewed {
    fn resolve(&self, request: &Request<'_>) -> Vec<Candidate> {
        let is_ours = request.server_name() == Some(&name());
        Vec::from_iter(is_ours.then(|| self.0.lock().unwrap().clone()))
    }
}

fn no_roots() -> TrustStore {
    TrustStore::new([]).unwrap()
}

#[test]
fn a_verifier_has_the_last_word_in_every_handshake() {
    for (leaf, held) in [
        ("ed25519", Mode::Tls13Cached),
        ("mlkem512", Mode::KemtlsPdk),
    ] {
        let (pki, calls) = (server_pki(leaf, "ed25519"), Arc::<AtomicUsize>::default());
        let pinned = || Pinned(pki.leaf.certificate().clone(), calls.clone());
        let server = ServerConfig::builder(pki.leaf.clone()).build().unwrap();
        let client = || ClientConfig::builder(no_roots()).verifier(pinned());
        pair(&client().build().unwrap(), &server).assert_works();
        let holder = client().server_chain(pki.leaf.chain()).build().unwrap();
        for _ in 0..2 {
            let mut pair = pair(&holder, &server);
            assert_eq!(pair.assert_works().client.info().unwrap().mode, held);
        }
        assert_eq!(calls.load(Relaxed), 3);

        // The trust store would take this one.
        let other = ServerConfig::builder(sibling(&pki, pki.leaf.algorithm()));
        let client = ClientConfig::builder(pki.trust_root()).verifier(pinned());
        let mut pair = pair(&client.build().unwrap(), &other.build().unwrap());
        assert_eq!(
            sent_alert(&pair.settle().client),
            Some(Alert::BAD_CERTIFICATE)
        );
        assert!(pair.client.error().unwrap().to_string().contains("pinned"));
    }
}

#[test]
fn a_key_that_a_verifier_gives_must_still_have_been_offered_and_be_held() {
    struct Always(Certificate);
    impl Verifier for Always {
        fn verify(&self, _: &[Certificate], _: &Check<'_>) -> Result<PublicKey, Invalid> {
            self.0.public_key()
        }
    }
    let pki = server_pki("ecdsa-p256", "ed25519");
    let server = ServerConfig::builder(pki.leaf.clone()).build().unwrap();
    for (key, alert) in [
        (SigAlg::ECDSA_P256, Alert::DECRYPT_ERROR),
        (SigAlg::MLDSA44, Alert::ILLEGAL_PARAMETER),
    ] {
        let client = ClientConfig::builder(no_roots())
            .verifier(Always(sibling(&pki, key).certificate().clone()))
            .peer_keys([SigAlg::ECDSA_P256.into()]);
        let mut pair = pair(&client.build().unwrap(), &server);
        assert_eq!(sent_alert(&pair.settle().client), Some(alert));
    }
}

#[test]
fn a_server_that_asks_for_no_certificate_takes_no_verifier() {
    let server = ServerConfig::builder(server_pki("ed25519", "ed25519").leaf);
    let error = server.verifier(no_roots()).build().unwrap_err();
    assert!(error.to_string().contains("requires no client certificate"));
}

#[test]
fn a_resolver_renews_a_certificate_in_a_running_server() {
    let pki = server_pki("ed25519", "ed25519");
    let current = Renewed(Arc::new(Mutex::new(
        Candidate::new(pki.leaf.clone()).unwrap(),
    )));
    let server = ServerConfig::resolving(current.clone()).tickets(0);
    let (client, server) = (
        ClientConfig::builder(pki.trust_root()),
        server.build().unwrap(),
    );
    let client = client.build().unwrap();
    let kem = server_pki("mlkem512", "ed25519").leaf.algorithm();
    for identity in [pki.leaf.clone(), sibling(&pki, kem)] {
        *current.0.lock().unwrap() = Candidate::new(identity.clone()).unwrap();
        let mut pair = pair(&client, &server);
        assert_eq!(
            pair.assert_works().client.info().unwrap().peer_chain,
            identity.chain()
        );
    }

    let mut pair = Pair {
        client: Connection::client(&client, "other.test".parse().unwrap()).unwrap(),
        server: Connection::server(&server),
    };
    assert_eq!(
        sent_alert(&pair.settle().server),
        Some(Alert::HANDSHAKE_FAILURE)
    );
    assert!(
        pair.server
            .error()
            .unwrap()
            .to_string()
            .contains("no certificate")
    );
}

#[test]
fn a_resolver_supplies_a_clients_certificate_in_every_protocol() {
    for (leaf, holds_chain) in [("ed25519", false), ("mlkem512", false), ("mlkem512", true)] {
        let (pki, user) = (server_pki(leaf, "ed25519"), client_pki(leaf, "ed25519"));
        let own = Renewed(Arc::new(Mutex::new(
            Candidate::new(user.leaf.clone()).unwrap(),
        )));
        let mut client = ClientConfig::builder(pki.trust_root()).resolver(own);
        if holds_chain {
            client = client.server_chain(pki.leaf.chain());
        }
        let server = ServerConfig::builder(pki.leaf).require_client_certificate(user.trust_root());
        let mut pair = pair(&client.build().unwrap(), &server.build().unwrap());
        let info = pair.assert_works().server.info().unwrap();
        assert_eq!(info.peer_chain, user.leaf.chain());
        assert_eq!(info.mode == Mode::KemtlsPdk, holds_chain);
    }
}
