//! The certificate extensions that validation reads (RFC 5280, section 4.2).

use der::{
    AnyRef, Decode, Encode, Reader, Sequence, Tag, TagNumber, Tagged,
    asn1::{BitStringRef, ObjectIdentifier, OctetStringRef},
    flagset::FlagSet,
};
use x509_cert::ext::pkix::KeyUsages;

use crate::{
    Error, Invalid,
    asn1::{fields, sequence},
    mtc_names::CA_EXTENSION,
    name::AltName,
};

const fn oid(dotted: &str) -> ObjectIdentifier {
    ObjectIdentifier::new_unwrap(dotted)
}

pub(crate) const SUBJECT_KEY_ID: ObjectIdentifier = oid("2.5.29.14");
pub(crate) const KEY_USAGE: ObjectIdentifier = oid("2.5.29.15");
pub(crate) const SUBJECT_ALT_NAME: ObjectIdentifier = oid("2.5.29.17");
pub(crate) const BASIC_CONSTRAINTS: ObjectIdentifier = oid("2.5.29.19");
const NAME_CONSTRAINTS: ObjectIdentifier = oid("2.5.29.30");
const CERTIFICATE_POLICIES: ObjectIdentifier = oid("2.5.29.32");
const POLICY_MAPPINGS: ObjectIdentifier = oid("2.5.29.33");
pub(crate) const AUTHORITY_KEY_ID: ObjectIdentifier = oid("2.5.29.35");
const POLICY_CONSTRAINTS: ObjectIdentifier = oid("2.5.29.36");
pub(crate) const EXTENDED_KEY_USAGE: ObjectIdentifier = oid("2.5.29.37");
const INHIBIT_ANY_POLICY: ObjectIdentifier = oid("2.5.29.54");
pub(crate) const SCT_LIST: ObjectIdentifier = oid("1.3.6.1.4.1.11129.2.4.2");
pub(crate) const SERVER_AUTH: ObjectIdentifier = oid("1.3.6.1.5.5.7.3.1");
pub(crate) const CLIENT_AUTH: ObjectIdentifier = oid("1.3.6.1.5.5.7.3.2");
pub(crate) const ANY_PURPOSE: ObjectIdentifier = oid("2.5.29.37.0");

/// The OID that a caller gives as `dotted`.
pub(crate) fn parse_oid(dotted: &str) -> Result<ObjectIdentifier, Error> {
    dotted
        .parse()
        .map_err(|_| Error::Input(format!("{dotted:?} is not an OID")))
}

/// The tag `[number]`.
pub(crate) const fn tagged(number: u32, constructed: bool) -> Tag {
    Tag::ContextSpecific {
        constructed,
        number: TagNumber(number),
    }
}

/// The OID stays raw, so that an extension with a huge arc can be passed over.
#[derive(Sequence)]
pub(crate) struct Extension<'a> {
    pub(crate) id: AnyRef<'a>,
    #[asn1(default = "Default::default")]
    pub(crate) critical: bool,
    pub(crate) value: &'a OctetStringRef,
}

/// An extension that is decoded only where a path needs it.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'a> {
    pub(crate) critical: bool,
    pub(crate) value: &'a [u8],
}

/// `x509-cert`'s holds a path length of 255 at most, and RFC 5280 has no such bound.
#[derive(Sequence)]
pub(crate) struct BasicConstraints {
    #[asn1(default = "Default::default")]
    ca: bool,
    pub(crate) path_len_constraint: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Extensions<'a> {
    pub(crate) basic_constraints: Option<BasicConstraints>,
    pub(crate) key_usage: Option<FlagSet<KeyUsages>>,
    pub(crate) key_id: Option<&'a [u8]>,
    purposes: Option<Vec<AnyRef<'a>>>,
    alt_names: Option<Vec<AnyRef<'a>>>,
    authority_key_id: Option<&'a [u8]>,
    pub(crate) name_constraints: Option<Raw<'a>>,
    pub(crate) policies: Option<Raw<'a>>,
    pub(crate) policy_mappings: Option<Raw<'a>>,
    pub(crate) policy_constraints: Option<Raw<'a>>,
    pub(crate) inhibit_any_policy: Option<Raw<'a>>,
    /// What makes its subject a Merkle Tree CA.
    pub(crate) mtc_ca: Option<Raw<'a>>,
    /// The signed certificate timestamps, which are not checked.
    pub(crate) scts: Option<&'a [u8]>,
    /// The first extension that must be obeyed and is not implemented.
    pub(crate) unsupported: Option<AnyRef<'a>>,
}

impl<'a> Extensions<'a> {
    /// Reads the `[3] EXPLICIT Extensions` field.
    pub(crate) fn parse(field: AnyRef<'a>) -> Result<Self, Invalid> {
        field.tag().assert_eq(tagged(3, true))?;
        let (mut list, mut found) = (fields(field.value())?, Self::default());
        while !list.is_finished() {
            found.add(list.decode()?)?;
        }
        Ok(found)
    }

    fn add(&mut self, extension: Extension<'a>) -> Result<(), Invalid> {
        extension.id.tag().assert_eq(Tag::ObjectIdentifier)?;
        let value = extension.value.as_bytes();
        let is = |oid: ObjectIdentifier| extension.id.value() == oid.as_bytes();
        let critical = extension.critical;
        let raw = Raw { critical, value };
        let repeated = if is(BASIC_CONSTRAINTS) {
            self.basic_constraints
                .replace(Decode::from_der(value)?)
                .is_some()
        } else if is(KEY_USAGE) {
            self.key_usage.replace(key_usage(value)?).is_some()
        } else if is(EXTENDED_KEY_USAGE) {
            self.purposes.replace(Decode::from_der(value)?).is_some()
        } else if is(SUBJECT_ALT_NAME) {
            self.alt_names.replace(Decode::from_der(value)?).is_some()
        } else if is(SUBJECT_KEY_ID) {
            self.key_id
                .replace(<&OctetStringRef>::from_der(value)?.as_bytes())
                .is_some()
        } else if is(NAME_CONSTRAINTS) {
            self.name_constraints.replace(raw).is_some()
        } else if is(CERTIFICATE_POLICIES) {
            self.policies.replace(raw).is_some()
        } else if is(POLICY_MAPPINGS) {
            self.policy_mappings.replace(raw).is_some()
        } else if is(POLICY_CONSTRAINTS) {
            self.policy_constraints.replace(raw).is_some()
        } else if is(INHIBIT_ANY_POLICY) {
            self.inhibit_any_policy.replace(raw).is_some()
        } else if is(CA_EXTENSION) {
            self.mtc_ca.replace(raw).is_some()
        } else {
            if is(SCT_LIST) {
                self.scts = Some(raw.value);
            }
            if is(AUTHORITY_KEY_ID) {
                self.authority_key_id = Some(value);
            }
            if critical {
                self.unsupported.get_or_insert(extension.id);
            }
            false
        };
        if repeated {
            return Err(Invalid::Malformed("it has an extension twice".into()));
        }
        Ok(())
    }

    pub(crate) fn is_ca(&self) -> bool {
        self.basic_constraints
            .as_ref()
            .is_some_and(|constraints| constraints.ca)
    }

    /// An absent key usage allows everything.
    pub(crate) fn allows(&self, usage: KeyUsages) -> bool {
        self.key_usage.is_none_or(|allowed| allowed.contains(usage))
    }

    /// An absent extended key usage allows everything.
    pub(crate) fn serves(&self, purpose: ObjectIdentifier) -> bool {
        let fits = |listed: &AnyRef<'_>| {
            [purpose, ANY_PURPOSE]
                .iter()
                .any(|oid| *listed == oid.into())
        };
        self.purposes
            .as_ref()
            .is_none_or(|purposes| purposes.iter().any(fits))
    }

    /// The identifier of the key that signed the certificate, if it names one.
    pub(crate) fn issuer_key_id(&self) -> Option<&'a [u8]> {
        let first = AnyRef::decode(&mut fields(self.authority_key_id?).ok()?).ok()?;
        (first.tag() == tagged(0, false)).then(|| first.value())
    }

    /// The serial number of the issuer's certificate, if it names one.
    pub(crate) fn issuer_serial(&self) -> Option<&'a [u8]> {
        let last = Vec::<AnyRef<'a>>::from_der(self.authority_key_id?)
            .ok()?
            .pop()?;
        (last.tag() == tagged(2, false)).then(|| last.value())
    }

    /// Every entry of `subjectAltName`.
    pub(crate) fn general_names(&self) -> &[AnyRef<'a>] {
        self.alt_names.as_deref().unwrap_or_default()
    }

    pub(crate) fn alt_names(&self) -> impl Iterator<Item = AltName<'a>> {
        let names = self.general_names().iter();
        names.filter_map(|name| match name.tag() {
            tag if tag == tagged(2, false) => Some(AltName::Dns(name.value())),
            tag if tag == tagged(7, false) => AltName::ip(name.value()),
            _ => None,
        })
    }
}

/// The DER of each extension.
#[derive(Default)]
pub(crate) struct List(pub(crate) Vec<Vec<u8>>);

impl List {
    /// Gives the extension `oid` this `value`. One that is there keeps its place and its flag.
    pub(crate) fn set(
        &mut self,
        oid: ObjectIdentifier,
        critical: bool,
        value: &[u8],
    ) -> der::Result<()> {
        let (id, value) = ((&oid).into(), OctetStringRef::new(value)?);
        for der in &mut self.0 {
            let old = Extension::from_der(der)?;
            if old.id == id {
                *der = Extension { value, ..old }.to_der()?;
                return Ok(());
            }
        }
        self.0.push(
            Extension {
                id,
                critical,
                value,
            }
            .to_der()?,
        );
        Ok(())
    }

    pub(crate) fn encode(&self) -> der::Result<Vec<u8>> {
        match self.0.is_empty() {
            true => Ok(Vec::new()),
            false => AnyRef::new(tagged(3, true), &sequence(&[&self.0.concat()])?)?.to_der(),
        }
    }
}

/// Takes any number of trailing zero bits, as some roots in wide use have more than DER allows.
fn key_usage(der: &[u8]) -> der::Result<FlagSet<KeyUsages>> {
    let bits = BitStringRef::from_der(der)?.bits().take(16).enumerate();
    Ok(FlagSet::new_truncated(bits.fold(0, |set, (index, bit)| {
        set | u16::from(bit) << index
    })))
}
