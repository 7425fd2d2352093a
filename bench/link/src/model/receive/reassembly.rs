//! Putting the stream back in order, and describing its gaps with SACK blocks (RFC 2018).

use std::collections::BTreeMap;
use std::ops::Range;

use crate::model::segment::{BLOCKS, Blocks, Data};

/// Where an arriving segment falls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// Among those that are already in order.
    Old,
    Next,
    /// Beyond a gap, for the first time.
    Ahead,
    /// Beyond a gap, again.
    Held,
}

#[derive(Debug, Default)]
pub(super) struct Reassembly {
    /// The first missing segment, and the bytes before it.
    pub(super) next: usize,
    pub(super) bytes: usize,
    /// All the bytes that have arrived, in order or not.
    pub(super) total: usize,
    /// Each run beyond a gap by its first segment, with the segment and the byte after its last.
    runs: BTreeMap<usize, (usize, usize)>,
    /// The runs that changed last, the latest first.
    latest: Vec<Range<usize>>,
}

impl Reassembly {
    pub(super) fn has_gap(&self) -> bool {
        !self.runs.is_empty()
    }

    /// The bytes from the first gap to the last byte that has arrived.
    pub(super) fn span_ahead(&self) -> usize {
        self.runs
            .last_key_value()
            .map_or(0, |(_, &(_, end))| end - self.bytes)
    }

    pub(super) fn insert(&mut self, data: Data) -> Place {
        let number = data.number;
        if number < self.next {
            return Place::Old;
        }
        let before = self.runs.range(..=number).next_back();
        let before = before.map(|(&start, &(end, _))| start..end);
        if let Some(run) = before.clone().filter(|run| run.contains(&number)) {
            self.report(run);
            return Place::Held;
        }
        self.total += data.len;
        let end = self.runs.remove(&(number + 1));
        let end = end.unwrap_or((number + 1, data.offset + data.len));
        if number == self.next {
            (self.next, self.bytes) = end;
            self.latest.retain(|run| run.start > end.0);
            return Place::Next;
        }
        let start = before
            .filter(|run| run.end == number)
            .map_or(number, |run| run.start);
        self.runs.insert(start, end);
        self.report(start..end.0);
        Place::Ahead
    }

    fn report(&mut self, run: Range<usize>) {
        self.latest.retain(|other| !run.contains(&other.start));
        self.latest.insert(0, run);
        self.latest.truncate(BLOCKS + 1);
    }

    /// The blocks for a packet in which `taken` have another use.
    pub(super) fn blocks(&self, taken: usize) -> Blocks {
        let mut latest = self.latest.iter().take(BLOCKS - taken).cloned();
        std::array::from_fn(|_| latest.next().unwrap_or_default())
    }
}
