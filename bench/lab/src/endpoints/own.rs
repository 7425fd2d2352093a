//! kemlab's own client and server, both in this process, whatever carries them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kemlab_link::Packet;
use kemlab_link::model::Model;

use super::over_quic::OverQuic;
use super::over_tcp::OverTcp;
use super::testbed::Testbed;
use super::{Keys, Stack};
use crate::Result;
use crate::experiment::{Conditions, Handshake, Resources, Transport};
use crate::results::Times;
use crate::stats::Distribution;

/// Recording goes on until there are this many, or the time is up.
const USUAL: (usize, Duration) = (31, Duration::from_millis(25));
/// A slowdown multiplies the chance in a few signing times, until it outweighs the network's.
const FOR_SLOWDOWNS: (usize, Duration) = (301, Duration::from_millis(150));

/// A handshake on the model, with its packets if the model keeps them.
pub(crate) type Modelled = (Result<Times>, Vec<Packet>);

/// A stack that has recorded its handshake in memory, and so can run on the model too.
pub(crate) trait Own: Stack {
    /// The CPU time of the client and of the server, in one more handshake.
    fn time_once(&self) -> Result<[Duration; 2]>;

    /// Sample `index`. Samples take the recordings in turn, which carries the spread of CPU times
    /// into them.
    fn alone(&self, model: &Model, conditions: &Conditions, index: u32, seed: u64) -> Modelled;

    /// `count` samples of the typical recording, by the clients that share the rate.
    fn shared(
        &self,
        model: &Model,
        conditions: &Conditions,
        seed: u64,
        count: usize,
    ) -> Vec<Modelled>;
}

pub(super) fn make(
    handshake: &Handshake,
    keys: &Keys,
    resources: &Resources,
) -> Result<Arc<dyn Own>> {
    let testbed = Testbed::new(handshake, keys)?;
    Ok(match handshake.transport {
        Transport::Tcp => Arc::new(OverTcp::new(testbed, resources)?),
        Transport::Quic => Arc::new(OverQuic::new(testbed, resources)?),
    })
}

/// Several recordings of one handshake.
pub(super) struct Recordings<R> {
    /// At least one.
    all: Vec<R>,
    typical: usize,
    /// The medians of the client and of the server.
    pub(super) cpu_ms: (f64, Option<f64>),
}

impl<R> Recordings<R> {
    /// `cpu` gives the times of the client and of the server in one that `take` has made.
    pub(super) fn take(
        resources: &Resources,
        take: impl Fn() -> Result<R>,
        cpu: fn(&R) -> [Duration; 2],
    ) -> Result<Self> {
        let (start, mut all) = (Instant::now(), Vec::new());
        let (most, time) = match resources.has_slowdown {
            true => FOR_SLOWDOWNS,
            false => USUAL,
        };
        let time = time.min(resources.recording_time.unwrap_or(time));
        while all.is_empty() || (all.len() < most && start.elapsed() < time) {
            all.push(take()?);
        }
        let median_ms = |side: usize| {
            let times = all.iter().map(|it| cpu(it)[side].as_secs_f64() * 1e3);
            times.collect::<Distribution>().median()
        };
        let mut by_cost = Vec::from_iter(0..all.len());
        by_cost.sort_by_key(|&at| cpu(&all[at]).iter().sum::<Duration>());
        Ok(Self {
            typical: by_cost[by_cost.len() / 2],
            cpu_ms: (median_ms(0), Some(median_ms(1))),
            all,
        })
    }

    /// The one of median CPU time.
    pub(super) fn typical(&self) -> &R {
        &self.all[self.typical]
    }

    pub(super) fn of_sample(&self, index: u32) -> &R {
        &self.all[index as usize % self.all.len()]
    }
}
