//! Anyone's server and client, run across the link.

use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};
use std::{io, thread};

use kemlab_link::{Route, Side};

use crate::endpoints::{await_listening, shell, shell_status};
use crate::engines::open_link;
use crate::experiment::Plan;
use crate::results::{WHEN_IDLE, stray_drop_warning, tolerance_ms};
use crate::run::Capture;
use crate::{Error, Result, threads};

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

/// Moves the route's packets to `pcap` for as long as `work` takes.
fn capturing<T>(
    route: &Route<'_>,
    pcap: &mut Capture<'_>,
    start: SystemTime,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let (working, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let writer = threads::spawn(scope, move || {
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
        threads::join(writer)?;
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
        let listens = || route.server_is_listening().map_err(Error::failed);
        await_listening(&mut server, "any port", listens)?.map_err(|it| Error::Failed(it.why))?;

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
                "the machine was busy, so packets were delivered up to {late_ms:.1} ms late; {WHEN_IDLE}"
            ));
        }
        let stray = traffic.overflowed + link.kernel_drops().map_err(Error::failed)?;
        warnings.extend(stray_drop_warning(stray));
        if status != 0 && traffic.packets == 0 {
            warnings.push("nothing crossed the link; have the client connect to $KEMLAB_SERVER, and put its command in single quotes so that your shell leaves that name alone".into());
        }
        if let Some(pcap) = &mut pcap {
            pcap.write(start, &traffic.capture)?;
        }
        Ok(Ended { status, warnings })
    }
}
