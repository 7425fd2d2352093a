//! Alerts (RFC 8446, section 6).

use std::fmt;

/// An alert's description.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Alert(pub(crate) u8);

macro_rules! alerts {
    ($($name:ident = $code:literal,)*) => {
        impl Alert {
            $(
                #[doc = concat!("Alert ", $code, ".")]
                pub const $name: Self = Self($code);
            )*

            fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($code => Some(stringify!($name)),)*
                    _ => None,
                }
            }
        }
    };
}

alerts! {
    CLOSE_NOTIFY = 0,
    UNEXPECTED_MESSAGE = 10,
    BAD_RECORD_MAC = 20,
    RECORD_OVERFLOW = 22,
    HANDSHAKE_FAILURE = 40,
    BAD_CERTIFICATE = 42,
    UNSUPPORTED_CERTIFICATE = 43,
    CERTIFICATE_REVOKED = 44,
    CERTIFICATE_EXPIRED = 45,
    CERTIFICATE_UNKNOWN = 46,
    ILLEGAL_PARAMETER = 47,
    UNKNOWN_CA = 48,
    ACCESS_DENIED = 49,
    DECODE_ERROR = 50,
    DECRYPT_ERROR = 51,
    PROTOCOL_VERSION = 70,
    INSUFFICIENT_SECURITY = 71,
    INTERNAL_ERROR = 80,
    INAPPROPRIATE_FALLBACK = 86,
    USER_CANCELED = 90,
    MISSING_EXTENSION = 109,
    UNSUPPORTED_EXTENSION = 110,
    UNRECOGNIZED_NAME = 112,
    BAD_CERTIFICATE_STATUS_RESPONSE = 113,
    UNKNOWN_PSK_IDENTITY = 115,
    CERTIFICATE_REQUIRED = 116,
    NO_APPLICATION_PROTOCOL = 120,
}

impl Alert {
    /// The number on the wire.
    pub fn code(self) -> u8 {
        self.0
    }

    /// What a peer most likely means by this alert, to follow its name.
    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::PROTOCOL_VERSION => ": it does not speak TLS 1.3",
            Self::HANDSHAKE_FAILURE => {
                ": it found no algorithms in common, or no certificate for our trust anchors"
            }
            Self::CERTIFICATE_REQUIRED => ": it wants a client certificate",
            Self::UNKNOWN_CA => ": it does not trust the issuer of our certificate",
            Self::NO_APPLICATION_PROTOCOL => ": it speaks none of the offered ALPN protocols",
            _ => "",
        }
    }
}

impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(&name.to_ascii_lowercase()),
            None => write!(f, "number {}", self.0),
        }
    }
}

impl fmt::Debug for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
