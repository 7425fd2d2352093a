//! Many handshakes side by side, started no faster than the CPU allows.
//!
//! A handshake spends nearly all its time waiting for packets, so many can be under way at once.
//! But when two want the CPU at the same moment, one's wait shows up as latency. So each start is
//! followed by a pause of several times that handshake's cost, the pauses grow when samples report
//! waits all the same, and each sample records what it did wait.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, SystemTime};

use kemlab_link::{Bottleneck, derive_seed};

use super::{Capacity, Job, LinkEngine};
use crate::Result;
use crate::endpoints::{Serving, Trip};
use crate::engines::{Keep, Taken, Task};
use crate::experiment::Start;
use crate::results::{Sample, millis, tolerance_ms};
use crate::threads::spawn;

/// The room for handshakes is counted in this many parts.
const ROOM: usize = 1 << 30;
/// The pauses are stretched by at most this many thousandths.
const MOST_BACKOFF: u32 = 1000;
const POLL: Duration = Duration::from_millis(5);

/// A job that lacks samples, with its server.
struct Open<'a> {
    /// Its place among the jobs.
    at: usize,
    job: &'a Job,
    missing: &'a [u32],
    server: Box<dyn Serving + 'a>,
    /// Whether its server is a process that has a client now.
    is_busy: AtomicBool,
}

struct Schedule<'a> {
    open: &'a [Open<'a>],
    task: &'a Task<'a>,
    capacity: &'a Capacity,
    samples: Sender<Result<Taken>>,
    failed: &'a AtomicBool,
    /// The parts of [`ROOM`] that are taken.
    in_flight: AtomicUsize,
    backoff: AtomicU32,
    overflowed: &'a AtomicU64,
}

/// Takes every missing sample, and returns how many packets found the relay's queue full.
pub(super) fn run(engine: &LinkEngine, task: &Task<'_>, keep: Keep<'_>) -> Result<u64> {
    let mut open = Vec::new();
    for (at, (job, missing)) in engine.jobs.iter().zip(task.missing).enumerate() {
        if !missing.is_empty() && !task.canceller.is_cancelled() {
            open.push(Open {
                at,
                job,
                missing,
                server: job.stack.serve(&engine.link, &job.cell.conditions)?,
                is_busy: false.into(),
            });
        }
    }
    let ((samples, taken), (failed, overflowed)) = (mpsc::channel(), &Default::default());
    let schedule = Schedule {
        open: &open,
        task,
        capacity: &engine.capacity,
        samples,
        failed,
        in_flight: 0.into(),
        backoff: 0.into(),
        overflowed,
    };
    thread::scope(|scope| {
        spawn(scope, move || {
            schedule.report(schedule.run_separate().and_then(|()| schedule.run_shared()))
        })?;
        let kept = taken.iter().try_for_each(|taken| keep(taken?));
        kept.inspect_err(|_| failed.store(true, Relaxed))
    })?;
    Ok(overflowed.load(Relaxed))
}

impl Schedule<'_> {
    fn is_stopped(&self) -> bool {
        self.failed.load(Relaxed) || self.task.canceller.is_cancelled()
    }

    fn report(&self, result: Result<()>) {
        if let Err(error) = result {
            self.failed.store(true, Relaxed);
            let _ = self.samples.send(Err(error));
        }
    }

    fn hand_in(&self, taken: Taken) {
        // The receiver goes only after an error, which it has reported.
        let _ = self.samples.send(Ok(taken));
    }

    /// The cells whose connections have the rate to themselves, a sample of each in every round.
    fn run_separate(&self) -> Result<()> {
        let separate = self.open.iter().filter(|open| !open.job.is_shared());
        let mut order = Vec::from_iter(separate.map(|it| (it, it.job.pause(self.capacity.cores))));
        thread::scope(|scope| {
            for round in 0.. {
                order.retain(|(open, _)| round < open.missing.len());
                // A new order in each round, so that no cell always follows the same one.
                order.sort_by_key(|(open, _)| derive_seed(round as u64, open.at as u64));
                if order.is_empty() {
                    break;
                }
                for &(open, pause) in &order {
                    let room = ROOM / open.job.at_once(self.capacity) as usize;
                    while self.in_flight.load(Relaxed) + room > ROOM || open.is_busy.load(Relaxed) {
                        thread::sleep(POLL);
                    }
                    if self.is_stopped() {
                        return Ok(());
                    }
                    self.in_flight.fetch_add(room, Relaxed);
                    open.is_busy.store(open.job.stack.is_process(), Relaxed);
                    spawn(scope, move || {
                        let taken =
                            self.take(open, open.missing[round], Bottleneck::default(), round == 0);
                        self.report(taken.map(|taken| self.hand_in(taken)));
                        open.is_busy.store(false, Relaxed);
                        self.in_flight.fetch_sub(room, Relaxed);
                    })?;
                    thread::sleep(pause * (1000 + self.backoff.load(Relaxed)) / 1000);
                }
            }
            Ok(())
        })
    }

    /// The cells whose clients share a rate, as many at a time as fit the budget.
    fn run_shared(&self) -> Result<()> {
        thread::scope(|scope| {
            let mut running: Vec<(f64, ScopedJoinHandle<'_, ()>)> = Vec::new();
            let shared = self.open.iter().filter(|open| open.job.is_shared());
            for open in shared.take_while(|_| !self.is_stopped()) {
                let demand = open.job.load(self.capacity);
                while !running.is_empty()
                    && running.iter().map(|(demand, _)| demand).sum::<f64>() + demand > 1.0
                {
                    thread::sleep(POLL);
                    running.retain(|(_, cell)| !cell.is_finished());
                }
                let clients = spawn(scope, move || self.report(self.run_clients(open)))?;
                running.push((demand, clients));
            }
            Ok(())
        })
    }

    /// Samples count only after each client's first handshake, and while all the clients are at
    /// work: once the last has started, and before any has stopped.
    fn run_clients(&self, open: &Open<'_>) -> Result<()> {
        let job = open.job;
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
            while ended.load(Relaxed) < open.missing.len() && !self.is_stopped() {
                let number = warm.then(|| started.fetch_add(1, Relaxed));
                let counted = number.and_then(|number| open.missing.get(number));
                let index = counted
                    .copied()
                    .unwrap_or_else(|| uncounted.fetch_sub(1, Relaxed));
                let taken = self.take(open, index, bottleneck.clone(), number == Some(0))?;
                if counted.is_some() {
                    self.hand_in(taken);
                    ended.fetch_add(1, Relaxed);
                }
                warm = at_work.load(Relaxed) == clients;
            }
            Ok(())
        };
        let stagger = match job.cell.conditions.start {
            Start::Spread => job.duration() / clients as u32,
            Start::Together => Duration::ZERO,
        };
        thread::scope(|scope| {
            (0..clients).try_for_each(|_| {
                spawn(scope, || self.report(client())).map(|_| thread::sleep(stagger))
            })
        })
    }

    /// One handshake. Its failure is a sample; only a failure to start it is an error.
    fn take(
        &self,
        open: &Open<'_>,
        index: u32,
        bottleneck: Bottleneck,
        capture: bool,
    ) -> Result<Taken> {
        let (conditions, settings) = (&open.job.cell.conditions, self.task.settings);
        let start = SystemTime::now();
        let exchange = open.server.exchange(&Trip {
            conditions,
            index,
            seed: derive_seed(settings.seed, index.into()),
            bottleneck,
            capture,
            key_log: self.task.key_log.filter(|_| capture),
            timeout: settings.timeout(),
        })?;
        let traffic = exchange.traffic;
        self.overflowed.fetch_add(traffic.overflowed, Relaxed);
        let sample = Sample {
            index,
            outcome: exchange.times.into(),
            relay_late_ms: millis(traffic.lateness),
            cpu_wait_ms: millis(exchange.cpu_wait),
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
            job: open.at,
            sample,
            packets: traffic.capture,
            start,
        })
    }
}
