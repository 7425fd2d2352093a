//! Name constraints (RFC 5280, section 4.2.1.10).

use der::{AnyRef, Decode, Reader, Tag, Tagged};

use super::Work;
use crate::{
    Invalid,
    asn1::{contents, fields},
    distinguished::Name,
    extensions::{Raw, tagged},
    name::AltName,
    parse::Parsed,
};

/// The content of the OID `id-on-SmtpUTF8Mailbox`, which mail constraints bind too (RFC 9598).
const UTF8_MAILBOX: &[u8] = &[0x2b, 6, 1, 5, 5, 7, 8, 9];

/// Checks each issuer's constraints against every certificate below it. `path` begins at the root.
pub(super) fn check(path: &[&Parsed<'_>], work: &mut Work) -> Result<(), Invalid> {
    let mut in_force = Vec::new();
    for (depth, certificate) in path.iter().enumerate() {
        let is_leaf = depth + 1 == path.len();
        // A CA may roll its key over, although its own name lies outside what it may certify.
        if !in_force.is_empty() && (is_leaf || !certificate.is_self_issued()) {
            let names = names_of(certificate, work)?;
            for constraints in &in_force {
                Constraints::check(constraints, certificate, &names, work)?;
            }
        }
        if let Some(extension) = certificate.extensions.name_constraints.filter(|_| !is_leaf) {
            work.read(extension.value)?;
            let constraints = Constraints::parse(certificate, extension);
            in_force.push(constraints.ok_or_else(|| certificate.malformed("name constraints"))?);
        }
    }
    Ok(())
}

/// The kinds of `GeneralName`. A constraint binds only names of its own kind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form<'a> {
    Mail,
    Dns,
    Directory,
    Uri,
    Ip,
    /// An `otherName` of the type with this OID.
    Other(&'a [u8]),
    /// An `x400Address`, an `ediPartyName` or a `registeredID`.
    Rare(u32),
}

/// A name in a certificate, or the base of a subtree.
struct GeneralName<'a> {
    form: Form<'a>,
    /// As it is encoded, for messages.
    raw: Vec<u8>,
    /// What is compared. `None` if the name is malformed, or its form is not supported.
    value: Option<Vec<u8>>,
}

impl<'a> GeneralName<'a> {
    fn new(form: Form<'a>, raw: &[u8]) -> Self {
        let value = match form {
            Form::Directory => Name::new(raw).canonical().map(Vec::from),
            Form::Other(_) | Form::Rare(_) => None,
            Form::Ip => Some(raw.into()),
            _ => raw.iter().all(u8::is_ascii_graphic).then(|| raw.into()),
        };
        let raw = raw.into();
        Self { form, raw, value }
    }

    fn parse(name: AnyRef<'a>) -> Option<Self> {
        let Tag::ContextSpecific {
            constructed,
            number,
        } = name.tag()
        else {
            return None;
        };
        let form = match (number.0, constructed) {
            (0, true) => {
                let oid = contents(name, name.tag()).ok()?.decode::<AnyRef<'_>>();
                Form::Other(oid.ok()?.value())
            }
            (1, false) => Form::Mail,
            (2, false) => Form::Dns,
            (4, true) => Form::Directory,
            (6, false) => Form::Uri,
            (7, false) => Form::Ip,
            (number @ (3 | 5), true) | (number @ 8, false) => Form::Rare(number),
            _ => return None,
        };
        Some(Self::new(form, name.value()))
    }

    /// Makes a certificate's name ready for comparing: a URI counts by its host alone.
    fn presented(mut self) -> Self {
        self.value = self.value.and_then(|value| match self.form {
            Form::Uri => uri_host(&value).map(Vec::from),
            // A quoted local part could spell an excluded mailbox in another way.
            Form::Mail => (mailbox(&value).is_some() && !value.contains(&b'"')).then_some(value),
            Form::Ip => matches!(value.len(), 4 | 16).then_some(value),
            _ => Some(value),
        });
        if self.form == Form::Other(UTF8_MAILBOX) {
            self.form = Form::Mail;
        }
        self
    }

    fn show(&self) -> String {
        let text = || self.raw[..self.raw.len().min(256)].escape_ascii();
        match self.form {
            Form::Mail if self.value.is_none() => "a mail address".into(),
            Form::Mail => format!("the mail address {}", text()),
            Form::Dns => format!("the DNS name {}", text()),
            Form::Directory => format!("the name {}", Name::new(&self.raw)),
            Form::Uri => format!("the URI {}", text()),
            Form::Ip => AltName::ip(&self.raw)
                .map_or("an IP address".into(), |ip| format!("the IP address {ip}")),
            Form::Other(_) => "an otherName".into(),
            Form::Rare(3) => "an x400Address".into(),
            Form::Rare(5) => "an ediPartyName".into(),
            Form::Rare(_) => "a registeredID".into(),
        }
    }
}

/// Every name that constraints bind: the subject, its mail addresses, and the alternative names.
fn names_of<'a>(
    certificate: &Parsed<'a>,
    work: &mut Work,
) -> Result<Vec<GeneralName<'a>>, Invalid> {
    let (subject, mut names) = (&certificate.subject, Vec::new());
    work.read(subject.der())?;
    if subject.canonical() != Some(&[]) {
        names.push(GeneralName::new(Form::Directory, subject.der()));
    }
    let addresses = subject.email_addresses();
    for address in addresses.ok_or_else(|| certificate.malformed("subject"))? {
        names.push(GeneralName::new(Form::Mail, address.as_bytes()));
    }
    for &name in certificate.extensions.general_names() {
        work.read(name.value())?;
        names
            .push(GeneralName::parse(name).ok_or_else(|| certificate.malformed("subjectAltName"))?);
    }
    Ok(names.into_iter().map(GeneralName::presented).collect())
}

struct Constraints<'a, 'b> {
    issuer: &'b Parsed<'a>,
    critical: bool,
    permitted: Vec<GeneralName<'a>>,
    excluded: Vec<GeneralName<'a>>,
}

impl<'a, 'b> Constraints<'a, 'b> {
    fn parse(issuer: &'b Parsed<'a>, extension: Raw<'a>) -> Option<Self> {
        let lists = Vec::<AnyRef<'_>>::from_der(extension.value).ok()?;
        let is = |list: &AnyRef<'_>, number| list.tag() == tagged(number, true);
        let (permitted, excluded) = match lists[..] {
            [only] if is(&only, 0) => (subtrees(only)?, Vec::new()),
            [only] if is(&only, 1) => (Vec::new(), subtrees(only)?),
            [first, last] if is(&first, 0) && is(&last, 1) => (subtrees(first)?, subtrees(last)?),
            _ => return None,
        };
        Some(Self {
            issuer,
            critical: extension.critical,
            permitted,
            excluded,
        })
    }

    fn check(
        &self,
        certificate: &Parsed<'_>,
        names: &[GeneralName<'_>],
        work: &mut Work,
    ) -> Result<(), Invalid> {
        let bases = self.permitted.iter().chain(&self.excluded);
        let cost: usize = bases.map(|base| 1 + base.raw.len() / 64).sum();
        for name in names {
            work.spend(cost.saturating_mul(1 + name.raw.len() / 256))?;
            if let Some(fault) = self.fault(name) {
                return Err(Invalid::NameConstraint {
                    subject: certificate.subject.to_string(),
                    name: name.show(),
                    fault,
                    issuer: self.issuer.subject.to_string(),
                });
            }
        }
        Ok(())
    }

    fn fault(&self, name: &GeneralName<'_>) -> Option<&'static str> {
        const UNCHECKED: Option<&str> = Some("cannot be checked against");
        let [permitted, excluded] = [&self.permitted, &self.excluded].map(|list| {
            let bases = list.iter().filter(|base| base.form == name.form);
            bases
                .map(|base| base.value.as_deref())
                .collect::<Option<Vec<_>>>()
        });
        let (Some(permitted), Some(excluded)) = (permitted, excluded) else {
            // The RFC demands a refusal only where the extension is critical.
            let is_unsupported = matches!(name.form, Form::Other(_) | Form::Rare(_));
            return UNCHECKED.filter(|_| self.critical || !is_unsupported);
        };
        if permitted.is_empty() && excluded.is_empty() {
            return None;
        }
        let Some(value) = name.value.as_deref() else {
            return UNCHECKED;
        };
        let is_within = |base: &&[u8]| is_within(name.form, value, base);
        let may_be = |base: &&[u8]| name.form == Form::Dns && wildcard_covers(value, base);
        if excluded.iter().any(|base| is_within(base) || may_be(base)) {
            Some("is excluded by")
        } else if !permitted.is_empty() && !permitted.iter().any(is_within) {
            Some("is outside")
        } else {
            None
        }
    }
}

/// The bases of `GeneralSubtrees`, of which there must be one at least.
fn subtrees(list: AnyRef<'_>) -> Option<Vec<GeneralName<'_>>> {
    const MINIMUM_ZERO: &[u8] = &[0x80, 1, 0];
    let (mut list, mut bases) = (contents(list, list.tag()).ok()?, Vec::new());
    while !list.is_finished() {
        let mut subtree = fields(list.tlv_bytes().ok()?).ok()?;
        let mut base = GeneralName::parse(subtree.decode().ok()?)?;
        let distances = subtree.read_slice(subtree.remaining_len()).ok()?;
        // The profile has no use for `minimum` and `maximum`.
        if !matches!(distances, [] | MINIMUM_ZERO)
            || (base.form == Form::Ip && !matches!(base.raw.len(), 8 | 32))
        {
            base.value = None;
        }
        bases.push(base);
    }
    (!bases.is_empty()).then_some(bases)
}

fn is_within(form: Form<'_>, name: &[u8], base: &[u8]) -> bool {
    match form {
        Form::Dns => host_is_within(name, base) || is_below(name, base),
        Form::Uri => host_is_within(name, base),
        Form::Mail => mailbox(name).is_some_and(|(local, host)| match mailbox(base) {
            Some((b"", base_host)) => is_same_host(host, base_host),
            Some((base_local, base_host)) => local == base_local && is_same_host(host, base_host),
            None => host_is_within(host, base),
        }),
        Form::Directory => name.starts_with(base),
        Form::Ip => {
            let (network, mask) = base.split_at(base.len() / 2);
            name.len() == network.len()
                && (0..name.len()).all(|at| (name[at] ^ network[at]) & mask[at] == 0)
        }
        Form::Other(_) | Form::Rare(_) => false,
    }
}

fn without_final_dot(host: &[u8]) -> &[u8] {
    host.strip_suffix(b".").unwrap_or(host)
}

fn is_same_host(one: &[u8], other: &[u8]) -> bool {
    without_final_dot(one).eq_ignore_ascii_case(without_final_dot(other))
}

/// Whether `host` is `domain` with one or more labels before it. Every host is below the root.
fn is_below(host: &[u8], domain: &[u8]) -> bool {
    let (host, domain) = (without_final_dot(host), without_final_dot(domain));
    let (labels, rest) = host.split_at(host.len().saturating_sub(domain.len()));
    domain.is_empty() || (labels.ends_with(b".") && rest.eq_ignore_ascii_case(domain))
}

/// A base with a leading dot stands for the hosts below it, an empty one for all, and any other
/// for one host.
fn host_is_within(host: &[u8], base: &[u8]) -> bool {
    match base.strip_prefix(b".") {
        Some(domain) => is_below(host, domain),
        None => base.is_empty() || is_same_host(host, base),
    }
}

/// Whether `name` is a wildcard that would authenticate the host `base`.
fn wildcard_covers(name: &[u8], base: &[u8]) -> bool {
    let dot = base.iter().position(|&byte| byte == b'.');
    (name.strip_prefix(b"*.").zip(dot))
        .is_some_and(|(parent, dot)| dot > 0 && is_same_host(parent, &base[dot + 1..]))
}

/// The local part and the host.
fn mailbox(address: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = address.iter().rposition(|&byte| byte == b'@')?;
    Some((&address[..at], &address[at + 1..]))
}

/// The host of a URI, if it has one and that is a domain name (RFC 3986, section 3.2).
fn uri_host(uri: &[u8]) -> Option<&[u8]> {
    let (_scheme, rest) = str::from_utf8(uri).ok()?.split_once(':')?;
    let authority = rest.strip_prefix("//")?.split(['/', '?', '#']).next()?;
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    let is_address = host
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.');
    (host.bytes().all(is_plain) && !is_address && !authority.contains('\\'))
        .then_some(host.as_bytes())
}
