//! Key and certificate files.

mod read;
mod write;

pub use read::Contents;
pub use write::Output;
