//! The user's name for the cell that others are compared with.

use std::fmt;
use std::str::FromStr;

use super::Results;
use crate::experiment::{Cell, SETTINGS, Setting, Test, spelled};
use crate::words::quoted;
use crate::{Error, Result};

/// How many of the cells' values an error lists for each setting.
const MOST_LISTED: usize = 8;

/// Names the cell that the others of its network and reply are compared with: by its label, or by
/// terms between commas that all hold of it, as in `kemtls,leaf=mlkem768,initial-window=20`. A term
/// with no setting is a label, a protocol, a key exchange, a leaf or a server. The first cell that fits is taken.
#[derive(Debug, Clone)]
pub struct Baseline {
    text: String,
    /// Each term holds if one of its tests does. Text that is no list of terms may still be a label.
    terms: Result<Vec<Vec<Test>>, String>,
}

impl Test {
    fn of_term(term: &str) -> Result<Vec<Self>, String> {
        let Some((name, value)) = term.split_once('=') else {
            let bare = SETTINGS.iter().filter(|setting| setting.names_cell);
            return Ok(bare
                .map(|setting| Self::lenient(setting, term.trim()))
                .collect());
        };
        match Setting::named(name) {
            Some(setting) if setting.is_compared => Ok(vec![Self::lenient(setting, value.trim())]),
            Some(setting) => Err(format!(
                "each network and reply has its own baseline, which {} cannot choose",
                setting.name
            )),
            None => Err(format!("there is no setting {}", quoted(name))),
        }
    }
}

impl FromStr for Baseline {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("a baseline is a label, or settings as in leaf=mldsa44".into());
        }
        Ok(Self {
            text: text.into(),
            terms: text.split(',').map(Test::of_term).collect(),
        })
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quoted(&self.text))
    }
}

/// The values by which `cells` can be told apart, as in `leaf is mldsa44, mldsa65`.
fn choices<'a>(cells: impl Iterator<Item = &'a Cell>) -> String {
    let settings = SETTINGS
        .iter()
        .filter(|it| it.is_compared && it.covers.is_empty());
    let mut found: Vec<_> = settings.map(|setting| (setting, Vec::new())).collect();
    for cell in cells.map(|cell| serde_json::json!(cell)) {
        for (setting, values) in &mut found {
            let value = quoted(&spelled(&cell[setting.field()]));
            if values.len() <= MOST_LISTED && !values.contains(&value) {
                values.push(value);
            }
        }
    }
    // Where nothing tells the cells apart, the words that would name one are still of use.
    let any_differ = found.iter().any(|(_, values)| values.len() > 1);
    found.retain(|(setting, values)| values.len() > 1 || (setting.names_cell && !any_differ));
    let list = |(Setting { name, .. }, mut values): (&Setting, Vec<String>)| {
        if let Some(last) = values.get_mut(MOST_LISTED) {
            *last = "others".into();
        }
        format!("{name} is {}", values.join(" or "))
    };
    let lists: Vec<_> = found.into_iter().map(list).collect();
    lists.join("; ")
}

impl Baseline {
    /// The place of the baseline among `cells`.
    pub(super) fn find<'a>(
        &self,
        mut cells: impl Iterator<Item = &'a Cell> + Clone,
    ) -> Option<usize> {
        let is_labelled = |cell: &Cell| cell.handshake.label.as_ref() == Some(&self.text);
        cells.clone().position(is_labelled).or_else(|| {
            let terms = self.terms.as_ref().ok()?;
            cells.position(|cell| {
                let cell = serde_json::json!(cell);
                let holds = |tests: &Vec<Test>| tests.iter().any(|test| test.holds(&cell));
                terms.iter().all(holds)
            })
        })
    }

    /// Fails unless this names one of `cells`.
    pub fn check<'a>(&self, cells: impl Iterator<Item = &'a Cell> + Clone) -> Result<()> {
        let why = match (self.find(cells.clone()), &self.terms) {
            (Some(_), _) => return Ok(()),
            (None, Err(why)) => why.clone(),
            (None, Ok(_)) if cells.clone().next().is_none() => "no cell has samples".into(),
            (None, Ok(_)) => format!("in these cells, {}", choices(cells)),
        };
        Err(Error::Usage(format!(
            "--baseline {self} matches no cell: {why}"
        )))
    }

    /// Makes this the baseline of results that were [loaded](super::load), if it names a cell of any.
    pub fn apply(&self, all: &mut [Results]) -> Result<()> {
        let cells = all.iter().flat_map(|results| &results.cells);
        self.check(cells.map(|result| &result.cell))?;
        for results in all {
            results.baseline = Some(self.clone());
        }
        Ok(())
    }
}
