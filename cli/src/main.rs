//! The `kemlab` command. It parses arguments and prints; the libraries do the work.

mod background_log;
mod commands;
mod connection_flags;
mod doubts;
mod failure;
mod files;
mod flags;
mod output;
mod paragraphs;
mod progress;
mod terminal;
mod trust;

use std::process::ExitCode;

use clap::Parser;

use failure::Failure;

/// Post-quantum TLS 1.3 and KEMTLS: measure handshakes, issue certificates, serve and fetch.
#[derive(Debug, Parser)]
#[command(name = "kemlab", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    kemlab_crypto::report_progress(progress::tree);
    let cli = Cli::try_parse()
        .map_err(|error| Failure::wrong_value(&error).unwrap_or_else(|| error.exit()));
    match cli.and_then(|cli| cli.command.run()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
