//! Running a plan: choosing the engine, going on from a folder, and keeping the samples.

mod capture;
mod setup;

use std::path::PathBuf;
use std::time::Duration;

pub(crate) use capture::Capture;

use crate::engines::{self, Taken, Task};
use crate::observer::Observer;
use crate::results::{Baseline, Engine, Folder, PacketTrace, Results};
use crate::words::counted;
use crate::{Canceller, Event, Remote, Result};

/// How to run a plan.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The engine; if none, the link where it can run and the model elsewhere.
    pub engine: Option<Engine>,
    /// A folder to keep the samples in, and to go on from.
    pub out: Option<PathBuf>,
    /// A file for the packets of one handshake of each cell. Their secrets go beside it, in a file
    /// with the extension `keylog`.
    pub pcap: Option<PathBuf>,
    /// A server on another host, to measure in the place of an engine.
    pub remote: Option<Remote>,
    /// The cell to compare others with. It must be in the plan, unless that is a shard.
    pub baseline: Option<Baseline>,
}

/// A plan that is ready to be measured.
pub struct Run<'a> {
    results: Results,
    engine: Box<dyn engines::Engine>,
    /// The indices of the samples that each cell is to get.
    missing: Vec<Vec<u32>>,
    folder: Option<Folder>,
    pcap: Option<PathBuf>,
    observer: Observer<'a>,
    canceller: Canceller,
}

impl Run<'_> {
    /// What will carry the handshakes.
    pub fn engine(&self) -> Engine {
        self.results.engine
    }

    /// About how long [`Run::execute`] will take; zero for a server on another host.
    pub fn estimate(&self) -> Duration {
        self.engine.estimate(&self.missing)
    }

    /// A way to end [`Run::execute`] early. A results folder can be finished later.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Takes the samples. The observer gets each as it comes.
    pub fn execute(self) -> Result<Results> {
        let (mut results, mut folder, observer) = (self.results, self.folder, self.observer);
        let count = self
            .missing
            .iter()
            .map(|indices| indices.len() as u64)
            .sum();
        observer.tell(Event::Stage("handshakes", count));

        // A folder that is complete already keeps the capture of the run that filled it.
        let capture = self.pcap.as_deref().filter(|_| count > 0);
        let mut capture = capture.map(Capture::create).transpose()?;
        let key_log = self.pcap.as_deref().map(capture::key_log_of);
        let task = Task {
            missing: &self.missing,
            settings: &{ results.settings },
            key_log: key_log.as_deref(),
            canceller: &self.canceller,
        };
        let stray_drops = self.engine.run(&task, &mut |taken: Taken| {
            let (result, timeline) = (
                &mut results.cells[taken.job],
                PacketTrace::of(&taken.packets),
            );
            if let Some(folder) = &mut folder {
                folder.record(taken.job, &taken.sample, &timeline)?;
            }
            if let Some(capture) = &mut capture {
                capture.write(taken.start, &taken.packets)?;
            }
            observer.tell(Event::Sample(&result.cell, &taken.sample));
            observer.tell(Event::Step);
            result.add(taken.sample, timeline);
            Ok(())
        })?;

        let cells = results.cells.iter().zip(&self.missing);
        let unreached = cells.filter(|(it, missing)| it.samples.is_empty() && !missing.is_empty());
        if let count @ 1.. = unreached.count() {
            let words = format!(
                "the run was cancelled before {} had a sample; run it again to finish it",
                counted(count, "cell", "cells")
            );
            results.omissions.push(words);
        }
        results.stray_drops += stray_drops;
        results.cells.retain(|result| !result.samples.is_empty());
        folder.map(|folder| folder.close(stray_drops)).transpose()?;
        Ok(results)
    }
}
