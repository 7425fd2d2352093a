//! ServerHello, HelloRetryRequest and EncryptedExtensions (RFC 8446, sections 4.1.3, 4.1.4 and 4.3.1).

use super::{
    Message, MessageType, TLS_1_2, TLS_1_3,
    block::{Asked, Block, ENCRYPTED_EXTENSIONS, HELLO_RETRY_REQUEST, Place, SERVER_HELLO},
    extensions::{self as ext, Extensions},
};
use crate::{Alert, Error};

/// The `random` of a HelloRetryRequest: SHA-256 of "HelloRetryRequest".
pub(crate) const RETRY_RANDOM: [u8; 32] = [
    0xCF, 0x21, 0xAD, 0x74, 0xE5, 0x9A, 0x61, 0x11, 0xBE, 0x1D, 0x8C, 0x02, 0x1E, 0x65, 0xB8, 0x91,
    0xC2, 0xA2, 0x11, 0x16, 0x7A, 0xBB, 0x8C, 0x5E, 0x07, 0x9E, 0x09, 0xE2, 0xC8, 0xA8, 0x33, 0x9C,
];

/// A ServerHello, or a HelloRetryRequest, which has its type and fields.
pub(crate) struct ServerHello<'a> {
    pub(crate) random: [u8; 32],
    pub(crate) session_id: &'a [u8],
    pub(crate) cipher_suite: u16,
    pub(crate) extensions: Extensions<'a>,
}

fn place(random: &[u8; 32]) -> Place {
    match *random {
        RETRY_RANDOM => HELLO_RETRY_REQUEST,
        _ => SERVER_HELLO,
    }
}

impl<'a> ServerHello<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        let (legacy_version, random, session_id, cipher_suite, compression, mut block) =
            message.body().whole(|r| {
                let (version, random, session_id) = (r.u16()?, r.array()?, r.bytes::<1>()?);
                let (suite, compression) = (r.u16()?, r.u8()?);
                let block = Block::read_if_any(r, ext::KNOWN)?;
                Ok((version, random, session_id, suite, compression, block))
            })?;
        let version: u16 = block.take(ext::SUPPORTED_VERSIONS)?.ok_or_else(|| {
            Alert::PROTOCOL_VERSION
                .because("the server chose TLS 1.2 or older, and kemlab speaks only TLS 1.3")
        })?;
        let illegal = Alert::ILLEGAL_PARAMETER;
        illegal.unless(
            version == TLS_1_3 && legacy_version == TLS_1_2,
            "the server chose a version that was not offered",
        )?;
        Alert::DECODE_ERROR.unless(compression == 0, "the server chose compression")?;

        // What may be answered here depends on the shortcut that was offered, which the client checks.
        let extensions = Extensions::take(block, place(&random), None)?;
        illegal.unless(
            (extensions.takes_stored_key).is_none_or(|value| value == ext::KEY_ACCEPTED),
            "the server's stored_auth_key is not 1",
        )?;
        if random != RETRY_RANDOM && extensions.key_share.is_none() {
            return Err(ext::KEY_SHARE.missing());
        }
        Ok(Self {
            random,
            session_id,
            cipher_suite,
            extensions,
        })
    }

    pub(crate) fn is_retry(&self) -> bool {
        self.random == RETRY_RANDOM
    }

    /// The group of the key share, or the one that a HelloRetryRequest asks for.
    pub(crate) fn group(&self) -> Option<u16> {
        let shared = self.extensions.key_share.map(|share| share.0);
        shared.or(self.extensions.wanted_group)
    }

    pub(crate) fn ciphertext(&self) -> &'a [u8] {
        self.extensions.key_share.map_or(&[], |share| share.1.0)
    }

    pub(crate) fn encode(mut self) -> Result<Message, Error> {
        self.extensions.version = Some(TLS_1_3);
        MessageType::SERVER_HELLO.encode(128 + self.ciphertext().len(), |w| {
            w.u16(TLS_1_2);
            w.raw(&self.random);
            w.bytes::<1>(self.session_id);
            w.u16(self.cipher_suite);
            w.u8(0);
            self.extensions.write(w, place(&self.random));
        })
    }
}

pub(crate) struct EncryptedExtensions<'a>(pub(crate) Extensions<'a>);

impl<'a> EncryptedExtensions<'a> {
    pub(crate) fn parse(message: &'a Message, asked: &Asked) -> Result<Self, Error> {
        let block = message.body().whole(|r| Block::read(r, ext::KNOWN))?;
        let extensions = Extensions::take(block, ENCRYPTED_EXTENSIONS, Some(asked))?;
        Alert::ILLEGAL_PARAMETER.unless(
            (extensions.cached_types).is_none_or(|types| types.0 == [ext::CACHED_CERTIFICATE]),
            "the server's cached_info names something that was not offered",
        )?;
        Ok(Self(extensions))
    }

    pub(crate) fn encode(&self) -> Result<Message, Error> {
        MessageType::ENCRYPTED_EXTENSIONS.encode(32, |w| self.0.write(w, ENCRYPTED_EXTENSIONS))
    }
}
