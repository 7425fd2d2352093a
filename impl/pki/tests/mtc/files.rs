//! The files of CAs and of landmarks.

use std::{fs, time::SystemTime};

use kemlab_crypto::{PrivateKey, SigAlg};
use kemlab_pki::{Check, Template, TrustStore, mtc::Trust};

use crate::support::*;

#[test]
fn one_file_may_hold_x509_roots_and_several_cas() {
    let (one, two, folder) = (
        issued(small()),
        issued(small()),
        tempfile::tempdir().unwrap(),
    );
    let root = hierarchy(&Template::server([name()]), ed25519())
        .root
        .chain_to_pem();
    let (cas, landmarks) = (folder.path().join("cas"), folder.path().join("landmarks"));
    fs::write(&cas, &root).unwrap();
    assert!(Trust::load(&cas).unwrap().is_none());

    let pems = [&one, &two, &one].map(|it| it.trust.to_pem());
    fs::write(&cas, root + &pems.concat()).unwrap();
    let lines = one.trust.landmarks_text() + &two.trust.landmarks_text();
    fs::write(
        &landmarks,
        format!("\u{feff}{}", lines.replace('\n', "\r\n")),
    )
    .unwrap();
    let bare = Trust::load(&cas).unwrap().unwrap();
    let trust = bare.with_landmarks(&landmarks).unwrap();
    assert_eq!(
        bare.anchor_ids(),
        [one.trust.ca_ids(), two.trust.ca_ids()].concat()
    );
    assert_eq!(
        trust.anchor_ids(),
        [one.trust.anchor_ids(), two.trust.anchor_ids()].concat()
    );
    for identity in [both(&one), both(&two)].concat() {
        verify(&trust, identity.certificate()).unwrap();
    }
    assert_eq!(TrustStore::load(&cas).unwrap().warnings(), [""; 0]);
}

#[test]
fn a_policy_is_obeyed_or_refused_and_never_skipped() {
    let (issued, folder) = (issued(small()), tempfile::tempdir().unwrap());
    let (whole, ca) = (
        issued.trust.to_pem(),
        ca_certificate(&issued.trust).to_pem(),
    );
    let by_ca_alone = with_cosignatures(issued.standalone.certificate(), |list| list.truncate(1));
    let load = |text: &str| {
        fs::write(folder.path().join("ca.pem"), text).unwrap();
        Trust::load(folder.path().join("ca.pem")).map(Option::unwrap)
    };
    assert_fails(verify(&load(&whole).unwrap(), &by_ca_alone), "1 of the 2");
    verify(&load(&ca).unwrap(), &by_ca_alone).unwrap();

    assert_fails(load(&whole[..whole.len() - 30]), "has no END line");
    assert_fails(load(&whole.replace("-----BEGIN MTC", "")), "no BEGIN line");
    assert_fails(load(&whole.replace(&ca, "")), "but not its certificate");
    assert_fails(
        load(&whole.replace("POLICY-----\nM", "POLICY-----\nN")),
        "malformed",
    );
    let laxer = issued.trust.requiring_cosigners(1).unwrap().to_pem();
    assert_fails(load(&(whole.clone() + &laxer)), "two policies");
    let twin = changed(&ca_certificate(&issued.trust), |fields, _| fields[1][2] = 2);
    assert_fails(load(&(whole + &twin.to_pem())), "two certificates");
}

#[test]
fn a_cosigner_counts_once_and_only_with_an_accepted_algorithm() {
    let (issued, name) = (issued(small()), name());
    let fields = elements(&block(&issued.trust.to_pem(), "MTC POLICY"));
    let with_cosigners = |cosigners: &[[&Vec<u8>; 3]]| {
        let list = Vec::from_iter(cosigners.iter().map(|it| sequence(&it.map(Vec::clone))));
        let policy = [&fields[0], &fields[1], &sequence(&list), &fields[3]].map(Vec::clone);
        trust_in(&(ca_certificate(&issued.trust).to_pem() + &pem("MTC POLICY", &sequence(&policy))))
    };
    let [id, algorithm, key] = &elements(&elements(&fields[2])[0])[..] else {
        panic!("a cosigner has three fields");
    };
    let (own, other_id) = ([id, algorithm, key], vec![0x0d, 1, 7]);
    let other_key = PrivateKey::generate(SigAlg::ECDSA_P256).unwrap().spki();
    assert_fails(with_cosigners(&[own, [id, algorithm, &other_key]]), "twice");
    assert_fails(with_cosigners(&[own, [&other_id, algorithm, key]]), "twice");
    assert_fails(with_cosigners(&[[&fields[0], algorithm, key]]), "twice");

    let (accepted, chain) = ([ed25519()], issued.standalone.chain());
    let check = Check::server(&name, SystemTime::now()).issuers(&accepted);
    let verdict = |cosigner| {
        with_cosigners(&[cosigner])
            .unwrap()
            .unwrap()
            .verify(chain, &check)
    };
    verdict(own).unwrap();
    assert_fails(
        verdict([id, algorithm, &other_key]),
        "not among the accepted",
    );
}

#[test]
fn a_bad_line_of_landmarks_is_named_with_its_fault() {
    let trust = issued(small()).trust;
    let (ca, hash) = (&trust.ca_ids()[0], "ab".repeat(32));
    let many = (0..4097).map(|at| format!("{ca}.1.1.1 {at} {} {hash}\n", at + 1));
    for (text, why) in [
        ("# nothing".into(), "it has no landmark"),
        ("\n42\n100 0\n".into(), "line 2: it has one number"),
        (format!("{ca}.1.1.1 0 8"), "it needs a landmark's ID"),
        (format!("{ca}.2.1.1 0 8 {hash}"), "not a landmark's ID"),
        (format!("{ca}.1.0.1 0 8 {hash}"), "not a landmark's ID"),
        (format!("9.1.1.1 0 8 {hash}"), "9 is not a trusted"),
        (format!("{ca}.1.1.1 0 -8 {hash}"), "whole numbers"),
        (format!("{ca}.1.1.1 2 8 {hash}"), "[2, 8) is not a subtree"),
        (format!("{ca}.1.1.1 0 {} {hash}", u64::MAX), "not a subtree"),
        (format!("{ca}.1.1.1 0 8 abcd"), "64 hexadecimal digits"),
        (
            format!("{ca}.1.1.1 0 8 {hash}\n{ca}.1.1.2 0 8 {}", "0".repeat(64)),
            "another hash",
        ),
        (many.collect(), "more than 4096"),
    ] {
        assert_fails(trust.with_landmarks_text(&text), why);
    }
}
