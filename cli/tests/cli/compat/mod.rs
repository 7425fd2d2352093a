//! What the released kemlab wrote still opens, and what it printed and took is still there.

mod interface;
mod keys;
mod results;

use std::path::{Path, PathBuf};

/// A file of `tests/released`, whose README says how it was made.
fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/released")
        .join(name)
}
