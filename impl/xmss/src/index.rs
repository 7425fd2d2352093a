//! The next unused index of a key.
//!
//! Its file is one line of fixed length: `kemlab-xmss-index 1 KEY NEXT NEXT`, where `KEY` is the
//! public key in hex. It is rewritten in place under a lock, and synced before the index is used. A
//! write that is torn leaves two different numbers, and the key then refuses to sign.

use std::{
    fs::{File, OpenOptions},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use crate::Error;

pub(crate) enum Index {
    /// A key that was read from bytes.
    Unknown,
    /// A fresh key that has not been saved.
    Memory(u64),
    File(PathBuf),
}

fn record(public_key: &[u8], next: u64) -> String {
    let key: String = public_key
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("kemlab-xmss-index 1 {key} {next:020} {next:020}\n")
}

fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::IndexFile(format!("the index file {}: {error}", path.display()))
}

fn save(mut file: &File, record: &str) -> io::Result<()> {
    file.rewind()?;
    file.write_all(record.as_bytes())?;
    file.set_len(record.len() as u64)?;
    file.sync_all()
}

impl Index {
    /// Uses up the next index below `limit`.
    pub(crate) fn take(&mut self, public_key: &[u8], limit: u64) -> Result<u64, Error> {
        match self {
            Self::Unknown => Err(Error::NoIndex),
            Self::Memory(next) if *next >= limit => Err(Error::Exhausted),
            Self::Memory(next) => Ok(std::mem::replace(next, *next + 1)),
            Self::File(path) => {
                let (file, next) = open(path, public_key).map_err(at(path))?;
                if next >= limit {
                    return Err(Error::Exhausted);
                }
                save(&file, &record(public_key, next + 1)).map_err(at(path))?;
                Ok(next)
            }
        }
    }

    /// Moves a fresh key's index into a file.
    pub(crate) fn create_file(&mut self, path: &Path, public_key: &[u8]) -> Result<(), Error> {
        let Self::Memory(next) = *self else {
            return Err(at(path)(io::Error::other(
                "a key that has been saved once cannot have a second one",
            )));
        };
        let create = || {
            let path = std::path::absolute(path)?;
            let file = OpenOptions::new()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)?;
            file.lock()?;
            save(&file, &record(public_key, next))?;
            #[cfg(unix)]
            path.parent()
                .map_or(Ok(()), |folder| File::open(folder)?.sync_all())?;
            Ok(path)
        };
        *self = Self::File(create().map_err(at(path))?);
        Ok(())
    }
}

/// Locks the file until it is dropped, and reads the next index.
fn open(path: &Path, public_key: &[u8]) -> io::Result<(File, u64)> {
    let (file, mut text) = (
        OpenOptions::new().read(true).write(true).open(path)?,
        String::new(),
    );
    file.lock()?;
    (&file).take(1024).read_to_string(&mut text)?;
    let text = text.trim_start_matches('\u{feff}').trim();
    match text.rsplit(' ').next().and_then(|next| next.parse().ok()) {
        Some(next) if text == record(public_key, next).trim() => Ok((file, next)),
        _ => Err(io::Error::other("it is damaged, or belongs to another key")),
    }
}
