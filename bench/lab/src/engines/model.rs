//! The model as an engine: recorded handshakes, replayed over simulated TCP or in quinn's own time.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use kemlab_link::derive_seed;

use super::{Admission, Engine, Keep, Taken, Task};
use crate::Result;
use crate::endpoints::{Modelled, Own, Workshop};
use crate::experiment::{Cell, Conditions, Congestion, Plan};
use crate::results::{self, Sample};

#[derive(Default)]
pub(crate) struct ModelEngine {
    jobs: Vec<(Conditions, Arc<dyn Own>)>,
}

fn taken(job: usize, index: u32, (times, packets): Modelled) -> Taken {
    Taken {
        job,
        sample: Sample::undisturbed(index, times.into()),
        packets,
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
        let seed = task.settings.seed;
        let model = (conditions.model())
            .syn_linear_timeouts(task.settings.syn_linear_timeouts)
            .timeout(task.settings.timeout());
        let mut indices = missing.iter().take_while(goes_on);
        if conditions.share > 1 {
            let mut all = (0..).zip(own.shared(&model, conditions, seed, last as usize + 1));
            let mut wanted = indices.filter_map(|&index| all.find(|it| it.0 == index));
            return wanted.try_for_each(|(index, modelled)| keep(taken(job, index, modelled)));
        }
        let capturing = model.clone().capturing();
        indices.try_for_each(|&index| {
            let model = if index == first { &capturing } else { &model };
            let modelled = own.alone(model, conditions, index, derive_seed(seed, index.into()));
            keep(taken(job, index, modelled))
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
        let obstacle = (cell.conditions.congestion == Congestion::Bbr && !cell.handshake.is_quic())
            .then(|| "the model has no BBR, which needs `kemlab bench --engine link`".into());
        let admission = Admission::job(cell, own.profile(), obstacle);
        self.jobs.push((cell.conditions, own));
        Ok(admission)
    }

    /// From the time that one sample for each client takes to compute.
    fn estimate(&self, missing: &[Vec<u32>]) -> Duration {
        let estimate = |((conditions, own), missing): (&(Conditions, Arc<dyn Own>), &Vec<u32>)| {
            let (start, clients) = (Instant::now(), conditions.share as usize);
            std::hint::black_box(own.durations(conditions));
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
