//! One connection to the server, bounded in time and in bytes.

use std::fmt;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

use kemlab_tls::Alert;

use crate::endpoints::time_left;

/// Room for the longest Certificate message that the stack takes, and as much again.
const MOST_BYTES: usize = 2 * kemlab_tls::limits::MAX_CERTIFICATE_MESSAGE_LEN;
/// How long a server gets to close its end, so that the next connection does not overlap this one.
const LINGER: Duration = Duration::from_millis(500);

/// Why a connection gave no answer.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Fault {
    Silent,
    Closed,
    TooLong,
    /// With the first bytes that came.
    NotTls(Vec<u8>),
    Tls(kemlab_tls::Error),
}

impl Fault {
    /// Whether the server has said that it has nothing in common with the hello (RFC 8446, 4.1.1).
    pub(super) fn is_refusal(&self) -> bool {
        use kemlab_tls::Error::AlertReceived;
        matches!(
            self,
            Self::Tls(AlertReceived(
                Alert::HANDSHAKE_FAILURE | Alert::INSUFFICIENT_SECURITY
            ))
        )
    }

    /// Whether the server has refused TLS 1.3, or has answered with an older version.
    pub(super) fn is_old_version(&self) -> bool {
        let Self::Tls(error) = self else {
            return false;
        };
        *error == kemlab_tls::Error::AlertReceived(Alert::PROTOCOL_VERSION)
            || error.alert() == Some(Alert::PROTOCOL_VERSION)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => Self::Silent,
            io::ErrorKind::QuotaExceeded => Self::TooLong,
            _ => Self::Closed,
        }
    }
}

impl From<kemlab_tls::Error> for Fault {
    fn from(error: kemlab_tls::Error) -> Self {
        match error {
            kemlab_tls::Error::ClosedInHandshake => Self::Closed,
            error => Self::Tls(error),
        }
    }
}

/// A clause, to follow a colon.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silent => f.write_str("it does not answer in time"),
            Self::Closed => f.write_str("it closes the connection"),
            Self::TooLong => write!(f, "it sends more than {} MiB", MOST_BYTES >> 20),
            Self::NotTls(start) => write!(f, "its answer begins \"{}\"", start.escape_ascii()),
            Self::Tls(kemlab_tls::Error::AlertReceived(alert)) => {
                write!(f, "it sends the alert {alert}")
            }
            Self::Tls(error) => error.fmt(f),
        }
    }
}

pub(super) struct Wire {
    stream: TcpStream,
    pub(super) deadline: Instant,
    bytes_left: usize,
}

impl Wire {
    pub(super) fn new(stream: TcpStream, deadline: Instant) -> Self {
        Self {
            stream,
            deadline,
            bytes_left: MOST_BYTES,
        }
    }

    fn time_left(&self) -> io::Result<Option<Duration>> {
        time_left(self.deadline).map_err(|_| io::ErrorKind::TimedOut.into())
    }

    pub(super) fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.set_write_timeout(self.time_left()?)?;
        self.stream.write_all(bytes)
    }
}

/// Each read has only the time that is left, so a server gains none by dripping its bytes.
impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes_left == 0 {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        self.stream.set_read_timeout(self.time_left()?)?;
        let len = (&self.stream).take(self.bytes_left as u64).read(buffer)?;
        self.bytes_left -= len;
        Ok(len)
    }
}

/// Closing with bytes unread would reset the connection, for which OpenSSL forgets the session.
impl Drop for Wire {
    fn drop(&mut self) {
        self.deadline = self.deadline.min(Instant::now() + LINGER);
        // The answer is in, so a failure here changes nothing.
        let _ = self.stream.shutdown(Shutdown::Write);
        let _ = io::copy(self, &mut io::sink());
    }
}
