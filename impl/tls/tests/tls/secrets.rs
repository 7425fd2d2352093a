//! What a peer or a log can learn of the secrets. `tests/memory.rs` looks at what stays in memory.

use kemlab_spec::transcript::kind;
use kemlab_tls::{Alert, Mode, Side};

use crate::support::{
    craft::{Hello, STORED_AUTH_KEY},
    sent_alert,
    setup::{HYBRID, PURE, SMALL, Scenario, server_pki},
    wire::run_changed,
};

#[test]
fn a_bad_ciphertext_of_the_right_length_fails_just_as_a_wrong_key_does() {
    for keys in [PURE, HYBRID, SMALL] {
        let other = server_pki(keys.kem, "ed25519").leaf;
        let other = other.certificate().public_key().unwrap();
        let for_other = other.encapsulate().unwrap().0;
        let len = for_other.len();
        for (mode, sender) in [Mode::Kemtls, Mode::KemtlsPdk]
            .into_iter()
            .flat_map(|mode| [(mode, Side::Client), (mode, Side::Server)])
        {
            let setup = Scenario::new(mode, keys).mutual().build();
            // For a curve, neither of the first two is a valid point.
            let outcomes = [vec![0; len], vec![0xff; len], for_other.clone()].map(|ciphertext| {
                let replace = |bytes: &mut Vec<u8>| {
                    bytes.splice(bytes.len() - len.., ciphertext.clone());
                };
                let pair = run_changed(&setup, |side, message| match message[0] {
                    kind::KEM_ENCAPSULATION if side == sender => replace(message),
                    kind::CLIENT_HELLO if side == sender && mode == Mode::KemtlsPdk => {
                        let mut hello = Hello::parse(message);
                        let mut stored = hello.get(STORED_AUTH_KEY).unwrap().to_vec();
                        replace(&mut stored);
                        hello.set(STORED_AUTH_KEY, stored);
                        *message = hello.encode();
                    }
                    _ => {}
                });
                let alerts = [&pair.client, &pair.server].map(sent_alert);
                let late = [Alert::BAD_RECORD_MAC, Alert::DECRYPT_ERROR];
                assert!(
                    alerts.iter().flatten().any(|alert| late.contains(alert)),
                    "{alerts:?}"
                );
                (pair.client.error().cloned(), pair.server.error().cloned())
            });
            assert!(
                outcomes.iter().all(|outcome| *outcome == outcomes[0]),
                "{outcomes:?}"
            );
        }
    }
}

#[test]
fn debug_output_holds_no_secret() {
    for scenario in Scenario::all(SMALL) {
        let setup = scenario.build();
        let mut pair = setup.pair();
        pair.assert_works();
        let (configs, pki) = ((&setup.client, &setup.server), &setup.server_pki);
        let text = format!("{:?} {:?} {configs:?} {pki:?}", pair.client, pair.server);

        let mut secrets = setup.client_log.all_secrets();
        secrets.push(pki.leaf.key().to_pkcs8().unwrap().to_vec());
        for end in secrets.iter().map(|secret| &secret[secret.len() - 6..]) {
            let decimal = format!("{end:?}").replace(['[', ']'], "");
            let hex: String = end.iter().map(|byte| format!("{byte:02x}")).collect();
            assert!(
                !text.contains(&decimal) && !text.to_lowercase().contains(&hex),
                "{text}"
            );
        }
    }
}
