//! Keeps slow work with the server's keys off the threads that serve connections.

use std::{
    collections::HashMap,
    io,
    num::NonZero,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use kemlab_tls::crypto::KeyAlg;
use tokio::sync::Semaphore;

/// Work this short is done in place: the trip to another thread would be a large part of it.
const QUICK: Duration = Duration::from_millis(1);

/// A queue for each algorithm, so that the clients of one key never wait for those of a slower one.
#[derive(Default)]
pub(crate) struct KeyThreads(Mutex<HashMap<KeyAlg, Arc<Queue>>>);

struct Queue {
    /// One for each core. Work waits here and not on a thread, so that it can still be dropped.
    turns: Arc<Semaphore>,
    /// A running mean, which one odd run does not move far. There is none before the first run.
    usual_time: Mutex<Option<Duration>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl KeyThreads {
    /// Does `work` with a key of `algorithm`. Dropping the future drops it, unless it has begun.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        algorithm: KeyAlg,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<T> {
        let queue = lock(&self.0).entry(algorithm).or_default().clone();
        if lock(&queue.usual_time).is_some_and(|usual| usual < QUICK) {
            return Ok(queue.timed(work));
        }
        let turn = queue.turns.clone().acquire_owned().await;
        let turn = turn.map_err(io::Error::other)?;
        let running = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            queue.timed(work)
        });
        Ok(running.await?)
    }
}

impl Default for Queue {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            turns: Arc::new(Semaphore::new(cores)),
            usual_time: Mutex::default(),
        }
    }
}

impl Queue {
    fn timed<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let done = work();
        let (time, mut usual) = (start.elapsed(), lock(&self.usual_time));
        *usual = Some(usual.map_or(time, |usual| (usual * 15 + time) / 16));
        done
    }
}

#[cfg(test)]
mod tests {
    use std::{
        pin::Pin,
        sync::{
            Barrier,
            atomic::{AtomicUsize, Ordering},
        },
        task::{Context, Waker},
    };

    use kemlab_tls::crypto::{KemAlg, SigAlg};

    use super::*;

    #[tokio::test]
    async fn work_waits_for_its_own_algorithm_only_and_never_runs_once_it_is_dropped() {
        let (threads, runs) = (KeyThreads::default(), Arc::<AtomicUsize>::default());
        let (busy, other) = (SigAlg::MLDSA44.into(), KemAlg::MLKEM768.into());
        let cores = Queue::default().turns.available_permits();
        let release = Arc::new(Barrier::new(cores + 1));
        let mut started: Vec<Pin<Box<_>>> = (0..cores + 40)
            .map(|number| {
                let (release, runs) = (release.clone(), runs.clone());
                Box::pin(threads.run(busy, move || {
                    if number < cores {
                        release.wait();
                    }
                    runs.fetch_add(1, Ordering::Relaxed);
                }))
            })
            .collect();
        let mut context = Context::from_waker(Waker::noop());
        let waits = started
            .iter_mut()
            .map(|work| work.as_mut().poll(&mut context).is_pending());
        let waiting = waits.filter(|&waits| waits).count();
        let served = threads.run(other, || 7).await.unwrap();

        started.truncate(cores);
        release.wait();
        for work in started {
            work.await.unwrap();
        }
        threads.run(busy, || ()).await.unwrap();
        assert_eq!((waiting, served), (cores + 40, 7));
        assert_eq!(runs.load(Ordering::Relaxed), cores);
    }
}
