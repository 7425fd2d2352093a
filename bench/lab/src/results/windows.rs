//! Which of TCP's windows holds a cell's flights back, and what that costs.

use kemlab_link::{Limit, Side, Tcp};

use super::{CellResult, Results};
use crate::experiment::Conditions;

/// A flight, and the window that it meets.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Passage {
    pub(crate) bytes: usize,
    pub(crate) window: usize,
    pub(crate) limit: Limit,
}

impl Passage {
    fn of(tcp: &Tcp, flight: usize, bytes: usize) -> Self {
        let mut tcp = *tcp;
        if flight > 0 && flight.is_multiple_of(2) {
            // By now the server has announced its whole window, which is like a client's default.
            tcp.receive_window = None;
        }
        let from = if flight == 0 {
            Side::Client
        } else {
            Side::Server
        };
        let (window, limit) = tcp.first_window(from);
        Self {
            bytes,
            window,
            limit,
        }
    }

    pub(crate) fn over(&self) -> usize {
        self.bytes.saturating_sub(self.window)
    }
}

impl CellResult {
    fn passages(&self) -> impl DoubleEndedIterator<Item = Passage> {
        let tcp = self.cell.conditions.network().tcp;
        let flights = self.profile.flights.iter().enumerate();
        flights.map(move |(flight, &bytes)| Passage::of(&tcp, flight, bytes))
    }

    /// The flight of the handshake that is furthest over its window, or else the largest.
    pub(crate) fn tightest(&self) -> Passage {
        let handshake = self.passages().rev().skip(1);
        let tightest = handshake.max_by_key(|passage| (passage.over(), passage.bytes));
        tightest.unwrap_or_else(|| Passage::of(&self.cell.conditions.network().tcp, 1, 0))
    }

    /// The bytes by which a flight of the handshake is over the window that binds it.
    pub(crate) fn over_window(&self) -> usize {
        self.tightest().over()
    }

    /// The milliseconds that the widest windows would save the handshake on its own network. On a
    /// slow one that may be none, since acknowledgements come back before the window is sent.
    pub(crate) fn wait_for_windows(&self) -> Option<f64> {
        let mut flights = self.profile.flights.clone();
        *flights.last_mut()? = 1;
        let time = |conditions: Conditions| {
            let outcome = conditions.replay(&flights, |model| model)?;
            Some(outcome.flight_done(flights.len() - 1).as_secs_f64() * 1e3)
        };
        let mut wide = self.cell.conditions;
        (wide.initial_window, wide.receive_window) = (1000, None);
        Some(time(self.cell.conditions)? - time(wide)?)
    }
}

impl Results {
    /// Words for an initial window that the kernel cannot give, where a flight would use it.
    pub(super) fn window_warnings(&self) -> Vec<String> {
        let warning = |(limit, cause): (Limit, &str)| {
            let is_held = |passage: &Passage| passage.limit == limit && passage.over() > 0;
            let mut held = self
                .cells
                .iter()
                .filter_map(|it| it.passages().find(is_held));
            let window = held.next()?.window;
            Some(format!(
                "{} the kernel cannot use the whole initial window, because {cause} {window} B; read the results as those of a window of that size, or lower --initial-window",
                self.in_cells(1 + held.count())
            ))
        };
        let limits = [
            (
                Limit::SynAck,
                "the server's SYN-ACK lets the client send only",
            ),
            (Limit::SendBuffer, "its send buffer holds only"),
        ];
        limits.into_iter().filter_map(warning).collect()
    }
}
