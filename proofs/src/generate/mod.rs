//! Prints `models/generated` from the spec: Tamarin's roles, and the key schedule of both provers.

mod proverif;
mod roles;
mod schedule;
mod term;

use anyhow::{Context, Result};
use std::path::Path;
use term::Symbolic;

fn header(what: &str, note: &str) -> String {
    format!("{what}\n   Written by `cargo prove --generate`: do not edit.\n\n   {note}")
}

/// The path and text of each file in `models/generated`. Tamarin takes no `_` in a path.
pub fn files() -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for (o, name, what) in [
        (
            Symbolic::Sound,
            "schedule",
            "The key schedules of kemlab-spec.",
        ),
        (
            Symbolic::WithoutPq,
            "without/pq",
            "BROKEN on purpose: the combiner leaves out the post-quantum secret.",
        ),
        (
            Symbolic::WithoutTranscript,
            "without/transcript",
            "BROKEN on purpose: no secret covers the transcript or a ciphertext.",
        ),
    ] {
        files.push((format!("{name}.spthy"), schedule::file(o, what)));
        files.push((format!("{name}.pvl"), proverif::file(o, what)?));
    }
    let what = "BROKEN on purpose: the transcript starts anew after a HelloRetryRequest.";
    let without_retry = schedule::file(Symbolic::WithoutRetry, what);
    files.push(("without/retry.spthy".into(), without_retry));
    files.extend(roles::files()?);
    Ok(files)
}

/// Writes [`files`] into `folder`.
pub fn write(folder: &Path) -> Result<()> {
    for (name, text) in files()? {
        let file = folder.join(name);
        std::fs::create_dir_all(file.with_file_name(""))
            .and_then(|()| std::fs::write(&file, text))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(())
}
