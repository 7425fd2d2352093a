//! Issuing certificates.

use std::time::{Duration, SystemTime};

use der::{
    AnyRef, Decode, Encode, Sequence, Tag,
    asn1::{BitStringRef, Ia5String, ObjectIdentifier, OctetString, OctetStringRef, Utf8StringRef},
};
use kemlab_crypto::{HashAlg, KeyAlg, PrivateKey, fill_random};
use x509_cert::{
    ext::pkix::{AuthorityKeyIdentifier, BasicConstraints, KeyUsage, KeyUsages, name::GeneralName},
    time::Time,
};

use crate::{
    Certificate, Error, Identity, ServerName,
    distinguished::Name,
    extensions::{self as ext, Extension},
    name::AltName,
};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
/// The scheme of RSA keys that are not restricted to signing.
const RSA_PSS_RSAE_SHA256: u16 = 0x0804;

/// What a new certificate says about its subject.
#[derive(Clone, Debug)]
pub struct Template {
    common_name: String,
    names: Vec<ServerName>,
    role: Role,
    validity: (SystemTime, SystemTime),
    extra: Vec<OwnedExtension>,
}

#[derive(Clone, Copy, Debug)]
enum Role {
    Ca { path_len: Option<u8> },
    Leaf { purpose: ObjectIdentifier },
}

/// The OID, whether it is critical, and the DER of the value.
type OwnedExtension = (ObjectIdentifier, bool, Vec<u8>);

/// The key usage that lets a leaf authenticate (RFC 8446, RFC 9935 and RFC 8813).
pub(crate) fn leaf_usage(alg: KeyAlg) -> KeyUsages {
    match alg {
        KeyAlg::Signature(_) => KeyUsages::DigitalSignature,
        KeyAlg::Kem(kem) if kem.post_quantum_part().is_none() => KeyUsages::KeyAgreement,
        KeyAlg::Kem(_) => KeyUsages::KeyEncipherment,
    }
}

impl Template {
    /// A CA, valid for ten years, with at most `path_len` intermediates below it.
    pub fn ca(common_name: &str, path_len: Option<u8>) -> Self {
        Self::new(common_name, Vec::new(), Role::Ca { path_len }, 3650)
    }

    /// A server's leaf for `names`, valid for a year.
    pub fn server(names: impl IntoIterator<Item = ServerName>) -> Self {
        Self::leaf(names.into_iter().collect(), ext::SERVER_AUTH)
    }

    /// A client's leaf for `names`, valid for a year.
    pub fn client(names: impl IntoIterator<Item = ServerName>) -> Self {
        Self::leaf(names.into_iter().collect(), ext::CLIENT_AUTH)
    }

    fn leaf(names: Vec<ServerName>, purpose: ObjectIdentifier) -> Self {
        let common_name = names
            .first()
            .map_or("kemlab leaf".into(), ToString::to_string);
        Self::new(&common_name, names, Role::Leaf { purpose }, 365)
    }

    fn new(common_name: &str, names: Vec<ServerName>, role: Role, days: u32) -> Self {
        // An hour back, for peers whose clocks are behind. RFC 5280 limits a common name to 64.
        let now = SystemTime::now();
        let validity = (now - DAY / 24, now + DAY * days);
        Self {
            common_name: common_name.chars().take(64).collect(),
            names,
            role,
            validity,
            extra: Vec::new(),
        }
    }

    /// Sets the validity period.
    #[must_use]
    pub fn valid(self, not_before: SystemTime, not_after: SystemTime) -> Self {
        Self {
            validity: (not_before, not_after),
            ..self
        }
    }

    /// Adds an extension, in place of any with the same dotted `oid`. `value` is DER.
    pub fn extension(mut self, oid: &str, critical: bool, value: Vec<u8>) -> Result<Self, Error> {
        let oid = ext::parse_oid(oid)?;
        self.extra.retain(|extension| extension.0 != oid);
        self.extra.push((oid, critical, value));
        Ok(self)
    }

    /// Certifies `key` with its own signature.
    pub fn self_signed(&self, key: PrivateKey) -> Result<Identity, Error> {
        let certificate = self.sign(&key, &self.subject()?, None, &key)?;
        Identity::new(vec![certificate], key)
    }

    /// Certifies `key` under `issuer`. The new chain goes on with the issuer's, less its root.
    pub fn issue(&self, key: PrivateKey, issuer: &Identity) -> Result<Identity, Error> {
        let parent = issuer.certificate().parse()?;
        let refuse = |why| Err(Error::Input(format!("{} {why}", parent.subject)));
        let path_len = parent
            .extensions
            .basic_constraints
            .as_ref()
            .and_then(|c| c.path_len_constraint);
        if !parent.extensions.is_ca() || !parent.extensions.allows(KeyUsages::KeyCertSign) {
            return refuse("is not a CA certificate, so it cannot issue others");
        }
        if parent.extensions.mtc_ca.is_some() {
            return refuse("is a Merkle Tree CA, whose key may not sign certificates");
        }
        // A CA's certificate for its own next key does not count (RFC 5280, section 4.2.1.9).
        let is_rollover = Name::new(&self.subject()?) == parent.subject;
        if path_len == Some(0) && matches!(self.role, Role::Ca { .. }) && !is_rollover {
            return refuse("has a path length of 0, so it can issue leaves only");
        }
        parent.check_validity(SystemTime::now())?;
        let mut chain = vec![self.sign(
            &key,
            parent.subject.der(),
            parent.extensions.key_id,
            issuer.key(),
        )?];
        if !parent.is_self_signed() {
            chain.extend_from_slice(issuer.chain());
        }
        Identity::new(chain, key)
    }

    pub(crate) fn sign(
        &self,
        key: &PrivateKey,
        issuer_name: &[u8],
        issuer_key_id: Option<&[u8]>,
        issuer_key: &PrivateKey,
    ) -> Result<Certificate, Error> {
        self.check_role(key.algorithm())?;
        if let KeyAlg::Kem(_) = issuer_key.algorithm() {
            let title = issuer_key.algorithm().title();
            return Err(Error::Input(format!(
                "{title} is a KEM, so it cannot sign a certificate"
            )));
        }
        let mut serial = [0; 16];
        fill_random(&mut serial)?;
        // Positive, and of one length.
        serial[0] = serial[0] & 0x3f | 0x40;
        let (id, subject, spki) = (
            issuer_key.certificate_signature_id()?,
            self.subject()?,
            key.spki(),
        );
        let owned = self.extensions(key, issuer_key_id)?;
        let extensions = owned.iter().map(|(oid, critical, value)| {
            Ok(Extension {
                id: oid.into(),
                critical: *critical,
                value: OctetStringRef::new(value)?,
            })
        });
        let tbs = Tbs {
            version: 2,
            serial: AnyRef::new(Tag::Integer, &serial)?,
            signature: AnyRef::from_der(&id)?,
            issuer: AnyRef::from_der(issuer_name)?,
            validity: vec![time(self.validity.0)?, time(self.validity.1)?],
            subject: AnyRef::from_der(&subject)?,
            spki: AnyRef::from_der(&spki)?,
            extensions: extensions.collect::<der::Result<_>>()?,
        };
        let signature = issuer_key.sign_certificate(&tbs.to_der()?)?;
        let (algorithm, signature) = (tbs.signature, BitStringRef::from_bytes(&signature)?);
        Ok(Certificate::from_der(
            Signed {
                tbs,
                algorithm,
                signature,
            }
            .to_der()?,
        ))
    }

    pub(crate) fn check_role(&self, alg: KeyAlg) -> Result<(), Error> {
        match (self.role, alg) {
            (Role::Ca { .. }, KeyAlg::Kem(_)) => Err(Error::Input(format!(
                "{} is a KEM, so it cannot serve a CA",
                alg.title()
            ))),
            (Role::Ca { .. }, KeyAlg::Signature(_)) => Ok(()),
            (Role::Leaf { .. }, _) => alg
                .check_leaf()
                .map_err(|why| Error::Input(why.to_string())),
        }
    }

    fn subject(&self) -> der::Result<Vec<u8>> {
        let attribute = Attribute {
            oid: COMMON_NAME,
            value: Utf8StringRef::new(&self.common_name)?,
        };
        [AnyRef::new(Tag::Set, &attribute.to_der()?)?].to_der()
    }

    fn extensions(
        &self,
        key: &PrivateKey,
        issuer_key_id: Option<&[u8]>,
    ) -> der::Result<Vec<OwnedExtension>> {
        let (ca, path_len_constraint, usage) = match self.role {
            Role::Ca { path_len } => (true, path_len, KeyUsages::KeyCertSign | KeyUsages::CRLSign),
            // NSS refuses an RSA server whose key may not encipher, even in TLS 1.3.
            Role::Leaf { .. } if key.schemes().contains(&RSA_PSS_RSAE_SHA256) => (
                false,
                None,
                KeyUsages::DigitalSignature | KeyUsages::KeyEncipherment,
            ),
            Role::Leaf { .. } => (false, None, leaf_usage(key.algorithm()).into()),
        };
        // The first method of RFC 7093.
        let key_id = &HashAlg::Sha256.digest(key.public_key())[..20];
        let mut list = vec![
            (
                ext::BASIC_CONSTRAINTS,
                true,
                BasicConstraints {
                    ca,
                    path_len_constraint,
                }
                .to_der()?,
            ),
            (ext::KEY_USAGE, true, KeyUsage(usage).to_der()?),
            (
                ext::SUBJECT_KEY_ID,
                false,
                OctetString::new(key_id)?.to_der()?,
            ),
        ];
        if let Some(id) = issuer_key_id {
            let id = AuthorityKeyIdentifier {
                key_identifier: Some(OctetString::new(id)?),
                ..Default::default()
            };
            list.push((ext::AUTHORITY_KEY_ID, false, id.to_der()?));
        }
        if let Role::Leaf { purpose } = self.role {
            list.push((ext::EXTENDED_KEY_USAGE, false, [purpose].to_der()?));
        }
        if !self.names.is_empty() {
            let names = self.names.iter().map(|name| match name.as_alt_name() {
                AltName::Dns(name) => Ia5String::new(name).map(GeneralName::DnsName),
                AltName::Ip(address) => Ok(address.into()),
            });
            list.push((
                ext::SUBJECT_ALT_NAME,
                false,
                names.collect::<der::Result<Vec<_>>>()?.to_der()?,
            ));
        }
        list.retain(|own| self.extra.iter().all(|extra| extra.0 != own.0));
        list.extend_from_slice(&self.extra);
        Ok(list)
    }
}

/// UTCTime through 2049, and GeneralizedTime from then on.
fn time(time: SystemTime) -> Result<Time, Error> {
    Time::try_from(time)
        .map_err(|_| Error::Input("a validity period must lie between 1970 and 9999".into()))
}

#[derive(Sequence)]
struct Attribute<'a> {
    oid: ObjectIdentifier,
    value: Utf8StringRef<'a>,
}

#[derive(Sequence)]
struct Tbs<'a> {
    #[asn1(context_specific = "0")]
    version: u8,
    serial: AnyRef<'a>,
    signature: AnyRef<'a>,
    issuer: AnyRef<'a>,
    validity: Vec<Time>,
    subject: AnyRef<'a>,
    spki: AnyRef<'a>,
    #[asn1(context_specific = "3")]
    extensions: Vec<Extension<'a>>,
}

#[derive(Sequence)]
struct Signed<'a> {
    tbs: Tbs<'a>,
    algorithm: AnyRef<'a>,
    signature: BitStringRef<'a>,
}
