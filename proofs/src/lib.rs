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

use anyhow::{Context, Result};
use std::path::Path;

/// A text file as it would be with Unix line ends and no byte-order mark.
fn read(path: &Path) -> Result<String> {
    let text =
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
