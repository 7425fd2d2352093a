//! `kemlab server` in a process of its own, and what it uses of the machine.

use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use kemlab_link::{Program, Route, Side};
use kemlab_pki::Output;

use crate::handshake::Keys;
use crate::host::proc_field;
use crate::{Error, Result};

/// Linux reports CPU time in hundredths of a second, whatever its own tick.
const USER_HZ: f64 = 100.0;

enum Process<'a> {
    Here(Child),
    AcrossTheLink(Program<'a>),
}

impl Process<'_> {
    fn child(&mut self) -> &mut Child {
        match self {
            Self::Here(child) => child,
            Self::AcrossTheLink(program) => program.child(),
        }
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if let Self::Here(child) = self {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// It is stopped when this is dropped.
pub(super) struct Server<'a> {
    pub(super) address: SocketAddr,
    pid: u32,
    _process: Process<'a>,
}

fn command(
    program: &Path,
    dir: &Path,
    keys: &Keys,
    kex: &str,
    ip: Ipv4Addr,
) -> Result<Command, kemlab_pki::Error> {
    let files = Output::new(dir, false);
    let mut command = Command::new(program);
    command.args(["server", "--listen", &format!("{ip}:0"), "--kex", kex]);
    command
        .arg("--cert")
        .arg(files.certificates("chain.pem", keys.server.identity.chain())?);
    command
        .arg("--key")
        .arg(files.key("key.pem", keys.server.identity.key())?);
    if let Some(client) = &keys.client {
        command
            .arg("--trust")
            .arg(files.certificates("clients.pem", std::slice::from_ref(&client.anchor))?);
        // As the server of `bench` does. Its CertificateRequest lists these, so they count in the bytes.
        let issuers: Vec<_> = client.issuers.iter().map(ToString::to_string).collect();
        command.args(["--accept-leaf", &client.identity.algorithm().to_string()]);
        command.args(["--accept-ca", &issuers.join(",")]);
    }
    command
        .env_remove("SSLKEYLOGFILE")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Ok(command)
}

impl<'a> Server<'a> {
    /// Starts the server at the far end of `route`, or on loopback, and waits until it listens.
    pub(super) fn start(
        program: &Path,
        keys: &Keys,
        kex: &str,
        route: Option<&Route<'a>>,
    ) -> Result<Self> {
        let dir = tempfile::tempdir()
            .map_err(|error| Error::Failed(format!("cannot make a temporary folder: {error}")))?;
        let ip = route.map_or(Ipv4Addr::LOCALHOST, |route| route.address(Side::Server));
        let mut command = command(program, dir.path(), keys, kex, ip).map_err(Error::failed)?;
        let spawned = match route {
            Some(route) => route
                .spawn(Side::Server, command)
                .map(Process::AcrossTheLink),
            None => kemlab_link::end_with_this_thread(&mut command)
                .spawn()
                .map(Process::Here),
        };
        let mut process = spawned.map_err(Error::at(program))?;

        let child = process.child();
        let (stdout, mut stderr) = child
            .stdout
            .take()
            .zip(child.stderr.take())
            .expect("both are piped");
        let mut lines = BufReader::new(stdout).lines().map_while(io::Result::ok);
        let bound = |line: String| {
            let port = line
                .split_once(&format!("{ip}:"))?
                .1
                .split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse::<u16>()
                .ok()?;
            Some(SocketAddr::from((ip, port)))
        };
        let Some(address) = lines.find_map(bound) else {
            return Err(Error::Failed(format!(
                "the server did not start: {}",
                io::read_to_string(stderr).unwrap_or_default().trim()
            )));
        };
        // The clients count the failures; the server's own account must not fill a pipe and stall it.
        thread::spawn(move || io::copy(&mut stderr, &mut io::sink()));
        thread::spawn(move || lines.count());
        Ok(Self {
            address,
            pid: child.id(),
            _process: process,
        })
    }

    /// Its user and system time so far, where the system tells.
    pub(super) fn cpu_seconds(&self) -> Option<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid)).ok()?;
        // These are the 14th and 15th fields; the second is a name in brackets.
        let ticks = stat
            .rsplit_once(") ")?
            .1
            .split(' ')
            .skip(11)
            .take(2)
            .map(|field| field.parse::<f64>().ok());
        Some(ticks.sum::<Option<f64>>()? / USER_HZ)
    }

    /// `VmRSS` or its peak `VmHWM`, in megabytes, where the system tells.
    pub(super) fn memory_mb(&self, field: &str) -> Option<f64> {
        let kibibytes: f64 = proc_field(&format!("/proc/{}/status", self.pid), field)?
            .strip_suffix(" kB")?
            .parse()
            .ok()?;
        Some((kibibytes * 1024.0 / 1e5).round() / 10.0)
    }
}
