//! Experiment files: TOML whose keys are the flags of `kemlab bench`.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::algorithms::Algorithms;
use super::figures::{self, Figures};
use super::rows::{Kind, SETTINGS, Setting};
use super::settings::Settings;
use super::text::{self, Mistake, Text};
use super::users::Users;
use super::values::weight;
use super::{Experiment, algorithm_table};
use crate::Result;
use crate::words::{fold, nearest, quoted};

pub(super) const HANDSHAKE: &str = "handshake";
const NETWORK: &str = "network";
/// The keys of a network that are no settings.
const LABEL: &str = "label";
const WEIGHT: &str = "weight";
/// Whose figures the file has.
pub(super) const SOURCE: &str = "source";
/// The keys at the top of a file that are no settings.
const TABLES: [&str; 5] = [
    HANDSHAKE,
    NETWORK,
    algorithm_table::TABLE,
    figures::TABLE,
    SOURCE,
];
/// The flags that say how to run an experiment, and not what it is.
const NOT_SETTINGS: [&str; 6] = ["engine", "format", "out", "shard", "pcap", "algorithms"];

/// The file may name `algorithms` and its own, and chains and figures that are relative to `folder`.
pub(super) fn parse(text: &Text<'_>, algorithms: &Algorithms, folder: &Path) -> Result<Experiment> {
    let (experiment, source, figures) = text.parse(|top| {
        if top.is_empty() {
            return Err((0..0, "the file has no settings".into()));
        }
        let mut algorithms = algorithms.clone();
        algorithms.add_tables(text, top)?;
        let mut reader = Reader {
            text,
            empty: Settings::with_algorithms(algorithms).relative_to(folder),
            notes: Vec::new(),
        };
        let base = reader.layer(top, None)?;
        let handshakes = text::tables(top, HANDSHAKE)?.into_iter();
        let handshakes = handshakes.map(|(_, table)| reader.layer(table, Some(HANDSHAKE)));
        let handshakes = handshakes.collect::<Result<_, _>>()?;
        let networks = reader.networks(top)?;
        let mut figures = Vec::new();
        for (span, table) in text::tables(top, figures::TABLE)? {
            let mut table: Figures = text::typed(span.clone(), DeValue::Table(table.clone()))?;
            let notes = table.load(folder, reader.empty.algorithms());
            reader.notes.extend(notes.map_err(|why| (span, why))?);
            figures.push(table);
        }
        let source = top.iter().find(|(key, _)| fold(key.get_ref()) == SOURCE);
        let source = source.map(|(_, it)| text::typed::<String>(it.span(), it.get_ref().clone()));
        let experiment = Experiment {
            handshakes,
            networks,
            notes: reader.notes,
            ..Experiment::named(text.name, base)
        };
        Ok((experiment, source.transpose()?, figures))
    })?;
    if figures.is_empty() {
        return Ok(experiment);
    }
    let source = source.as_deref().unwrap_or("Beside the file's figures");
    experiment.held_against(source, figures, &Settings::default())
}

struct Reader<'a> {
    text: &'a Text<'a>,
    empty: Settings,
    notes: Vec<String>,
}

/// The setting that `name` is, if it may stand at the top of a file or in a table of `kind`.
pub(super) fn setting(name: &str, kind: Option<&str>) -> Result<&'static Setting, String> {
    let belongs = |setting: &Setting| match kind {
        None => true,
        Some(HANDSHAKE) => setting.is_of_handshake(),
        Some(_) => setting.is_of_network() || setting.is_of_visit(),
    };
    match Setting::named(name) {
        None if NOT_SETTINGS.contains(&fold(name).as_str()) => Err(format!(
            "{name} is not part of an experiment: give --{} on the command line",
            fold(name)
        )),
        None if fold(name) == WEIGHT => Err(format!("`{name}` is a key of a [[{NETWORK}]] only")),
        None => {
            let keys = SETTINGS.iter().map(|setting| setting.name);
            let keys = keys.chain(TABLES).chain([WEIGHT]);
            let (name, nearest) = (quoted(name), nearest(name, keys));
            Err(format!("unknown key {name}; the nearest is `{nearest}`"))
        }
        Some(setting) if setting.kind == Kind::Programs => Err(format!(
            "an experiment file runs no program: give --{} on the command line",
            setting.name
        )),
        Some(setting) if !belongs(setting) => Err(format!(
            "`{name}` is not a key of a {}; put it above the first table",
            kind.unwrap_or_default()
        )),
        Some(setting) => Ok(setting),
    }
}

impl Reader<'_> {
    fn networks(&mut self, top: &DeTable<'_>) -> Result<Vec<Users>, Mistake> {
        let (mut networks, mut unweighted) = (Vec::new(), None);
        for (span, table) in text::tables(top, NETWORK)? {
            let mut users = Users::on(self.layer(table, Some(NETWORK))?);
            for (key, value) in text::entries(table) {
                let name = fold(key.get_ref());
                let mistake = |why| (value.span(), format!("{name}: {why}"));
                let text = || {
                    self.text
                        .scalar(value)
                        .map_err(|_| mistake("it takes one value, not a list".into()))
                };
                let was_given = match name.as_str() {
                    LABEL => users.label.replace(text()?).is_some(),
                    WEIGHT => (users.weight.replace(weight(&text()?).map_err(mistake)?)).is_some(),
                    _ => false,
                };
                if was_given {
                    return Err((key.span(), format!("`{name}` is given twice")));
                }
            }
            unweighted = unweighted.or(users.weight.is_none().then_some(span));
            networks.push(users);
        }
        match unweighted.filter(|_| networks.iter().any(|it| it.weight.is_some())) {
            Some(span) => Err((
                span,
                "this network has no `weight`, though others have".into(),
            )),
            None => Ok(networks),
        }
    }

    /// The settings at the top of the file, or in a table of the given kind.
    fn layer(&mut self, table: &DeTable<'_>, kind: Option<&str>) -> Result<Settings, Mistake> {
        let mut settings = self.empty.clone();
        for (key, value) in text::entries(table) {
            let name: &str = key.get_ref();
            let others: &[&str] = match kind {
                None => &TABLES,
                Some(NETWORK) => &[LABEL, WEIGHT],
                Some(_) => &[],
            };
            if others.contains(&fold(name).as_str()) {
                continue;
            }
            let setting = setting(name, kind).map_err(|why| (key.span(), why))?;
            if settings.has(name) {
                return Err((key.span(), format!("`{name}` is given twice")));
            }
            let items = match value.get_ref() {
                DeValue::Array(items) if !items.is_empty() => items.iter().collect(),
                _ => vec![value],
            };
            for item in items {
                let mistake = |why| (item.span(), format!("{name}: {why}"));
                let item = self.text.scalar(item).map_err(mistake)?;
                settings.add(name, &item).map_err(mistake)?;
                let doubt = setting.doubt(&item);
                (self.notes).extend(doubt.map(|doubt| format!("{name}: {doubt}")));
            }
        }
        Ok(settings)
    }
}
