//! Other programs at the ends of the link.

use std::process::{Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use kemlab_link::{Program, Route, Side};

use super::Able;
use crate::{Error, Result};

/// How long a server may take to listen.
const PATIENCE: Duration = Duration::from_secs(30);

/// A shell command that finds the route's addresses in `KEMLAB_SERVER` and `KEMLAB_CLIENT`.
pub(crate) fn shell(route: &Route<'_>, line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command.env("KEMLAB_SERVER", route.address(Side::Server).to_string());
    command.env("KEMLAB_CLIENT", route.address(Side::Client).to_string());
    command
}

pub(crate) fn shell_status(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(1, |code| code as u8)
}

/// Waits until `listens`, unless the server fails first. `port` says in words where it should.
pub(crate) fn await_listening(
    server: &mut Program<'_>,
    port: &str,
    mut listens: impl FnMut() -> Result<bool>,
) -> Result<Able<()>> {
    let deadline = Instant::now() + PATIENCE;
    while !listens()? {
        // A server that ends well may have left a daemon that is about to listen.
        let ended = server.child().try_wait().map_err(Error::failed)?;
        if let Some(status) = ended.filter(|status| !status.success()) {
            let status = shell_status(status);
            return Ok(Err(format!(
                "the server ended with status {status} before it listened"
            )));
        }
        if Instant::now() > deadline {
            return Err(Error::Failed(format!(
                "the server did not listen on {port} within {} s",
                PATIENCE.as_secs()
            )));
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok(Ok(()))
}
