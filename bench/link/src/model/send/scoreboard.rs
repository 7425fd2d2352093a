//! What is known of each segment in flight, and RACK's test for its loss (RFC 8985, section 6).

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::time::Duration;

use crate::model::segment::{Ack, Blocks, Data};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    InFlight,
    Lost,
    /// Lost, and in flight again.
    Resent,
    Sacked,
}

#[derive(Debug)]
struct Entry {
    data: Data,
    sent: Duration,
    status: Status,
    /// If so, an acknowledgement may be for either copy.
    sent_twice: bool,
    /// What it takes of the send buffer.
    memory: usize,
}

/// What an acknowledgement said that was not known.
#[derive(Debug, Default)]
pub(super) struct News {
    /// Segments acknowledged in order, and their memory.
    pub(super) acked: usize,
    pub(super) freed: usize,
    /// Segments first heard of, in order or not; and whether any was out of order.
    pub(super) delivered: usize,
    pub(super) sacked: bool,
    /// The lowest of those that was sent only once.
    pub(super) first_original: Option<usize>,
    /// When the first and the last were sent of those that time a round trip (RFC 6298, section 3).
    pub(super) timed: Option<(Duration, Duration)>,
}

#[derive(Debug, Default)]
pub(super) struct Scoreboard {
    /// The number of the first entry.
    first: usize,
    entries: VecDeque<Entry>,
    lost: BTreeSet<usize>,
    resent: usize,
    sacked: usize,
    /// Transmissions in the order of their sending. Those that no longer matter are passed over.
    by_time: VecDeque<(Duration, usize)>,
    /// The blocks of the last acknowledgement, which need no second look.
    known: Blocks,
    /// The latest transmission known to have arrived, and the latest round trip.
    newest: (Duration, usize),
    rtt: Duration,
}

impl Scoreboard {
    pub(super) fn outstanding(&self) -> Range<usize> {
        self.first..self.first + self.entries.len()
    }

    pub(super) fn in_flight(&self) -> usize {
        self.entries.len() - self.sacked - self.lost.len()
    }

    pub(super) fn sacked(&self) -> usize {
        self.sacked
    }

    pub(super) fn resent(&self) -> usize {
        self.resent
    }

    /// How many are taken for lost and have not yet been sent again.
    pub(super) fn lost(&self) -> usize {
        self.lost.len()
    }

    pub(super) fn first_lost(&self) -> Option<usize> {
        self.lost.first().copied()
    }

    /// Whether a second copy of anything may be on its way.
    pub(super) fn has_copies(&self) -> bool {
        self.resent > 0 || self.entries.front().is_some_and(|entry| entry.sent_twice)
    }

    /// When the first outstanding segment was last sent.
    pub(super) fn oldest(&self) -> Option<Duration> {
        self.entries.front().map(|entry| entry.sent)
    }

    pub(super) fn add(&mut self, data: Data, memory: usize, now: Duration) {
        self.by_time.push_back((now, data.number));
        self.entries.push_back(Entry {
            data,
            sent: now,
            status: Status::InFlight,
            sent_twice: false,
            memory,
        });
    }

    pub(super) fn resend(&mut self, number: usize, now: Duration) -> Data {
        if self.lost.contains(&number) {
            self.mark(number, Status::Resent);
        }
        self.by_time.push_back((now, number));
        let entry = &mut self.entries[number - self.first];
        (entry.sent, entry.sent_twice) = (now, true);
        entry.data
    }

    fn mark(&mut self, number: usize, status: Status) {
        match std::mem::replace(&mut self.entries[number - self.first].status, status) {
            Status::InFlight => {}
            Status::Lost => drop(self.lost.remove(&number)),
            Status::Resent => self.resent -= 1,
            Status::Sacked => self.sacked -= 1,
        }
        match status {
            Status::InFlight => {}
            Status::Lost => drop(self.lost.insert(number)),
            Status::Resent => self.resent += 1,
            Status::Sacked => self.sacked += 1,
        }
    }

    pub(super) fn acknowledge(&mut self, ack: &Ack, min_rtt: Duration, now: Duration) -> News {
        let mut news = News::default();
        let known = std::mem::replace(&mut self.known, ack.blocks.clone());
        let in_order = self.first..ack.next;
        let ambiguous = in_order
            .clone()
            .any(|number| self.entries[number - self.first].sent_twice);
        for number in in_order {
            // The timestamp tells which copy this is for, but only in order.
            self.deliver(number, ack.echo, min_rtt, now, &mut news);
            self.mark(number, Status::InFlight);
            news.acked += 1;
        }
        news.freed = self.entries.drain(..news.acked).map(|it| it.memory).sum();
        self.first += news.acked;
        news.timed.take_if(|_| ambiguous);

        let delivered_in_order = news.delivered;
        for block in &ack.blocks {
            let mut number = block.start;
            while number < block.end {
                if let Some(old) = known.iter().find(|old| old.contains(&number)) {
                    number = old.end;
                } else {
                    self.deliver(number, now, min_rtt, now, &mut news);
                    self.mark(number, Status::Sacked);
                    number += 1;
                }
            }
        }
        news.sacked = news.delivered > delivered_in_order;
        while self.by_time.front().is_some_and(|&it| !self.is_open(it)) {
            self.by_time.pop_front();
        }
        news
    }

    fn deliver(
        &mut self,
        number: usize,
        echo: Duration,
        min_rtt: Duration,
        now: Duration,
        news: &mut News,
    ) {
        let entry = &self.entries[number - self.first];
        if entry.status == Status::Sacked {
            return;
        }
        news.delivered += 1;
        if !entry.sent_twice {
            news.first_original = Some(news.first_original.map_or(number, |it| it.min(number)));
            news.timed = Some((news.timed.map_or(entry.sent, |it| it.0), entry.sent));
        } else if echo < entry.sent || now - entry.sent < min_rtt {
            return;
        }
        self.rtt = now - entry.sent;
        self.newest = self.newest.max((entry.sent, number));
    }

    /// Whether this is a segment's last transmission, and its fate is unknown.
    fn is_open(&self, (sent, number): (Duration, usize)) -> bool {
        let entry = number.checked_sub(self.first).map(|at| &self.entries[at]);
        entry.is_some_and(|entry| entry.sent == sent && entry.status != Status::Sacked)
    }

    /// Takes a segment for lost once a later one has arrived, and a round trip and `grace` have
    /// passed. Returns how long it is until the last suspect's time is up.
    pub(super) fn detect_losses(&mut self, grace: Duration, now: Duration) -> Option<Duration> {
        while let Some(&oldest) = self.by_time.front().filter(|&&it| it < self.newest) {
            if self.is_open(oldest) {
                if oldest.0 + self.rtt + grace > now {
                    break;
                }
                self.mark(oldest.1, Status::Lost);
            }
            self.by_time.pop_front();
        }
        let suspects = self.by_time.iter().take_while(|&&it| it < self.newest);
        let (last, _) = suspects.filter(|&&it| self.is_open(it)).last()?;
        Some(*last + self.rtt + grace - now)
    }

    /// After a timeout the first segment is lost, and so is any sent over a round trip ago.
    pub(super) fn time_out(&mut self, now: Duration) {
        for number in self.outstanding() {
            let entry = &self.entries[number - self.first];
            let overdue = entry.status != Status::Sacked && entry.sent + self.rtt <= now;
            if number == self.first || overdue {
                self.mark(number, Status::Lost);
            }
        }
    }

    /// Takes back the verdicts of a timeout that proved spurious.
    pub(super) fn acquit(&mut self) {
        while let Some(number) = self.first_lost() {
            self.mark(number, Status::InFlight);
        }
    }
}
