//! The model as an engine: recorded handshakes, replayed over simulated TCP.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use kemlab_link::{derive_seed, model};

use super::{Admission, Engine, Keep, Taken, Task};
use crate::Result;
use crate::endpoints::{Own, Recording, Stack, Workshop};
use crate::experiment::{Cell, Conditions, Congestion, Plan};
use crate::results::{self, Outcome, Sample};

#[derive(Default)]
pub(crate) struct ModelEngine {
    jobs: Vec<(Conditions, Arc<Own>)>,
}

fn taken(job: usize, index: u32, recording: &Recording, outcome: Option<model::Outcome>) -> Taken {
    let times = outcome.as_ref().map(|outcome| recording.times(outcome));
    let timeout = || Outcome::Failure(Outcome::TIMEOUT.into());
    Taken {
        job,
        sample: Sample::undisturbed(index, times.map_or_else(timeout, Outcome::Times)),
        packets: outcome.map(|outcome| outcome.capture).unwrap_or_default(),
        start: SystemTime::UNIX_EPOCH,
    }
}

impl ModelEngine {
    fn run_job(&self, job: usize, task: &Task<'_>, keep: Keep<'_>) -> Result<()> {
        let ((conditions, own), missing) = (&self.jobs[job], &task.missing[job]);
        let goes_on = |_: &&u32| !task.canceller.is_cancelled();
        let Some((&first, &last)) = missing.first().filter(goes_on).zip(missing.last()) else {
            return Ok(());
        };
        let (seed, clients) = (task.settings.seed, conditions.share as usize);
        let model = (conditions.model())
            .syn_linear_timeouts(task.settings.syn_linear_timeouts)
            .timeout(task.settings.timeout());
        let slowed = |recording: &Recording| recording.slowed(conditions.slowdowns());
        let mut indices = missing.iter().take_while(goes_on);
        if clients > 1 {
            let typical = slowed(own.typical());
            let mut outcomes =
                model.run_shared(&typical.work.script, seed, clients, last as usize + 1);
            return indices.try_for_each(|&index| {
                keep(taken(job, index, &typical, outcomes[index as usize].take()))
            });
        }
        let (capturing, recordings) = (
            model.clone().capturing(),
            Vec::from_iter(own.recordings().iter().map(slowed)),
        );
        indices.try_for_each(|&index| {
            let recording = &recordings[index as usize % recordings.len()];
            let model = if index == first { &capturing } else { &model };
            let outcome = model.run(&recording.work.script, derive_seed(seed, index.into()));
            keep(taken(job, index, recording, outcome))
        })
    }
}

impl Engine for ModelEngine {
    fn kind(&self) -> results::Engine {
        results::Engine::Model
    }

    fn admit(
        &mut self,
        cell: &Cell,
        plan: &Plan,
        workshop: &mut Workshop<'_>,
    ) -> Result<Admission> {
        if !cell.handshake.is_own() {
            return Ok(Admission::Lacking(format!(
                "the model cannot run {}, which needs `kemlab bench --engine link`",
                cell.handshake.stack
            )));
        }
        let own = workshop.own(&cell.handshake, &plan.resources)?;
        let obstacle = (cell.conditions.congestion == Congestion::Bbr)
            .then(|| "the model has no BBR, which needs `kemlab bench --engine link`".into());
        let admission = Admission::job(cell, own.profile(), obstacle);
        self.jobs.push((cell.conditions, own));
        Ok(admission)
    }

    /// From the time that one sample for each client takes to compute.
    fn estimate(&self, missing: &[Vec<u32>]) -> Duration {
        let estimate = |((conditions, own), missing): (&(Conditions, Arc<Own>), &Vec<u32>)| {
            let (start, clients) = (Instant::now(), conditions.share as usize);
            let script = &own.work().script;
            std::hint::black_box(conditions.model().run_shared(script, 0, clients, clients));
            start.elapsed() * missing.len().div_ceil(clients) as u32
        };
        let jobs = self.jobs.iter().zip(missing);
        jobs.filter(|job| !job.1.is_empty()).map(estimate).sum()
    }

    fn run(&self, task: &Task<'_>, keep: Keep<'_>) -> Result<u64> {
        (0..self.jobs.len()).try_for_each(|job| self.run_job(job, task, keep))?;
        Ok(0)
    }
}
