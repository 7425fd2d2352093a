//! The model as an engine: recorded handshakes, replayed over simulated TCP.

use std::time::{Duration, Instant, SystemTime};

use kemlab_link::derive_seed;
use kemlab_link::model;

use super::{Job, Taken};
use crate::Result;
use crate::experiment::{Congestion, RunSettings};
use crate::handshake::Recording;
use crate::results::{Outcome, Sample};

pub(super) fn obstacle(job: &Job) -> Option<String> {
    (job.cell.conditions.congestion == Congestion::Bbr)
        .then(|| "the model has no BBR, which needs `kemlab bench --engine link`".into())
}

/// From the time that one sample for each client takes to compute.
pub(super) fn estimate(job: &Job) -> Duration {
    if job.missing.is_empty() {
        return Duration::ZERO;
    }
    let (start, clients) = (Instant::now(), job.cell.conditions.share as usize);
    let (model, script) = (job.cell.conditions.model(), &job.prepared.typical().script);
    std::hint::black_box(model.run_shared(script, 0, clients, clients));
    start.elapsed() * job.missing.len().div_ceil(clients) as u32
}

pub(super) fn run(
    jobs: &[Job],
    settings: &RunSettings,
    keep: &mut dyn FnMut(Taken) -> Result<()>,
) -> Result<()> {
    for (at, job) in jobs.iter().enumerate() {
        let Some((&first, &last)) = job.missing.first().zip(job.missing.last()) else {
            continue;
        };
        let model = job
            .cell
            .conditions
            .model()
            .syn_linear_timeouts(settings.syn_linear_timeouts)
            .timeout(settings.timeout());
        let (capturing, recordings) = (model.clone().capturing(), &job.prepared.recordings);
        let mut hand_in = |index, recording: &Recording, outcome: Option<model::Outcome>| {
            let times = outcome
                .as_ref()
                .map(|outcome| Outcome::Times(recording.times(outcome)));
            let sample = Sample::undisturbed(
                index,
                times.unwrap_or_else(|| Outcome::Failure(Outcome::TIMEOUT.into())),
            );
            let packets = outcome.map(|outcome| outcome.capture).unwrap_or_default();
            keep(Taken {
                job: at,
                sample,
                packets,
                start: SystemTime::UNIX_EPOCH,
            })
        };

        let clients = job.cell.conditions.share as usize;
        if clients > 1 {
            let typical = job.prepared.typical();
            let mut outcomes =
                model.run_shared(&typical.script, settings.seed, clients, last as usize + 1);
            job.missing
                .iter()
                .try_for_each(|&index| hand_in(index, typical, outcomes[index as usize].take()))?;
            continue;
        }
        for &index in &job.missing {
            // Taking the recordings in turn carries the spread of CPU times into the samples.
            let recording = &recordings[index as usize % recordings.len()];
            let model = if index == first { &capturing } else { &model };
            hand_in(
                index,
                recording,
                model.run(&recording.script, derive_seed(settings.seed, index.into())),
            )?;
        }
    }
    Ok(())
}
