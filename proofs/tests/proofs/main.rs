//! The generated models, the claims file, the runner and the planted faults.

#[cfg(unix)]
mod counts;
#[cfg(unix)]
mod faults;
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
mod security;
#[cfg(unix)]
mod tie;
