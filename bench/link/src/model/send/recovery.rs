//! The response to a loss, and taking that response back when there was none.
//!
//! On a slow link a queue delays acknowledgements past the timeout though nothing is lost. Linux
//! finds that out by the echoed timestamp (RFC 3522), by reports of duplicates (RFC 3708), or by
//! the arrival of segments that it did not resend (F-RTO, RFC 5682), and restores its window.

use std::time::Duration;

use super::scoreboard::{News, Scoreboard};
use super::window::Window;
use crate::model::segment::Ack;

#[derive(Debug, Clone, Copy)]
enum Phase {
    Open,
    /// Fast recovery, with the counts of proportional rate reduction (RFC 6937).
    Fast {
        delivered: usize,
        sent: usize,
    },
    /// After a timeout, which F-RTO may still be testing.
    Timeout {
        in_doubt: bool,
    },
}

/// What it takes to undo a response.
#[derive(Debug, Clone, Copy)]
struct Undo {
    threshold: usize,
    /// When the first copy was sent.
    first_copy: Option<Duration>,
    /// The copies that have not been reported as duplicates.
    unreported: Option<usize>,
}

#[derive(Debug)]
pub(super) struct Recovery {
    phase: Phase,
    /// The phase ends when all before this segment are acknowledged.
    until: usize,
    window_before: usize,
    undo: Option<Undo>,
    /// Whether there has been a timeout since the last progress.
    timed_out: bool,
}

impl Recovery {
    pub(super) fn new() -> Self {
        Self {
            phase: Phase::Open,
            until: 0,
            window_before: 0,
            undo: None,
            timed_out: false,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.phase, Phase::Open)
    }

    pub(super) fn is_fast(&self) -> bool {
        matches!(self.phase, Phase::Fast { .. })
    }

    /// `copies` are second copies that are already on their way.
    fn respond(&mut self, window: &mut Window, copies: usize) {
        self.window_before = window.size;
        self.undo = Some(Undo {
            threshold: window.remembered(),
            first_copy: None,
            unreported: (copies > 0).then_some(copies),
        });
        window.on_loss();
    }

    pub(super) fn begin_fast(&mut self, board: &Scoreboard, window: &mut Window, copies: usize) {
        self.respond(window, copies);
        self.until = board.outstanding().end;
        self.phase = Phase::Fast {
            delivered: 0,
            sent: 0,
        };
    }

    pub(super) fn on_timeout(
        &mut self,
        board: &mut Scoreboard,
        window: &mut Window,
        copies: usize,
        now: Duration,
    ) {
        board.time_out(now);
        // One episode lowers the threshold once.
        if self.is_open() || !(self.is_fast() || self.timed_out) {
            self.respond(window, copies + board.resent());
        }
        self.until = board.outstanding().end;
        window.collapse(board.in_flight() + 1, self.until, now);
        self.phase = Phase::Timeout {
            in_doubt: self.is_open() || self.timed_out,
        };
        self.timed_out = true;
    }

    pub(super) fn note_sent(&mut self, copy: bool, now: Duration) {
        if let Phase::Fast { sent, .. } = &mut self.phase {
            *sent += 1;
        }
        if let Some(undo) = self.undo.as_mut().filter(|_| copy) {
            undo.first_copy.get_or_insert(now);
            *undo.unreported.get_or_insert(0) += 1;
        }
    }

    fn take_back(&mut self, window: &mut Window) {
        if let Some(undo) = self.undo.take() {
            window.size = window.size.max(self.window_before);
            window.threshold = window.threshold.max(undo.threshold);
        }
        self.phase = Phase::Open;
    }

    /// Moves between the phases. Returns whether F-RTO wants new data sent before any copy, which
    /// it may only if `has_new_data`.
    pub(super) fn on_ack(
        &mut self,
        ack: &Ack,
        news: &News,
        board: &mut Scoreboard,
        window: &mut Window,
        has_new_data: bool,
    ) -> bool {
        let (advanced, outstanding) = (news.acked > 0, board.outstanding());
        self.timed_out &= !advanced;
        if let Some(undo) = self.undo.as_mut().filter(|_| ack.duplicate.is_some()) {
            undo.unreported = undo.unreported.map(|count| count.saturating_sub(1));
        }
        let all_duplicates = self.undo.is_some_and(|undo| undo.unreported == Some(0));
        let only_late = self
            .undo
            .is_some_and(|undo| undo.first_copy.is_none_or(|sent| ack.echo < sent));
        let recovered = outstanding.start >= self.until;

        match &mut self.phase {
            Phase::Open | Phase::Fast { .. } if all_duplicates => self.take_back(window),
            Phase::Open => {}
            Phase::Fast { .. } if advanced && only_late && (recovered || board.resent() == 0) => {
                board.acquit();
                self.take_back(window);
            }
            Phase::Fast { .. } if recovered => {
                (window.size, self.phase) = (window.threshold, Phase::Open);
            }
            Phase::Fast { .. } => {}
            Phase::Timeout { in_doubt } => {
                let original = news.first_original.is_some_and(|it| it < self.until);
                if (advanced && (only_late || all_duplicates)) || (*in_doubt && original) {
                    board.acquit();
                    self.take_back(window);
                } else if recovered {
                    self.phase = Phase::Open;
                } else if *in_doubt && outstanding.end > self.until {
                    *in_doubt = advanced && !news.sacked;
                } else if *in_doubt && advanced {
                    *in_doubt = has_new_data;
                    return has_new_data;
                }
            }
        }
        false
    }

    /// Sets the window in fast recovery. `safe` is whether the acknowledgement made progress and
    /// showed no new loss.
    pub(super) fn reduce_rate(
        &mut self,
        newly: usize,
        safe: bool,
        in_flight: usize,
        window: &mut Window,
    ) {
        let Phase::Fast { delivered, sent } = &mut self.phase else {
            return;
        };
        if newly == 0 {
            return;
        }
        *delivered += newly;
        let allowed = match window.threshold.checked_sub(in_flight) {
            None => (window.threshold * *delivered)
                .div_ceil(self.window_before)
                .saturating_sub(*sent),
            Some(room) => room.min(delivered.saturating_sub(*sent).max(newly) + usize::from(safe)),
        };
        window.size = (in_flight + allowed.max(usize::from(*sent == 0))).max(1);
    }
}
