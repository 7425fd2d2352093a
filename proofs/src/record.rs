//! `verdicts.json`: what each program last said of each model, and of exactly which text.

use crate::model::{Findings, Model, Prover};
use crate::provers::{PORT, of_record};
use anyhow::{Context, Result, bail, ensure};
use kemlab_spec::hash::{Hash, digest};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const VERSION: u32 = 2;

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(crate) struct Records {
    version: u32,
    /// By the model's id, and then by the program's name.
    models: BTreeMap<String, BTreeMap<String, Record>>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(crate) struct Record {
    /// Of the model's flags and text.
    sha256: String,
    /// The program's name and version.
    pub(crate) prover: String,
    pub(crate) verdicts: Findings,
}

fn hash(model: &Model, text: &str) -> String {
    let text = format!("{}\n{text}", model.setup.flags.join(" "));
    hex::encode(digest(Hash::Sha256, text.as_bytes()))
}

impl Record {
    pub(crate) fn new(model: &Model, prover: String, verdicts: Findings) -> Self {
        Record {
            sha256: hash(model, &model.source.text),
            prover,
            verdicts,
        }
    }

    fn is_of(&self, model: &Model) -> bool {
        // Version 1 hashed whole files, inactive branches too.
        let texts = [Some(&model.source.text), model.source.whole_files.as_ref()];
        let mut texts = texts.into_iter().flatten();
        texts.any(|text| self.sha256 == hash(model, text))
    }
}

impl Records {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Records {
                version: VERSION,
                models: BTreeMap::new(),
            });
        }
        Self::parse(&crate::text::read(path)?).with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        match serde_json::from_str::<Header>(text)?.version {
            1 => Self::from_version_1(text),
            VERSION => Ok(serde_json::from_str(text)?),
            version => bail!("version {version} is unknown"),
        }
    }

    /// Version 1 had one record for each model, from whichever program had run last.
    fn from_version_1(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version1 {
            models: BTreeMap<String, Record>,
        }
        let mut models = BTreeMap::new();
        for (id, record) in serde_json::from_str::<Version1>(text)?.models {
            let prover = [Prover::Tamarin, Prover::Proverif, Prover::Lean]
                .into_iter()
                .find(|prover| id.starts_with(&format!("{prover}/")))
                .with_context(|| format!("the model {id} names no prover"))?;
            let program = if record.prover.starts_with(PORT) {
                PORT
            } else {
                of_record(prover)
            };
            models.insert(id, BTreeMap::from([(program.to_owned(), record)]));
        }
        Ok(Records {
            version: VERSION,
            models,
        })
    }

    /// Changes the file as it is now, since another run may have written to it meanwhile. It is
    /// replaced whole, so that an interruption loses no record.
    pub(crate) fn update(path: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let before = Self::load(path)?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        let draft = path.with_extension(format!("json.{}", std::process::id()));
        std::fs::write(&draft, serde_json::to_string_pretty(&after)? + "\n")
            .and_then(|()| std::fs::rename(&draft, path))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn insert(&mut self, model: &Model, program: &str, record: Record) {
        let programs = self.models.entry(model.id.clone()).or_default();
        programs.insert(program.to_owned(), record);
    }

    pub(crate) fn keep_only(&mut self, models: &[Model]) {
        self.models
            .retain(|id, _| models.iter().any(|model| model.id == *id));
    }

    /// What `program` said of `model`, if that was of the model's present text.
    pub(crate) fn current(&self, model: &Model, program: &str) -> Result<&Record> {
        let record = self
            .models
            .get(&model.id)
            .and_then(|programs| programs.get(program))
            .with_context(|| format!("the model has no record from {program}"))?;
        ensure!(
            record.is_of(model),
            "the model has changed since its record from {program}"
        );
        Ok(record)
    }

    /// The current record from `program`, if it has every verdict that `model` must get.
    pub(crate) fn complete(&self, model: &Model, program: &str) -> Option<&Record> {
        let record = self.current(model, program).ok()?;
        let complete = model
            .claims
            .iter()
            .all(|claim| claim.is_confirmed_by(&record.verdicts));
        complete.then_some(record)
    }
}
