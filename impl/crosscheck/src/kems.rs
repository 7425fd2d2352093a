//! ML-KEM and HQC.

use aws_lc_rs::kem;

use crate::{KeyPair, OtherKem, seed};

fn ml_kem(set: &'static kem::Algorithm) -> KeyPair {
    let key = kem::DecapsulationKey::generate(set).unwrap();
    let public = key.encapsulation_key().unwrap().key_bytes().unwrap();
    (
        public.as_ref().into(),
        Box::new(move |ciphertext| key.decapsulate(ciphertext.into()).unwrap().as_ref().into()),
    )
}

/// Decapsulation without its re-encryption. `hqcr` draws an encryption's noise as HQC 5.0.0 does,
/// and `hqc-kem` as the later reference code, so neither can repeat the other's ciphertext.
fn hqc<P: hqcr::HqcParams + 'static>() -> KeyPair {
    let (public, key) = hqcr::pke::keygen::<P>(&seed());
    let public = public.to_bytes();
    let key_hash = hqcr::hash::h_ek(&public);
    let decapsulate = move |ciphertext: &[u8]| {
        let (u, v, salt) = hqcr::parsing::unpack_ciphertext::<P>(ciphertext).unwrap();
        let message = hqcr::pke::decrypt(&key, &u, &v).unwrap();
        hqcr::hash::g(&key_hash, &message, &salt).0.to_vec()
    };
    (public, Box::new(decapsulate))
}

#[rustfmt::skip]
pub(crate) static ALL: &[OtherKem] = &[
    OtherKem { name: "mlkem512", library: "aws-lc-rs", generate: || ml_kem(&kem::ML_KEM_512) },
    OtherKem { name: "mlkem768", library: "aws-lc-rs", generate: || ml_kem(&kem::ML_KEM_768) },
    OtherKem { name: "mlkem1024", library: "aws-lc-rs", generate: || ml_kem(&kem::ML_KEM_1024) },
    OtherKem { name: "hqc128", library: "hqcr", generate: hqc::<hqcr::Hqc128> },
    OtherKem { name: "hqc192", library: "hqcr", generate: hqc::<hqcr::Hqc192> },
    OtherKem { name: "hqc256", library: "hqcr", generate: hqc::<hqcr::Hqc256> },
];
