//! How far a server's flight can grow before it costs a round trip.

use crate::experiment::Conditions;
use crate::results::CellResult;

/// On a path so long and so fast, a handshake's time is a whole number of round trips.
const RTT_MS: f64 = 200.0;
const RATE_MBIT: f64 = 1e5;
/// More than any window of 1000 segments lets through in one round trip.
const MOST_BYTES: usize = 1 << 25;

/// The place and the length of the server's longest flight before its reply.
pub(super) fn server_flight(result: &CellResult) -> (usize, usize) {
    let flights = result.profile.flights.iter().copied().enumerate();
    let of_handshake = flights.rev().skip(1).filter(|(at, _)| at % 2 == 1);
    of_handshake
        .max_by_key(|&(_, bytes)| bytes)
        .unwrap_or((1, 0))
}

/// The most bytes that leave that flight's round trips as they are, under the cell's windows and MTU.
pub(super) fn byte_budget(result: &CellResult) -> usize {
    let own = result.cell.conditions;
    // What quinn's pacing lets through depends on the round trip.
    let rtt_ms = if result.cell.handshake.is_quic() {
        own.rtt_ms.max(10.0)
    } else {
        RTT_MS
    };
    let ideal = Conditions {
        rtt_ms,
        rate_mbit: RATE_MBIT,
        initial_window: own.initial_window,
        receive_window: own.receive_window,
        mtu: own.mtu,
        congestion: own.congestion,
        ..Conditions::default()
    };
    let (at, _) = server_flight(result);
    let round_trips = |more: usize| {
        let mut flights = result.flights_without_reply();
        *flights.get_mut(at)? += more;
        let done = result.replay(&ideal, &flights)?[at];
        Some((done.as_secs_f64() * 1e3 / rtt_ms).round())
    };
    let today = round_trips(0);
    let (mut fits, mut over) = (0, 1024);
    while over < MOST_BYTES && round_trips(over) == today {
        (fits, over) = (over, 2 * over);
    }
    while over - fits > 1 {
        let middle = fits.midpoint(over);
        match round_trips(middle) == today {
            true => fits = middle,
            false => over = middle,
        }
    }
    fits
}
