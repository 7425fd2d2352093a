//! The key schedule and the transcript against the spec, on arbitrary secrets and messages.

use kemlab_spec::{
    Mode, Role,
    hash::Hash,
    record,
    schedule::{self, PskKind, Secret as Named},
    transcript as spec_transcript,
};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::{CipherSuite, transcript::Transcript};

type Bytes = Vec<u8>;

#[derive(Clone, Debug)]
struct Inputs {
    suite: CipherSuite,
    mode: Mode,
    psk: Option<Bytes>,
    ss_e: Bytes,
    ss_s: Bytes,
    ss_c: Option<Bytes>,
    /// The transcript, which every secret here covers whole.
    messages: Vec<Bytes>,
    export_label: Bytes,
    /// Serves as a ticket's nonce and an exporter's context.
    context: Bytes,
    export_len: usize,
}

/// Empty, odd, usual and hybrid lengths.
fn secret() -> impl Strategy<Value = Bytes> {
    prop_oneof![select(vec![0, 1, 32, 48, 64, 80, 98]), 0..200usize]
        .prop_flat_map(|len| vec(any::<u8>(), len))
}

prop_compose! {
    fn inputs()(
        suite in select(CipherSuite::ALL),
        mode in select(vec![Mode::Tls13, Mode::Kemtls, Mode::Pdk]),
        (psk, ss_c) in (prop::option::of(secret()), prop::option::of(secret())),
        (ss_e, ss_s) in (secret(), secret()),
        messages in vec(vec(any::<u8>(), 0..150), 0..5),
        export_label in vec(any::<u8>(), 1..=249),
        context in secret(),
        export_len in 0..600usize,
    ) -> Inputs {
        Inputs { suite, mode, psk, ss_e, ss_s, ss_c, messages, export_label, context, export_len }
    }
}

fn spec_hash(hash: HashAlg) -> Hash {
    if hash == HashAlg::Sha384 {
        Hash::Sha384
    } else {
        Hash::Sha256
    }
}

/// Values by name.
type Values = Vec<(String, Bytes)>;

const SIDES: [(Side, Role); 2] = [(Side::Client, Role::Client), (Side::Server, Role::Server)];

fn ours(inputs: &Inputs) -> Values {
    let (hash, mut values) = (inputs.suite.hash(), Values::new());
    let mut transcript = Transcript::new(hash);
    inputs
        .messages
        .iter()
        .for_each(|message| transcript.add(message));
    let covered = transcript.hash();
    let mut put = |name: String, value: &[u8]| values.push((name, value.to_vec()));
    let mut traffic = Vec::new();

    let early = match inputs.mode {
        Mode::Tls13 => inputs.psk.as_ref(),
        Mode::Kemtls => None,
        Mode::Pdk => Some(&inputs.ss_s),
    }
    .map(|ikm| EarlySecret::new(hash, ikm));
    match (&early, inputs.mode) {
        (Some(early), Mode::Pdk) => traffic.push((
            Named::ClientEarlyHandshake,
            early.client_early_handshake_traffic(&covered),
        )),
        (Some(early), _) => put(
            "early binder".into(),
            early.binder_key().verify_data(&covered).expose(),
        ),
        (None, _) => {}
    }
    let handshake = HandshakeSecret::new(hash, early, &inputs.ss_e);
    let handshake_traffic = SIDES.map(|(side, _)| handshake.traffic(side, &covered));
    traffic.extend(
        [Named::ClientHandshake, Named::ServerHandshake]
            .into_iter()
            .zip(handshake_traffic.clone()),
    );
    let main = match inputs.mode {
        Mode::Tls13 => handshake.into_main(None),
        Mode::Pdk => handshake.into_main(inputs.ss_c.as_deref()),
        Mode::Kemtls => {
            let authenticated = handshake.into_authenticated(&inputs.ss_s);
            traffic.push((
                Named::ClientAuthenticatedHandshake,
                authenticated.traffic(Side::Client, &covered),
            ));
            traffic.push((
                Named::ServerAuthenticatedHandshake,
                authenticated.traffic(Side::Server, &covered),
            ));
            authenticated.into_main(inputs.ss_c.as_deref())
        }
    };
    traffic.push((
        Named::ClientApplication,
        main.traffic(Side::Client, &covered),
    ));
    traffic.push((
        Named::ServerApplication,
        main.traffic(Side::Server, &covered),
    ));
    for (name, secret) in traffic {
        let (key, iv) = secret.key_and_iv(inputs.suite.aead());
        put(
            format!("{name:?}"),
            &[
                secret.expose(),
                key.expose(),
                iv.expose(),
                secret.updated().expose(),
            ]
            .concat(),
        );
    }
    for (side, role) in SIDES {
        let key = if inputs.mode == Mode::Tls13 {
            handshake_traffic[side as usize].finished_key()
        } else {
            main.finished_key(side)
        };
        let mac = key.verify_data(&covered);
        assert!(key.verifies(&covered, mac.expose()));
        for wrong in [&covered[..], &mac.expose()[..16], &[]] {
            assert!(!key.verifies(&covered, wrong));
        }
        put(format!("{role:?} Finished"), mac.expose());
    }
    let (exporter, mut exported) = (main.exporter(&covered), vec![0; inputs.export_len]);
    exporter
        .export(&inputs.export_label, &inputs.context, &mut exported)
        .unwrap();
    put("exporter".into(), &[exporter.expose(), &exported].concat());
    if inputs.mode == Mode::Tls13 {
        put(
            "ticket".into(),
            main.into_resumption(&covered).psk(&inputs.context).expose(),
        );
    }
    values
}

fn specified(inputs: &Inputs) -> Values {
    let Inputs {
        psk,
        ss_e,
        ss_s,
        ss_c,
        export_label,
        context,
        ..
    } = inputs;
    let (hash, mut values) = (spec_hash(inputs.suite.hash()), Values::new());
    let covered = spec_transcript::transcript_hash(hash, &inputs.messages);
    let stages = match inputs.mode {
        Mode::Tls13 => schedule::tls13(&hash, psk.as_ref(), ss_e),
        Mode::Kemtls => schedule::kemtls(&hash, ss_e, ss_s, ss_c.as_ref()),
        Mode::Pdk => schedule::pdk(&hash, ss_e, ss_s, ss_c.as_ref()),
    };
    let derive = |name| schedule::derive(&hash, &stages, name, &covered);
    if let (Some(psk), Mode::Tls13) = (psk, inputs.mode) {
        values.push((
            "early binder".into(),
            schedule::binder(&hash, psk, PskKind::Resumption, &covered),
        ));
    }
    // The stack has no 0-RTT, and so neither of its two secrets.
    let is_traffic = |name: &Named| {
        !matches!(
            name,
            Named::ClientEarly | Named::EarlyExporter | Named::Exporter | Named::Resumption
        )
    };
    for (name, secret) in schedule::SECRETS
        .into_iter()
        .filter(is_traffic)
        .filter_map(|name| Some((name, derive(name)?)))
    {
        let keys = record::traffic_keys(hash, &secret, inputs.suite.aead().key_len());
        values.push((
            format!("{name:?}"),
            [
                &secret[..],
                &keys.key,
                &keys.iv,
                &schedule::update(&hash, &secret),
            ]
            .concat(),
        ));
    }
    values.extend(SIDES.map(|(_, role)| {
        (
            format!("{role:?} Finished"),
            schedule::finished(&hash, &stages, role, &covered, &covered),
        )
    }));
    let exporter = derive(Named::Exporter).unwrap();
    values.push((
        "exporter".into(),
        [
            &exporter[..],
            &schedule::export(hash, &exporter, export_label, context, inputs.export_len),
        ]
        .concat(),
    ));
    values.extend(derive(Named::Resumption).map(|secret| {
        (
            "ticket".into(),
            schedule::resumption_psk(&hash, &secret, context),
        )
    }));
    values
}

proptest! {
    #![proptest_config(proptest::test_runner::contextualize_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(8446),
        failure_persistence: None,
        ..Default::default()
    }))]

    #[test]
    fn every_secret_key_iv_finished_and_exporter_value_is_the_specs(inputs in inputs()) {
        prop_assert_eq!(ours(&inputs), specified(&inputs));
    }

    #[test]
    fn the_transcript_after_a_retry_is_the_specs(suite in select(CipherSuite::ALL), first in secret(), second in secret()) {
        let retry = spec_transcript::message(2, &[&[3, 3][..], &spec_transcript::retry_random()].concat());
        let ours = Transcript::after_retry(suite.hash(), &first, &retry).hash_with(&second);
        prop_assert_eq!(ours.to_vec(), spec_transcript::transcript_hash(spec_hash(suite.hash()), &[first, retry, second]));
    }

    /// A hybrid's two secrets enter as one input, and its two ciphertexts through the transcript.
    #[test]
    fn a_change_to_either_half_of_a_hybrid_changes_everything_after_it(
        base in inputs(),
        parts in prop::array::uniform4(vec(any::<u8>(), 32)),
        (changed_part, at, mask) in (0..4usize, 0..32usize, 1..=255u8),
        place in 0..3usize,
    ) {
        // The values that come before the stage which takes in the secret.
        let (place, earlier): (_, &[&str]) = match (base.mode, place) {
            (Mode::Tls13, _) | (_, 0) => (0, &["early", "Early"]),
            (Mode::Pdk, 1) => (1, &[]),
            (_, 1) => (1, &["ClientHandshake", "ServerHandshake"]),
            _ => (2, &["Handshake"]),
        };
        let with = |[k1, k2, c1, c2]: [Bytes; 4]| {
            let mut inputs = base.clone();
            *[&mut inputs.ss_e, &mut inputs.ss_s, inputs.ss_c.get_or_insert_default()][place] = [k1, k2].concat();
            inputs.messages.push([c1, c2].concat());
            ours(&inputs)
        };
        let mut changed = parts.clone();
        changed[changed_part][at] ^= mask;
        for ((name, before), (_, after)) in with(parts).into_iter().zip(with(changed)) {
            let is_untouched = changed_part < 2 && earlier.iter().any(|earlier| name.contains(earlier));
            prop_assert_eq!(before[..32] == after[..32], is_untouched, "{}", name);
        }
    }
}

#[test]
fn an_exporter_refuses_what_its_encoding_cannot_hold() {
    let exporter = ExporterSecret {
        hash: HashAlg::Sha256,
        secret: Secret::new(&[1; 32]).unwrap().into(),
    };
    assert!(
        exporter
            .export(&[b'a'; 249], &[], &mut [0; 255 * 32])
            .is_ok()
    );
    assert!(exporter.export(&[b'a'; 250], &[], &mut [0; 32]).is_err());
    assert!(exporter.export(b"a", &[], &mut [0; 255 * 32 + 1]).is_err());
}
