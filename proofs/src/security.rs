//! The table of `kemlab security`: read from the claims file, and checked against its claims.
//!
//! An installed kemlab has neither that file nor a prover, so the lab holds a copy.

use crate::model::{Claim, Verdict};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Where the copy is, from the folder of the claims file.
pub const COPY: &str = "../bench/lab/security.json";

#[derive(Deserialize)]
struct Table {
    modes: Vec<Mode>,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Mode {
    Modelled {
        name: String,
        model: String,
        family: String,
    },
    Unmodelled {
        name: String,
        like: String,
        says: String,
    },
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
    fn name(&self) -> &str {
        let (Self::Modelled { name, .. } | Self::Unmodelled { name, .. }) = self;
        name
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
        let copied = |holds, says, claims| Copied {
            mode: mode.name(),
            name: &self.name,
            topic: &self.topic,
            asks: &self.asks,
            of_algorithms: self.of_algorithms,
            holds,
            says,
            claims,
        };
        Ok(match mode {
            Mode::Unmodelled { name, like, says } => {
                ensure!(self.cell(name)?.is_none(), "it has a cell, but no model");
                self.cell(like)?.map(|_| copied(None, says, Vec::new()))
            }
            Mode::Modelled {
                name,
                model,
                family,
            } => self.cell(name)?.map(|cell| {
                let id = |id: &String| id.replace("{model}", model).replace("{family}", family);
                copied(cell.holds, &cell.says, cell.claims.iter().map(id).collect())
            }),
        })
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
    let Table { modes, properties } = toml::from_str(&crate::text::read(claims_file)?)
        .with_context(|| claims_file.display().to_string())?;

    let mut lines = Vec::new();
    for property in &properties {
        for name in property.cells.iter().flat_map(|cell| &cell.modes) {
            ensure!(
                modes.iter().any(|mode| mode.name() == name),
                "the property {} names the unknown mode {name}",
                property.name
            );
        }
        for mode in &modes {
            let place = || format!("the property {} of {}", property.name, mode.name());
            if let Some(cell) = property.copied(mode).with_context(place)? {
                cell.check(&claims).with_context(place)?;
                lines.push(serde_json::to_string(&cell)?);
            }
        }
    }
    Ok(format!("[\n{}\n]\n", lines.join(",\n")))
}
