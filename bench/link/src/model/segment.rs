//! What the simulated ends send each other.
//!
//! Segments are numbered from zero in the order of the stream. A segment is cut once and keeps its
//! bounds, so acknowledgements count in those numbers; only windows count bytes.

use std::ops::Range;
use std::time::Duration;

use crate::Tcp;

/// Beside a timestamp, TCP's options have room for three SACK blocks (RFC 2018, section 3).
pub(super) const BLOCKS: usize = 3;

/// Ranges of segments that arrived out of order, the latest first. Unused ones are empty.
pub(super) type Blocks = [Range<usize>; BLOCKS];

/// A piece of the stream.
#[derive(Debug, Clone, Copy)]
pub(super) struct Data {
    pub(super) number: usize,
    pub(super) offset: usize,
    pub(super) len: usize,
    /// TCP's PSH flag.
    pub(super) push: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Ack {
    /// The first segment that is missing.
    pub(super) next: usize,
    /// The bytes before that segment, and how many more the receiver will take.
    pub(super) offset: usize,
    pub(super) window: usize,
    pub(super) blocks: Blocks,
    /// A segment that arrived twice (D-SACK, RFC 2883).
    pub(super) duplicate: Option<usize>,
    /// When the packet that this answers was sent (RFC 7323).
    pub(super) echo: Duration,
}

#[derive(Debug, Clone)]
pub(super) enum Segment {
    /// A SYN, or a SYN-ACK with the time at which the SYN that it answers was sent.
    Syn { echo: Duration },
    /// Asks a peer whose window is closed to announce it again (RFC 9293, section 3.8.6.1).
    WindowProbe,
    Plain {
        ack: Ack,
        /// The number of `data`, or else of the sender's next segment.
        number: usize,
        data: Option<Data>,
    },
}

impl Segment {
    /// The length of its IP packet.
    pub(super) fn bytes(&self) -> usize {
        const SYN_BYTES: usize = 60;
        let (ack, data) = match self {
            Self::Syn { .. } => return SYN_BYTES,
            Self::WindowProbe => return Tcp::HEADERS,
            Self::Plain { ack, data, .. } => (ack, data),
        };
        let blocks = ack.blocks.iter().filter(|block| !block.is_empty()).count()
            + usize::from(ack.duplicate.is_some());
        let sack_option = if blocks > 0 { 4 + 8 * blocks } else { 0 };
        Tcp::HEADERS + data.map_or(sack_option, |data| data.len)
    }
}
