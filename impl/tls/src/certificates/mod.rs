//! The seams for certificates: who judges the peer's, who supplies ours, and how they are packed.

mod candidate;
mod choice;
mod compression;
mod resolver;
mod verifier;

pub use candidate::Candidate;
use candidate::Packing;
pub(crate) use choice::{Credential, Ranking};
pub(crate) use compression::inflate;
pub use compression::{Compression, Compressor};
pub use resolver::{Request, Resolver};
pub use verifier::Verifier;
