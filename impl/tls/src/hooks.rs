//! Ways to look into connections: their secrets and their messages.

use std::{
    env,
    fmt::Write as _,
    fs::{File, OpenOptions},
    io::{self, Write as _},
    path::Path,
    time::SystemTime,
};

use zeroize::Zeroizing;

use crate::{MessageType, Side};

/// Gives the time against which certificates and tickets are checked.
pub(crate) type Clock = dyn Fn() -> SystemTime + Send + Sync;

/// Receives the secrets of connections. Whoever has them can read those connections.
pub trait KeyLog: Send + Sync {
    /// A traffic or exporter secret, with its label from the `SSLKEYLOGFILE` format. KEMTLS adds
    /// `CLIENT_AUTHENTICATED_HANDSHAKE_TRAFFIC_SECRET`, `SERVER_AUTHENTICATED_HANDSHAKE_TRAFFIC_SECRET`
    /// and `CLIENT_EARLY_HANDSHAKE_TRAFFIC_SECRET`.
    fn secret(&self, label: &str, client_random: &[u8; 32], secret: &[u8]);

    /// An input of the key schedule, from which another implementation can derive the rest.
    fn kem_secret(&self, _which: KemSecret, _client_random: &[u8; 32], _secret: &[u8]) {}
}

/// The KEM that a shared secret came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KemSecret {
    /// `ss_e`, from the key share.
    Ephemeral,
    /// `ss_s` or `ss_c`, from the certified key of this side.
    Certified(Side),
}

/// Appends secrets to a file that Wireshark can read.
#[derive(Debug)]
pub struct KeyLogFile(File);

impl KeyLogFile {
    /// Opens `path`; a new file is for its owner alone to read.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true).open(path).map(Self)
    }

    /// Opens the file that `SSLKEYLOGFILE` names, if it is set.
    pub fn from_env() -> io::Result<Option<Self>> {
        let Some(path) = env::var_os("SSLKEYLOGFILE").filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        Self::open(&path).map(Some).map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("SSLKEYLOGFILE {}: {error}", path.display()),
            )
        })
    }
}

impl KeyLog for KeyLogFile {
    fn secret(&self, label: &str, client_random: &[u8; 32], secret: &[u8]) {
        let mut line = Zeroizing::new(String::with_capacity(256));
        line.push_str(label);
        for field in [client_random, secret] {
            line.push(' ');
            field.iter().for_each(|byte| _ = write!(line, "{byte:02x}"));
        }
        line.push('\n');
        // One append keeps lines whole. A debugging aid that fails must not end the connection.
        _ = (&self.0).write_all(line.as_bytes());
    }
}

/// A handshake message that a connection sent or received, as it is before encryption.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ObservedMessage<'a> {
    /// Who wrote it.
    pub sender: Side,
    /// Its type.
    pub kind: MessageType,
    /// The whole message, with its four-byte header.
    pub bytes: &'a [u8],
}
