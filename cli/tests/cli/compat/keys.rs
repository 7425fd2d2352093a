//! Keys and chains. None is checked against today's date, so the tests do not expire with them.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use kemlab_crypto::{KeyAlg, KeyKind, PrivateKey, SigAlg};
use kemlab_pki::{Check, Contents, Identity, Output, Template, TrustStore};

use super::released;
use crate::{kemlab, stdout};

/// Each folder is named for its leaf.
const LEAVES: [&str; 13] = [
    "ecdsa-p256",
    "ed25519",
    "falcon512",
    "hqc128",
    "mldsa44",
    "mlkem512",
    "mlkem768",
    "p256",
    "p256_mldsa44",
    "rsa2048",
    "slhdsa-sha2-128f",
    "x25519",
    "x25519_mlkem768",
];

fn load(folder: &Path) -> Identity {
    Identity::load(folder.join("chain.pem"), folder.join("key.pem")).unwrap()
}

fn assert_valid(identity: &Identity, roots: &Path, at: SystemTime) {
    let name = "localhost".parse().unwrap();
    let roots = TrustStore::load(roots).unwrap();
    let key = roots.verify(identity.chain(), &Check::server(&name, at));
    assert_eq!(key.unwrap().algorithm(), identity.algorithm());
}

#[test]
fn every_released_chain_is_valid_on_the_day_that_it_was_issued() {
    for leaf in LEAVES {
        println!("{leaf}");
        let folder = released("pki").join(leaf);
        let identity = load(&folder);
        assert_eq!(identity.algorithm(), leaf.parse::<KeyAlg>().unwrap());
        assert_eq!(identity.chain().len(), 2);
        let info = identity.certificate().info().unwrap();
        assert_eq!(info.names, ["localhost", "127.0.0.1", "::1"]);
        let issued = identity
            .chain()
            .iter()
            .map(|link| link.info().unwrap().not_before);
        assert_valid(&identity, &folder.join("root.pem"), issued.max().unwrap());
    }
}

#[test]
fn every_released_key_signs_or_decapsulates_for_its_certificate() {
    for leaf in LEAVES {
        println!("{leaf}");
        let identity = load(&released("pki").join(leaf));
        let (private, public) = (identity.key(), identity.certificate().public_key().unwrap());
        if identity.algorithm().kind() == KeyKind::Signature {
            let scheme = private.schemes()[0];
            let signature = private.sign(scheme, b"message").unwrap();
            public.verify(scheme, b"message", &signature).unwrap();
        } else {
            let (ciphertext, secret) = public.encapsulate().unwrap();
            let decapsulated = private.decapsulate(&ciphertext).unwrap();
            assert_eq!(decapsulated.expose(), secret.expose());
        }
    }
}

#[test]
fn inspect_shows_every_released_file() {
    for leaf in LEAVES {
        let mut inspect = kemlab("inspect root.pem chain.pem key.pem");
        let shown = stdout(inspect.current_dir(released("pki").join(leaf)));
        for part in [
            "root.pem: certificate 1",
            "chain.pem: certificate 2",
            "key.pem: private key",
        ] {
            assert!(shown.contains(part), "{leaf}: {shown}");
        }
    }
}

#[test]
fn a_released_xmss_ca_key_goes_on_issuing_from_its_index() {
    // Signing moves the index, so it is done on a copy.
    let scratch = tempfile::tempdir().unwrap();
    let (old, new) = (released("pki/mlkem512"), scratch.path());
    for file in ["ca-key.pem", "ca-key.pem.index"] {
        fs::write(new.join(file), fs::read(old.join(file)).unwrap()).unwrap();
    }
    let next_index = || -> u64 {
        let record = fs::read_to_string(new.join("ca-key.pem.index")).unwrap();
        record.split_whitespace().last().unwrap().parse().unwrap()
    };
    assert_eq!(next_index(), 1);

    // An expired CA issues nothing, so the key gets a certificate of today.
    let key_file = new.join("ca-key.pem");
    Identity::load(old.join("ca.pem"), &key_file).unwrap();
    let key = Contents::read(key_file)
        .unwrap()
        .key(KeyKind::Signature)
        .unwrap();
    let root_key = PrivateKey::generate(SigAlg::ECDSA_P256).unwrap();
    let root = Template::ca("root", None).self_signed(root_key).unwrap();
    let renewed = Template::ca("renewed", None).issue(key, &root).unwrap();
    assert_eq!(renewed.algorithm(), "xmssmt-1".parse().unwrap());
    let output = Output::new(new, false);
    output.certificates("root.pem", root.chain()).unwrap();
    output.certificates("ca.pem", renewed.chain()).unwrap();

    stdout(kemlab("pki --issuer-cert ca.pem --issuer-key ca-key.pem --out leaf").current_dir(new));
    assert_valid(
        &load(&new.join("leaf")),
        &new.join("root.pem"),
        SystemTime::now(),
    );
    assert_eq!(next_index(), 2);
}
