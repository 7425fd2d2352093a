//! kemlab's client, and anyone's server in a process of its own.

mod launch;
mod openssl;

use std::time::Duration;

use kemlab_link::{CpuWait, Link, Tcp};

use super::outside::Reach;
use super::stack::{Exchange, Serving, Stack, Trip};
use super::{Client, Keys, Outside, Unserved, Workshop};
use crate::experiment::{Conditions, Handshake, Resources, Server};
use crate::results::Profile;
use crate::{Error, Result};
use launch::{Launch, Running};

/// A handshake on a path with no delay needs no more, whatever `--timeout` allows a sample.
const PATIENCE: Duration = Duration::from_secs(20);

pub(crate) struct Program {
    launch: Launch,
    outside: Outside,
    is_serial: bool,
}

impl Running<'_> {
    fn reach<T>(&self, work: impl FnOnce(Reach<'_>) -> T) -> T {
        work(Reach {
            connect: &|deadline| self.route.connect(self.port, deadline),
            timeout: PATIENCE,
        })
    }
}

/// What a server's writer may have missed, by the failure that it causes.
fn hint(error: &Error, server: &Server, keys: &Keys) -> &'static str {
    match error.to_string() {
        _ if !matches!(server, Server::Command(..)) => "",
        why if why.starts_with("Connection refused") => {
            "; it must listen on $KEMLAB_SERVER or on every address"
        }
        why if why.contains("certificate is refused") && keys.server.identity.chain().len() > 1 => {
            "; it must send every certificate in $KEMLAB_CERT"
        }
        _ => "",
    }
}

impl Program {
    /// Starts the server once, to count its bytes or to learn that it lacks the handshake.
    pub(crate) fn probe(
        server: &Server,
        handshake: &Handshake,
        resources: &Resources,
        (workshop, link): (&mut Workshop<'_>, &Link),
    ) -> Result<Result<Self, Unserved>> {
        let stand_in = handshake
            .stand_ins
            .first()
            .map(|it| it.refusal(server.name()));
        if let Some(why) =
            stand_in.or_else(|| openssl::lacks(handshake).filter(|_| *server == Server::OpenSsl))
        {
            return Ok(Err(why.into()));
        }
        let keys = &workshop.keys(handshake, resources)?;
        let launch = match Launch::new(server, handshake, keys)? {
            Ok(launch) => launch,
            Err(why) => return Ok(Err(why.into())),
        };
        let running = match launch.start(link, Tcp::default())? {
            Ok(running) => running,
            Err(unserved) => return Ok(Err(unserved)),
        };
        let client = keys.https_client(handshake)?;
        let surveyed = running.reach(|reach| {
            let visit = reach.visit(client).map_err(|failed| failed.error)?;
            visit
                .check_length(handshake.response_bytes)
                .map_err(Error::Failed)?;
            reach.survey(visit)
        });
        drop(running);
        let mut outside = match surveyed {
            Ok(outside) => outside,
            Err(error) => return Ok(Err(format!("{error}{}", hint(&error, server, keys)).into())),
        };
        outside.profile.command_sha256 = server.command_sha256();
        // A slowdown multiplies the client's times, so every server must have the same: those of
        // the handshake in memory, where no cache is cold.
        let twin = Handshake {
            stack: Handshake::OWN_STACK.into(),
            path: None,
            response_bytes: Handshake::DEFAULT_RESPONSE,
            ..handshake.clone()
        };
        Ok(Ok(Self {
            launch,
            outside: outside.timed_as(workshop.own(&twin, resources)?.profile().client_cpu_ms),
            is_serial: *server == Server::OpenSsl,
        }))
    }
}

impl Stack for Program {
    fn profile(&self) -> &Profile {
        &self.outside.profile
    }

    fn burnt(&self) -> Duration {
        self.outside.work.burnt
    }

    fn durations(&self, conditions: &Conditions) -> Vec<Duration> {
        self.outside.work.durations(conditions)
    }

    fn is_process(&self) -> bool {
        true
    }

    fn obstacle(&self, conditions: &Conditions) -> Option<String> {
        let stack = &self.outside.client.handshake.stack;
        if conditions.server_slowdown != 1.0 {
            Some(format!(
                "--server-slowdown cannot slow {stack}, which is another program"
            ))
        } else {
            (self.is_serial && conditions.share > 1)
                .then(|| format!("{stack} serves one client at a time, so it cannot have --share"))
        }
    }

    fn serve<'a>(
        &'a self,
        link: &'a Link,
        conditions: &Conditions,
    ) -> Result<Box<dyn Serving + 'a>> {
        let outside = &self.outside;
        let start = || {
            let running = self.launch.start(link, conditions.network().tcp)?;
            let running = running.map_err(|it| Error::Failed(it.why))?;
            // Each process has its own key for tickets, and is slow on its first connection.
            let client = outside.client.fresh()?;
            running.reach(|reach| reach.count(&client))?;
            Ok(OnLink {
                outside,
                running,
                client,
            })
        };
        let named = |error: Error| error.about(&outside.client.handshake);
        Ok(Box::new(start().map_err(named)?))
    }
}

struct OnLink<'a> {
    outside: &'a Outside,
    running: Running<'a>,
    client: Client,
}

impl Serving for OnLink<'_> {
    fn exchange(&self, trip: &Trip<'_>) -> Result<Exchange> {
        let Running { route, port, .. } = &self.running;
        let logging =
            |path| (self.running).reach(|reach| reach.primed(self.client.logging_to(path)?));
        let logging = trip.key_log.map(logging).transpose()?;
        let (network, bottleneck) = (trip.conditions.network(), trip.bottleneck.clone());
        let wire = route.wire(*port, &network, trip.seed, bottleneck, trip.capture);
        let (wire, deadline) = (wire.map_err(Error::failed)?, trip.deadline());
        let (client, mut wait) = (logging.as_ref().unwrap_or(&self.client), CpuWait::start());
        let connect = || wire.connect(deadline);
        let times = self
            .outside
            .sample(client, trip.conditions, connect, deadline);
        Ok(Exchange {
            times,
            cpu_wait: wait.lap(),
            traffic: wire.finish(),
        })
    }
}
