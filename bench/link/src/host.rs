//! A program that speaks UDP, for the link and the model to run alike.

use std::time::Duration;

/// The IPv4 and UDP headers of a datagram.
pub const DATAGRAM_HEADERS: usize = 20 + 8;

/// A host reads at most this many datagrams in a row before it may send.
pub(crate) const MOST_READS: usize = 32;

/// One end of a conversation in datagrams. It does no I/O and reads no clock: times count from when
/// the client starts.
///
/// Where a call returns a time, that is how long its work is said to take. The host is not asked to
/// send before then.
pub trait Host {
    /// Begins.
    fn start(&mut self) -> Duration;
    /// Takes a datagram.
    fn receive(&mut self, now: Duration, datagram: &[u8]) -> Duration;
    /// Acts on its timers, and puts the next datagram to send, if it has one, into the empty `datagram`.
    fn transmit(&mut self, now: Duration, datagram: &mut Vec<u8>);
    /// When [`Host::transmit`] is next due, if nothing comes before.
    fn timer(&mut self) -> Option<Duration>;
    /// Whether it has no more to do. The conversation is over when the client has none.
    fn is_done(&self) -> bool;
}
