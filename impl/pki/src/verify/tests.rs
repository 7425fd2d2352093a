use std::time::Duration;

use kemlab_crypto::{KemAlg, PrivateKey};

use super::*;
use crate::{Hierarchy, Identity, Template};

const CA: SigAlg = SigAlg::ECDSA_P256;
const YEAR: Duration = Duration::from_secs(366 * 86400);

fn name() -> ServerName {
    "host.test".parse().unwrap()
}

fn server() -> Template {
    Template::server([name(), "::1".parse().unwrap()])
}

fn key() -> PrivateKey {
    PrivateKey::generate(CA).unwrap()
}

/// Issues without asking whether the issuer may.
fn force(template: &Template, issuer: &Identity) -> Identity {
    let key = key();
    let name = issuer.certificate().parse().unwrap().subject.der();
    let mut chain = vec![template.sign(&key, name, None, issuer.key()).unwrap()];
    chain.extend_from_slice(issuer.chain());
    Identity::new(chain, key).unwrap()
}

/// The verdict on a chain made from `templates`, the root first.
fn verdict(templates: &[Template]) -> Result<(), Invalid> {
    let root = templates[0].self_signed(key()).unwrap();
    let leaf = templates[1..]
        .iter()
        .fold(root.clone(), |issuer, template| force(template, &issuer));
    let chain = &leaf.chain()[..templates.len() - 1];
    root.as_trust_store()
        .verify(chain, &Check::server(&name(), SystemTime::now()))
        .map(drop)
}

fn sound() -> [Template; 3] {
    [
        Template::ca("root", None),
        Template::ca("CA", Some(0)),
        server(),
    ]
}

/// The verdict on a sound chain after a change to its certificate at `depth` from the root.
fn with_change(depth: usize, change: impl Fn(Template) -> Template) -> Result<(), Invalid> {
    let mut templates = sound();
    templates[depth] = change(templates[depth].clone());
    verdict(&templates)
}

fn with_extension(depth: usize, oid: &str, critical: bool, value: &[u8]) -> Result<(), Invalid> {
    with_change(depth, |template| {
        template.extension(oid, critical, value.to_vec()).unwrap()
    })
}

#[track_caller]
fn assert_refused(verdict: Result<(), Invalid>, reason: &str) {
    let error = verdict.unwrap_err().to_string();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn chains_with_kem_and_hybrid_keys_are_accepted() {
    for (leaf, ca) in [
        ("mlkem768", "mldsa44"),
        ("p256", "rsa2048"),
        ("x25519", "ed25519"),
        ("p384_mlkem1024", "p384_mldsa65"),
        ("p256_mldsa44", "ecdsa-p521"),
    ] {
        let (leaf, ca): (KeyAlg, _) = (leaf.parse().unwrap(), ca.parse().unwrap());
        let pki = Hierarchy::generate(&server(), leaf, ca, ca).unwrap();
        for name in ["HOST.test", "[::1]"] {
            let name = name.parse().unwrap();
            let key = pki
                .trust_root()
                .verify(pki.leaf.chain(), &Check::server(&name, SystemTime::now()));
            assert_eq!(key.unwrap().algorithm(), leaf);
        }
    }
}

#[test]
fn no_byte_of_a_chain_can_change() {
    let pki = Hierarchy::generate(&server(), KemAlg::X25519, CA, CA).unwrap();
    let (trust, name) = (pki.trust_root(), name());
    for which in 0..2 {
        for at in 0..pki.leaf.chain()[which].der().len() {
            let mut chain = pki.leaf.chain().to_vec();
            let mut der = chain[which].der().to_vec();
            der[at] ^= 1;
            chain[which] = Certificate::from_der(der);
            assert!(
                trust
                    .verify(&chain, &Check::server(&name, SystemTime::now()))
                    .is_err(),
                "{at}"
            );
        }
    }
}

#[test]
fn every_certificate_must_be_within_its_validity_period() {
    let now = SystemTime::now();
    assert_eq!(verdict(&sound()), Ok(()));
    for depth in 0..3 {
        assert_refused(
            with_change(depth, |t| t.valid(now - 2 * YEAR, now - YEAR)),
            "expired at",
        );
        assert_refused(
            with_change(depth, |t| t.valid(now + YEAR, now + 50 * YEAR)),
            "not valid before",
        );
    }
}

#[test]
fn an_unknown_extension_is_refused_only_if_critical() {
    for depth in 0..3 {
        assert_eq!(with_extension(depth, "1.2.3.4", false, &[5, 0]), Ok(()));
        assert_refused(
            with_extension(depth, "1.2.3.4", true, &[5, 0]),
            "extension 1.2.3.4",
        );
    }
}

#[test]
fn basic_constraints_and_path_length_bind() {
    for depth in 0..2 {
        assert_refused(
            with_extension(depth, "2.5.29.19", true, &[0x30, 0]),
            "not a CA",
        );
    }
    assert_refused(
        with_extension(2, "2.5.29.19", true, &[0x30, 3, 1, 1, 0xff]),
        "serve as a leaf",
    );
    assert_refused(
        with_change(0, |_| Template::ca("root", Some(0))),
        "path length",
    );
    let [root, ca, leaf] = sound();
    assert_refused(
        verdict(&[root, ca, Template::ca("sub", None), leaf]),
        "path length",
    );
}

#[test]
fn key_usages_bind() {
    let (sign_only, encipher_only) = ([3, 2, 7, 0x80], [3, 2, 5, 0x20]);
    assert_refused(
        with_extension(1, "2.5.29.15", true, &sign_only),
        "signing certificates",
    );
    assert_refused(
        with_extension(2, "2.5.29.15", true, &encipher_only),
        "allow authentication",
    );
    assert_refused(
        with_change(2, |_| Template::client([name()])),
        "not for servers",
    );
}

#[test]
fn a_wrong_name_and_an_unknown_root_are_refused() {
    let other = || Template::server(["other.test".parse().unwrap()]);
    assert_refused(
        with_change(2, |_| other()),
        "is for other.test, not for host.test",
    );
    let [ours, theirs] = [(); 2].map(|()| Hierarchy::generate(&server(), CA, CA, CA).unwrap());
    let verdict = ours.trust_root().verify(
        theirs.leaf.chain(),
        &Check::server(&name(), SystemTime::now()),
    );
    assert!(matches!(verdict, Err(Invalid::UnknownIssuer { .. })));
}

#[test]
fn an_issuer_algorithm_that_is_not_accepted_is_refused() {
    let pki = Hierarchy::generate(&server(), CA, SigAlg::MLDSA44, CA).unwrap();
    let name = name();
    let check = Check::server(&name, SystemTime::now()).issuers(&[SigAlg::MLDSA44]);
    assert_refused(
        pki.trust_root().verify(pki.leaf.chain(), &check).map(drop),
        "signs with ECDSA P-256",
    );
}

#[test]
fn a_tangle_of_issuers_exhausts_the_budget_and_not_the_verifier() {
    let ca = Template::ca("loop", None);
    let mut chain = vec![
        force(&server(), &ca.self_signed(key()).unwrap())
            .certificate()
            .clone(),
    ];
    chain.extend((0..9).map(|_| ca.self_signed(key()).unwrap().certificate().clone()));
    let trust = Template::ca("root", None)
        .self_signed(key())
        .unwrap()
        .as_trust_store();
    let verdict = trust.verify(&chain, &Check::server(&name(), SystemTime::now()));
    assert_eq!(verdict.map(drop), Err(Invalid::TooComplex));
}

#[test]
fn a_chain_verified_ahead_is_checked_again_for_name_and_time() {
    let (pki, now) = (
        Hierarchy::generate(&server(), CA, CA, CA).unwrap(),
        SystemTime::now(),
    );
    let verified = pki
        .trust_root()
        .verify_ahead(pki.leaf.chain(), now, &[CA])
        .unwrap();
    assert!(verified.key_for(&name(), now).is_ok());
    assert_refused(verified.key_for(&name(), now + YEAR).map(drop), "expired");
    assert_refused(
        verified
            .key_for(&"other.test".parse().unwrap(), now)
            .map(drop),
        "not for other.test",
    );
}
