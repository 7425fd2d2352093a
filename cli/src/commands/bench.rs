use std::path::PathBuf;

use kemlab_lab::experiment::{Experiment, Setting, Shard};
use kemlab_lab::results::{CellSummary, Results};
use kemlab_lab::table::{Table, figure};

use crate::failure::{Failure, Outcome};
use crate::flags::{Choice, Flags, RemoteFlags, RunFlags};
use crate::output::{HANDSHAKE_HEADINGS, Output, handshake_columns, render};
use crate::{progress, terminal};

const BAR_WIDTH: f64 = 12.0;

/// Times handshakes across an emulated network
///
/// By itself it compares classical, post-quantum and hybrid TLS 1.3 with KEMTLS. A comma-separated
/// list in any flag makes a grid:
///
/// kemlab bench --protocol tls13,kemtls --leaf mldsa44,mlkem512 --rtt 20,200 --loss 0,2%
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A built-in experiment, such as overview or wiggers, or a TOML file; flags override its values
    experiment: Option<String>,
    #[command(flatten)]
    flags: Flags<Every>,
    #[command(flatten)]
    run: RunFlags,
    /// Run only the Ith of N equal parts of the grid; `kemlab report` merges their folders
    #[arg(long, value_name = "I/N", help_heading = "Sampling")]
    shard: Option<Shard>,
    #[command(flatten)]
    output: Output,
    /// Capture one handshake of each cell, and write their secrets to FILE with the extension keylog
    #[arg(
        long,
        value_name = "FILE",
        help_heading = "Output",
        conflicts_with = "server"
    )]
    pcap: Option<PathBuf>,
    #[command(flatten)]
    remote: RemoteFlags,
}

#[derive(Debug)]
struct Every;

impl Choice for Every {
    fn takes(_: &Setting) -> bool {
        true
    }
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let settings = self.flags.settings()?;
        let mut options = self.run.options();
        options.pcap = self.pcap;
        options.remote = self.remote.remote(&settings)?;
        let experiment = match (&options.remote, &self.experiment) {
            (None, name) => Experiment::find(name.as_deref(), &settings)?,
            (Some(_), None) if options.engine.is_none() => Experiment::from_flags(&settings),
            (Some(_), _) => {
                return Err(Failure::usage(
                    "--server takes no experiment and no --engine",
                ));
            }
        };
        let mut plan = experiment.plan()?;
        if let Some(shard) = self.shard {
            plan = plan.shard(shard);
        }
        plan.notes.iter().for_each(|note| terminal::note(note));

        let results = progress::with_lab(|lab| lab.prepare(&plan, &options)?.execute())?;
        self.output
            .print(results.to_json(), "cells", || text(&results))?;
        results
            .warnings()
            .iter()
            .for_each(|warning| terminal::warning(warning));
        if results.has_dead_cell() {
            return Err(Failure::failed(
                "in at least one cell no handshake succeeded",
            ));
        }
        Ok(())
    }
}

/// Solid until the request is sent, and light until the response is in.
fn bar(cell: &CellSummary, longest: f64) -> String {
    let length = |time: f64| {
        if time.is_finite() {
            (BAR_WIDTH * time / longest).round() as usize
        } else {
            0
        }
    };
    let (sent, received) = (
        length(cell.client_sent_ms.median),
        length(cell.client_received_ms.median),
    );
    "█".repeat(sent) + &"░".repeat(received.saturating_sub(sent))
}

fn table(cells: &[CellSummary]) -> Table {
    let conditions = &cells[0].cell.conditions;
    let figures = [
        ">bytes\nup",
        ">bytes\ndown",
        ">sent\nms",
        ">reply\nms",
        ">p95\nms",
        ">vs\nfirst",
        ">failed",
        "",
    ];
    let mut table = Table::new(
        conditions.to_string(),
        &[&HANDSHAKE_HEADINGS[..], &figures].concat(),
    );
    let longest = cells
        .iter()
        .map(|cell| cell.client_received_ms.median)
        .filter(|time| time.is_finite())
        .fold(0.0, f64::max);
    let spread = cells
        .iter()
        .any(|cell| cell.client_received_ms.p95 > 1.1 * cell.client_received_ms.median);
    for cell in cells {
        table.push(handshake_columns(&cell.cell.handshake).chain([
            cell.bytes_to_server.to_string(),
            cell.bytes_to_client.to_string(),
            figure(cell.client_sent_ms.median),
            figure(cell.client_received_ms.median),
            if spread {
                figure(cell.client_received_ms.p95)
            } else {
                String::new()
            },
            cell.versus_first(),
            if cell.failures > 0 {
                cell.failures.to_string()
            } else {
                String::new()
            },
            bar(cell, longest),
        ]));
    }
    table.trimmed()
}

fn text(results: &Results) -> String {
    let cells = results.summaries();
    let networks = cells.chunk_by(|a, b| a.cell.conditions == b.cell.conditions);
    let mut text: String = networks.map(|cells| render(&table(cells)) + "\n").collect();
    let counts = || cells.iter().map(|cell| cell.samples);
    let samples = match (counts().min().unwrap_or(0), counts().max().unwrap_or(0)) {
        (fewest, most) if fewest == most => most.to_string(),
        (fewest, most) => format!("{fewest} to {most}"),
    };
    text += &format!(
        "Medians of {samples} handshakes, from connect until the request is sent (█) and the reply is in (░).\n"
    );
    if cells.iter().any(|cell| cell.versus_first() == "~") {
        text +=
            "~ marks a reply time that cannot be told from the first row's, at 95 % confidence.\n";
    }
    text + &format!("Engine: {}. {}.\n", results.engine, results.host)
}
