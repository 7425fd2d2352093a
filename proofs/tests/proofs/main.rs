//! The generated models, the claims file and the runner.

mod generated;
#[cfg(unix)]
#[path = "../../../cli/tests/host/mod.rs"]
mod host;
#[cfg(unix)]
mod lean;
#[cfg(unix)]
mod runner;
