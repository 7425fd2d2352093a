//! HTTPS under concurrent clients, each of which makes a new connection for every request.

mod server;

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{io, thread};

use kemlab_link::{Headroom, Route};
use serde::Serialize;

use crate::endpoints::{Client, Counted, Pace, Workshop, cause, connect, run_client};
use crate::engines::open_link;
use crate::experiment::{Cell, Conditions, Plan, Use};
use crate::observer::Observer;
use crate::results::{Times, tolerance_ms};
use crate::stats::{Distribution, Summary, round};
use crate::table::{Table, figure, p95_interval};
use crate::threads::{self, with_large_stack};
use crate::{Error, Event, Remote, Result};
use server::Server;

/// The clients start over this time at most, and not all in one instant.
const RAMP: Duration = Duration::from_secs(1);
/// Keeps a client from spinning against a server that refuses it.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);
/// How many times the server's memory is read during a run.
const READINGS: u32 = 10;

/// Where the server is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Target {
    /// Started from this `kemlab` program, on loopback.
    Loopback(PathBuf),
    /// Started from this `kemlab` program, across the link.
    Link(PathBuf),
    /// Already running, on another host.
    Remote(Box<Remote>),
}

/// One run of one number of clients.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LoadResult {
    /// The handshake and the network.
    #[serde(flatten)]
    pub cell: Cell,
    /// `loopback`, `link` or `remote`.
    pub engine: &'static str,
    /// How many clients there were.
    pub clients: u16,
    /// From the first request's start to the last one's end.
    pub seconds: f64,
    /// The requests that succeeded.
    pub requests: usize,
    /// Those, per second.
    pub handshakes_per_second: f64,
    /// The requests that failed.
    pub failures: usize,
    /// Those, by cause.
    pub causes: BTreeMap<String, usize>,
    /// The client's bytes in one handshake before the run, unless that failed.
    pub bytes_to_server: Option<usize>,
    /// The server's.
    pub bytes_to_client: Option<usize>,
    /// From `connect` until the client has verified the server's Finished.
    pub client_done_ms: Summary,
    /// From `connect` until the client has the whole body.
    pub client_received_ms: Summary,
    /// The server's CPU time. Like its memory, this is known only of a server started here, on Linux.
    pub server_cpu_s: Option<f64>,
    /// The server's peak resident memory.
    pub server_peak_mb: Option<f64>,
    /// Its resident memory after each tenth of the run.
    pub server_memory_mb: Vec<f64>,
    /// On the link, the longest that the relay held a packet beyond its due time.
    pub relay_late_ms: Option<f64>,
}

fn megabytes(bytes: u64) -> f64 {
    (bytes as f64 / 1e5).round() / 10.0
}

/// What every run of one cell has in common.
struct Setup<'a> {
    cell: Cell,
    engine: &'static str,
    client: Client,
    address: SocketAddr,
    route: Option<&'a Route<'a>>,
    server: Option<Server<'a>>,
    timeout: Duration,
}

impl Setup<'_> {
    fn connect(&self, deadline: Instant) -> io::Result<TcpStream> {
        match self.route {
            Some(route) => route.connect(self.address.port(), deadline),
            None => connect(self.address, deadline),
        }
    }

    /// The bytes that the client and the server send in a handshake.
    fn bytes(&self) -> Result<(usize, usize)> {
        let stream = self.connect(Instant::now() + self.timeout).map_err(cause)?;
        let counted = Counted::take(&self.client.brief()?, stream, self.timeout)?;
        Ok((counted.sent[0].bytes, counted.sent[1].bytes))
    }

    fn one_client(&self, begin: Instant, end: Instant) -> Vec<Result<Times>> {
        thread::sleep(begin.saturating_duration_since(Instant::now()));
        let mut outcomes = Vec::new();
        while Instant::now() < end {
            let deadline = Instant::now() + self.timeout;
            let outcome = run_client(
                || self.connect(deadline),
                &self.client,
                Pace::default(),
                deadline,
            );
            outcomes.push(outcome.inspect_err(|_| thread::sleep(PAUSE_AFTER_FAILURE)));
        }
        outcomes
    }

    fn run(self, clients: u16, duration: Duration, observer: &Observer<'_>) -> Result<LoadResult> {
        // If this fails, so will the clients, and they count the causes.
        let (bytes_to_server, bytes_to_client) = with_large_stack(|| self.bytes()).ok().unzip();
        let (start, server, setup) = (Instant::now(), self.server.as_ref(), &self);
        let usage = || server.and_then(Server::usage);
        let (before, mut server_memory_mb) = (usage(), Vec::new());
        let outcomes = thread::scope(|scope| {
            let begin =
                |number: u16| start + RAMP.min(duration / 10) * number.into() / clients.into();
            let running = (0..clients).map(begin).map(|begin| {
                threads::spawn(scope, move || setup.one_client(begin, start + duration))
            });
            let running = running.collect::<Result<Vec<_>>>()?;
            for reading in 1..=READINGS {
                thread::sleep((duration * reading / READINGS).saturating_sub(start.elapsed()));
                server_memory_mb.extend(usage().map(|now| megabytes(now.resident_bytes)));
                observer.tell(Event::Step);
            }
            Ok::<Vec<_>, Error>(running.into_iter().flat_map(threads::join).collect())
        })?;
        let (seconds, after) = (start.elapsed().as_secs_f64(), usage());

        let mut causes = BTreeMap::new();
        for error in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
            *causes.entry(error.to_string()).or_default() += 1;
        }
        let latency = |timer: fn(&Times) -> f32| {
            let times = outcomes.iter().map(|outcome| {
                outcome
                    .as_ref()
                    .map_or(f64::INFINITY, |times| timer(times).into())
            });
            times
                .collect::<Distribution>()
                .summary(self.timeout.as_secs_f64() * 1e3)
        };
        let failures = causes.values().sum::<usize>();
        let requests = outcomes.len() - failures;
        Ok(LoadResult {
            cell: self.cell.clone(),
            engine: self.engine,
            clients,
            seconds: round(seconds),
            requests,
            handshakes_per_second: round(requests as f64 / seconds),
            failures,
            causes,
            bytes_to_server,
            bytes_to_client,
            client_done_ms: latency(|times| times.client_done_ms),
            client_received_ms: latency(|times| times.client_received_ms),
            server_cpu_s: after
                .zip(before)
                .map(|(a, b)| round(a.cpu_seconds - b.cpu_seconds)),
            server_peak_mb: after.map(|after| megabytes(after.peak_resident_bytes)),
            server_memory_mb,
            relay_late_ms: None,
        })
    }
}

pub(crate) fn run(
    workshop: &mut Workshop<'_>,
    plan: &Plan,
    target: &Target,
    clients: &[u16],
    duration: Duration,
) -> Result<Vec<LoadResult>> {
    plan.check_for(Use::Load, "a load test")?;
    if let Some(stand_in) = plan
        .cells
        .iter()
        .find_map(|it| it.0.handshake.stand_ins.first())
    {
        return Err(Error::Usage(
            stand_in.refusal("a load test, which runs `kemlab server`"),
        ));
    }
    kemlab_link::raise_descriptor_limit();
    let most = clients.iter().copied().max().unwrap_or(0);
    if let Some(files) = Headroom::claim().files.filter(|&it| it < most.into()) {
        return Err(Error::Usage(format!(
            "the limit on open files (`ulimit -n`) has room for {files} clients, and not {most}"
        )));
    }
    let link = matches!(target, Target::Link(_)).then(|| open_link(plan));
    let (link, observer) = (link.transpose()?, workshop.observer.clone());
    let steps = (plan.cells.len() * clients.len()) as u64 * u64::from(READINGS);
    observer.tell(Event::Stage("load", steps));
    let mut results = Vec::new();
    for (cell, _) in &plan.cells {
        for &clients in clients {
            observer.tell(Event::Working(&format!(
                "{clients} clients of {}",
                cell.handshake
            )));
            let route = link
                .as_ref()
                .map(|link| link.route(&cell.conditions.network(), plan.settings.seed, false));
            let route = route.transpose().map_err(Error::failed)?;
            let result = set_up(workshop, plan, cell, target, route.as_ref())?
                .run(clients, duration, &observer)?;
            let relay_late_ms =
                route.map(|route| round(route.finish().lateness.as_secs_f64() * 1e3));
            results.push(LoadResult {
                relay_late_ms,
                ..result
            });
        }
    }
    Ok(results)
}

fn set_up<'a>(
    workshop: &mut Workshop<'_>,
    plan: &Plan,
    cell: &Cell,
    target: &Target,
    route: Option<&'a Route<'a>>,
) -> Result<Setup<'a>> {
    let (timeout, handshake) = (plan.settings.timeout(), &cell.handshake);
    let program = match target {
        Target::Loopback(program) | Target::Link(program) => program,
        Target::Remote(remote) => {
            let probed = remote.probe(cell, plan, &workshop.observer)?;
            let probed = probed.map_err(Error::Failed)?;
            return Ok(Setup {
                cell: probed.cell,
                engine: "remote",
                client: probed.outside.client,
                address: probed.address,
                route,
                server: None,
                timeout,
            });
        }
    };
    let keys = workshop.keys(handshake, &plan.resources)?;
    let server = Server::start(program, &keys, handshake, route)?;
    let (engine, conditions) = match route {
        Some(_) => ("link", cell.conditions),
        None => ("loopback", Conditions::unknown()),
    };
    let mut handshake = handshake.clone();
    handshake.leave_length_to_server();
    Ok(Setup {
        client: keys.https_client(&handshake)?,
        cell: Cell {
            handshake,
            conditions,
            ..cell.clone()
        },
        engine,
        address: server.address,
        route,
        server: Some(server),
        timeout,
    })
}

impl LoadResult {
    /// A warning if in any of these runs the relay did not keep up.
    pub fn warning(results: &[Self]) -> Option<String> {
        let late = |result: &Self| {
            result
                .relay_late_ms
                .filter(|&late| late > tolerance_ms(result.cell.conditions.rtt_ms).max(1.0))
        };
        let worst = results.iter().filter_map(late).reduce(f64::max)?;
        Some(format!(
            "the emulated network shares the CPUs with the load, so packets were delivered up to {worst:.1} ms late; use fewer --clients, or a machine with more cores"
        ))
    }

    /// A row for each run.
    pub fn table(results: &[Self]) -> Table {
        let headings = [
            "handshake",
            "network",
            ">clients",
            ">requests",
            ">per\nsecond",
            ">median\nms",
            ">p95\nms",
            ">its 95 %\ninterval",
            ">p99\nms",
            ">server\nCPU, s",
            ">server\npeak, MB",
            ">failed",
            "causes",
        ];
        let mut table = Table::new("", &headings);
        for result in results {
            let (latency, known) = (result.client_received_ms, |value: Option<f64>| {
                value.unwrap_or(f64::NAN)
            });
            let network = if result.engine == "link" {
                result.cell.conditions.to_string()
            } else {
                String::new()
            };
            let figures = [result.handshakes_per_second, latency.median, latency.p95];
            let more_figures = [
                latency.p99,
                known(result.server_cpu_s),
                known(result.server_peak_mb),
            ];
            let causes: Vec<_> = result
                .causes
                .iter()
                .map(|(cause, count)| format!("{cause} ({count})"))
                .collect();
            table.push(
                [
                    result.cell.handshake.to_string(),
                    network,
                    result.clients.to_string(),
                    result.requests.to_string(),
                ]
                .into_iter()
                .chain(figures.map(figure))
                .chain([p95_interval(&latency)])
                .chain(more_figures.map(figure))
                .chain([result.failures.to_string(), causes.join("; ")]),
            );
        }
        table.trimmed()
    }
}
