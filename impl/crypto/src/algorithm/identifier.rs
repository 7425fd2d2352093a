//! X.509 algorithm identifiers.

use std::{collections::HashMap, sync::LazyLock};

use der::{AnyRef, Decode, Encode, Sequence, Tag, Tagged, asn1::ObjectIdentifier};

use super::{KeyAlg, KeyKind, foreign};
use crate::{Error, pss::RSASSA_PSS};

/// `2.25.192385893630527410820006197837831546834`: an arc made from a UUID, which X.667 lets
/// anyone take without registering.
const PRIVATE_ARC: [u8; 20] = [
    0x69, 0x82, 0xa1, 0xbc, 0x96, 0xb8, 0xe6, 0xfd, 0xaa, 0xa7, 0xf7, 0xbc, 0x8b, 0x87, 0xcf, 0xde,
    0xcf, 0x8c, 0xcf, 0x52,
];
const EC_PUBLIC_KEY: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const RSA_ENCRYPTION: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");

/// How X.509 names a row's keys.
pub(super) enum Id {
    /// An OID with no parameters.
    Oid(ObjectIdentifier),
    /// `id-ecPublicKey` on this named curve.
    Curve(ObjectIdentifier),
    Rsa,
    /// None is assigned: the OID is computed under [`PRIVATE_ARC`].
    Private,
}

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
            None => name(self.oid),
        }
    }

    /// The error for an identifier that names nothing we have.
    pub(crate) fn unsupported(der: &[u8]) -> Error {
        let name = AlgorithmIdentifier::from_der(der).map(|id| id.name());
        Error::UnsupportedAlgorithm(name.unwrap_or_else(|_| UNKNOWN.into()))
    }
}

const UNKNOWN: &str = "with an unknown identifier";
const SMALL: &str = "an identifier is far below DER's length limit";

impl KeyAlg {
    fn id(self) -> Option<&'static Id> {
        match self {
            Self::Signature(alg) => alg.parts.single().map(|row| &row.id),
            Self::Kem(alg) => alg.parts.single().map(|row| &row.id),
        }
    }

    /// Whether the key is one point on a NIST curve.
    pub(crate) fn is_on_nist_curve(self) -> bool {
        matches!(self.id(), Some(Id::Curve(_)))
    }

    /// The DER encoding of the key's OID.
    pub(crate) fn oid(self) -> Vec<u8> {
        let content = match self.id() {
            Some(Id::Oid(oid)) => oid.as_bytes().to_vec(),
            Some(Id::Curve(_)) => EC_PUBLIC_KEY.as_bytes().to_vec(),
            Some(Id::Rsa) => RSA_ENCRYPTION.as_bytes().to_vec(),
            Some(Id::Private) | None => {
                let (branch, (pq, classical)) = match self {
                    Self::Kem(alg) => (1, alg.parts.indices()),
                    Self::Signature(alg) => (2, alg.parts.indices()),
                };
                [&PRIVATE_ARC[..], &[branch, pq, classical]].concat()
            }
        };
        AnyRef::new(Tag::ObjectIdentifier, &content)
            .and_then(|oid| oid.to_der())
            .expect(SMALL)
    }

    /// The DER `AlgorithmIdentifier` of such a key.
    pub(crate) fn identifier(self) -> Vec<u8> {
        let parameters = match self.id() {
            Some(Id::Curve(curve)) => Some(AnyRef::from(curve)),
            Some(Id::Rsa) => Some(AnyRef::NULL),
            _ => None,
        };
        let oid = self.oid();
        let oid = AnyRef::from_der(&oid).expect(SMALL);
        AlgorithmIdentifier { oid, parameters }
            .to_der()
            .expect(SMALL)
    }

    /// The algorithm that a DER `AlgorithmIdentifier` names. The NIST curves have one identifier for
    /// both kinds of key, and `curve_kind` chooses.
    pub(crate) fn from_identifier(der: &[u8], curve_kind: KeyKind) -> Result<Self, Error> {
        static KNOWN: LazyLock<HashMap<Vec<u8>, Vec<KeyAlg>>> = LazyLock::new(|| {
            let mut known = HashMap::<_, Vec<_>>::new();
            KeyAlg::all().for_each(|alg| known.entry(alg.identifier()).or_default().push(alg));
            known
        });
        let named = KNOWN
            .get(der)
            .or_else(|| {
                let id = AlgorithmIdentifier::from_der(der).ok()?;
                let rsa = AlgorithmIdentifier {
                    oid: (&RSA_ENCRYPTION).into(),
                    parameters: Some(AnyRef::NULL),
                };
                // The other labels of an RSA key: without its NULL, or for PSS only.
                (id.is_plain(RSA_ENCRYPTION) || id.is(RSASSA_PSS)).then_some(())?;
                KNOWN.get(&rsa.to_der().ok()?)
            })
            .ok_or_else(|| AlgorithmIdentifier::unsupported(der))?;
        Ok(*named
            .iter()
            .find(|alg| alg.kind() == curve_kind)
            .unwrap_or(&named[0]))
    }
}
