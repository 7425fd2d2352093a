//! The roots that a command trusts.

use std::path::Path;

use kemlab_pki::TrustStore;

use crate::failure::{Failure, Outcome};
use crate::terminal;

/// The roots in the `--trust` file, or else the system's. Each one that is skipped gets a warning.
pub(crate) fn roots(file: Option<&Path>) -> Outcome<TrustStore> {
    const MAX_WARNINGS: usize = 10;
    const ADVICE: &str = "if you need what is skipped, give --trust a sound copy";
    let store = match file {
        Some(file) => TrustStore::load(file)?,
        None => TrustStore::system()
            .map_err(|error| Failure::failed(format!("{error}; name the roots with --trust")))?,
    };
    for warning in store.warnings().iter().take(MAX_WARNINGS) {
        terminal::warning(&format!("{warning}; {ADVICE}"));
    }
    if let Some(more @ 1..) = store.warnings().len().checked_sub(MAX_WARNINGS) {
        terminal::warning(&format!(
            "{more} more {} skipped; {ADVICE}",
            if more == 1 { "root is" } else { "roots are" }
        ));
    }
    Ok(store)
}
