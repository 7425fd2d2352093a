//! Whether a larger handshake wins because it has opened the window for the reply.
//!
//! Each segment that the client acknowledges in slow start adds one to the server's congestion
//! window, so the reply that follows a long certificate chain starts faster.

use std::cell::OnceCell;

use serde::Serialize;

use super::comparison::Alike;
use super::{CellResult, Results, Timer};
use crate::stats::round;
use crate::table::figure;

/// A gain of less than this share of a round trip needs no explaining.
const LEAST_GAIN: f64 = 0.1;
/// A gain may be this many times the reply's saving, and still be put down to it.
const MOST_GAIN: f64 = 1.25;

/// That a cell beats one with a smaller handshake, because its own has opened the window.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OpenedWindow {
    /// The place of the beaten cell among the cells, from 0.
    pub beats_cell: usize,
    /// How much sooner the reply gets through on the model, in milliseconds.
    pub saves_ms: f64,
    /// All that in a sentence.
    pub reason: String,
}

/// A conversation on the model, with no loss, jitter, other clients or CPU time.
#[derive(Debug, Clone, Copy)]
struct Ideal {
    total_ms: f64,
    reply_ms: f64,
}

impl Ideal {
    /// Of the handshake of `result` with a last flight of `reply` bytes.
    fn of(result: &CellResult, reply: usize) -> Option<Self> {
        let mut flights = result.profile.flights.clone();
        *flights.last_mut()? = reply;
        let request = flights.len().checked_sub(2)?;
        let times = result.replay(&result.cell.conditions, &flights)?;
        let done = |flight: usize| times[flight].as_secs_f64() * 1e3;
        Some(Self {
            total_ms: done(request + 1),
            reply_ms: done(request + 1) - done(request),
        })
    }
}

/// Puts that question to pairs of cells that are alike.
pub(crate) struct Openings<'a> {
    results: &'a Results,
    group: &'a Alike,
    /// The one last flight that every member is given, so that only what went before it differs.
    reply: usize,
    /// Each member's median, and its ideal once that is needed.
    members: Vec<(f64, OnceCell<Option<Ideal>>)>,
}

impl<'a> Openings<'a> {
    pub(crate) fn new(results: &'a Results, group: &'a Alike) -> Self {
        let members = || group.members.iter().map(|&at| &results.cells[at]);
        let replies = members().filter_map(|result| result.profile.flights.last().copied());
        let median = |result: &CellResult| result.times(Timer::ClientReceived).median();
        Self {
            results,
            group,
            reply: replies.min().unwrap_or(0),
            members: members().map(|it| (median(it), OnceCell::new())).collect(),
        }
    }

    pub(crate) fn has(&self, cell: usize) -> bool {
        self.group.members.contains(&cell)
    }

    /// The time that the reply saves, if that is why the cell at `winner` beats the one at `loser`.
    pub(crate) fn saving(&self, winner: usize, loser: usize) -> Option<f64> {
        let (ours, theirs) = (&self.results.cells[winner], &self.results.cells[loser]);
        let conditions = &ours.cell.conditions;
        if ours.profile.bytes_to_client <= theirs.profile.bytes_to_client
            || *conditions != theirs.cell.conditions
            || ours.cell.handshake.transport != theirs.cell.handshake.transport
        {
            return None;
        }
        let member = |at| Some(&self.members[self.group.members.binary_search(&at).ok()?]);
        let (won, lost) = (member(winner)?, member(loser)?);
        let (measured, least) = (lost.0 - won.0, LEAST_GAIN * conditions.rtt_ms);
        if !(measured.is_finite() && measured > least) {
            return None;
        }

        let won = (*won.1.get_or_init(|| Ideal::of(ours, self.reply)))?;
        let lost = (*lost.1.get_or_init(|| Ideal::of(theirs, self.reply)))?;
        let (modelled, saving) = (lost.total_ms - won.total_ms, lost.reply_ms - won.reply_ms);
        let accounts = modelled > least
            && measured >= modelled / 2.0
            && measured.max(modelled) <= MOST_GAIN * saving;
        let is_no_luck = || {
            *conditions == conditions.calm()
                || self.results.difference(self.group, winner, loser).distinct
        };
        (accounts && is_no_luck()).then(|| round(saving))
    }

    /// Whom the cell at `winner` beats in this way: its baseline, or else the first that it does.
    pub(super) fn of(&self, winner: usize) -> Option<OpenedWindow> {
        let cells = &self.results.cells;
        let ours = &cells[winner];
        if self.reply <= ours.cell.conditions.network().tcp.segment_bytes() {
            return None;
        }
        let mut rivals = self.group.baseline.iter().chain(&self.group.members);
        let (beats_cell, saves_ms) = rivals.find_map(|&at| Some((at, self.saving(winner, at)?)))?;
        let theirs = &cells[beats_cell];
        let conditions = &ours.cell.conditions;
        let window = if *conditions == conditions.without_windows() {
            String::new()
        } else {
            format!(" with the window {}", conditions.windows())
        };
        Some(OpenedWindow {
            beats_cell,
            saves_ms,
            reason: format!(
                "[{}] beats [{}]{window} because it is larger: the server's {} B more open the congestion window, and the reply then takes {} ms less on the model",
                ours.cell.handshake,
                theirs.cell.handshake,
                ours.profile.bytes_to_client - theirs.profile.bytes_to_client,
                figure(saves_ms),
            ),
        })
    }
}
