//! Writing a page, a plot or a table to the file that the user named.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use kemlab_lab::results;

use crate::failure::{Failure, Outcome};
use crate::terminal;

pub(crate) fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

pub(crate) fn write(
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Outcome {
    if is_stdout(path) {
        return terminal::stream(content);
    }
    let failed = |error| Failure::failed(format!("{}: {error}", path.display()));
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.map_err(failed)?;
    // A path such as `new/../link` leads somewhere only now that its folders exist.
    results::refuse_overwrite(path)?;
    content(&mut File::create(path).map_err(failed)?).map_err(failed)
}
