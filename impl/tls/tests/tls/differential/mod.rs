//! The stack against the spec. `PROPTEST_CASES` runs more cases, and `PROPTEST_RNG_SEED` others.
//!
//! The key schedule, which is private, is compared in `src/key_schedule/tests.rs`.

mod chains;
mod groups;
mod handshakes;
mod machines;
mod offers;
pub(crate) mod puppet;
mod quic;
mod wrapping;

use kemlab_tls::CipherSuite;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use crate::support::setup::{Keys, MODES, Scenario};

/// The same cases on every run, unless the environment asks for others.
fn seeded(cases: u32) -> ProptestConfig {
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(8446),
        failure_persistence: None,
        ..Default::default()
    };
    proptest::test_runner::contextualize_config(config)
}

fn scenario(keys: Vec<Keys>) -> impl Strategy<Value = Scenario> {
    let rarely = || prop::bool::weighted(0.25);
    (
        select(&MODES[..]),
        any::<bool>(),
        rarely(),
        rarely(),
        select(CipherSuite::ALL),
        select(keys),
    )
        .prop_map(|(mode, mutual, retry, stale, suite, keys)| Scenario {
            mode,
            mutual,
            retry,
            stale,
            suite,
            keys,
            default_offers: false,
        })
}
