//! Each primitive against its second implementation.

use kemlab_crosscheck::{kems, signatures};
use kemlab_crypto::{KemAlg, KeyShare, PrivateKey, PublicKey, SigAlg, Status};

#[test]
fn another_library_recovers_the_secrets_that_we_encapsulate() {
    for other in kems() {
        let (alg, (key, decapsulate)) = (other.name.parse().unwrap(), (other.generate)());
        for _ in 0..4 {
            let (mut ciphertext, secret) = KeyShare::encapsulate(alg, &key).unwrap();
            assert_eq!(decapsulate(&ciphertext), secret.expose(), "{alg}");
            *ciphertext.last_mut().unwrap() ^= 1;
            assert_ne!(decapsulate(&ciphertext), secret.expose(), "{alg}");
        }
    }
}

#[test]
fn signatures_verify_across_libraries_in_both_directions() {
    for other in signatures() {
        let alg: SigAlg = other.name.parse().unwrap();
        let ours = PrivateKey::generate(alg).unwrap();
        let signature = ours.sign_certificate(b"this").unwrap();
        let they_accept = |message| (other.verify)(ours.public_key(), message, &signature);
        assert!(they_accept(b"this") && !they_accept(b"that"), "{alg}");

        let (key, sign) = (other.generate)();
        let (key, signature) = (PublicKey::new(alg.into(), &key).unwrap(), sign(b"this"));
        let id = alg.certificate_signature_id();
        let we_accept = |message| key.verify_certificate(&id, message, &signature).is_ok();
        assert!(we_accept(b"this") && !we_accept(b"that"), "{alg}");
    }
}

/// Go checks the classical algorithms, and `kemlab-xmss` has its own comparison.
#[test]
fn no_stateless_post_quantum_algorithm_of_the_default_build_is_left_out() {
    let is_default = |status| status != Status::Superseded;
    for alg in KemAlg::all().filter(|alg| alg.classical_part().is_none()) {
        let is_checked = kems().any(|other| other.name == alg.to_string());
        assert!(is_checked || !is_default(alg.status()), "{alg}");
    }
    for alg in SigAlg::all().filter(|alg| alg.classical_part().is_none() && !alg.is_stateful()) {
        let is_checked = signatures().any(|other| other.name == alg.to_string());
        assert!(is_checked || !is_default(alg.status()), "{alg}");
    }
}
