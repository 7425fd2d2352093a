//! The CPU time of each primitive, and of whole handshakes by side.

use std::hint::black_box;
use std::time::{Duration, Instant};

use kemlab_crypto::{KemAlg, KeyAlg, KeyShare, PrivateKey, PublicKey, SigAlg, fill_random};
use serde::Serialize;

use crate::endpoints::{Stopwatch, Workshop};
use crate::experiment::{Handshake, Resources, StandIn};
use crate::observer::Observer;
use crate::stats::{Distribution, Interval, round};
use crate::threads::with_large_stack;
use crate::{Event, Result};

/// Runs of an operation that are timed even when they overrun the time allowed.
const FEWEST_RUNS: usize = 3;
/// A run this slow is not repeated: one figure is worth more than a wait of minutes.
const VERY_SLOW: Duration = Duration::from_secs(1);

/// The time of one operation, in microseconds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// The algorithm, or the handshake.
    pub algorithm: String,
    /// `keygen`, `encapsulate`, `decapsulate`, `sign` or `verify`; for a handshake, `client` or `server`.
    pub operation: &'static str,
    /// How many runs were timed.
    pub runs: usize,
    /// The mean, which for rejection sampling is above the median.
    pub mean_us: f64,
    /// The median.
    pub median_us: f64,
    /// The median's 95 % interval.
    pub median_ci_us: Interval,
    /// The 5th percentile.
    pub p5_us: f64,
    /// The 95th percentile.
    pub p95_us: f64,
    /// Whether a stand-in has a part in it, whose times are stated and not measured.
    pub stand_in: bool,
}

/// Repeats `round_of` for about `time` for each of the operations that it times.
fn repeat<const N: usize>(
    algorithm: &dyn ToString,
    operations: [&'static str; N],
    time: Duration,
    mut round_of: impl FnMut(&mut Stopwatch) -> Result<[Duration; N]>,
) -> Result<Vec<Timing>> {
    // The generator seeds itself on first use, which takes as long as thousands of ML-KEM keys.
    fill_random(&mut [0])?;
    let (start, mut stopwatch, mut rounds) = (Instant::now(), Stopwatch::new(), Vec::new());
    while start.elapsed() < time * N as u32
        || (rounds.len() < FEWEST_RUNS && start.elapsed() < VERY_SLOW)
    {
        rounds.push(round_of(&mut stopwatch)?);
    }
    let timing = |(at, operation): (usize, _)| {
        let times: Distribution = rounds
            .iter()
            .map(|round: &[Duration; N]| round[at].as_secs_f64() * 1e6)
            .collect();
        let summary = times.summary(f64::INFINITY);
        Timing {
            algorithm: algorithm.to_string(),
            operation,
            runs: rounds.len(),
            mean_us: summary.mean,
            median_us: summary.median,
            median_ci_us: summary.median_ci,
            p5_us: round(times.quantile(0.05)),
            p95_us: summary.p95,
            stand_in: false,
        }
    };
    Ok(operations.into_iter().enumerate().map(timing).collect())
}

/// As in a key exchange: a fresh key each time, which the encapsulating side reads from its bytes.
fn kem(alg: KemAlg, time: Duration) -> Result<Vec<Timing>> {
    repeat(
        &alg,
        ["keygen", "encapsulate", "decapsulate"],
        time,
        |stopwatch| {
            let (key, keygen) = stopwatch.time(|| KeyShare::generate(alg));
            let key = key?;
            let (sent, encapsulate) =
                stopwatch.time(|| KeyShare::encapsulate(alg, key.public_key()));
            let (ciphertext, _) = sent?;
            let (secret, decapsulate) = stopwatch.time(|| key.decapsulate(&ciphertext));
            black_box(secret?);
            Ok([keygen, encapsulate, decapsulate])
        },
    )
}

/// As for a certificate: one key signs many messages, and the verifier reads it from its bytes.
fn signature(alg: SigAlg, time: Duration) -> Result<Vec<Timing>> {
    let mut last_key = None;
    let mut timings = repeat(&alg, ["keygen"], time, |stopwatch| {
        let (key, keygen) = stopwatch.time(|| PrivateKey::generate(alg));
        last_key = Some(key?);
        Ok([keygen])
    })?;
    let key = last_key.map_or_else(|| PrivateKey::generate(alg), Ok)?;
    if alg.is_stateful() {
        // The first signature builds a tree, which then serves thousands.
        key.sign_certificate(&[])?;
    }
    let (id, mut message, mut counter) = (alg.certificate_signature_id(), [0; 128], 0u64);
    timings.extend(repeat(&alg, ["sign", "verify"], time, |stopwatch| {
        // How often rejection sampling repeats depends on the message.
        counter += 1;
        message[..8].copy_from_slice(&counter.to_be_bytes());
        let (signature, sign) = stopwatch.time(|| key.sign_certificate(&message));
        let signature = signature?;
        let check = || {
            PublicKey::new(alg.into(), key.public_key())?
                .verify_certificate(&id, &message, &signature)
        };
        let (verified, verify) = stopwatch.time(check);
        verified?;
        Ok([sign, verify])
    })?);
    Ok(timings)
}

/// Times each of `subjects`. `measure` also says whether it has a stand-in.
fn each<T: ToString>(
    observer: &Observer<'_>,
    subjects: &[T],
    mut measure: impl FnMut(&T) -> Result<(Vec<Timing>, bool)>,
) -> Result<Vec<Timing>> {
    observer.tell(Event::Stage("timing", subjects.len() as u64));
    let mut all = Vec::new();
    for subject in subjects {
        observer.tell(Event::Working(&subject.to_string()));
        let (timings, stand_in) = measure(subject)?;
        all.extend(timings.into_iter().map(|it| Timing { stand_in, ..it }));
        observer.tell(Event::Step);
    }
    Ok(all)
}

pub(crate) fn of_algorithms(
    observer: &Observer<'_>,
    algorithms: &[KeyAlg],
    time: Duration,
) -> Result<Vec<Timing>> {
    each(observer, algorithms, |&alg| {
        let timings = with_large_stack(|| match alg {
            KeyAlg::Kem(alg) => kem(alg, time),
            KeyAlg::Signature(alg) => signature(alg, time),
        });
        Ok((timings?, StandIn::is_in(alg)))
    })
}

pub(crate) fn of_handshakes(
    workshop: &mut Workshop<'_>,
    handshakes: &[&Handshake],
    resources: &Resources,
    time: Duration,
) -> Result<Vec<Timing>> {
    each(&workshop.observer.clone(), handshakes, |handshake| {
        let own = workshop.own(handshake, resources)?;
        let sides = |_: &mut Stopwatch| own.time_once();
        let timings = with_large_stack(|| repeat(handshake, ["client", "server"], time, sides));
        Ok((timings?, !handshake.stand_ins.is_empty()))
    })
}
