//! The `research` KEMs. All but Kyber's crate are built for one parameter set at a time, so one
//! set stands for its family.

use der::{Decode, asn1::AnyRef, asn1::OctetStringRef};
use kemlab_crypto::{KemAlg, PrivateKey};

use crate::{KeyPair, OtherKem, array};

/// Gives a key of ours to another library: `decapsulate` takes its bytes and a ciphertext.
fn borrow(name: &str, decapsulate: fn(&[u8], &[u8]) -> Vec<u8>) -> KeyPair {
    let key = PrivateKey::generate(name.parse::<KemAlg>().unwrap()).unwrap();
    let pkcs8 = key.to_pkcs8().unwrap();
    let pair = Vec::<AnyRef<'_>>::from_der(&pkcs8).unwrap()[2].value();
    let private = Vec::<&OctetStringRef>::from_der(pair).unwrap()[0]
        .as_bytes()
        .to_vec();
    (
        key.public_key().into(),
        Box::new(move |ciphertext| decapsulate(&private, ciphertext)),
    )
}

macro_rules! kem {
    ($name:literal, $library:literal, $decapsulate:expr) => {
        OtherKem {
            name: $name,
            library: $library,
            generate: || borrow($name, $decapsulate),
        }
    };
}

macro_rules! kyber {
    ($name:literal, $set:ident) => {
        kem!($name, "libcrux-ml-kem", |key, ciphertext| {
            let (key, ciphertext) = (key.try_into().unwrap(), ciphertext.try_into().unwrap());
            libcrux_ml_kem::$set::decapsulate(&key, &ciphertext).into()
        })
    };
}

pub(crate) static KEMS: &[OtherKem] = &[
    kyber!("kyber512", kyber512),
    kyber!("kyber768", kyber768),
    kyber!("kyber1024", kyber1024),
    kem!("kyber90s768", "pqc_kyber", |key, ciphertext| {
        pqc_kyber::decapsulate(ciphertext, key).unwrap().into()
    }),
    kem!("saber", "rusty-saber", |key, ciphertext| {
        let mut secret = vec![0; 32];
        rusty_saber::kem::crypto_kem_dec(&mut secret, ciphertext, key).unwrap();
        secret
    }),
    kem!("ntru-hps2048509", "ntrust-native", |key, ciphertext| {
        let mut secret = [0; 32];
        ntrust_native::crypto_kem_dec(&mut secret, &array(ciphertext), &array(key)).unwrap();
        secret.into()
    }),
    kem!(
        "mceliece348864",
        "classic-mceliece-rust",
        |key, ciphertext| {
            let (key, ciphertext) = (Box::new(array(key)).into(), array(ciphertext).into());
            classic_mceliece_rust::decapsulate_boxed(&ciphertext, &key)
                .as_array()
                .into()
        }
    ),
];
