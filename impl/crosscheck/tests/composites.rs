//! One composite of each kind, put together from second implementations as its draft says. The test
//! with Bouncy Castle has them all, but is too slow for every run.

use aws_lc_rs::{agreement, digest, kem, signature};
use kemlab_crypto::{PrivateKey, PublicKey, SigAlg};
use ml_dsa::MlDsa44;

#[test]
fn each_half_of_a_composite_signature_is_on_the_drafts_message() {
    const LABEL: &[u8] = b"COMPSIG-MLDSA44-Ed25519-SHA512";
    let key = PrivateKey::generate("MLDSA44-Ed25519-SHA512".parse::<SigAlg>().unwrap()).unwrap();
    let signed = key.sign_certificate(b"this").unwrap();
    let ((pq_key, ed_key), (pq, ed)) = (key.public_key().split_at(1312), signed.split_at(2420));
    let hash = digest::digest(&digest::SHA512, b"this");
    let message = [
        b"CompositeAlgorithmSignatures2025",
        LABEL,
        &[0],
        hash.as_ref(),
    ]
    .concat();

    let pq_key = ml_dsa::VerifyingKey::<MlDsa44>::decode(pq_key.try_into().unwrap());
    let pq = ml_dsa::Signature::<MlDsa44>::try_from(pq).unwrap();
    assert!(pq_key.verify_with_context(&message, LABEL, &pq));
    assert!(!pq_key.verify_with_context(&message, &[], &pq));
    let ed_key = signature::UnparsedPublicKey::new(&signature::ED25519, ed_key);
    assert!(ed_key.verify(&message, ed).is_ok());
}

#[test]
fn a_composite_secret_is_the_drafts_hash_of_its_halves() {
    let pq = kem::DecapsulationKey::generate(&kem::ML_KEM_768).unwrap();
    let pq_key = pq.encapsulation_key().unwrap().key_bytes().unwrap();
    let curve = agreement::PrivateKey::generate(&agreement::ECDH_P256).unwrap();
    let point = curve.compute_public_key().unwrap();
    let alg = "MLKEM768-ECDH-P256-SHA3-256".parse().unwrap();
    let key = PublicKey::new(alg, &[pq_key.as_ref(), point.as_ref()].concat()).unwrap();
    let (ciphertext, secret) = key.encapsulate().unwrap();

    let (pq_ciphertext, sender) = ciphertext.split_at(1088);
    let first = pq.decapsulate(pq_ciphertext.into()).unwrap();
    let peer = agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, sender);
    let second = agreement::agree(&curve, peer, (), |secret| Ok(secret.to_vec())).unwrap();
    let input = [
        first.as_ref(),
        &second,
        sender,
        point.as_ref(),
        b"MLKEM768-P256",
    ]
    .concat();
    let expected = digest::digest(&digest::SHA3_256, &input);
    assert_eq!(secret.expose(), expected.as_ref());
}
