//! The messages that ask for, carry and prove a certified key (RFC 8446, sections 4.3.2 and 4.4).

use kemlab_pki::{Certificate, Invalid, TrustStore};

use super::{
    Message, MessageType,
    block::{Asked, Block, CERTIFICATE, CERTIFICATE_REQUEST},
    extensions::{self as ext, Extensions},
};
use crate::{Alert, Error, Staples, codec::Reader};

/// Reads a message that starts with a `certificate_request_context`, which only authentication
/// after the handshake would fill.
fn after_empty_context<'a, T>(
    message: &'a Message,
    read: impl FnOnce(&mut Reader<'a>) -> Result<T, Error>,
) -> Result<T, Error> {
    let (context, rest) = message.body().whole(|r| Ok((r.bytes::<1>()?, read(r)?)))?;
    Alert::ILLEGAL_PARAMETER.unless(
        context.is_empty(),
        "the peer sent a request context within the handshake",
    )?;
    Ok(rest)
}

pub(crate) struct CertificateRequest<'a>(pub(crate) Extensions<'a>);

impl<'a> CertificateRequest<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        let block = after_empty_context(message, |r| Block::read(r, ext::KNOWN))?;
        let extensions = Extensions::take(block, CERTIFICATE_REQUEST, None)?;
        extensions.require_schemes()?;
        Ok(Self(extensions))
    }

    pub(crate) fn encode(&self) -> Result<Message, Error> {
        MessageType::CERTIFICATE_REQUEST.encode(0, |w| {
            w.bytes::<1>(&[]);
            self.0.write(w, CERTIFICATE_REQUEST);
        })
    }
}

impl Extensions<'_> {
    /// Whoever is to send a certificate must be told what the peer accepts.
    pub(crate) fn require_schemes(&self) -> Result<(), Error> {
        let listed = self.key_schemes.map(drop);
        listed.ok_or_else(|| ext::SIGNATURE_ALGORITHMS.missing())
    }
}

pub(crate) struct CertificateMessage {
    pub(crate) chain: Vec<Certificate>,
    /// Those of the leaf.
    pub(crate) staples: Staples,
    /// Whether the sender says that the chain leads to a trust anchor that we named.
    pub(crate) matches_anchor: bool,
}

impl CertificateMessage {
    pub(crate) fn parse(message: &Message, asked: &Asked) -> Result<Self, Error> {
        let (mut count, mut staples, mut matches_anchor) = (0, Staples::default(), false);
        let entry = |r: &mut Reader<'_>| {
            count += 1;
            if count > TrustStore::MAX_CHAIN_LEN {
                return Err(Invalid::TooComplex.into());
            }
            let certificate = Certificate::from_der(r.nonempty::<3>()?);
            let extensions = Extensions::read(r, CERTIFICATE, Some(asked))?;
            Alert::DECODE_ERROR.unless(
                extensions.status.is_none_or(|it| it.0 == ext::OCSP),
                "the server stapled an unknown kind of status",
            )?;
            Alert::UNSUPPORTED_EXTENSION.unless(
                count == 1 || extensions.matches_anchor.is_none(),
                "the peer sent the trust_anchors extension with another certificate than its leaf",
            )?;
            if count == 1 {
                let scts = extensions.scts.as_deref().unwrap_or_default();
                staples.ocsp = extensions.status.map(|status| status.1.0.to_vec());
                staples.scts = scts.iter().map(|sct| sct.0.to_vec()).collect();
                matches_anchor = extensions.matches_anchor.is_some();
            }
            Ok(certificate)
        };
        let chain = after_empty_context(message, |r| r.list::<3, _>(entry))?;
        Ok(Self {
            chain,
            staples,
            matches_anchor,
        })
    }

    /// The message with `chain`, whose leaf has the extensions `of_leaf`.
    pub(crate) fn encode(
        chain: &[Certificate],
        of_leaf: &Extensions<'_>,
    ) -> Result<Message, Error> {
        let entries = chain.iter().map(|certificate| 5 + certificate.der().len());
        MessageType::CERTIFICATE.encode(4 + entries.sum::<usize>(), |w| {
            w.bytes::<1>(&[]);
            w.nested::<3>(|w| {
                for (index, certificate) in chain.iter().enumerate() {
                    w.bytes::<3>(certificate.der());
                    match index {
                        0 => of_leaf.write(w, CERTIFICATE),
                        _ => w.bytes::<2>(&[]),
                    }
                }
            });
        })
    }
}

/// The Certificate message of RFC 7924, section 4.1: only the hash of the real one.
pub(crate) fn cached_certificate(hash: &[u8]) -> Result<Message, Error> {
    MessageType::CERTIFICATE.encode(1 + hash.len(), |w| w.bytes::<1>(hash))
}

pub(crate) fn parse_cached_certificate(message: &Message) -> Result<&[u8], Error> {
    message.body().whole(Reader::nonempty::<1>)
}

/// RFC 8879, section 4.
pub(crate) struct CompressedCertificate<'a> {
    pub(crate) algorithm: u16,
    /// That of the Certificate message without its header, by the sender's account.
    pub(crate) uncompressed_length: usize,
    pub(crate) compressed: &'a [u8],
}

impl<'a> CompressedCertificate<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        message.body().whole(|r| {
            let (algorithm, [a, b, c]) = (r.u16()?, r.array()?);
            Ok(Self {
                algorithm,
                uncompressed_length: u32::from_be_bytes([0, a, b, c]) as usize,
                compressed: r.nonempty::<3>()?,
            })
        })
    }

    pub(crate) fn encode(&self) -> Result<Message, Error> {
        MessageType::COMPRESSED_CERTIFICATE.encode(8 + self.compressed.len(), |w| {
            w.u16(self.algorithm);
            w.raw(&(self.uncompressed_length as u32).to_be_bytes()[1..]);
            w.bytes::<3>(self.compressed);
        })
    }
}

pub(crate) struct CertificateVerify<'a> {
    pub(crate) scheme: u16,
    pub(crate) signature: &'a [u8],
}

impl<'a> CertificateVerify<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        message.body().whole(|r| {
            Ok(Self {
                scheme: r.u16()?,
                signature: r.bytes::<2>()?,
            })
        })
    }

    pub(crate) fn encode(&self) -> Result<Message, Error> {
        MessageType::CERTIFICATE_VERIFY.encode(4 + self.signature.len(), |w| {
            w.u16(self.scheme);
            w.bytes::<2>(self.signature);
        })
    }
}

/// KEMTLS's ciphertext for the key in the peer's Certificate.
pub(crate) struct KemEncapsulation<'a>(pub(crate) &'a [u8]);

impl<'a> KemEncapsulation<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        after_empty_context(message, Reader::bytes::<2>).map(Self)
    }

    pub(crate) fn encode(&self) -> Result<Message, Error> {
        MessageType::KEM_ENCAPSULATION.encode(3 + self.0.len(), |w| {
            w.bytes::<1>(&[]);
            w.bytes::<2>(self.0);
        })
    }
}
