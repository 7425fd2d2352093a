//! The file of `--pcap`.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use kemlab_link::{Packet, PcapWriter};

use crate::results::refuse_overwrite;
use crate::{Error, Result};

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
