//! Real handshakes: their certificates and configurations, their two ends, and their bytes.

mod chains;
mod peer;
mod profile;
mod recording;
mod testbed;

use std::time::{Duration, Instant};

pub(crate) use chains::{Chains, SERVER_NAME};
pub(crate) use peer::{Peer, Request, Tally};
pub(crate) use profile::Transcript;
pub use profile::{Message, Profile};
pub(crate) use recording::{Recording, Stopwatch};
pub(crate) use testbed::{Client, ClientSpec, Keys, STAPLE_OVERHEAD, Testbed};

use crate::Result;
use crate::experiment::Handshake;
use crate::stats::Distribution;

/// Recording goes on until there are this many, or the time is up.
const MOST_RECORDINGS: usize = 31;
const RECORDING_TIME: Duration = Duration::from_millis(25);

/// A handshake that is ready to be run any number of times.
pub(crate) struct Prepared {
    pub(crate) testbed: Testbed,
    /// At least one.
    pub(crate) recordings: Vec<Recording>,
    pub(crate) profile: Profile,
    typical: usize,
}

impl Prepared {
    pub(crate) fn new(handshake: &Handshake, chains: &mut Chains) -> Result<Self> {
        let testbed = Testbed::new(handshake, chains)?;
        // The first handshake also expands keys and warms the caches, so it is not timed.
        let transcript = Transcript::default();
        let observed = Recording::take(&testbed.observed(&transcript)?)?;

        let (start, mut recordings) = (Instant::now(), Vec::new());
        while recordings.is_empty()
            || (recordings.len() < MOST_RECORDINGS && start.elapsed() < RECORDING_TIME)
        {
            recordings.push(Recording::take(&testbed)?);
        }
        let median_ms = |side: usize| {
            recordings
                .iter()
                .map(|r| r.cpu[side].as_secs_f64() * 1e3)
                .collect::<Distribution>()
                .median()
        };
        let flights = (0..observed.script.flights.len())
            .map(|flight| observed.script.flight_bytes(flight))
            .collect();
        let profile = transcript.profile(
            handshake,
            observed.sent,
            flights,
            median_ms(0),
            Some(median_ms(1)),
        )?;

        let mut by_cost: Vec<_> = (0..recordings.len()).collect();
        by_cost.sort_by_key(|&at| recordings[at].cpu.iter().sum::<Duration>());
        Ok(Self {
            testbed,
            profile,
            typical: by_cost[by_cost.len() / 2],
            recordings,
        })
    }

    /// The recording of median CPU time.
    pub(crate) fn typical(&self) -> &Recording {
        &self.recordings[self.typical]
    }
}
