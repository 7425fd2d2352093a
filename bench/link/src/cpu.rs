//! Time that a thread lost to a busy CPU.

use std::fs::File;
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

    #[cfg(target_os = "linux")]
    fn total(&mut self) -> Option<Duration> {
        use std::io::{Read, Seek};

        use procfs::{FromRead, process::Schedstat};

        // The file stays open and is read once, since the relay does this for every packet.
        let (file, mut line) = (self.schedstat.as_mut()?, [0; 80]);
        let len = file.rewind().and_then(|()| file.read(&mut line)).ok()?;
        let schedstat = Schedstat::from_read(&line[..len]).ok()?;
        Some(Duration::from_nanos(schedstat.run_delay))
    }

    #[cfg(not(target_os = "linux"))]
    fn total(&mut self) -> Option<Duration> {
        self.schedstat.as_ref().and(None)
    }
}
