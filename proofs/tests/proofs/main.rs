//! The generated models, the claims file and the runner.

#[cfg(unix)]
mod counts;
mod generated;
#[cfg(unix)]
#[path = "../../../cli/tests/host/mod.rs"]
mod host;
#[cfg(unix)]
mod lean;
#[cfg(unix)]
mod record;
#[cfg(unix)]
mod runner;
