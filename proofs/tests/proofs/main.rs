//! The generated models, the claims file and the runner.

mod generated;
#[cfg(unix)]
mod lean;
#[cfg(unix)]
mod runner;
