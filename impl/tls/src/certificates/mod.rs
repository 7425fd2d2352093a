//! The seams for certificates: who judges the peer's, who supplies ours, and how they are packed.

mod candidate;
mod choice;
mod compressed;
mod resolver;
mod stock;
mod verifier;

pub use candidate::Candidate;
use candidate::Packing;
pub(crate) use choice::{Credential, Ranking};
pub(crate) use compressed::inflate;
pub use resolver::{Request, Resolver};
pub(crate) use stock::Stock;
pub use verifier::Verifier;
