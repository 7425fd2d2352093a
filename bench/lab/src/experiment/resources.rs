//! What a plan's cells name and do not hold: algorithms, the user's chains, and servers.

use std::collections::{BTreeMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kemlab_crypto::HashAlg;
use kemlab_pki::{Certificate, Pattern};

use super::algorithms::Algorithms;
use super::cell::Handshake;
use crate::words::{fold, quoted};
use crate::{Error, Result};

fn sha256(bytes: &[u8]) -> String {
    hex::encode(&*HashAlg::Sha256.digest(bytes))
}

/// The chain of `--like`.
#[derive(Debug)]
pub(crate) struct Like {
    /// The file, as the user named it.
    pub(super) name: String,
    /// Of the certificates that are sent, in hexadecimal.
    pub(crate) sha256: String,
    /// All that the file has. A root tells the size of its key, though it is not sent.
    pub(crate) certificates: Vec<Certificate>,
    pub(crate) pattern: AssertUnwindSafe<Pattern>,
}

impl Like {
    /// Reads the file `name`, which may be relative to `folder`.
    pub(super) fn read(name: &str, folder: &Path) -> Result<Arc<Self>, String> {
        let certificates = Certificate::load(folder.join(name)).map_err(|it| it.to_string())?;
        let pattern = Pattern::new(&certificates).map_err(|why| format!("{name}: {why}"))?;
        let sent = pattern.certificates().iter().flat_map(Certificate::der);
        Ok(Arc::new(Self {
            name: name.into(),
            sha256: sha256(&Vec::from_iter(sent.copied())),
            certificates,
            pattern: AssertUnwindSafe(pattern),
        }))
    }

    /// A note if the file has a root, which many servers would send though no client needs it.
    pub(super) fn unsent_root(&self) -> Option<String> {
        let sent = self.pattern.certificates();
        let unsent = self.certificates.iter().filter(|it| !sent.contains(it));
        let bytes: usize = HashSet::<_>::from_iter(unsent)
            .iter()
            .map(|it| it.der().len())
            .sum();
        (bytes > 0).then(|| {
            format!(
                "{} has a root of {bytes} bytes, which is not sent; if your server sends it, add --pad {bytes}",
                self.name
            )
        })
    }
}

/// The server of `--stack`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Server {
    /// kemlab's own, in this process.
    #[default]
    Own,
    /// The `openssl` on PATH.
    OpenSsl,
    /// A name and a shell command.
    Command(String, String),
}

impl Server {
    const LONGEST_NAME: usize = 40;

    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let Some((name, command)) = text.split_once('=') else {
            let mut built_in = [Self::Own, Self::OpenSsl].into_iter();
            return built_in
                .find(|it| it.name() == fold(text))
                .ok_or_else(|| format!("{} is not kemlab, openssl or NAME=COMMAND", quoted(text)));
        };
        let is_of_name = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
        match name.trim() {
            name if fold(name) == Handshake::OWN_STACK => {
                Err("`kemlab` is kemlab's own server: give this one another name".into())
            }
            name if !(1..=Self::LONGEST_NAME).contains(&name.len())
                || !name.chars().all(is_of_name) =>
            {
                Err(format!(
                    "{} is no name for a server: write NAME=COMMAND, with a NAME of letters, digits and - _ . +",
                    quoted(name)
                ))
            }
            name if command.trim().is_empty() => Err(format!("{name} has no command after its =")),
            name => Ok(Self::Command(name.into(), command.into())),
        }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Own => Handshake::OWN_STACK,
            Self::OpenSsl => "openssl",
            Self::Command(name, _) => name,
        }
    }

    /// It tells one command from another, so that results need not hold the text of either.
    pub(crate) fn command_sha256(&self) -> Option<String> {
        match self {
            Self::Command(_, command) => Some(sha256(command.as_bytes())),
            _ => None,
        }
    }
}

/// Which settings the user has left alone, so that a server on another host may decide them.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Open {
    pub(crate) kex: bool,
    pub(crate) cipher: bool,
    pub(crate) response: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Resources {
    pub(crate) algorithms: Algorithms,
    /// By their digests.
    pub(crate) chains: BTreeMap<String, Arc<Like>>,
    /// By their names.
    servers: BTreeMap<String, Server>,
    pub(crate) open: Open,
    /// Whether any cell slows a side down.
    pub(crate) has_slowdown: bool,
    /// The longest that one handshake's CPU times may be recorded for, where a plan is in a hurry.
    pub(crate) recording_time: Option<Duration>,
}

impl Resources {
    pub(super) fn with(algorithms: Algorithms) -> Self {
        Self {
            algorithms,
            ..Self::default()
        }
    }

    pub(super) fn add_server(&mut self, server: &Server) -> Result<()> {
        match self.servers.insert(server.name().into(), server.clone()) {
            Some(other) if other != *server => Err(Error::Usage(format!(
                "--stack: two servers have the name {}",
                server.name()
            ))),
            _ => Ok(()),
        }
    }

    pub(crate) fn server(&self, handshake: &Handshake) -> Result<Server> {
        let known = self.servers.get(&handshake.stack).cloned();
        known
            .or_else(|| handshake.is_own().then_some(Server::Own))
            .ok_or_else(|| lacks("server", &handshake.stack))
    }

    pub(crate) fn like(&self, handshake: &Handshake) -> Result<Option<&Like>> {
        let find = |digest: &String| {
            let like = self.chains.get(digest).map(Arc::as_ref);
            like.ok_or_else(|| lacks("chain", handshake.like.as_deref().unwrap_or(digest)))
        };
        handshake.like_sha256.as_ref().map(find).transpose()
    }
}

fn lacks(what: &str, name: &str) -> Error {
    Error::Usage(format!(
        "the {what} {} is not among those that this plan was made with",
        quoted(name)
    ))
}
