//! Keeps slow work with the server's keys off the threads that serve connections.

use std::{
    collections::HashMap,
    io,
    num::NonZero,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use kemlab_tls::{KeyWork, KeyWorkDone, crypto::KeyAlg};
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
    /// Dropping the future drops `work`, unless that has begun.
    pub(crate) async fn run(&self, work: KeyWork) -> io::Result<KeyWorkDone> {
        let queue = lock(&self.0).entry(work.algorithm()).or_default().clone();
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
    fn timed(&self, work: KeyWork) -> KeyWorkDone {
        let start = Instant::now();
        let done = work.run();
        let (time, mut usual) = (start.elapsed(), lock(&self.usual_time));
        *usual = Some(usual.map_or(time, |usual| (usual * 15 + time) / 16));
        done
    }
}
