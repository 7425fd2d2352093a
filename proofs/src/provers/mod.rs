//! What differs between the provers: how a model is read, run and understood.

mod lean;
mod proverif;
mod tamarin;

use crate::claims::{Model, Prover, Setup, Verdict};
use crate::process::{self, Limits};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A model as its prover sees it.
#[derive(Default)]
pub(crate) struct Source {
    /// All its files, joined.
    pub(crate) text: String,
    pub(crate) lemmas: Vec<String>,
    /// The lemmas that later ones take for granted.
    pub(crate) assumed: Vec<String>,
}

pub(crate) struct Findings {
    /// The program's name and version.
    pub(crate) prover: String,
    /// A lemma that the prover left open is absent.
    pub(crate) verdicts: BTreeMap<String, Verdict>,
}

pub(crate) struct Run<'a> {
    pub(crate) program: PathBuf,
    pub(crate) model: &'a Model,
    pub(crate) limits: Limits,
    /// Where attack traces go.
    pub(crate) traces: Option<&'a Path>,
}

impl Run<'_> {
    fn output(&self, arguments: &[String]) -> Result<String> {
        process::run(&self.program, arguments, &self.model.folder, self.limits)
    }

    fn trace_file(&self, lemma: &str, extension: &str) -> Option<PathBuf> {
        let name = format!("{}.{lemma}.{extension}", self.model.id.replace('/', "."));
        Some(self.traces?.join(name))
    }

    pub(crate) fn prove(&self) -> Result<Findings> {
        match self.model.prover {
            Prover::Tamarin => tamarin::prove(self),
            Prover::Proverif => proverif::prove(self),
            Prover::Lean => lean::prove(self),
        }
    }
}

pub(crate) fn source(prover: Prover, folder: &Path, setup: &Setup) -> Result<Source> {
    match prover {
        Prover::Tamarin => tamarin::source(folder, setup),
        Prover::Proverif => proverif::source(folder, setup),
        Prover::Lean => lean::source(folder, setup),
    }
}

/// The programs that can play a prover, best first, and where to get one.
pub(crate) fn programs(prover: Prover) -> (&'static [&'static str], &'static str) {
    match prover {
        Prover::Tamarin => (
            &["tamarin-prover", "tamarin-rs"],
            "https://tamarin-prover.com/install.html",
        ),
        Prover::Proverif => (
            &["proverif"],
            "https://bblanche.gitlabpages.inria.fr/proverif/",
        ),
        Prover::Lean => (&["lean"], "https://lean-lang.org/install/"),
    }
}

/// The name that follows `keyword` at the start of a line.
fn declared(line: &str, keyword: &str) -> Option<String> {
    let rest = line.trim_start().strip_prefix(keyword)?;
    Some(
        rest.chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect(),
    )
}

/// The version number that follows the first `marker`.
fn version_after<'a>(text: &'a str, marker: &str) -> &'a str {
    let word = text
        .split_once(marker)
        .and_then(|(_, rest)| rest.split_whitespace().next());
    word.map_or("of unknown version", |word| {
        word.trim_end_matches(['.', ','])
    })
}
