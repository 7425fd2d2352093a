//! Tamarin, or its Rust port.

use super::{Findings, Run, Source, declared, version_after};
use crate::claims::{Setup, Verdict};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::Path;

pub(super) fn source(folder: &Path, setup: &Setup) -> Result<Source> {
    let mut source = Source::default();
    include(&folder.join(&setup.file), &setup.flags, 0, &mut source)?;
    Ok(source)
}

/// Follows `#include` and `#ifdef`, so that lemmas can be listed and files hashed without Tamarin.
fn include(path: &Path, flags: &[String], depth: usize, source: &mut Source) -> Result<()> {
    ensure!(depth < 16, "{} includes itself", path.display());
    let text = crate::read(path)?;
    source.text += &text;
    let mut condition = None;
    for line in text.lines().map(str::trim) {
        if let Some(formula) = line.strip_prefix("#ifdef ") {
            ensure!(
                condition.is_none(),
                "{}: Tamarin misreads a nested #ifdef",
                path.display()
            );
            condition =
                Some(holds(formula, flags).with_context(|| format!("{}: {line}", path.display()))?);
        } else if line == "#else" {
            condition = condition.map(|active| !active);
        } else if line == "#endif" {
            condition = None;
        } else if condition == Some(false) {
            continue;
        } else if let Some(name) = line.strip_prefix("#include ") {
            include(
                &path.with_file_name(name.trim_matches('"')),
                flags,
                depth + 1,
                source,
            )?;
        } else if let Some(lemma) = declared(line, "lemma ") {
            let mut attributes = line.split(['[', ',', ']']).map(str::trim);
            if attributes.any(|attribute| matches!(attribute, "reuse" | "sources")) {
                source.assumed.push(lemma.clone());
            }
            source.lemmas.push(lemma);
        }
    }
    Ok(())
}

/// Evaluates flags joined by `not`, `&` and `|`, with parentheses.
fn holds(formula: &str, flags: &[String]) -> Result<bool> {
    const TRUE: &str = "1";
    if let Some((before, rest)) = formula.rsplit_once('(') {
        let (inner, after) = rest
            .split_once(')')
            .context("a parenthesis is not closed")?;
        let value = if holds(inner, flags)? { TRUE } else { "0" };
        return holds(&format!("{before} {value} {after}"), flags);
    }
    let set = |name: &str| name == TRUE || flags.iter().any(|flag| flag == name);
    let literal = |text: &str| match text.trim().strip_prefix("not ") {
        Some(name) => !set(name.trim()),
        None => set(text.trim()),
    };
    Ok(formula
        .split('|')
        .any(|conjunction| conjunction.split('&').all(literal)))
}

pub(super) fn prove(run: &Run) -> Result<Findings> {
    let setup = &run.model.setup;
    let name = run
        .program
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let one_core = if name == "tamarin-rs" {
        "--processors=1"
    } else {
        "+RTS -N1 -RTS"
    };
    let mut common = vec![setup.file.display().to_string()];
    common.extend(one_core.split(' ').map(String::from));
    // Attacks lie deep, where plain depth-first search finds them soonest. The derivation check's
    // default of 5 s would make its result depend on the machine's load.
    common.push("--stop-on-trace=SEQDFS".into());
    common.push(format!("--derivcheck-timeout={}", run.limits.timeout));
    common.extend(setup.flags.iter().map(|flag| format!("--defines={flag}")));

    let lemmas = run
        .model
        .claims
        .iter()
        .map(|claim| format!("--prove={}", claim.lemma));
    let output = run.output(&common.iter().cloned().chain(lemmas).collect::<Vec<_>>())?;
    let verdicts = verdicts(&output)?;
    for (lemma, _) in verdicts
        .iter()
        .filter(|(_, verdict)| **verdict == Verdict::Refuted)
    {
        if let Some(file) = run.trace_file(lemma, "dot") {
            let export = [
                format!("--prove={lemma}"),
                format!("--output-dot={}", file.display()),
            ];
            run.output(&[&common[..], &export].concat())?;
        }
    }
    let [version, maude] =
        ["Tamarin version ", "Maude version "].map(|marker| version_after(&output, marker));
    Ok(Findings {
        prover: format!("{name} {version} with Maude {maude}"),
        verdicts,
    })
}

/// Reads lines such as `wfs1 (all-traces): verified (187 steps)`.
fn verdicts(output: &str) -> Result<BTreeMap<String, Verdict>> {
    if let Some(start) = output.find("WARNING") {
        let warning: Vec<_> = output[start..].lines().take(12).collect();
        bail!("Tamarin warns about the model:\n{}", warning.join("\n"));
    }
    let (_, summary) = output
        .rsplit_once("summary of summaries:")
        .context("Tamarin printed no summary")?;
    let verdicts = summary.lines().filter_map(|line| {
        let (lemma, result) = line.split_once("): ")?;
        let verdict = match result.split(" (").next()? {
            "verified" => Verdict::Proved,
            "falsified - found trace" => Verdict::Refuted,
            _ => return None,
        };
        Some((lemma.split_whitespace().next()?.to_owned(), verdict))
    });
    Ok(verdicts.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_follow_tamarins_precedence() {
        let holds = |formula| holds(formula, &["A".into()]).unwrap();
        assert!(holds("A & not B") && holds("B & C | A") && holds("not (B | C)"));
        assert!(!holds("not (B | A)") && !holds("A & B") && !holds("not A"));
    }

    #[test]
    fn only_a_finished_proof_or_a_trace_is_a_verdict() {
        let output = "summary of summaries:
            a (all-traces): verified (3 steps)
            b (all-traces): falsified - found trace (4 steps)
            c (all-traces): analysis incomplete (1 steps)
            d (exists-trace): falsified - no trace found (2 steps)";
        let expected = [
            ("a".into(), Verdict::Proved),
            ("b".into(), Verdict::Refuted),
        ];
        assert_eq!(verdicts(output).unwrap(), expected.into());
        assert!(
            verdicts(&format!(
                "{output}\nWARNING: 1 wellformedness check failed!"
            ))
            .is_err()
        );
    }
}
