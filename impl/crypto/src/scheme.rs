//! What a signature's label in TLS or X.509 asks of a key.

use der::Decode;

use crate::{
    Error, KeyAlg, KeyKind, SigAlg,
    encoding::AlgorithmIdentifier,
    variant::{
        OIDS, Pss, PssOnly, RSA_PKCS1, RSA_PSS_PSS, RSA_PSS_RSAE, RSASSA_PSS, Variant, rsa_schemes,
    },
};

/// What the `AlgorithmIdentifier` of a certificate's signature says.
enum Label {
    /// An RSA or ECDSA signature, by a key of any size.
    Variant(Variant),
    /// The one signature of this algorithm.
    Algorithm(SigAlg),
}

impl Label {
    fn parse(der: &[u8]) -> Result<Self, Error> {
        if let Ok(id) = AlgorithmIdentifier::from_der(der) {
            if id.is(RSASSA_PSS) {
                return Ok(Self::Variant(Variant::RsaPss(Pss::parse(id.parameters)?)));
            }
            if let Some(&(variant, _)) = OIDS.iter().find(|name| id.is_plain(name.1)) {
                return Ok(Self::Variant(variant));
            }
        }
        match KeyAlg::from_identifier(der, KeyKind::Signature)? {
            KeyAlg::Signature(alg) if alg.certificate_variant() == Variant::Native => {
                Ok(Self::Algorithm(alg))
            }
            _ => Err(AlgorithmIdentifier::unsupported(der)),
        }
    }
}

impl Variant {
    /// How a key of `alg` makes a certificate signature that is labelled `id`.
    pub(crate) fn from_x509(
        alg: SigAlg,
        pss_only: Option<PssOnly>,
        id: &[u8],
    ) -> Result<Self, Error> {
        let key = KeyAlg::Signature(alg);
        if key.is_added() && key.identifier() == id {
            return Ok(Self::Native);
        }
        match Label::parse(id)? {
            Label::Variant(variant) if pss_only.is_some_and(|key| !key.allows(variant)) => Err(
                Error::WrongKey("the issuer's key is restricted to RSA-PSS of another form"),
            ),
            Label::Variant(variant) if alg.certificate_variant() != Self::Native => Ok(variant),
            Label::Algorithm(named) if named.code_point() == alg.code_point() => Ok(Self::Native),
            _ => Err(Error::WrongKey(
                "the signature's algorithm is not that of the issuer's key",
            )),
        }
    }

    /// How a key of `alg` makes a handshake signature that is labelled `scheme`.
    pub(crate) fn from_tls(
        alg: SigAlg,
        pss_only: Option<PssOnly>,
        scheme: u16,
    ) -> Result<Self, Error> {
        if pss_only.is_some() && RSA_PSS_RSAE.contains(&scheme) {
            return Err(Error::WrongKey(
                "a key for PSS only cannot sign under rsa_pss_rsae",
            ));
        }
        let variant = match alg.is_rsa() {
            true => rsa_schemes(pss_only).find_map(|own| (own.0 == scheme).then_some(own.1)),
            false => (alg.code_point() == scheme).then_some(Self::Native),
        };
        variant.ok_or(Error::WrongKey(
            "the signature scheme is not that of the key",
        ))
    }
}

impl SigAlg {
    /// The entries of `signature_algorithms_cert` of which a peer must list one to verify this
    /// certificate `signature`, labelled with the DER `AlgorithmIdentifier` `id`. There is none for
    /// an algorithm that this build lacks.
    pub fn schemes_that_verify(id: &[u8], signature: &[u8]) -> Vec<u16> {
        match Label::parse(id) {
            // TLS names the issuer's curve, which shows only in the signature's length.
            Ok(Label::Variant(Variant::Ecdsa(_))) => Self::all()
                .filter(|alg| matches!(alg.certificate_variant(), Variant::Ecdsa(_)))
                .find(|alg| signature.len() <= alg.signature_len())
                .map(Self::code_point)
                .into_iter()
                .collect(),
            Ok(Label::Variant(Variant::RsaPkcs1(hash))) => vec![RSA_PKCS1[hash as usize]],
            // TLS names the label of the issuer's key too, which does not show at all.
            Ok(Label::Variant(Variant::RsaPss(Pss { hash, .. }))) => {
                vec![RSA_PSS_RSAE[hash as usize], RSA_PSS_PSS[hash as usize]]
            }
            Ok(Label::Algorithm(alg)) => vec![alg.code_point()],
            Ok(Label::Variant(Variant::Native)) | Err(_) => Vec::new(),
        }
    }

    /// Names, for people, the certificate signature that this DER `AlgorithmIdentifier` labels.
    pub fn describe_certificate_signature(id: &[u8]) -> String {
        let (family, hash) = match Label::parse(id) {
            Ok(Label::Variant(Variant::Ecdsa(hash))) => ("ECDSA", hash),
            Ok(Label::Variant(Variant::RsaPkcs1(hash))) => ("RSA PKCS#1", hash),
            Ok(Label::Variant(Variant::RsaPss(pss))) => ("RSA-PSS", pss.hash),
            Ok(Label::Variant(Variant::Native)) => {
                return AlgorithmIdentifier::unsupported(id).to_string();
            }
            Ok(Label::Algorithm(alg)) => return alg.title().replace("RSA-2048", "RSA"),
            Err(unsupported) => return unsupported.to_string(),
        };
        format!("{family} with SHA-{}", hash.bits())
    }
}
