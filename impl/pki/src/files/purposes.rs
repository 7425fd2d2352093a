//! The trust settings that OpenSSL appends to a certificate in a `TRUSTED CERTIFICATE` block.

use der::{AnyRef, Decode, Reader, Tag, Tagged, asn1::ObjectIdentifier};

use crate::{
    asn1::contents,
    extensions::{ANY_PURPOSE, CLIENT_AUTH, SERVER_AUTH, tagged},
};

/// Whom a root may vouch for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Purposes {
    servers: bool,
    clients: bool,
}

impl Purposes {
    pub(crate) const ALL: Self = Self {
        servers: true,
        clients: true,
    };

    /// Reads `X509_CERT_AUX`: the trusted purposes, `[0]` the rejected ones, an alias, a key ID and
    /// `[1]` other data, each of them optional. With no list of trusted purposes, all are.
    pub(super) fn parse(der: &[u8]) -> Option<Self> {
        let (mut trusted, mut rejected) = (None, None);
        for field in Vec::<AnyRef<'_>>::from_der(der).ok()? {
            let list = match field.tag() {
                Tag::Sequence => &mut trusted,
                tag if tag == tagged(0, true) => &mut rejected,
                Tag::Utf8String | Tag::OctetString => continue,
                tag if tag == tagged(1, true) => continue,
                _ => return None,
            };
            if list.replace(Self::listed(field)?).is_some() {
                return None;
            }
        }
        let trusted = trusted.unwrap_or(Self::ALL);
        Some(Self {
            servers: trusted.servers && !rejected.is_some_and(|list| list.servers),
            clients: trusted.clients && !rejected.is_some_and(|list| list.clients),
        })
    }

    fn listed(list: AnyRef<'_>) -> Option<Self> {
        let mut list = contents(list, list.tag()).ok()?;
        let (mut servers, mut clients) = (false, false);
        while !list.is_finished() {
            let oid = AnyRef::decode(&mut list).ok()?;
            oid.tag().assert_eq(Tag::ObjectIdentifier).ok()?;
            let means =
                |purpose: ObjectIdentifier| [purpose, ANY_PURPOSE].iter().any(|p| oid == p.into());
            servers |= means(SERVER_AUTH);
            clients |= means(CLIENT_AUTH);
        }
        Some(Self { servers, clients })
    }

    pub(crate) fn include(self, purpose: ObjectIdentifier) -> bool {
        match purpose {
            SERVER_AUTH => self.servers,
            _ => self.clients,
        }
    }

    pub(crate) fn any(self) -> bool {
        self.servers || self.clients
    }
}
