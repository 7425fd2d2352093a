//! What takes the samples: the link, the model, or a real network.

mod link;
mod model;
mod remote;

use std::path::Path;
use std::time::{Duration, SystemTime};

use kemlab_link::Packet;

pub(crate) use link::{LinkEngine, open_link};
pub(crate) use model::ModelEngine;
pub(crate) use remote::RemoteEngine;

use crate::endpoints::Workshop;
use crate::experiment::{Cell, Plan, RunSettings};
use crate::results::{self, Profile, Results, Sample};
use crate::{Canceller, Result};

/// What an engine makes of a cell.
pub(crate) enum Admission {
    /// It is the engine's next job. The cell is as it turned out to be.
    Job {
        cell: Box<Cell>,
        profile: Box<Profile>,
        /// Why its samples cannot be taken here. A results folder may have them all the same.
        obstacle: Option<String>,
    },
    /// The server lacks it, for this reason.
    Lacking(String),
}

impl Admission {
    /// `profile` is from this machine, and the cell's devices may be slower.
    fn job(cell: &Cell, profile: &Profile, obstacle: Option<String>) -> Self {
        Self::Job {
            cell: cell.clone().into(),
            profile: Box::new(profile.slowed(cell.conditions.slowdowns())),
            obstacle,
        }
    }
}

/// A sample as an engine hands it in. The first of each job comes with its packets.
pub(crate) struct Taken {
    pub(crate) job: usize,
    pub(crate) sample: Sample,
    pub(crate) packets: Vec<Packet>,
    pub(crate) start: SystemTime,
}

/// What there is to do.
pub(crate) struct Task<'a> {
    /// The indices of the samples that each job lacks.
    pub(crate) missing: &'a [Vec<u32>],
    pub(crate) settings: &'a RunSettings,
    /// A file for the secrets of the handshakes that are captured.
    pub(crate) key_log: Option<&'a Path>,
    pub(crate) canceller: &'a Canceller,
}

pub(crate) type Keep<'a> = &'a mut dyn FnMut(Taken) -> Result<()>;

pub(crate) trait Engine: Send + Sync {
    fn kind(&self) -> results::Engine;

    /// Notes in `results` what else decides its times.
    fn describe(&self, _results: &mut Results) {}

    /// Makes ready for one of the plan's cells.
    fn admit(&mut self, cell: &Cell, plan: &Plan, workshop: &mut Workshop<'_>)
    -> Result<Admission>;

    /// About how long it takes to get the samples that each job lacks; zero if that is unknown.
    fn estimate(&self, missing: &[Vec<u32>]) -> Duration;

    /// Takes the samples, and returns how many packets were dropped by accident.
    fn run(&self, task: &Task<'_>, keep: Keep<'_>) -> Result<u64>;
}
