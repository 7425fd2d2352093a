//! X.509 algorithm identifiers.

use std::{collections::HashMap, sync::LazyLock};

use der::{AnyRef, Decode, Encode, Sequence, Tag, asn1::ObjectIdentifier};

use super::{KeyAlg, KeyKind};
use crate::Error;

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
    oid: AnyRef<'a>,
    parameters: Option<AnyRef<'a>>,
}

impl AlgorithmIdentifier<'_> {
    /// The error for an identifier that names nothing we have.
    pub(crate) fn unsupported(der: &[u8]) -> Error {
        let dotted = |any: AnyRef<'_>| any.decode_as::<ObjectIdentifier>().ok();
        let name = AlgorithmIdentifier::from_der(der).ok().and_then(|id| {
            let oid = dotted(id.oid)?;
            let curve = id.parameters.and_then(dotted);
            Some(curve.map_or(oid.to_string(), |curve| format!("{oid} on curve {curve}")))
        });
        Error::UnsupportedAlgorithm(name.unwrap_or_else(|| "with an unknown identifier".into()))
    }
}

const SMALL: &str = "an identifier is far below DER's length limit";

impl KeyAlg {
    fn id(self) -> Option<&'static Id> {
        match self {
            Self::Signature(alg) => alg.parts.single().map(|row| &row.id),
            Self::Kem(alg) => alg.parts.single().map(|row| &row.id),
        }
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
            .ok_or_else(|| AlgorithmIdentifier::unsupported(der))?;
        Ok(*named
            .iter()
            .find(|alg| alg.kind() == curve_kind)
            .unwrap_or(&named[0]))
    }
}
