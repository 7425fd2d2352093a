//! Key and certificate files.

mod capped;
mod purposes;
mod read;
mod write;

pub use capped::read_capped;
pub(crate) use purposes::Purposes;
pub use read::Contents;
pub use write::Output;

/// Where a stateful key's index is kept: beside the key's real file, whatever links lead there.
fn index_path(key_path: &std::path::Path) -> std::path::PathBuf {
    let mut path = key_path
        .canonicalize()
        .unwrap_or_else(|_| key_path.into())
        .into_os_string();
    path.push(".index");
    path.into()
}
