//! Reads `claims.toml`, and matches its claims against the lemmas in the models.

use crate::model::{Claim, Kind, Model, Prover, Setup, Verdict};
use crate::provers;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClaimsFile {
    version: u32,
    models: BTreeMap<Prover, BTreeMap<String, Setup>>,
    /// Lists of models, which a claim names as `@set`.
    #[serde(default)]
    sets: BTreeMap<String, Vec<String>>,
    claims: Vec<Entry>,
}

impl ClaimsFile {
    fn expand<'a>(&'a self, names: &'a [String]) -> Result<Vec<&'a String>> {
        let mut models = Vec::new();
        for name in names {
            match name.strip_prefix('@').map(|set| self.sets.get(set)) {
                Some(set) => models.extend(set.with_context(|| format!("there is no set {name}"))?),
                None => models.push(name),
            }
        }
        Ok(models)
    }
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
    /// The lemma that implies this one, wherever this one is proved.
    follows_from: Option<String>,
    /// It is no promise of security, but a run, a counterexample or a step, and so needs no twin.
    #[serde(default)]
    support: bool,
}

impl Entry {
    fn is_twin_of(&self, promise: &Entry) -> bool {
        let fails = match self.prover {
            // Lean refutes nothing: its twins are counterexamples, proved.
            Prover::Lean => self.support,
            // Refuted support is an honest run, which says nothing about a promise.
            Prover::Tamarin | Prover::Proverif => !self.support && !self.refuted.is_empty(),
        };
        fails && self.prover == promise.prover && promise.twin.as_ref() == Some(&self.lemma)
    }

    fn check(&self, entries: &[Entry]) -> Result<()> {
        let lemma = &self.lemma;
        ensure!(
            !self.proved.is_empty() || !self.refuted.is_empty(),
            "the claim {lemma} names no model"
        );
        ensure!(
            self.follows_from.is_none() || !self.proved.is_empty(),
            "the claim {lemma} follows from another, but is proved in no model"
        );
        let has_twin = entries.iter().any(|other| other.is_twin_of(self));
        ensure!(
            has_twin || self.support || !self.refuted.is_empty(),
            "nothing shows that {lemma} can fail: refute it in a model, or name a failing twin"
        );
        Ok(())
    }

    fn add_to(&self, model: &mut Model, place: usize, expected: Verdict) -> Result<()> {
        let (lemma, id) = (self.lemma.clone(), format!("{}/{}", model.id, self.lemma));
        ensure!(
            model.source.lemmas.contains(&lemma),
            "the claim {id} has no lemma"
        );
        ensure!(model.claim(&lemma).is_none(), "{id} is claimed twice");
        let holds = expected == Verdict::Proved;
        model.claims.push(Claim {
            id,
            prover: self.prover,
            lemma,
            kind: match (self.support, holds) {
                (true, _) => Kind::Support,
                (false, true) => Kind::Variant,
                (false, false) => Kind::Attack,
            },
            follows_from: self.follows_from.clone().filter(|_| holds),
            says: self.says.clone(),
            source: self.source.clone(),
            expected,
            entry: place,
        });
        Ok(())
    }
}

/// Every model with its claims. Fails unless claims and lemmas match one to one.
pub fn load(path: &Path) -> Result<Vec<Model>> {
    let mut file: ClaimsFile =
        toml::from_str(&crate::text::read(path)?).with_context(|| path.display().to_string())?;
    ensure!(
        file.version == 1,
        "{}: version {} is unknown",
        path.display(),
        file.version
    );
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut models = Vec::new();
    for (prover, setups) in std::mem::take(&mut file.models) {
        for (name, setup) in setups {
            models.push(Model {
                id: format!("{prover}/{name}"),
                prover,
                claims: Vec::new(),
                folder: folder.clone(),
                source: provers::source(prover, &folder, &setup)?,
                setup,
            });
        }
    }

    for (place, entry) in file.claims.iter().enumerate() {
        entry.check(&file.claims)?;
        for (names, expected) in [
            (&entry.proved, Verdict::Proved),
            (&entry.refuted, Verdict::Refuted),
        ] {
            let names = file.expand(names)?;
            for id in names.iter().map(|name| format!("{}/{name}", entry.prover)) {
                match models.iter_mut().find(|model| model.id == id) {
                    Some(model) => entry.add_to(model, place, expected)?,
                    None => bail!("the claim {} names the unknown model {id}", entry.lemma),
                }
            }
        }
    }

    for model in &models {
        check_lemmas_are_claimed(model, &models)?;
        check_premises(model)?;
    }
    for Model { claims, source, .. } in &mut models {
        claims.sort_by_key(|claim| source.lemmas.iter().position(|lemma| *lemma == claim.lemma));
    }
    Ok(models)
}

fn check_lemmas_are_claimed(model: &Model, models: &[Model]) -> Result<()> {
    ensure!(
        !model.claims.is_empty(),
        "the model {} has no claim",
        model.id
    );
    for lemma in &model.source.lemmas {
        let claimed =
            |other: &Model| other.setup.file == model.setup.file && other.claim(lemma).is_some();
        ensure!(
            claimed(model) || (model.setup.variant && models.iter().any(claimed)),
            "the lemma {}/{lemma} has no claim",
            model.id
        );
    }
    Ok(())
}

/// Whatever a lemma reuses or follows from must be proved in the same model.
fn check_premises(model: &Model) -> Result<()> {
    let proved = |lemma| {
        model
            .claim(lemma)
            .filter(|claim| claim.expected == Verdict::Proved)
    };
    for lemma in &model.source.assumed {
        ensure!(
            proved(lemma).is_some(),
            "{} reuses {lemma}, and so must prove it",
            model.id
        );
    }
    for mut claim in &model.claims {
        let mut chain = vec![claim.lemma.as_str()];
        while let Some(premise) = &claim.follows_from {
            ensure!(
                !chain.contains(&premise.as_str()),
                "{}: follows_from runs in a circle: {}, {premise}",
                model.id,
                chain.join(", ")
            );
            chain.push(premise);
            claim = proved(premise).with_context(|| {
                format!(
                    "{} follows from {premise}, which is not claimed as proved in that model",
                    claim.id
                )
            })?;
        }
    }
    Ok(())
}
