//! The messages that ask for, carry and prove a certified key (RFC 8446, sections 4.3.2 and 4.4).

use kemlab_pki::{Certificate, Invalid, TrustStore};

use super::{
    Message, MessageType,
    extensions::{self as ext, Extensions},
};
use crate::{
    Alert, Error, Staples,
    codec::{Reader, Writer},
    schemes::Offered,
};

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

pub(crate) struct CertificateRequest<'a> {
    pub(crate) schemes: Offered<'a>,
}

impl<'a> CertificateRequest<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        let mut extensions = after_empty_context(message, Extensions::read)?;
        let schemes = extensions.take_schemes()?;
        extensions.ignore_rest(ext::CERTIFICATE_REQUEST)?;
        Ok(Self {
            schemes: schemes.ok_or_else(|| ext::SIGNATURE_ALGORITHMS.missing())?,
        })
    }

    pub(crate) fn encode(schemes: &[u16], certificate_schemes: &[u16]) -> Result<Message, Error> {
        MessageType::CERTIFICATE_REQUEST.encode(0, |w| {
            w.bytes::<1>(&[]);
            w.nested::<2>(|w| w.signature_algorithms(schemes, certificate_schemes));
        })
    }
}

pub(crate) struct CertificateMessage {
    pub(crate) chain: Vec<Certificate>,
    /// Those of the leaf.
    pub(crate) staples: Staples,
}

impl CertificateMessage {
    pub(crate) fn parse(message: &Message, staples_requested: bool) -> Result<Self, Error> {
        let (mut count, mut leaf_staples) = (0, None);
        let entry = |r: &mut Reader<'_>| {
            count += 1;
            if count > TrustStore::MAX_CHAIN_LEN {
                return Err(Invalid::TooComplex.into());
            }
            let certificate = Certificate::from_der(r.nonempty::<3>()?);
            let mut extensions = Extensions::read(r)?;
            if staples_requested {
                leaf_staples.get_or_insert(read_staples(&mut extensions)?);
            }
            extensions.refuse_rest(ext::CERTIFICATE)?;
            Ok(certificate)
        };
        let chain = after_empty_context(message, |r| r.list::<3, _>(entry))?;
        Ok(Self {
            chain,
            staples: leaf_staples.unwrap_or_default(),
        })
    }

    pub(crate) fn encode(
        chain: &[Certificate],
        ocsp: Option<&[u8]>,
        scts: &[Vec<u8>],
    ) -> Result<Message, Error> {
        let staples = |w: &mut Writer| {
            w.extension_for(ext::STATUS_REQUEST, ocsp, |w, response| {
                w.u8(ext::OCSP);
                w.bytes::<3>(response);
            });
            w.extension_for(ext::SCT, (!scts.is_empty()).then_some(scts), |w, scts| {
                w.nested::<2>(|w| scts.iter().for_each(|sct| w.bytes::<2>(sct)));
            });
        };
        let len = 4 + chain
            .iter()
            .map(|certificate| 5 + certificate.der().len())
            .sum::<usize>();
        MessageType::CERTIFICATE.encode(len, |w| {
            w.bytes::<1>(&[]);
            w.nested::<3>(|w| {
                for (index, certificate) in chain.iter().enumerate() {
                    w.bytes::<3>(certificate.der());
                    w.nested::<2>(|w| {
                        if index == 0 {
                            staples(w)
                        }
                    });
                }
            });
        })
    }
}

fn read_staples(extensions: &mut Extensions<'_>) -> Result<Staples, Error> {
    let ocsp = extensions.take(ext::STATUS_REQUEST, |r| {
        Alert::DECODE_ERROR.unless(
            r.u8()? == ext::OCSP,
            "the server stapled an unknown kind of status",
        )?;
        Ok(r.nonempty::<3>()?.to_vec())
    })?;
    let scts = extensions.take(ext::SCT, |r| {
        r.nonempty_list::<2, _>(|r| Ok(r.nonempty::<2>()?.to_vec()))
    })?;
    Ok(Staples::new(ocsp, scts.unwrap_or_default()))
}

/// The Certificate message of RFC 7924, section 4.1: only the hash of the real one.
pub(crate) fn cached_certificate(hash: &[u8]) -> Result<Message, Error> {
    MessageType::CERTIFICATE.encode(1 + hash.len(), |w| w.bytes::<1>(hash))
}

pub(crate) fn parse_cached_certificate(message: &Message) -> Result<&[u8], Error> {
    message.body().whole(Reader::nonempty::<1>)
}

/// RFC 8879, section 4. Its contents are not unpacked.
pub(crate) struct CompressedCertificate {
    pub(crate) algorithm: u16,
    /// By how much the message is shorter than the Certificate that it claims to hold.
    pub(crate) saved_bytes: usize,
}

impl CompressedCertificate {
    pub(crate) fn parse(message: &Message) -> Result<Self, Error> {
        message.body().whole(|r| {
            let (len, algorithm, [a, b, c]) = (r.len(), r.u16()?, r.array()?);
            r.nonempty::<3>()?;
            let uncompressed_length = u32::from_be_bytes([0, a, b, c]) as usize;
            Ok(Self {
                algorithm,
                saved_bytes: uncompressed_length.saturating_sub(len),
            })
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
