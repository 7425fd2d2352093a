//! All that comes before a run's first sample.

use std::collections::{BTreeSet, HashSet};

use super::{Run, RunOptions, capture};
use crate::endpoints::Workshop;
use crate::engines::{Admission, Engine, LinkEngine, ModelEngine, RemoteEngine};
use crate::experiment::Plan;
use crate::observer::Observer;
use crate::results::{self, CellResult, Folder, Results};
use crate::{Error, Event, Host, Result};

/// How many reasons an error gives, when there is one against every cell.
const MOST_REASONS: usize = 3;

fn choose_engine(
    plan: &Plan,
    options: &RunOptions,
    host: &Host,
    observer: &Observer<'_>,
) -> Result<Box<dyn Engine>> {
    if let Some(remote) = &options.remote {
        return Ok(Box::new(RemoteEngine::new(remote.clone())));
    }
    let model = || Box::<ModelEngine>::default() as _;
    let engine = match (options.engine, &options.pcap) {
        (Some(results::Engine::Model), None) => return Ok(model()),
        (Some(results::Engine::Model), Some(_)) => {
            return Err(Error::Usage(
                "the model has no packets to capture; --pcap needs the link".into(),
            ));
        }
        (_, pcap) => {
            pcap.as_deref().map(capture::check_name).transpose()?;
            LinkEngine::open(plan, host.cores)
        }
    };
    match engine {
        Err(Error::Failed(why)) if options.engine.is_none() && options.pcap.is_none() => {
            observer.note(&format!("{why}. Using the model"));
            Ok(model())
        }
        engine => Ok(Box::new(engine?)),
    }
}

/// Gives `results` the cells that `engine` takes, and returns what stands in the way of each.
fn admit(
    engine: &mut dyn Engine,
    plan: &Plan,
    workshop: &mut Workshop<'_>,
    results: &mut Results,
) -> Result<Vec<Option<String>>> {
    let mut obstacles = Vec::new();
    (workshop.observer).tell(Event::Stage("making keys", plan.cells.len() as u64));
    for (cell, wanted) in &plan.cells {
        match engine.admit(cell, plan, workshop)? {
            Admission::Job {
                cell,
                profile,
                obstacle,
            } => {
                results
                    .cells
                    .push(CellResult::empty(*cell, *profile, *wanted));
                obstacles.push(obstacle);
            }
            Admission::Lacking(why) if results.left_out.contains(&why) => {}
            Admission::Lacking(why) => results.left_out.push(why),
        }
        workshop.observer.tell(Event::Step);
    }
    if results.cells.is_empty() && !results.left_out.is_empty() {
        results.left_out.truncate(MOST_REASONS);
        return Err(Error::Failed(results.left_out.join("; ")));
    }
    for why in &results.left_out {
        workshop.observer.note(&format!("left out: {why}"));
    }
    for note in unheeded_paths(results) {
        workshop.observer.note(&note);
    }
    Ok(obstacles)
}

/// Notes for paths that only another program has a page at.
fn unheeded_paths(results: &Results) -> BTreeSet<String> {
    let note = |result: &CellResult| {
        let handshake = &result.cell.handshake;
        let path = handshake.page()?;
        result.profile.reply.is_none().then(|| {
            format!(
                "kemlab's own server has no page {path}, and sends {} bytes; --response sets their number",
                handshake.response_bytes
            )
        })
    };
    results.cells.iter().filter_map(note).collect()
}

/// The samples that each cell lacks, unless it has an obstacle.
fn assign(
    results: &Results,
    obstacles: &[Option<String>],
    observer: &Observer<'_>,
) -> Result<Vec<Vec<u32>>> {
    let kept: usize = results.cells.iter().map(|it| it.samples.len()).sum();
    if kept > 0 {
        observer.note(&format!("going on from the {kept} samples in the folder"));
    }
    match Vec::from_iter(obstacles.iter().flatten())[..] {
        [] => {}
        [why, ..] if obstacles.iter().all(Option::is_some) && kept == 0 => {
            return Err(Error::Usage(why.clone()));
        }
        ref all @ [why, ..] => {
            observer.note(&format!("left out {} cells; the first: {why}", all.len()));
        }
    }
    let missing = |(result, obstacle): (&CellResult, &Option<_>)| {
        let have: HashSet<_> = result.samples.iter().map(|sample| sample.index).collect();
        let wanted = if obstacle.is_some() { 0 } else { result.wanted };
        (0..wanted).filter(|index| !have.contains(index)).collect()
    };
    Ok(results.cells.iter().zip(obstacles).map(missing).collect())
}

impl<'a> Run<'a> {
    pub(crate) fn prepare(
        workshop: &mut Workshop<'a>,
        plan: &Plan,
        options: &RunOptions,
    ) -> Result<Self> {
        let (host, observer) = (Host::current(), workshop.observer.clone());
        let mut engine = choose_engine(plan, options, &host, &observer)?;
        let pcap = options.pcap.clone().filter(|_| options.remote.is_none());
        // Better now than after the keys are made.
        pcap.as_deref().map(capture::check_writable).transpose()?;
        let mut results = Results::empty(plan.name.clone(), host, engine.kind(), plan.settings);
        results.baseline.clone_from(&options.baseline);
        results.reference.clone_from(&plan.reference);
        engine.describe(&mut results);

        let obstacles = admit(engine.as_mut(), plan, workshop, &mut results)?;
        if let Some(baseline) = options.baseline.as_ref().filter(|_| plan.shard.is_none()) {
            baseline.check(results.cells.iter().map(|result| &result.cell))?;
        }
        let open = |dir| Folder::open(dir, plan, &mut results);
        let folder = options.out.as_deref().map(open).transpose()?;
        Ok(Self {
            missing: assign(&results, &obstacles, &observer)?,
            results,
            engine,
            folder,
            pcap,
            observer,
            canceller: Default::default(),
        })
    }
}
