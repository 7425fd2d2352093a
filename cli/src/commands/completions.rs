use clap::CommandFactory;

use crate::{Cli, failure::Outcome, terminal};

/// Prints a script that completes kemlab's commands and flags in a shell
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The shell; for bash, add `source <(kemlab completions bash)` to ~/.bashrc
    shell: clap_complete::Shell,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "kemlab", &mut script);
        terminal::print(script)
    }
}
