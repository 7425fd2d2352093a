//! Chains with more certificates than one path needs.

use std::time::SystemTime;

use kemlab_crypto::{KemAlg, KeyAlg, PrivateKey, SigAlg};
use kemlab_pki::{Certificate, Check, Output, TrustStore};

use super::{
    Verifiers, assert_ends, connect,
    draft::{Draft, path, sequence, tlv},
    write,
};
use crate::support::{Folder, KEMLAB};

fn verdict(roots: &[Certificate], chain: &[Certificate]) -> Result<(), String> {
    let trust = TrustStore::new(roots.to_vec()).unwrap();
    let verdict = trust.verify(chain, &Check::client(SystemTime::now()));
    verdict.map(drop).map_err(|error| error.to_string())
}

#[test]
fn a_path_length_may_be_over_255() {
    let verifiers = Verifiers::new();
    for length in [&[1, 0][..], &[0x7f, 0xff, 0xff, 0xff]] {
        let constraints = sequence(&[&[1, 1, 0xff], &tlv(2, length)]);
        let ca = |name| Draft::ca(name).with("2.5.29.19", true, constraints.clone());
        let path = path(&[ca("CN=Root"), ca("CN=CA"), Draft::leaf("CN=a")]);
        verifiers.assert_both("a long path", &path, Ok(()));
    }
}

#[test]
fn key_identifiers_lead_through_the_many_keys_of_one_ca() {
    let mut drafts: Vec<_> = (0..6).map(|_| Draft::ca("CN=Root")).collect();
    drafts.push(Draft::leaf("CN=a"));
    let mut chain = path(&drafts);
    let others = (0..30).map(|_| path(&[Draft::ca("CN=Root")]).remove(0));
    let roots: Vec<_> = others.chain([chain[0].clone()]).collect();
    // The leaf, then the root and each later key: the worst order for a blind search.
    chain.rotate_right(1);
    assert_eq!(verdict(&roots, &chain), Ok(()));
    assert!(verdict(&roots[..30], &chain).is_err());
}

#[test]
fn an_unreadable_certificate_matters_only_on_the_path() {
    let mut early = Draft::ca("CN=Early");
    early.not_before = "691231230000Z";
    let (root, leaf) = (Draft::ca("CN=Root"), Draft::leaf("CN=a"));
    let (roots, odd) = ([root.signed_by(&root)], early.signed_by(&root));
    assert_eq!(
        verdict(&roots, &[leaf.signed_by(&root), odd.clone()]),
        Ok(())
    );
    let error = verdict(&roots, &[leaf.signed_by(&early), odd.clone()]).unwrap_err();
    assert!(error.contains("before 1970"), "{error}");

    let folder = Folder::new();
    write(&folder, "store.pem", &[odd, roots[0].clone()]);
    let shown = folder.run(KEMLAB, "inspect store.pem");
    assert_ends(&shown, Err("before 1970"));
    shown.says(&["subject    CN=Root"]);
}

#[test]
fn a_cross_signature_that_the_client_does_not_need_costs_it_no_kemtls() {
    let generated = |alg: KeyAlg| PrivateKey::generate(alg).unwrap();
    let ca = |name, alg: SigAlg| Draft::ca(name).with_key(generated(alg.into()));
    let root = ca("CN=Root", SigAlg::MLDSA44);
    let intermediate = ca("CN=CA", SigAlg::MLDSA44);
    let legacy = ca("CN=Legacy", SigAlg::ECDSA_P256);
    let kem = Draft::leaf("CN=kem").with_key(generated(KemAlg::MLKEM768.into()));
    let signer = Draft::leaf("CN=signer");

    let folder = Folder::new();
    let output = Output::new(folder.path(""), false);
    output.key("kem.key", &kem.key).unwrap();
    output.key("signer.key", &signer.key).unwrap();
    write(&folder, "signer.pem", &[signer.signed_by(&root)]);
    write(&folder, "root.pem", &[root.signed_by(&root)]);
    let [own, crossed] = [&root, &legacy].map(|issuer| intermediate.signed_by(issuer));
    for (issuers, protocol) in [
        (vec![crossed.clone(), own.clone()], "KEMTLS"),
        (
            vec![own, root.signed_by(&legacy), root.signed_by(&root)],
            "KEMTLS",
        ),
        (vec![crossed], "TLS 1.3"),
    ] {
        write(
            &folder,
            "kem.pem",
            &[vec![kem.signed_by(&intermediate)], issuers].concat(),
        );
        let server = "--cert signer.pem --key signer.key --cert kem.pem --key kem.key";
        let ended = connect(&folder, server, "--trust root.pem --accept-ca mldsa44");
        assert_ends(&ended, Ok(()));
        assert!(ended.stderr.starts_with(protocol), "{ended:#?}");
    }
}
