//! The receiving half of a connection: reassembly, and when to acknowledge.

use std::collections::BTreeMap;
use std::time::Duration;

/// Linux's `TCP_DELACK_MIN`.
pub(super) const ACK_DELAY: Duration = Duration::from_millis(40);
/// Linux's `TCP_MAX_QUICKACKS`.
const QUICK_ACKS: u32 = 16;

/// One copy of a segment.
#[derive(Debug, Clone, Copy)]
pub(super) struct Transmission {
    pub(super) index: usize,
    pub(super) offset: usize,
    pub(super) len: usize,
    pub(super) sent: Duration,
}

#[derive(Debug, Default)]
pub(super) struct Receiver {
    /// The segments in the order of their first arrival. An acknowledgement is a length of this
    /// log, which is as much as SACK blocks and timestamps tell the sender.
    pub(super) log: Vec<Transmission>,
    /// The bytes received in order.
    pub(super) bytes: usize,
    pub(super) ack_due: Option<Duration>,
    out_of_order: BTreeMap<usize, usize>,
    unacknowledged: usize,
    quick_acks: u32,
    /// Set once this end has answered data with data: then it delays its acknowledgements.
    interactive: bool,
}

impl Receiver {
    /// Takes a segment, and says whether to acknowledge it at once.
    pub(super) fn receive(&mut self, segment: Transmission, full_size: usize) -> bool {
        let duplicate =
            segment.offset < self.bytes || self.out_of_order.contains_key(&segment.offset);
        let irregular = segment.offset != self.bytes || !self.out_of_order.is_empty();
        if self.log.is_empty() || duplicate {
            (self.quick_acks, self.interactive) = (QUICK_ACKS, false);
        }
        if !duplicate {
            self.log.push(segment);
            self.unacknowledged += segment.len;
            self.out_of_order.insert(segment.offset, segment.len);
            while let Some(len) = self.out_of_order.remove(&self.bytes) {
                self.bytes += len;
            }
        }
        irregular || self.unacknowledged > full_size || (self.quick_acks > 0 && !self.interactive)
    }

    /// The acknowledgement for a packet that is about to leave.
    pub(super) fn acknowledge(&mut self, with_data: bool) -> usize {
        self.quick_acks = self
            .quick_acks
            .saturating_sub(u32::from(self.unacknowledged > 0));
        self.interactive |= with_data && !self.log.is_empty();
        (self.unacknowledged, self.ack_due) = (0, None);
        self.log.len()
    }
}
