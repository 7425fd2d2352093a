//! Times key generation, and verification against the Keccak permutations that it needs.
//!
//! `cargo run --release -p kemlab-xmss --example cost`

use std::{hint::black_box, time::Instant};

use keccak::{Backend, BackendClosure, Keccak, ParState1600};
use kemlab_xmss::{Params, Shake, SigningKey};

/// Runs so many permutations on every lane that the CPU has, and nothing else.
struct Permute(u32);

impl BackendClosure for Permute {
    fn call_once<B: Backend>(self) {
        let mut states = ParState1600::<B>::default();
        (0..self.0 as usize / states.len())
            .for_each(|_| B::get_par_f1600()(black_box(&mut states)));
    }
}

fn microseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const SIGNATURES: u32 = 200;
    let params = Params::new(Shake::Shake128, 16, 256, 24, 2);
    let start = Instant::now();
    let key = SigningKey::generate(params, &[7; 48], |_, _| ()).ok_or("wrong seed length")?;
    println!("a level-1 key: {:.1} s", start.elapsed().as_secs_f64());

    let (mut verifying, mut permuting) = (0.0, 0.0);
    for message in (0..SIGNATURES).map(u32::to_be_bytes) {
        let (signature, public) = (key.sign(&message)?, key.verifying_key());
        let permutations = public
            .permutations_to_verify(&message, &signature)
            .ok_or("a bad signature")?;
        verifying += microseconds(|| _ = black_box(public.verify(&message, &signature)))
            / f64::from(SIGNATURES);
        permuting += microseconds(|| Keccak::new().with_backend(Permute(permutations)))
            / f64::from(SIGNATURES);
    }
    println!(
        "verification: {verifying:.0} µs; its permutations alone: {permuting:.0} µs; ratio {:.2}",
        verifying / permuting
    );
    Ok(())
}
