//! The time that computation takes, or is said to take.

use std::time::{Duration, Instant};

use kemlab_link::CpuWait;

use crate::stand_in::Charges;

/// Times work, less any time that the thread had to wait for a CPU, and with the stated time of
/// each stand-in in the place of its own.
pub(crate) struct Stopwatch {
    wait: CpuWait,
    burnt: Duration,
    stated: Duration,
}

impl Stopwatch {
    pub(crate) fn new() -> Self {
        Self {
            wait: CpuWait::start(),
            burnt: Duration::ZERO,
            stated: Duration::ZERO,
        }
    }

    pub(crate) fn time<T>(&mut self, work: impl FnOnce() -> T) -> (T, Duration) {
        self.wait.lap();
        Charges::take();
        let start = Instant::now();
        let result = work();
        let burnt = start.elapsed().saturating_sub(self.wait.lap());
        let Charges { stated, spent } = Charges::take();
        self.burnt += burnt;
        self.stated += stated;
        (result, burnt.saturating_sub(spent) + stated)
    }

    /// The stated times among those that it has given since the last call.
    pub(super) fn take_stated(&mut self) -> Duration {
        std::mem::take(&mut self.stated)
    }

    /// The CPU time that all the work has really taken.
    pub(super) fn burnt(&self) -> Duration {
        self.burnt
    }
}
