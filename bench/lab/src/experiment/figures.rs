//! Figures that a run is held against: the `[[figures]]` tables of an experiment file, and their CSV.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use csv::StringRecord;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::metric::Metric;
use super::selector::{Selector, Test};
use super::text::{self, Text};
use super::{Algorithms, Conditions, Handshake, Kind, Plan, RunSettings, Setting};
use crate::Result;
use crate::words::{fold, quoted};

pub(super) const TABLE: &str = "figures";
/// How many things a note names.
const MOST_NAMED: usize = 5;

/// One table of figures.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Figures {
    file: Option<String>,
    /// The file's text, once it is read.
    csv: Option<String>,
    /// What parts its columns, if not a comma.
    delimiter: Option<char>,
    /// What all the rows have in common.
    #[serde(default, rename = "where")]
    common: Selector,
    /// The figures that the printed table shows; if none are given, all.
    pub(crate) main: Option<Vec<Metric>>,
    /// What the output calls a figure, by its column.
    #[serde(default)]
    names: BTreeMap<String, String>,
    /// Columns that are there for the reader.
    #[serde(default)]
    ignore: Vec<String>,
    /// What is known of the source, for beside a gap that nothing explains.
    #[serde(default)]
    pub(crate) note: String,
    /// Whether the source's clock starts when TCP is up.
    #[serde(default)]
    pub(crate) after_connect: bool,
    /// Whether its initial window may have held each flight whole.
    #[serde(default)]
    pub(crate) unknown_window: bool,
    pub(crate) cpu_time: Option<CpuTime>,
}

/// For a source with no CPU times: another of its figures, of which all but the network is CPU time.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct CpuTime {
    /// How its row differs from the one at hand.
    #[serde(default)]
    pub(crate) at: Selector,
    /// Its column, if that is another.
    pub(crate) figure: Option<Metric>,
    #[serde(default)]
    pub(crate) network_ms: f64,
    /// Words for it, as in "its median".
    pub(crate) called: String,
}

/// What a column of the CSV holds.
enum Column {
    Setting(&'static Setting),
    Figure(Metric),
    Name,
    Note,
    Unused,
}

impl Column {
    fn headed(heading: &str) -> Self {
        match (
            Setting::of_cells(heading),
            Metric::try_from(heading.to_owned()),
        ) {
            (Some(setting), _) => Self::Setting(setting),
            (_, Ok(metric)) if metric != Metric::Rate => Self::Figure(metric),
            _ if heading.eq_ignore_ascii_case("name") => Self::Name,
            _ if heading.eq_ignore_ascii_case("note") => Self::Note,
            _ => Self::Unused,
        }
    }
}

struct Columns {
    all: Vec<(String, Column)>,
    /// By column and value, since few values fill many rows.
    tests: HashMap<(usize, String), Result<Test, String>>,
}

impl Columns {
    fn headed(headings: &StringRecord) -> Result<Self, String> {
        let all = Vec::from_iter(
            headings
                .iter()
                .map(|it| (it.to_owned(), Column::headed(it))),
        );
        if !all.iter().any(|it| matches!(it.1, Column::Figure(_))) {
            return Err("no column is a figure, such as client_received_ms_median or bytes; the first line has the headings, between commas unless the table gives a `delimiter`".into());
        }
        let mut seen = HashSet::new();
        let mut used = all.iter().filter(|it| !matches!(it.1, Column::Unused));
        if let Some((heading, _)) = used.find(|it| !seen.insert(fold(&it.0))) {
            return Err(format!("two columns are headed {}", quoted(heading)));
        }
        let tests = HashMap::new();
        Ok(Self { all, tests })
    }

    fn row(&mut self, values: &StringRecord) -> Result<Row, String> {
        let mut row = Row::default();
        for (at, ((heading, column), value)) in self.all.iter().zip(values).enumerate() {
            let wrong = |why| format!("{heading}: {why}");
            match column {
                Column::Setting(setting) => {
                    let test = self.tests.entry((at, value.into()));
                    let test = test.or_insert_with(|| Test::new(setting, value));
                    row.tests.push(test.clone().map_err(wrong)?);
                }
                Column::Figure(_) if value.is_empty() => {}
                Column::Figure(metric) => {
                    row.figures.push((*metric, figure(value).map_err(wrong)?))
                }
                Column::Name => row.name = value.into(),
                Column::Note => row.note = value.into(),
                Column::Unused => {}
            }
        }
        Ok(row)
    }

    fn unused(&self) -> impl Iterator<Item = &String> {
        let is_unused = |it: &&(String, _)| matches!(it.1, Column::Unused) && !it.0.is_empty();
        self.all.iter().filter(is_unused).map(|it| &it.0)
    }

    /// The values in its columns of algorithms that no build of kemlab knows.
    fn unknown(&self, algorithms: &Algorithms) -> BTreeSet<&String> {
        let is_unknown = |(at, name): &&(usize, String)| {
            matches!(self.all[*at].1, Column::Setting(it) if it.kind == Kind::Algorithms)
                && !["", "none"].contains(&name.as_str())
                && algorithms.find(name).is_err()
                && !kemlab_crypto::needs_research(name)
        };
        self.tests
            .keys()
            .filter(is_unknown)
            .map(|it| &it.1)
            .collect()
    }
}

/// The figures for each cell that passes all its tests.
#[derive(Debug, Default)]
pub(crate) struct Row {
    tests: Vec<Test>,
    pub(crate) figures: Vec<(Metric, f64)>,
    /// What the output calls the handshake.
    pub(crate) name: String,
    pub(crate) note: String,
}

/// A table with its rows.
pub(crate) struct Sheet<'a> {
    pub(crate) table: &'a Figures,
    pub(crate) rows: Vec<Row>,
    columns: Columns,
}

impl Sheet<'_> {
    /// The rows for a cell, which is as in JSON, each with its number.
    pub(crate) fn rows_for(&self, cell: &Value) -> Vec<(usize, &Row)> {
        if !self.table.common.holds(cell) {
            return Vec::new();
        }
        let rows = self.rows.iter().enumerate();
        Vec::from_iter(rows.filter(|(_, row)| row.tests.iter().all(|test| test.holds(cell))))
    }
}

impl Figures {
    /// Reads the table's file, which is relative to `folder`, and checks it. Returns notes on what
    /// it has in vain.
    pub(super) fn load(
        &mut self,
        folder: &Path,
        algorithms: &Algorithms,
    ) -> Result<Vec<String>, String> {
        if self.csv.is_none() {
            let file = (self.file.as_ref()).ok_or("figures need a `file`, or their `csv`")?;
            self.csv = Some(text::read(&folder.join(file)).map_err(|it| it.to_string())?);
        }
        for column in self.names.keys() {
            Metric::try_from(column.clone())?;
        }
        let columns = self.sheet()?.columns;
        let unused = columns.unused().filter(|it| !self.ignore.contains(it));
        let note = |(what, all): (&str, Vec<&String>)| {
            let mut named = Vec::from_iter(all.iter().take(MOST_NAMED).map(|it| quoted(it)));
            named.extend((all.len() > MOST_NAMED).then(|| "and others".into()));
            (!all.is_empty()).then(|| format!("{}: {what}: {}", self.name(), named.join(", ")))
        };
        let notes = [
            (
                "these columns are neither settings nor figures, and are not used",
                unused.collect(),
            ),
            (
                "rows with these unknown algorithms are not used",
                Vec::from_iter(columns.unknown(algorithms)),
            ),
        ];
        Ok(notes.into_iter().filter_map(note).collect())
    }

    fn name(&self) -> &str {
        self.file.as_deref().unwrap_or("its csv")
    }

    /// What the output calls a figure.
    pub(crate) fn title(&self, metric: Metric) -> String {
        let is_its = |column: &String| Metric::try_from(column.clone()) == Ok(metric);
        let named = self.names.iter().find(|(column, _)| is_its(column));
        named.map_or_else(|| metric.title(), |(_, name)| name.clone())
    }

    pub(crate) fn sheet(&self) -> Result<Sheet<'_>, String> {
        let text = Text::new(self.name(), self.csv.as_deref().unwrap_or_default());
        let (mut columns, mut rows) = (None::<Columns>, Vec::new());
        let delimiter = u8::try_from(self.delimiter.unwrap_or(','))
            .ok()
            .filter(u8::is_ascii);
        text.csv(
            delimiter.ok_or("a delimiter is an ASCII character")?,
            |record| {
                match &mut columns {
                    Some(columns) => rows.push(columns.row(record)?),
                    None => columns = Some(Columns::headed(record)?),
                }
                Ok(())
            },
        )?;
        let columns = columns.filter(|_| !rows.is_empty());
        Ok(Sheet {
            table: self,
            columns: columns.ok_or_else(|| format!("{} has no figures", self.name()))?,
            rows,
        })
    }
}

pub(crate) fn figure(text: &str) -> Result<f64, String> {
    let number = text
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or_else(|| format!("{} is not a number of 0 or more, as in 63.9", quoted(text)))
}

/// What results are held against. A results folder keeps it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reference {
    /// Whose figures they are.
    pub(crate) source: String,
    pub(crate) figures: Vec<Figures>,
    pub(crate) original: Original,
}

/// An experiment with no flags over it, at each of its sizes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Original {
    pub(crate) handshakes: Vec<Handshake>,
    pub(crate) networks: Vec<Conditions>,
    pub(crate) samples: Vec<u32>,
    pub(crate) settings: RunSettings,
}

pub(crate) fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Original {
    pub(super) fn of(plans: &[Plan]) -> Self {
        let mut original = Self::default();
        for plan in plans {
            original.handshakes = plan.handshakes().into_iter().cloned().collect();
            original.settings = plan.settings;
            for cells in plan.cells.chunk_by(|a, b| a.0.conditions == b.0.conditions) {
                push_new(&mut original.networks, cells[0].0.conditions);
                push_new(&mut original.samples, cells[0].1);
            }
        }
        original
    }
}
