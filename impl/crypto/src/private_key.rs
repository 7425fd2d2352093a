//! Long-term private keys.

use std::{fmt, path::Path};

use der::{AnyRef, Decode, Encode, Reader, Sequence, asn1::OctetStringRef};
use zeroize::Zeroizing;

use crate::{
    Error, KemAlg, KeyAlg, KeyKind, SharedSecret, SigAlg,
    adapters::{Decapsulator, Signer},
    combiner::{KemUse, with_kem, with_signature},
    error::check_length,
    scheme::Variant,
};

/// The private key behind a certificate. It stays expanded, and is wiped when dropped.
pub struct PrivateKey(Loaded);

enum Loaded {
    Signature(SigAlg, Box<dyn Signer>),
    Kem(KemAlg, Box<dyn Decapsulator>),
}

/// The fields of PKCS#8 (RFC 5958) that every key has.
pub(crate) struct PrivateKeyInfo<'a> {
    identifier: &'a [u8],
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

    fn encode(&self) -> der::Result<Vec<u8>> {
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

impl PrivateKey {
    /// Makes a fresh key.
    pub fn generate(alg: impl Into<KeyAlg>) -> Result<Self, Error> {
        Ok(Self(match alg.into() {
            KeyAlg::Signature(alg) => {
                Loaded::Signature(alg, with_signature(alg, |adapter| adapter.generate())?)
            }
            KeyAlg::Kem(alg) => {
                Loaded::Kem(alg, with_kem(alg, KemUse::Certified, |kem| kem.generate())?)
            }
        }))
    }

    /// Reads unencrypted PKCS#8 in DER.
    ///
    /// A key on a NIST curve looks the same for both kinds of use; `curve_kind` chooses.
    pub fn from_pkcs8(der: &[u8], curve_kind: KeyKind) -> Result<Self, Error> {
        let info = PrivateKeyInfo::parse(der)?;
        Self::from_parts(
            KeyAlg::from_identifier(info.identifier, curve_kind)?,
            info.private_key,
        )
    }

    /// Reads what PKCS#8 would wrap, such as a SEC1 `ECPrivateKey` or a PKCS#1 `RSAPrivateKey`.
    pub fn from_parts(alg: KeyAlg, private_key: &[u8]) -> Result<Self, Error> {
        Ok(Self(match alg {
            KeyAlg::Signature(alg) => {
                let key = with_signature(alg, |adapter| adapter.load_private(private_key))?;
                Loaded::Signature(alg.sized_for(key.public_key()), key)
            }
            KeyAlg::Kem(alg) => {
                let key = with_kem(alg, KemUse::Certified, |kem| kem.load_private(private_key))?;
                Loaded::Kem(alg, key)
            }
        }))
    }

    /// Writes unencrypted PKCS#8 in DER.
    pub fn to_pkcs8(&self) -> Result<Zeroizing<Vec<u8>>, Error> {
        let private_key = match &self.0 {
            Loaded::Signature(_, key) => key.export(),
            Loaded::Kem(_, key) => key.export(),
        }?;
        let info = PrivateKeyInfo {
            identifier: &self.algorithm().identifier(),
            private_key: &private_key,
        };
        info.encode()
            .map(Zeroizing::new)
            .map_err(|_| Error::Backend("encoding the private key"))
    }

    /// The algorithm.
    pub fn algorithm(&self) -> KeyAlg {
        match self.0 {
            Loaded::Signature(alg, _) => alg.into(),
            Loaded::Kem(alg, _) => alg.into(),
        }
    }

    /// The raw public key.
    pub fn public_key(&self) -> &[u8] {
        match &self.0 {
            Loaded::Signature(_, key) => key.public_key(),
            Loaded::Kem(_, key) => key.public_key(),
        }
    }

    /// The public key as a DER `SubjectPublicKeyInfo`.
    pub fn spki(&self) -> Vec<u8> {
        self.algorithm().spki(self.public_key())
    }

    /// Recovers the secret in `ciphertext`.
    ///
    /// Only a wrong length is an error. Any other bad ciphertext gives a random secret, so that a
    /// peer cannot tell it from a wrong key.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let Loaded::Kem(alg, key) = &self.0 else {
            return Err(Error::WrongKey("a signature key cannot decapsulate"));
        };
        check_length("ciphertext", ciphertext, alg.ciphertext_len())?;
        key.decapsulate(ciphertext).or_else(|_| {
            SharedSecret::random(with_kem(*alg, KemUse::Certified, |kem| kem.secret_len()))
        })
    }

    /// The entries of `signature_algorithms` under which this key can authenticate.
    pub fn schemes(&self) -> Vec<u16> {
        self.algorithm().schemes().collect()
    }

    /// Makes a handshake signature for `scheme`, one of the key's [`Self::schemes`].
    pub fn sign(&self, scheme: u16, message: &[u8]) -> Result<Vec<u8>, Error> {
        let (alg, key) = self.signer()?;
        key.sign(Variant::from_tls(alg, scheme)?, message)
    }

    /// Makes a certificate signature, to be labelled [`SigAlg::certificate_signature_id`].
    pub fn sign_certificate(&self, tbs: &[u8]) -> Result<Vec<u8>, Error> {
        let (alg, key) = self.signer()?;
        key.sign(alg.certificate_variant(), tbs)
    }

    /// Moves the index of a fresh stateful key into a new file. That file must never be copied, or
    /// restored from a backup. Other keys need none, and get none.
    pub fn create_index_file(&self, path: &Path) -> Result<(), Error> {
        self.stateful()
            .map_or(Ok(()), |key| Ok(key.create_index_file(path)?))
    }

    /// Gives a stateful key that was read from bytes its index file, without which it cannot sign.
    pub fn use_index_file(&self, path: &Path) {
        if let Some(key) = self.stateful() {
            key.use_index_file(path);
        }
    }

    fn stateful(&self) -> Option<&kemlab_xmss::SigningKey> {
        self.signer().ok()?.1.stateful()
    }

    fn signer(&self) -> Result<(SigAlg, &dyn Signer), Error> {
        match &self.0 {
            Loaded::Signature(alg, key) => Ok((*alg, key.as_ref())),
            Loaded::Kem(..) => Err(Error::WrongKey("a KEM key cannot sign")),
        }
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PrivateKey({}, redacted)", self.algorithm())
    }
}
