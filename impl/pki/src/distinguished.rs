//! Distinguished names: how they compare (RFC 5280, section 7.1) and how they print.

use std::{borrow::Cow, fmt, sync::OnceLock};

use der::{AnyRef, Decode, Encode, Length, Reader, SliceReader, Tag, Tagged};
use stringprep::tables;
use unicode_normalization::UnicodeNormalization;

use crate::{
    asn1::{contents, fields},
    mtc_names,
};

/// The content of the OID `emailAddress` (PKCS #9).
const EMAIL_ADDRESS: &[u8] = &[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 9, 1];

/// Two names are equal if they differ only in string types, case, spacing or Unicode form.
pub(crate) struct Name<'a> {
    der: &'a [u8],
    /// Made on first use, since most names that match do so byte for byte.
    canonical: OnceLock<Option<Vec<u8>>>,
    checksum: OnceLock<Option<u64>>,
}

/// An `AttributeTypeAndValue`. Its tag stays a byte, as `der` does not know UniversalString.
struct Attribute<'a> {
    oid: AnyRef<'a>,
    tag: u8,
    value: &'a [u8],
}

impl<'a> Name<'a> {
    /// A longer name equals only its own bytes, which bounds the work that a peer can cause.
    const MAX_LEN: usize = 4096;

    pub(crate) fn new(der: &'a [u8]) -> Self {
        Self {
            der,
            canonical: OnceLock::new(),
            checksum: OnceLock::new(),
        }
    }

    pub(crate) fn der(&self) -> &'a [u8] {
        self.der
    }

    /// Bytes that are equal for equal names, and that begin with those of each name above this one
    /// in the directory. `None` for a name that is malformed or too long.
    pub(crate) fn canonical(&self) -> Option<&[u8]> {
        let make = || {
            let mut out = Vec::with_capacity(self.der.len() + 16);
            for rdn in self.rdns().ok()? {
                // An RDN is a set, and another string type can change its order in DER.
                let mut attributes: Vec<_> = rdn.iter().map(Attribute::canonical).collect();
                attributes.sort_unstable();
                out.extend((attributes.len() as u32).to_be_bytes());
                for attribute in attributes {
                    out.extend((attribute.len() as u32).to_be_bytes());
                    out.extend(attribute);
                }
            }
            Some(out)
        };
        let is_short = self.der.len() <= Self::MAX_LEN;
        self.canonical
            .get_or_init(|| is_short.then(make).flatten())
            .as_deref()
    }

    /// The values of its `emailAddress` attributes, or `None` if it is malformed.
    pub(crate) fn email_addresses(&self) -> Option<Vec<String>> {
        let attributes = self.rdns().ok()?.into_iter().flatten();
        attributes
            .filter(|attribute| attribute.oid.value() == EMAIL_ADDRESS)
            .map(|attribute| attribute.text().map(String::from))
            .collect()
    }

    /// Calls `visit` with the place of each attribute's RDN, and the attribute. Gives the number of RDNs.
    fn each_attribute(&self, mut visit: impl FnMut(usize, Attribute<'a>)) -> der::Result<usize> {
        let (mut name, mut count) = (fields(self.der)?, 0);
        while !name.is_finished() {
            let mut set = contents(name.decode()?, Tag::Set)?;
            while !set.is_finished() {
                visit(
                    count,
                    Attribute::parse(contents(set.decode()?, Tag::Sequence)?)?,
                );
            }
            count += 1;
        }
        Ok(count)
    }

    fn rdns(&self) -> der::Result<Vec<Vec<Attribute<'a>>>> {
        let mut rdns = Vec::<Vec<_>>::new();
        let count = self.each_attribute(|place, attribute| {
            rdns.resize_with(place + 1, Vec::new);
            rdns[place].push(attribute);
        })?;
        rdns.resize_with(count, Vec::new);
        Ok(rdns)
    }

    /// A sum over the letters and digits of a name that is all ASCII, which equal names share. It
    /// tells most names apart without the cost of [`Self::canonical`], which every chain would pay.
    fn checksum(&self) -> Option<u64> {
        const BYTE_STRINGS: [u8; 3] = [0x0c, 0x13, 0x16];
        *self.checksum.get_or_init(|| {
            let mut sum = Some(0u64);
            let add = |_, Attribute { tag, value, .. }: Attribute<'_>| {
                let letters = value.iter().filter(|byte| byte.is_ascii_alphanumeric());
                let hash = letters.fold(0u64, |hash, byte| {
                    hash.wrapping_mul(131)
                        .wrapping_add(byte.to_ascii_lowercase().into())
                });
                let is_plain = BYTE_STRINGS.contains(&tag) && value.is_ascii();
                sum = sum.filter(|_| is_plain).map(|sum| sum.wrapping_add(hash));
            };
            self.each_attribute(add).ok().and(sum)
        })
    }

    /// The name with all its text in UTF8Strings, the one type that `x509-cert` prints in full.
    fn transcoded(&self) -> der::Result<x509_cert::name::Name> {
        let wrap = |tag, content: &[u8]| AnyRef::new(tag, content)?.to_der();
        let mut name = Vec::new();
        for rdn in self.rdns()? {
            let mut set = Vec::new();
            for attribute in rdn {
                let value = match attribute.text() {
                    Some(text) => wrap(Tag::Utf8String, text.as_bytes())?,
                    None => wrap(Tag::from_der(&[attribute.tag])?, attribute.value)?,
                };
                set.push(wrap(
                    Tag::Sequence,
                    &[attribute.oid.to_der()?, value].concat(),
                )?);
            }
            set.sort_unstable();
            name.extend(wrap(Tag::Set, &set.concat())?);
        }
        Decode::from_der(&wrap(Tag::Sequence, &name)?)
    }
}

impl PartialEq for Name<'_> {
    fn eq(&self, other: &Self) -> bool {
        let may_be_equal = || {
            self.checksum()
                .zip(other.checksum())
                .is_none_or(|(a, b)| a == b)
        };
        self.der == other.der
            || (may_be_equal()
                && self
                    .canonical()
                    .is_some_and(|own| Some(own) == other.canonical()))
    }
}

/// As RFC 4514 writes it, with nothing left that a terminal would obey.
impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // RFC 4514 would have these two in hexadecimal.
        if let Some(id) = mtc_names::ca_id(self.der) {
            return write!(f, "trustAnchorID={id}");
        }
        if mtc_names::is_unsigned_name(self.der) {
            return f.write_str("nobody");
        }
        let text = match self.transcoded() {
            Ok(name) if name.is_empty() => "an unnamed subject".into(),
            Ok(name) => name.to_string(),
            Err(_) => "a malformed name".into(),
        };
        text.chars().take(256).try_for_each(|c| match c {
            ' '..='~' => write!(f, "{c}"),
            _ => write!(f, "{}", c.escape_debug()),
        })
    }
}

impl<'a> Attribute<'a> {
    fn parse(mut fields: SliceReader<'a>) -> der::Result<Self> {
        let oid = AnyRef::decode(&mut fields)?;
        oid.tag().assert_eq(Tag::ObjectIdentifier)?;
        let (tag, len) = (fields.read_byte()?, Length::decode(&mut fields)?);
        let value = fields.read_slice(len)?;
        fields.finish()?;
        Ok(Self { oid, tag, value })
    }

    /// The value, if it is a sound string.
    fn text(&self) -> Option<Cow<'a, str>> {
        let units = |width: usize| {
            let unit = |bytes: &[u8]| {
                let number = bytes
                    .iter()
                    .fold(0, |sum, &byte| sum << 8 | u32::from(byte));
                char::from_u32(number).filter(|_| bytes.len() == width)
            };
            self.value.chunks(width).map(unit).collect()
        };
        match self.tag {
            // UTF8String, and the subsets of ASCII: Numeric, Printable, IA5 and Visible.
            0x0c | 0x12 | 0x13 | 0x16 | 0x1a => str::from_utf8(self.value).ok().map(Cow::Borrowed),
            // TeletexString, which CAs fill with Latin-1; BMPString; UniversalString.
            0x14 => units(1),
            0x1e => units(2),
            0x1c => units(4),
            _ => None,
        }
    }

    fn canonical(&self) -> Vec<u8> {
        let oid = self.oid.value();
        let mut out = Vec::with_capacity(oid.len() + self.value.len() + 8);
        out.extend((oid.len() as u32).to_be_bytes());
        out.extend(oid);
        match self.text() {
            Some(text) => {
                out.push(0);
                for word in prepared(&text).split(' ').filter(|word| !word.is_empty()) {
                    out.push(b' ');
                    out.extend(word.as_bytes());
                }
            }
            None => {
                out.extend([1, self.tag]);
                out.extend(self.value);
            }
        }
        out
    }
}

/// The steps "map" and "normalize" of RFC 4518, with case folding.
fn prepared(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.to_ascii_lowercase();
    }
    text.chars()
        .map(|c| {
            if tables::x520_mapped_to_space(c) {
                ' '
            } else {
                c
            }
        })
        .filter(|&c| {
            !tables::x520_mapped_to_nothing(c)
                && !tables::non_ascii_control_character(c)
                && !matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}')
                && !tables::tagging_character(c)
        })
        .flat_map(tables::case_fold_for_nfkc)
        .nfkc()
        .collect()
}
