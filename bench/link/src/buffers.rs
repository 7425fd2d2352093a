//! The sizes of TCP's buffers and first windows. The link sets them and the model assumes them.
//!
//! They are the defaults of Linux 6.16 and later, whatever the host has.

use crate::{Side, Tcp};

/// The second and third numbers of `tcp_rmem`.
pub(crate) const FIRST_RECEIVE_BUFFER: usize = 128 << 10;
pub(crate) const MOST_RECEIVE_BUFFER: usize = 32 << 20;
/// The third number of `tcp_wmem`.
pub(crate) const MOST_SEND_BUFFER: usize = 4 << 20;
/// Windows are announced in these units, by the scale that such a buffer needs (RFC 7323).
pub(crate) const WINDOW_UNIT: usize = 1 << 10;
/// A SYN-ACK's window is not scaled, and is all that the client knows when it first sends.
pub(crate) const MOST_UNSCALED_WINDOW: usize = 65_535;

/// What one end is ready to receive at the start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Offer {
    /// The first window, in segments and in bytes.
    pub(crate) segments: usize,
    pub(crate) window: usize,
    /// The buffer's memory, of which Linux at first takes half to be data.
    pub(crate) buffer: usize,
    /// The data in a full segment.
    pub(crate) segment: usize,
}

impl Offer {
    pub(crate) fn of(tcp: &Tcp, side: Side) -> Self {
        const TIMESTAMP_OPTION: usize = 12;
        let segment = tcp.segment_bytes();
        // A client chooses before it knows that timestamps will take room in each segment.
        let (unit, asked) = match side {
            Side::Client => (segment + TIMESTAMP_OPTION, tcp.receive_window),
            Side::Server => (segment, None),
        };
        let usual = FIRST_RECEIVE_BUFFER / 2 / unit;
        // With room for fewer than two, the peer would cut its segments smaller.
        let segments = asked
            .map_or(usual.max(tcp.initial_window as usize), |bytes| {
                (bytes as usize).div_ceil(segment)
            })
            .clamp(2, MOST_RECEIVE_BUFFER / 2 / unit - 1);
        Self {
            segments,
            window: segments * unit,
            buffer: if segments > usual {
                2 * (segments + 1) * unit
            } else {
                FIRST_RECEIVE_BUFFER
            },
            segment,
        }
    }
}
