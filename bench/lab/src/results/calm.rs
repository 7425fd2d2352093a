//! A cell's flights on the model with nothing left to chance, to find what causes a figure.

use std::time::Duration;

use kemlab_link::model::{Model, Outcome, Script};

use crate::experiment::{Conditions, Congestion};

/// More than the largest reply with its handshake. Only a damaged folder has more.
const MOST_BYTES: usize = 1 << 27;
const MOST_FLIGHTS: usize = 16;
const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);

impl Conditions {
    /// These conditions with no loss, jitter or other clients.
    pub(super) fn calm(&self) -> Self {
        Self {
            loss_percent: 0.0,
            jitter_ms: 0.0,
            share: 1,
            ..*self
        }
    }

    /// Flights that take no CPU time, in those conditions, on a model that `adjust` may change.
    /// There is no outcome for BBR or a real network, of which the model knows nothing.
    pub(crate) fn replay(
        &self,
        flights: &[usize],
        adjust: impl FnOnce(Model) -> Model,
    ) -> Option<Outcome> {
        let is_flight = |bytes| (1..=MOST_BYTES).contains(bytes);
        let can_run = self.congestion != Congestion::Bbr
            && self.rate_mbit >= 0.001
            && self.mtu >= 576
            && self.initial_window > 0
            && (1..=MOST_FLIGHTS).contains(&flights.len())
            && flights.iter().all(is_flight)
            && flights.iter().sum::<usize>() <= MOST_BYTES;
        let script = can_run.then(|| Script::of_sizes(flights))?;
        adjust(self.calm().model().timeout(LONGEST_TIMEOUT)).run(&script, 0)
    }
}
