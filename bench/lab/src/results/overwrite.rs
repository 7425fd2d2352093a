//! Keeping pages, plots and captures from being written over results and inputs.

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

/// Whether the file begins with one of `openings`, white space aside. The content gives away a hard
/// link or a renamed file, which no path does.
fn begins_with(path: &Path, openings: &[&str]) -> bool {
    let mut start = Vec::new();
    // Reading from a pipe or a terminal would wait for ever.
    let is_read = path.is_file()
        && File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .is_ok();
    start.retain(u8::is_ascii_graphic);
    is_read && openings.iter().any(|it| start.starts_with(it.as_bytes()))
}

fn refusal(path: &Path, what: &str) -> Result<()> {
    Err(Error::Usage(format!(
        "{} {what}, which kemlab does not write over; choose another name",
        path.display()
    )))
}

/// Fails if writing to `path` would replace results, or make a file that passes for them.
pub(crate) fn refuse_results(path: &Path) -> Result<()> {
    let leads_to_one = fs::canonicalize(path).is_ok_and(|real| has_results_name(&real));
    if has_results_name(path) || leads_to_one || begins_with(path, &OPENINGS) {
        return refusal(path, "is a results file");
    }
    Ok(())
}

/// Fails if writing to `path` would replace results, an experiment file, a key or a certificate, or
/// make a file that passes for results.
pub fn refuse_overwrite(path: &Path) -> Result<()> {
    refuse_results(path)?;
    let extension = path
        .extension()
        .filter(|_| path.is_file())
        .unwrap_or_default();
    let is_one_of = |known: &[&str]| known.iter().any(|it| extension.eq_ignore_ascii_case(it));
    if is_one_of(&["toml"]) {
        refusal(path, "may be an experiment file")
    } else if is_one_of(&["pem", "der", "key", "crt", "cer"]) || begins_with(path, &["-----BEGIN"])
    {
        refusal(path, "may hold a key or a certificate")
    } else {
        Ok(())
    }
}
