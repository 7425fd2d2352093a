//! The record layer (RFC 8446, section 5).

mod key;
mod queue;
mod reader;
mod writer;

pub(crate) use key::RecordKey;
pub(crate) use queue::Queue;
pub(crate) use reader::{Record, RecordReader};
pub(crate) use writer::{Framing, RecordWriter};

const HEADER_LEN: usize = 5;
pub(crate) const MAX_FRAGMENT_LEN: usize = 1 << 14;

const CHANGE_CIPHER_SPEC: u8 = 20;
const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;
const APPLICATION_DATA: u8 = 23;
