//! A cell's flights on the model with nothing left to chance, to find what causes a figure.

use std::time::Duration;

use kemlab_link::model::{Model, Outcome, Script};

use super::CellResult;
use crate::experiment::{Conditions, Congestion};
use crate::quic::Terms;

/// More than the largest reply with its handshake. Only a damaged folder has more.
pub(super) const MOST_BYTES: usize = 1 << 27;
pub(super) const MOST_FLIGHTS: usize = 16;
pub(super) const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);

impl CellResult {
    /// When each flight is through on the cell's transport, if they have these lengths and take no
    /// CPU time.
    pub(crate) fn replay(
        &self,
        conditions: &Conditions,
        flights: &[usize],
    ) -> Option<Vec<Duration>> {
        if self.cell.handshake.is_quic() {
            let terms = Terms::new(&self.cell.handshake, conditions);
            return Some(self.replay_quic(conditions, terms, flights)?.done);
        }
        let outcome = conditions.replay(flights, |model| model)?;
        Some(Vec::from_iter(
            (0..flights.len()).map(|at| outcome.flight_done(at)),
        ))
    }

    /// Its flights, with a reply that takes no time.
    pub(crate) fn flights_without_reply(&self) -> Vec<usize> {
        let mut flights = self.profile.flights.clone();
        flights.last_mut().into_iter().for_each(|reply| *reply = 1);
        flights
    }

    /// Why it takes more round trips than `other` whatever their sizes, if it does.
    pub(crate) fn longer_protocol(&self, other: &Self) -> Option<&'static str> {
        let legs =
            |it: &Self| it.profile.flights.len() + if it.cell.handshake.is_quic() { 0 } else { 2 };
        let (ours, theirs) = (&self.cell.handshake, &other.cell.handshake);
        let has_retry_packet =
            |it: &Self| Terms::new(&it.cell.handshake, &it.cell.conditions).retries;
        (legs(self) > legs(other)).then(|| match () {
            () if has_retry_packet(self) && !has_retry_packet(other) => {
                "the server sends a Retry packet"
            }
            () if ours.retry && !theirs.retry => "the server asks for another key share",
            () if self.profile.flights.len() > other.profile.flights.len() => {
                "the protocol has more flights"
            }
            () => "TCP has a handshake of its own",
        })
    }
}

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

    /// Flights over TCP that take no CPU time, in those conditions, on a model that `adjust` may change.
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
