//! What each mode promises and which attacks on it are known, from the claims that provers have checked.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::experiment::{Protocol, push_new};
use crate::words::{fold, quoted};
use crate::{Error, Result};

const MUTUAL: &str = "-mutual";

/// One cell of the table: what is known of one property in one mode.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Property {
    /// Its name, which is the same in every mode.
    pub name: String,
    /// The heading that it stands under.
    pub topic: String,
    /// What is asked under that heading.
    pub asks: String,
    /// Whether it holds for only some choices of algorithms.
    #[serde(skip_serializing)]
    of_algorithms: bool,
    /// The answer, in a sentence.
    pub says: String,
    /// True if it is proved, false if a prover found an attack, and none if it is unproved.
    pub holds: Option<bool>,
    /// The ids of the claims behind it, as `cargo prove` takes them.
    pub claims: Vec<String>,
}

/// A protocol, server-only or mutual.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Mode {
    /// The protocol's name, with `-mutual` after it if the client authenticates too.
    pub name: String,
    /// The protocol.
    pub protocol: Protocol,
    /// Whether the client authenticates too.
    pub mutual: bool,
    /// Those that apply to it.
    pub properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Cell {
    mode: String,
    #[serde(flatten)]
    property: Property,
}

/// `cargo prove --generate` writes the file from `proofs/claims.toml`.
static CELLS: LazyLock<Vec<Cell>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../security.json")).expect("the table is valid")
});

static MODES: LazyLock<Vec<Mode>> = LazyLock::new(|| {
    let mode = |name: &str| {
        let protocol = name.trim_end_matches(MUTUAL);
        let cells = CELLS.iter().filter(|cell| cell.mode == name);
        Mode {
            name: name.into(),
            protocol: protocol.parse().expect("each mode is of a protocol"),
            mutual: protocol != name,
            properties: cells.map(|cell| cell.property.clone()).collect(),
        }
    };
    let first = CELLS
        .chunk_by(|a, b| a.property.name == b.property.name)
        .next();
    let first = first.expect("the first property applies to every mode");
    first.iter().map(|cell| mode(&cell.mode)).collect()
});

/// The modes that `names` stand for, or all of them. A protocol's name stands for both its forms.
pub fn modes(names: &[String]) -> Result<Vec<&'static Mode>> {
    let is_named = |mode: &Mode, name: &str| {
        let protocol = mode.protocol.to_string();
        let short = protocol.rsplit('-').next().unwrap_or_default();
        [&protocol, short, &mode.name]
            .iter()
            .any(|it| fold(it) == fold(name))
    };
    if let Some(name) = (names.iter()).find(|name| !MODES.iter().any(|it| is_named(it, name))) {
        let plain = MODES.iter().filter(|mode| !mode.mutual);
        return Err(Error::Usage(format!(
            "{} is no mode; the modes are {}, each also with {MUTUAL} after it",
            quoted(name),
            Vec::from_iter(plain.map(|mode| mode.name.as_str())).join(", ")
        )));
    }
    let is_wanted = |mode: &&Mode| names.is_empty() || names.iter().any(|it| is_named(mode, it));
    Ok(MODES.iter().filter(is_wanted).collect())
}

/// The table's rows in order: each property that one of `modes` has, as the first of them has it.
pub fn rows<'a>(modes: &[&'a Mode]) -> Vec<&'a Property> {
    let by_property = CELLS.chunk_by(|a, b| a.property.name == b.property.name);
    let row = |cells: &[Cell]| {
        modes
            .iter()
            .find_map(|it| it.property(&cells[0].property.name))
    };
    by_property.filter_map(row).collect()
}

impl Mode {
    pub(crate) fn of(protocol: Protocol, mutual: bool) -> &'static Self {
        let mut modes = MODES.iter();
        let found = modes.find(|it| (it.protocol, it.mutual) == (protocol, mutual));
        found.expect("the table has every mode")
    }

    /// The property of this name, if it applies.
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|it| it.name == name)
    }

    /// What TLS 1.3 has and this mode lacks, in sentences: first the attacks, then what is unproved.
    pub(crate) fn gives_up(&self) -> Vec<String> {
        let usual = Self::of(Protocol::Tls13, self.mutual);
        let is_lost = |it: &&Property| {
            let usual = usual.property(&it.name);
            let is_usual = usual.is_none_or(|usual| usual.holds == Some(true));
            is_usual && it.holds != Some(true) && !it.of_algorithms
        };
        let mut lost = Vec::from_iter(self.properties.iter().filter(is_lost));
        lost.sort_by_key(|it| it.holds.is_none());
        let mut sentences = Vec::new();
        for property in lost {
            push_new(&mut sentences, property.sentence());
        }
        sentences
    }
}

impl Property {
    /// What it says, after `Unproved:` if it is.
    pub fn sentence(&self) -> String {
        match self.holds {
            Some(_) => self.says.clone(),
            None => format!("Unproved: {}", self.says),
        }
    }
}
