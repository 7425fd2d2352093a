//! How a command ends when it does not succeed.

use std::{error::Error, fmt::Display, process::ExitCode};

use clap::error::{ContextKind, ErrorKind};

use crate::terminal;

/// What a command returns.
pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Failure {
    status: u8,
    message: Option<String>,
}

impl Failure {
    /// The work could not be done: exit status 1.
    pub(crate) fn failed(message: impl Display) -> Self {
        Self {
            status: 1,
            message: Some(message.to_string()),
        }
    }

    /// The call was wrong: exit status 2.
    pub(crate) fn usage(message: impl Display) -> Self {
        Self {
            status: 2,
            ..Self::failed(message)
        }
    }

    /// A value that clap refused, in one line. For other mistakes clap's lines on usage help more.
    pub(crate) fn wrong_value(error: &clap::Error) -> Option<Self> {
        let part = |kind| error.get(kind).map(ToString::to_string);
        let given = |kind| part(kind).filter(|text| !text.is_empty());
        let why = match error.kind() {
            ErrorKind::ValueValidation => error.source()?.to_string(),
            ErrorKind::InvalidValue => format!(
                "`{}` is not one of {}",
                given(ContextKind::InvalidValue)?,
                given(ContextKind::ValidValue)?
            ),
            _ => return None,
        };
        let argument = part(ContextKind::InvalidArg)?;
        Some(match argument.split_once(' ') {
            Some((flag, _placeholder)) => Self::usage(format!("{flag}: {why}")),
            None => Self::usage(why),
        })
    }

    /// Exit with `status`, and say nothing.
    pub(crate) fn silent(status: u8) -> Self {
        Self {
            status,
            message: None,
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        if let Some(message) = &self.message {
            terminal::error(message);
        }
        ExitCode::from(self.status)
    }
}

impl From<kemlab_lab::Error> for Failure {
    fn from(error: kemlab_lab::Error) -> Self {
        match error {
            kemlab_lab::Error::Usage(_) => Self::usage(error),
            _ => Self::failed(error),
        }
    }
}

impl From<kemlab_pki::Error> for Failure {
    fn from(error: kemlab_pki::Error) -> Self {
        match error {
            kemlab_pki::Error::Exists(_) => Self::failed(format!(
                "{error}; choose another --out, or replace it with --force"
            )),
            _ => Self::failed(error),
        }
    }
}
