//! The table of `kemlab security`: read from `security.toml`, and checked against the claims.
//!
//! An installed kemlab has neither those files nor a prover, so the lab holds a copy.

use crate::model::{Claim, Verdict};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Where the copy is, from the folder of the claims file.
pub const COPY: &str = "../bench/lab/security.json";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    modes: Vec<Mode>,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Mode {
    name: String,
    /// Tamarin's.
    model: String,
    /// ProVerif's models, if it has any.
    family: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Property {
    name: String,
    topic: String,
    asks: String,
    #[serde(default)]
    of_algorithms: bool,
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cell {
    modes: Vec<String>,
    holds: Option<bool>,
    says: String,
    #[serde(default)]
    claims: Vec<String>,
}

/// A cell as the lab reads it.
#[derive(Serialize)]
struct Copied<'a> {
    mode: &'a str,
    name: &'a str,
    topic: &'a str,
    asks: &'a str,
    of_algorithms: bool,
    holds: Option<bool>,
    says: &'a str,
    claims: Vec<String>,
}

impl Mode {
    /// The claim that `id` stands for in this mode, unless that needs a family and it has none.
    fn claim(&self, id: &str) -> Option<String> {
        let id = id.replace("{model}", &self.model);
        match &self.family {
            Some(family) => Some(id.replace("{family}", family)),
            None => Some(id).filter(|id| !id.contains("{family}")),
        }
    }
}

impl Property {
    fn cell(&self, mode: &str) -> Result<Option<&Cell>> {
        let mut cells = (self.cells.iter()).filter(|cell| cell.modes.iter().any(|it| it == mode));
        let first = cells.next();
        ensure!(cells.next().is_none(), "it has two cells");
        Ok(first)
    }

    fn copied<'a>(&'a self, mode: &'a Mode) -> Result<Option<Copied<'a>>> {
        Ok(self.cell(&mode.name)?.map(|cell| Copied {
            mode: &mode.name,
            name: &self.name,
            topic: &self.topic,
            asks: &self.asks,
            of_algorithms: self.of_algorithms,
            holds: cell.holds,
            says: &cell.says,
            claims: cell.claims.iter().filter_map(|id| mode.claim(id)).collect(),
        }))
    }
}

impl Copied<'_> {
    fn check(&self, claims: &[&Claim]) -> Result<()> {
        ensure!(
            self.holds.is_some() != self.claims.is_empty(),
            "a cell has both `holds` and `claims`, or neither"
        );
        for id in &self.claims {
            let claim = claims.iter().find(|claim| claim.id == *id);
            let claim = claim.with_context(|| format!("there is no claim {id}"))?;
            let is_proved = claim.expected == Verdict::Proved;
            ensure!(
                self.holds == Some(is_proved),
                "the claim {id} has the opposite verdict"
            );
        }
        Ok(())
    }
}

/// The text of the copy: a list of cells, one to a line, by property and then by mode.
pub fn table(claims_file: &Path) -> Result<String> {
    let models = crate::claims::load(claims_file)?;
    let claims = Vec::from_iter(models.iter().flat_map(|model| &model.claims));
    let file = claims_file.with_file_name("security.toml");
    let Table { modes, properties } =
        toml::from_str(&crate::text::read(&file)?).with_context(|| file.display().to_string())?;

    let mut lines = Vec::new();
    for property in &properties {
        for name in property.cells.iter().flat_map(|cell| &cell.modes) {
            ensure!(
                modes.iter().any(|mode| mode.name == *name),
                "the property {} names the unknown mode {name}",
                property.name
            );
        }
        for mode in &modes {
            let place = || format!("the property {} of {}", property.name, mode.name);
            if let Some(cell) = property.copied(mode).with_context(place)? {
                cell.check(&claims).with_context(place)?;
                lines.push(serde_json::to_string(&cell)?);
            }
        }
    }
    Ok(format!("[\n{}\n]\n", lines.join(",\n")))
}
