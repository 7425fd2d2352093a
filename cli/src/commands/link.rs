use std::path::PathBuf;

use kemlab_lab::experiment::Experiment;
use kemlab_lab::programs::Programs;

use crate::failure::{Failure, Outcome};
use crate::flags::{Flags, ForLink};
use crate::terminal;

/// Runs any server and client across the emulated link
///
/// Both are shell commands, and find the server's address in $KEMLAB_SERVER. The client starts once the
/// server listens; the server is stopped when the client ends, and the client's exit status is kemlab's.
///
/// kemlab link --rtt 100 --server 'python3 -m http.server 8000' --client 'curl $KEMLAB_SERVER:8000'
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The server; what it prints goes to stderr
    #[arg(long, value_name = "CMD")]
    server: String,
    /// The client
    #[arg(long, value_name = "CMD")]
    client: String,
    /// Write every packet to this file as it comes, for Wireshark
    #[arg(long, value_name = "FILE")]
    pcap: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags<ForLink>,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let plan = Experiment::from_flags(&self.flags.settings()?).plan()?;
        let ended = Programs {
            server: &self.server,
            client: &self.client,
            pcap: self.pcap.as_deref(),
        }
        .run(&plan)?;
        ended
            .warnings
            .iter()
            .for_each(|warning| terminal::warning(warning));
        if ended.status == 0 {
            Ok(())
        } else {
            Err(Failure::silent(ended.status))
        }
    }
}
