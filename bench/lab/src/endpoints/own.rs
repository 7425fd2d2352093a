//! kemlab's own client and server, both in this process.

use std::thread;
use std::time::{Duration, Instant};

use kemlab_link::{CpuWait, Link, Side};

use super::pace::{Pace, Work};
use super::socket::{cause, run_client, run_server};
use super::stack::{Exchange, Serving, Stack, Trip};
use super::testbed::Testbed;
use super::transcript::Transcript;
use super::{Keys, Recording};
use crate::experiment::{Conditions, Handshake, Resources};
use crate::results::{Profile, Times, millis};
use crate::stats::Distribution;
use crate::{Error, Result, threads};

/// Recording goes on until there are this many, or the time is up.
const USUAL: (usize, Duration) = (31, Duration::from_millis(25));
/// A slowdown multiplies the chance in a few signing times, until it outweighs the network's.
const FOR_SLOWDOWNS: (usize, Duration) = (301, Duration::from_millis(150));

pub(crate) struct Own {
    pub(crate) testbed: Testbed,
    /// At least one.
    recordings: Vec<Recording>,
    profile: Profile,
    typical: usize,
    /// Whether it has the recordings that a slowdown needs.
    pub(super) is_for_slowdowns: bool,
}

impl Own {
    pub(super) fn new(handshake: &Handshake, keys: &Keys, resources: &Resources) -> Result<Self> {
        let is_for_slowdowns = resources.has_slowdown;
        let testbed = Testbed::new(handshake, keys)?;
        // The first handshake also expands keys and warms the caches, so it is not timed.
        let transcript = Transcript::default();
        let observed = testbed.with_client(testbed.client.observed(&transcript)?)?;
        transcript.clear();
        let observed = Recording::take(&observed)?;

        let (start, mut recordings) = (Instant::now(), Vec::new());
        let (most, time) = if is_for_slowdowns {
            FOR_SLOWDOWNS
        } else {
            USUAL
        };
        let time = time.min(resources.recording_time.unwrap_or(time));
        while recordings.is_empty() || (recordings.len() < most && start.elapsed() < time) {
            recordings.push(Recording::take(&testbed)?);
        }
        let median_ms = |side: usize| {
            let times = recordings.iter().map(|r| r.cpu[side].as_secs_f64() * 1e3);
            times.collect::<Distribution>().median()
        };
        let mut profile = transcript.profile(
            &testbed.client,
            observed.sent,
            &observed.work.script,
            (median_ms(0), Some(median_ms(1))),
        )?;
        profile.stated_cpu_ms = observed.stated.map(|time| time.as_secs_f64() * 1e3);

        let mut by_cost: Vec<_> = (0..recordings.len()).collect();
        by_cost.sort_by_key(|&at| recordings[at].cpu.iter().sum::<Duration>());
        Ok(Self {
            testbed,
            profile,
            typical: by_cost[by_cost.len() / 2],
            recordings,
            is_for_slowdowns,
        })
    }

    /// The recording of median CPU time.
    pub(crate) fn typical(&self) -> &Recording {
        &self.recordings[self.typical]
    }

    /// Sample `index` takes these in turn, which carries the spread of CPU times into the samples.
    pub(crate) fn recordings(&self) -> &[Recording] {
        &self.recordings
    }
}

impl Stack for Own {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn work(&self) -> &Work {
        &self.typical().work
    }

    fn is_process(&self) -> bool {
        false
    }

    fn serve<'a>(&'a self, link: &'a Link, _: &Conditions) -> Result<Box<dyn Serving + 'a>> {
        Ok(Box::new(OnLink { own: self, link }))
    }
}

struct OnLink<'a> {
    own: &'a Own,
    link: &'a Link,
}

impl Serving for OnLink<'_> {
    fn exchange(&self, trip: &Trip<'_>) -> Result<Exchange> {
        let Own {
            testbed,
            recordings,
            ..
        } = self.own;
        let logging = |path| testbed.with_client(testbed.client.logging_to(path)?);
        let logging = trip.key_log.map(logging).transpose()?;
        let testbed = logging.as_ref().unwrap_or(testbed);
        let work = &recordings[trip.index as usize % recordings.len()].work;
        let has_stand_in = !testbed.client.handshake.stand_ins.is_empty();
        let [client_pace, server_pace] = [Side::Client, Side::Server]
            .map(|side| Pace::new(work, side, trip.conditions.slowdowns(), has_stand_in));
        let network = trip.conditions.network();
        let wire = (self.link)
            .wire(&network, trip.seed, trip.bottleneck.clone(), trip.capture)
            .map_err(Error::failed)?;
        let deadline = trip.deadline();

        let serve = || {
            let stream = wire.accept(deadline).map_err(cause)?;
            let mut wait = CpuWait::start();
            let done = run_server(testbed.server()?, &stream, server_pace, deadline)?;
            Ok::<_, Error>((done, wait.lap(), stream))
        };
        let (client, mut cpu_wait, server) = thread::scope(|scope| {
            let server = threads::spawn(scope, serve)?;
            let mut wait = CpuWait::start();
            let connect = || wire.connect(deadline);
            let client = run_client(connect, &testbed.client, client_pace, deadline);
            Ok::<_, Error>((client, wait.lap(), threads::join(server)))
        })?;
        let traffic = wire.finish();
        let times = client.and_then(|times| {
            let (done, server_wait, _stream) = server?;
            cpu_wait += server_wait;
            Ok(Times {
                server_done_ms: Some(millis(done)),
                ..times
            })
        });
        Ok(Exchange {
            times,
            cpu_wait,
            traffic,
        })
    }
}
