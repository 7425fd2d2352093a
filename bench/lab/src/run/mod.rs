//! Running a plan: choosing the engine, preparing the handshakes, and keeping the samples.

mod capacity;
pub(crate) mod capture;
pub(crate) mod counted;
mod link;
mod model;
pub(crate) mod remote;
pub(crate) mod socket;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, SystemTime};

use kemlab_link::{Link, Packet};

use crate::experiment::{Cell, Handshake, Plan};
use crate::handshake::{Chains, Prepared, Profile};
use crate::programs::open_link;
use crate::results::{
    Baseline, CellResult, Engine, Folder, PacketTrace, Results, Sample, refuse_overwrite,
};
use crate::{Error, Host, Result};
use capacity::Capacity;
use capture::Capture;
use remote::Probed;
pub use remote::Remote;

/// Classic McEliece keeps megabytes on the stack. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 32 << 20;

/// News from a run.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something that the user should know.
    Note(&'a str),
    /// A stage begins, with this many steps.
    Stage(&'a str, u64),
    /// The next step is about this.
    Working(&'a str),
    /// A step is done.
    Step,
}

/// How to run a plan.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The engine; if none, the link where it can run and the model elsewhere.
    pub engine: Option<Engine>,
    /// A folder to keep the samples in, and to go on from.
    pub out: Option<PathBuf>,
    /// A file for the packets of one handshake of each cell. Their secrets go beside it, in a file
    /// with the extension `keylog`.
    pub pcap: Option<PathBuf>,
    /// A server on another host, to measure in the place of an engine.
    pub remote: Option<Remote>,
    /// The cell to compare others with. It must be in the plan, unless that is a shard.
    pub baseline: Option<Baseline>,
}

/// Prepares handshakes, and shares their certificates between runs.
pub struct Lab<'a> {
    pub(crate) chains: Chains,
    prepared: HashMap<Handshake, Arc<Prepared>>,
    pub(crate) tell: &'a (dyn Fn(Event<'_>) + Sync),
}

/// A plan that is ready to be measured.
pub struct Run<'a> {
    results: Results,
    work: Work,
    count: u64,
    folder: Option<Folder>,
    pcap: Option<PathBuf>,
    tell: &'a (dyn Fn(Event<'_>) + Sync),
}

enum Work {
    Link(Box<Link>, Capacity, Vec<Job>),
    Model(Vec<Job>),
    /// With the samples that each lacks.
    Remote(Vec<(Probed, Vec<u32>)>),
}

/// What remains to be done for one cell.
struct Job {
    cell: Cell,
    prepared: Arc<Prepared>,
    missing: Vec<u32>,
}

/// A sample as an engine hands it in. The first of each job comes with its packets.
struct Taken {
    job: usize,
    sample: Sample,
    packets: Vec<Packet>,
    start: SystemTime,
}

/// Starts `work` on a stack that any algorithm fits.
pub(crate) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    spawn_on(scope, STACK_BYTES, work)
}

/// Starts one end of one of many handshakes.
pub(crate) fn spawn_small<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    spawn_on(scope, capacity::STACK_BYTES, work)
}

fn spawn_on<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    stack_bytes: usize,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    let spawned = thread::Builder::new()
        .stack_size(stack_bytes)
        .spawn_scoped(scope, work);
    spawned.map_err(|error| Error::Failed(format!("cannot start a thread: {error}")))
}

/// Runs `work` on a stack that any algorithm fits.
pub(crate) fn with_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        spawn(scope, work)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl<'a> Lab<'a> {
    /// A lab that keeps slow certificate chains in `cache`, and tells of its progress.
    pub fn new(cache: Option<PathBuf>, tell: &'a (dyn Fn(Event<'_>) + Sync)) -> Self {
        Self {
            chains: Chains::new(cache),
            prepared: HashMap::new(),
            tell,
        }
    }

    /// `KEMLAB_CACHE`, or else kemlab's folder in the user's cache.
    pub fn default_cache() -> Option<PathBuf> {
        let chosen = std::env::var_os("KEMLAB_CACHE").filter(|path| !path.is_empty());
        chosen
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("kemlab")))
    }

    pub(crate) fn prepared(&mut self, handshake: &Handshake) -> Result<Arc<Prepared>> {
        let mut unlabelled = handshake.clone();
        unlabelled.label = None;
        if !self.prepared.contains_key(&unlabelled) {
            (self.tell)(Event::Working(&unlabelled.to_string()));
            let prepared = with_large_stack(|| Prepared::new(&unlabelled, &mut self.chains))
                .map_err(|error| Error::Failed(format!("{unlabelled}: {error}")))?;
            self.prepared.insert(unlabelled.clone(), prepared.into());
        }
        Ok(self.prepared[&unlabelled].clone())
    }

    /// Runs each of the plan's handshakes in memory, for its bytes and its CPU time.
    pub fn profiles(&mut self, plan: &Plan) -> Result<Vec<(Handshake, Profile)>> {
        let handshakes = plan.handshakes();
        (self.tell)(Event::Stage("making keys", handshakes.len() as u64));
        let profile = |handshake: &Handshake| {
            let profile = self.prepared(handshake)?.profile.clone();
            (self.tell)(Event::Step);
            Ok((handshake.clone(), profile))
        };
        handshakes.into_iter().map(profile).collect()
    }

    fn choose_link(&self, plan: &Plan, options: &RunOptions) -> Result<Option<Link>> {
        match (options.engine, &options.pcap) {
            (Some(Engine::Model), Some(_)) => Err(Error::Usage(
                "the model has no packets to capture; --pcap needs the link".into(),
            )),
            (_, Some(pcap)) if pcap.extension().is_some_and(|it| it == "keylog") => {
                Err(Error::Usage(
                    "--pcap: the key log gets the extension keylog, so give the capture another"
                        .into(),
                ))
            }
            (Some(Engine::Model), None) => Ok(None),
            (None, None) => Ok(open_link(plan)
                .inspect_err(|why| (self.tell)(Event::Note(&format!("{why}. Using the model"))))
                .ok()),
            _ => open_link(plan).map(Some),
        }
    }

    /// Makes the keys, sets up the engine and opens the results folder.
    pub fn prepare(&mut self, plan: &Plan, options: &RunOptions) -> Result<Run<'a>> {
        let mut results = Results {
            name: options
                .remote
                .as_ref()
                .map_or(&plan.name, |remote| &remote.address)
                .clone(),
            host: Host::current(),
            engine: Engine::Remote,
            settings: plan.settings,
            cells: Vec::new(),
            baseline: options.baseline.clone(),
            stray_drops: 0,
            omissions: Vec::new(),
        };
        let mut add = |cell: &Cell, profile: &Profile, wanted| {
            let (cell, profile) = (cell.clone(), profile.clone());
            results.cells.push(CellResult {
                cell,
                profile,
                wanted,
                samples: Vec::new(),
                timeline: Vec::new(),
            });
        };
        let mut work = if let Some(remote) = &options.remote {
            let probe = |(cell, wanted): &(Cell, u32)| {
                let probed = remote.probe(&cell.handshake, &plan.settings)?;
                add(&probed.cell, &probed.profile, *wanted);
                Ok((probed, Vec::new()))
            };
            Work::Remote(plan.cells.iter().map(probe).collect::<Result<_>>()?)
        } else {
            let link = self.choose_link(plan, options)?;
            if let Some(path) = &options.pcap {
                // Better now than after the keys are made.
                refuse_overwrite(path)?;
                refuse_overwrite(&path.with_extension("keylog"))?;
                fs::File::options()
                    .create(true)
                    .append(true)
                    .open(path)
                    .map_err(Error::at(path))?;
            }
            self.profiles(plan)?;
            let job = |(cell, wanted): &(Cell, u32)| {
                let prepared = self.prepared(&cell.handshake)?;
                add(cell, &prepared.profile, *wanted);
                Ok(Job {
                    cell: cell.clone(),
                    prepared,
                    missing: Vec::new(),
                })
            };
            let jobs = plan.cells.iter().map(job).collect::<Result<_>>()?;
            match link {
                Some(link) => {
                    (results.engine, results.settings.syn_linear_timeouts) =
                        (Engine::Link, link.syn_linear_timeouts());
                    results.host.kernel_settings = link.kernel_settings().clone();
                    Work::Link(link.into(), Capacity::claim(results.host.cores), jobs)
                }
                None => {
                    results.engine = Engine::Model;
                    Work::Model(jobs)
                }
            }
        };
        if let Some(baseline) = options.baseline.as_ref().filter(|_| plan.shard.is_none()) {
            baseline.check(results.cells.iter().map(|result| &result.cell))?;
        }
        let folder = options
            .out
            .as_ref()
            .map(|dir| Folder::open(dir, plan.shard, &mut results))
            .transpose()?;
        let count = self.assign(&mut work, &results)?;
        Ok(Run {
            results,
            work,
            count,
            folder,
            pcap: options.pcap.clone(),
            tell: self.tell,
        })
    }

    /// Gives each job the samples that its cell lacks, unless the engine cannot take them, and
    /// counts them.
    fn assign(&self, work: &mut Work, results: &Results) -> Result<u64> {
        let slots: Vec<(Option<String>, &mut Vec<u32>)> = match work {
            Work::Link(_, capacity, jobs) => jobs
                .iter_mut()
                .map(|job| (link::obstacle(job, capacity), &mut job.missing))
                .collect(),
            Work::Model(jobs) => jobs
                .iter_mut()
                .map(|job| (model::obstacle(job), &mut job.missing))
                .collect(),
            Work::Remote(jobs) => jobs
                .iter_mut()
                .map(|(_, missing)| (None, missing))
                .collect(),
        };
        let (mut obstacles, mut count) = (Vec::new(), 0);
        for ((obstacle, missing), result) in slots.into_iter().zip(&results.cells) {
            let have: HashSet<_> = result.samples.iter().map(|sample| sample.index).collect();
            match obstacle {
                Some(why) => obstacles.push(why),
                None => {
                    *missing = (0..result.wanted)
                        .filter(|index| !have.contains(index))
                        .collect()
                }
            }
            count += missing.len() as u64;
        }
        let kept: usize = results
            .cells
            .iter()
            .map(|result| result.samples.len())
            .sum();
        if kept > 0 {
            (self.tell)(Event::Note(&format!(
                "going on from the {kept} samples in the folder"
            )));
        }
        match obstacles.as_slice() {
            [] => {}
            [why, ..] if obstacles.len() == results.cells.len() && kept == 0 => {
                return Err(Error::Usage(why.clone()));
            }
            [why, ..] => (self.tell)(Event::Note(&format!(
                "left out {} cells; the first: {why}",
                obstacles.len()
            ))),
        }
        Ok(count)
    }
}

impl Run<'_> {
    /// What will carry the handshakes.
    pub fn engine(&self) -> Engine {
        self.results.engine
    }

    /// About how long [`Run::execute`] will take; zero for a server on another host.
    pub fn estimate(&self) -> Duration {
        match &self.work {
            Work::Link(_, capacity, jobs) => link::estimate(jobs, capacity),
            Work::Model(jobs) => jobs.iter().map(model::estimate).sum(),
            Work::Remote(_) => Duration::ZERO,
        }
    }

    /// Takes the samples.
    pub fn execute(self) -> Result<Results> {
        let Self {
            mut results,
            work,
            count,
            mut folder,
            pcap,
            tell,
        } = self;
        let settings = results.settings;
        tell(Event::Stage("handshakes", count));

        // A folder that is complete already keeps the capture of the run that filled it.
        let capture = pcap.as_deref().filter(|_| count > 0);
        let mut capture = capture.map(Capture::create).transpose()?;
        let mut keep = |Taken {
                            job,
                            sample,
                            packets,
                            start,
                        }| {
            let timeline = PacketTrace::of(&packets);
            if let Some(folder) = &mut folder {
                folder.record(job, &sample, &timeline)?;
            }
            results.cells[job].add(sample, timeline);
            if let Some(capture) = &mut capture {
                capture.write(start, &packets)?;
            }
            tell(Event::Step);
            Ok(())
        };
        let key_log = pcap.as_ref().map(|path| path.with_extension("keylog"));
        let stray_drops = match &work {
            Work::Link(link, capacity, jobs) => link::run(
                link,
                jobs,
                &settings,
                capacity,
                key_log.as_deref(),
                &mut keep,
            )?,
            Work::Model(jobs) => model::run(jobs, &settings, &mut keep).map(|()| 0)?,
            Work::Remote(jobs) => remote::run(jobs, &settings, &mut keep).map(|()| 0)?,
        };

        results.stray_drops += stray_drops;
        results.cells.retain(|result| !result.samples.is_empty());
        folder.map(|folder| folder.close(stray_drops)).transpose()?;
        Ok(results)
    }
}
