//! Reading a file that may be far larger than it should be.

use std::{
    fs::File,
    io::{self, Read},
    mem,
    path::Path,
};

use zeroize::Zeroizing;

/// The file's bytes, unless there are more than `most`.
#[doc(hidden)]
pub fn read_capped(path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let len = file.metadata()?.len();
    if len > most {
        return Ok(None);
    }
    // All the room at once, since growing would leave copies of a key behind.
    let mut bytes = Zeroizing::new(Vec::new());
    bytes.try_reserve_exact((len as usize).saturating_add(1))?;
    // A pipe or a device gives no length.
    let len = file.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok((len as u64 <= most).then(|| mem::take(&mut *bytes)))
}
