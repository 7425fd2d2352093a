//! Plants faults in the spec and in the roles, to show that the proofs can fail.

pub mod list;
mod plant;

use crate::claims;
use crate::model::{Finding, Kind, Model, Prover};
use crate::pool;
use crate::provers::{Answer, Program, Provers, of_record};
use anyhow::{Context, Result, bail, ensure};
use list::{Expected, Fault};
use plant::{Planted, Planter};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const CLAIMS: &str = "proofs/claims.toml";

/// Which faults to plant, and how to prove.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// Plant only faults whose id holds one of these, such as `spec/cut` or `pdk/`
    pub filter: Vec<String>,
    /// The repository, which is only read
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/.."), hide_default_value = true)]
    pub root: PathBuf,
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would print it as a heading")]
    pub provers: Provers,
}

fn program(model: &Model, provers: &Provers) -> Result<Program> {
    let missing = || format!("{} is not on PATH", of_record(model.prover));
    provers.program(model.prover)?.with_context(missing)
}

fn refute(fault: &Fault, models: &[Model], id: &str, provers: &Provers) -> Result<String> {
    let (claim, model) = models
        .iter()
        .find_map(|model| Some((model.claims.iter().find(|claim| claim.id == id)?, model)))
        .filter(|(claim, _)| claim.kind == Kind::Variant)
        .with_context(|| format!("{id} is no statement that is claimed to hold"))?;
    let mut model = model.clone();
    // Tamarin would prove a false statement from a step that the fault has made false too. The other
    // flags only take traces away, so an attack that is left is one on the model as it is claimed.
    if model.prover == Prover::Tamarin {
        let flags = [
            Some("WITHOUT_STEPS"),
            (!fault.fall_back).then_some("WITHOUT_FALL_BACK"),
            fault.without_leaks.then_some("ATTACKS"),
        ];
        let flags = flags.into_iter().flatten().map(String::from);
        model.setup.flags.extend(flags);
    }
    let program = program(&model, provers)?;
    match program.prove_lemma(&model, &claim.lemma, provers.limits)? {
        Answer::Settled(Finding::Refuted) => Ok(format!("{id} ({})", program.name())),
        Answer::Settled(finding) => bail!("{id}: {} found {finding}", program.name()),
        Answer::Open => bail!("{id}: {} left it open", program.name()),
        Answer::Timeout => bail!("{id}: the time ran out"),
        Answer::OutOfMemory => bail!("{id}: the memory ran out"),
    }
}

fn model<'a>(models: &'a [Model], id: &str) -> Result<&'a Model> {
    let model = models.iter().find(|model| model.id == id);
    model.with_context(|| format!("there is no model {id}"))
}

fn keep_verdicts(model: &Model, sound: &Model, provers: &Provers) -> Result<()> {
    let reached = model.source.text != sound.source.text;
    ensure!(reached, "the fault does not reach {}", model.id);
    let findings = program(model, provers)?.prove_model(model, provers.limits, None)?;
    for claim in &model.claims {
        ensure!(claim.is_confirmed_by(&findings), "{} fails", claim.id);
    }
    Ok(())
}

/// What came of `fault` and why, if that is what its list expects.
fn check(
    fault: &Fault,
    planter: &Planter,
    sound: &[Model],
    provers: &Provers,
) -> Result<(&'static str, String)> {
    let folder = match (planter.plant(fault)?, &fault.expected) {
        (Planted::Refused(error), Expected::Refused(words)) if error.contains(words) => {
            return Ok(("refused", error.lines().last().unwrap_or_default().into()));
        }
        (Planted::Refused(error), _) => bail!(error),
        (Planted::In(folder), _) => folder,
    };
    let planted = claims::load(&folder.path().join(CLAIMS))?;
    match &fault.expected {
        Expected::Refutes(ids) => {
            let refuted = ids.iter().map(|id| refute(fault, &planted, id, provers));
            Ok(("refuted", refuted.collect::<Result<Vec<_>>>()?.join(", ")))
        }
        Expected::Harmless { reason, models } => {
            for id in models {
                keep_verdicts(model(&planted, id)?, model(sound, id)?, provers)?;
            }
            Ok(("harmless", reason.clone()))
        }
        Expected::Refused(_) => bail!("the generator took it"),
    }
}

/// The models of the repository at `root`, as they are with `fault`. They last as long as the folder.
pub fn models_with(fault: &Fault, root: &Path) -> Result<(TempDir, Vec<Model>)> {
    match Planter::new(root).plant(fault)? {
        Planted::Refused(error) => bail!(error),
        Planted::In(folder) => {
            let models = claims::load(&folder.path().join(CLAIMS))?;
            Ok((folder, models))
        }
    }
}

/// Prints a line for each chosen fault, and the totals. `false` if one did not end as listed.
pub fn run(options: &Options) -> Result<bool> {
    let root = std::path::absolute(&options.root)?;
    let mut faults = list::load(&root.join("proofs/faults"))?;
    let filter = &options.filter;
    faults.retain(|fault| filter.is_empty() || filter.iter().any(|part| fault.id.contains(part)));
    ensure!(!faults.is_empty(), "no fault's id holds {filter:?}");

    let (planter, sound) = (Planter::new(&root), claims::load(&root.join(CLAIMS))?);
    let mut ends = Vec::new();
    let work = |fault| check(fault, &planter, &sound, &options.provers);
    pool::run(&faults, options.provers.jobs, work, |fault, result| {
        let (end, why) = result.unwrap_or_else(|error| ("FAILED", format!("{error:#}")));
        println!("{end:8}  {}: {why}", fault.id);
        ends.push(end);
        Ok(())
    })?;
    let [refuted, harmless, refused] = ["refuted", "harmless", "refused"]
        .map(|kind| ends.iter().filter(|end| **end == kind).count());
    let failed = faults.len() - refuted - harmless - refused;
    println!("\n{refuted} refuted, {harmless} harmless, {refused} refused, {failed} failed");
    Ok(failed == 0)
}
