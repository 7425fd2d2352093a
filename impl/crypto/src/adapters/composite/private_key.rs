//! A composite's `privateKey`: the bare post-quantum seed, and then the classical key.

use der::{
    AnyRef, Decode, Encode, Sequence,
    asn1::{BitStringRef, ObjectIdentifier, OctetStringRef},
};
use zeroize::Zeroizing;

use crate::{
    Error, PrivateBytes,
    adapters::{EXPORT, MALFORMED_KEY, key_encoding, rsa::Rsa},
};

/// How the drafts encode the classical half.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// The bytes of an X25519 or Ed25519 key, without RFC 8410's OCTET STRING.
    Bare,
    /// An `ECPrivateKey` that names this curve and leaves out the public key.
    Curve(ObjectIdentifier),
    /// An `RSAPrivateKey` of this size.
    Rsa(&'static Rsa),
}

/// RFC 5915.
#[derive(Sequence)]
struct EcPrivateKey<'a> {
    version: u8,
    scalar: &'a OctetStringRef,
    #[asn1(context_specific = "0", optional = "true")]
    curve: Option<ObjectIdentifier>,
    #[asn1(context_specific = "1", optional = "true")]
    point: Option<BitStringRef<'a>>,
}

impl Form {
    /// The seed of `seed_len` bytes, and the classical key as its own adapter reads it.
    pub(super) fn split(self, key: &[u8], seed_len: usize) -> Result<(&[u8], PrivateBytes), Error> {
        let (seed, classical) = key
            .split_at_checked(seed_len)
            .ok_or(Error::InvalidPrivateKey("it is too short for a composite"))?;
        let classical = match self {
            Self::Bare => key_encoding::wrap_octets(classical)?,
            // The library would overlook what follows the key.
            _ if AnyRef::from_der(classical).is_err() => return Err(MALFORMED_KEY),
            _ => Zeroizing::new(classical.to_vec()),
        };
        Ok((seed, classical))
    }

    /// Joins what the halves' own adapters export. A composite's first half always has its seed.
    pub(super) fn join(self, tagged_seed: &[u8], classical: &[u8]) -> Result<PrivateBytes, Error> {
        let seed = AnyRef::from_der(tagged_seed).map_err(|_| EXPORT)?.value();
        let after_seed = |classical: &[u8]| Zeroizing::new([seed, classical].concat());
        Ok(match self {
            Self::Bare => after_seed(key_encoding::unwrap_octets(classical)?),
            Self::Rsa(_) => after_seed(classical),
            Self::Curve(curve) => {
                let trimmed = EcPrivateKey::from_der(classical).and_then(|key| {
                    EcPrivateKey {
                        curve: Some(curve),
                        point: None,
                        ..key
                    }
                    .to_der()
                });
                after_seed(&trimmed.map(Zeroizing::new).map_err(|_| EXPORT)?)
            }
        })
    }

    /// A composite's OID fixes the size of its RSA key, where RSA's own does not.
    pub(super) fn check_size(self, classical_public_key: &[u8]) -> Result<(), Error> {
        match self {
            Self::Rsa(rsa) => rsa.check_modulus(classical_public_key),
            Self::Bare | Self::Curve(_) => Ok(()),
        }
    }
}
