//! An `[[algorithm]]` table, which gives a stand-in.

use std::collections::BTreeMap;
use std::ops::Range;

use kemlab_tls::limits::MAX_CERTIFICATE_MESSAGE_LEN;
use toml::de::DeTable;

use super::sizes::FIELD_LIMIT;
use super::text::{Mistake, Text, entries};
use super::values::{self, BYTES, MILLISECONDS, PLAIN};
use crate::stand_in::{Kind, Operation, StandIn};
use crate::words::{fold, nearest, quoted};

pub(super) const TABLE: &str = "algorithm";

/// A stand-in, and where it was given.
#[derive(Debug, Clone)]
pub(super) struct Given {
    pub(super) stand_in: StandIn,
    /// Where its figures are from.
    pub(super) source: String,
    /// The file and line of its name.
    pub(super) place: String,
    /// Those of its key's size.
    pub(super) key_place: String,
    /// Those of its ciphertext's or signature's size.
    pub(super) output_place: String,
    pub(super) name_span: Range<usize>,
}

/// The key for the size of a kind's output, the times that it must have, and those that it may.
fn keys_of(kind: Kind) -> (&'static str, &'static [Operation], &'static [Operation]) {
    use Operation::{Decapsulate, Encapsulate, Keygen, Sign, Verify};
    match kind {
        Kind::Kem => ("ciphertext", &[Keygen, Encapsulate, Decapsulate], &[]),
        // An issuer's signing is no part of a handshake.
        Kind::Signature => ("signature", &[Verify], &[Sign, Keygen]),
    }
}

/// A table's values by their folded keys.
struct Values {
    table: Range<usize>,
    by_key: BTreeMap<String, (Range<usize>, String)>,
}

impl Values {
    fn span(&self, key: &str) -> Range<usize> {
        let found = self.by_key.get(&fold(key));
        found.map_or(&self.table, |(span, _)| span).clone()
    }

    fn optional<T>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Mistake> {
        let parse = |(span, text): &(Range<usize>, String)| {
            parse(text).map_err(|why| (span.clone(), format!("{key}: {why}")))
        };
        self.by_key.get(&fold(key)).map(parse).transpose()
    }

    fn needed<T>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, Mistake> {
        let missing = || (self.table.clone(), format!("this algorithm has no `{key}`"));
        self.optional(key, parse)?.ok_or_else(missing)
    }
}

/// The registry says what else is wrong with a name.
fn name(text: &str) -> Result<String, String> {
    match fold(text).as_str() {
        "none" => Err("`none` is taken: it turns a client's key off".into()),
        _ => Ok(text.into()),
    }
}

/// A length that must fit `field`, which holds `most` bytes.
fn size(text: &str, field: &str, most: usize) -> Result<usize, String> {
    match values::whole(text, &BYTES, 1..=u32::MAX)? as usize {
        bytes if bytes > most => Err(format!(
            "{bytes} bytes are too many for {field}, which holds at most {most}"
        )),
        bytes => Ok(bytes),
    }
}

fn nanoseconds(text: &str) -> Result<u64, String> {
    let ms = match text.trim().parse::<f64>() {
        _ if text.trim().starts_with('-') => {
            return Err(format!("{} is negative", quoted(text)));
        }
        // Papers give these in seconds, milliseconds, microseconds or cycles.
        Ok(bare) if bare != 0.0 => {
            return Err(format!(
                "{} has no unit: write it as in \"47us\" or \"0.4ms\"",
                quoted(text)
            ));
        }
        _ => values::number(text, &MILLISECONDS, 0.0..=3.6e6)?,
    };
    Ok((ms * 1e6).round() as u64)
}

pub(super) fn parse(
    text: &Text<'_>,
    span: Range<usize>,
    table: &DeTable<'_>,
) -> Result<Given, Mistake> {
    let mut values = Values {
        table: span,
        by_key: BTreeMap::new(),
    };
    for (key, value) in entries(table) {
        let name: &str = key.get_ref();
        let one = |_| (value.span(), format!("{name}: it takes one value"));
        let given = (value.span(), text.scalar(value).map_err(one)?);
        if values.by_key.insert(fold(name), given).is_some() {
            return Err((key.span(), format!("{} is given twice", quoted(name))));
        }
    }

    let kind: Kind = values.needed("kind", str::parse)?;
    let (output, needed, optional) = keys_of(kind);
    let times: Vec<_> = needed
        .iter()
        .chain(optional)
        .map(Operation::to_string)
        .collect();
    let mut known = vec!["name", "kind", "level", "source", "public-key", output];
    known.extend(times.iter().map(String::as_str));
    for (key, _) in entries(table) {
        if !known.iter().any(|it| fold(it) == fold(key.get_ref())) {
            let (name, nearest) = (quoted(key.get_ref()), nearest(key.get_ref(), known));
            let why = format!("a {kind} has no key {name}; the nearest is `{nearest}`");
            return Err((key.span(), why));
        }
    }

    let in_certificate =
        |text: &str| size(text, "a Certificate message", MAX_CERTIFICATE_MESSAGE_LEN);
    let mut stand_in = StandIn {
        name: values.needed("name", name)?,
        kind,
        level: values.needed("level", |text| values::whole(text, &PLAIN, 1..=5))? as u8,
        public_key_bytes: values.needed("public-key", in_certificate)?,
        output_bytes: values.needed(output, |text| match kind {
            Kind::Kem => size(text, "a ciphertext's field in TLS", FIELD_LIMIT),
            Kind::Signature => in_certificate(text),
        })?,
        times_ns: BTreeMap::new(),
    };
    for &operation in needed {
        let time = values.needed(&operation.to_string(), nanoseconds)?;
        stand_in.times_ns.insert(operation, time);
    }
    for &operation in optional {
        let time = values.optional(&operation.to_string(), nanoseconds)?;
        stand_in.times_ns.extend(time.map(|time| (operation, time)));
    }
    Ok(Given {
        stand_in,
        source: (values.optional("source", |text| Ok(text.into()))?).unwrap_or_default(),
        place: text.place(&values.span("name")),
        key_place: text.place(&values.span("public-key")),
        output_place: text.place(&values.span(output)),
        name_span: values.span("name"),
    })
}
