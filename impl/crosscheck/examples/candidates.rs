//! Times each chosen library against the other candidate. Arguments are algorithms; none means all.
//!
//! `cargo run --release -p kemlab-crosscheck --example candidates`

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use kemlab_crypto::{KemAlg, PrivateKey, PublicKey, SigAlg};

/// Runs the two in turn, on a new message each time, and prints their mean times.
fn compare<A, B>(what: [&str; 3], ours: impl Fn(&[u8]) -> A, theirs: impl Fn(&[u8]) -> B) {
    let (mut runs, mut spent) = (0u32, [Duration::ZERO; 2]);
    while spent[0] + spent[1] < Duration::from_millis(200) {
        runs += 1;
        let start = Instant::now();
        black_box(ours(&runs.to_be_bytes()));
        let between = Instant::now();
        black_box(theirs(&runs.to_be_bytes()));
        spent = [spent[0] + (between - start), spent[1] + between.elapsed()];
    }
    let ([name, operation, library], [ours, theirs]) =
        (what, spent.map(|time| (time / runs).as_secs_f64() * 1e6));
    println!(
        "{name:20} {operation:12} {ours:10.1} µs; {library:22} {theirs:10.1} µs; ratio {:.2}",
        theirs / ours
    );
}

fn main() -> Result<(), kemlab_crypto::Error> {
    let names: Vec<_> = std::env::args().skip(1).collect();
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    for other in kemlab_crosscheck::kems().filter(|other| is_wanted(other.name)) {
        let alg: KemAlg = other.name.parse()?;
        let (ours, (key, decapsulate)) = (PrivateKey::generate(alg)?, (other.generate)());
        let ciphertext_for = |key| PublicKey::new(alg.into(), key)?.encapsulate();
        let (for_us, for_them) = (
            ciphertext_for(ours.public_key())?.0,
            ciphertext_for(&key)?.0,
        );
        compare(
            [other.name, "decapsulate", other.library],
            |_| ours.decapsulate(&for_us),
            |_| decapsulate(&for_them),
        );
    }
    for other in kemlab_crosscheck::signatures().filter(|other| is_wanted(other.name)) {
        let alg: SigAlg = other.name.parse()?;
        let (ours, (_, sign)) = (PrivateKey::generate(alg)?, (other.generate)());
        compare(
            [other.name, "sign", other.library],
            |message| ours.sign_certificate(message),
            sign,
        );
        let (id, key) = (alg.certificate_signature_id(), ours.public_key());
        let signature = ours.sign_certificate(b"")?;
        compare(
            [other.name, "verify", other.library],
            |_| PublicKey::new(alg.into(), key)?.verify_certificate(&id, b"", &signature),
            |_| (other.verify)(key, b"", &signature),
        );
    }
    Ok(())
}
