//! quinn over rustls, as our client and as our server.

use std::sync::Arc;

use kemlab_quic::tls::{CipherSuite, Mode, crypto::KemAlg, pki::Hierarchy};
use quinn::{
    crypto::rustls::{QuicClientConfig, QuicServerConfig},
    rustls::{
        self, RootCertStore,
        crypto::{CryptoProvider, aws_lc_rs},
        pki_types::{CertificateDer, PrivateKeyDer},
        server::WebPkiClientVerifier,
    },
};

use crate::support::*;

/// The client's groups, of which the server has the last. Two make a HelloRetryRequest.
const GROUPS: [&[KemAlg]; 3] = [
    &[KemAlg::X25519],
    &[KemAlg::X25519MLKEM768],
    &[KemAlg::P256, KemAlg::X25519],
];

fn provider(groups: &[KemAlg], first_suite: CipherSuite) -> Arc<CryptoProvider> {
    let mut provider = aws_lc_rs::default_provider();
    let find = |group: &KemAlg| {
        (aws_lc_rs::ALL_KX_GROUPS.iter().copied())
            .find(|it| u16::from(it.name()) == group.code_point())
    };
    provider.kx_groups = groups.iter().filter_map(find).collect();
    (provider.cipher_suites).sort_by_key(|it| u16::from(it.suite()) != first_suite.code_point());
    provider.into()
}

fn der(
    pki: &Hierarchy,
) -> (
    Arc<RootCertStore>,
    Vec<CertificateDer<'static>>,
    PrivateKeyDer<'static>,
) {
    let mut roots = RootCertStore::empty();
    roots.add(pki.root.certificate().der().into()).unwrap();
    let chain = pki.leaf.chain().iter().map(|it| it.der().to_vec().into());
    let key = pki.leaf.key().to_pkcs8().unwrap().to_vec();
    (
        roots.into(),
        chain.collect(),
        PrivateKeyDer::Pkcs8(key.into()),
    )
}

fn their_client(
    pki: &Hierarchy,
    user: &Hierarchy,
    provider: Arc<CryptoProvider>,
) -> quinn::ClientConfig {
    let ((roots, ..), (_, chain, key)) = (der(pki), der(user));
    let builder =
        rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.unwrap().with_root_certificates(roots);
    let mut config = builder.with_client_auth_cert(chain, key).unwrap();
    (config.alpn_protocols, config.enable_early_data) = (vec![ALPN.into()], true);
    quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(config).unwrap()))
}

fn their_server(
    pki: &Hierarchy,
    user: Option<&Hierarchy>,
    provider: Arc<CryptoProvider>,
) -> quinn::ServerConfig {
    let verifier = user.map_or(WebPkiClientVerifier::no_client_auth(), |user| {
        let builder = WebPkiClientVerifier::builder_with_provider(der(user).0, provider.clone());
        builder.build().unwrap()
    });
    let (_, chain, key) = der(pki);
    let builder =
        rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.unwrap().with_client_cert_verifier(verifier);
    let mut config = builder.with_single_cert(chain, key).unwrap();
    (config.alpn_protocols, config.max_early_data_size) = (vec![ALPN.into()], u32::MAX);
    quinn::ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(config).unwrap()))
}

#[tokio::test]
async fn each_is_the_others_client_in_a_full_and_then_a_resumed_handshake() {
    let (pki, user) = (
        server_pki("ecdsa-p256", "ecdsa-p256"),
        client_pki("ed25519", "ecdsa-p256"),
    );
    for (groups, &suite) in GROUPS.into_iter().zip(CipherSuite::ALL) {
        let last = &groups[groups.len() - 1..];
        for mutual in [false, true] {
            let ours = client(&pki).groups(groups.to_vec()).cipher_suites([suite]);
            let ours = quic_client(ours.identity(user.leaf.clone()));
            let as_client = Pair::new(
                ours,
                their_server(&pki, mutual.then_some(&user), provider(last, suite)),
            );
            let mut ours = server(&pki).groups(last.to_vec());
            if mutual {
                ours = ours.require_client_certificate(user.trust_root());
            }
            let as_server = Pair::new(
                their_client(&pki, &user, provider(groups, suite)),
                quic_server(ours),
            );

            for (side, mut pair) in [as_client, as_server].into_iter().enumerate() {
                pair.retries = mutual;
                let full = info(&pair.works().await[side]);
                assert_eq!(
                    (full.mode, full.group, full.cipher_suite),
                    (Mode::Tls13, last[0], suite)
                );
                assert_eq!(
                    (full.retried, full.mutual),
                    (groups.len() > 1, mutual),
                    "side {side}"
                );
                assert_eq!(info(&pair.works().await[side]).mode, Mode::Tls13Resumed);
            }
        }
    }
}
