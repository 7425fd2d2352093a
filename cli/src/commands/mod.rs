//! The subcommands, each in a file of its own with an `Args` and its `run`.

mod completions;

use crate::failure::Outcome;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Completions(args) => args.run(),
        }
    }
}
