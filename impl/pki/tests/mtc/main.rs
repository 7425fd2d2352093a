//! Merkle Tree Certificates and trust anchor IDs, through the public API.

mod anchors;
mod files;
mod refusals;
mod second;
mod support;

use std::time::{Duration, SystemTime};

use kemlab_crypto::{KemAlg, SigAlg};
use kemlab_pki::{
    Check, Invalid, Template,
    mtc::{self, Form, Shape},
};

use support::{both, ed25519, hierarchy, issued, name, proof_of, small, verify};

#[test]
fn the_default_shape_has_the_drafts_sizes_for_the_web() {
    let leaf = hierarchy(&Template::server([name()]), SigAlg::MLDSA44).leaf;
    let issued = mtc::issue(&leaf, SigAlg::MLDSA44, &Shape::default()).unwrap();
    let sizes = both(&issued).map(|identity| {
        let key = verify(&issued.trust, identity.certificate()).unwrap();
        assert_eq!(key.algorithm(), leaf.algorithm());
        let proof = proof_of(identity.certificate());
        let cosignatures: usize = proof.cosignatures.iter().map(|it| it.1).sum();
        let own = leaf.key().public_key().len() + SigAlg::MLDSA44.signature_len();
        (proof.hashes, own + 32 * proof.hashes + cosignatures)
    });
    assert_eq!(sizes, [(12, 8956), (23, 4468)]);
    let forms = both(&issued).map(|it| it.certificate().mtc_form().unwrap());
    assert_eq!(forms, [Form::Standalone, Form::LandmarkRelative]);
    assert!(!leaf.certificate().is_mtc() && leaf.certificate().mtc_form().is_none());
}

#[test]
fn the_shape_sets_the_hashes_and_the_cosignatures() {
    let sizes = [1, 2, 3, 1800, 1801, 1 << 32, Shape::MAX_TREE_SIZE];
    let hashes = [(0, 0), (0, 1), (0, 2), (0, 11), (1, 11), (22, 32), (36, 46)];
    for ((size, hashes), cosigners) in sizes.into_iter().zip(hashes).zip([1, 2, 32, 3, 1, 2, 1]) {
        let shape = Shape::default().with_tree_size(size).unwrap();
        let issued = issued(shape.with_cosigners(cosigners).unwrap());
        let [standalone, relative] = both(&issued).map(|it| proof_of(it.certificate()));
        assert_eq!((standalone.hashes, relative.hashes), hashes, "{size}");
        assert_eq!(standalone.cosignatures.len(), cosigners);
        verify(&issued.trust, issued.landmark_relative.certificate()).unwrap();
        let bare = issued.trust.without_landmarks();
        verify(&bare, issued.standalone.certificate()).unwrap();
    }
    let shape = Shape::default();
    assert!(shape.with_tree_size(0).is_err() && shape.with_tree_size(u64::MAX).is_err());
    assert!(shape.with_cosigners(0).is_err() && shape.with_cosigners(33).is_err());
}

#[test]
fn a_kem_key_is_certified_and_can_be_verified_ahead() {
    let leaf = hierarchy(&Template::server([name()]), KemAlg::MLKEM768).leaf;
    let (issued, now) = (
        mtc::issue(&leaf, ed25519(), &small()).unwrap(),
        SystemTime::now(),
    );
    for identity in both(&issued) {
        let held = issued
            .trust
            .verify_ahead(identity.chain(), now, &[ed25519()]);
        let held = held.unwrap();
        let (ciphertext, sent) = held.key_for(&name(), now).unwrap().encapsulate().unwrap();
        let received = identity.key().decapsulate(&ciphertext).unwrap();
        assert_eq!(sent.expose(), received.expose());
        let late = held.key_for(&name(), now + Duration::from_secs(400 * 86400));
        assert!(matches!(late, Err(Invalid::Expired { .. })));
    }
}

#[test]
fn names_dates_purposes_and_critical_extensions_are_checked_as_in_x509() {
    let (issued, now) = (issued(small()), SystemTime::now());
    let (own, other) = (name(), "other.test".parse().unwrap());
    for identity in both(&issued) {
        let refusal = |check| issued.trust.verify(identity.chain(), &check).unwrap_err();
        let late = refusal(Check::server(&own, now + Duration::from_secs(400 * 86400)));
        assert!(matches!(late, Invalid::Expired { .. }));
        let elsewhere = refusal(Check::server(&other, now));
        assert!(matches!(elsewhere, Invalid::WrongName { .. }));
        let as_client = refusal(Check::client(now)).to_string();
        assert!(as_client.contains("is not for clients"), "{as_client}");
    }
    let strange = Template::server([own]).extension("1.2.3", true, vec![5, 0]);
    let leaf = hierarchy(&strange.unwrap(), ed25519()).leaf;
    let issued = mtc::issue(&leaf, ed25519(), &small()).unwrap();
    let refusal = verify(&issued.trust, issued.standalone.certificate());
    assert!(matches!(refusal, Err(Invalid::UnsupportedExtension { .. })));
}

#[test]
fn scts_are_dropped_and_other_extensions_are_kept() {
    let template = Template::server([name()])
        .extension("1.3.6.1.4.1.11129.2.4.2", false, b"timestamps".into())
        .and_then(|it| it.extension("1.2.3", false, b"something else".into()));
    let leaf = hierarchy(&template.unwrap(), ed25519()).leaf;
    let issued = mtc::issue(&leaf, ed25519(), &small()).unwrap();
    let text = String::from_utf8_lossy(issued.standalone.certificate().der());
    assert!(text.contains("something else") && !text.contains("timestamps"));
}

#[test]
fn a_ca_certificate_and_an_overlong_entry_are_not_issued() {
    let large = Template::server([name()]).extension("1.2.3", false, vec![0; 65535]);
    let pki = hierarchy(&large.unwrap(), ed25519());
    for (like, why) in [(&pki.leaf, "65535 bytes"), (&pki.root, "a CA certificate")] {
        let said = mtc::issue(like, ed25519(), &small())
            .unwrap_err()
            .to_string();
        assert!(said.contains(why), "{said}");
    }
}
