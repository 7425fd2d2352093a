//! X.509 algorithm identifiers.

use std::{collections::HashMap, sync::LazyLock};

use der::{AnyRef, Decode, Encode, Tag, asn1::ObjectIdentifier};

use super::{KeyAlg, KeyKind, Parts};
use crate::{
    Error,
    encoding::{AlgorithmIdentifier, EC_PUBLIC_KEY, RSA_ENCRYPTION},
    variant::RSASSA_PSS,
};

/// `2.25.192385893630527410820006197837831546834`: an arc made from a UUID, which X.667 lets
/// anyone take without registering.
const PRIVATE_ARC: [u8; 20] = [
    0x69, 0x82, 0xa1, 0xbc, 0x96, 0xb8, 0xe6, 0xfd, 0xaa, 0xa7, 0xf7, 0xbc, 0x8b, 0x87, 0xcf, 0xde,
    0xcf, 0x8c, 0xcf, 0x52,
];

/// How X.509 names a row's keys.
pub(crate) enum Id {
    /// An OID with no parameters.
    Oid(ObjectIdentifier),
    /// `id-ecPublicKey` on this named curve.
    Curve(ObjectIdentifier),
    Rsa,
    /// None is assigned: the OID is the row's arc under [`PRIVATE_ARC`].
    Private,
    /// The contents of a user's OID, and of the one under which the row's hybrids are.
    Added {
        own: &'static [u8],
        hybrids: &'static [u8],
    },
}

impl<A: ?Sized> Parts<A> {
    /// The contents of the OID. `branch` keeps the private OIDs of KEMs and signatures apart.
    fn oid(self, branch: u8) -> Vec<u8> {
        let (pq, classical) = self.arcs();
        match (&self.main().id, self.single().is_some()) {
            (Id::Oid(oid), true) => oid.as_bytes().to_vec(),
            (Id::Curve(_), true) => EC_PUBLIC_KEY.as_bytes().to_vec(),
            (Id::Rsa, true) => RSA_ENCRYPTION.as_bytes().to_vec(),
            (Id::Added { own, .. }, true) => own.to_vec(),
            (Id::Added { hybrids, .. }, false) => [hybrids, &[classical][..]].concat(),
            _ => [&PRIVATE_ARC[..], &[branch, pq, classical]].concat(),
        }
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

    /// Whether the key is one point on a NIST curve.
    pub(crate) fn is_on_nist_curve(self) -> bool {
        matches!(self.id(), Some(Id::Curve(_)))
    }

    /// The contents of the key's OID.
    pub(crate) fn oid_contents(self) -> Vec<u8> {
        match self {
            Self::Kem(alg) => alg.parts.oid(1),
            Self::Signature(alg) => alg.parts.oid(2),
        }
    }

    /// The DER encoding of the key's OID.
    pub(crate) fn oid(self) -> Vec<u8> {
        AnyRef::new(Tag::ObjectIdentifier, &self.oid_contents())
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

    /// The built-in algorithm that a DER `AlgorithmIdentifier` names. The NIST curves have one
    /// identifier for both kinds of key, and `curve_kind` chooses.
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
