//! Cipher suites (RFC 8446, appendix B.4).

use std::{fmt, str::FromStr};

use kemlab_crypto::{Aead, HashAlg, fold_name};

use crate::Error;

/// An AEAD with the hash of the key schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CipherSuite {
    /// `TLS_AES_128_GCM_SHA256`.
    Aes128GcmSha256 = 0x1301,
    /// `TLS_AES_256_GCM_SHA384`.
    Aes256GcmSha384 = 0x1302,
    /// `TLS_CHACHA20_POLY1305_SHA256`.
    ChaCha20Poly1305Sha256 = 0x1303,
}

impl CipherSuite {
    /// Every suite, in the default order of preference.
    pub const ALL: &[Self] = &[
        Self::Aes128GcmSha256,
        Self::Aes256GcmSha384,
        Self::ChaCha20Poly1305Sha256,
    ];

    /// The number on the wire.
    pub fn code_point(self) -> u16 {
        self as u16
    }

    /// The cipher of the records.
    pub fn aead(self) -> Aead {
        match self {
            Self::Aes128GcmSha256 => Aead::Aes128Gcm,
            Self::Aes256GcmSha384 => Aead::Aes256Gcm,
            Self::ChaCha20Poly1305Sha256 => Aead::ChaCha20Poly1305,
        }
    }

    /// The hash of the transcript and the key schedule.
    pub fn hash(self) -> HashAlg {
        match self {
            Self::Aes256GcmSha384 => HashAlg::Sha384,
            Self::Aes128GcmSha256 | Self::ChaCha20Poly1305Sha256 => HashAlg::Sha256,
        }
    }

    /// How many records one key may protect (RFC 8446, section 5.5).
    pub(crate) fn records_per_key(self) -> u64 {
        match self {
            Self::Aes128GcmSha256 | Self::Aes256GcmSha384 => 1 << 24,
            Self::ChaCha20Poly1305Sha256 => u64::MAX - 2,
        }
    }
}

impl fmt::Display for CipherSuite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Aes128GcmSha256 => "TLS_AES_128_GCM_SHA256",
            Self::Aes256GcmSha384 => "TLS_AES_256_GCM_SHA384",
            Self::ChaCha20Poly1305Sha256 => "TLS_CHACHA20_POLY1305_SHA256",
        })
    }
}

impl FromStr for CipherSuite {
    type Err = Error;

    /// Takes the RFC's name or a start of it that fits one suite, such as `aes256` or `chacha20`,
    /// whatever its case and punctuation.
    fn from_str(name: &str) -> Result<Self, Error> {
        let fold = |name: &str| fold_name(name).replacen("tls", "", 1);
        let mut fitting = Self::ALL
            .iter()
            .filter(|suite| fold(&suite.to_string()).starts_with(&fold(name)));
        match (fitting.next(), fitting.next()) {
            (Some(suite), None) => Ok(*suite),
            _ => Err(Error::Config(format!(
                "unknown cipher suite {name:?}: choose aes128gcm, aes256gcm or chacha20poly1305"
            ))),
        }
    }
}
