//! What must not verify.

use std::time::SystemTime;

use der::Encode;
use kemlab_crypto::SigAlg;
use kemlab_pki::{Certificate, Check, Invalid, Template, TrustStore, mtc};

use crate::support::*;

#[test]
fn a_change_to_any_byte_of_either_form_fails() {
    let issued = issued(small());
    for identity in both(&issued) {
        let der = identity.certificate().der();
        verify(&issued.trust, identity.certificate()).unwrap();
        for (at, mask) in (0..der.len()).flat_map(|at| [(at, 0x01), (at, 0x80)]) {
            let mut other = der.to_vec();
            other[at] ^= mask;
            let verdict = verify(&issued.trust, &Certificate::from_der(other));
            assert!(verdict.is_err(), "byte {at} of {} ^ {mask}", der.len());
        }
    }
}

#[test]
fn a_landmark_must_be_known_with_its_hash() {
    let issued = issued(small());
    let leaf = issued.landmark_relative.certificate();
    for trust in [
        issued.trust.without_landmarks(),
        issued.trust.with_stale_landmarks(),
    ] {
        assert_fails(verify(&trust, leaf), "is in no known landmark");
        verify(&trust, issued.standalone.certificate()).unwrap();
    }
    let text = issued.trust.landmarks_text();
    let zeroed = format!("{}{}", &text[..text.len() - 65], "0".repeat(64));
    let wrong = issued.trust.with_landmarks_text(&zeroed).unwrap();
    assert_fails(verify(&wrong, leaf), "the hash of its landmark");
    let of_log_2 = text.replace(".1.1.2 ", ".1.2.2 ");
    let elsewhere = issued.trust.with_landmarks_text(&of_log_2).unwrap();
    assert_fails(verify(&elsewhere, leaf), "is in no known landmark");
}

#[test]
fn the_ca_and_a_quorum_of_the_others_must_cosign() {
    let issued = issued(small().with_cosigners(4).unwrap());
    let leaf = issued.standalone.certificate();
    let three = issued.trust.requiring_cosigners(3).unwrap();
    for gone in 1..4 {
        let fewer = with_cosignatures(leaf, |list| _ = list.remove(gone));
        assert_fails(verify(&issued.trust, &fewer), "3 of the 4 cosignatures");
        verify(&three, &fewer).unwrap();
        let spoiled = with_cosignatures(leaf, |list| list[gone][20] ^= 1);
        assert_fails(verify(&issued.trust, &spoiled), "does not verify");
        verify(&three, &spoiled).unwrap();
    }
    let without_ca = with_cosignatures(leaf, |list| _ = list.remove(0));
    assert_fails(verify(&three, &without_ca), "the cosignature of its CA");
    let borrowed = with_cosignatures(leaf, |list| {
        list[0] = [&list[0][..9], &list[1][9..]].concat()
    });
    assert_fails(verify(&three, &borrowed), "is not its issuer's");
    assert_fails(issued.trust.requiring_cosigners(5), "has only 3");
    assert_fails(issued.trust.requiring_cosigners(0), "too few");
}

#[test]
fn unknown_cosigners_are_passed_over_but_their_order_and_number_are_checked() {
    let issued = issued(small());
    let with = |change: &dyn Fn(&mut Vec<Vec<u8>>)| {
        let leaf = with_cosignatures(issued.standalone.certificate(), change);
        verify(&issued.trust, &leaf)
    };
    // These IDs are shorter than the real ones, and so come first although their bytes are greater.
    let greased = |count: u8| {
        let unknown = (0..count).map(|id| vec![2, 0xff, id, 0, 1, 0]);
        with(&|list| drop(list.splice(..0, unknown.clone())))
    };
    greased(30).unwrap();
    assert_fails(greased(31), "more than 32 cosignatures");
    assert_fails(with(&|list| list.swap(0, 1)), "out of order");
    assert_fails(with(&|list| list.push(list[1].clone())), "repeated");
    assert_fails(with(&|list| list.insert(0, vec![0, 0, 0])), "unnamed");
}

#[test]
fn a_malformed_proof_is_refused_with_its_fault() {
    let issued = issued(small());
    let spliced = |at: std::ops::Range<usize>, bytes: &[u8]| {
        let leaf = changed(issued.landmark_relative.certificate(), |_, proof| {
            proof.splice(at, bytes.iter().copied());
        });
        verify(&issued.trust, &leaf)
    };
    let hashes = |len: u16| [&len.to_be_bytes()[..], &vec![0; len.into()]].concat();
    let (all_hashes, end) = (14..16 + 13 * 32, 16 + 13 * 32 + 3);
    assert_fails(spliced(end..end, &[0]), "bytes after its end");
    assert_fails(spliced(end - 1..end, &[]), "cut short");
    assert_fails(spliced(7..8, &[1]), "not a subtree");
    assert_fails(spliced(2..14, &[0; 12]), "does not hold its entry");
    for (len, why) in [
        (33, "part of a hash"),
        (384, "wrong number"),
        (448, "wrong number"),
        (49 * 32, "more than 48"),
    ] {
        assert_fails(spliced(all_hashes.clone(), &hashes(len)), why);
    }
    assert_fails(spliced(0..2, &[0, 4, 0, 1, 0, 0]), "hash of its landmark");
    assert_fails(
        spliced(0..2, &[0, 8, 0, 1, 0, 0, 0, 1, 0, 0]),
        "out of order",
    );
}

#[test]
fn a_serial_must_be_in_a_log_in_the_cas_range_and_not_revoked() {
    let issued = issued(small());
    let ca = &issued.trust.ca_ids()[0];
    for leaf in both(&issued).map(|it| it.certificate()) {
        let index = proof_of(leaf).index;
        let in_log = |log: i128| {
            let serial = (log << 48 | i128::from(index)).to_der().unwrap();
            verify(
                &issued.trust,
                &changed(leaf, |fields, _| fields[1] = serial),
            )
        };
        in_log(1).unwrap();
        assert_fails(in_log(0), "logs are numbered from 1");
        assert_fails(in_log(2), "outside the range");
        assert_fails(in_log(0x10001), "over 64 bits");
        assert_fails(in_log(-1), "negative");

        let serial = 1 << 48 | index;
        let revoking = |range| {
            let trust = issued.trust.revoking(ca, range).unwrap();
            let reread = trust_in(&trust.to_pem()).unwrap().unwrap();
            verify(
                &reread.with_landmarks_text(&trust.landmarks_text()).unwrap(),
                leaf,
            )
        };
        assert_fails(revoking(serial..=serial), "that is revoked");
        revoking(0..=serial - 1).unwrap();
        revoking(serial + 1..=u64::MAX).unwrap();
    }
}

#[test]
fn a_cosignature_needs_an_accepted_algorithm_and_a_landmark_does_not() {
    let (issued, name) = (issued(small()), name());
    let check = Check::server(&name, SystemTime::now()).issuers(&[SigAlg::MLDSA44]);
    let [standalone, relative] = both(&issued).map(|it| issued.trust.verify(it.chain(), &check));
    assert!(matches!(standalone, Err(Invalid::IssuerAlgorithm { .. })));
    relative.unwrap();
}

#[test]
fn each_verifier_names_a_certificate_that_is_not_for_it() {
    let (pki, name) = (hierarchy(&Template::server([name()]), ed25519()), name());
    let (issued, stranger) = (issued(small()), issued(small()));
    let (chain, check) = (
        issued.standalone.chain(),
        Check::server(&name, SystemTime::now()),
    );
    let what = format!("is a Merkle Tree Certificate ({})", mtc::DRAFT);
    let with_its_ca = TrustStore::new([ca_certificate(&issued.trust)]).unwrap();
    for store in [pki.trust_root(), with_its_ca] {
        assert_fails(store.verify(chain, &check), &what);
    }
    assert_fails(stranger.trust.verify(chain, &check), &what);
    assert_fails(
        issued.trust.verify(pki.leaf.chain(), &check),
        "neither trusted nor",
    );
    assert_fails(issued.trust.verify(&[], &check), "empty");
}

#[test]
fn a_merkle_tree_cas_key_may_not_sign_a_certificate() {
    let key = || kemlab_crypto::PrivateKey::generate(ed25519()).unwrap();
    let plain = Template::ca("CA", None).self_signed(key()).unwrap();
    let same_key = plain.key().to_pkcs8().unwrap();
    let same_key = kemlab_crypto::PrivateKey::from_pkcs8(&same_key, plain.algorithm().kind());
    let marked = Template::ca("CA", None).extension("1.3.6.1.5.5.7.1.38", true, vec![0x30, 0]);
    let marked = marked.unwrap().self_signed(same_key.unwrap()).unwrap();
    let (template, name) = (Template::server([name()]), name());
    assert_fails(template.issue(key(), &marked), "may not sign certificates");
    let leaf = template.issue(key(), &plain).unwrap();
    let check = Check::server(&name, SystemTime::now());
    let verdict = marked.as_trust_store().verify(leaf.chain(), &check);
    assert_fails(verdict, "may not sign certificates");
}

#[test]
fn an_earlier_version_is_named_as_that() {
    const OLD_PROOF: &[u8] = b"\x30\x0c\x06\x0a\x2b\x06\x01\x04\x01\x82\xda\x4b\x2f\x00";
    const OLD_NAME: &[u8] =
        b"\x30\x19\x31\x17\x30\x15\x06\x0a\x2b\x06\x01\x04\x01\x82\xda\x4b\x2f\x01\x0c\x0732473.1";
    let (issued, name) = (issued(small()), name());
    let old = changed(issued.standalone.certificate(), |fields, _| {
        (fields[2], fields[3]) = (OLD_PROOF.into(), OLD_NAME.into());
    });
    let why = format!(
        "earlier version of Merkle Tree Certificates, but kemlab reads only {}",
        mtc::DRAFT
    );
    assert!(!old.is_mtc() && old.describe().unwrap().contains("of an earlier version"));
    assert_fails(verify(&issued.trust, &old), &why);
    let store = TrustStore::new([ca_certificate(&issued.trust)]).unwrap();
    assert_fails(
        store.verify(&[old], &Check::server(&name, SystemTime::now())),
        &why,
    );
    let old_ca = changed(&ca_certificate(&issued.trust), |fields, _| {
        fields[5] = OLD_NAME.into();
        fields.pop();
    });
    assert_fails(trust_in(&old_ca.to_pem()), &why);
}
