//! A certificate as bytes, and what it says.

use std::{fmt, sync::Arc, time::SystemTime};

use der::{Encode, Reader, asn1::BitStringRef};
use kemlab_crypto::{KeyAlg, PublicKey, Registry, SigAlg};

use crate::{
    Invalid, Properties, ServerName, TrustAnchorId,
    asn1::{fields, sequence},
    mtc_names::PROOF_ALGORITHM,
    mtc_proof::{Form, Proof},
    parse::Parsed,
    pem,
};

/// The DER of a certificate. It is parsed where it is used, and cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Certificate(Arc<[u8]>);

/// What a certificate says. None of it is verified. Its text is escaped, so it is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CertificateInfo {
    /// The subject's distinguished name.
    pub subject: String,
    /// The issuer's distinguished name.
    pub issuer: String,
    /// The DNS names and IP addresses.
    pub names: Vec<String>,
    /// The start of the validity period.
    pub not_before: SystemTime,
    /// The end of the validity period.
    pub not_after: SystemTime,
    /// Whether it may issue certificates.
    pub is_ca: bool,
    /// The algorithm of the key.
    pub algorithm: KeyAlg,
    /// The length of the raw key in bytes.
    pub public_key_len: usize,
    /// The algorithm of the issuer's signature, for people to read.
    pub signature_algorithm: String,
    /// The length of the issuer's signature in bytes.
    pub signature_len: usize,
}

impl Certificate {
    /// Wraps `der` without looking at it.
    pub fn from_der(der: impl Into<Arc<[u8]>>) -> Self {
        Self(der.into())
    }

    /// From the DER of its first two fields, and the bytes of its signature.
    pub(crate) fn assemble(tbs: &[u8], id: &[u8], signature: &[u8]) -> der::Result<Self> {
        let signature = BitStringRef::from_bytes(signature)?.to_der()?;
        Ok(Self::from_der(sequence(&[tbs, id, &signature])?))
    }

    /// The encoded certificate.
    pub fn der(&self) -> &[u8] {
        &self.0
    }

    /// The certificate as a PEM block.
    pub fn to_pem(&self) -> String {
        pem::encode(pem::CERTIFICATE, &self.0).to_string()
    }

    /// The certificate as PEM for a trust store, which will name it `id`.
    pub fn to_pem_named(&self, id: &TrustAnchorId) -> String {
        Properties::of_anchor(id.clone()).to_pem() + &self.to_pem()
    }

    /// Whether it is labelled as a Merkle Tree Certificate of [`mtc::DRAFT`](crate::mtc::DRAFT), and
    /// so is for [`mtc::Trust`](crate::mtc::Trust) to verify. It reads no more than that label.
    pub fn is_mtc(&self) -> bool {
        let id = fields(&self.0).and_then(|mut outer| outer.tlv_bytes().and(outer.tlv_bytes()));
        id == Ok(PROOF_ALGORITHM)
    }

    /// The form of a Merkle Tree Certificate; `None` for another kind, or a malformed one.
    pub fn mtc_form(&self) -> Option<Form> {
        let parsed = self.is_mtc().then(|| self.parse().ok())??;
        Proof::parse(parsed.signature)
            .ok()
            .map(|proof| proof.form())
    }

    /// The key in the certificate. This says nothing about whether it can be trusted.
    pub fn public_key(&self) -> Result<PublicKey, Invalid> {
        self.public_key_with(&Registry::default())
    }

    /// As [`Self::public_key`], also for the algorithms that were added to `registry`.
    pub fn public_key_with(&self, registry: &Registry) -> Result<PublicKey, Invalid> {
        self.parse()?.public_key(registry)
    }

    /// Whether the certificate lists `name`. This says nothing about whether it can be trusted.
    pub fn is_for(&self, name: &ServerName) -> bool {
        self.parse()
            .is_ok_and(|parsed| parsed.extensions.alt_names().any(|own| name.matches(own)))
    }

    /// The entries of TLS's `signature_algorithms_cert` of which a peer must list one to verify the
    /// issuer's signature. There is none for an algorithm that this build lacks.
    pub fn signature_schemes(&self) -> Vec<u16> {
        self.signature_schemes_with(&Registry::default())
    }

    /// As [`Self::signature_schemes`], also for the algorithms that were added to `registry`.
    pub fn signature_schemes_with(&self, registry: &Registry) -> Vec<u16> {
        self.parse().map_or(Vec::new(), |parsed| {
            match registry.added_signature(parsed.signature_id) {
                Some(alg) => vec![alg.code_point()],
                None => SigAlg::schemes_that_verify(parsed.signature_id, parsed.signature),
            }
        })
    }

    /// Reads the fields. It fails for a key that this build lacks; [`Self::describe`] does not.
    pub fn info(&self) -> Result<CertificateInfo, Invalid> {
        self.info_with(&Registry::default())
    }

    /// As [`Self::info`], also for the algorithms that were added to `registry`.
    pub fn info_with(&self, registry: &Registry) -> Result<CertificateInfo, Invalid> {
        let parsed = self.parse()?;
        let (algorithm, key) = parsed.key(registry)?;
        Ok(CertificateInfo {
            subject: parsed.subject.to_string(),
            issuer: parsed.issuer.to_string(),
            names: parsed.host_names(),
            not_before: parsed.not_before.to_system_time(),
            not_after: parsed.not_after.to_system_time(),
            is_ca: parsed.extensions.is_ca(),
            algorithm,
            public_key_len: key.len(),
            signature_algorithm: parsed.signature_title(registry),
            signature_len: parsed.signature.len(),
        })
    }

    pub(crate) fn parse(&self) -> Result<Parsed<'_>, Invalid> {
        Parsed::new(&self.0)
    }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self
            .parse()
            .map_or("malformed".into(), |parsed| parsed.subject.to_string());
        write!(f, "Certificate({subject}, {} bytes)", self.0.len())
    }
}

self_cell::self_cell! {
    /// A certificate that stays parsed, for one that many handshakes read.
    pub(crate) struct ParsedCertificate {
        owner: Certificate,
        #[covariant]
        dependent: Parsed,
    }
}

impl ParsedCertificate {
    pub(crate) fn parse(certificate: Certificate) -> Result<Self, Invalid> {
        Self::try_new(certificate, |certificate| certificate.parse())
    }
}

impl fmt::Debug for ParsedCertificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.borrow_owner().fmt(f)
    }
}
