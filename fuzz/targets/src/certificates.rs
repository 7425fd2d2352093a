//! Files of certificates and keys.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use kemlab_tls::{
    crypto::{KeyKind, PrivateKey, SigAlg},
    pki::{Certificate, Check, Contents, Template, TrustStore},
};

use crate::{Target, assert_printable, tls::pki};

pub(crate) const TARGET: Target = Target {
    name: "certificates",
    run,
    seeds,
};

/// One of each way to encode a key, and none that is slow to make.
const ALGORITHMS: [&str; 11] = [
    "x25519",
    "p256",
    "mlkem512",
    "p256_mlkem512",
    "x25519_mlkem768",
    "rsa2048",
    "ecdsa-p256",
    "ecdsa-p384",
    "ed25519",
    "mldsa44",
    "ed25519_mldsa44",
];

fn seeds() -> Vec<Vec<u8>> {
    let files = |name| {
        let identity = pki::server(name);
        let chain = identity.chain().iter();
        [
            chain.clone().flat_map(Certificate::der).copied().collect(),
            chain.map(Certificate::to_pem).collect::<String>().into(),
            identity.key().to_pkcs8().unwrap().to_vec(),
        ]
    };
    let ordinary = ALGORITHMS.into_iter().flat_map(files);
    ordinary.chain([constrained()]).collect()
}

/// A leaf with a policy, then a root with name constraints, then a key.
fn constrained() -> Vec<u8> {
    const PERMITTED: &[u8] =
        b"\x30\x16\xa0\x14\x30\x06\x82\x04test\x30\x0a\x87\x08\0\0\0\0\0\0\0\0";
    const ANY_POLICY: &[u8] = &[0x30, 8, 0x30, 6, 6, 4, 0x55, 0x1d, 0x20, 0];
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let key = || PrivateKey::generate(SigAlg::ECDSA_P256).unwrap();
    let with = |template: Template, oid, value: &[u8]| {
        let lasting = template.valid(UNIX_EPOCH, pki::now().max(SystemTime::now()) + DAY);
        lasting.extension(oid, true, value.into()).unwrap()
    };
    let root = with(Template::ca("constrained", None), "2.5.29.30", PERMITTED);
    let root = root.self_signed(key()).unwrap();
    let leaf = with(Template::server([pki::name()]), "2.5.29.32", ANY_POLICY);
    let leaf = leaf.issue(key(), &root).unwrap();
    let key = leaf.key().to_pkcs8().unwrap();
    [leaf.certificate().der(), root.certificate().der(), &key].concat()
}

fn run(input: &[u8]) -> bool {
    // A peer's certificate does not come through a file's checks.
    read_fields(&Certificate::from_der(input));
    let Ok(contents) = Contents::parse("input", input).map_err(assert_printable) else {
        return false;
    };
    contents.certificates().iter().for_each(read_fields);
    let keys: Vec<_> = [KeyKind::Signature, KeyKind::Kem]
        .into_iter()
        .filter_map(|kind| contents.key(kind).map_err(assert_printable).ok())
        .collect();
    keys.iter().for_each(assert_survives_writing);
    verifies(contents.certificates()) || !keys.is_empty()
}

fn read_fields(certificate: &Certificate) {
    assert_printable(format!("{certificate:?}"));
    match certificate.info() {
        Ok(info) => {
            assert_eq!(
                info.to_string().lines().count(),
                6 - usize::from(info.names.is_empty())
            );
            info.to_string().lines().for_each(assert_printable);
        }
        Err(error) => assert_printable(error),
    }
    match certificate.describe() {
        Ok(text) => text.lines().for_each(assert_printable),
        Err(error) => assert_printable(error),
    }
    _ = certificate.signature_schemes();
    if let Ok(key) = certificate.public_key() {
        _ = key.encapsulate();
        // Hybrids and RSA take a signature apart before they check it.
        for scheme in key.algorithm().peer_schemes().step_by(3) {
            _ = key.verify(scheme, b"message", certificate.der());
        }
    }
}

fn verifies(chain: &[Certificate]) -> bool {
    let name = pki::name();
    let check = Check::server(&name, pki::now());
    // Trusting the input's last certificate lets a changed issuer get past the signature on it.
    if let Ok(own) = TrustStore::new(chain.last().cloned()) {
        _ = own.verify(chain, &check).map_err(assert_printable);
    }
    let verified = pki::trust().verify(chain, &check);
    verified.map_err(assert_printable).is_ok()
}

fn assert_survives_writing(key: &PrivateKey) {
    let written = key.to_pkcs8().unwrap();
    let read = PrivateKey::from_pkcs8(&written, key.algorithm().kind()).unwrap();
    assert_eq!(read.spki(), key.spki());
}
