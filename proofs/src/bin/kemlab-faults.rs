//! `ci/faults`.

use clap::Parser;
use kemlab_proofs::faults::{Options, run};
use std::process::ExitCode;

/// Plants each fault of proofs/faults in a copy, and fails unless the provers find what its list says
#[derive(Parser)]
#[command(bin_name = "ci/faults")]
struct Cli {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    match run(&Cli::parse().options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
