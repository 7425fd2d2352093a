//! The subcommands, each in a file of its own with an `Args` and its `run`.

mod advise;
mod algorithms;
mod bench;
mod client;
mod completions;
mod inspect;
mod link;
mod load;
mod pki;
mod probe;
mod report;
mod reproduce;
mod security;
mod server;
mod size;
mod speed;
mod vectors;

use crate::failure::Outcome;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Bench(bench::Args),
    Reproduce(reproduce::Args),
    Report(report::Args),
    Probe(probe::Args),
    Advise(advise::Args),
    Security(security::Args),
    Size(size::Args),
    Speed(speed::Args),
    Load(load::Args),
    Link(link::Args),
    Algorithms(algorithms::Args),
    Pki(pki::Args),
    Inspect(inspect::Args),
    Server(server::Args),
    Client(client::Args),
    Vectors(vectors::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Bench(args) => args.run(),
            Self::Reproduce(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Probe(args) => args.run(),
            Self::Advise(args) => args.run(),
            Self::Security(args) => args.run(),
            Self::Size(args) => args.run(),
            Self::Speed(args) => args.run(),
            Self::Load(args) => args.run(),
            Self::Link(args) => args.run(),
            Self::Algorithms(args) => args.run(),
            Self::Pki(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Server(args) => args.run(),
            Self::Client(args) => args.run(),
            Self::Vectors(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
