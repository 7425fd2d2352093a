//! What a handshake costs whatever the network.

pub use crate::results::profile::{Message, Profile, Reply};
