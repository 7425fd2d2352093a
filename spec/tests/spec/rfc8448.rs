use aes_gcm::Aes128Gcm;
use aes_gcm::aead::{Aead as _, KeyInit, Payload};
use kemlab_spec::handshake::Handshake;
use kemlab_spec::hash::Hash::Sha256;
use kemlab_spec::record::{self, Aead, traffic_keys};
use kemlab_spec::schedule::{self, PskKind, SECRETS, Secret};
use kemlab_spec::{Bytes, Mode, Role};
use std::collections::BTreeMap;

/// The handshake of one section, and every other value printed there.
fn section(name: &str) -> (Handshake, BTreeMap<String, Bytes>) {
    let text = include_str!("rfc8448.txt")
        .replace('\r', "")
        .replace("\n  ", "");
    let lines = text.lines().skip_while(|line| *line != format!("[{name}]"));
    let mut handshake = Handshake::new(Sha256, Mode::Tls13);
    let mut printed = BTreeMap::new();
    for (key, value) in lines.skip(1).map_while(|line| line.split_once(" = ")) {
        let value = hex::decode(value).unwrap();
        match key {
            "message" => handshake.messages.push(value),
            "psk" => handshake.psk = Some(value),
            "ss_e" => handshake.ss_e = Some(value),
            _ => drop(printed.insert(key.to_owned(), value)),
        }
    }
    (handshake, printed)
}

fn derived(handshake: &Handshake) -> BTreeMap<String, Bytes> {
    let stages = handshake.stages();
    let res_master = handshake.secret(Secret::Resumption).unwrap();
    let mut values: BTreeMap<_, _> = [
        ("early", stages.early),
        ("handshake", stages.handshake),
        ("master", stages.main),
        ("client finished", handshake.finished(Role::Client).unwrap()),
        ("server finished", handshake.finished(Role::Server).unwrap()),
        (
            "ticket psk",
            schedule::resumption_psk(&Sha256, &res_master, &vec![0, 0]),
        ),
        (
            "binder",
            handshake
                .binder(PskKind::Resumption, 35)
                .unwrap_or_default(),
        ),
    ]
    .map(|(name, value)| (name.to_owned(), value))
    .into();
    for secret in SECRETS {
        if let Some(value) = handshake.secret(secret) {
            let (label, keys) = (schedule::label(secret), traffic_keys(Sha256, &value, 16));
            values.insert(format!("{label} key"), keys.key);
            values.insert(format!("{label} iv"), keys.iv);
            values.insert(label.to_owned(), value);
        }
    }
    values
}

fn reproduces(name: &str, count: usize) {
    let (handshake, mut printed) = section(name);
    printed.retain(|key, _| !key.ends_with(" data") && !key.ends_with(" record"));
    assert_eq!(printed.len(), count);
    let derived = derived(&handshake);
    for (key, value) in printed {
        assert_eq!(derived[&key], value, "{key}");
    }
}

#[test]
fn reproduces_the_simple_handshake() {
    reproduces("simple", 20);
}

#[test]
fn reproduces_the_resumed_handshake() {
    reproduces("resumed", 24);
}

#[test]
fn reproduces_the_handshake_with_a_retry() {
    reproduces("retry", 19);
}

#[test]
fn reproduces_the_handshake_with_client_authentication() {
    reproduces("client authentication", 19);
}

struct Gcm;

impl Aead for Gcm {
    fn tag_length(&self) -> usize {
        16
    }
    fn seal(&self, key: &[u8], nonce: &[u8], aad: &[u8], msg: &[u8]) -> Bytes {
        let cipher = Aes128Gcm::new_from_slice(key).unwrap();
        cipher
            .encrypt(nonce.try_into().unwrap(), Payload { msg, aad })
            .unwrap()
    }
    fn open(&self, key: &[u8], nonce: &[u8], aad: &[u8], msg: &[u8]) -> Option<Bytes> {
        let cipher = Aes128Gcm::new_from_slice(key).unwrap();
        cipher
            .decrypt(nonce.try_into().unwrap(), Payload { msg, aad })
            .ok()
    }
}

#[test]
fn seals_and_opens_the_printed_records() {
    let (handshake, printed) = section("simple");
    // The server's first record under this key was its ticket.
    for (who, secret, sequence) in [
        ("client", Secret::ClientApplication, 0),
        ("server", Secret::ServerApplication, 1),
    ] {
        let keys = traffic_keys(Sha256, &handshake.secret(secret).unwrap(), 16);
        let (data, wire) = (
            &printed[&format!("{who} data")],
            &printed[&format!("{who} record")],
        );
        assert_eq!(&record::seal(&Gcm, &keys, sequence, 23, data, 0), wire);
        let padded = record::seal(&Gcm, &keys, sequence, 23, data, 9);
        for wire in [wire, &padded] {
            assert_eq!(
                record::open(&Gcm, &keys, sequence, wire),
                Some((23, data.clone()))
            );
            assert_eq!(record::open(&Gcm, &keys, sequence + 1, wire), None);
            assert_eq!(record::open(&Gcm, &keys, sequence, &wire[..4]), None);
        }
    }
}
