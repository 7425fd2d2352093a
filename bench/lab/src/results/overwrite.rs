//! Keeping pages, plots and captures from being written over results.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::folder::{MANIFEST, SAMPLES};
use crate::{Error, Result};

/// How a manifest or `--format json` begins, how a line of samples does, and how the CSV of cells
/// does, less white space.
const OPENINGS: [&str; 4] = [
    "{\"version\":",
    "{\"caveats\":",
    "{\"sample\":",
    "label,protocol,",
];

/// Some file systems ignore case.
fn has_results_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.eq_ignore_ascii_case(MANIFEST) || name.eq_ignore_ascii_case(SAMPLES)
}

/// The content gives away a hard link or a renamed file, which no path does.
fn holds_results(path: &Path) -> bool {
    let mut start = Vec::new();
    // Reading from a pipe or a terminal would wait for ever.
    let is_read = path.is_file()
        && File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .is_ok();
    start.retain(u8::is_ascii_graphic);
    is_read && OPENINGS.iter().any(|it| start.starts_with(it.as_bytes()))
}

/// Fails if writing to `path` would replace results or an experiment file, or make a file that
/// passes for results.
pub fn refuse_overwrite(path: &Path) -> Result<()> {
    let leads_to_one = fs::canonicalize(path).is_ok_and(|real| has_results_name(&real));
    if has_results_name(path) || leads_to_one || holds_results(path) {
        return Err(Error::Usage(format!(
            "{} is a results file, which kemlab does not write over; choose another name",
            path.display()
        )));
    }
    if path.is_file()
        && path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("toml"))
    {
        return Err(Error::Usage(format!(
            "{} may be an experiment file, which kemlab does not write over; choose another name",
            path.display()
        )));
    }
    Ok(())
}
