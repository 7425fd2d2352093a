//! Whoever follows a run, and may stop it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::experiment::Cell;
use crate::results::Sample;

/// News from a run.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something that the user should know.
    Note(&'a str),
    /// A stage begins, with this many steps.
    Stage(&'a str, u64),
    /// The next step is about this.
    Working(&'a str),
    /// A step is done.
    Step,
    /// A cell has a new sample.
    Sample(&'a Cell, &'a Sample),
}

#[derive(Clone)]
pub(crate) enum Observer<'a> {
    Borrowed(&'a (dyn Fn(Event<'_>) + Sync)),
    Owned(Arc<dyn Fn(Event<'_>) + Send + Sync>),
}

impl Observer<'_> {
    pub(crate) fn tell(&self, event: Event<'_>) {
        match self {
            Self::Borrowed(tell) => tell(event),
            Self::Owned(tell) => tell(event),
        }
    }

    pub(crate) fn note(&self, note: &str) {
        self.tell(Event::Note(note));
    }
}

/// Stops a run, from its observer or from any thread.
#[derive(Debug, Clone, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// No more handshakes start. The run ends when those under way have, with the samples so far.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether [`Self::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}
