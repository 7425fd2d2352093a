//! Long-term private keys.

use std::{fmt, path::Path};

use der::{AnyRef, Decode, Encode, Tag, TagNumber, Tagged};
use zeroize::Zeroizing;

use crate::{
    Decapsulator, Error, KemAlg, KeyAlg, KeyKind, Registry, SharedSecret, SigAlg,
    adapters::SignerAdapter,
    combiner::{KemUse, with_kem, with_signature},
    encoding::{AlgorithmIdentifier, PrivateKeyInfo},
    error::check_length,
    public_key::Spki,
    variant::{PssOnly, Variant, rsa_schemes},
};

/// The private key behind a certificate. It stays expanded, and is wiped when dropped.
pub struct PrivateKey {
    loaded: Loaded,
    pss_only: Option<PssOnly>,
}

enum Loaded {
    Signature(SigAlg, Box<dyn SignerAdapter>),
    Kem(KemAlg, Box<dyn Decapsulator>),
}

/// The `parameters` of a SEC1 `ECPrivateKey` (RFC 5915).
fn sec1_curve(der: &[u8]) -> Option<AnyRef<'_>> {
    const PARAMETERS: Tag = Tag::ContextSpecific {
        constructed: true,
        number: TagNumber(0),
    };
    let fields = Vec::<AnyRef<'_>>::from_der(der).ok()?;
    let field = fields.iter().find(|field| field.tag() == PARAMETERS)?;
    AnyRef::from_der(field.value()).ok()
}

impl PrivateKey {
    fn unrestricted(loaded: Loaded) -> Self {
        Self {
            loaded,
            pss_only: None,
        }
    }

    /// Makes a fresh key.
    pub fn generate(alg: impl Into<KeyAlg>) -> Result<Self, Error> {
        Ok(Self::unrestricted(match alg.into() {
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
        Self::from_pkcs8_with(der, curve_kind, &Registry::default())
    }

    /// As [`Self::from_pkcs8`], also for the algorithms that were added to `registry`.
    pub fn from_pkcs8_with(
        der: &[u8],
        curve_kind: KeyKind,
        registry: &Registry,
    ) -> Result<Self, Error> {
        let info = PrivateKeyInfo::parse(der)?;
        let alg = registry.identify(info.identifier, curve_kind)?;
        Ok(Self {
            pss_only: PssOnly::of(info.identifier)?,
            ..Self::from_parts(alg, info.private_key)?
        })
    }

    /// Reads a SEC1 `ECPrivateKey` in DER, as a key of the given `kind`.
    pub fn from_sec1(der: &[u8], kind: KeyKind) -> Result<Self, Error> {
        let named = sec1_curve(der).map(|curve| AlgorithmIdentifier::on_curve(curve).to_der());
        if let Some(Ok(id)) = named {
            return Self::from_parts(KeyAlg::from_identifier(&id, kind)?, der);
        }
        KeyAlg::all()
            .filter(|alg| alg.is_on_nist_curve() && alg.kind() == kind)
            .find_map(|alg| Self::from_parts(alg, der).ok())
            .ok_or(Error::InvalidPrivateKey(
                "it is malformed, or not on P-256, P-384 or P-521",
            ))
    }

    /// Reads what PKCS#8 would wrap, such as a SEC1 `ECPrivateKey` or a PKCS#1 `RSAPrivateKey`.
    pub fn from_parts(alg: KeyAlg, private_key: &[u8]) -> Result<Self, Error> {
        Ok(Self::unrestricted(match alg {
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

    /// This key as a certificate with the DER `SubjectPublicKeyInfo` `spki` labels it, or `None` if
    /// that holds another key. The label says whether an RSA key is for PSS only, and peers go by it.
    pub fn certified_as(self, spki: &[u8]) -> Result<Option<Self>, Error> {
        let registry = Registry::holding([self.algorithm()]);
        let Spki { alg, pss_only, key } = Spki::parse(spki, self.algorithm().kind(), &registry)?;
        let is_same = alg == self.algorithm() && alg.uncompressed(key)? == self.public_key();
        Ok(is_same.then_some(Self { pss_only, ..self }))
    }

    fn identifier(&self) -> Vec<u8> {
        self.pss_only
            .map_or_else(|| self.algorithm().identifier(), PssOnly::identifier)
    }

    /// Writes unencrypted PKCS#8 in DER.
    pub fn to_pkcs8(&self) -> Result<Zeroizing<Vec<u8>>, Error> {
        let private_key = match &self.loaded {
            Loaded::Signature(_, key) => key.export(),
            Loaded::Kem(_, key) => key.export(),
        }?;
        let info = PrivateKeyInfo {
            identifier: &self.identifier(),
            private_key: &private_key,
        };
        info.encode()
            .map(Zeroizing::new)
            .map_err(|_| Error::Backend("encoding the private key"))
    }

    /// The algorithm.
    pub fn algorithm(&self) -> KeyAlg {
        match self.loaded {
            Loaded::Signature(alg, _) => alg.into(),
            Loaded::Kem(alg, _) => alg.into(),
        }
    }

    /// The raw public key.
    pub fn public_key(&self) -> &[u8] {
        match &self.loaded {
            Loaded::Signature(_, key) => key.public_key(),
            Loaded::Kem(_, key) => key.public_key(),
        }
    }

    /// The public key as a DER `SubjectPublicKeyInfo`.
    pub fn spki(&self) -> Vec<u8> {
        Spki::encode(self.identifier(), self.public_key())
    }

    /// Recovers the secret in `ciphertext`.
    ///
    /// Only a wrong length is an error. Any other bad ciphertext gives a random secret, so that a
    /// peer cannot tell it from a wrong key.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let Loaded::Kem(alg, key) = &self.loaded else {
            return Err(Error::WrongKey("a signature key cannot decapsulate"));
        };
        check_length("ciphertext", ciphertext, alg.ciphertext_len())?;
        key.decapsulate(ciphertext).or_else(|_| {
            SharedSecret::random(with_kem(*alg, KemUse::Certified, |kem| kem.secret_len()))
        })
    }

    /// The entries of `signature_algorithms` under which this key can authenticate. There is none
    /// for an RSA key that is restricted to a form of PSS which TLS lacks.
    pub fn schemes(&self) -> Vec<u16> {
        match self.pss_only {
            Some(_) => rsa_schemes(self.pss_only).map(|own| own.0).collect(),
            None => self.algorithm().schemes().collect(),
        }
    }

    /// Makes a handshake signature for `scheme`, one of the key's [`Self::schemes`].
    pub fn sign(&self, scheme: u16, message: &[u8]) -> Result<Vec<u8>, Error> {
        let (alg, key) = self.signer()?;
        key.sign(Variant::from_tls(alg, self.pss_only, scheme)?, message)
    }

    /// Makes a certificate signature, to be labelled [`Self::certificate_signature_id`].
    pub fn sign_certificate(&self, tbs: &[u8]) -> Result<Vec<u8>, Error> {
        let (alg, key) = self.signer()?;
        let pss = self.pss_only.map(PssOnly::for_certificates);
        key.sign(pss.map_or(alg.certificate_variant(), Variant::RsaPss), tbs)
    }

    /// Whether the key can make a certificate signature with the DER `AlgorithmIdentifier` `id`.
    #[doc(hidden)]
    pub fn signs_certificates_as(&self, id: &[u8]) -> bool {
        self.variant_for(id).is_ok()
    }

    /// Makes a certificate signature that is labelled `id`. An RSA key has several to choose from.
    #[doc(hidden)]
    pub fn sign_certificate_as(&self, id: &[u8], tbs: &[u8]) -> Result<Vec<u8>, Error> {
        self.signer()?.1.sign(self.variant_for(id)?, tbs)
    }

    fn variant_for(&self, id: &[u8]) -> Result<Variant, Error> {
        let (alg, _) = self.signer()?;
        match Variant::from_x509(alg, self.pss_only, id)? {
            variant @ (Variant::RsaPkcs1(_) | Variant::RsaPss(_)) if alg.is_rsa() => Ok(variant),
            variant if variant == alg.certificate_variant() => Ok(variant),
            _ => Err(Error::WrongKey("it does not sign with that hash")),
        }
    }

    /// The DER `AlgorithmIdentifier` of this key's certificate signatures. It is
    /// [`SigAlg::certificate_signature_id`], unless the key is restricted to RSA-PSS.
    pub fn certificate_signature_id(&self) -> Result<Vec<u8>, Error> {
        Ok(match self.pss_only {
            Some(key) => key.for_certificates().identifier(),
            None => self.signer()?.0.certificate_signature_id(),
        })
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

    fn signer(&self) -> Result<(SigAlg, &dyn SignerAdapter), Error> {
        match &self.loaded {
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
