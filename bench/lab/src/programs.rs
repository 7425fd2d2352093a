//! Anyone's server and client, run across the link.

use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use kemlab_link::{Link, Route, Side};

use crate::experiment::Plan;
use crate::results::tolerance_ms;
use crate::run::capture::Capture;
use crate::{Error, Result};

/// How long a server may take to listen.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often packets go to the capture, and so about how much of it an interrupt can cost.
const CAPTURE_PERIOD: Duration = Duration::from_millis(10);

/// Two shell commands. Each finds the addresses in `KEMLAB_SERVER` and `KEMLAB_CLIENT`.
#[derive(Debug, Clone, Copy)]
pub struct Programs<'a> {
    /// The server. Its output goes to stderr.
    pub server: &'a str,
    /// The client, which has this process's input and output.
    pub client: &'a str,
    /// A file for the packets.
    pub pcap: Option<&'a Path>,
}

/// How the client ended.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Ended {
    /// Its exit status, as a shell reports it.
    pub status: u8,
    /// Reasons to doubt any times that it measured.
    pub warnings: Vec<String>,
}

pub(crate) fn open_link(plan: &Plan) -> Result<Link> {
    Link::open(plan.settings.syn_linear_timeouts)
        .map_err(|why| Error::Failed(format!("the link cannot run here: {why}")))
}

fn shell(route: &Route<'_>, line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command.env("KEMLAB_SERVER", route.address(Side::Server).to_string());
    command.env("KEMLAB_CLIENT", route.address(Side::Client).to_string());
    command
}

fn shell_status(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(1, |code| code as u8)
}

/// Moves the route's packets to `pcap` for as long as `work` takes.
fn capturing<T>(
    route: &Route<'_>,
    pcap: &mut Capture<'_>,
    start: SystemTime,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let (working, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let writer = crate::run::spawn(scope, move || {
            let mut written = Ok(());
            while ended.recv_timeout(CAPTURE_PERIOD) == Err(RecvTimeoutError::Timeout) {
                // Once the disk is full they are still taken, or they would fill the memory too.
                let packets = route.take_capture();
                written = written.and_then(|()| pcap.write(start, &packets));
            }
            written
        })?;
        let done = work();
        drop(working);
        let written = writer.join();
        written.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        done
    })
}

impl Programs<'_> {
    /// Runs them on the plan's one network until the client ends.
    pub fn run(&self, plan: &Plan) -> Result<Ended> {
        let conditions = plan.single()?.conditions;
        let link = open_link(plan)?;
        let mut pcap = self.pcap.map(Capture::create).transpose()?;
        let route = link
            .route(&conditions.network(), plan.settings.seed, pcap.is_some())
            .map_err(Error::failed)?;

        let mut command = shell(&route, self.server);
        // Some servers, such as OpenSSL's, stop at the end of their input; this pipe stays open.
        command.stdin(Stdio::piped()).stdout(io::stderr());
        let mut server = route.spawn(Side::Server, command).map_err(Error::failed)?;
        let deadline = Instant::now() + PATIENCE;
        while !route.server_is_listening().map_err(Error::failed)? {
            // A server that ends well may have left a daemon that is about to listen.
            if let Some(status) = server
                .child()
                .try_wait()
                .map_err(Error::failed)?
                .filter(|status| !status.success())
            {
                return Err(Error::Failed(format!(
                    "the server ended with status {} before it listened",
                    shell_status(status)
                )));
            }
            if Instant::now() > deadline {
                return Err(Error::Failed(format!(
                    "the server did not listen on any port within {} s",
                    PATIENCE.as_secs()
                )));
            }
            thread::sleep(Duration::from_millis(10));
        }

        let start = SystemTime::now();
        let mut client = route
            .spawn(Side::Client, shell(&route, self.client))
            .map_err(Error::failed)?;
        let mut wait = || client.child().wait().map_err(Error::failed);
        let status = shell_status(match &mut pcap {
            Some(pcap) => capturing(&route, pcap, start, wait)?,
            None => wait()?,
        });
        let traffic = route.finish();

        let mut warnings = Vec::new();
        let late_ms = traffic.lateness.as_secs_f64() * 1e3;
        if late_ms > tolerance_ms(conditions.rtt_ms).max(1.0) {
            warnings.push(format!(
                "the machine was busy: the relay held a packet up to {late_ms:.1} ms too long"
            ));
        }
        let stray = traffic.overflowed + link.kernel_drops().map_err(Error::failed)?;
        if stray > 0 {
            warnings.push(format!(
                "{stray} packets were dropped by a full queue and not by the loss pattern"
            ));
        }
        if status != 0 && traffic.packets == 0 {
            warnings.push("nothing crossed the link: the client must connect to $KEMLAB_SERVER, in single quotes".into());
        }
        if let Some(pcap) = &mut pcap {
            pcap.write(start, &traffic.capture)?;
        }
        Ok(Ended { status, warnings })
    }
}
