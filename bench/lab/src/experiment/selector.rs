//! Picking cells by the values of their settings.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::rows::{Kind, SETTINGS, Setting};
use super::{Draft, Experiment, Settings};
use crate::words::{fold, nearest, quoted};

/// A field's value as a flag takes it.
pub(crate) fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(true) => "yes".into(),
        Value::Bool(false) => "no".into(),
        Value::Null => "none".into(),
        other => other.to_string().trim_end_matches(".0").into(),
    }
}

/// The items of a list, or the one value.
pub(super) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// That a field of a cell has a value.
#[derive(Debug, Clone)]
pub(crate) struct Test {
    pub(crate) field: String,
    /// For results with algorithms that this build lacks.
    written: Option<String>,
    /// The value as the flag of that name would set it.
    pub(crate) parsed: Option<Value>,
}

/// The field that `--setting text` gives a cell.
fn parse(setting: &Setting, text: &str) -> Result<Option<Value>, String> {
    let mut flags = Settings::default();
    flags.add(setting.name, text)?;
    let cell = match &flags.expand(&[Draft::default()], |_| true)[..] {
        [draft] if setting.is_of_network() => Some(json!(draft.conditions)),
        [_] => (Experiment::from_flags(&flags).plan().ok())
            .and_then(|plan| Some(json!(plan.single().ok()?))),
        _ => return Err(format!("{} is a list, not one value", quoted(text))),
    };
    Ok(cell.map(|cell| cell[setting.field()].clone()))
}

impl Test {
    /// Any text makes a test, and a label may be in another case.
    pub(crate) fn lenient(setting: &Setting, text: &str) -> Self {
        Self {
            field: setting.field(),
            written: Some(fold(text)),
            parsed: parse(setting, text).ok().flatten(),
        }
    }

    /// An empty text stands for no value. Algorithms, files and servers are known by name alone.
    pub(super) fn new(setting: &Setting, text: &str) -> Result<Self, String> {
        let (written, parsed) = match (setting.kind, text.parse::<f64>()) {
            _ if text.is_empty() => (None, Some(Value::Null)),
            (Kind::Text | Kind::Files | Kind::Programs, _) => (None, Some(text.into())),
            (Kind::Algorithms, _) => return Ok(Self::lenient(setting, text)),
            // What a cell has where a server decides the value; no flag takes it.
            (Kind::Sizes, Ok(0.0)) => (None, Some(0.into())),
            _ => (Some(fold(text)), parse(setting, text)?),
        };
        Ok(Self {
            field: setting.field(),
            written,
            parsed,
        })
    }

    /// `cell` is as in JSON.
    pub(crate) fn holds(&self, cell: &Value) -> bool {
        let value = &cell[&self.field];
        let is_written = |written: &String| !value.is_number() && fold(&spelled(value)) == *written;
        match &self.written {
            None => Some(value) == self.parsed.as_ref(),
            Some(written) => {
                is_written(written) || (!value.is_null() && Some(value) == self.parsed.as_ref())
            }
        }
    }
}

impl Setting {
    /// The setting that tells cells apart and has this name, or this field in JSON.
    pub(super) fn of_cells(name: &str) -> Option<&'static Self> {
        let has_field = |it: &&Self| it.is_of_handshake() || it.is_of_network();
        let mut settings = SETTINGS.iter().filter(has_field);
        settings.find(|it| {
            it.name != "samples" && [it.name, &it.field()].map(fold).contains(&fold(name))
        })
    }
}

/// Cells, as a file gives them: a label, or a table of settings. A list stands for any of its values.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub(crate) struct Selector {
    given: Map<String, Value>,
    tests: Vec<Vec<Test>>,
}

impl TryFrom<Value> for Selector {
    type Error = String;

    fn try_from(given: Value) -> Result<Self, String> {
        let given = match given {
            Value::Object(table) => table,
            labels => Map::from_iter([("label".into(), labels)]),
        };
        let tests = |(name, values): (&String, &Value)| {
            let setting = Setting::of_cells(name).ok_or_else(|| {
                let nearest = nearest(name, SETTINGS.iter().map(|it| it.name));
                format!("cells have no {}; the nearest is `{nearest}`", quoted(name))
            })?;
            let test = |value| Test::new(setting, &spelled(value));
            let tests: Result<Vec<_>, _> = items(values).iter().map(test).collect();
            tests.map_err(|why| format!("{name}: {why}"))
        };
        let tests = given.iter().map(tests).collect::<Result<_, _>>()?;
        Ok(Self { given, tests })
    }
}

impl From<Selector> for Value {
    fn from(selector: Selector) -> Self {
        selector.given.into()
    }
}

impl Selector {
    /// `cell` is as in JSON.
    pub(crate) fn holds(&self, cell: &Value) -> bool {
        let any = |tests: &Vec<Test>| tests.iter().any(|test| test.holds(cell));
        self.tests.iter().all(any)
    }

    /// `cell` with these values in the place of its own.
    pub(crate) fn moved(&self, cell: &Value) -> Value {
        let mut cell = cell.clone();
        for test in self.tests.iter().filter_map(|tests| tests.first()) {
            cell[&test.field] = test.parsed.clone().unwrap_or_default();
        }
        cell
    }

    /// The values of `cell` that this picks it by, as in `chain full`, less those in `name`.
    pub(crate) fn words_for(&self, cell: &Value, name: &str) -> Vec<String> {
        let fields = self.tests.iter().filter_map(|it| Some(&it.first()?.field));
        let others =
            fields.filter(|&field| cell[field].as_str().is_none_or(|it| !name.contains(it)));
        Vec::from_iter(others.map(|field| format!("{field} {}", spelled(&cell[field]))))
    }
}
