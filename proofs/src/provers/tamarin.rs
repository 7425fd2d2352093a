//! Runs Tamarin, or its Rust port.

use super::{PORT, Program, Run, answer, version_after};
use crate::model::{Finding, Findings};
use crate::process;
use anyhow::{Context, Result, bail};

pub(super) fn version(program: &Program) -> Result<String> {
    let maude = process::find("maude").context("it needs maude, which is not on PATH")?;
    let (own, maude) = (
        answer(&program.path, "--version")?,
        answer(&maude, "--version")?,
    );
    Ok(format!(
        "{} {} with Maude {}",
        program.name,
        version_after(&own, program.name)?,
        maude.trim()
    ))
}

/// Every argument but the choice of lemmas.
fn arguments(run: &Run) -> Vec<String> {
    let setup = &run.model.setup;
    let runtime = if run.program.name == PORT {
        "--processors=1".into()
    } else {
        // Told its limit, GHC's collector compacts the heap in time, and else fails cleanly. With
        // its default nursery of 4 MiB, it would take more time than the proofs.
        let nursery = (run.limits.memory / 32).clamp(1, 128);
        format!("+RTS -N1 -A{nursery}m -M{}m -RTS", run.limits.memory)
    };
    let mut arguments = vec![setup.file.display().to_string()];
    arguments.extend(runtime.split(' ').map(String::from));
    // The one on PATH, which the record names. The port would look in other places first.
    arguments.push("--with-maude=maude".into());
    // Attacks lie deep, where plain depth-first search finds them soonest.
    arguments.push("--stop-on-trace=SEQDFS".into());
    // The derivation check's default of 5 s would make its result depend on the machine's load. It
    // takes longer than most attacks, so a variant leaves it to the full models of its file.
    let seconds = if setup.variant { 0 } else { run.limits.timeout };
    arguments.push(format!("--derivcheck-timeout={seconds}"));
    arguments.extend(setup.flags.iter().map(|flag| format!("--defines={flag}")));
    arguments
}

pub(super) fn prove(run: &Run, lemmas: &[&str]) -> Result<Findings> {
    let common = arguments(run);
    let choice = lemmas.iter().map(|lemma| format!("--prove={lemma}"));
    let output = run.output(&common.iter().cloned().chain(choice).collect::<Vec<_>>())?;
    let findings = findings(&output)?;
    for (lemma, finding) in &findings {
        if let (Finding::Refuted, Some(file)) = (finding, run.trace_file(lemma, "dot")) {
            let export = [
                format!("--prove={lemma}"),
                format!("--output-dot={}", file.display()),
            ];
            run.output(&[&common[..], &export].concat())?;
        }
    }
    Ok(findings)
}

/// Reads lines such as `wfs1 (all-traces): verified (187 steps)`.
fn findings(output: &str) -> Result<Findings> {
    if let Some(start) = output.find("WARNING") {
        let warning: Vec<_> = output[start..].lines().take(12).collect();
        bail!("Tamarin warns about the model:\n{}", warning.join("\n"));
    }
    let (_, summary) = output
        .rsplit_once("summary of summaries:")
        .context("Tamarin printed no summary")?;
    let findings = summary.lines().filter_map(|line| {
        let (lemma, result) = line.split_once("): ")?;
        let finding = match result.split(" (").next()? {
            "verified" => Finding::Proved,
            "falsified - found trace" => Finding::Refuted,
            "falsified - no trace found" => Finding::NoTrace,
            _ => return None,
        };
        Some((lemma.split_whitespace().next()?.to_owned(), finding))
    });
    Ok(findings.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_search_or_a_trace_is_a_finding() {
        let output = "summary of summaries:
            a (all-traces): verified (3 steps)
            b (all-traces): falsified - found trace (4 steps)
            c (all-traces): analysis incomplete (1 steps)
            d (exists-trace): falsified - no trace found (2 steps)";
        let expected = [
            ("a".into(), Finding::Proved),
            ("b".into(), Finding::Refuted),
            ("d".into(), Finding::NoTrace),
        ];
        assert_eq!(findings(output).unwrap(), expected.into());
        let warned = format!("{output}\nWARNING: 1 wellformedness check failed!");
        assert!(findings(&warned).is_err());
    }
}
