//! The file of `--pcap`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kemlab_link::{Packet, PcapWriter};

use crate::results::refuse_overwrite;
use crate::{Error, Result};

/// Where the secrets of the capture at `path` go.
pub(super) fn key_log_of(path: &Path) -> PathBuf {
    path.with_extension("keylog")
}

pub(super) fn check_name(path: &Path) -> Result<()> {
    if key_log_of(path) == path {
        return Err(Error::Usage(
            "--pcap: the key log gets the extension keylog, so give the capture another".into(),
        ));
    }
    Ok(())
}

/// Fails unless the capture and its key log may be written. It leaves what `path` holds.
pub(super) fn check_writable(path: &Path) -> Result<()> {
    refuse_overwrite(path)?;
    refuse_overwrite(&key_log_of(path))?;
    let file = File::options().create(true).append(true).open(path);
    file.map(drop).map_err(Error::at(path))
}

pub(crate) struct Capture<'a> {
    writer: PcapWriter<File>,
    path: &'a Path,
}

impl<'a> Capture<'a> {
    /// Starts an empty capture in the place of whatever `path` holds, unless that is results.
    pub(crate) fn create(path: &'a Path) -> Result<Self> {
        refuse_overwrite(path)?;
        let writer = File::create(path).and_then(PcapWriter::new);
        let writer = writer.map_err(Error::at(path))?;
        Ok(Self { writer, path })
    }

    pub(crate) fn write(&mut self, start: SystemTime, packets: &[Packet]) -> Result<()> {
        let written = self.writer.write(start, packets);
        written.map_err(Error::at(self.path))
    }
}
