//! Writing keys and certificates as PEM.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use kemlab_crypto::PrivateKey;

use crate::{Certificate, Error, pem};

/// A folder that keys and certificates are written to. Each file appears whole or not at all.
#[derive(Clone, Debug)]
pub struct Output {
    folder: PathBuf,
    overwrite: bool,
}

impl Output {
    /// Writes into `folder`, which is made if need be. Files there are replaced only if `overwrite`.
    pub fn new(folder: impl Into<PathBuf>, overwrite: bool) -> Self {
        Self {
            folder: folder.into(),
            overwrite,
        }
    }

    /// Fails if one of `names` could not be written because it exists. Call it before slow work,
    /// and so that a refusal leaves no half of a set behind.
    pub fn check_free(&self, names: &[&str]) -> Result<(), Error> {
        let mut paths = names.iter().map(|name| self.folder.join(name));
        match paths.find(|path| !self.overwrite && path.symlink_metadata().is_ok()) {
            Some(path) => Err(Error::Exists(path)),
            None => Ok(()),
        }
    }

    /// Writes `certificates` to the file `name`, and gives its path.
    pub fn certificates(&self, name: &str, certificates: &[Certificate]) -> Result<PathBuf, Error> {
        self.write(
            name,
            &certificates
                .iter()
                .map(Certificate::to_pem)
                .collect::<String>(),
            0o644,
        )
    }

    /// Writes `text`, which holds no secret, to the file `name`, and gives its path.
    pub fn text(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        self.write(name, text, 0o644)
    }

    /// Writes `key` as PKCS#8 to the file `name`, for its owner alone to read, and gives its path.
    ///
    /// A stateful key's index goes beside it, to `name` with `.index` added. Such a key can be
    /// written only once.
    pub fn key(&self, name: &str, key: &PrivateKey) -> Result<PathBuf, Error> {
        // The key comes first, since without its index it can only refuse to sign.
        let path = self.write(
            name,
            &pem::encode(pem::PRIVATE_KEY, &key.to_pkcs8()?),
            0o600,
        )?;
        key.create_index_file(&super::index_path(&path))?;
        Ok(path)
    }

    fn write(&self, name: &str, text: &str, mode: u32) -> Result<PathBuf, Error> {
        fs::create_dir_all(&self.folder).map_err(|error| Error::file(&self.folder, error))?;
        let path = self.folder.join(name);
        match self.place(&path, text, mode) {
            Ok(()) => Ok(path),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(Error::Exists(path)),
            Err(error) => Err(Error::file(&path, error)),
        }
    }

    fn place(&self, path: &Path, text: &str, mode: u32) -> io::Result<()> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        #[cfg(not(unix))]
        let _ = (mode, &mut builder);
        let mut file = builder.tempfile_in(&self.folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        if self.overwrite {
            file.persist(path)
        } else {
            file.persist_noclobber(path)
        }?;
        Ok(())
    }
}
