//! The claims about kemlab's models, and what checks them. `docs/proofs.md` is the manual.
//!
//! [`check::check`] is `cargo prove`, and [`faults::run`] is `ci/faults`.

pub mod check;
pub mod claims;
pub mod counts;
pub mod faults;
pub mod generate;
pub mod model;
pub mod outcome;
mod pool;
pub mod process;
pub mod provers;
mod record;
pub mod report;
pub mod security;
mod text;
