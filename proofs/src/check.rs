//! Decides which models need a run, runs them, and keeps the record.

use crate::claims;
use crate::model::{Claim, Model, Verdict};
use crate::outcome::{Evidence, Outcome};
use crate::pool;
use crate::process::Limits;
use crate::provers::{PORT, Program, Provers, of_record};
use crate::record::{Record, Records};
use anyhow::{Context, Result, anyhow, ensure};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// What to check, and how.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// Check only claims whose id holds one of these, such as `lean` or `pdk-mutual/wfs1`
    pub filter: Vec<String>,
    /// The claims file; verdicts.json is kept beside it
    #[arg(long, value_name = "FILE", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/claims.toml"), hide_default_value = true)]
    pub claims: PathBuf,
    /// Also prove the models that have not changed since the record
    #[arg(long)]
    pub all: bool,
    /// Write the attack on each refuted claim into this folder
    #[arg(long, value_name = "DIR")]
    pub traces: Option<PathBuf>,
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would print it as a heading")]
    pub provers: Provers,
}

impl Options {
    fn chosen<'a>(&self, model: &'a Model) -> Vec<&'a Claim> {
        let is_chosen = |claim: &&Claim| {
            let id = claim.id.to_lowercase();
            let mut parts = self.filter.iter();
            self.filter.is_empty() || parts.any(|part| id.contains(&part.to_lowercase()))
        };
        model.claims.iter().filter(is_chosen).collect()
    }

    /// The record that makes `job` needless, if there is one.
    fn reusable<'a>(&self, job: &Job, records: &'a Records) -> Option<&'a Record> {
        let has_attack = |claim: &&Claim| claim.expected == Verdict::Refuted;
        if self.all || (self.traces.is_some() && self.chosen(job.model).iter().any(has_attack)) {
            return None;
        }
        // Nothing passes from the record on the port's word alone.
        records.complete(job.model, of_record(job.model.prover))?;
        let record = records.complete(job.model, job.program.name())?;
        (record.prover == job.version).then_some(record)
    }
}

struct Job<'a> {
    model: &'a Model,
    program: &'a Program,
    version: &'a str,
}

impl Job<'_> {
    fn run(&self, limits: Limits, traces: Option<&Path>) -> (Result<Record>, f64) {
        let start = Instant::now();
        let findings = self.program.prove_model(self.model, limits, traces);
        let record = findings.map(|found| Record::new(self.model, self.version.into(), found));
        (record, start.elapsed().as_millis() as f64 / 1000.0)
    }

    /// A guess, since times in the record would change the file with every run.
    fn cost(&self) -> usize {
        self.model.claims.len() * self.model.source.text.len()
    }
}

/// Runs each model that has a chosen claim and no current record, and records what was found.
pub fn check(options: &Options) -> Result<Vec<Outcome>> {
    let models = claims::load(&options.claims)?;
    let wanted: Vec<_> = models
        .iter()
        .filter(|model| !options.chosen(model).is_empty())
        .collect();
    ensure!(
        !wanted.is_empty(),
        "no claim's id holds {:?}",
        options.filter.join(" ")
    );
    let record_file = options.claims.with_file_name("verdicts.json");
    let records = Records::load(&record_file)?;

    let mut programs = BTreeMap::new();
    for prover in BTreeSet::from_iter(wanted.iter().map(|model| model.prover)) {
        if let Some(program) = options.provers.program(prover)? {
            programs.insert(prover, (program.version(), program));
        }
    }

    let (mut evidence, mut jobs) = (BTreeMap::new(), Vec::new());
    for &model in &wanted {
        let known = match programs.get(&model.prover) {
            None => Evidence::Missing,
            Some((Err(error), _)) => Evidence::Ran {
                result: Err(anyhow!("{error:#}")),
                seconds: 0.0,
            },
            Some((Ok(version), program)) => {
                let job = Job {
                    model,
                    program,
                    version,
                };
                let Some(record) = options.reusable(&job, &records) else {
                    jobs.push(job);
                    continue;
                };
                Evidence::Recorded(record.clone())
            }
        };
        evidence.insert(model.id.as_str(), known);
    }
    evidence.extend(run(jobs, options, &record_file)?);
    Records::update(&record_file, |records| records.keep_only(&models))?;

    let records = Records::load(&record_file)?;
    let mut outcomes = Vec::new();
    for model in wanted {
        let evidence = &evidence[model.id.as_str()];
        let program = programs.get(&model.prover);
        let by_port = program.is_some_and(|(_, program)| program.name() == PORT);
        for claim in options.chosen(model) {
            outcomes.push(Outcome::new(model, claim, evidence, by_port, &records));
        }
    }
    Ok(outcomes)
}

/// Starts the longest jobs first, so that no core idles at the end, and records each as it ends.
fn run<'a>(
    mut jobs: Vec<Job<'a>>,
    options: &Options,
    record_file: &Path,
) -> Result<Vec<(&'a str, Evidence)>> {
    let traces = options.traces.as_deref().map(make_folder).transpose()?;
    jobs.sort_by_key(|job| Reverse(job.cost()));
    let Provers {
        jobs: threads,
        limits,
        ..
    } = options.provers;
    let mut evidence = Vec::new();
    let work = |job: &Job| job.run(limits, traces.as_deref());
    pool::run(&jobs, threads, work, |job, (result, seconds)| {
        let (model, place) = (job.model, evidence.len() + 1);
        if let Ok(record) = &result {
            Records::update(record_file, |records| {
                records.insert(model, job.program.name(), record.clone());
            })?;
        }
        eprintln!("[{place}/{}] {}: {seconds:.1} s", jobs.len(), model.id);
        evidence.push((model.id.as_str(), Evidence::Ran { result, seconds }));
        Ok(())
    })?;
    Ok(evidence)
}

/// Gives the absolute path, since the provers run in another folder.
fn make_folder(path: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(path)
        .and_then(|()| std::path::absolute(path))
        .with_context(|| format!("cannot make {}", path.display()))
}
