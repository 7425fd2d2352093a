//! kemlab's own client and server over TCP.

use std::thread;
use std::time::Duration;

use kemlab_link::model::{self, Model};
use kemlab_link::{CpuWait, Link, Side};

use super::own::{Modelled, Own, Recordings};
use super::pace::Pace;
use super::recording::Recording;
use super::socket::{cause, run_client, run_server};
use super::stack::{Exchange, Serving, Stack, Trip};
use super::testbed::Testbed;
use super::transcript::Transcript;
use crate::experiment::{Conditions, Resources};
use crate::results::{Outcome, Profile, Times, millis};
use crate::{Error, Result, threads};

pub(super) struct OverTcp {
    testbed: Testbed,
    recordings: Recordings<Recording>,
    profile: Profile,
}

impl OverTcp {
    pub(super) fn new(testbed: Testbed, resources: &Resources) -> Result<Self> {
        // The first handshake also expands keys and warms the caches, so it is not timed.
        let transcript = Transcript::default();
        let observed = Recording::take(&testbed.observed(&transcript)?)?;
        let recordings = Recordings::take(resources, || Recording::take(&testbed), |it| it.cpu)?;
        let flights = observed.work.flights();
        let mut profile =
            transcript.profile(&testbed.client, observed.sent, flights, recordings.cpu_ms)?;
        profile.stated_cpu_ms = observed.stated.map(|time| time.as_secs_f64() * 1e3);
        Ok(Self {
            testbed,
            recordings,
            profile,
        })
    }
}

fn modelled(recording: &Recording, outcome: Option<model::Outcome>) -> Modelled {
    match outcome {
        Some(outcome) => (Ok(recording.times(&outcome)), outcome.capture),
        None => (Err(Error::failed(Outcome::TIMEOUT)), Vec::new()),
    }
}

impl Own for OverTcp {
    fn time_once(&self) -> Result<[Duration; 2]> {
        Ok(Recording::take(&self.testbed)?.cpu)
    }

    fn alone(&self, model: &Model, conditions: &Conditions, index: u32, seed: u64) -> Modelled {
        let recording = self
            .recordings
            .of_sample(index)
            .slowed(conditions.slowdowns());
        modelled(&recording, model.run(&recording.work.script, seed))
    }

    fn shared(
        &self,
        model: &Model,
        conditions: &Conditions,
        seed: u64,
        count: usize,
    ) -> Vec<Modelled> {
        let typical = self.recordings.typical().slowed(conditions.slowdowns());
        let outcomes =
            model.run_shared(&typical.work.script, seed, conditions.share as usize, count);
        Vec::from_iter(outcomes.into_iter().map(|it| modelled(&typical, it)))
    }
}

impl Stack for OverTcp {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn burnt(&self) -> Duration {
        self.recordings.typical().work.burnt
    }

    fn durations(&self, conditions: &Conditions) -> Vec<Duration> {
        self.recordings.typical().work.durations(conditions)
    }

    fn is_process(&self) -> bool {
        false
    }

    fn serve<'a>(&'a self, link: &'a Link, _: &Conditions) -> Result<Box<dyn Serving + 'a>> {
        Ok(Box::new(OnLink { own: self, link }))
    }
}

struct OnLink<'a> {
    own: &'a OverTcp,
    link: &'a Link,
}

impl Serving for OnLink<'_> {
    fn exchange(&self, trip: &Trip<'_>) -> Result<Exchange> {
        let logging = self.own.testbed.logging_to(trip.key_log)?;
        let testbed = logging.as_ref().unwrap_or(&self.own.testbed);
        let work = &self.own.recordings.of_sample(trip.index).work;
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
