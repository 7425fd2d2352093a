//! Reading a file that may be far larger than it should be.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The file's bytes, unless there are more than `most`.
pub(crate) fn read(path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > most {
        return Ok(None);
    }
    // A pipe or a device gives no length.
    let mut bytes = Vec::new();
    let len = file.take(most + 1).read_to_end(&mut bytes)?;
    Ok((len as u64 <= most).then_some(bytes))
}
