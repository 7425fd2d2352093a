//! Extension blocks, and which extension may stand in which message (RFC 8446, section 4.2).

use crate::{
    Alert, Error,
    codec::{Reader, Writer},
    schemes::Offered,
};

/// A message that has extensions, as a bit.
pub(super) type Place = u8;

pub(super) const CLIENT_HELLO: Place = 1;
pub(super) const SERVER_HELLO: Place = 2;
pub(super) const HELLO_RETRY_REQUEST: Place = 4;
pub(super) const ENCRYPTED_EXTENSIONS: Place = 8;
pub(super) const CERTIFICATE: Place = 16;
pub(super) const CERTIFICATE_REQUEST: Place = 32;
pub(super) const NEW_SESSION_TICKET: Place = 64;

#[derive(Clone, Copy)]
pub(super) struct Extension {
    pub(super) code: u16,
    name: &'static str,
    /// Where it may stand besides the ClientHello.
    places: Place,
}

macro_rules! extensions {
    ($($constant:ident = $code:literal $name:literal in $places:expr,)*) => {
        $(
            pub(super) const $constant: Extension =
                Extension { code: $code, name: concat!($name, " extension"), places: $places };
        )*
        const KNOWN: &[Extension] = &[$($constant),*];
    };
}

extensions! {
    SERVER_NAME = 0 "server_name" in ENCRYPTED_EXTENSIONS,
    STATUS_REQUEST = 5 "status_request" in CERTIFICATE_REQUEST | CERTIFICATE,
    SUPPORTED_GROUPS = 10 "supported_groups" in ENCRYPTED_EXTENSIONS,
    SIGNATURE_ALGORITHMS = 13 "signature_algorithms" in CERTIFICATE_REQUEST,
    ALPN = 16 "ALPN" in ENCRYPTED_EXTENSIONS,
    SCT = 18 "signed_certificate_timestamp" in CERTIFICATE_REQUEST | CERTIFICATE,
    CACHED_INFO = 25 "cached_info" in ENCRYPTED_EXTENSIONS,
    PRE_SHARED_KEY = 41 "pre_shared_key" in SERVER_HELLO,
    EARLY_DATA = 42 "early_data" in ENCRYPTED_EXTENSIONS | NEW_SESSION_TICKET,
    SUPPORTED_VERSIONS = 43 "supported_versions" in SERVER_HELLO | HELLO_RETRY_REQUEST,
    COOKIE = 44 "cookie" in HELLO_RETRY_REQUEST,
    PSK_KEY_EXCHANGE_MODES = 45 "psk_key_exchange_modes" in 0,
    SIGNATURE_ALGORITHMS_CERT = 50 "signature_algorithms_cert" in CERTIFICATE_REQUEST,
    KEY_SHARE = 51 "key_share" in SERVER_HELLO | HELLO_RETRY_REQUEST,
    STORED_AUTH_KEY = 0xFF10 "stored_auth_key" in SERVER_HELLO,
    EARLY_AUTH = 0xFF11 "early_auth" in SERVER_HELLO,
}

/// RFC 7685.
pub(super) const PADDING: Extension = Extension::only_sent(21, "padding extension");
/// RFC 8879.
pub(super) const COMPRESS_CERTIFICATE: Extension =
    Extension::only_sent(27, "compress_certificate extension");

/// The extensions of one message that have not been taken yet.
pub(super) struct Extensions<'a> {
    list: Vec<(u16, &'a [u8])>,
    pub(super) last: Option<u16>,
}

impl<'a> Extensions<'a> {
    pub(super) fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        let mut list = r.list::<2, _>(|r| Ok((r.u16()?, r.bytes::<2>()?)))?;
        let last = list.last().map(|extension| extension.0);
        list.sort_unstable_by_key(|extension| extension.0);
        if let Some(pair) = list.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let reason = format!("the peer sent extension {} twice in one message", pair[0].0);
            // RFC 8446 names no alert. These are the ones that BoringSSL's tests expect.
            return Err(match KNOWN.iter().any(|known| known.code == pair[0].0) {
                true => Alert::ILLEGAL_PARAMETER.because(reason),
                false => Alert::DECODE_ERROR.because(reason),
            });
        }
        Ok(Self { list, last })
    }

    /// As [`Self::read`], for a hello, which before TLS 1.3 could end with no extension block.
    pub(super) fn read_if_any(r: &mut Reader<'a>) -> Result<Self, Error> {
        if r.is_empty() {
            Ok(Self {
                list: Vec::new(),
                last: None,
            })
        } else {
            Self::read(r)
        }
    }

    /// Removes `extension` and reads the whole of it.
    pub(super) fn take<T>(
        &mut self,
        extension: Extension,
        read: impl FnOnce(&mut Reader<'a>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let Ok(at) = self
            .list
            .binary_search_by_key(&extension.code, |found| found.0)
        else {
            return Ok(None);
        };
        Reader::new(self.list.remove(at).1, extension.name)
            .whole(read)
            .map(Some)
    }

    /// Removes an extension that has no contents, and says whether it was there.
    pub(super) fn take_flag(&mut self, extension: Extension) -> Result<bool, Error> {
        Ok(self.take(extension, |_| Ok(()))?.is_some())
    }

    /// Removes `signature_algorithms` and `signature_algorithms_cert`; `None` without the first.
    pub(super) fn take_schemes(&mut self) -> Result<Option<Offered<'a>>, Error> {
        let keys = self.take(SIGNATURE_ALGORITHMS, Reader::code_points::<2>)?;
        let issuers = self.take(SIGNATURE_ALGORITHMS_CERT, Reader::code_points::<2>)?;
        Ok(keys.map(|keys| Offered {
            keys,
            issuers: issuers.unwrap_or(keys),
        }))
    }

    /// For a request, in which unknown extensions are passed over.
    pub(super) fn ignore_rest(&self, place: Place) -> Result<(), Error> {
        let misplaced = |known: &&Extension| {
            (known.places | CLIENT_HELLO) & place == 0
                && self.list.iter().any(|found| found.0 == known.code)
        };
        match KNOWN.iter().find(misplaced) {
            None => Ok(()),
            Some(known) => Err(Alert::ILLEGAL_PARAMETER.because(format!(
                "the peer put its {} in the wrong message",
                known.name
            ))),
        }
    }

    /// For a response, which may hold only what was asked for.
    pub(super) fn refuse_rest(self, place: Place) -> Result<(), Error> {
        self.ignore_rest(place)?;
        match self.list.first() {
            None => Ok(()),
            Some((code, _)) => Err(Alert::UNSUPPORTED_EXTENSION.because(format!(
                "the peer sent extension {code}, which was not asked for"
            ))),
        }
    }
}

impl Extension {
    /// One that is not implemented, and so is treated as unknown when a peer sends it.
    const fn only_sent(code: u16, name: &'static str) -> Self {
        let places = 0;
        Self { code, name, places }
    }

    pub(super) fn missing(self) -> Error {
        Alert::MISSING_EXTENSION.because(format!("the peer left out the {}", self.name))
    }
}

impl Writer {
    pub(super) fn extension(&mut self, extension: Extension, write: impl FnOnce(&mut Self)) {
        self.u16(extension.code);
        self.nested::<2>(write);
    }

    /// Writes `extension` if there is a `value` for it.
    pub(super) fn extension_for<T>(
        &mut self,
        extension: Extension,
        value: Option<T>,
        write: impl FnOnce(&mut Self, T),
    ) {
        if let Some(value) = value {
            self.extension(extension, |w| write(w, value));
        }
    }

    /// Writes `extension` with fixed `contents` if `present`.
    pub(super) fn extension_if(&mut self, present: bool, extension: Extension, contents: &[u8]) {
        self.extension_for(extension, present.then_some(contents), Self::raw);
    }

    /// Writes the schemes that a peer may authenticate with, and its issuers' if they differ.
    pub(super) fn signature_algorithms(&mut self, schemes: &[u16], certificate_schemes: &[u16]) {
        self.extension(SIGNATURE_ALGORITHMS, |w| {
            w.code_points(schemes.iter().copied())
        });
        if certificate_schemes != schemes {
            self.extension(SIGNATURE_ALGORITHMS_CERT, |w| {
                w.code_points(certificate_schemes.iter().copied())
            });
        }
    }
}

/// The `CachedInformationType` of a Certificate message (RFC 7924).
pub(super) const CACHED_CERTIFICATE: u8 = 1;
/// The `CertificateStatusType` of an OCSP response (RFC 6066).
pub(super) const OCSP: u8 = 1;
