//! `trust_anchors`: which form of its certificate a peer gets.

use kemlab_spec::transcript::kind;
use kemlab_tls::{
    Alert, ClientConfig, ClientOptions, Compression, ConfigBuilder, Error, HandshakeInfo,
    MessageType, Mode, ServerConfig, ServerOptions, Side,
    crypto::SigAlg,
    pki::{Hierarchy, Identity, Invalid, TrustAnchorId, mtc},
};

use crate::support::{
    sent_alert,
    setup::{SMALL, Scenario, Setup, client_pki, pair, server_pki},
};

const LEAVES: [(&str, Mode); 2] = [("ed25519", Mode::Tls13), ("mlkem512", Mode::Kemtls)];

/// One key in every form.
struct Site {
    pki: Hierarchy,
    mtc: mtc::Issued,
    suppressed: Identity,
}

fn id(text: &str) -> TrustAnchorId {
    text.parse().unwrap()
}

impl Site {
    fn new(pki: Hierarchy) -> Self {
        Self {
            mtc: mtc::issue(&pki.leaf, SigAlg::ECDSA_P256, &mtc::Shape::default()).unwrap(),
            suppressed: pki.leaf.without_issuers().under_anchor(id("32473.9")),
            pki,
        }
    }

    fn of(leaf: &str) -> Self {
        Self::new(server_pki(leaf, "ed25519"))
    }

    /// The largest comes first, so that no choice follows from the order.
    fn forms(&self) -> [Identity; 4] {
        let (standalone, relative) = (&self.mtc.standalone, &self.mtc.landmark_relative);
        [&self.pki.leaf, &self.suppressed, standalone, relative].map(Identity::clone)
    }

    fn server(&self) -> ConfigBuilder<ServerOptions> {
        let [first, others @ ..] = self.forms();
        (others.into_iter()).fold(ServerConfig::builder(first), |it, form| it.identity(form))
    }

    fn client(&self) -> ConfigBuilder<ClientOptions> {
        ClientConfig::builder(self.pki.trust_root())
    }
}

/// What each side knows after a handshake that works.
fn run(
    client: ConfigBuilder<ClientOptions>,
    server: ConfigBuilder<ServerOptions>,
) -> [HandshakeInfo; 2] {
    let mut pair = pair(&client.build().unwrap(), &server.build().unwrap());
    pair.assert_works();
    [pair.client, pair.server].map(|side| side.info().unwrap().clone())
}

#[test]
fn a_client_gets_the_best_form_that_it_names() {
    for (leaf, mode) in LEAVES {
        let site = Site::of(leaf);
        let [x509, suppressed, standalone, relative] = site.forms();
        let (trust, intermediate) = (&site.mtc.trust, site.pki.intermediate.certificate());
        let naming = (site.pki.trust_root()).naming(intermediate.clone(), id("32473.9"));
        let stranger = Site::of(leaf).mtc.trust;
        let cases = [
            (site.client().verifier(trust.clone()), &relative),
            (
                site.client().verifier(trust.with_stale_landmarks()),
                &standalone,
            ),
            (
                site.client().verifier(trust.without_landmarks()),
                &standalone,
            ),
            (ClientConfig::builder(naming.unwrap()), &suppressed),
            (site.client(), &x509),
            (
                site.client().verifier(trust.clone()).trust_anchors([]),
                &x509,
            ),
            (
                site.client()
                    .verifier(stranger)
                    .trust_anchors([id("32473.77")]),
                &x509,
            ),
        ];
        for (case, (client, form)) in cases.into_iter().enumerate() {
            let [info, _] = run(client, site.server());
            assert_eq!(
                (info.mode, &info.peer_chain[..]),
                (mode, form.chain()),
                "{case}"
            );
            assert_eq!(info.peer_matched_anchor, case < 4, "{case}");
            assert_eq!(info.available_anchors.len(), if case == 4 { 0 } else { 3 });
            if case < 4 {
                assert_eq!(info.available_anchors.first(), form.trust_anchor());
            }
        }
    }
}

#[test]
fn kemtls_with_a_landmark_has_no_signature_at_all() {
    let site = Site::of("mlkem512");
    let client = site.client().verifier(site.mtc.trust.clone());
    let (scenario, clients) = (
        Scenario::new(Mode::Kemtls, SMALL),
        client_pki("x25519", "ed25519"),
    );
    let setup = Setup::new(scenario, client, site.server(), site.pki, clients);
    let mut pair = setup.pair();
    let chain = &pair.assert_works().client.info().unwrap().peer_chain;
    let forms = Vec::from_iter(chain.iter().map(|it| it.mtc_form()));
    assert_eq!(forms, [Some(mtc::Form::LandmarkRelative)]);
    let messages = setup.client_log.messages();
    assert!(messages.iter().any(|it| it.1[0] == kind::CERTIFICATE));
    assert!(
        messages
            .iter()
            .all(|it| it.1[0] != kind::CERTIFICATE_VERIFY)
    );
}

#[test]
fn a_server_with_no_x509_chain_refuses_a_client_that_names_nothing() {
    let site = Site::of("ed25519");
    let server = ServerConfig::builder(site.mtc.standalone.clone()).build();
    let mut pair = pair(&site.client().build().unwrap(), &server.unwrap());
    pair.settle();
    assert_eq!(sent_alert(&pair.server), Some(Alert::HANDSHAKE_FAILURE));
    let (error, ca) = (pair.server.error(), site.mtc.standalone.trust_anchor());
    assert!(
        error
            .unwrap()
            .to_string()
            .contains(&ca.unwrap().to_string())
    );
}

#[test]
fn a_client_that_names_more_than_it_trusts_refuses_what_it_gets() {
    let site = Site::of("ed25519");
    let trust = &site.mtc.trust;
    let refusal = |client: ConfigBuilder<ClientOptions>| {
        let client = client.trust_anchors(trust.anchor_ids()).build().unwrap();
        let server = ServerConfig::builder(site.mtc.landmark_relative.clone());
        let mut pair = pair(&client, &server.build().unwrap());
        pair.settle();
        assert_eq!(sent_alert(&pair.client), Some(Alert::UNKNOWN_CA));
        pair.client.error().unwrap().clone()
    };
    assert!(matches!(
        refusal(site.client().verifier(trust.with_stale_landmarks())),
        Error::Certificate(Invalid::UnknownLandmark { .. })
    ));
    assert!(matches!(
        refusal(site.client()),
        Error::Certificate(Invalid::UnknownMtcCa { .. })
    ));
}

#[test]
fn a_server_names_anchors_for_the_clients_certificate_too() {
    for (leaf, _) in LEAVES {
        let (site, user) = (Site::of(leaf), Site::new(client_pki(leaf, "ed25519")));
        let client =
            || (user.forms().into_iter()).fold(site.client(), |it, form| it.identity(form));
        let server = || {
            site.server()
                .require_client_certificate(user.pki.trust_root())
        };
        let [_, info] = run(client(), server());
        assert_eq!(info.peer_chain, user.pki.leaf.chain());
        let [_, info] = run(
            client(),
            server().verifier(user.mtc.trust.without_landmarks()),
        );
        assert_eq!(info.peer_chain, user.mtc.standalone.chain());
        assert!(info.peer_matched_anchor);
    }
}

#[test]
fn a_merkle_tree_certificate_can_be_held_compressed_resumed_and_sent_after_a_retry() {
    for (leaf, mode) in LEAVES {
        let site = Site::of(leaf);
        let chain = site.mtc.standalone.chain();
        let client = || site.client().verifier(site.mtc.trust.without_landmarks());
        let [held, _] = run(client().server_chain(chain), site.server());
        assert!(matches!(held.mode, Mode::Tls13Cached | Mode::KemtlsPdk));
        assert_eq!(held.peer_chain, chain);

        let client = client().key_shares([]).compression([Compression::Zlib]);
        let client = client.observer(|it| {
            assert!(it.sender == Side::Client || it.kind != MessageType::CERTIFICATE);
        });
        let server = site.server().compression([Compression::Zlib]);
        let (client, server) = (client.build().unwrap(), server.build().unwrap());
        for expected in [
            mode,
            if mode == Mode::Tls13 {
                Mode::Tls13Resumed
            } else {
                mode
            },
        ] {
            let mut pair = pair(&client, &server);
            let info = pair.assert_works().client.info().unwrap();
            assert_eq!(
                (info.mode, info.retried, &info.peer_chain[..]),
                (expected, true, chain)
            );
        }
    }
}
