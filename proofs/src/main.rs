//! `cargo prove`.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use kemlab_proofs::check::{Options, check};
use kemlab_proofs::model::Verdict;
use kemlab_proofs::outcome::Outcome;
use kemlab_proofs::{report, security};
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
    /// Fail if a prover is missing or gives only a second opinion, as KEMLAB_REQUIRE_ALL=1 does
    #[arg(long)]
    require_all: bool,
    /// Write models/generated from the spec and the table of `kemlab security` from the claims, and prove nothing
    #[arg(long, exclusive = true)]
    generate: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

fn run(cli: &Cli) -> Result<bool> {
    if cli.generate {
        let proofs = Path::new(env!("CARGO_MANIFEST_DIR"));
        kemlab_proofs::generate::write(&proofs.join("../models/generated"))?;
        let table = security::table(&proofs.join("claims.toml"))?;
        let copy = proofs.join(security::COPY);
        std::fs::write(&copy, table).with_context(|| format!("cannot write {}", copy.display()))?;
        return Ok(true);
    }
    let outcomes = check(&cli.options)?;
    let text = match cli.format {
        Format::Table => report::table(&outcomes),
        Format::Json => report::json(&outcomes),
    };
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
        _ => eprint!("{}", report::remarks(&outcomes)),
    }
    let require_all =
        cli.require_all || std::env::var_os("KEMLAB_REQUIRE_ALL").is_some_and(|value| value == "1");
    if require_all {
        ensure!(
            !outcomes
                .iter()
                .any(|outcome| outcome.verdict == Verdict::Skipped),
            "every prover is required, and one is missing"
        );
        ensure!(
            !outcomes.iter().any(|outcome| outcome.second_opinion),
            "every prover is required, and a second opinion does not stand in for tamarin-prover"
        );
    }
    Ok(!outcomes.iter().any(Outcome::failed))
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
