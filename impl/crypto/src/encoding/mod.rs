//! The ASN.1 structures that name and wrap keys.

pub(crate) mod foreign;

use der::{
    AnyRef, Decode, Encode, Reader, Sequence, Tag, Tagged,
    asn1::{ObjectIdentifier, OctetStringRef},
};

use crate::Error;

pub(crate) const EC_PUBLIC_KEY: ObjectIdentifier =
    ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
pub(crate) const RSA_ENCRYPTION: ObjectIdentifier =
    ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
const UNKNOWN: &str = "with an unknown identifier";

/// RFC 5280's `AlgorithmIdentifier`. The OID stays raw, since a UUID overflows `der`'s arcs.
#[derive(Clone, Copy, Sequence)]
pub(crate) struct AlgorithmIdentifier<'a> {
    pub(crate) oid: AnyRef<'a>,
    pub(crate) parameters: Option<AnyRef<'a>>,
}

impl<'a> AlgorithmIdentifier<'a> {
    /// That of a key on the curve that the `ECParameters` name.
    pub(crate) fn on_curve(parameters: AnyRef<'a>) -> Self {
        Self {
            oid: (&EC_PUBLIC_KEY).into(),
            parameters: Some(parameters),
        }
    }

    pub(crate) fn is(&self, oid: ObjectIdentifier) -> bool {
        self.oid == (&oid).into()
    }

    /// Whether it is `oid` with NULL or no parameters, which mean the same (RFC 4055, section 2.1).
    pub(crate) fn is_plain(&self, oid: ObjectIdentifier) -> bool {
        self.is(oid) && self.parameters.is_none_or(AnyRef::is_null)
    }

    fn is_composite(&self) -> bool {
        let oid = self.oid.decode_as::<ObjectIdentifier>();
        oid.is_ok_and(|oid| foreign::composite_arc(&oid.to_string()).is_some())
    }

    /// What to call it if it is none of ours.
    pub(crate) fn name(&self) -> String {
        let name = |oid: AnyRef<'_>| match oid.decode_as::<ObjectIdentifier>() {
            Ok(oid) => foreign::name(&oid.to_string()),
            Err(_) => UNKNOWN.into(),
        };
        match self.parameters.filter(|_| self.is(EC_PUBLIC_KEY)) {
            Some(curve) if curve.tag() == Tag::ObjectIdentifier => {
                format!("EC on the curve {}", name(curve))
            }
            Some(_) => "EC on a curve that is spelled out and not named".into(),
            None if self.parameters.is_some() && self.is_composite() => {
                format!(
                    "{} with parameters, which its draft forbids",
                    name(self.oid)
                )
            }
            None => name(self.oid),
        }
    }

    /// The error for an identifier that names nothing we have.
    pub(crate) fn unsupported(der: &[u8]) -> Error {
        let name = AlgorithmIdentifier::from_der(der).map(|id| id.name());
        Error::UnsupportedAlgorithm(name.unwrap_or_else(|_| UNKNOWN.into()))
    }
}

/// The fields of PKCS#8 (RFC 5958) that every key has.
pub(crate) struct PrivateKeyInfo<'a> {
    pub(crate) identifier: &'a [u8],
    pub(crate) private_key: &'a [u8],
}

impl<'a> PrivateKeyInfo<'a> {
    pub(crate) fn parse(der: &'a [u8]) -> Result<Self, Error> {
        let info = AnyRef::from_der(der).and_then(|info| {
            info.sequence(|fields| {
                let _version = u8::decode(fields)?;
                let identifier = fields.tlv_bytes()?;
                let private_key = <&OctetStringRef>::decode(fields)?.as_bytes();
                // Attributes and a copy of the public key may follow.
                fields.drain(fields.remaining_len())?;
                Ok(Self {
                    identifier,
                    private_key,
                })
            })
        });
        info.map_err(|_: der::Error| Error::InvalidPrivateKey("it is not valid PKCS#8"))
    }

    pub(crate) fn encode(&self) -> der::Result<Vec<u8>> {
        #[derive(Sequence)]
        struct Fields<'a> {
            version: u8,
            algorithm: AnyRef<'a>,
            private_key: &'a OctetStringRef,
        }
        let algorithm = AnyRef::from_der(self.identifier)?;
        Fields {
            version: 0,
            algorithm,
            private_key: OctetStringRef::new(self.private_key)?,
        }
        .to_der()
    }
}
