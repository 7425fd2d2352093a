//! Reads the vectors as another implementer would, with another HKDF and none of the spec.

use hkdf::Hkdf;
use kemlab_crypto::{KemAlg, KeyAlg, SigAlg};
use kemlab_vectors::{Hash, SCENARIOS, document};
use ml_kem::{Decapsulate, DecapsulationKey768};
use serde_json::Value;
use sha2::{Digest, Sha256};

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn extract(salt: &[u8], ikm: &[u8]) -> Vec<u8> {
    Hkdf::<Sha256>::extract(Some(salt), ikm).0.to_vec()
}

fn expand(secret: &[u8], label: &str, context: &[u8]) -> Vec<u8> {
    let label = format!("tls13 {label}");
    let info = [
        &[0, 32, label.len() as u8],
        label.as_bytes(),
        &[context.len() as u8],
        context,
    ];
    let mut output = vec![0; 32];
    Hkdf::<Sha256>::from_prk(secret)
        .unwrap()
        .expand(&info.concat(), &mut output)
        .unwrap();
    output
}

#[test]
fn the_kemtls_traces_follow_from_their_seeds_and_messages() {
    let document = document(SCENARIOS, Hash::Sha256, 7);
    let mut checked = 0;
    for trace in document["traces"].as_array().unwrap() {
        let name = trace["name"].as_str().unwrap();
        if !name.starts_with("kemtls") {
            continue;
        }
        let pdk = name.contains("pdk") && !name.contains("fallback");
        let secret = |kem: &str| match &trace["kems"][kem] {
            Value::Null => vec![0; 32],
            kem => DecapsulationKey768::from_seed(bytes(&kem["key_seed"])[..].try_into().unwrap())
                .decapsulate(bytes(&kem["ciphertext"])[..].try_into().unwrap())
                .to_vec(),
        };
        let (first, rest) = match pdk {
            true => ("server", &["ephemeral", "client"][..]),
            false => ("none", &["ephemeral", "server", "client"][..]),
        };
        let main = rest
            .iter()
            .fold(extract(&[0; 32], &secret(first)), |stage, kem| {
                extract(
                    &expand(&stage, "derived", &Sha256::digest([])),
                    &secret(kem),
                )
            });

        let mut transcript = Vec::new();
        for message in trace["messages"].as_array().unwrap() {
            if message["protected_by"] == "c e hs traffic" && !pdk {
                assert!(message["transcript_hash"].is_null());
                continue;
            }
            let (sender, before) = (
                message["sender"].as_str().unwrap(),
                Sha256::digest(&transcript),
            );
            if message["type"] == "HelloRetryRequest" {
                transcript = [&[254, 0, 0, 32], &before[..]].concat();
            }
            transcript.extend(bytes(&message["bytes"]));
            let through = Sha256::digest(&transcript);
            assert_eq!(bytes(&message["transcript_hash"]), through[..], "{name}");
            if message["type"] != "Finished" {
                continue;
            }
            let key = expand(&main, &format!("{sender} finished"), b"");
            assert_eq!(
                bytes(&message["bytes"])[4..],
                extract(&key, &before),
                "{name}"
            );
            for label in match (sender, pdk) {
                ("client", false) => &["c ap traffic"][..],
                ("client", true) => &[],
                (_, false) => &["s ap traffic", "exp master"],
                (_, true) => &["c ap traffic", "s ap traffic", "exp master"],
            } {
                assert_eq!(
                    bytes(&trace["secrets"][label]),
                    expand(&main, label, &through),
                    "{name}"
                );
                checked += 1;
            }
        }
    }
    assert_eq!(checked, 6 * 3);
}

#[test]
fn the_resumed_client_hello_ends_in_its_binder() {
    let resumed = SCENARIOS
        .iter()
        .find(|scenario| scenario.name() == "tls13-resumed")
        .unwrap();
    let trace = &document(&[*resumed], Hash::Sha256, 0)["traces"][0];
    let hello = bytes(&trace["messages"][0]["bytes"]);
    let key = expand(&bytes(&trace["secrets"]["binder key"]), "finished", b"");
    let binder = extract(&key, &Sha256::digest(&hello[..hello.len() - 35]));
    assert!(hello.ends_with(&binder));
}

#[test]
fn the_seed_alone_decides_the_traces() {
    let traces = |seed| document(SCENARIOS, Hash::Sha384, seed)["traces"].take();
    assert_eq!(traces(1), traces(1));
    assert_ne!(traces(1), traces(2));
}

#[test]
fn a_client_hello_offers_the_schemes_by_the_stacks_numbers() {
    let offered = [
        KeyAlg::from(SigAlg::MLDSA44),
        KeyAlg::from(KemAlg::MLKEM768),
    ];
    let mut extension = vec![0, 13, 0, 6, 0, 4];
    let schemes = offered.into_iter().flat_map(KeyAlg::schemes);
    extension.extend(schemes.flat_map(u16::to_be_bytes));
    let trace = &document(&SCENARIOS[..1], Hash::Sha256, 0)["traces"][0];
    let hello = bytes(&trace["messages"][0]["bytes"]);
    assert!(hello.windows(10).any(|window| window == extension));
}
