//! Which window or other limit holds a cell's flights back, and what that costs.

use kemlab_link::{Limit, Side, Tcp};

use super::calm::MOST_FLIGHTS;
use super::{CellResult, MOST_OF_A_TRIP, Results};
use crate::experiment::DATAGRAM;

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
    fn tcp_passages(&self) -> impl DoubleEndedIterator<Item = Passage> {
        let tcp = self.cell.conditions.network().tcp;
        let flights = self.profile.flights.iter().enumerate();
        flights.map(move |(flight, &bytes)| Passage::of(&tcp, flight, bytes))
    }

    /// The flight of the handshake that is furthest over its window, or else the largest.
    pub(crate) fn tightest(&self) -> Passage {
        let rank = |passage: &Passage| (passage.over(), passage.bytes);
        let tightest = match self.cell.handshake.is_quic() {
            true => {
                let (flights, largest) = (&self.profile.flights, self.profile.largest_flight());
                // No limit holds a single datagram back.
                let may_be_it = |&at: &usize| flights[at] == largest || flights[at] > DATAGRAM;
                let handshake = (0..flights.len().saturating_sub(1))
                    .take(MOST_FLIGHTS)
                    .filter(may_be_it);
                handshake
                    .filter_map(|at| self.quic_passage(at))
                    .max_by_key(rank)
            }
            false => self.tcp_passages().rev().skip(1).max_by_key(rank),
        };
        tightest.unwrap_or_else(|| Passage::of(&self.cell.conditions.network().tcp, 1, 0))
    }

    /// The bytes by which a flight of the handshake is over the window that binds it.
    pub(crate) fn over_window(&self) -> usize {
        self.tightest().over()
    }

    /// The milliseconds that the widest windows would save the handshake on its own network. On a
    /// slow one that may be none, since acknowledgements come back before the window is sent.
    pub(crate) fn wait_for_windows(&self) -> Option<f64> {
        let (flights, mut wide) = (self.flights_without_reply(), self.cell.conditions);
        (wide.initial_window, wide.receive_window) = (1000, None);
        let unhindered = match self.cell.handshake.is_quic() {
            true => self.unhindered_quic(&flights)?,
            false => self.replay(&wide, &flights)?.pop()?,
        };
        let time = self.replay(&self.cell.conditions, &flights)?.pop()?;
        Some((time.as_secs_f64() - unhindered.as_secs_f64()) * 1e3)
    }

    /// The flight and the limit that cost the handshake a round trip or more, if any do.
    pub(crate) fn held_back(&self) -> Option<Passage> {
        let tightest = Some(self.tightest()).filter(|it| it.over() > 0)?;
        let trip = MOST_OF_A_TRIP * self.cell.conditions.rtt_ms;
        (self.wait_for_windows()? > trip).then_some(tightest)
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
                .filter(|it| !it.cell.handshake.is_quic())
                .filter_map(|it| it.tcp_passages().find(is_held));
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
        limits
            .into_iter()
            .filter_map(warning)
            .chain(self.overshoot_warning())
            .collect()
    }

    fn overshoot_warning(&self) -> Option<String> {
        let count = (self.cells.iter().filter(|it| it.overshoots() == Some(true))).count();
        (count > 0).then(|| format!(
            "{} the server's flight fits only because quinn rounds its anti-amplification limit up to a whole datagram; expect a round trip more from a stricter server, or add --pad-hello",
            self.in_cells(count)
        ))
    }
}
