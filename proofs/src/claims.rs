//! Reads `claims.toml`, and matches its claims against the lemmas in the models.

use crate::provers::{self, Source};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

/// A kind of prover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Prover {
    /// Tamarin.
    Tamarin,
    /// ProVerif.
    Proverif,
    /// Lean 4.
    Lean,
}

/// What became of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The prover proved the lemma.
    Proved,
    /// The prover found a trace against it.
    Refuted,
    /// The prover is not installed.
    Skipped,
    /// Anything else.
    Error,
}

impl fmt::Display for Prover {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClaimsFile {
    version: u32,
    models: BTreeMap<Prover, BTreeMap<String, Setup>>,
    claims: Vec<Entry>,
}

/// How a model is put together. Paths start from the claims file's folder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Setup {
    pub(crate) file: PathBuf,
    /// Tamarin's preprocessor flags.
    #[serde(default)]
    pub(crate) flags: Vec<String>,
    /// ProVerif's libraries, in order.
    #[serde(default)]
    pub(crate) libraries: Vec<PathBuf>,
    /// A variant made for some lemmas only, which need not claim the rest of its file's.
    #[serde(default)]
    variant: bool,
}

/// One lemma, with the models in which it holds and those in which it must fail.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    prover: Prover,
    lemma: String,
    says: String,
    source: String,
    #[serde(default)]
    proved: Vec<String>,
    #[serde(default)]
    refuted: Vec<String>,
    /// The lemma that shows this one is not empty, if no model refutes it.
    twin: Option<String>,
    /// It is no promise of security, but a run, a counterexample or a step, and so needs no twin.
    #[serde(default)]
    support: bool,
}

/// One lemma in one model.
pub struct Claim {
    /// `prover/model/lemma`.
    pub id: String,
    /// The claim in a sentence.
    pub says: String,
    /// Where the papers make it.
    pub source: String,
    /// The verdict that it must get.
    pub expected: Verdict,
    pub(crate) lemma: String,
}

/// What one run of a prover checks.
pub struct Model {
    /// `prover/model`.
    pub id: String,
    /// Its prover.
    pub prover: Prover,
    /// Its claims, in the order of its lemmas.
    pub claims: Vec<Claim>,
    pub(crate) folder: PathBuf,
    pub(crate) setup: Setup,
    pub(crate) source: Source,
}

impl Model {
    fn claim(&self, lemma: &str) -> Option<&Claim> {
        self.claims.iter().find(|claim| claim.lemma == lemma)
    }

    fn add(&mut self, entry: &Entry, expected: Verdict) -> Result<()> {
        let (lemma, id) = (entry.lemma.clone(), format!("{}/{}", self.id, entry.lemma));
        ensure!(
            self.source.lemmas.contains(&lemma),
            "the claim {id} has no lemma"
        );
        ensure!(self.claim(&lemma).is_none(), "{id} is claimed twice");
        self.claims.push(Claim {
            id,
            says: entry.says.clone(),
            source: entry.source.clone(),
            expected,
            lemma,
        });
        Ok(())
    }
}

/// Every model with its claims. Fails unless claims and lemmas match one to one.
pub fn load(path: &Path) -> Result<Vec<Model>> {
    let file: ClaimsFile =
        toml::from_str(&crate::read(path)?).with_context(|| path.display().to_string())?;
    ensure!(
        file.version == 1,
        "{}: version {} is unknown",
        path.display(),
        file.version
    );
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut models = Vec::new();
    for (prover, setups) in file.models {
        for (name, setup) in setups {
            let (id, source) = (
                format!("{prover}/{name}"),
                provers::source(prover, &folder, &setup)?,
            );
            models.push(Model {
                id,
                prover,
                claims: Vec::new(),
                folder: folder.clone(),
                setup,
                source,
            });
        }
    }

    for entry in &file.claims {
        let lemma = &entry.lemma;
        ensure!(
            !entry.proved.is_empty() || !entry.refuted.is_empty(),
            "the claim {lemma} names no model"
        );
        let has_twin = file.claims.iter().any(|other| {
            other.prover == entry.prover
                && other.lemma != *lemma
                && entry.twin.as_ref() == Some(&other.lemma)
                // Lean refutes nothing: its twins are counterexamples, proved.
                && (!other.refuted.is_empty() || (other.prover == Prover::Lean && other.support))
        });
        ensure!(
            has_twin || entry.support || !entry.refuted.is_empty(),
            "nothing shows that {lemma} can fail: refute it in a model, or name a failing twin"
        );
        for (names, expected) in [
            (&entry.proved, Verdict::Proved),
            (&entry.refuted, Verdict::Refuted),
        ] {
            for id in names.iter().map(|name| format!("{}/{name}", entry.prover)) {
                match models.iter_mut().find(|model| model.id == id) {
                    Some(model) => model.add(entry, expected)?,
                    None => bail!("the claim {lemma} names the unknown model {id}"),
                }
            }
        }
    }

    for model in &models {
        ensure!(
            !model.claims.is_empty(),
            "the model {} has no claim",
            model.id
        );
        for lemma in &model.source.lemmas {
            let claimed = |other: &Model| {
                other.setup.file == model.setup.file && other.claim(lemma).is_some()
            };
            ensure!(
                claimed(model) || (model.setup.variant && models.iter().any(claimed)),
                "the lemma {}/{lemma} has no claim",
                model.id
            );
        }
        for lemma in &model.source.assumed {
            let proved = model
                .claim(lemma)
                .is_some_and(|claim| claim.expected == Verdict::Proved);
            ensure!(proved, "{} reuses {lemma}, and so must prove it", model.id);
        }
    }
    for Model { claims, source, .. } in &mut models {
        claims.sort_by_key(|claim| source.lemmas.iter().position(|lemma| *lemma == claim.lemma));
    }
    Ok(models)
}
