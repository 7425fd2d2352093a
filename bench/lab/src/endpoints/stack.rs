//! What the link needs of a client and a server, whoever wrote the server.

use std::path::Path;
use std::time::{Duration, Instant};

use kemlab_link::{Bottleneck, Link, Traffic};

use crate::Result;
use crate::experiment::Conditions;
use crate::results::{Profile, Times};

/// A thing, or why a server cannot give it. That is no error: the rest of the grid runs.
pub(crate) type Able<T> = Result<T, String>;

/// One sample to be taken.
pub(crate) struct Trip<'a> {
    pub(crate) conditions: &'a Conditions,
    pub(crate) index: u32,
    /// Of its losses.
    pub(crate) seed: u64,
    pub(crate) bottleneck: Bottleneck,
    pub(crate) capture: bool,
    pub(crate) key_log: Option<&'a Path>,
    pub(crate) timeout: Duration,
}

impl Trip<'_> {
    pub(super) fn deadline(&self) -> Instant {
        Instant::now() + self.timeout
    }
}

/// What came of a trip.
pub(crate) struct Exchange {
    pub(crate) times: Result<Times>,
    /// How long its ends in this process waited for a CPU.
    pub(crate) cpu_wait: Duration,
    pub(crate) traffic: Traffic,
}

/// One handshake, ready to be made any number of times.
pub(crate) trait Stack: Send + Sync {
    fn profile(&self) -> &Profile;

    /// The CPU time that a typical handshake takes here, to plan with.
    fn burnt(&self) -> Duration;

    /// How long one handshake of each client takes by the model, but for those that time out.
    fn durations(&self, conditions: &Conditions) -> Vec<Duration>;

    /// Whether the server is a process for each cell. It then gets one client at a time unless
    /// the cell has several, since it may not take more.
    fn is_process(&self) -> bool;

    /// Why it cannot run under `conditions`.
    fn obstacle(&self, _conditions: &Conditions) -> Option<String> {
        None
    }

    /// Puts the server at the far end of `link`, for as long as the result lives.
    fn serve<'a>(
        &'a self,
        link: &'a Link,
        conditions: &Conditions,
    ) -> Result<Box<dyn Serving + 'a>>;
}

pub(crate) trait Serving: Sync {
    /// One handshake. Its failure is in the exchange; only a failure to start it is an error.
    fn exchange(&self, trip: &Trip<'_>) -> Result<Exchange>;
}
