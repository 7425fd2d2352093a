//! The parameters of RSA-PSS, in signatures and in keys that are for PSS only (RFC 4055).

use der::{AnyRef, Decode, Encode, Sequence, asn1::ObjectIdentifier};

use super::{Sha, Variant};
use crate::{Error, encoding::AlgorithmIdentifier};

pub(crate) const RSASSA_PSS: ObjectIdentifier = oid("1.2.840.113549.1.1.10");
const MGF1: ObjectIdentifier = oid("1.2.840.113549.1.1.8");
/// In the order of [`Sha`].
static HASHES: [(Sha, ObjectIdentifier); 3] = [
    (Sha::Sha256, oid("2.16.840.1.101.3.4.2.1")),
    (Sha::Sha384, oid("2.16.840.1.101.3.4.2.2")),
    (Sha::Sha512, oid("2.16.840.1.101.3.4.2.3")),
];
const DEFAULT_SALT_LEN: u16 = 20;

const fn oid(dotted: &str) -> ObjectIdentifier {
    ObjectIdentifier::new_unwrap(dotted)
}

/// The mask is MGF1 with the same hash: `aws-lc-rs` has no other, and nor has TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pss {
    pub(crate) hash: Sha,
    pub(crate) salt_len: u16,
}

/// `RSASSA-PSS-params`.
#[derive(Sequence)]
struct Parameters<'a> {
    #[asn1(context_specific = "0", optional = "true")]
    hash: Option<AlgorithmIdentifier<'a>>,
    #[asn1(context_specific = "1", optional = "true")]
    mask: Option<AlgorithmIdentifier<'a>>,
    #[asn1(context_specific = "2", optional = "true")]
    salt_len: Option<u16>,
    #[asn1(context_specific = "3", optional = "true")]
    trailer: Option<u8>,
}

fn unsupported(what: &str) -> Error {
    Error::UnsupportedAlgorithm(format!("RSA-PSS with {what}"))
}

/// The hash that `id` names, or else its name. The default is SHA-1.
fn parse_hash(id: Option<AlgorithmIdentifier<'_>>) -> Result<Sha, String> {
    let id = id.ok_or("SHA-1")?;
    let known = HASHES.iter().find(|hash| id.is_plain(hash.1));
    known.map(|hash| hash.0).ok_or_else(|| id.name())
}

impl Pss {
    /// A salt of the hash's length: the only form that TLS has.
    pub(crate) const fn usual(hash: Sha) -> Self {
        Self {
            hash,
            salt_len: hash.bits() / 8,
        }
    }

    /// Reads the parameters of an `id-RSASSA-PSS` identifier.
    pub(crate) fn parse(parameters: Option<AnyRef<'_>>) -> Result<Self, Error> {
        let malformed = || unsupported("malformed parameters");
        let fields: Parameters<'_> = parameters
            .and_then(|parameters| parameters.decode_as().ok())
            .filter(|fields: &Parameters<'_>| fields.trailer.is_none_or(|trailer| trailer == 1))
            .ok_or_else(malformed)?;
        let hash = parse_hash(fields.hash).map_err(|name| unsupported(&name))?;
        let mask = fields.mask.map(|mask| match mask.parameters {
            _ if !mask.is(MGF1) => Err(unsupported(&format!("the mask {}", mask.name()))),
            hash => hash
                .and_then(|hash| hash.decode_as().ok())
                .ok_or_else(malformed),
        });
        if parse_hash(mask.transpose()?) != Ok(hash) {
            return Err(unsupported(
                "one hash for the message and another for the mask",
            ));
        }
        Ok(Self {
            hash,
            salt_len: fields.salt_len.unwrap_or(DEFAULT_SALT_LEN),
        })
    }

    /// The DER `AlgorithmIdentifier` with these parameters.
    pub(crate) fn identifier(self) -> Vec<u8> {
        let encode = || {
            let hash = AlgorithmIdentifier {
                oid: (&HASHES[self.hash as usize].1).into(),
                parameters: Some(AnyRef::NULL),
            };
            let mask_hash = hash.to_der()?;
            let mask = AlgorithmIdentifier {
                oid: (&MGF1).into(),
                parameters: Some(AnyRef::from_der(&mask_hash)?),
            };
            // DER leaves out what has its default value.
            let parameters = Parameters {
                hash: Some(hash),
                mask: Some(mask),
                salt_len: (self.salt_len != DEFAULT_SALT_LEN).then_some(self.salt_len),
                trailer: None,
            };
            AlgorithmIdentifier {
                oid: (&RSASSA_PSS).into(),
                parameters: Some(AnyRef::from_der(&parameters.to_der()?)?),
            }
            .to_der()
        };
        encode().expect("an identifier is far below DER's length limit")
    }
}

/// What a key that is labelled `id-RSASSA-PSS` may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PssOnly {
    /// The only hash and the shortest salt, if the key names any.
    bound: Option<Pss>,
}

impl PssOnly {
    /// The restriction in a key's DER `AlgorithmIdentifier`, if it has one.
    pub(crate) fn of(id: &[u8]) -> Result<Option<Self>, Error> {
        let Some(id) = AlgorithmIdentifier::from_der(id)
            .ok()
            .filter(|id| id.is(RSASSA_PSS))
        else {
            return Ok(None);
        };
        let bound = (!id.is_plain(RSASSA_PSS)).then(|| Pss::parse(id.parameters));
        Ok(Some(Self {
            bound: bound.transpose()?,
        }))
    }

    /// The key's DER `AlgorithmIdentifier`.
    pub(crate) fn identifier(self) -> Vec<u8> {
        let unbound = AlgorithmIdentifier {
            oid: (&RSASSA_PSS).into(),
            parameters: None,
        };
        self.bound.map_or_else(
            || unbound.to_der().expect("an OID is short"),
            Pss::identifier,
        )
    }

    /// RFC 4055, section 3.3.
    pub(crate) fn allows(self, variant: Variant) -> bool {
        let Variant::RsaPss(pss) = variant else {
            return false;
        };
        self.bound
            .is_none_or(|bound| pss.hash == bound.hash && pss.salt_len >= bound.salt_len)
    }

    /// How the key signs certificates.
    pub(crate) fn for_certificates(self) -> Pss {
        self.bound.unwrap_or(Pss::usual(Sha::Sha256))
    }
}
