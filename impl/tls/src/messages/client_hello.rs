//! ClientHello (RFC 8446, section 4.1.2).

use kemlab_crypto::{KemAlg, KeyShare};

use super::{
    Message, MessageType, TLS_1_2, TLS_1_3,
    extensions::{self as ext, Extensions},
};
use crate::{
    Alert, CipherSuite, Error,
    codec::{CodePoints, Reader, Writer},
    schemes::Offered,
};

const HOST_NAME: u8 = 0;
const PSK_DHE_KE: u8 = 1;

#[derive(Clone, Copy)]
pub(crate) struct KeyShareEntry<'a> {
    pub(crate) group: u16,
    pub(crate) key_exchange: &'a [u8],
}

impl<'a> KeyShareEntry<'a> {
    pub(super) fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        Ok(Self {
            group: r.u16()?,
            key_exchange: r.nonempty::<2>()?,
        })
    }

    pub(super) fn write(self, w: &mut Writer) {
        w.u16(self.group);
        w.bytes::<2>(self.key_exchange);
    }
}

/// KEMTLS-PDK's ciphertext for the key that the client holds in advance.
#[derive(Clone, Copy)]
pub(crate) struct StoredAuthKey<'a> {
    pub(crate) key_fingerprint: &'a [u8],
    pub(crate) ciphertext: &'a [u8],
}

/// The `pre_shared_key` extension as a server reads it.
pub(crate) struct PskOffer<'a> {
    pub(crate) identities: Vec<&'a [u8]>,
    pub(crate) binders: Vec<&'a [u8]>,
    /// The bytes at the message's end that the binders do not cover.
    pub(crate) binders_len: usize,
}

impl<'a> PskOffer<'a> {
    fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        // The ticket's age matters only to 0-RTT.
        let identities = r.nonempty_list::<2, _>(|r| Ok((r.nonempty::<2>()?, r.u32()?).0))?;
        let binders_len = r.len();
        let binders = r.nonempty_list::<2, _>(Reader::nonempty::<1>)?;
        Alert::ILLEGAL_PARAMETER.unless(
            binders.len() == identities.len(),
            "the client's tickets and binders differ in number",
        )?;
        Ok(Self {
            identities,
            binders,
            binders_len,
        })
    }
}

/// A TLS 1.3 ClientHello as a server reads it.
pub(crate) struct ClientHello<'a> {
    pub(crate) random: [u8; 32],
    pub(crate) session_id: &'a [u8],
    pub(crate) cipher_suites: CodePoints<'a>,
    pub(crate) server_name: Option<&'a [u8]>,
    pub(crate) groups: CodePoints<'a>,
    pub(crate) key_shares: Vec<KeyShareEntry<'a>>,
    pub(crate) schemes: Option<Offered<'a>>,
    pub(crate) alpn: Option<Vec<&'a [u8]>>,
    pub(crate) wants_ocsp: bool,
    pub(crate) wants_scts: bool,
    pub(crate) cached_certificates: Vec<&'a [u8]>,
    /// Whether it can resume with a fresh key exchange.
    pub(crate) psk_dhe_ke: bool,
    pub(crate) psk: Option<PskOffer<'a>>,
    pub(crate) early_data: bool,
    pub(crate) stored_auth_key: Option<StoredAuthKey<'a>>,
    pub(crate) early_auth: bool,
}

impl<'a> ClientHello<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        let (legacy_version, random, session_id, cipher_suites, compression, mut extensions) =
            message.body().whole(|r| {
                let (version, random, session_id) = (r.u16()?, r.array()?, r.bytes::<1>()?);
                let (suites, compression) = (r.code_points::<2>()?, r.nonempty::<1>()?);
                Ok((
                    version,
                    random,
                    session_id,
                    suites,
                    compression,
                    Extensions::read_if_any(r)?,
                ))
            })?;
        Alert::DECODE_ERROR.unless(
            session_id.len() <= 32,
            "the client's session ID is too long",
        )?;
        let versions = extensions.take(ext::SUPPORTED_VERSIONS, Reader::code_points::<1>)?;
        Alert::PROTOCOL_VERSION.unless(
            legacy_version > 0x0300 && versions.is_some_and(|versions| versions.contains(TLS_1_3)),
            "the client offers only TLS 1.2 or older, and kemlab speaks only TLS 1.3",
        )?;
        Alert::ILLEGAL_PARAMETER.unless(compression == [0], "the client offers compression")?;

        let psk = extensions.take(ext::PRE_SHARED_KEY, PskOffer::read)?;
        let psk_modes = extensions.take(ext::PSK_KEY_EXCHANGE_MODES, Reader::nonempty::<1>)?;
        if psk.is_some() {
            let is_last = extensions.last == Some(ext::PRE_SHARED_KEY.code);
            Alert::ILLEGAL_PARAMETER
                .unless(is_last, "pre_shared_key is not the client's last extension")?;
            psk_modes.ok_or_else(|| ext::PSK_KEY_EXCHANGE_MODES.missing())?;
        }
        let groups = extensions.take(ext::SUPPORTED_GROUPS, Reader::code_points::<2>)?;
        let key_shares =
            extensions.take(ext::KEY_SHARE, |r| r.list::<2, _>(KeyShareEntry::read))?;
        let hello = Self {
            random,
            session_id,
            cipher_suites,
            server_name: extensions
                .take(ext::SERVER_NAME, read_server_name)?
                .flatten(),
            groups: groups.ok_or_else(|| ext::SUPPORTED_GROUPS.missing())?,
            key_shares: key_shares.ok_or_else(|| ext::KEY_SHARE.missing())?,
            schemes: extensions.take_schemes()?,
            alpn: extensions.take(ext::ALPN, |r| {
                r.nonempty_list::<2, _>(Reader::nonempty::<1>)
            })?,
            wants_ocsp: extensions.take(ext::STATUS_REQUEST, |r| Ok((r.u8()?, r.rest()).0))?
                == Some(ext::OCSP),
            wants_scts: extensions.take_flag(ext::SCT)?,
            cached_certificates: extensions
                .take(ext::CACHED_INFO, read_cached_info)?
                .unwrap_or_default(),
            psk_dhe_ke: psk_modes.is_some_and(|modes| modes.contains(&PSK_DHE_KE)),
            psk,
            early_data: extensions.take_flag(ext::EARLY_DATA)?,
            stored_auth_key: extensions.take(ext::STORED_AUTH_KEY, |r| {
                Ok(StoredAuthKey {
                    key_fingerprint: r.nonempty::<1>()?,
                    ciphertext: r.nonempty::<2>()?,
                })
            })?,
            early_auth: extensions.take_flag(ext::EARLY_AUTH)?,
        };
        hello.check_consistent()?;
        Ok(hello)
    }

    fn check_consistent(&self) -> Result<(), Error> {
        let mut groups: Vec<_> = self.key_shares.iter().map(|share| share.group).collect();
        groups.sort_unstable();
        let illegal = Alert::ILLEGAL_PARAMETER;
        illegal.unless(
            groups.windows(2).all(|pair| pair[0] != pair[1]),
            "the client sent two key shares for one group",
        )?;
        match self.stored_auth_key {
            Some(_) => illegal.unless(
                self.psk.is_none(),
                "the client offers both a stored key and a ticket",
            ),
            None => illegal.unless(
                !self.early_auth,
                "the client sent early_auth without stored_auth_key",
            ),
        }
    }

    pub(crate) fn key_share(&self, group: KemAlg) -> Option<&'a [u8]> {
        let code_point = group.code_point();
        self.key_shares
            .iter()
            .find(|share| share.group == code_point)
            .map(|share| share.key_exchange)
    }

    /// The schemes that the server may authenticate with, which a full handshake needs.
    pub(crate) fn required_schemes(&self) -> Result<Offered<'a>, Error> {
        self.schemes
            .ok_or_else(|| ext::SIGNATURE_ALGORITHMS.missing())
    }
}

fn read_server_name<'a>(r: &mut Reader<'a>) -> Result<Option<&'a [u8]>, Error> {
    let mut names = r.nonempty_list::<2, _>(|r| Ok((r.u8()?, r.nonempty::<2>()?)))?;
    names.retain(|name| name.0 == HOST_NAME);
    Alert::ILLEGAL_PARAMETER.unless(names.len() <= 1, "the client names more than one host")?;
    Ok(names.first().map(|name| name.1))
}

fn read_cached_info<'a>(r: &mut Reader<'a>) -> Result<Vec<&'a [u8]>, Error> {
    let objects = r.nonempty_list::<2, _>(|r| Ok((r.u8()?, r.nonempty::<1>()?)))?;
    Ok(objects
        .into_iter()
        .filter(|object| object.0 == ext::CACHED_CERTIFICATE)
        .map(|object| object.1)
        .collect())
}

/// What only a [scout](crate::scout) puts in its ClientHello.
#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) compression: Vec<u16>,
    pub(crate) padding: u16,
}

/// A ClientHello as a client writes it.
pub(crate) struct ClientHelloOffer<'a> {
    pub(crate) random: &'a [u8; 32],
    pub(crate) session_id: &'a [u8],
    pub(crate) cipher_suites: &'a [CipherSuite],
    pub(crate) server_name: Option<&'a str>,
    pub(crate) groups: &'a [KemAlg],
    pub(crate) key_shares: &'a [KeyShare],
    pub(crate) schemes: &'a [u16],
    pub(crate) certificate_schemes: &'a [u16],
    pub(crate) alpn: &'a [Vec<u8>],
    pub(crate) wants_staples: bool,
    pub(crate) cached_certificate: Option<&'a [u8]>,
    pub(crate) cookie: Option<&'a [u8]>,
    pub(crate) extras: &'a Extras,
    pub(crate) stored_auth_key: Option<StoredAuthKey<'a>>,
    pub(crate) early_auth: bool,
    pub(crate) wants_tickets: bool,
    /// A ticket, its obfuscated age and the length of its binder, which is written as zeros.
    pub(crate) psk: Option<(&'a [u8], u32, usize)>,
}

impl ClientHelloOffer<'_> {
    pub(crate) fn encode(&self) -> Result<Message, Error> {
        let shares: usize = self
            .key_shares
            .iter()
            .map(|share| share.public_key().len())
            .sum();
        MessageType::CLIENT_HELLO.encode(shares + 1024, |w| {
            w.u16(TLS_1_2);
            w.raw(self.random);
            w.bytes::<1>(self.session_id);
            w.code_points(self.cipher_suites.iter().map(|suite| suite.code_point()));
            w.bytes::<1>(&[0]);
            w.nested::<2>(|w| self.write_extensions(w));
        })
    }

    fn write_extensions(&self, w: &mut Writer) {
        w.extension_for(ext::SERVER_NAME, self.server_name, |w, name| {
            w.nested::<2>(|w| {
                w.u8(HOST_NAME);
                w.bytes::<2>(name.as_bytes());
            });
        });
        w.extension(ext::SUPPORTED_VERSIONS, |w| {
            w.bytes::<1>(&TLS_1_3.to_be_bytes())
        });
        w.extension(ext::SUPPORTED_GROUPS, |w| {
            w.code_points(self.groups.iter().map(|group| group.code_point()))
        });
        w.signature_algorithms(self.schemes, self.certificate_schemes);
        w.extension_for(
            ext::ALPN,
            (!self.alpn.is_empty()).then_some(self.alpn),
            |w, protocols| {
                w.nested::<2>(|w| protocols.iter().for_each(|protocol| w.bytes::<1>(protocol)));
            },
        );
        w.extension_if(
            self.wants_staples,
            ext::STATUS_REQUEST,
            &[ext::OCSP, 0, 0, 0, 0],
        );
        w.extension_if(self.wants_staples, ext::SCT, &[]);
        w.extension_for(ext::CACHED_INFO, self.cached_certificate, |w, hash| {
            w.nested::<2>(|w| {
                w.u8(ext::CACHED_CERTIFICATE);
                w.bytes::<1>(hash);
            });
        });
        let Extras {
            compression,
            padding,
        } = self.extras;
        if !compression.is_empty() {
            w.extension(ext::COMPRESS_CERTIFICATE, |w| {
                w.nested::<1>(|w| compression.iter().for_each(|&algorithm| w.u16(algorithm)));
            });
        }
        w.extension_if(*padding > 0, ext::PADDING, &vec![0; usize::from(*padding)]);
        w.extension_for(ext::COOKIE, self.cookie, Writer::bytes::<2>);
        w.extension_for(ext::STORED_AUTH_KEY, self.stored_auth_key, |w, stored| {
            w.bytes::<1>(stored.key_fingerprint);
            w.bytes::<2>(stored.ciphertext);
        });
        w.extension_if(self.early_auth, ext::EARLY_AUTH, &[]);
        w.extension_if(
            self.wants_tickets,
            ext::PSK_KEY_EXCHANGE_MODES,
            &[1, PSK_DHE_KE],
        );
        w.extension(ext::KEY_SHARE, |w| {
            w.nested::<2>(|w| {
                for share in self.key_shares {
                    let group = share.algorithm().code_point();
                    KeyShareEntry {
                        group,
                        key_exchange: share.public_key(),
                    }
                    .write(w);
                }
            });
        });
        w.extension_for(
            ext::PRE_SHARED_KEY,
            self.psk,
            |w, (ticket, age, binder_len)| {
                w.nested::<2>(|w| {
                    w.bytes::<2>(ticket);
                    w.u32(age);
                });
                w.nested::<2>(|w| w.bytes::<1>(&vec![0; binder_len]));
            },
        );
    }
}

impl Message {
    /// Fills in the one binder of our own ClientHello, which `compute` makes from the bytes before it.
    pub(crate) fn bind(
        &mut self,
        binder_len: usize,
        compute: impl FnOnce(&[u8]) -> kemlab_crypto::Secret,
    ) {
        let start = self.0.len() - binder_len;
        let binder = compute(&self.0[..start - 3]);
        self.0[start..].copy_from_slice(binder.expose());
    }
}
