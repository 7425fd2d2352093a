use kemlab_lab::experiment::{Experiment, Handshake};
use kemlab_lab::handshake::Profile;
use kemlab_lab::table::Table;
use serde::Serialize;

use crate::failure::Outcome;
use crate::flags::{AlgorithmFiles, Flags, InMemory};
use crate::output::{HANDSHAKE_HEADINGS, Output, handshake_columns, render};
use crate::{progress, terminal};

/// Counts the bytes of real handshakes, by message and by purpose
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A built-in experiment or a TOML file, whose handshakes are counted
    experiment: Option<String>,
    /// List each handshake's messages, even if there are several handshakes
    #[arg(long)]
    messages: bool,
    #[command(flatten)]
    algorithm_files: AlgorithmFiles,
    #[command(flatten)]
    flags: Flags<InMemory>,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Counted {
    #[serde(flatten)]
    handshake: Handshake,
    #[serde(flatten)]
    profile: Profile,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let (file, settings) =
            (self.flags).over(self.experiment.as_deref(), &self.algorithm_files)?;
        let plan = file
            .map_or_else(|| Experiment::find(None, &settings), Ok)?
            .plan()?;
        plan.notes.iter().for_each(|note| terminal::note(note));
        let profiles = progress::with_lab(|lab| lab.profiles(&plan))?;
        let cells: Vec<_> = profiles
            .into_iter()
            .map(|(handshake, profile)| Counted { handshake, profile })
            .collect();
        self.output.print_list("cells", &cells, || {
            let detailed = cells.iter().filter(|_| self.messages || cells.len() == 1);
            detailed
                .map(|counted| render(&messages(counted)) + "\n")
                .collect::<String>()
                + &render(&parts(&cells))
                + LEGEND
        })
    }
}

const LEGEND: &str = "\nThe four parts add up to the total: hellos, handshake signatures or KEM ciphertexts, encoded\n\
    certificates, and the rest. \"raw\" counts only the keys, ciphertexts, signatures and hashes in all of them,\n\
    but none in an SCT or an OCSP response.\n";

fn messages(Counted { handshake, profile }: &Counted) -> Table {
    let mut table = Table::new(
        handshake.to_string(),
        &["message", ">to server", ">to client"],
    );
    let mut row =
        |name: &str, bytes: [Option<usize>; 2]| {
            table.push([name.to_owned()].into_iter().chain(
                bytes.map(|bytes| bytes.map(|bytes| bytes.to_string()).unwrap_or_default()),
            ));
        };
    for message in &profile.messages {
        row(
            &message.name,
            [message.from_client, !message.from_client].map(|sent| sent.then_some(message.bytes)),
        );
    }
    row(
        "total",
        [Some(profile.bytes_to_server), Some(profile.bytes_to_client)],
    );
    table
}

fn parts(cells: &[Counted]) -> Table {
    let figures = [
        ">key\nexchange",
        ">authenti-\ncation",
        ">certifi-\ncates",
        ">meta-\ndata",
        ">total",
        ">raw",
    ];
    let mut table = Table::new("", &[&HANDSHAKE_HEADINGS[..], &figures].concat());
    for Counted {
        handshake,
        profile: p,
    } in cells
    {
        let total = p.bytes_to_server + p.bytes_to_client;
        let bytes = [
            p.key_exchange_bytes,
            p.authentication_bytes,
            p.certificate_bytes,
            p.metadata_bytes,
            total,
            p.public_key_bytes,
        ];
        table.push(handshake_columns(handshake).chain(bytes.map(|bytes| bytes.to_string())));
    }
    table.trimmed()
}
