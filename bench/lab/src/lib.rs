//! kemlab's experiments: real handshakes, timed across an emulated link or a model of it.
//!
//! ```
//! use kemlab_lab::experiment::{Experiment, Settings};
//! use kemlab_lab::results::{Engine, Timer};
//! use kemlab_lab::{Lab, RunOptions};
//!
//! let flags = Settings::of(&[("protocol", "kemtls"), ("rtt", "100ms"), ("samples", "5")])?;
//! let plan = Experiment::from_flags(&flags).plan()?;
//! let mut options = RunOptions::default();
//! options.engine = Some(Engine::Model);
//! let results = Lab::new(None, &|_| {}).prepare(&plan, &options)?.execute()?;
//! assert!(results.cells[0].times(Timer::ClientSent).median() > 200.0);
//! # Ok::<(), kemlab_lab::Error>(())
//! ```

pub mod advise;
mod endpoints;
mod engines;
mod error;
pub mod experiment;
pub mod handshake;
mod host;
mod lab;
pub mod load;
mod observer;
pub mod papers;
pub mod probe;
pub mod programs;
mod quic;
pub mod report;
pub mod results;
mod run;
pub mod security;
pub mod speed;
mod stand_in;
pub mod stats;
mod system;
pub mod table;
mod threads;
mod words;

pub use endpoints::Remote;
pub use error::{Error, Result};
pub use host::Host;
pub use lab::Lab;
pub use observer::{Canceller, Event};
pub use run::{Run, RunOptions};
