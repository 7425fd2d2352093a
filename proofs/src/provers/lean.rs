//! Lean. Each public `theorem` is a lemma, and counts as proved if it rests on Lean's own axioms.

use super::{Run, answer, declared, version_after};
use crate::model::{Finding, Findings, Setup, Source};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::Path;

const STANDARD_AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];

pub(super) fn source(folder: &Path, setup: &Setup) -> Result<Source> {
    let text = setup.joined(folder)?;
    let lemmas = text
        .lines()
        .filter_map(|line| declared(line, "theorem "))
        .collect();
    Ok(Source {
        text,
        lemmas,
        ..Source::default()
    })
}

pub(super) fn prove(run: &Run) -> Result<Findings> {
    let Source { text, lemmas, .. } = &run.model.source;
    let questions: String = lemmas
        .iter()
        .map(|lemma| format!("\n#print axioms {lemma}"))
        .collect();
    let file = tempfile::Builder::new().suffix(".lean").tempfile()?;
    std::fs::write(&file, format!("{text}{questions}\n"))?;
    let output = run.output(&[
        "--threads=1".into(),
        "--tstack=65536".into(),
        file.path().display().to_string(),
    ])?;
    if let Some(warning) = output.lines().find(|line| line.contains("warning")) {
        bail!("Lean warns about the proof: {warning}");
    }

    let mut verdicts = BTreeMap::new();
    for lemma in lemmas {
        if let Some((_, list)) = output.split_once(&format!("'{lemma}' depends on axioms: [")) {
            for axiom in list
                .split(']')
                .next()
                .unwrap_or_default()
                .split(',')
                .map(str::trim)
            {
                ensure!(
                    STANDARD_AXIOMS.contains(&axiom),
                    "{lemma} rests on the axiom {axiom}"
                );
            }
        } else if !output.contains(&format!("'{lemma}' does not depend on any axioms")) {
            continue;
        }
        verdicts.insert(lemma.clone(), Finding::Proved);
    }
    Ok(verdicts)
}

pub(super) fn version(program: &Path) -> Result<String> {
    let answer = answer(program, "--version")?;
    Ok(format!("Lean {}", version_after(&answer, "version ")?))
}
