//! The link as an engine: many handshakes side by side, started no faster than the CPU allows.
//!
//! A handshake spends nearly all its time waiting for packets, so many can be under way at once.
//! But when two want the CPU at the same moment, one's wait shows up as latency. So each start is
//! followed by a pause of several times that handshake's cost, the pauses grow when samples report
//! waits all the same, and each sample records what it did wait.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant, SystemTime};

use kemlab_link::{Bottleneck, CpuWait, Link, derive_seed};

use super::capacity::Capacity;
use super::socket::{cause, run_client, run_server};
use super::{Job, Taken, spawn_small};
use crate::experiment::{RunSettings, Start};
use crate::results::{Outcome, Sample, Times, millis, tolerance_ms};
use crate::{Error, Result};

/// What the kernel and the relay spend on a connection, and on a segment with its acknowledgement.
const CONNECTION_COST: Duration = Duration::from_micros(500);
const SEGMENT_COST: Duration = Duration::from_micros(35);
/// The share of the time that the relay, and that each core, is planned to be at work.
const UTILISATION: f64 = 0.25;
/// Where no limit on the process allows fewer.
const MOST_IN_FLIGHT: u64 = 600;
/// The room for handshakes is counted in this many parts.
const ROOM: usize = 1 << 30;
/// The pauses are stretched by at most this many thousandths.
const MOST_BACKOFF: u32 = 1000;
const POLL: Duration = Duration::from_millis(5);

/// How many of this job's handshakes may be under way at once.
fn at_once(job: &Job, capacity: &Capacity) -> u32 {
    capacity.fits(job).0.clamp(1, MOST_IN_FLIGHT) as u32
}

/// The pause after starting one of this job's handshakes.
fn pause(job: &Job, cores: usize) -> Duration {
    let (typical, segment) = (
        job.prepared.typical(),
        job.cell.conditions.network().tcp.segment_bytes(),
    );
    let script = &typical.script;
    let segments: usize = (0..script.flights.len())
        .map(|flight| script.flight_bytes(flight).div_ceil(segment))
        .sum();
    let work = script.opening_cpu + script.flights.iter().flatten().map(|step| step.cpu).sum();
    (CONNECTION_COST + SEGMENT_COST * segments as u32 + work / cores.min(8) as u32)
        .div_f64(UTILISATION)
}

/// How long one of this job's handshakes takes, by the model.
fn duration(job: &Job) -> Duration {
    let (script, clients) = (
        &job.prepared.typical().script,
        job.cell.conditions.share as usize,
    );
    let outcomes = job
        .cell
        .conditions
        .model()
        .run_shared(script, 0, clients, clients);
    let times: Vec<_> = outcomes
        .iter()
        .flatten()
        .map(|outcome| outcome.flight_done(script.flights.len() - 1))
        .collect();
    times
        .iter()
        .sum::<Duration>()
        .checked_div(times.len() as u32)
        .unwrap_or(Duration::from_secs(120))
}

/// The share of the CPU budget that this job's back-to-back clients take.
fn demand(job: &Job, cores: usize) -> f64 {
    (pause(job, cores) * job.cell.conditions.share).div_duration_f64(duration(job))
}

fn is_shared(job: &Job) -> bool {
    job.cell.conditions.share > 1
}

/// The share of the CPU budget or of the room, whichever is more, that this job's clients take.
fn load(job: &Job, capacity: &Capacity) -> f64 {
    let room = f64::from(job.cell.conditions.share) / f64::from(at_once(job, capacity));
    demand(job, capacity.cores).max(room)
}

/// Why this job cannot run, or why its times would be those of the CPU and not of the network.
pub(super) fn obstacle(job: &Job, capacity: &Capacity) -> Option<String> {
    let ((fits, limit), cores) = (capacity.fits(job), capacity.cores);
    if fits < job.cell.conditions.share.into() {
        return Some(format!(
            "{limit} has room for {fits} handshakes at once of {} at {}; raise it or use --engine model",
            job.cell.handshake, job.cell.conditions
        ));
    }
    (is_shared(job) && demand(job, cores) * UTILISATION > 0.9).then(|| {
        format!(
            "the clients of {} at {} need more CPU than {cores} cores have; lower --share or use --engine model",
            job.cell.handshake, job.cell.conditions
        )
    })
}

pub(super) fn estimate(jobs: &[Job], capacity: &Capacity) -> Duration {
    let (mut budgeted, mut longest) = (Duration::ZERO, Duration::ZERO);
    for job in jobs.iter().filter(|job| !job.missing.is_empty()) {
        let (count, clients) = (job.missing.len() as u32, job.cell.conditions.share);
        if is_shared(job) {
            let time = duration(job) * (2 + count.div_ceil(clients));
            budgeted += time.mul_f64(load(job, capacity).min(1.0));
            longest = longest.max(time);
        } else {
            budgeted +=
                pause(job, capacity.cores).max(duration(job) / at_once(job, capacity)) * count;
        }
    }
    budgeted.max(longest)
}

struct Engine<'a> {
    link: &'a Link,
    jobs: &'a [Job],
    settings: &'a RunSettings,
    capacity: &'a Capacity,
    key_log: Option<&'a Path>,
    samples: Sender<Result<Taken>>,
    stop: &'a AtomicBool,
    /// The parts of [`ROOM`] that are taken.
    in_flight: AtomicUsize,
    backoff: AtomicU32,
    overflowed: &'a AtomicUsize,
}

/// Takes every missing sample, and returns how many packets were dropped by accident.
pub(super) fn run(
    link: &Link,
    jobs: &[Job],
    settings: &RunSettings,
    capacity: &Capacity,
    key_log: Option<&Path>,
    keep: &mut dyn FnMut(Taken) -> Result<()>,
) -> Result<u64> {
    let (samples, taken) = mpsc::channel();
    let (stop, overflowed, (in_flight, backoff)) = (
        &AtomicBool::new(false),
        &AtomicUsize::new(0),
        Default::default(),
    );
    let engine = Engine {
        link,
        jobs,
        settings,
        capacity,
        key_log,
        samples,
        stop,
        in_flight,
        backoff,
        overflowed,
    };
    thread::scope(|scope| {
        scope
            .spawn(move || engine.report(engine.run_separate().and_then(|()| engine.run_shared())));
        taken
            .iter()
            .try_for_each(|taken| keep(taken?))
            .inspect_err(|_| stop.store(true, Relaxed))
    })?;
    Ok(link.kernel_drops().map_err(Error::failed)? + overflowed.load(Relaxed) as u64)
}

impl Engine<'_> {
    fn report(&self, result: Result<()>) {
        if let Err(error) = result {
            self.stop.store(true, Relaxed);
            let _ = self.samples.send(Err(error));
        }
    }

    fn hand_in(&self, taken: Taken) {
        // The receiver goes only after an error, which it has reported.
        let _ = self.samples.send(Ok(taken));
    }

    /// The cells whose connections have the rate to themselves, a sample of each in every round.
    fn run_separate(&self) -> Result<()> {
        let mut order: Vec<_> = (0..self.jobs.len())
            .filter(|&at| !is_shared(&self.jobs[at]))
            .collect();
        let pauses: Vec<_> = self
            .jobs
            .iter()
            .map(|job| pause(job, self.capacity.cores))
            .collect();
        thread::scope(|scope| {
            for round in 0.. {
                order.retain(|&at| round < self.jobs[at].missing.len());
                // A new order in each round, so that no cell always follows the same one.
                order.sort_by_key(|&at| derive_seed(round as u64, at as u64));
                if order.is_empty() {
                    break;
                }
                for &at in &order {
                    let room = ROOM / at_once(&self.jobs[at], self.capacity) as usize;
                    while self.in_flight.load(Relaxed) + room > ROOM {
                        thread::sleep(POLL);
                    }
                    if self.stop.load(Relaxed) {
                        return Ok(());
                    }
                    self.in_flight.fetch_add(room, Relaxed);
                    spawn_small(scope, move || {
                        let taken = self.take(
                            at,
                            self.jobs[at].missing[round],
                            Bottleneck::default(),
                            round == 0,
                        );
                        self.report(taken.map(|taken| self.hand_in(taken)));
                        self.in_flight.fetch_sub(room, Relaxed);
                    })?;
                    thread::sleep(pauses[at] * (1000 + self.backoff.load(Relaxed)) / 1000);
                }
            }
            Ok(())
        })
    }

    /// The cells whose clients share a rate, as many at a time as fit the budget.
    fn run_shared(&self) -> Result<()> {
        thread::scope(|scope| {
            let mut running: Vec<(f64, ScopedJoinHandle<'_, ()>)> = Vec::new();
            for (at, job) in self
                .jobs
                .iter()
                .enumerate()
                .filter(|(_, job)| is_shared(job) && !job.missing.is_empty())
            {
                let demand = load(job, self.capacity);
                while !running.is_empty()
                    && running.iter().map(|(demand, _)| demand).sum::<f64>() + demand > 1.0
                {
                    thread::sleep(POLL);
                    running.retain(|(_, cell)| !cell.is_finished());
                }
                running.push((
                    demand,
                    spawn_small(scope, move || self.report(self.run_clients(at)))?,
                ));
            }
            Ok(())
        })
    }

    /// Samples count only after each client's first handshake, and while all the clients are at
    /// work: once the last has started, and before any has stopped.
    fn run_clients(&self, at: usize) -> Result<()> {
        let job = &self.jobs[at];
        let (clients, bottleneck) = (job.cell.conditions.share as usize, Bottleneck::default());
        let (started, ended, uncounted) = (
            AtomicUsize::new(0),
            AtomicUsize::new(0),
            AtomicU32::new(u32::MAX),
        );
        let at_work = AtomicUsize::new(0);
        let client = || {
            let mut warm = false;
            at_work.fetch_add(1, Relaxed);
            while ended.load(Relaxed) < job.missing.len() && !self.stop.load(Relaxed) {
                let number = warm.then(|| started.fetch_add(1, Relaxed));
                let counted = number.and_then(|number| job.missing.get(number));
                let index = counted
                    .copied()
                    .unwrap_or_else(|| uncounted.fetch_sub(1, Relaxed));
                let taken = self.take(at, index, bottleneck.clone(), number == Some(0))?;
                if counted.is_some() {
                    self.hand_in(taken);
                    ended.fetch_add(1, Relaxed);
                }
                warm = at_work.load(Relaxed) == clients;
            }
            Ok(())
        };
        let stagger = match job.cell.conditions.start {
            Start::Spread => duration(job) / clients as u32,
            Start::Together => Duration::ZERO,
        };
        thread::scope(|scope| {
            (0..clients).try_for_each(|_| {
                spawn_small(scope, || self.report(client())).map(|_| thread::sleep(stagger))
            })
        })
    }

    /// One handshake. Its failure is a sample; only a failure to start it is an error.
    fn take(&self, at: usize, index: u32, bottleneck: Bottleneck, capture: bool) -> Result<Taken> {
        let (conditions, testbed) = (
            &self.jobs[at].cell.conditions,
            &self.jobs[at].prepared.testbed,
        );
        let logging = self
            .key_log
            .filter(|_| capture)
            .map(|path| testbed.logging_to(path))
            .transpose()?;
        let testbed = logging.as_ref().unwrap_or(testbed);
        let seed = derive_seed(self.settings.seed, index.into());
        let wire = self
            .link
            .wire(&conditions.network(), seed, bottleneck, capture)
            .map_err(Error::failed)?;
        let (start, deadline) = (SystemTime::now(), Instant::now() + self.settings.timeout());

        let serve = || {
            let stream = wire.accept(deadline).map_err(cause)?;
            let mut wait = CpuWait::start();
            let done = run_server(testbed.server()?, &stream, deadline)?;
            Ok((done, wait.lap(), stream))
        };
        let (client, client_wait, server) = thread::scope(|scope| {
            let server = spawn_small(scope, serve)?;
            let mut wait = CpuWait::start();
            let client = run_client(|| wire.connect(deadline), &testbed.client, deadline);
            let waited = wait.lap();
            let server: Result<_> = server
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok::<_, Error>((client, waited, server))
        })?;
        let traffic = wire.finish();
        self.overflowed
            .fetch_add(traffic.overflowed as usize, Relaxed);

        let (outcome, waited) = match (client, server) {
            (Ok(times), Ok((done, server_wait, _))) => (
                Outcome::Times(Times {
                    server_done_ms: Some(millis(done)),
                    ..times
                }),
                client_wait + server_wait,
            ),
            (Err(error), _) | (_, Err(error)) => {
                (Outcome::Failure(error.to_string().into()), client_wait)
            }
        };
        let sample = Sample {
            index,
            outcome,
            relay_late_ms: millis(traffic.lateness),
            cpu_wait_ms: millis(waited),
        };
        let disturbed = f64::from(sample.relay_late_ms.max(sample.cpu_wait_ms / 2.0))
            > tolerance_ms(conditions.rtt_ms);
        // This holds steady when one sample in six is disturbed.
        let adjust = |backoff: u32| {
            Some(if disturbed {
                MOST_BACKOFF.min(backoff + 25)
            } else {
                backoff.saturating_sub(5)
            })
        };
        let _ = self.backoff.fetch_update(Relaxed, Relaxed, adjust);
        Ok(Taken {
            job: at,
            sample,
            packets: traffic.capture,
            start,
        })
    }
}
