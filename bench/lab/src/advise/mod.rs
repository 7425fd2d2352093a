//! Which handshake suits a network: candidates from the table of algorithms, ranked on the model.

mod candidates;
mod reasons;

use kemlab_crypto::KeyAlg;
use serde::Serialize;

pub use candidates::Needs;
use reasons::{reason, window_reason};

use crate::endpoints::Workshop;
use crate::experiment::{Cell, Experiment, Plan, Settings};
use crate::results::{CellResult, Engine, ModelDoubt, Openings, Results, Timer};
use crate::stats::Summary;
use crate::{Error, Result, Run, RunOptions};

const SAMPLES: u32 = 1000;

/// A candidate, in order of rank.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// From 1.
    pub rank: usize,
    /// The handshake and the network.
    #[serde(flatten)]
    pub cell: Cell,
    /// Always the model.
    pub engine: Engine,
    /// The handshake's bytes from the client.
    pub bytes_to_server: usize,
    /// The handshake's bytes from the server.
    pub bytes_to_client: usize,
    /// The time until the client has the response. Its mean gives the rank.
    pub client_received_ms: Summary,
    /// About how many samples would settle its 95th percentile, if these do not.
    pub samples_to_settle_p95: Option<usize>,
    /// Why it stands where it does.
    pub reason: String,
    /// Why the model may be off for this candidate.
    pub model_doubts: Vec<ModelDoubt>,
}

/// Ranks cells that are all alike.
fn rank(results: &Results) -> Vec<Advice> {
    let timeout = results.settings.timeout_s * 1e3;
    let times = |at: usize| results.cells[at].times(Timer::ClientReceived);
    let mut ranking = Vec::from_iter(0..results.cells.len());
    let summaries: Vec<_> = ranking
        .iter()
        .map(|&at| times(at).summary(timeout))
        .collect();
    ranking.sort_by(|&a, &b| summaries[a].mean.total_cmp(&summaries[b].mean));
    let groups = results.groups();
    let openings = Openings::new(results, &groups[0]);
    let advice = |(place, &at): (usize, &usize)| {
        let (result, best) = (&results.cells[at], &results.cells[ranking[0]]);
        Advice {
            rank: place + 1,
            cell: result.cell.clone(),
            engine: results.engine,
            bytes_to_server: result.profile.bytes_to_server,
            bytes_to_client: result.profile.bytes_to_client,
            client_received_ms: summaries[at],
            samples_to_settle_p95: times(at).samples_to_settle_p95(),
            reason: reason(result, best, window_reason(&openings, &ranking, place)),
            model_doubts: results.model_doubts(result),
        }
    };
    ranking.iter().enumerate().map(advice).collect()
}

fn plan(workshop: &Workshop<'_>, needs: &Needs, flags: &Settings, more: &[KeyAlg]) -> Result<Plan> {
    let (algorithms, mut fitting) = (flags.algorithms(), Vec::new());
    for algorithm in algorithms.added().chain(more.iter().copied()) {
        match needs.objection(algorithm) {
            Some(why) => workshop
                .observer
                .note(&format!("left out: {algorithm}, since {why}")),
            None => fitting.push(algorithm),
        }
    }
    let choices = candidates::candidates(needs, &fitting, algorithms.registry())?;
    let plan = Experiment::of_choices("advice", choices, SAMPLES)
        .with_flags(flags)
        .plan()?;
    if plan.cells.len() != plan.handshakes().len() {
        return Err(Error::Usage(
            "advice is for one network: give each of its flags one value".into(),
        ));
    }
    let mut replies = plan
        .cells
        .iter()
        .map(|(cell, _)| cell.handshake.response_bytes);
    if replies
        .next()
        .is_some_and(|first| replies.any(|other| other != first))
    {
        return Err(Error::Usage(
            "advice is for one reply: give --response one value".into(),
        ));
    }
    plan.notes.iter().for_each(|it| workshop.observer.note(it));
    Ok(plan)
}

pub(crate) fn run(
    workshop: &mut Workshop<'_>,
    needs: &Needs,
    flags: &Settings,
    more: &[KeyAlg],
) -> Result<Vec<Advice>> {
    let plan = plan(workshop, needs, flags, more)?;
    let options = RunOptions {
        engine: Some(Engine::Model),
        ..RunOptions::default()
    };
    let results = Run::prepare(workshop, &plan, &options)?.execute()?;
    if results.cells.iter().all(CellResult::is_dead) {
        return Err(Error::Failed(format!(
            "on this network no handshake ends within {} s",
            results.settings.timeout_s
        )));
    }
    Ok(rank(&results))
}
