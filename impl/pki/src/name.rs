//! The names that a server can have, and how they match a certificate (RFC 9525).

use std::{fmt, net::IpAddr, str::FromStr};

use crate::Error;

/// A DNS name or an IP address. To issue a certificate, a DNS name may begin with `*.`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ServerName(Kind);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Kind {
    /// In lower case, with no final dot.
    Dns(String),
    Ip(IpAddr),
}

/// An entry of `subjectAltName` that can name a server.
#[derive(Clone, Copy)]
pub(crate) enum AltName<'a> {
    Dns(&'a [u8]),
    Ip(IpAddr),
}

impl AltName<'_> {
    /// The `iPAddress` with these bytes, if they are 4 or 16.
    pub(crate) fn ip(bytes: &[u8]) -> Option<Self> {
        let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
        let address = v4.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
        address.ok().map(Self::Ip)
    }
}

impl ServerName {
    /// The DNS name, unless this is an address.
    pub fn dns(&self) -> Option<&str> {
        match &self.0 {
            Kind::Dns(name) => Some(name),
            Kind::Ip(_) => None,
        }
    }

    pub(crate) fn as_alt_name(&self) -> AltName<'_> {
        match &self.0 {
            Kind::Dns(name) => AltName::Dns(name.as_bytes()),
            Kind::Ip(address) => AltName::Ip(*address),
        }
    }

    pub(crate) fn matches(&self, presented: AltName<'_>) -> bool {
        match (&self.0, presented) {
            (Kind::Ip(own), AltName::Ip(presented)) => *own == presented,
            (Kind::Dns(own), AltName::Dns(presented)) => match presented.strip_prefix(b"*.") {
                // A wildcard stands for one whole label, and never directly under a top-level one.
                Some(parent) => own.split_once('.').is_some_and(|(_, own_parent)| {
                    parent.contains(&b'.') && parent.eq_ignore_ascii_case(own_parent.as_bytes())
                }),
                None => presented.eq_ignore_ascii_case(own.as_bytes()),
            },
            _ => false,
        }
    }
}

impl From<IpAddr> for ServerName {
    fn from(address: IpAddr) -> Self {
        Self(Kind::Ip(address))
    }
}

impl FromStr for ServerName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unbracketed = text
            .strip_prefix('[')
            .and_then(|text| text.strip_suffix(']'));
        if let Ok(address) = unbracketed.unwrap_or(text).parse::<IpAddr>() {
            return Ok(address.into());
        }
        let name = text.strip_suffix('.').unwrap_or(text);
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_')
        };
        let labels = name.strip_prefix("*.").unwrap_or(name);
        let hint = match labels.rsplit_once('.') {
            _ if !text.is_ascii() => " (write an international name in its xn-- form)",
            _ if name.len() > 253 || !labels.split('.').all(is_label) => "",
            None if labels != name => " (a wildcard needs two labels after it)",
            // No top-level domain is a number (RFC 1123, section 2.1): this is a mistyped address.
            Some((_, last)) if last.bytes().all(|b| b.is_ascii_digit()) => "",
            _ => return Ok(Self(Kind::Dns(name.to_ascii_lowercase()))),
        };
        let shown: String = text.chars().take(80).collect();
        Err(Error::Input(format!(
            "{shown:?} is neither a DNS name nor an IP address{hint}"
        )))
    }
}

impl fmt::Display for ServerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_alt_name().fmt(f)
    }
}

impl fmt::Display for AltName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dns(name) => name.escape_ascii().fmt(f),
            Self::Ip(address) => address.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_for_exactly_one_label() {
        let matches = |own: &str, presented: &str| {
            own.parse::<ServerName>()
                .unwrap()
                .matches(AltName::Dns(presented.as_bytes()))
        };
        assert!(matches("A.Example.test.", "*.example.TEST"));
        assert!(!matches("a.b.example.test", "*.example.test"));
        assert!(!matches("example.test", "*.example.test"));
        assert!(!matches("example.test", "*.test"));
        assert!(!matches("127.0.0.1", "127.0.0.1"));
    }

    #[test]
    fn text_that_is_no_host_name_is_refused() {
        for text in [
            "",
            "a b",
            "a..b",
            "a/b",
            "a\n",
            "a.*.b",
            "bücher.test",
            "host:443",
            "10.0.0.256",
            "10.0.1",
            "*.test",
        ] {
            assert!(text.parse::<ServerName>().is_err(), "{text:?}");
        }
    }
}
