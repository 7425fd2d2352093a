//! kemlab at both ends.

use kemlab_quic::tls::{
    Authentication, CipherSuite, ClientConfig, Compression, Mode,
    crypto::{KemAlg, SigAlg},
    pki::{Certificate, TrustAnchorId, mtc},
};

use crate::support::*;

#[tokio::test]
async fn every_mode_works_with_every_suite_and_either_retry() {
    for (mode, leaf) in [
        (Mode::Tls13, "mldsa44"),
        (Mode::Tls13Cached, "mldsa44"),
        (Mode::Tls13Resumed, "mldsa44"),
        (Mode::Kemtls, "mlkem768"),
        (Mode::KemtlsPdk, "mlkem768"),
    ] {
        let pki = server_pki(leaf, "mldsa44");
        for (case, &suite) in CipherSuite::ALL.iter().enumerate() {
            let (hello_retry, retry_packet) = (case == 1, case == 2);
            let mut ours = client(&pki).cipher_suites([suite]);
            if matches!(mode, Mode::Tls13Cached | Mode::KemtlsPdk) {
                ours = ours.server_chain(pki.leaf.chain());
            }
            if hello_retry {
                ours = ours.key_shares([KemAlg::X25519]);
            }
            let mut pair = Pair::of(ours, server(&pki));
            pair.retries = retry_packet;
            if mode == Mode::Tls13Resumed {
                pair.works().await;
            }
            let ends = pair.works().await;
            let outcome = match mode {
                Mode::KemtlsPdk if hello_retry => Mode::Kemtls,
                _ => mode,
            };
            for info in ends.each_ref().map(info) {
                assert_eq!(
                    (info.mode, info.cipher_suite, info.retried),
                    (outcome, suite, hello_retry)
                );
                assert_eq!(info.alpn.as_deref(), Some(ALPN));
            }
            assert_eq!(info(&ends[0]).peer_authentication, Authentication::Explicit);
            let chain = ends[0]
                .peer_identity()
                .unwrap()
                .downcast::<Vec<Certificate>>();
            assert_eq!(*chain.unwrap(), pki.leaf.chain());
            assert!(ends[1].peer_identity().is_none());
        }
    }
}

#[tokio::test]
async fn every_form_of_certificate_is_carried() {
    for leaf in ["mldsa44", "mlkem512"] {
        let pki = server_pki(leaf, "mldsa44");
        let issued = mtc::issue(&pki.leaf, SigAlg::MLDSA44, &mtc::Shape::default()).unwrap();
        let id: TrustAnchorId = "32473.9".parse().unwrap();
        let suppressed = pki.leaf.without_issuers().under_anchor(id.clone());
        let naming = pki
            .trust_root()
            .naming(pki.intermediate.certificate().clone(), id);
        for (ours, form) in [
            (client(&pki), &pki.leaf),
            (client(&pki).verifier(naming.unwrap()), &suppressed),
            (
                client(&pki).verifier(issued.trust.without_landmarks()),
                &issued.standalone,
            ),
            (
                client(&pki).verifier(issued.trust.clone()),
                &issued.landmark_relative,
            ),
        ] {
            let theirs = server(&pki)
                .identity(form.clone())
                .compression([Compression::Zlib]);
            let ends = Pair::of(ours.compression([Compression::Zlib]), theirs)
                .works()
                .await;
            let info = info(&ends[0]);
            assert!(info.peer_chain == form.chain() && info.peer_compression.is_some());
        }
    }
}

#[tokio::test]
async fn a_client_authenticates_with_a_chain_that_is_larger_than_quinns_own_buffer() {
    let (pki, user) = (
        server_pki("mldsa87", "mldsa87"),
        client_pki("mldsa44", "slhdsa-sha2-128f"),
    );
    let theirs = || server(&pki).require_client_certificate(user.trust_root());
    let ends = Pair::of(client(&pki).identity(user.leaf.clone()), theirs())
        .works()
        .await;
    assert_eq!(info(&ends[1]).peer_chain, user.leaf.chain());
    const CERTIFICATE_REQUIRED: u64 = 0x174;
    assert_eq!(
        Pair::of(client(&pki), theirs()).fails().await,
        [CERTIFICATE_REQUIRED; 2]
    );
}

#[tokio::test]
async fn both_sides_must_agree_on_a_protocol_if_either_names_one() {
    const NO_APPLICATION_PROTOCOL: u64 = 0x178;
    let pki = server_pki("ed25519", "ed25519");
    let none = || Vec::<&str>::new();
    for (ours, theirs) in [
        (none(), vec!["a"]),
        (vec!["a"], none()),
        (vec!["a"], vec!["b"]),
    ] {
        let pair = Pair::of(client(&pki).alpn(ours), server(&pki).alpn(theirs));
        assert_eq!(pair.fails().await, [NO_APPLICATION_PROTOCOL; 2]);
    }
    Pair::of(client(&pki).alpn(none()), server(&pki).alpn(none()))
        .works()
        .await;
}

#[tokio::test]
async fn a_chain_that_is_not_trusted_or_a_name_that_is_none_is_refused() {
    const UNKNOWN_CA: u64 = 0x130;
    let [pki, other] = ["mlkem512"; 2].map(|leaf| server_pki(leaf, "mldsa44"));
    let nobody = ClientConfig::builder(client_pki("ed25519", "ed25519").trust_root()).alpn([ALPN]);
    assert_eq!(
        Pair::of(nobody, server(&other)).fails().await,
        [UNKNOWN_CA; 2]
    );

    let endpoint = dialling(quic_client(client(&pki).server_chain(pki.leaf.chain())));
    for name in ["no name", "other.test"] {
        let refused = endpoint
            .connect(endpoint.local_addr().unwrap(), name)
            .unwrap_err();
        assert!(refused.to_string().contains(name), "{refused}");
    }
}
