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

fn hqc<P: hqcr::HqcParams + 'static>() -> KeyPair {
    let (public, key) = hqcr::keygen_from_seed::<P>(&seed());
    (
        public.to_bytes().to_vec(),
        Box::new(move |ciphertext| hqcr::decaps(&key, ciphertext).to_vec()),
    )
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
