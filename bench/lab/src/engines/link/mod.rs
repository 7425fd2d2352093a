//! The link as an engine: the kernel's TCP and UDP, with kemlab's own server or anyone's.

mod capacity;
mod job;
mod schedule;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use kemlab_link::Link;

use super::{Admission, Engine, Keep, Task};
use crate::endpoints::{Able, Program, Stack, Unserved, Workshop};
use crate::experiment::{Cell, Handshake, Plan, Server};
use crate::results::{self, Results};
use crate::{Error, Event, Result};
use capacity::Capacity;
use job::Job;

/// Each cell of another program has a server of its own, and they all run at once.
const MOST_PROCESSES: usize = 256;

pub(crate) fn open_link(plan: &Plan) -> Result<Link> {
    Link::open(plan.settings.syn_linear_timeouts)
        .map_err(|why| Error::Failed(format!("the link cannot run here: {why}")))
}

pub(crate) struct LinkEngine {
    link: Link,
    capacity: Capacity,
    jobs: Vec<Job>,
    /// What each program has made of each handshake, which holds on every network.
    programs: HashMap<Handshake, Able<Arc<dyn Stack>>>,
    /// Why a server is not started again, by its name.
    given_up: HashMap<String, String>,
}

impl LinkEngine {
    pub(crate) fn open(plan: &Plan, cores: usize) -> Result<Self> {
        let processes = plan
            .cells
            .iter()
            .filter(|it| !it.0.handshake.is_own())
            .count();
        if processes > MOST_PROCESSES {
            return Err(Error::Usage(format!(
                "{processes} cells have another program as their server, but a run starts at most {MOST_PROCESSES}; shorten a list, or use --shard"
            )));
        }
        Ok(Self {
            link: open_link(plan)?,
            capacity: Capacity::claim(cores),
            jobs: Vec::new(),
            programs: HashMap::new(),
            given_up: HashMap::new(),
        })
    }

    fn stack(
        &mut self,
        handshake: &Handshake,
        plan: &Plan,
        workshop: &mut Workshop<'_>,
    ) -> Result<Able<Arc<dyn Stack>>> {
        let server = match plan.resources.server(handshake)? {
            Server::Own => return Ok(Ok(workshop.own(handshake, &plan.resources)?)),
            server => server,
        };
        if !self.programs.contains_key(handshake) {
            if let Some(why) = self.given_up.get(&handshake.stack) {
                return Ok(Err(why.clone()));
            }
            workshop
                .observer
                .tell(Event::Working(&handshake.to_string()));
            let program =
                Program::probe(&server, handshake, &plan.resources, (workshop, &self.link));
            let stack = match program.map_err(|error| error.about(handshake))? {
                Ok(program) => Ok(Arc::new(program) as _),
                Err(Unserved {
                    why,
                    is_lasting: true,
                }) => {
                    let why = format!("{handshake}, and that server's later handshakes: {why}");
                    self.given_up.insert(handshake.stack.clone(), why.clone());
                    Err(why)
                }
                Err(Unserved { why, .. }) => Err(format!("{handshake}: {why}")),
            };
            self.programs.insert(handshake.clone(), stack);
        }
        Ok(self.programs[handshake].clone())
    }
}

impl Engine for LinkEngine {
    fn kind(&self) -> results::Engine {
        results::Engine::Link
    }

    fn describe(&self, results: &mut Results) {
        results.settings.syn_linear_timeouts = self.link.syn_linear_timeouts();
        results.host.kernel_settings = self.link.kernel_settings().clone();
    }

    fn admit(
        &mut self,
        cell: &Cell,
        plan: &Plan,
        workshop: &mut Workshop<'_>,
    ) -> Result<Admission> {
        let stack = match self.stack(&cell.handshake, plan, workshop)? {
            Ok(stack) => stack,
            Err(why) => return Ok(Admission::Lacking(why)),
        };
        if let Some(why) = stack.obstacle(&cell.conditions) {
            return Ok(Admission::Lacking(why));
        }
        let job = Job {
            cell: cell.clone(),
            stack,
        };
        let admission = Admission::job(cell, job.stack.profile(), job.obstacle(&self.capacity));
        self.jobs.push(job);
        Ok(admission)
    }

    fn estimate(&self, missing: &[Vec<u32>]) -> Duration {
        let jobs = self.jobs.iter().zip(missing);
        let estimates =
            jobs.map(|(job, missing)| job.estimate(missing.len() as u32, &self.capacity));
        let (budgeted, alone): (Vec<_>, Vec<_>) = estimates.unzip();
        let longest = alone.into_iter().max().unwrap_or_default();
        longest.max(budgeted.into_iter().sum())
    }

    fn run(&self, task: &Task<'_>, keep: Keep<'_>) -> Result<u64> {
        let overflowed = schedule::run(self, task, keep)?;
        Ok(self.link.kernel_drops().map_err(Error::failed)? + overflowed)
    }
}
