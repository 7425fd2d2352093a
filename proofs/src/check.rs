//! Gives each claim its verdict.

use crate::claims::{self, Claim, Model, Prover, Verdict};
use crate::process::{self, Limits};
use crate::provers::{self, Findings, Run};
use crate::record::{self, Record, Records};
use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

/// What to check, and how.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// Check only claims whose id holds one of these, such as `lean` or `pdk-mutual/wfs1`
    pub filter: Vec<String>,
    /// The claims file; verdicts.json is kept beside it
    #[arg(long, value_name = "FILE", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/claims.toml"), hide_default_value = true)]
    pub claims: PathBuf,
    /// Write the attack on each refuted claim into this folder
    #[arg(long, value_name = "DIR")]
    pub traces: Option<PathBuf>,
    /// How many provers run at once, each on one core
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
    pub jobs: u8,
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would print it as a heading")]
    pub limits: Limits,
}

/// One claim with its verdict.
#[derive(Debug, Serialize)]
pub struct Outcome {
    /// `prover/model/lemma`.
    pub id: String,
    /// The kind of prover.
    pub prover: Prover,
    /// The verdict that it must get.
    pub expected: Verdict,
    /// The verdict that it got.
    pub verdict: Verdict,
    /// The time of the run that checked it, with all of its model's claims.
    pub seconds: f64,
    /// The claim in a sentence.
    pub says: String,
    /// Where the papers make it.
    pub source: String,
    /// The program that gave the verdict, or why there is none.
    pub detail: String,
}

/// What came of one model: `None` if its prover is missing.
type Attempt = (Option<Result<Findings>>, f64);

fn attempt(model: &Model, limits: Limits, traces: Option<&Path>) -> Attempt {
    let Some(program) = provers::programs(model.prover)
        .0
        .iter()
        .find_map(|name| process::find(name))
    else {
        return (None, 0.0);
    };
    if std::io::stderr().is_terminal() {
        eprintln!("proving {}", model.id);
    }
    let start = Instant::now();
    let findings = Run {
        program,
        model,
        limits,
        traces,
    }
    .prove()
    .and_then(|findings| {
        for lemma in &model.source.assumed {
            let proved = findings.verdicts.get(lemma) == Some(&Verdict::Proved);
            ensure!(proved, "other lemmas reuse {lemma}, which was not proved");
        }
        Ok(findings)
    });
    (Some(findings), start.elapsed().as_millis() as f64 / 1000.0)
}

fn judge(
    model: &Model,
    claim: &Claim,
    found: &Option<Result<Findings>>,
    records: &Records,
) -> Result<(Verdict, String)> {
    match found {
        Some(Ok(findings)) => match findings.verdicts.get(&claim.lemma) {
            Some(verdict) => Ok((*verdict, findings.prover.clone())),
            None => Err(anyhow!(
                "{} found neither a proof nor an attack",
                findings.prover
            )),
        },
        Some(Err(error)) => Err(anyhow!("{error:#}")),
        None => {
            let (programs, page) = provers::programs(model.prover);
            let missing = format!("{} is not on PATH ({page})", programs[0]);
            let record = records
                .current(model)
                .map_err(|error| anyhow!("{error}, and {missing}"))?;
            let agrees = record.verdicts.get(&claim.lemma) == Some(&claim.expected);
            ensure!(
                agrees,
                "the record lacks the expected verdict, and {missing}"
            );
            Ok((
                Verdict::Skipped,
                format!("{missing}; on record from {}", record.prover),
            ))
        }
    }
}

/// Runs each model that has a chosen claim, and records what the provers found.
pub fn check(options: &Options) -> Result<Vec<Outcome>> {
    let models = claims::load(&options.claims)?;
    let chosen = |claim: &Claim| {
        let id = claim.id.to_lowercase();
        options.filter.is_empty()
            || options
                .filter
                .iter()
                .any(|part| id.contains(&part.to_lowercase()))
    };
    let wanted = models
        .iter()
        .filter(|model| model.claims.iter().any(chosen));
    let mut work: Vec<(&Model, Attempt)> = wanted.map(|model| (model, (None, 0.0))).collect();
    ensure!(
        !work.is_empty(),
        "no claim's id holds {:?}",
        options.filter.join(" ")
    );
    let record_file = options.claims.with_file_name("verdicts.json");
    let before = Records::load(&record_file)?;
    let traces = options
        .traces
        .as_deref()
        .map(std::path::absolute)
        .transpose()?;
    if let Some(folder) = &traces {
        std::fs::create_dir_all(folder)
            .map_err(|error| anyhow!("cannot make {}: {error}", folder.display()))?;
    }

    let queue = Mutex::new(work.iter_mut());
    let next = || queue.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..options.jobs {
            scope.spawn(|| {
                while let Some((model, slot)) = next() {
                    *slot = attempt(model, options.limits, traces.as_deref());
                }
            });
        }
    });

    let mut records = before.clone();
    records
        .models
        .retain(|id, _| models.iter().any(|model| model.id == *id));
    let mut outcomes = Vec::new();
    for (model, (found, seconds)) in work {
        for claim in model.claims.iter().filter(|claim| chosen(claim)) {
            let (verdict, detail) = judge(model, claim, &found, &before)
                .unwrap_or_else(|error| (Verdict::Error, error.to_string()));
            let (id, says, source) = (claim.id.clone(), claim.says.clone(), claim.source.clone());
            outcomes.push(Outcome {
                id,
                prover: model.prover,
                expected: claim.expected,
                verdict,
                seconds,
                says,
                source,
                detail,
            });
        }
        if let Some(Ok(Findings { prover, verdicts })) = found {
            records.models.insert(
                model.id.clone(),
                Record {
                    sha256: record::hash(model),
                    prover,
                    verdicts,
                },
            );
        }
    }
    if records != before {
        records.save(&record_file)?;
    }
    Ok(outcomes)
}
