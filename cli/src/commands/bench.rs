mod tables;

use std::path::PathBuf;

use kemlab_lab::experiment::{Experiment, Shard};
use kemlab_lab::papers;
use kemlab_lab::results::Baseline;

use crate::failure::{Failure, Outcome};
use crate::flags::{AlgorithmFiles, Flags, ForBench, RemoteFlags, RunFlags};
use crate::output::{Output, render};
use crate::{progress, terminal};

/// Times handshakes across an emulated network
///
/// By itself it compares classical, post-quantum and hybrid TLS 1.3 with KEMTLS. A comma-separated
/// list in any flag makes a grid:
///
/// kemlab bench --protocol tls13,kemtls --leaf mldsa44,mlkem512 --rtt 20,200 --loss 0,2%
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A built-in experiment, such as overview, certificates, quic or wiggers, or a TOML file; flags override its values
    experiment: Option<String>,
    #[command(flatten)]
    algorithm_files: AlgorithmFiles,
    #[command(flatten)]
    flags: Flags<ForBench>,
    #[command(flatten)]
    run: RunFlags,
    /// Run only the Ith of N equal parts of the grid; `kemlab report` merges their folders
    #[arg(long, value_name = "I/N", help_heading = "Sampling")]
    shard: Option<Shard>,
    #[command(flatten)]
    output: Output,
    /// The cell to compare others with: a label, or settings as in leaf=mldsa44,initial-window=20
    /// [default: the first with the same network and reply]
    #[arg(long, value_name = "CELL", help_heading = "Output")]
    baseline: Option<Baseline>,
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

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let (file, settings) =
            (self.flags).over(self.experiment.as_deref(), &self.algorithm_files)?;
        let mut options = self.run.options();
        (options.pcap, options.baseline) = (self.pcap, self.baseline);
        options.remote = self.remote.remote(&settings)?;
        let experiment = match (&options.remote, file) {
            (None, Some(file)) => file,
            (None, None) => Experiment::find(None, &settings)?,
            (Some(_), None) if options.engine.is_none() => Experiment::from_flags(&settings),
            (Some(_), _) => {
                return Err(Failure::usage(
                    "--server takes no experiment and no --engine",
                ));
            }
        };
        let mut plan = experiment.plan()?;
        // Before keys are made, and against the whole grid. A remote server's keys are not yet known.
        if let (Some(baseline), None) = (&options.baseline, &options.remote) {
            baseline.check(plan.cells.iter().map(|(cell, _)| cell))?;
        }
        if let Some(shard) = self.shard {
            plan = plan.shard(shard);
        }
        plan.notes.iter().for_each(|note| terminal::note(note));

        let results = progress::with_lab(|lab| lab.prepare(&plan, &options)?.execute())?;
        let overview = results.overview();
        let comparisons = papers::compare(&results);
        let json = || {
            let mut json = overview.to_json();
            json["comparisons"] = serde_json::json!(comparisons);
            json
        };
        let text = || {
            let beside = papers::table(&results, &comparisons).into_iter();
            let beside = beside.chain(papers::key(&comparisons));
            beside.fold(tables::text(&overview), |text, it| {
                text + "\n" + &render(&it)
            })
        };
        self.output.print(json, "cells", text)?;
        let doubts = papers::doubts(&results, &comparisons);
        (doubts.iter().chain(&overview.warnings)).for_each(|it| terminal::warning(it));
        if results.has_dead_cell() {
            return Err(Failure::failed(
                "in at least one cell no handshake succeeded",
            ));
        }
        Ok(())
    }
}
