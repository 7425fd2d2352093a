//! The `mtcs` crate, as a second implementation, reads and verifies what kemlab issues.

use std::time::{SystemTime, UNIX_EPOCH};

use kemlab_crypto::KeyAlg;
use kemlab_pki::{Template, mtc};
use mtcs::{CaTrust, CosignerInfo, SignatureAlgorithm, Subtree, TrustedSubtree, VerificationKind};

use crate::support::*;

/// The CA, with every cosigner of its policy required and every landmark trusted.
fn theirs(ours: &mtc::Trust, algorithm: SignatureAlgorithm) -> mtcs::TrustStore {
    let mut ca = CaTrust::from_ca_certificate(ca_certificate(ours).der()).unwrap();
    for cosigner in elements(&elements(&block(&ours.to_pem(), "MTC POLICY"))[2]) {
        let fields = elements(&cosigner);
        let cosigner = CosignerInfo {
            id: mtcs::TrustAnchorId::from_binary(&fields[0][2..]).unwrap(),
            algorithm,
            spki_der: fields[2].clone(),
        };
        ca.require_cosigner(cosigner).unwrap();
    }
    for (subtree, hash) in landmarks(ours) {
        ca.trust_subtree(TrustedSubtree {
            log_number: 1,
            start: subtree.start,
            end: subtree.end,
            hash,
        });
    }
    let mut store = mtcs::TrustStore::new();
    store.add_ca(ca);
    store
}

fn landmarks(trust: &mtc::Trust) -> Vec<(Subtree, [u8; 32])> {
    let parse = |line: &str| {
        let (words, mut hash) = (Vec::from_iter(line.split(' ')), [0; 32]);
        base16ct::lower::decode(words[3], &mut hash).unwrap();
        let subtree = Subtree::new(words[1].parse().unwrap(), words[2].parse().unwrap());
        (subtree.unwrap(), hash)
    };
    trust.landmarks_text().lines().skip(1).map(parse).collect()
}

#[test]
fn mtcs_verifies_both_forms_with_each_algorithm_that_it_has() {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    for (leaf, ca, algorithm) in [
        ("mlkem768", "mldsa44", SignatureAlgorithm::MlDsa44),
        ("mldsa44", "mldsa65", SignatureAlgorithm::MlDsa65),
        ("p256_mlkem512", "mldsa87", SignatureAlgorithm::MlDsa87),
        (
            "ecdsa-p256",
            "ecdsa-p256",
            SignatureAlgorithm::EcdsaP256Sha256,
        ),
        ("x25519", "ecdsa-p384", SignatureAlgorithm::EcdsaP384Sha384),
        ("ed25519", "ed25519", SignatureAlgorithm::Ed25519),
    ] {
        let leaf = hierarchy(&Template::server([name()]), leaf.parse::<KeyAlg>().unwrap()).leaf;
        let issued = mtc::issue(&leaf, ca.parse().unwrap(), &mtc::Shape::default()).unwrap();
        let store = theirs(&issued.trust, algorithm);
        let kinds = both(&issued).map(|identity| {
            let der = identity.certificate().der();
            mtcs::verify_certificate(&store, der, now.as_secs() as i64)
                .expect(ca)
                .kind
        });
        assert_eq!(
            kinds,
            [
                VerificationKind::Standalone,
                VerificationKind::LandmarkRelative
            ]
        );
    }
}

#[test]
fn mtcs_reads_the_properties_of_both_forms() {
    let issued = issued(small());
    let ca = mtcs::TrustAnchorId::from_dotted(&issued.trust.ca_ids()[0].to_string()).unwrap();
    for (identity, id) in both(&issued)
        .into_iter()
        .zip([ca.clone(), ca.landmark_id(1, 2)])
    {
        let list = block(&identity.chain_to_pem(), "CERTIFICATE PROPERTIES");
        let list = mtcs::CertificatePropertyList::parse(&list).unwrap();
        assert_eq!(list.trust_anchor_id(), Some(&id));
        assert!(list.requires_trust_anchor_negotiation());
    }
    let named = issued.trust.anchor_ids();
    assert_eq!(named[0].as_bytes(), ca.landmark_group_id(1, 2).as_bytes());
}

#[test]
fn each_landmarks_subtrees_are_those_that_mtcs_derives_from_its_size() {
    for size in [1, 2, 3, 4, 5, 1000, 1024, 5_400_000] {
        let issued = issued(small().with_tree_size(size).unwrap());
        let ours = Vec::from_iter(landmarks(&issued.trust).into_iter().map(|it| it.0));
        let (first, second) = (ours[1].end, ours[3].end);
        assert_eq!(mtcs::covering_subtrees(0, first), (ours[0], ours[1]));
        assert_eq!(mtcs::covering_subtrees(first, second), (ours[2], ours[3]));
        assert_eq!(ours[3].size(), size);
    }
}
