//! `verdicts.json`: what a prover last said of each model, and of exactly which text.

use crate::claims::{Model, Verdict};
use anyhow::{Context, Result, ensure};
use kemlab_spec::hash::{Hash, digest};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(crate) struct Records {
    version: u32,
    pub(crate) models: BTreeMap<String, Record>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(crate) struct Record {
    /// Of the model's flags and files.
    pub(crate) sha256: String,
    pub(crate) prover: String,
    pub(crate) verdicts: BTreeMap<String, Verdict>,
}

pub(crate) fn hash(model: &Model) -> String {
    let text = format!("{}\n{}", model.setup.flags.join(" "), model.source.text);
    hex::encode(digest(Hash::Sha256, text.as_bytes()))
}

impl Records {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Records {
                version: 1,
                models: BTreeMap::new(),
            });
        }
        let records: Self = serde_json::from_str(&crate::read(path)?)
            .with_context(|| path.display().to_string())?;
        ensure!(
            records.version == 1,
            "{}: version {} is unknown",
            path.display(),
            records.version
        );
        Ok(records)
    }

    /// Replaces the file whole, so that an interruption loses no record.
    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let draft = path.with_extension("json.new");
        std::fs::write(&draft, serde_json::to_string_pretty(self)? + "\n")
            .and_then(|()| std::fs::rename(&draft, path))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// The record of `model`, if it is of the model's present text.
    pub(crate) fn current(&self, model: &Model) -> Result<&Record> {
        let record = self
            .models
            .get(&model.id)
            .context("the model has no record")?;
        ensure!(
            record.sha256 == hash(model),
            "the model has changed since its record"
        );
        Ok(record)
    }
}
