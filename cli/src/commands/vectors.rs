use clap::builder::PossibleValuesParser;
use kemlab_vectors::{Hash, SCENARIOS, Scenario, document};

use crate::{failure::Outcome, terminal};

/// Prints key-schedule test vectors as JSON: every message, transcript hash and secret
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The handshakes to trace [default: all]
    #[arg(value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(SCENARIOS.iter().map(Scenario::name)))]
    handshakes: Vec<String>,
    /// The cipher suite's hash
    #[arg(long, value_enum, default_value = "sha256", ignore_case = true)]
    hash: SuiteHash,
    /// The seed of every key and random value
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum SuiteHash {
    Sha256,
    Sha384,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let mut scenarios = SCENARIOS.to_vec();
        if !self.handshakes.is_empty() {
            scenarios.retain(|scenario| {
                self.handshakes
                    .iter()
                    .any(|name| name.eq_ignore_ascii_case(scenario.name()))
            });
        }
        let hash = match self.hash {
            SuiteHash::Sha256 => Hash::Sha256,
            SuiteHash::Sha384 => Hash::Sha384,
        };
        terminal::print(format!("{:#}\n", document(&scenarios, hash, self.seed)))
    }
}
