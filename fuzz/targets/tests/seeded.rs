//! Each target on its seeds, and on a fixed series of changes to them.

use fastrand::Rng;
use kemlab_fuzz::TARGETS;

fn changed(seed: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut input = seed.to_vec();
    let at = rng.usize(..input.len());
    let byte = [0, 1, b'9', b'<', 0x1b, 0xff, rng.u8(..)][rng.usize(..7)];
    match rng.u8(..4) {
        0 => input.insert(at, byte),
        1 => drop(input.drain(at..input.len().min(at + rng.usize(1..9)))),
        _ => input[at] = byte,
    }
    input
}

fn fuzz(name: &str, runs: usize) {
    let target = TARGETS.iter().find(|target| target.name == name).unwrap();
    let (seeds, mut rng) = ((target.seeds)(), Rng::with_seed(1));
    for (number, seed) in seeds.iter().enumerate() {
        assert!((target.run)(seed), "seed {number} falls short of the end");
    }
    let inputs = seeds.iter().cycle().take(runs);
    let good = inputs.filter(|seed| (target.run)(&changed(seed, &mut rng)));
    assert!(
        (1..runs).contains(&good.count()),
        "changes have no effect, or all the same"
    );
}

#[test]
fn changed_records_do_no_harm() {
    fuzz("records", 100);
}

#[test]
fn changed_messages_do_no_harm() {
    fuzz("messages", 300);
}

#[test]
fn a_client_survives_changed_handshakes_in_every_mode() {
    fuzz("client", 300);
}

#[test]
fn a_server_survives_changed_handshakes_in_every_mode() {
    fuzz("server", 300);
}

#[test]
fn changed_crypto_frames_get_a_quic_error() {
    fuzz("quic", 300);
}

#[test]
fn changed_certificates_and_keys_do_no_harm() {
    fuzz("certificates", 500);
}

#[test]
fn changed_merkle_tree_certificates_and_their_cas_do_no_harm() {
    fuzz("mtc", 200);
}

#[test]
fn changed_experiment_files_do_no_harm() {
    fuzz("experiments", 60);
}

#[test]
fn changed_results_do_no_harm() {
    fuzz("results", 200);
}
