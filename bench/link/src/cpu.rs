//! Time that a thread lost to a busy CPU.

use std::fs::File;
use std::io::{Read, Seek};
use std::time::Duration;

/// A stopwatch for the time that the thread which started it spent ready to run but without a
/// CPU. It reads zero where the system does not keep that figure.
#[derive(Debug)]
pub struct CpuWait {
    schedstat: Option<File>,
    last: Duration,
}

impl CpuWait {
    /// Starts the stopwatch for the calling thread.
    pub fn start() -> Self {
        let schedstat = File::open("/proc/thread-self/schedstat").ok();
        let mut watch = Self {
            schedstat,
            last: Duration::ZERO,
        };
        watch.lap();
        watch
    }

    /// The wait since the start or the previous lap.
    pub fn lap(&mut self) -> Duration {
        let total = self.total().unwrap_or(self.last);
        total.saturating_sub(std::mem::replace(&mut self.last, total))
    }

    fn total(&mut self) -> Option<Duration> {
        let (file, mut line) = (self.schedstat.as_mut()?, [0; 80]);
        file.rewind().ok()?;
        let len = file.read(&mut line).ok()?;
        let nanos = str::from_utf8(&line[..len]).ok()?.split(' ').nth(1)?;
        nanos.parse().ok().map(Duration::from_nanos)
    }
}
