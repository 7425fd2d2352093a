//! Other programs at the ends of the link.

use std::process::{Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use kemlab_link::{Program, Route, Side};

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

/// Why a program does not serve a handshake.
#[derive(Debug)]
pub(crate) struct Unserved {
    pub(crate) why: String,
    /// Whether it was waited for in vain, as it would be for any other handshake.
    pub(crate) is_lasting: bool,
}

impl From<String> for Unserved {
    fn from(why: String) -> Self {
        Self {
            why,
            is_lasting: false,
        }
    }
}

/// Waits until `listens`, unless the server fails first. `port` says in words where it should.
pub(crate) fn await_listening(
    server: &mut Program<'_>,
    port: &str,
    mut listens: impl FnMut() -> Result<bool>,
) -> Result<Result<(), Unserved>> {
    let deadline = Instant::now() + PATIENCE;
    while !listens()? {
        // A server that ends well may have left a daemon that is about to listen.
        let ended = server.child().try_wait().map_err(Error::failed)?;
        if let Some(status) = ended.filter(|status| !status.success()) {
            let status = shell_status(status);
            let why = format!("the server ended with status {status} before it listened");
            return Ok(Err(why.into()));
        }
        if Instant::now() > deadline {
            let within = format!("on {port} within {} s", PATIENCE.as_secs());
            return Ok(Err(Unserved {
                why: match ended {
                    Some(_) => format!("the command ended, and nothing listened {within}"),
                    None => format!("the server did not listen {within}"),
                },
                is_lasting: true,
            }));
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok(Ok(()))
}
