//! ServerHello, HelloRetryRequest and EncryptedExtensions (RFC 8446, sections 4.1.3, 4.1.4 and 4.3.1).

use super::{
    KeyShareEntry, Message, MessageType, TLS_1_2, TLS_1_3,
    extensions::{self as ext, Extensions},
};
use crate::{
    Alert, Error,
    codec::{Reader, Writer},
};

/// SHA-256 of "HelloRetryRequest".
const RETRY_RANDOM: [u8; 32] = [
    0xCF, 0x21, 0xAD, 0x74, 0xE5, 0x9A, 0x61, 0x11, 0xBE, 0x1D, 0x8C, 0x02, 0x1E, 0x65, 0xB8, 0x91,
    0xC2, 0xA2, 0x11, 0x16, 0x7A, 0xBB, 0x8C, 0x5E, 0x07, 0x9E, 0x09, 0xE2, 0xC8, 0xA8, 0x33, 0x9C,
];

/// The contents of the server's `stored_auth_key`.
const KEY_ACCEPTED: u8 = 1;

pub(crate) struct ServerHello<'a> {
    pub(crate) random: [u8; 32],
    pub(crate) session_id: &'a [u8],
    pub(crate) cipher_suite: u16,
    pub(crate) key_share: KeyShareEntry<'a>,
    pub(crate) selected_psk: Option<u16>,
    pub(crate) stored_auth_key: bool,
    pub(crate) early_auth: bool,
}

pub(crate) struct HelloRetryRequest<'a> {
    pub(crate) session_id: &'a [u8],
    pub(crate) cipher_suite: u16,
    pub(crate) group: Option<u16>,
    pub(crate) cookie: Option<&'a [u8]>,
}

/// The two messages that share the type `server_hello`.
pub(crate) enum ServerAnswer<'a> {
    Hello(ServerHello<'a>),
    Retry(HelloRetryRequest<'a>),
}

impl<'a> ServerAnswer<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        let (legacy_version, random, session_id, cipher_suite, compression, mut extensions) =
            message.body().whole(|r| {
                Ok((
                    r.u16()?,
                    r.array()?,
                    r.bytes::<1>()?,
                    r.u16()?,
                    r.u8()?,
                    Extensions::read_if_any(r)?,
                ))
            })?;
        let version = extensions
            .take(ext::SUPPORTED_VERSIONS, Reader::u16)?
            .ok_or_else(|| {
                Alert::PROTOCOL_VERSION
                    .because("the server chose TLS 1.2 or older, and kemlab speaks only TLS 1.3")
            })?;
        let illegal = Alert::ILLEGAL_PARAMETER;
        illegal.unless(
            version == TLS_1_3 && legacy_version == TLS_1_2,
            "the server chose a version that was not offered",
        )?;
        Alert::DECODE_ERROR.unless(compression == 0, "the server chose compression")?;

        if random == RETRY_RANDOM {
            let group = extensions.take(ext::KEY_SHARE, Reader::u16)?;
            let cookie = extensions.take(ext::COOKIE, Reader::nonempty::<2>)?;
            extensions.refuse_rest(ext::HELLO_RETRY_REQUEST)?;
            return Ok(Self::Retry(HelloRetryRequest {
                session_id,
                cipher_suite,
                group,
                cookie,
            }));
        }
        let key_share = extensions.take(ext::KEY_SHARE, KeyShareEntry::read)?;
        let selected_psk = extensions.take(ext::PRE_SHARED_KEY, Reader::u16)?;
        let stored = extensions.take(ext::STORED_AUTH_KEY, Reader::u8)?;
        illegal.unless(
            stored.is_none_or(|value| value == KEY_ACCEPTED),
            "the server's stored_auth_key is not 1",
        )?;
        let early_auth = extensions.take_flag(ext::EARLY_AUTH)?;
        extensions.refuse_rest(ext::SERVER_HELLO)?;
        let key_share = key_share.ok_or_else(|| ext::KEY_SHARE.missing())?;
        let stored_auth_key = stored.is_some();
        Ok(Self::Hello(ServerHello {
            random,
            session_id,
            cipher_suite,
            key_share,
            selected_psk,
            stored_auth_key,
            early_auth,
        }))
    }
}

fn encode_hello(
    len: usize,
    random: &[u8; 32],
    session_id: &[u8],
    cipher_suite: u16,
    extensions: impl FnOnce(&mut Writer),
) -> Result<Message, Error> {
    MessageType::SERVER_HELLO.encode(128 + len, |w| {
        w.u16(TLS_1_2);
        w.raw(random);
        w.bytes::<1>(session_id);
        w.u16(cipher_suite);
        w.u8(0);
        w.nested::<2>(|w| {
            w.extension(ext::SUPPORTED_VERSIONS, |w| w.u16(TLS_1_3));
            extensions(w);
        });
    })
}

impl ServerHello<'_> {
    pub(crate) fn encode(&self) -> Result<Message, Error> {
        encode_hello(
            self.key_share.key_exchange.len(),
            &self.random,
            self.session_id,
            self.cipher_suite,
            |w| {
                w.extension(ext::KEY_SHARE, |w| self.key_share.write(w));
                w.extension_for(ext::PRE_SHARED_KEY, self.selected_psk, Writer::u16);
                w.extension_if(self.stored_auth_key, ext::STORED_AUTH_KEY, &[KEY_ACCEPTED]);
                w.extension_if(self.early_auth, ext::EARLY_AUTH, &[]);
            },
        )
    }
}

impl HelloRetryRequest<'_> {
    pub(crate) fn encode(&self) -> Result<Message, Error> {
        encode_hello(0, &RETRY_RANDOM, self.session_id, self.cipher_suite, |w| {
            w.extension_for(ext::KEY_SHARE, self.group, Writer::u16);
            w.extension_for(ext::COOKIE, self.cookie, Writer::bytes::<2>);
        })
    }
}

pub(crate) struct EncryptedExtensions<'a> {
    /// Whether the server used the name that the client sent.
    pub(crate) server_name: bool,
    pub(crate) alpn: Option<&'a [u8]>,
    /// Whether a hash will stand in for the Certificate message.
    pub(crate) cached_certificate: bool,
}

impl<'a> EncryptedExtensions<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        let mut extensions = message.body().whole(Extensions::read)?;
        // The server's own groups are only a hint for later connections.
        extensions.take(ext::SUPPORTED_GROUPS, Reader::code_points::<2>)?;
        let server_name = extensions.take_flag(ext::SERVER_NAME)?;
        let alpn = extensions.take(ext::ALPN, |r| {
            Reader::new(r.bytes::<2>()?, "ALPN choice").whole(Reader::nonempty::<1>)
        })?;
        let cached = extensions.take(ext::CACHED_INFO, Reader::nonempty::<2>)?;
        Alert::ILLEGAL_PARAMETER.unless(
            cached.is_none_or(|types| types == [ext::CACHED_CERTIFICATE]),
            "the server's cached_info names something that was not offered",
        )?;
        extensions.refuse_rest(ext::ENCRYPTED_EXTENSIONS)?;
        Ok(Self {
            server_name,
            alpn,
            cached_certificate: cached.is_some(),
        })
    }

    pub(crate) fn encode(&self) -> Result<Message, Error> {
        MessageType::ENCRYPTED_EXTENSIONS.encode(32, |w| {
            w.nested::<2>(|w| {
                w.extension_if(self.server_name, ext::SERVER_NAME, &[]);
                w.extension_for(ext::ALPN, self.alpn, |w, alpn| {
                    w.nested::<2>(|w| w.bytes::<1>(alpn))
                });
                w.extension_if(
                    self.cached_certificate,
                    ext::CACHED_INFO,
                    &[0, 1, ext::CACHED_CERTIFICATE],
                );
            });
        })
    }
}
