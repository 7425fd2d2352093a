//! `cargo prove`.

use anyhow::Result;
use clap::Parser;
use kemlab_proofs::check::{Options, Outcome, check};
use kemlab_proofs::claims::Verdict;
use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

/// Checks the claims about kemlab's models with the provers that are on PATH
#[derive(Parser)]
#[command(bin_name = "cargo prove")]
struct Cli {
    #[command(flatten)]
    options: Options,
    /// How to print the verdicts
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// Fail if a prover is missing, as KEMLAB_REQUIRE_ALL=1 does
    #[arg(long)]
    require_all: bool,
    /// Write models/generated from the spec, and prove nothing
    #[arg(long, exclusive = true)]
    generate: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

fn failed(outcome: &Outcome) -> bool {
    outcome.verdict != outcome.expected && outcome.verdict != Verdict::Skipped
}

fn table(outcomes: &[Outcome]) -> String {
    let width = outcomes
        .iter()
        .map(|outcome| outcome.id.len())
        .max()
        .unwrap_or(0);
    let mut lines = vec![format!(
        "{:width$}  expected  verdict  model's seconds",
        "claim"
    )];
    for outcome @ Outcome {
        id,
        expected,
        verdict,
        seconds,
        ..
    } in outcomes
    {
        let mark = if failed(outcome) { "  FAILED" } else { "" };
        lines.push(format!(
            "{id:width$}  {expected:8}  {verdict:7}  {seconds:15.1}{mark}"
        ));
    }
    let count = |verdict| {
        outcomes
            .iter()
            .filter(|outcome| outcome.verdict == verdict && !failed(outcome))
            .count()
    };
    let [proved, refuted, skipped] =
        [Verdict::Proved, Verdict::Refuted, Verdict::Skipped].map(count);
    let failures = outcomes.len() - proved - refuted - skipped;
    lines.push(format!(
        "\n{proved} proved, {refuted} refuted, {skipped} skipped, {failures} failed"
    ));
    lines.join("\n")
}

/// Says once, not once a claim, who proved, what was skipped and what went wrong.
fn remarks(outcomes: &[Outcome]) {
    let mut groups: BTreeMap<_, Vec<&Outcome>> = BTreeMap::new();
    for outcome in outcomes {
        let heading = match outcome.verdict {
            Verdict::Skipped => "SKIPPED",
            Verdict::Error => "error",
            _ if failed(outcome) => "wrong verdict from",
            _ => "checked by",
        };
        groups
            .entry((heading, &outcome.detail))
            .or_default()
            .push(outcome);
    }
    for ((heading, detail), group) in groups {
        let first = if failed(group[0]) {
            format!(", first {}", group[0].id)
        } else {
            String::new()
        };
        eprintln!("{heading}: {detail} [claims: {}{first}]", group.len());
    }
}

fn run(cli: &Cli) -> Result<bool> {
    if cli.generate {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../models/generated");
        kemlab_proofs::generate::write(&folder)?;
        return Ok(true);
    }
    let outcomes = check(&cli.options)?;
    let text = match cli.format {
        Format::Table => table(&outcomes),
        Format::Json => format!("{:#}", serde_json::json!({ "claims": outcomes })),
    };
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
        _ => remarks(&outcomes),
    }
    let require_all =
        cli.require_all || std::env::var_os("KEMLAB_REQUIRE_ALL").is_some_and(|value| value == "1");
    let lacking = require_all
        && outcomes
            .iter()
            .any(|outcome| outcome.verdict == Verdict::Skipped);
    anyhow::ensure!(!lacking, "every prover is required, and one is missing");
    Ok(!outcomes.iter().any(failed))
}

fn main() -> ExitCode {
    match run(&Cli::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
