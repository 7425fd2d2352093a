//! Reading the text files of the models and the claims.

use anyhow::{Context, Result};
use std::path::Path;

/// A text file as it would be with Unix line ends and no byte-order mark.
pub(crate) fn read(path: &Path) -> Result<String> {
    let text =
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
