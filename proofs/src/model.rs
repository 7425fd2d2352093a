//! Models, the claims about them, and what a prover can say of a lemma.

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The prover proved the lemma.
    Proved,
    /// The prover found a trace against it.
    Refuted,
    /// The prover is not installed, and the record has the expected verdict.
    Skipped,
    /// Anything else.
    Error,
}

/// What a claim counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A statement, which is a promise of security, in one of the models where it holds.
    Variant,
    /// A promise in a model where it must fail.
    Attack,
    /// An honest run, a counterexample or a step of a proof.
    Support,
}

macro_rules! display_in_lowercase {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}
display_in_lowercase!(Prover, Verdict, Kind);

/// What a program settled about a lemma.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    /// It holds.
    Proved,
    /// There is a trace against it.
    Refuted,
    /// It says that some trace exists, and Tamarin showed that none does.
    NoTrace,
}

impl Finding {
    pub(crate) fn verdict(self) -> Verdict {
        match self {
            Finding::Proved => Verdict::Proved,
            Finding::Refuted => Verdict::Refuted,
            Finding::NoTrace => Verdict::Error,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Finding::Proved => "a proof",
            Finding::Refuted => "an attack",
            Finding::NoTrace => "that no such trace exists",
        })
    }
}

/// By lemma. One that the program left open is absent.
pub(crate) type Findings = BTreeMap<String, Finding>;

/// How a model is put together. Paths start from the claims file's folder.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Setup {
    pub(crate) file: PathBuf,
    /// Tamarin's preprocessor flags.
    #[serde(default)]
    pub(crate) flags: Vec<String>,
    /// The files that ProVerif or Lean reads first, in order.
    #[serde(default)]
    pub(crate) libraries: Vec<PathBuf>,
    /// A variant made for some lemmas only, which need not claim the rest of its file's.
    #[serde(default)]
    pub(crate) variant: bool,
}

impl Setup {
    /// The libraries and the file as one text.
    pub(crate) fn joined(&self, folder: &Path) -> anyhow::Result<String> {
        let files = self.libraries.iter().chain([&self.file]);
        files
            .map(|file| crate::text::read(&folder.join(file)))
            .collect()
    }
}

/// A model as its prover sees it.
#[derive(Clone, Default)]
pub(crate) struct Source {
    /// The text that the prover reads: all its files, less what its flags turn off.
    pub(crate) text: String,
    /// Its files whole, where that can be more than `text`.
    pub(crate) whole_files: Option<String>,
    pub(crate) lemmas: Vec<String>,
    /// The lemmas that later ones take for granted.
    pub(crate) assumed: Vec<String>,
}

/// One lemma in one model.
#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    /// `prover/model/lemma`.
    pub id: String,
    /// The kind of prover.
    pub prover: Prover,
    /// The lemma's name in the model.
    #[serde(skip)]
    pub lemma: String,
    /// What it counts as.
    pub kind: Kind,
    /// The lemma of the same model that implies this one.
    pub follows_from: Option<String>,
    /// The claim in a sentence.
    pub says: String,
    /// Where the papers make it.
    pub source: String,
    /// The verdict that it must get.
    pub expected: Verdict,
    /// The place of its entry in the claims file, which the variants of a statement share.
    #[serde(skip)]
    pub(crate) entry: usize,
}

impl Claim {
    pub(crate) fn is_confirmed_by(&self, findings: &Findings) -> bool {
        let finding = findings.get(&self.lemma);
        finding.is_some_and(|finding| finding.verdict() == self.expected)
    }
}

/// What one run of a prover checks.
#[derive(Clone)]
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
    /// What its prover reads, with the includes and flags resolved.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub(crate) fn claim(&self, lemma: &str) -> Option<&Claim> {
        self.claims.iter().find(|claim| claim.lemma == lemma)
    }
}
