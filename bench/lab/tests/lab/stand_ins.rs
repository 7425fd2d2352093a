//! Algorithms that are only sizes and times.

use std::collections::HashSet;

use kemlab_crypto::{KeyAlg, PrivateKey, PublicKey, SharedSecret};
use kemlab_lab::results::{CellResult, Timer};

use super::*;

const SIGNATURE: &str = r#"[[algorithm]]
name = "sig"
kind = "signature"
level = 2
public-key = 1312
signature = 2420
sign = "40ms"
verify = "10ms"
"#;

const KEM: &str = r#"[[algorithm]]
name = "kem"
kind = "kem"
level = 3
public-key = 1184
ciphertext = 1088
keygen = "20ms"
encapsulate = "30ms"
decapsulate = "50000 μs"
"#;

/// An experiment of these `tables`, with `flags` above it.
fn try_plan_of(tables: &str, flags: &str) -> Result<Plan> {
    let experiment = Experiment::parse("mine.toml", tables)?;
    let pairs = Vec::from_iter(flags.split(' ').filter_map(|it| it.split_once('=')));
    let flags = Settings::with_algorithms(experiment.algorithms()).and(&pairs)?;
    experiment.with_flags(&flags).plan()
}

/// With stand-ins of the sizes of ML-DSA-44 and ML-KEM-768.
fn plan_of(flags: &str) -> Plan {
    try_plan_of(&[SIGNATURE, KEM].concat(), flags).unwrap()
}

fn key(name: &str) -> (PrivateKey, PublicKey) {
    let experiment = Experiment::parse("mine.toml", &[SIGNATURE, KEM].concat()).unwrap();
    let algorithm: KeyAlg = experiment.algorithms().find(name).unwrap();
    let private = PrivateKey::generate(algorithm).unwrap();
    let public = PublicKey::new(algorithm, private.public_key()).unwrap();
    (private, public)
}

/// `bytes` with each one changed in turn.
fn changed(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..bytes.len()).map(|at| {
        let mut bytes = bytes.to_vec();
        bytes[at] ^= 1;
        bytes
    })
}

#[test]
fn in_every_role_a_stand_in_has_the_bytes_of_the_scheme_that_it_copies_and_its_stated_time() {
    // The flags, the stand-in's name, and the stated time of the client and of the server.
    let roles = [
        ("kex=KEM", "kem", [70.0, 30.0]),
        ("kex=x25519_KEM", "kem", [70.0, 30.0]),
        ("leaf=SIG ca=mldsa65", "sig", [10.0, 40.0]),
        ("leaf=p256_SIG ca=mldsa65", "sig", [10.0, 40.0]),
        ("leaf=SIG protocol=tls13-cached", "sig", [10.0, 40.0]),
        ("leaf=KEM", "kem", [30.0, 50.0]),
        ("leaf=p256_KEM", "kem", [30.0, 50.0]),
        ("leaf=KEM protocol=kemtls-pdk", "kem", [30.0, 50.0]),
        ("intermediate=SIG root=mldsa65", "sig", [10.0, 0.0]),
        ("intermediate=mldsa65 root=ed25519_SIG", "sig", [10.0, 0.0]),
        ("client-leaf=SIG", "sig", [40.0, 10.0]),
        ("client-leaf=KEM", "kem", [50.0, 30.0]),
        ("client-leaf=ed25519 client-issuer=SIG", "sig", [0.0, 10.0]),
    ];
    let (mut lab, tables) = (lab(), [SIGNATURE, KEM].concat());
    let experiment = |[sig, kem]: [&str; 2]| {
        let table = |(flags, ..): &(&str, _, _)| {
            let flags = flags.replace("SIG", sig).replace("KEM", kem);
            let lines = flags.replace('=', "='").replace(' ', "'\n");
            format!("[[handshake]]\n{lines}'\n")
        };
        let text = String::from_iter(roles.iter().map(table)) + &tables;
        try_plan_of(&text, "rtt=2 samples=2").unwrap()
    };
    let real = lab.profiles(&experiment(["mldsa44", "mlkem768"])).unwrap();
    let plan = experiment(["sig", "kem"]);
    for engine in engines() {
        let results = lab.prepare(&plan, &on(engine)).unwrap().execute().unwrap();
        assert_eq!(results.cells.len(), roles.len());
        for (at, (flags, name, [client, server])) in roles.into_iter().enumerate() {
            let (result, real) = (&results.cells[at], &real[at].1);
            let CellResult { cell, profile, .. } = result;
            let names = Vec::from_iter(cell.handshake.stand_ins.iter().map(|it| &it.name));
            assert_eq!(names, [name], "{flags}");
            for (ours, real) in [
                (profile.bytes_to_server, real.bytes_to_server),
                (profile.bytes_to_client, real.bytes_to_client),
            ] {
                assert!(ours.abs_diff(real) * 100 <= real, "{flags}: {ours} {real}");
            }
            assert!(profile.client_cpu_ms >= client, "{flags}: {profile:?}");
            assert!(profile.server_cpu_ms >= Some(server), "{flags}");
            let times = result.times(Timer::ClientReceived);
            assert_eq!((result.samples().len(), result.failures()), (2, 0));
            assert!(times.quantile(0.0) > client + server, "{flags} on {engine}");
        }
    }
}

#[test]
fn a_stated_time_counts_once_for_each_operation_and_is_not_spent() {
    // Hours in all, if any of it were spent or slept.
    let tables = SIGNATURE.replace("40ms", "400s").replace("10ms", "100s");
    let plan = try_plan_of(&tables, "leaf=sig timeout=3600 samples=50").unwrap();
    let result = &run(&plan, &on(Engine::Model)).unwrap().cells[0];
    let seconds = |ms: f64| (ms / 1e4).round() * 10.0;
    // The client checks two certificates and the handshake.
    assert_eq!(seconds(result.profile.client_cpu_ms), 300.0);
    assert_eq!(result.profile.server_cpu_ms.map(seconds), Some(400.0));
    assert_eq!(seconds(result.times(Timer::ClientSent).median()), 700.0);
}

#[test]
fn a_stand_ins_bytes_do_not_compress() {
    let ((signer, _), (holder, sender)) = (key("sig"), key("kem"));
    let mut bytes = [signer.public_key(), holder.public_key()].concat();
    for message in [b"a", b"b"] {
        bytes.extend(signer.sign_certificate(message).unwrap());
        bytes.extend(sender.encapsulate().unwrap().0);
    }
    // A compressor lives on repeats, and on bytes that are more common than others.
    let distinct = HashSet::<_>::from_iter(bytes.windows(8)).len();
    assert_eq!(distinct, bytes.len() - 7);
    let bits = |value| {
        let share = bytes.iter().filter(|&&it| it == value).count() as f64 / bytes.len() as f64;
        -share * share.log2()
    };
    assert!((0..=255).map(bits).sum::<f64>() > 7.9);
}

#[test]
fn any_changed_byte_spoils_a_signature_or_a_secret() {
    let (signer, verifier) = key("sig");
    let (scheme, message) = (signer.schemes()[0], b"transcript");
    let signature = signer.sign(scheme, message).unwrap();
    let holds = |key: &PublicKey, message: &[u8], signature: &[u8]| {
        key.verify(scheme, message, signature).is_ok()
    };
    let with = |owner: &PrivateKey, key: &[u8]| PublicKey::new(owner.algorithm(), key).unwrap();
    assert!(holds(&verifier, message, &signature));
    assert!(!holds(&verifier, message, &signature[..2419]));
    assert!(!changed(&signature).any(|it| holds(&verifier, message, &it)));
    assert!(!changed(message).any(|it| holds(&verifier, &it, &signature)));
    assert!(!changed(signer.public_key()).any(|it| holds(
        &with(&signer, &it),
        message,
        &signature
    )));

    let (holder, sender) = key("kem");
    let opens = |ciphertext: &[u8], secret: &SharedSecret| {
        holder.decapsulate(ciphertext).unwrap().expose() == secret.expose()
    };
    let (ciphertext, secret) = sender.encapsulate().unwrap();
    assert!(opens(&ciphertext, &secret));
    assert!(!changed(&ciphertext).any(|it| opens(&it, &secret)));
    for key in changed(holder.public_key()) {
        let (ciphertext, secret) = with(&holder, &key).encapsulate().unwrap();
        assert!(!opens(&ciphertext, &secret));
    }
}

#[test]
fn a_wrong_table_gets_its_file_its_line_and_the_cause() {
    for (table, old, new, flags, line, cause) in [
        (SIGNATURE, "signature = 2420", "", "", 1, "no `signature`"),
        (KEM, "public-key = 1184", "", "", 1, "no `public-key`"),
        (KEM, "1088", "0", "", 6, "ciphertext"),
        (SIGNATURE, "40ms", "-40ms", "", 7, "negative"),
        (SIGNATURE, "\"10ms\"", "10", "", 8, "no unit"),
        (SIGNATURE, "verify", "verfy", "", 8, "`verify`"),
        (SIGNATURE, "level = 2", "level = 6", "", 4, "level"),
        (SIGNATURE, "\"sig\"", "\"ML-DSA-44\"", "", 2, "taken"),
        (SIGNATURE, "\"sig\"", "\"mayo1\"", "", 2, "taken"),
        (SIGNATURE, "1312", "3000000", "", 5, "Certificate message"),
        (KEM, "1088", "70000", "", 6, "at most 65535"),
        (KEM, "1184", "70000", "kex=kem", 5, "ClientHello"),
        (KEM, "1088", "65400", "kex=kem", 6, "ServerHello"),
        (
            SIGNATURE,
            "2420",
            "70000",
            "leaf=sig",
            6,
            "CertificateVerify",
        ),
        (
            SIGNATURE,
            "sign = \"40ms\"",
            "",
            "leaf=sig",
            2,
            "issuers only",
        ),
    ] {
        let error = try_plan_of(&table.replace(old, new), flags).unwrap_err();
        let (error, place) = (error.to_string(), format!("mine.toml, line {line}: "));
        assert!(
            error.starts_with(&place) && error.contains(cause),
            "{error}"
        );
    }
    let twice = try_plan_of(&[KEM, KEM].concat(), "").unwrap_err();
    assert!(twice.to_string().contains("line 11"), "{twice}");
}

#[test]
fn a_scheme_that_is_unfit_for_one_role_still_has_the_others() {
    let tables = KEM.replace("1184", "70000") + &SIGNATURE.replace("sign = \"40ms\"", "");
    let plan = try_plan_of(&tables, "kex=x25519,kem leaf=kem,sig ca=sig").unwrap();
    let profiles = lab().profiles(&plan).unwrap();
    let [(handshake, profile)] = &profiles[..] else {
        panic!("{profiles:?}");
    };
    assert_eq!([&handshake.kex, &handshake.leaf], ["x25519", "kem"]);
    assert!(profile.certificate_bytes > 70_000 && plan.notes.len() == 2);
}

#[test]
fn a_folder_does_not_go_on_with_other_figures_under_the_same_name() {
    let (dir, mut options) = (tempfile::tempdir().unwrap(), on(Engine::Model));
    options.out = Some(dir.path().into());
    run(&plan_of("leaf=sig samples=2"), &options).unwrap();
    let faster = try_plan_of(&SIGNATURE.replace("40ms", "4ms"), "leaf=sig samples=3");
    assert!(run(&faster.unwrap(), &options).is_err());
    let finished = run(&plan_of("leaf=sig samples=3"), &options).unwrap();
    assert_eq!(finished.cells[0].samples().len(), 3);
}
