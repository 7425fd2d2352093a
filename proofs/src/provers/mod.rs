//! What differs between the provers: how a model is read, run and understood.

mod lean;
mod proverif;
mod spthy;
mod tamarin;

use crate::model::{Finding, Findings, Model, Prover, Setup, Source};
use crate::process::{self, Exceeded, Limits};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// The Rust port of Tamarin, whose verdicts are a second opinion.
pub(crate) const PORT: &str = "tamarin-rs";

/// The program whose verdicts count.
pub(crate) fn of_record(prover: Prover) -> &'static str {
    match prover {
        Prover::Tamarin => "tamarin-prover",
        Prover::Proverif => "proverif",
        Prover::Lean => "lean",
    }
}

pub(crate) fn install_page(prover: Prover) -> &'static str {
    match prover {
        Prover::Tamarin => "https://tamarin-prover.com/install.html",
        Prover::Proverif => "https://bblanche.gitlabpages.inria.fr/proverif/",
        Prover::Lean => "https://lean-lang.org/install/",
    }
}

pub(crate) fn source(prover: Prover, folder: &Path, setup: &Setup) -> Result<Source> {
    match prover {
        Prover::Tamarin => spthy::source(folder, setup),
        Prover::Proverif => proverif::source(folder, setup),
        Prover::Lean => lean::source(folder, setup),
    }
}

/// Which provers run, and within what limits.
#[derive(Debug, clap::Args)]
pub struct Provers {
    /// Run tamarin-rs in place of tamarin-prover
    #[arg(long)]
    pub second_opinion: bool,
    /// How many provers run at once, each on one core
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
    pub jobs: u8,
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would print it as a heading")]
    pub limits: Limits,
}

impl Provers {
    /// `None` if no program on PATH can play `prover`.
    pub(crate) fn program(&self, prover: Prover) -> Result<Option<Program>> {
        Ok(match prover {
            Prover::Tamarin if self.second_opinion => Some(
                Program::port()
                    .with_context(|| format!("--second-opinion needs {PORT} on PATH"))?,
            ),
            Prover::Tamarin => Program::of_record(prover).or_else(Program::port),
            Prover::Proverif | Prover::Lean => Program::of_record(prover),
        })
    }
}

/// What came of asking about one lemma.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The program settled it.
    Settled(Finding),
    /// The program ended with neither a proof nor an attack.
    Open,
    /// The time ran out.
    Timeout,
    /// The memory ran out.
    OutOfMemory,
}

/// A program that plays a prover.
#[derive(Clone, Debug)]
pub struct Program {
    prover: Prover,
    name: &'static str,
    path: PathBuf,
}

impl Program {
    /// The program whose verdicts count, if it is on PATH.
    fn of_record(prover: Prover) -> Option<Self> {
        Self::find(prover, of_record(prover))
    }

    /// The Rust port of Tamarin, if it is on PATH.
    fn port() -> Option<Self> {
        Self::find(Prover::Tamarin, PORT)
    }

    fn find(prover: Prover, name: &'static str) -> Option<Self> {
        let path = process::find(name)?;
        Some(Program { prover, name, path })
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    /// Its name and version, and for Tamarin those of Maude too.
    pub fn version(&self) -> Result<String> {
        match self.prover {
            Prover::Tamarin => tamarin::version(self),
            Prover::Proverif => proverif::version(&self.path),
            Prover::Lean => lean::version(&self.path),
        }
        .with_context(|| format!("cannot tell the version of {}", self.path.display()))
    }

    /// Asks about one lemma, and records nothing. A crash or a warning about the model is an error.
    ///
    /// Tamarin takes the model's `reuse` and `sources` lemmas for granted here. ProVerif and Lean
    /// cannot pick a lemma, so they go through the whole model.
    pub fn prove_lemma(&self, model: &Model, lemma: &str, limits: Limits) -> Result<Answer> {
        ensure!(
            model.source.lemmas.iter().any(|name| name == lemma),
            "{} has no lemma {lemma}",
            model.id
        );
        match self.prove(model, &[lemma], limits, None) {
            Ok(findings) => Ok(findings
                .get(lemma)
                .map_or(Answer::Open, |found| Answer::Settled(*found))),
            Err(error) => match error.downcast_ref() {
                Some(Exceeded::Seconds(_)) => Ok(Answer::Timeout),
                Some(Exceeded::Mebibytes(_)) => Ok(Answer::OutOfMemory),
                None => Err(error),
            },
        }
    }

    /// Asks about every claim of `model`, and writes the attacks into `traces`.
    pub(crate) fn prove_model(
        &self,
        model: &Model,
        limits: Limits,
        traces: Option<&Path>,
    ) -> Result<Findings> {
        let lemmas: Vec<_> = model.claims.iter().map(|claim| &*claim.lemma).collect();
        let findings = self.prove(model, &lemmas, limits, traces)?;
        for lemma in &model.source.assumed {
            let proved = findings.get(lemma) == Some(&Finding::Proved);
            ensure!(proved, "other lemmas reuse {lemma}, which was not proved");
        }
        Ok(findings)
    }

    fn prove(
        &self,
        model: &Model,
        lemmas: &[&str],
        limits: Limits,
        traces: Option<&Path>,
    ) -> Result<Findings> {
        ensure!(
            model.prover == self.prover,
            "{} cannot check {}",
            self.name,
            model.id
        );
        let run = Run {
            program: self,
            model,
            limits,
            traces,
        };
        match self.prover {
            Prover::Tamarin => tamarin::prove(&run, lemmas),
            Prover::Proverif => proverif::prove(&run),
            Prover::Lean => lean::prove(&run),
        }
    }
}

struct Run<'a> {
    program: &'a Program,
    model: &'a Model,
    limits: Limits,
    /// Where attack traces go.
    traces: Option<&'a Path>,
}

impl Run<'_> {
    fn output(&self, arguments: &[String]) -> Result<String> {
        process::run(
            &self.program.path,
            arguments,
            &self.model.folder,
            self.limits,
        )
    }

    fn trace_file(&self, lemma: &str, extension: &str) -> Option<PathBuf> {
        let name = format!("{}.{lemma}.{extension}", self.model.id.replace('/', "."));
        Some(self.traces?.join(name))
    }
}

/// What `program` prints when it is given only `flag`.
fn answer(program: &Path, flag: &str) -> Result<String> {
    process::run(program, &[flag.into()], Path::new("."), Limits::default())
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
fn version_after<'a>(text: &'a str, marker: &str) -> Result<&'a str> {
    text.split_once(marker)
        .and_then(|(_, rest)| rest.split_whitespace().next())
        .map(|word| word.trim_end_matches(['.', ',']))
        .with_context(|| format!("it printed {:?}", text.lines().next().unwrap_or_default()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn one_lemma_gets_its_answer() {
        let program = Program {
            prover: Prover::Tamarin,
            name: PORT,
            path: concat!(env!("CARGO_MANIFEST_DIR"), "/tests/proofs/fake/tamarin").into(),
        };
        let folder = tempfile::tempdir().unwrap();
        let ask = |script: &str, lemma, timeout| {
            let text = format!("lemma a:\nlemma b:\n// ! {script}\n");
            std::fs::write(folder.path().join("toy.spthy"), text).unwrap();
            let setup = toml::from_str("file = 'toy.spthy'").unwrap();
            let model = Model {
                id: "tamarin/toy".into(),
                prover: Prover::Tamarin,
                claims: Vec::new(),
                folder: folder.path().into(),
                source: source(Prover::Tamarin, folder.path(), &setup).unwrap(),
                setup,
            };
            let limits = Limits {
                timeout,
                ..Limits::default()
            };
            program.prove_lemma(&model, lemma, limits)
        };
        for (result, answer) in [
            ("verified", Answer::Settled(Finding::Proved)),
            ("falsified - found trace", Answer::Settled(Finding::Refuted)),
            (
                "falsified - no trace found",
                Answer::Settled(Finding::NoTrace),
            ),
            ("analysis incomplete", Answer::Open),
        ] {
            let script = format!("echo 'b (any): {result} (1 steps)'");
            assert_eq!(ask(&script, "b", 60).unwrap(), answer);
        }
        let calls = std::fs::read_to_string(folder.path().join("calls")).unwrap();
        assert!(calls.contains("--prove=b") && !calls.contains("--prove=a"));
        assert_eq!(ask("exec sleep 60", "b", 0).unwrap(), Answer::Timeout);
        let exhausted = "echo Heap exhausted >&2; exit 251";
        assert_eq!(ask(exhausted, "b", 60).unwrap(), Answer::OutOfMemory);
        assert!(ask("exit 1", "b", 60).is_err() && ask("true", "c", 60).is_err());
    }
}
