//! A figure of one cell, as it was measured and as the model gives it on any network.

use std::time::Duration;

use kemlab_link::derive_seed;
use kemlab_link::model::{Outcome, Script};

use crate::experiment::{Conditions, Congestion, Protocol, RunSettings};
use crate::results::{CellResult, Timer};
use crate::stats::{Distribution, Interval, round};

/// Without loss, jitter or other clients, only the phase of the kernel's timers varies.
const STEADY_SAMPLES: usize = 5;
/// As many as any paper has under loss.
const MOST_SAMPLES: usize = 4000;
/// Far more than any paper's handshake sends at once.
const MOST_FLIGHT_BYTES: usize = 1 << 20;

/// A statistic of a timer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Measure {
    timer: Timer,
    /// Whether the clock starts when TCP is up.
    after_connect: bool,
    /// None for the mean.
    quantile: Option<f64>,
}

impl Measure {
    pub(super) fn new(timer: Timer, quantile: Option<f64>, after_connect: bool) -> Self {
        Self {
            timer,
            after_connect,
            quantile,
        }
    }

    fn of(self, times: &Distribution) -> f64 {
        self.quantile
            .map_or_else(|| times.summary(f64::INFINITY).mean, |q| times.quantile(q))
    }

    /// The figure from the cell's samples, with its interval if it is a percentile.
    pub(super) fn measured(self, result: &CellResult) -> (f64, Option<Interval>) {
        let times = if self.after_connect {
            result.times_after_connect(self.timer)
        } else {
            result.times(self.timer)
        };
        let interval = self.quantile.map(|q| times.interval(q));
        let rounded = interval.map(|Interval(low, high)| Interval(round(low), round(high)));
        (self.of(&times), rounded)
    }

    /// The figure from the model, for the cell's flights and CPU times on another network. It needs
    /// no keys, and so serves a results folder too.
    pub(super) fn modelled(
        self,
        result: &CellResult,
        conditions: &Conditions,
        settings: &RunSettings,
    ) -> Option<f64> {
        let script = script(result).filter(|_| {
            conditions.congestion != Congestion::Bbr && !result.cell.handshake.is_quic()
        })?;
        let model = conditions
            .model()
            .syn_linear_timeouts(settings.syn_linear_timeouts)
            .timeout(settings.timeout());
        let (count, clients) = (
            result.samples.len().min(MOST_SAMPLES),
            conditions.share as usize,
        );
        let outcomes = if clients > 1 {
            model.run_shared(&script, settings.seed, clients, count)
        } else {
            let is_steady = conditions.loss_percent == 0.0 && conditions.jitter_ms == 0.0;
            let count = if is_steady { STEADY_SAMPLES } else { count };
            (0..count as u64)
                .map(|index| model.run(&script, derive_seed(settings.seed, index)))
                .collect()
        };
        let ms = |outcome: Option<Outcome>| {
            outcome.map_or(f64::INFINITY, |outcome| {
                let protocol = result.cell.handshake.protocol;
                self.time(&outcome, &script, protocol).as_secs_f64() * 1e3
            })
        };
        Some(self.of(&outcomes.into_iter().map(ms).collect()))
    }

    /// The last two flights hold the request and the response.
    fn time(self, outcome: &Outcome, script: &Script, protocol: Protocol) -> Duration {
        let (response, done) = (script.flights.len() - 1, |at| outcome.flight_done(at));
        let end = match self.timer {
            Timer::Connected => outcome.connected,
            Timer::ClientSent => done(response - 2),
            // A KEMTLS server's Finished travels with its response.
            Timer::ClientDone if protocol == Protocol::Kemtls => done(response),
            Timer::ClientDone => done(1),
            Timer::ClientReceived => done(response),
            Timer::ServerDone => done(response - 1),
        };
        end.saturating_sub(match self.timer {
            Timer::ServerDone => done(0).saturating_sub(script.flights[0][0].cpu),
            _ if self.after_connect => outcome.connected,
            _ => Duration::ZERO,
        })
    }
}

/// A profile has only each side's total CPU time, which goes where that side first has a flight to
/// work through.
fn script(result: &CellResult) -> Option<Script> {
    let (profile, sizes) = (&result.profile, 1..=MOST_FLIGHT_BYTES);
    let flights = &profile.flights;
    if !(4..=8).contains(&flights.len()) || !flights.iter().all(|bytes| sizes.contains(bytes)) {
        return None;
    }
    let mut script = Script::of_sizes(flights);
    let cpu_ms = [profile.server_cpu_ms?, profile.client_cpu_ms];
    for (flight, ms) in script.flights.iter_mut().zip(cpu_ms) {
        flight[0].cpu = Duration::try_from_secs_f64(ms / 1e3).ok()?;
    }
    Some(script)
}
