//! Experiment files: TOML whose keys are the flags of `kemlab bench`.

use std::{ops::Range, path::Path};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Experiment;
use super::settings::{self, SETTINGS, Setting, Settings};
use super::values::{fold, nearest, quoted};
use crate::{Error, Result, capped};

const MAX_BYTES: u64 = 4 << 20;
const TABLES: [&str; 2] = ["handshake", "network"];

/// A mistake, and where in the text it is.
type Mistake = (Range<usize>, String);

/// Reads UTF-8, or the UTF-16 that Windows' shell writes.
pub(super) fn read(path: &Path) -> Result<String> {
    let wrong = |why: &dyn std::fmt::Display| Error::Usage(format!("{}: {why}", path.display()));
    let bytes = capped::read(path, MAX_BYTES)
        .map_err(|error| wrong(&error))?
        .ok_or_else(|| wrong(&"it is over 4 MiB, too large for an experiment file"))?;
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(
            &rest
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(unit)
                .collect::<Vec<_>>(),
        )
        .ok()
    };
    let text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes).ok(),
    };
    text.ok_or_else(|| wrong(&"it is not UTF-8 text; save it as UTF-8"))
}

pub(super) fn parse(name: &str, text: &str) -> Result<Experiment> {
    let text = text.trim_start_matches('\u{feff}');
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    experiment(name, text).map_err(|(span, why)| {
        let line = 1 + text
            .bytes()
            .take(span.start)
            .filter(|&byte| byte == b'\n')
            .count();
        Error::Usage(format!("{name}, line {line}: {why}"))
    })
}

fn experiment(name: &str, text: &str) -> Result<Experiment, Mistake> {
    let top = DeTable::parse(text)
        .map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()))?;
    if top.get_ref().is_empty() {
        return Err((0..0, "the file has no settings".into()));
    }
    let mut experiment = Experiment::named(name);
    experiment.base = layer(text, top.get_ref(), None, &mut experiment.notes)?;
    for (key, value) in top.get_ref() {
        let Some(kind) = table_kind(key.get_ref()) else {
            continue;
        };
        let tables = match value.get_ref() {
            DeValue::Array(tables) if tables.is_empty() => {
                return Err((key.span(), format!("the list of {kind}s is empty")));
            }
            DeValue::Array(tables) => tables.iter().collect(),
            _ => vec![value],
        };
        for table in tables {
            let DeValue::Table(entries) = table.get_ref() else {
                return Err((
                    table.span(),
                    format!("a {kind} is a table: write [[{kind}]] and its keys below"),
                ));
            };
            let list = if kind == TABLES[0] {
                &mut experiment.handshakes
            } else {
                &mut experiment.networks
            };
            list.push(layer(text, entries, Some(kind), &mut experiment.notes)?);
        }
    }
    Ok(experiment)
}

fn table_kind(key: &str) -> Option<&'static str> {
    TABLES.into_iter().find(|&kind| fold(key) == kind)
}

/// The settings at the top of the file, or in a table of the given kind.
fn layer(
    text: &str,
    table: &DeTable<'_>,
    kind: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<Settings, Mistake> {
    let belongs = |setting: &Setting| match kind {
        None => true,
        Some("handshake") => setting.is_of_handshake(),
        Some(_) => setting.is_of_network(),
    };
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);

    let mut settings = Settings::default();
    for (key, value) in entries {
        let name: &str = key.get_ref();
        if kind.is_none() && table_kind(name).is_some() {
            continue;
        }
        let mistake = match settings::position(name) {
            None if ["engine", "format", "out", "shard", "pcap"].contains(&fold(name).as_str()) => {
                Some(format!(
                    "{name} is not part of an experiment: give --{} on the command line",
                    fold(name)
                ))
            }
            None => {
                let keys = SETTINGS.iter().map(|setting| setting.name).chain(TABLES);
                Some(format!(
                    "unknown key {}; the nearest is `{}`",
                    quoted(name),
                    nearest(name, keys)
                ))
            }
            Some(at) if !belongs(&SETTINGS[at]) => Some(format!(
                "`{name}` is not a key of a {}; put it above the first table",
                kind.unwrap_or_default()
            )),
            Some(_) => settings
                .has(name)
                .then(|| format!("`{name}` is given twice")),
        };
        if let Some(why) = mistake {
            return Err((key.span(), why));
        }
        let items = match value.get_ref() {
            DeValue::Array(items) if !items.is_empty() => items.iter().collect(),
            _ => vec![value],
        };
        for item in items {
            let mistake = |why| (item.span(), format!("{name}: {why}"));
            let item = scalar(text, item).map_err(mistake)?;
            settings.add(name, &item).map_err(mistake)?;
            let doubt = settings::position(name).and_then(|at| SETTINGS[at].doubt(&item));
            notes.extend(doubt.map(|doubt| format!("{name}: {doubt}")));
        }
    }
    Ok(settings)
}

fn scalar(text: &str, value: &Spanned<DeValue<'_>>) -> Result<String, String> {
    match value.get_ref() {
        DeValue::String(string) => Ok(string.to_string()),
        DeValue::Array(_) | DeValue::Table(_) => Err("expected a value or a list of values".into()),
        _ => Ok(text[value.span()].replace('_', "")),
    }
}
