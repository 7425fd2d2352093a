//! A server's files, and starting it at the far end of the link.

use std::fs::{self, File};
use std::io::{self, Read};
use std::process::Stdio;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::time::{Duration, Instant};

use kemlab_link::{Link, Network, Route, Side, Tcp};
use kemlab_pki::Output;
use tempfile::TempDir;

use super::openssl;
use crate::endpoints::{Able, Keys, Unserved, await_listening, shell};
use crate::experiment::{Handshake, Server};
use crate::{Error, Result};

/// Servers may listen on every address, so each has a port of its own, below those of the link.
const PORTS: std::ops::Range<u16> = 2000..10_000;
/// How long a server that listens on another port may take to listen on ours too.
const OTHER_PORT_TIME: Duration = Duration::from_secs(3);
const MOST_QUOTED: usize = 240;

/// What a server is started from. Its files go when this does.
pub(super) struct Launch {
    dir: TempDir,
    command: String,
    /// The variables that name its files.
    files: Vec<(&'static str, std::path::PathBuf)>,
}

/// A server that listens. It is stopped when this is dropped.
pub(super) struct Running<'a> {
    /// A path with no delay and no loss. It carries what is no sample, such as the end of a
    /// connection, which would otherwise keep the server from the next.
    pub(super) route: Route<'a>,
    pub(super) port: u16,
    _process: kemlab_link::Program<'a>,
}

impl Launch {
    pub(super) fn new(server: &Server, handshake: &Handshake, keys: &Keys) -> Result<Able<Self>> {
        let dir = tempfile::tempdir()
            .map_err(|error| Error::Failed(format!("cannot make a temporary folder: {error}")))?;
        let files = keys.save(dir.path()).map_err(Error::failed)?;
        let mut named = vec![("KEMLAB_CERT", files.chain), ("KEMLAB_KEY", files.key)];
        named.extend(files.client_root.map(|path| ("KEMLAB_TRUST", path)));
        let command = match server {
            Server::Command(_, command) => command.clone(),
            _ => {
                let issuers = &keys.server.identity.chain()[1..];
                let output = Output::new(dir.path(), false);
                output
                    .certificates("issuers.pem", issuers)
                    .map_err(Error::failed)?;
                match openssl::write_pages(dir.path(), handshake) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        return Ok(Err("there is no openssl on PATH".into()));
                    }
                    written => written.map_err(Error::at(dir.path()))?,
                }
                openssl::command(handshake, !issuers.is_empty())
            }
        };
        Ok(Ok(Self {
            dir,
            command,
            files: named,
        }))
    }

    /// The start of what a server has printed, which is where most say what is wrong.
    fn quote(&self, log: &std::path::Path) -> String {
        let mut start = Vec::new();
        let _ = File::open(log).and_then(|file| file.take(4096).read_to_end(&mut start));
        let text =
            String::from_utf8_lossy(&start).replace(&format!("{}/", self.dir.path().display()), "");
        let lines = text.lines().map(str::trim).filter(|it| !it.is_empty());
        // OpenSSL's programs follow their own words with the library's codes.
        let lines = Vec::from_iter(lines.take(2).filter(|it| !it.contains(":error:")));
        lines.join("; ").chars().take(MOST_QUOTED).collect()
    }

    pub(super) fn start<'a>(
        &self,
        link: &'a Link,
        tcp: Tcp,
    ) -> Result<Result<Running<'a>, Unserved>> {
        static STARTED: AtomicU16 = AtomicU16::new(0);
        let port = PORTS.start + STARTED.fetch_add(1, Relaxed) % PORTS.len() as u16;
        let mut direct = Network::new(Duration::ZERO, 1e6);
        direct.tcp = tcp;
        let route = link.route(&direct, 0, false).map_err(Error::failed)?;

        let log_path = self.dir.path().join(format!("{port}.log"));
        let log = || {
            fs::OpenOptions::new()
                .create(true)
                .append(true)
                .open(&log_path)
                .map_err(Error::at(&log_path))
        };
        let mut command = shell(&route, &self.command);
        command
            .env("KEMLAB_PORT", port.to_string())
            .envs(self.files.iter().cloned())
            .env_remove("SSLKEYLOGFILE")
            // Some servers stop at the end of their input; this pipe stays open.
            .stdin(Stdio::piped())
            .stdout(log()?)
            .stderr(log()?);
        let ports = || route.server_ports().map_err(Error::failed);
        let (others, mut stray) = (ports()?, None);
        let mut process = route.spawn(Side::Server, command).map_err(Error::failed)?;
        let mut wrong_port = None;
        let listens = || {
            let ports = ports()?;
            if ports.contains(&port) {
                return Ok(true);
            }
            let new = ports.iter().find(|it| !others.contains(it));
            stray = stray.or(new.map(|&other| (other, Instant::now())));
            wrong_port = stray.filter(|(_, since)| since.elapsed() > OTHER_PORT_TIME);
            Ok(wrong_port.is_some())
        };
        if let Err(mut unserved) = await_listening(&mut process, "$KEMLAB_PORT", listens)? {
            let said = self.quote(&log_path);
            if !said.is_empty() {
                unserved.why += &format!(": {said}");
            }
            return Ok(Err(unserved));
        }
        if let Some((other, _)) = wrong_port {
            return Ok(Err(Unserved {
                why: format!(
                    "the server listens on port {other}; have it use $KEMLAB_PORT, in single quotes"
                ),
                is_lasting: true,
            }));
        }
        Ok(Ok(Running {
            route,
            port,
            _process: process,
        }))
    }
}
