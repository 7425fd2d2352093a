//! kemlab's own client and server over QUIC.

use std::thread;
use std::time::Duration;

use kemlab_link::model::Model;
use kemlab_link::{CpuWait, Link, Packet, Side};

use super::own::{Modelled, Own, Recordings};
use super::quic_recording::QuicRecording;
use super::socket::cause;
use super::stack::{Exchange, Serving, Stack, Trip};
use super::testbed::Testbed;
use super::transcript::Transcript;
use crate::experiment::{Conditions, Resources};
use crate::quic::{End, Site, Terms};
use crate::results::{Outcome, Profile, Times, millis};
use crate::{Error, Result, threads};

pub(super) struct OverQuic {
    testbed: Testbed,
    recordings: Recordings<QuicRecording>,
    profile: Profile,
}

/// The timers of two ends that have stopped.
fn times([client, server]: &[End; 2]) -> Result<Times> {
    if let Some(why) = client.failure.as_ref().or(server.failure.as_ref()) {
        return Err(Error::failed(why));
    }
    let reached = |time: Option<Duration>| time.map(millis).ok_or(Error::failed(Outcome::TIMEOUT));
    // A Retry packet comes before the server has read a hello.
    let hello = server
        .flights
        .iter()
        .map(|it| it.arrived)
        .find(|it| !it.is_zero());
    Ok(Times {
        connected_ms: 0.0,
        client_sent_ms: reached(client.written)?,
        client_done_ms: reached(client.finished)?,
        client_received_ms: reached(client.read.max(client.finished))?,
        server_done_ms: Some(reached(
            server.finished.zip(hello).map(|(done, hello)| done - hello),
        )?),
    })
}

fn modelled(outcome: Option<(Result<Times>, Vec<Packet>)>) -> Modelled {
    outcome.unwrap_or((Err(Error::failed(Outcome::TIMEOUT)), Vec::new()))
}

impl OverQuic {
    pub(super) fn new(testbed: Testbed, resources: &Resources) -> Result<Self> {
        // The first handshake also expands keys and warms the caches, so it is not timed.
        let transcript = Transcript::default();
        let observed = QuicRecording::take(&testbed.observed(&transcript)?)?;
        let recordings =
            Recordings::take(resources, || QuicRecording::take(&testbed), |it| it.cpu)?;
        let mut profile = transcript.profile(
            &testbed.client,
            observed.sent,
            observed.flights,
            recordings.cpu_ms,
        )?;
        profile.stated_cpu_ms = observed.stated.map(|time| time.as_secs_f64() * 1e3);
        Ok(Self {
            testbed,
            recordings,
            profile,
        })
    }

    fn playing(&self, recording: &QuicRecording, conditions: &Conditions, seed: u64) -> [End; 2] {
        let terms = Terms::new(&self.testbed.client.handshake, conditions);
        let costs = recording.slowed(conditions.slowdowns());
        Site::playing(terms, recording.script.clone()).ends(&costs, seed)
    }
}

impl Own for OverQuic {
    fn time_once(&self) -> Result<[Duration; 2]> {
        Ok(QuicRecording::take(&self.testbed)?.cpu)
    }

    fn alone(&self, model: &Model, conditions: &Conditions, index: u32, seed: u64) -> Modelled {
        let ends = self.playing(self.recordings.of_sample(index), conditions, seed);
        modelled((model.run_hosts(ends, seed)).map(|(ends, packets)| (times(&ends), packets)))
    }

    fn shared(
        &self,
        model: &Model,
        conditions: &Conditions,
        seed: u64,
        count: usize,
    ) -> Vec<Modelled> {
        let make = |seed| self.playing(self.recordings.typical(), conditions, seed);
        let conclude = |ends| (times(&ends), Vec::new());
        let outcomes =
            model.run_hosts_shared(seed, conditions.share as usize, count, make, conclude);
        Vec::from_iter(outcomes.into_iter().map(modelled))
    }
}

impl Stack for OverQuic {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn burnt(&self) -> Duration {
        self.recordings.typical().burnt
    }

    fn durations(&self, conditions: &Conditions) -> Vec<Duration> {
        let outcomes = self.shared(
            &conditions.model(),
            conditions,
            0,
            conditions.share as usize,
        );
        let times = outcomes.into_iter().filter_map(|it| it.0.ok());
        Vec::from_iter(times.map(|it| Duration::from_secs_f32(it.client_received_ms / 1e3)))
    }

    fn is_process(&self) -> bool {
        false
    }

    fn serve<'a>(&'a self, link: &'a Link, _: &Conditions) -> Result<Box<dyn Serving + 'a>> {
        Ok(Box::new(OnLink { own: self, link }))
    }
}

struct OnLink<'a> {
    own: &'a OverQuic,
    link: &'a Link,
}

impl Serving for OnLink<'_> {
    fn exchange(&self, trip: &Trip<'_>) -> Result<Exchange> {
        let logging = self.own.testbed.logging_to(trip.key_log)?;
        let testbed = logging.as_ref().unwrap_or(&self.own.testbed);
        let handshake = &testbed.client.handshake;
        // Real algorithms at this machine's speed take their own time.
        let is_real = |factor: f64| factor == 1.0 && handshake.stand_ins.is_empty();
        let factors = (trip.conditions.slowdowns()).map(|it| if is_real(it) { 0.0 } else { it });
        let costs = self.own.recordings.of_sample(trip.index).slowed(factors);
        let site = testbed.over_quic(Terms::new(handshake, trip.conditions))?;
        let mut ends = site.ends(&costs, trip.seed);

        let network = trip.conditions.network();
        let wire = (self.link)
            .datagram_wire(&network, trip.seed, trip.bottleneck.clone(), trip.capture)
            .map_err(Error::failed)?;
        let deadline = trip.deadline();
        let run = |side, end| {
            let mut wait = CpuWait::start();
            (wire.run(side, end, deadline).map_err(cause), wait.lap())
        };
        let [client, server] = &mut ends;
        let (client, server) = thread::scope(|scope| {
            let server = threads::spawn(scope, || run(Side::Server, server))?;
            Ok::<_, Error>((run(Side::Client, client), threads::join(server)))
        })?;
        let checked =
            |times| (testbed.client.check_outcome(ends[0].info().as_ref(), None)).map(|_| times);
        Ok(Exchange {
            times: client.0.and_then(|()| times(&ends)).and_then(checked),
            cpu_wait: client.1 + server.1,
            traffic: wire.finish(),
        })
    }
}
