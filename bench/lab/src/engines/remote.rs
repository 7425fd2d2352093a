//! A real network as an engine, to a server on another host.

use std::time::{Duration, Instant, SystemTime};

use super::{Admission, Engine, Keep, Taken, Task};
use crate::endpoints::{Probed, Workshop, connect};
use crate::experiment::{Cell, Plan};
use crate::results::{self, Results, Sample};
use crate::{Remote, Result};

pub(crate) struct RemoteEngine {
    remote: Remote,
    jobs: Vec<Probed>,
}

impl RemoteEngine {
    pub(crate) fn new(remote: Remote) -> Self {
        let jobs = Vec::new();
        Self { remote, jobs }
    }
}

impl Engine for RemoteEngine {
    fn kind(&self) -> results::Engine {
        results::Engine::Remote
    }

    fn describe(&self, results: &mut Results) {
        results.name.clone_from(&self.remote.address);
    }

    fn admit(
        &mut self,
        cell: &Cell,
        plan: &Plan,
        workshop: &mut Workshop<'_>,
    ) -> Result<Admission> {
        Ok(match self.remote.probe(cell, plan, &workshop.observer)? {
            Ok(probed) => {
                let admission = Admission::job(&probed.cell, &probed.outside.profile, None);
                self.jobs.push(probed);
                admission
            }
            Err(why) => Admission::Lacking(why),
        })
    }

    fn estimate(&self, _: &[Vec<u32>]) -> Duration {
        Duration::ZERO
    }

    /// One handshake at a time, a sample of each cell in turn: the path's rate is not known.
    fn run(&self, task: &Task<'_>, keep: Keep<'_>) -> Result<u64> {
        let rounds = task.missing.iter().map(Vec::len).max().unwrap_or(0);
        let turns = (0..rounds).flat_map(|round| {
            let jobs = task.missing.iter().enumerate();
            jobs.filter_map(move |(job, missing)| Some((job, *missing.get(round)?)))
        });
        for (job, index) in turns.take_while(|_| !task.canceller.is_cancelled()) {
            let Probed {
                cell,
                outside,
                address,
            } = &self.jobs[job];
            let (start, deadline) = (SystemTime::now(), Instant::now() + task.settings.timeout());
            let connect = || connect(*address, deadline);
            let times = outside.sample(&outside.client, &cell.conditions, connect, deadline);
            keep(Taken {
                job,
                sample: Sample::undisturbed(index, times.into()),
                packets: Vec::new(),
                start,
            })?;
        }
        Ok(0)
    }
}
