//! Chains that are made after the pattern of a real one.

mod openssl;

use std::time::{Duration, SystemTime};

use kemlab_crypto::{KemAlg, KeyAlg, PrivateKey, SigAlg};
use kemlab_pki::{Certificate, Check, Hierarchy, Identity, Issued, Pattern, Template, TrustStore};
use openssl::{OpenSsl, SCT_SIGNATURE_LEN};

const P256: &str = "EC -pkeyopt ec_paramgen_curve:P-256";
const P384: &str = "EC -pkeyopt ec_paramgen_curve:P-384";
const RSA: &str = "RSA -pkeyopt rsa_keygen_bits:2048";

fn signature(name: &str) -> Option<SigAlg> {
    Some(name.parse().unwrap())
}

fn sizes(chain: &[Certificate]) -> Vec<usize> {
    chain.iter().map(|own| own.der().len()).collect()
}

/// Issues after `pattern`, and checks that a client accepts the result.
#[track_caller]
fn made(pattern: &Pattern, leaf: Option<KeyAlg>, ca: Option<SigAlg>) -> (Identity, Certificate) {
    let Issued { identity, root, .. } = pattern.issue(leaf, ca, ca).unwrap();
    let name = pattern.server_name();
    let trust = TrustStore::new([root.clone()]).unwrap();
    let key = trust.verify(identity.chain(), &Check::server(&name, SystemTime::now()));
    assert_eq!(Some(key.unwrap().algorithm()), leaf.or(pattern.leaf()));
    assert_eq!(identity.chain().len(), pattern.certificates().len());
    (identity, root)
}

/// How many bytes the made chain has beyond the real one's.
#[track_caller]
fn growth(pattern: &Pattern) -> isize {
    let total = |chain| sizes(chain).iter().sum::<usize>() as isize;
    total(made(pattern, None, None).0.chain()) - total(pattern.certificates())
}

fn refusal(file: &[Certificate], ca: Option<SigAlg>) -> String {
    let issued = Pattern::new(file).and_then(|pattern| pattern.issue(None, ca, ca));
    issued.unwrap_err().to_string()
}

/// A leaf, its CA, that one's root, the root as an older one certified it, and the older root.
fn web_chain(openssl: &OpenSsl) -> [Certificate; 5] {
    for (name, key) in [("old", RSA), ("root", P384), ("ca", P256), ("leaf", P256)] {
        openssl.key(name, key);
    }
    let old = openssl.issue("old", "old", "root", "");
    let root = openssl.issue("root", "root", "root", "");
    let cross = openssl.issue("root", "old", "ca", "-sha384 -days 20000");
    let ca = openssl.issue("ca", "root", "ca", "-sha256");
    [
        openssl.issue("leaf", "ca", "leaf", ""),
        ca,
        root,
        cross,
        old,
    ]
}

#[test]
fn a_web_chain_keeps_its_sizes_and_names_however_its_file_has_it() {
    let Some(openssl) = OpenSsl::find() else {
        return;
    };
    let all = web_chain(&openssl);
    for (file, sent, root) in [
        (&[4, 3, 1, 0, 2, 1][..], &[0, 1, 3][..], "rsa2048"),
        (&[0, 1, 3], &[0, 1, 3], "rsa2048"),
        (&[2, 1, 0], &[0, 1], "ecdsa-p384"),
        (&[0, 1], &[0, 1], "ecdsa-p384"),
        (&[0, 3], &[0, 3], "ecdsa-p256"),
        (&[0], &[0], "ecdsa-p256"),
    ] {
        let pick = |places: &[usize]| places.iter().map(|&at| all[at].clone()).collect::<Vec<_>>();
        let pattern = Pattern::new(&pick(file)).unwrap();
        assert_eq!(pattern.certificates(), pick(sent));
        assert_eq!(pattern.leaf(), Some(SigAlg::ECDSA_P256.into()));
        assert_eq!(
            (pattern.intermediate(), pattern.root()),
            (Some(SigAlg::ECDSA_P256), signature(root))
        );
        assert_eq!(pattern.server_name().to_string(), "www.host0.test");
        let (identity, root) = made(&pattern, None, None);
        for (made, real) in identity.chain().iter().zip(pattern.certificates()) {
            let (made, real) = (made.info().unwrap(), real.info().unwrap());
            assert_eq!(
                (made.subject, made.issuer, made.names),
                (real.subject, real.issuer, real.names)
            );
        }
        // Once in a few hundred runs OpenSSL makes a signature too short to meet again.
        for (made, real) in sizes(identity.chain())
            .into_iter()
            .zip(pattern.certificates())
        {
            let is_usual = ![72, 104]
                .iter()
                .any(|most| (most - 6..most - 2).contains(&real.info().unwrap().signature_len));
            assert!(
                made.abs_diff(real.der().len()) <= if is_usual { 0 } else { 2 },
                "{file:?}"
            );
        }
        if sent.len() == 3 {
            openssl.save("made.pem", identity.chain());
            openssl.save("trust.pem", &[root]);
            openssl
                .run("verify -CAfile trust.pem -untrusted made.pem made.pem")
                .unwrap();
        }
    }
}

#[test]
fn a_migration_swaps_keys_signatures_and_scts() {
    let Some(openssl) = OpenSsl::find() else {
        return;
    };
    let all = web_chain(&openssl);
    let pattern = Pattern::new(&all).unwrap();
    let ml_dsa = Some(SigAlg::MLDSA44);
    for leaf in ["mlkem768", "p256", "x25519_mlkem768", "mldsa65"] {
        let (identity, root) = made(&pattern, Some(leaf.parse().unwrap()), ml_dsa);
        for issuer in identity.chain()[1..].iter().chain([&root]) {
            assert_eq!(issuer.info().unwrap().algorithm, SigAlg::MLDSA44.into());
        }
    }
    // The leaf's issuer is not sent, so `root` swaps it too, but not the SCTs.
    let alone = Pattern::new(&all[..1]).unwrap();
    let size = |intermediate| {
        sizes(
            alone
                .issue(None, intermediate, ml_dsa)
                .unwrap()
                .identity
                .chain(),
        )[0]
    };
    let (scts, longer_lengths) = (2 * (2420 - SCT_SIGNATURE_LEN), 2);
    assert_eq!(size(ml_dsa) - size(None), scts + longer_lengths);

    let error = refusal(&all[..1], signature("slhdsa-sha2-192f"));
    assert!(
        error.contains("the 2 SCTs of") && error.contains("has 35664"),
        "{error}"
    );
}

#[test]
fn old_and_rare_forms_keep_their_size_or_are_refused_with_the_cause() {
    let Some(openssl) = OpenSsl::find() else {
        return;
    };
    for (name, key) in [
        ("rsa", RSA),
        ("pss", "RSA-PSS"),
        ("small", "RSA -pkeyopt rsa_keygen_bits:1024"),
        ("ed", "ED25519"),
        ("leaf", P256),
    ] {
        openssl.key(name, key);
        openssl.issue(name, name, "root", "");
    }
    let pattern = |leaf, issuer, section, flags| {
        Pattern::new(&[openssl.issue(leaf, issuer, section, flags)]).unwrap()
    };
    assert_eq!(growth(&pattern("leaf", "rsa", "leaf", "-sha1")), 0);
    assert_eq!(
        growth(&pattern(
            "leaf",
            "rsa",
            "leaf",
            "-sigopt rsa_padding_mode:pss"
        )),
        0
    );
    assert_eq!(growth(&pattern("pss", "ed", "leaf", "")), 0);
    for section in ["nameless", ""] {
        let nameless = pattern("leaf", "ed", section, "");
        assert!((1..=16).contains(&growth(&nameless)), "{section}");
        assert_eq!(nameless.server_name().to_string(), "a");
    }

    let error = refusal(&[openssl.issue("leaf", "ed", "client", "")], None);
    assert!(error.contains("is not for servers"), "{error}");
    let weak_issuer = pattern("leaf", "small", "leaf", "");
    assert_eq!(
        (weak_issuer.intermediate(), weak_issuer.root()),
        (None, None)
    );
    let error = refusal(weak_issuer.certificates(), None);
    assert!(error.contains("its signature has 128 bytes"), "{error}");
    made(&weak_issuer, None, Some(SigAlg::MLDSA44));
    let weak_leaf = pattern("small", "ed", "leaf", "");
    assert_eq!(weak_leaf.leaf(), None);
    let error = refusal(weak_leaf.certificates(), None);
    assert!(
        error.contains("RSA of under 2048 bits; name an algorithm for the leaf"),
        "{error}"
    );
    made(&weak_leaf, Some(KemAlg::MLKEM768.into()), None);
}

fn expired() -> Template {
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
    Template::server(["::1".parse().unwrap()]).valid(long_ago, long_ago)
}

#[test]
fn an_expired_post_quantum_chain_is_made_afresh() {
    let ca = signature("ed25519_falcon512").unwrap();
    let pki = Hierarchy::generate(&expired(), KemAlg::MLKEM768, SigAlg::MLDSA44, ca).unwrap();
    let pattern = Pattern::new(pki.leaf.chain()).unwrap();
    assert_eq!(
        (pattern.intermediate(), pattern.root()),
        (Some(SigAlg::MLDSA44), Some(ca))
    );
    assert_eq!(growth(&pattern), 0);

    let made = pattern.issue(None, None, None).unwrap().identity;
    assert_ne!(made.key().public_key(), pki.leaf.key().public_key());
    let stateful = pattern.issue("xmssmt-1".parse().ok(), None, None);
    assert!(
        stateful
            .unwrap_err()
            .to_string()
            .contains("serves issuers only")
    );
}

#[test]
fn a_self_signed_leaf_is_its_own_root() {
    let key = PrivateKey::generate(SigAlg::MLDSA44).unwrap();
    let pattern = Pattern::new(expired().self_signed(key).unwrap().chain()).unwrap();
    assert_eq!(growth(&pattern), 0);
    for (leaf, signer) in [("ed25519", "Ed25519"), ("mlkem512", "ML-DSA-44")] {
        let (identity, root) = made(&pattern, leaf.parse().ok(), None);
        assert_eq!(identity.certificate(), &root);
        assert_eq!(root.info().unwrap().signature_algorithm, signer);
    }
}

#[test]
fn what_is_no_servers_chain_is_refused_and_damage_never_panics() {
    let ed = signature("ed25519").unwrap();
    let pki = Hierarchy::generate(&expired(), ed, ed, ed).unwrap();
    assert_eq!(refusal(&[], None), "the chain is empty");
    assert!(refusal(&pki.leaf.chain()[1..], None).starts_with("there is no leaf"));
    assert!(refusal(&[Certificate::from_der([0x30, 0])], None).contains("malformed"));
    let real = pki.leaf.certificate().der();
    let outcomes = (0..real.len()).map(|at| {
        let mut damaged = real.to_vec();
        damaged[at] ^= 0x21;
        let pattern = Pattern::new(&[Certificate::from_der(damaged), pki.leaf.chain()[1].clone()]);
        pattern
            .and_then(|pattern| pattern.issue(None, None, None))
            .is_ok()
    });
    assert!((1..real.len()).contains(&outcomes.filter(|is_made| *is_made).count()));
}

#[test]
fn padding_adds_just_the_bytes_that_were_asked_for() {
    let (ecdsa, name) = (SigAlg::ECDSA_P256, "example.test".parse().unwrap());
    let pki = Hierarchy::generate(&Template::server([name]), ecdsa, ecdsa, ecdsa).unwrap();
    let issued = Issued::new(pki.leaf, &pki.intermediate, pki.root.certificate().clone());
    let (trust, size) = (pki.root.as_trust_store(), sizes(issued.identity.chain())[0]);
    let mut over = Vec::new();
    // DER's lengths widen at 128, 256 and 65,536 bytes.
    for bytes in (Issued::LEAST_PADDING..300)
        .chain([0])
        .chain(65_100..65_120)
    {
        let padded = issued.padded(bytes).unwrap().identity;
        over.push(sizes(padded.chain())[0] - size - bytes);
        let name = "example.test".parse().unwrap();
        let check = Check::server(&name, SystemTime::now());
        trust.verify(padded.chain(), &check).unwrap();
    }
    assert!(over.iter().all(|&it| it <= 1) && over.iter().sum::<usize>() <= 12);
    assert_eq!(
        sizes(issued.padded(9000).unwrap().identity.chain())[0],
        size + 9000
    );
    assert!(issued.padded(Issued::LEAST_PADDING - 1).is_err());
}
