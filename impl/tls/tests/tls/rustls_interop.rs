//! TLS 1.3 with rustls, as its client and as its server.

use std::{
    io::{Read, Write},
    sync::Arc,
    thread,
};

use kemlab_spec::transcript::kind;
use kemlab_tls::{
    Alert, CipherSuite, ClientConfig, Compression, Compressor, Connection, Error, HandshakeInfo,
    Mode, ServerConfig, Side, Stream,
    crypto::KemAlg,
    pki::{Hierarchy, Identity},
};
use rustls::{
    HandshakeKind, RootCertStore, SupportedProtocolVersion,
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, PrivateKeyDer},
    server::WebPkiClientVerifier,
    version::{TLS12, TLS13},
};

use crate::support::{
    log::Log,
    setup::{client_pki, name, server_pki},
    sockets,
};

const SIDES: [Side; 2] = [Side::Client, Side::Server];

#[derive(Clone)]
struct Terms {
    /// The client's; the server has the last alone, so two make a HelloRetryRequest.
    groups: Vec<KemAlg>,
    suite: CipherSuite,
    server: Hierarchy,
    client: Option<Hierarchy>,
    version: &'static SupportedProtocolVersion,
    /// Ours. rustls has both algorithms.
    compression: Option<Compression>,
    log: Arc<Log>,
}

fn roots(pki: &Hierarchy) -> Arc<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add(pki.root.certificate().der().into()).unwrap();
    roots.into()
}

fn credentials(identity: &Identity) -> (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
    let chain = identity
        .chain()
        .iter()
        .map(|certificate| certificate.der().to_vec().into())
        .collect();
    (
        chain,
        PrivateKeyDer::Pkcs8(identity.key().to_pkcs8().unwrap().to_vec().into()),
    )
}

impl Terms {
    fn new(signature: &str) -> Self {
        let server = server_pki(signature, signature);
        Self {
            groups: vec![KemAlg::X25519],
            suite: CipherSuite::ALL[0],
            server,
            client: None,
            version: &TLS13,
            compression: None,
            log: Arc::default(),
        }
    }

    fn groups_of(&self, side: Side) -> &[KemAlg] {
        &self.groups[if side == Side::Client {
            0
        } else {
            self.groups.len() - 1
        }..]
    }

    fn provider(&self, side: Side) -> Arc<CryptoProvider> {
        let mut provider = aws_lc_rs::default_provider();
        let find = |group: &KemAlg| {
            aws_lc_rs::ALL_KX_GROUPS
                .iter()
                .find(|own| u16::from(own.name()) == group.code_point())
                .copied()
        };
        provider.kx_groups = self.groups_of(side).iter().filter_map(find).collect();
        provider.cipher_suites.retain(|suite| {
            suite.tls13().is_none() || u16::from(suite.suite()) == self.suite.code_point()
        });
        provider.into()
    }

    /// Makes connections of ours for `side`, and connections of rustls for the other.
    fn connector(&self, side: Side) -> Box<dyn Fn() -> (Connection, rustls::Connection)> {
        let (provider, groups) = (self.provider(side.peer()), self.groups_of(side).to_vec());
        if side == Side::Client {
            let mut ours = self
                .log
                .attach(ClientConfig::builder(self.server.trust_root()))
                .compression(self.compression)
                .groups(groups)
                .alpn(["h2"]);
            let mut verifier = WebPkiClientVerifier::no_client_auth();
            if let Some(pki) = &self.client {
                ours = ours.identity(pki.leaf.clone());
                verifier =
                    WebPkiClientVerifier::builder_with_provider(roots(pki), provider.clone())
                        .build()
                        .unwrap();
            }
            let (chain, key) = credentials(&self.server.leaf);
            let theirs = rustls::ServerConfig::builder_with_provider(provider)
                .with_protocol_versions(&[self.version])
                .unwrap();
            let mut theirs = theirs
                .with_client_cert_verifier(verifier)
                .with_single_cert(chain, key)
                .unwrap();
            theirs.alpn_protocols = vec![b"h2".into()];
            let (ours, theirs) = (ours.build().unwrap(), Arc::new(theirs));
            return Box::new(move || {
                (
                    Connection::client(&ours, name()).unwrap(),
                    rustls::ServerConnection::new(theirs.clone())
                        .unwrap()
                        .into(),
                )
            });
        }
        let mut ours = self
            .log
            .attach(ServerConfig::builder(self.server.leaf.clone()))
            .compression(self.compression)
            .groups(groups)
            .alpn(["h2"]);
        let theirs = rustls::ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[self.version])
            .unwrap();
        let theirs = theirs.with_root_certificates(roots(&self.server));
        let mut theirs = match &self.client {
            Some(pki) => {
                ours = ours.require_client_certificate(pki.trust_root());
                let (chain, key) = credentials(&pki.leaf);
                theirs.with_client_auth_cert(chain, key).unwrap()
            }
            None => theirs.with_no_client_auth(),
        };
        theirs.alpn_protocols = vec![b"h2".into()];
        let (ours, theirs) = (ours.build().unwrap(), Arc::new(theirs));
        Box::new(move || {
            let client =
                rustls::ClientConnection::new(theirs.clone(), "server.test".try_into().unwrap());
            (Connection::server(&ours), client.unwrap().into())
        })
    }
}

/// Runs a connection over loopback with a KeyUpdate from each side, and checks that the two agree.
fn converse(
    (ours, mut theirs): (Connection, rustls::Connection),
) -> (HandshakeInfo, HandshakeKind) {
    let [near, mut far] = sockets();
    let peer = thread::spawn(move || {
        let mut request = Vec::new();
        while request.len() < 8 {
            theirs.complete_io(&mut far).unwrap();
            _ = theirs.reader().read_to_end(&mut request);
        }
        theirs.refresh_traffic_keys().unwrap();
        theirs.writer().write_all(&request).unwrap();
        theirs.send_close_notify();
        while theirs.wants_write() {
            theirs.write_tls(&mut far).unwrap();
        }
        (theirs, far)
    });
    let (mut stream, mut response) = (Stream::new(ours, near), Vec::new());
    stream.write_all(b"ping").unwrap();
    stream.connection_mut().update_keys().unwrap();
    stream.write_all(b"pong").unwrap();
    stream.read_to_end(&mut response).unwrap();
    assert_eq!(response, b"pingpong");

    let (theirs, _) = peer.join().unwrap();
    let (info, mut exported) = (stream.connection().info().unwrap(), [0; 70]);
    stream
        .connection()
        .export_keying_material(b"label", b"context", &mut exported)
        .unwrap();
    assert_eq!(
        theirs
            .export_keying_material([0; 70], b"label", Some(b"context"))
            .unwrap(),
        exported
    );
    assert_eq!(
        (theirs.alpn_protocol(), info.alpn.as_deref()),
        (Some(&b"h2"[..]), Some(&b"h2"[..]))
    );
    (info.clone(), theirs.handshake_kind().unwrap())
}

#[test]
fn every_shared_group_and_cipher_suite_works() {
    let base = Terms::new("ecdsa-p256");
    let is_shared = |group: &KemAlg| {
        aws_lc_rs::ALL_KX_GROUPS
            .iter()
            .any(|own| u16::from(own.name()) == group.code_point())
    };
    let groups: Vec<_> = KemAlg::all().filter(is_shared).collect();
    assert_eq!(groups.len(), aws_lc_rs::ALL_KX_GROUPS.len());
    assert!(groups.contains(&KemAlg::X25519) && groups.contains(&KemAlg::X25519MLKEM768));
    for (group, &suite) in groups
        .into_iter()
        .flat_map(|group| CipherSuite::ALL.iter().map(move |suite| (group, suite)))
    {
        for side in SIDES {
            let (info, kind) = converse(Terms {
                groups: vec![group],
                suite,
                ..base.clone()
            }
            .connector(side)());
            assert_eq!(
                (info.group, info.cipher_suite, info.mode, kind),
                (group, suite, Mode::Tls13, HandshakeKind::Full)
            );
        }
    }
}

#[test]
fn every_shared_signature_works_for_servers_and_clients() {
    for signature in [
        "rsa2048",
        "rsa3072",
        "rsa4096",
        "ecdsa-p256",
        "ecdsa-p384",
        "ecdsa-p521",
        "ed25519",
        "mldsa44",
        "mldsa65",
        "mldsa87",
    ] {
        // Large RSA keys are slow to make, and their chains differ from the small ones' in nothing else.
        let ca = if signature.starts_with("rsa") {
            "rsa2048"
        } else {
            signature
        };
        let terms = Terms {
            server: server_pki(signature, ca),
            client: Some(client_pki(signature, ca)),
            ..Terms::new("ed25519")
        };
        for side in SIDES {
            let (info, _) = converse(terms.connector(side)());
            assert_eq!(
                (info.mutual, info.peer_key.unwrap().to_string()),
                (true, signature.into())
            );
        }
    }
}

#[test]
fn retries_and_resumption_work_alone_and_together() {
    for groups in [
        vec![KemAlg::X25519],
        vec![KemAlg::MLKEM768],
        vec![KemAlg::MLKEM768, KemAlg::X25519MLKEM768],
        vec![KemAlg::P256, KemAlg::X25519],
    ] {
        for client in [None, Some(client_pki("ed25519", "ed25519"))] {
            for side in SIDES {
                let terms = Terms {
                    groups: groups.clone(),
                    client: client.clone(),
                    suite: CipherSuite::Aes256GcmSha384,
                    ..Terms::new("ed25519")
                };
                let connect = terms.connector(side);
                let (first, _) = converse(connect());
                assert_eq!(
                    (first.mode, first.retried),
                    (Mode::Tls13, groups.len() == 2)
                );
                let (second, kind) = converse(connect());
                assert_eq!(
                    (second.mode, kind, second.peer_chain),
                    (Mode::Tls13Resumed, HandshakeKind::Resumed, first.peer_chain)
                );
            }
        }
    }
}

#[test]
fn both_chains_go_compressed_with_zlib_and_with_brotli() {
    for &algorithm in Compression::ALL {
        for side in SIDES {
            let terms = Terms {
                client: Some(client_pki("mldsa44", "ecdsa-p256")),
                compression: Some(algorithm),
                ..Terms::new("ecdsa-p256")
            };
            let (info, _) = converse(terms.connector(side)());
            assert_eq!(info.peer_compression, Some(algorithm.code_point()));
            let mut chains = terms.log.messages();
            chains.retain(|it| it.1[0] == kind::COMPRESSED_CERTIFICATE);
            let senders = Vec::from_iter(chains.iter().map(|it| it.0));
            assert_eq!(senders, [Side::Server, Side::Client]);
        }
    }
}

#[test]
fn a_tls_12_peer_ends_in_protocol_version() {
    for side in SIDES {
        let (ours, mut theirs) = Terms {
            version: &TLS12,
            ..Terms::new("ecdsa-p256")
        }
        .connector(side)();
        let [near, mut far] = sockets();
        let peer = thread::spawn(move || theirs.complete_io(&mut far).unwrap_err());
        let error: Error = Stream::new(ours, near)
            .handshake()
            .unwrap_err()
            .downcast()
            .unwrap();
        let alert = Alert::PROTOCOL_VERSION;
        assert!(
            error.alert() == Some(alert) || error == Error::AlertReceived(alert),
            "{error}"
        );
        assert!(error.to_string().contains("TLS 1.3"), "{error}");
        peer.join().unwrap();
    }
}
