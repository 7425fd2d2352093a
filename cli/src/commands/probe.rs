use std::path::{Path, PathBuf};
use std::time::Duration;

use kemlab_lab::experiment::parse_duration;
use kemlab_lab::probe::{ChainFile, Finding, MAX_CONNECTIONS, Probe};
use kemlab_lab::results::versioned;

use crate::failure::Outcome;
use crate::output::Output;
use crate::paragraphs::hanging;
use crate::terminal::{self, inert};

const TOPIC_WIDTH: usize = 15;

/// Says what a TLS 1.3 server supports and sends
///
/// It makes at most 32 connections, one at a time, all to one address. What is wrong with the
/// server is a finding; the command fails only if it cannot connect.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The server, such as example.com:443
    #[arg(value_name = "HOST:PORT")]
    server: String,
    /// The name to ask for, and to check the chain against [default: HOST]
    #[arg(long)]
    name: Option<String>,
    /// The roots to check the chain against [default: the system's]
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    /// Write the chain that a browser gets to this file, for --like
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The most time for each connection, in seconds or as in 500ms
    #[arg(long, value_name = "TIME", default_value = "5", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let (save, trust) = (self.save.as_deref(), self.trust.as_deref());
        let file = save.map(|path| ChainFile::new(path, trust)).transpose()?;
        let roots = crate::trust::roots(trust)?;
        let probe = Probe::run(&self.server, self.name.as_deref(), roots, self.timeout)?;
        let saved = match file {
            Some(_) if probe.chain.is_empty() => {
                terminal::warning("nothing is saved, as the server sent no chain");
                Ok(())
            }
            file => file.map_or(Ok(()), |file| file.write(&probe.chain)),
        };
        // The findings are worth having even if the file cannot be written.
        let path = save.filter(|_| saved.is_ok());
        (self.output).print(|| versioned(&probe), "findings", || text(&probe, path))?;
        Ok(saved?)
    }
}

fn text(probe: &Probe, saved: Option<&Path>) -> String {
    let (name, address, count) = (inert(&probe.name), &probe.address, probe.connections);
    let plural = if count == 1 { "" } else { "s" };
    let mut text = format!(
        "Probed {name} at {address} with {count} connection{plural}, of {MAX_CONNECTIONS} at most.\n\n"
    );
    let mut last = "";
    for finding in &probe.findings {
        let topic = if finding.topic == last {
            ""
        } else {
            finding.topic
        };
        text += &hanging(&format!("{topic:TOPIC_WIDTH$}"), &finding.says);
        last = if finding.topic == Finding::PROBLEM {
            ""
        } else {
            finding.topic
        };
    }
    // Without it, the advice takes X25519 for today's.
    let kex = probe.browser_group.as_ref().filter(|it| *it != "x25519");
    let kex = kex.map(|it| format!(" --kex {it}")).unwrap_or_default();
    let advise =
        format!("to see what post-quantum TLS would cost its users:\n  kemlab advise web{kex}");
    text + &match saved {
        _ if probe.chain.is_empty() => format!(
            "\nThe probe got no chain. If you have the server's chain in a file,\nrun this {advise} --like chain.pem\n"
        ),
        Some(path) => format!(
            "\nThe chain is saved. Run this {advise} --like {}\n",
            shell_word(&inert(&path.display().to_string()))
        ),
        None => {
            format!("\nProbe again with --save chain.pem, and run this {advise} --like chain.pem\n")
        }
    }
}

/// `text` as one word of a POSIX shell.
fn shell_word(text: &str) -> String {
    match text
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c))
    {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
