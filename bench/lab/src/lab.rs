//! The way in: everything that the lab can measure, with keys that the runs share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kemlab_crypto::KeyAlg;

use crate::advise::{self, Advice, Counsel, Needs, Question};
use crate::endpoints::Workshop;
use crate::experiment::{Handshake, Plan, Resources, Settings};
use crate::handshake::Profile;
use crate::load::{self, LoadResult, Target};
use crate::observer::Observer;
use crate::papers::{self, Paper, PaperFolder, Reproduction, Scope};
use crate::speed::{self, Timing};
use crate::{Event, Result, Run, RunOptions};

/// Prepares handshakes, and shares their certificates between runs.
pub struct Lab<'a>(Workshop<'a>);

impl Lab<'static> {
    /// As [`Lab::new`], but the lab and its runs own `observer`, and so can go to another thread
    /// or outlive the caller.
    pub fn with_observer(
        cache: Option<PathBuf>,
        observer: impl Fn(Event<'_>) + Send + Sync + 'static,
    ) -> Self {
        Self(Workshop::new(cache, Observer::Owned(Arc::new(observer))))
    }
}

impl<'a> Lab<'a> {
    /// A lab that keeps slow certificate chains in `cache`, and tells of its progress.
    pub fn new(cache: Option<PathBuf>, tell: &'a (dyn Fn(Event<'_>) + Sync)) -> Self {
        Self(Workshop::new(cache, Observer::Borrowed(tell)))
    }

    /// `KEMLAB_CACHE`, or else kemlab's folder in the user's cache.
    pub fn default_cache() -> Option<PathBuf> {
        let chosen = std::env::var_os("KEMLAB_CACHE").filter(|path| !path.is_empty());
        chosen
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("kemlab")))
    }

    /// Runs each of the plan's handshakes in memory, for its bytes and its CPU time.
    pub fn profiles(&mut self, plan: &Plan) -> Result<Vec<(Handshake, Profile)>> {
        self.0.profiles(plan)
    }

    /// Makes the keys, sets up the engine and opens the results folder.
    pub fn prepare(&mut self, plan: &Plan, options: &RunOptions) -> Result<Run<'a>> {
        Run::prepare(&mut self.0, plan, options)
    }

    /// Times each operation of each algorithm, and each side of each handshake, for about `time`.
    /// Handshakes with added algorithms or a user's chain need [`Self::speed_of_plan`].
    pub fn speed(
        &mut self,
        algorithms: &[KeyAlg],
        handshakes: &[&Handshake],
        time: Duration,
    ) -> Result<Vec<Timing>> {
        let mut timings = speed::of_algorithms(&self.0.observer, algorithms, time)?;
        let resources = &Resources::default();
        timings.extend(speed::of_handshakes(
            &mut self.0,
            handshakes,
            resources,
            time,
        )?);
        Ok(timings)
    }

    /// Times each side of each of the plan's handshakes for about `time`.
    pub fn speed_of_plan(&mut self, plan: &Plan, time: Duration) -> Result<Vec<Timing>> {
        speed::of_handshakes(&mut self.0, &plan.handshakes(), &plan.resources, time)
    }

    /// Runs each cell with each number of clients for `duration`, each time on a fresh server.
    pub fn load(
        &mut self,
        plan: &Plan,
        target: &Target,
        clients: &[u16],
        duration: Duration,
    ) -> Result<Vec<LoadResult>> {
        load::run(&mut self.0, plan, target, clients, duration)
    }

    /// Ranks the handshakes that meet `needs` on the one network that `flags` describe. Stand-ins
    /// that were added to their algorithms are ranked too.
    pub fn advise(&mut self, needs: &Needs, flags: &Settings) -> Result<Vec<Advice>> {
        self.advise_with(needs, flags, &[])
    }

    /// The same, with `more` algorithms among the candidates.
    pub fn advise_with(
        &mut self,
        needs: &Needs,
        flags: &Settings,
        more: &[KeyAlg],
    ) -> Result<Vec<Advice>> {
        let mut question = Question::new(*needs, flags.clone());
        question.more = more.into();
        Ok(self.counsel(&question)?.advice)
    }

    /// Ranks options, with their remedies, against today's handshake for a mix of users.
    pub fn counsel(&mut self, question: &Question) -> Result<Counsel> {
        advise::run(&mut self.0, question)
    }

    /// Runs a paper's experiments. With a folder in `options`, each gets a folder in that one.
    pub fn reproduce(
        &mut self,
        paper: Paper,
        scope: &Scope,
        options: &RunOptions,
    ) -> Result<Reproduction> {
        self.reproduce_folder(&PaperFolder::open(&paper.to_string())?, scope, options)
    }

    /// The same for any paper.
    pub fn reproduce_folder(
        &mut self,
        paper: &PaperFolder,
        scope: &Scope,
        options: &RunOptions,
    ) -> Result<Reproduction> {
        papers::reproduce(&mut self.0, paper, scope, options)
    }
}
