//! ProVerif. Its queries have no names, so a comment `(* lemma NAME *)` stands before each.

use super::{Run, answer, declared, version_after};
use crate::model::{Finding, Findings, Setup, Source};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::Path;

pub(super) fn source(folder: &Path, setup: &Setup) -> Result<Source> {
    let text = setup.joined(folder)?;
    let lemmas: Vec<_> = text
        .lines()
        .filter_map(|line| declared(line, "(* lemma "))
        .collect();
    let queries = text
        .lines()
        .filter_map(|line| declared(line, "query "))
        .count();
    ensure!(
        queries <= lemmas.len(),
        "{}: a query lacks its (* lemma NAME *)",
        setup.file.display()
    );
    Ok(Source {
        text,
        lemmas,
        ..Source::default()
    })
}

pub(super) fn prove(run: &Run) -> Result<Findings> {
    let (setup, lemmas) = (&run.model.setup, &run.model.source.lemmas);
    let libraries = setup
        .libraries
        .iter()
        .flat_map(|file| ["-lib".into(), file.display().to_string()]);
    let output = run.output(
        &libraries
            .chain([setup.file.display().to_string()])
            .collect::<Vec<_>>(),
    )?;

    // Each result, with all that ProVerif printed on the way to it.
    let (mut results, mut section) = (Vec::new(), String::new());
    for line in output.lines() {
        if line.starts_with("Warning") {
            bail!("ProVerif warns about the model: {line}");
        }
        section.extend([line, "\n"]);
        // "RESULT (but ...)" and "RESULT (even ...)" are remarks on the result before them.
        if line.starts_with("RESULT ") && !line.starts_with("RESULT (") {
            results.push((line, std::mem::take(&mut section)));
        }
    }
    ensure!(
        results.len() == lemmas.len(),
        "ProVerif gave {} results for {} lemmas",
        results.len(),
        lemmas.len()
    );

    let mut verdicts = BTreeMap::new();
    for (lemma, (result, section)) in lemmas.iter().zip(results) {
        // ProVerif never calls an equivalence false, but does say when it has a trace against it.
        let told_apart =
            result.contains("equivalence") && section.contains("A trace has been found.");
        if result.ends_with(" is true.") {
            verdicts.insert(lemma.clone(), Finding::Proved);
        } else if result.ends_with(" is false.") || told_apart {
            verdicts.insert(lemma.clone(), Finding::Refuted);
            if let Some(file) = run.trace_file(lemma, "txt") {
                std::fs::write(file, section)?;
            }
        }
    }
    Ok(verdicts)
}

pub(super) fn version(program: &Path) -> Result<String> {
    let help = answer(program, "-help")?;
    Ok(format!("ProVerif {}", version_after(&help, "Proverif ")?))
}
