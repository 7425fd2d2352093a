//! Files of certificates and keys.

use kemlab_tls::{
    crypto::{KeyKind, PrivateKey},
    pki::{Certificate, Check, Contents, TrustStore},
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
    ALGORITHMS.into_iter().flat_map(files).collect()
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
    if let Ok(key) = certificate.public_key() {
        _ = key.encapsulate();
        // Hybrids and RSA take a signature apart before they check it.
        for scheme in key.algorithm().schemes().take(1) {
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
