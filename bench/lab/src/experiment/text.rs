//! The text of a TOML or CSV file, and mistakes in it by line.

use std::{fmt::Display, ops::Range, path::Path};

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, ValueDeserializer};

use crate::words::fold;
use crate::{Error, Result};

const MAX_BYTES: u64 = 4 << 20;

/// A mistake, and where in the text it is.
pub(super) type Mistake = (Range<usize>, String);
pub(super) type Entry<'a> = (&'a Spanned<DeString<'a>>, &'a Spanned<DeValue<'a>>);

/// Reads UTF-8, or the UTF-16 that Windows' shell writes.
pub(crate) fn read(path: &Path) -> Result<String> {
    let wrong = |why: &dyn Display| Error::Usage(format!("{}: {why}", path.display()));
    let bytes = kemlab_pki::read_capped(path, MAX_BYTES)
        .map_err(|error| wrong(&error))?
        .ok_or_else(|| {
            wrong(&"it is over 4 MiB, too large for a file of an experiment or of advice")
        })?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        _ => Err(wrong(&"it is not UTF-8 text; save it as UTF-8")),
    }
}

/// A file's name for messages, and its text with plain line ends.
pub(crate) struct Text<'a> {
    pub(crate) name: &'a str,
    text: String,
}

impl<'a> Text<'a> {
    pub(super) fn new(name: &'a str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Self { name, text }
    }

    /// The file and the line of `span`.
    pub(super) fn place(&self, span: &Range<usize>) -> String {
        let before = self.text.bytes().take(span.start);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        format!("{}, line {line}", self.name)
    }

    /// Hands the file's top table to `read`, and says where any mistake is.
    pub(super) fn parse<T>(
        &self,
        read: impl FnOnce(&DeTable<'_>) -> Result<T, Mistake>,
    ) -> Result<T> {
        DeTable::parse(&self.text)
            .map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()))
            .and_then(|top| read(top.get_ref()))
            .map_err(|mistake| self.error(mistake))
    }

    fn error(&self, (span, why): Mistake) -> Error {
        Error::Usage(format!("{}: {why}", self.place(&span)))
    }

    pub(crate) fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        self.parse(|top| typed(0..0, DeValue::Table(top.clone())))
    }

    /// The file with its comments and its layout.
    pub(super) fn editable(&self) -> Result<toml_edit::DocumentMut> {
        self.text.parse().map_err(|error: toml_edit::TomlError| {
            self.error((error.span().unwrap_or_default(), error.message().into()))
        })
    }

    /// Hands `read` each line of CSV that is not empty or a comment, the headings first, and says
    /// where any mistake is.
    pub(crate) fn csv(
        &self,
        delimiter: u8,
        mut read: impl FnMut(&csv::StringRecord) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter);
        builder.comment(Some(b'#')).trim(csv::Trim::All);
        let (mut reader, mut record) = (
            builder.from_reader(self.text.as_bytes()),
            Default::default(),
        );
        let mut columns = None;
        while reader
            .read_record(&mut record)
            .map_err(|it| it.to_string())?
        {
            if record.iter().all(str::is_empty) {
                continue;
            }
            // A record's own position is that of any comments before it.
            let end = (reader.position().byte() as usize).saturating_sub(1);
            let (found, wanted) = (record.len(), *columns.get_or_insert(record.len()));
            let read = match found == wanted {
                true => read(&record),
                false => Err(format!("the line has {found} values for {wanted} columns")),
            };
            read.map_err(|why| format!("{}: {why}", self.place(&(end..end))))?;
        }
        Ok(())
    }

    /// A value as a flag would give it.
    pub(super) fn scalar(&self, value: &Spanned<DeValue<'_>>) -> Result<String, String> {
        match value.get_ref() {
            DeValue::String(string) => Ok(string.to_string()),
            DeValue::Array(_) | DeValue::Table(_) => {
                Err("expected a value or a list of values".into())
            }
            _ => Ok(self.text[value.span()].replace('_', "")),
        }
    }
}

/// The value at `span`, as a type that serde reads.
pub(super) fn typed<T: DeserializeOwned>(
    span: Range<usize>,
    value: DeValue<'_>,
) -> Result<T, Mistake> {
    T::deserialize(ValueDeserializer::from(Spanned::new(span.clone(), value)))
        .map_err(|error| (error.span().unwrap_or(span), error.message().into()))
}

/// A table's entries in the order of the text.
pub(super) fn entries<'a>(table: &'a DeTable<'a>) -> Vec<Entry<'a>> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

/// The `[[kind]]` tables of a file, each with its place.
pub(super) fn tables<'a>(
    top: &'a DeTable<'a>,
    kind: &str,
) -> Result<Vec<(Range<usize>, &'a DeTable<'a>)>, Mistake> {
    let mut found = Vec::new();
    for (key, value) in top.iter().filter(|(key, _)| fold(key.get_ref()) == kind) {
        let tables = match value.get_ref() {
            DeValue::Array(tables) if tables.is_empty() => {
                return Err((key.span(), format!("the list of {kind}s is empty")));
            }
            DeValue::Array(tables) => tables.iter().collect(),
            _ => vec![value],
        };
        for table in tables {
            let DeValue::Table(entries) = table.get_ref() else {
                let why = format!("each {kind} is a table: write [[{kind}]] and its keys below");
                return Err((table.span(), why));
            };
            found.push((table.span(), entries));
        }
    }
    Ok(found)
}
