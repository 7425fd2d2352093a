//! Values for the settings, and the drafts that their combinations make.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};

use super::algorithms::Algorithms;
use super::draft::Draft;
use super::lists::Takes;
use super::rows::{Context, Group, SETTINGS, Setting, Use, Value};
use crate::words::quoted;
use crate::{Error, Result};

/// Values for some of the [`SETTINGS`], each a list.
#[derive(Default)]
pub struct Settings {
    /// By the setting's place in the table. A value changes nothing but the draft that it is given.
    lists: AssertUnwindSafe<BTreeMap<usize, Vec<Value>>>,
    algorithms: Algorithms,
    folder: PathBuf,
}

impl Clone for Settings {
    fn clone(&self) -> Self {
        Self {
            lists: AssertUnwindSafe(self.lists.0.clone()),
            algorithms: self.algorithms.clone(),
            folder: self.folder.clone(),
        }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.given().map(|setting| setting.name);
        f.debug_set().entries(names).finish()
    }
}

impl Settings {
    /// No settings yet. Those that are added may name any of `algorithms`.
    pub fn with_algorithms(algorithms: Algorithms) -> Self {
        Self {
            algorithms,
            ..Self::default()
        }
    }

    /// With the names of files relative to `folder`.
    pub(super) fn relative_to(self, folder: &Path) -> Self {
        let folder = folder.into();
        Self { folder, ..self }
    }

    /// Adds a value, or a comma-separated list of them, to the setting `name`.
    pub fn add(&mut self, name: &str, text: &str) -> Result<(), String> {
        let unknown = || format!("there is no setting {}", quoted(name));
        let at = Setting::position(name).ok_or_else(unknown)?;
        let context = Context {
            algorithms: &self.algorithms,
            folder: &self.folder,
        };
        let values = SETTINGS[at].values(text, &context)?;
        if values.is_empty() {
            return Err("no value is given".into());
        }
        let list = self.lists.entry(at).or_default();
        list.extend(values);
        if list.len() > 1 && SETTINGS[at].takes() == Takes::One {
            return Err("it takes one value, not a list".into());
        }
        Ok(())
    }

    /// Settings from pairs of a name and a list.
    pub fn of(pairs: &[(&str, &str)]) -> Result<Self> {
        Self::default().and(pairs)
    }

    /// These settings, with more from pairs of a name and a list.
    pub fn and(mut self, pairs: &[(&str, &str)]) -> Result<Self> {
        for (name, text) in pairs {
            self.add(name, text)
                .map_err(|why| Error::Usage(format!("--{name}: {why}")))?;
        }
        Ok(self)
    }

    /// The algorithms that they may name.
    pub fn algorithms(&self) -> &Algorithms {
        &self.algorithms
    }

    /// The settings that have a value.
    pub fn given(&self) -> impl Iterator<Item = &'static Setting> {
        self.lists.keys().map(|&at| &SETTINGS[at])
    }

    /// A setting that has a value, and would take no effect there.
    pub fn unfit_for(&self, place: Use) -> Option<&'static Setting> {
        self.given().find(|setting| !setting.applies_to(place))
    }

    /// Whether `name` has a value.
    pub fn has(&self, name: &str) -> bool {
        Setting::position(name).is_some_and(|at| self.lists.contains_key(&at))
    }

    /// Whether any setting of `group` has a value.
    pub fn has_any(&self, group: Group) -> bool {
        self.given().any(|setting| setting.group == group)
    }

    /// These settings, with those of `above` in their place wherever it has any.
    pub fn under(&self, above: &Self) -> Self {
        let mut merged = self.clone();
        merged.remove(|own| above.given().any(|it| it.covers.contains(&own.name)));
        merged.lists.extend(above.lists.0.clone());
        if merged.algorithms.is(&Algorithms::default()) {
            merged.algorithms = above.algorithms.clone();
        }
        merged
    }

    pub(super) fn remove(&mut self, unwanted: impl Fn(&Setting) -> bool) {
        self.lists.retain(|&at, _| !unwanted(&SETTINGS[at]));
    }

    fn lists(&self, wanted: fn(&Setting) -> bool) -> impl Iterator<Item = &Vec<Value>> {
        let lists = self.lists.iter();
        lists.filter_map(move |(&at, list)| wanted(&SETTINGS[at]).then_some(list))
    }

    /// How many drafts [`Self::expand`] makes of one; a float, since it may be past any integer.
    pub(super) fn combinations(&self, wanted: fn(&Setting) -> bool) -> f64 {
        self.lists(wanted).map(|list| list.len() as f64).product()
    }

    /// Each of `drafts` with every combination of the values of the `wanted` settings.
    pub(super) fn expand(&self, drafts: &[Draft], wanted: fn(&Setting) -> bool) -> Vec<Draft> {
        self.lists(wanted).fold(drafts.into(), |drafts, list| {
            let with = |draft: &Draft, value: &Value| {
                let mut draft = draft.clone();
                value(&mut draft);
                draft
            };
            drafts
                .iter()
                .flat_map(|draft| list.iter().map(move |value| with(draft, value)))
                .collect()
        })
    }
}
