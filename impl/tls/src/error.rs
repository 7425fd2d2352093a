//! Why a connection or a configuration failed.

use std::io;

use kemlab_pki::Invalid;

use crate::Alert;

/// A failure. Text from the peer is escaped, so an error is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The peer broke the protocol, or has nothing in common with us.
    #[error("{reason} (sent alert {alert})")]
    #[non_exhaustive]
    Protocol {
        /// The alert for the peer.
        alert: Alert,
        /// What was wrong.
        reason: String,
    },
    /// The peer broke one of QUIC's rules for the handshake, which is a `PROTOCOL_VIOLATION` there.
    #[error("{0}")]
    Quic(&'static str),
    /// The peer's chain is not accepted.
    #[error("the peer's certificate is refused: {0}")]
    Certificate(#[from] Invalid),
    /// The peer ended the connection with an alert.
    #[error("the peer sent alert {0}{meaning}", meaning = .0.meaning())]
    AlertReceived(Alert),
    /// The input ended before the handshake was complete.
    #[error("the peer closed the connection during the handshake")]
    ClosedInHandshake,
    /// The input ended with no `close_notify`.
    #[error("the connection ended without close_notify, so its data may be cut short")]
    Truncated,
    /// The configuration cannot work.
    #[error("{0}")]
    Config(String),
    /// The call does not fit the connection's state. The connection is unharmed.
    #[error("{0}")]
    Usage(&'static str),
    /// One of our own cryptographic operations failed.
    #[error(transparent)]
    Crypto(#[from] kemlab_crypto::Error),
}

impl Error {
    /// The alert that tells the peer of this error, if one does.
    pub fn alert(&self) -> Option<Alert> {
        match self {
            Self::Protocol { alert, .. } => Some(*alert),
            Self::Certificate(invalid) => Some(certificate_alert(invalid)),
            Self::Config(_) | Self::Crypto(_) => Some(Alert::INTERNAL_ERROR),
            Self::AlertReceived(_)
            | Self::ClosedInHandshake
            | Self::Truncated
            | Self::Usage(_)
            | Self::Quic(_) => None,
        }
    }
}

impl Alert {
    /// The error that sends this alert to the peer and gives `reason` to the caller.
    #[cold]
    pub(crate) fn because(self, reason: impl Into<String>) -> Error {
        Error::Protocol {
            alert: self,
            reason: reason.into(),
        }
    }

    /// Fails with this alert unless `condition` holds.
    pub(crate) fn unless(self, condition: bool, reason: &str) -> Result<(), Error> {
        if condition {
            Ok(())
        } else {
            Err(self.because(reason))
        }
    }
}

fn certificate_alert(invalid: &Invalid) -> Alert {
    use kemlab_crypto::Error::UnsupportedAlgorithm;
    match invalid {
        Invalid::Malformed(_) => Alert::DECODE_ERROR,
        Invalid::UnknownIssuer { .. }
        | Invalid::Distrusted { .. }
        | Invalid::UnknownMtcCa { .. }
        | Invalid::UnknownLandmark { .. } => Alert::UNKNOWN_CA,
        Invalid::Revoked { .. } => Alert::CERTIFICATE_REVOKED,
        Invalid::Expired { .. } | Invalid::NotYetValid { .. } => Alert::CERTIFICATE_EXPIRED,
        Invalid::BadKey {
            cause: UnsupportedAlgorithm(_),
            ..
        }
        | Invalid::UnsupportedSignature { .. }
        | Invalid::EarlierMtcVersion { .. }
        | Invalid::IssuerAlgorithm { .. }
        | Invalid::UnsupportedExtension { .. } => Alert::UNSUPPORTED_CERTIFICATE,
        _ => Alert::BAD_CERTIFICATE,
    }
}

/// The [`Error`] can be had back with [`io::Error::downcast`].
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::ClosedInHandshake | Error::Truncated => io::ErrorKind::UnexpectedEof,
            Error::Config(_) | Error::Usage(_) => io::ErrorKind::InvalidInput,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
