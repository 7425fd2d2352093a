//! Which of QUIC's limits holds a cell's flights back. The limits are quinn's, and are found here by
//! trying: what leaves of a flight that is too long, and what does once a limit is lifted.

use std::time::Duration;

use kemlab_link::{Limit, Packet, Side};

use super::calm::{LONGEST_TIMEOUT, MOST_BYTES};
use super::windows::Passage;
use super::{CellResult, MOST_OF_A_TRIP};
use crate::experiment::{Conditions, DATAGRAM};
use crate::quic::{Costs, Kind, Message, Script, Site, Terms};

/// That of the lab's usual request.
const REQUEST_BYTES: usize = 18;
/// More than any handshake has. Only a damaged folder has more.
const MOST_MESSAGES: usize = 32;
/// After 999 ms a client sends its hello again, and so raises the server's allowance.
const LONGEST_RTT_MS: f64 = 900.0;

/// A conversation in which nothing is left to chance.
pub(super) struct Replay {
    /// When each flight began to leave, and when it was through.
    began: Vec<Duration>,
    pub(super) done: Vec<Duration>,
    packets: Vec<Packet>,
}

impl Replay {
    /// What the sender of `flight` had sent from `since` on, before most of a round trip had passed.
    fn sent(&self, flight: usize, since: Duration, conditions: &Conditions) -> usize {
        let times = since..self.began[flight] + conditions.network().rtt.mul_f64(MOST_OF_A_TRIP);
        let is_in = |it: &&Packet| it.from as usize == flight % 2 && times.contains(&it.sent);
        self.packets.iter().filter(is_in).map(|it| it.payload).sum()
    }
}

impl CellResult {
    /// The cell's messages, stretched so that its flights have about these lengths.
    fn script(&self, terms: Terms, flights: &[usize]) -> Option<Script> {
        let messages = self.profile.messages.iter().filter(|it| !it.is_framing());
        let messages = messages.map(|it| Message {
            from: if it.from_client {
                Side::Client
            } else {
                Side::Server
            },
            kind: Kind::named(&it.name),
            bytes: it.bytes,
        });
        let mut script = Script {
            messages: messages.collect(),
            data: [REQUEST_BYTES, self.cell.handshake.response_bytes as usize],
        };
        let changes = Vec::from_iter(flights.iter().zip(&self.profile.flights));
        let stretch = |bytes: &mut usize, (new, old): (&usize, &usize)| {
            *bytes = bytes.saturating_add(*new).saturating_sub(*old).max(1)
        };
        let (&reply, before) = changes.split_last()?;
        stretch(&mut script.data[1], reply);
        // A Retry packet and the hello before it are no messages.
        for (turn, &change) in script
            .turns()
            .zip(before.iter().skip(2 * usize::from(terms.retries)))
        {
            stretch(&mut turn.last_mut()?.bytes, change);
        }
        let lengths = script.messages.iter().map(|it| it.bytes).chain(script.data);
        let is_sound = lengths.fold(0, usize::saturating_add) <= MOST_BYTES
            && script.messages.len() <= MOST_MESSAGES
            && matches!(
                script.messages.first(),
                Some(Message {
                    from: Side::Client,
                    kind: Kind::Hello,
                    ..
                })
            );
        is_sound.then_some(script)
    }

    pub(super) fn replay_quic(
        &self,
        conditions: &Conditions,
        terms: Terms,
        flights: &[usize],
    ) -> Option<Replay> {
        let script = self
            .script(terms, flights)
            .filter(|_| conditions.rate_mbit >= 0.001)?;
        let model = conditions
            .calm()
            .model()
            .timeout(LONGEST_TIMEOUT)
            .capturing();
        let (ends, packets) =
            model.run_hosts(Site::playing(terms, script).ends(&Costs::default(), 0), 0)?;
        let flight =
            |at: usize, side: usize| ends[side % 2].flights.get(at).copied().unwrap_or_default();
        let mut done = Vec::from_iter((0..flights.len()).map(|at| flight(at, at + 1).done));
        *done.last_mut()? = ends[0].read?;
        let began =
            Vec::from_iter((0..flights.len()).map(|at| flight(at, at).began.unwrap_or_default()));
        Some(Replay {
            began,
            done,
            packets,
        })
    }

    /// Its round trip and its window, with nothing else to hold a flight up.
    fn wide_open(&self) -> Conditions {
        let own = self.cell.conditions;
        Conditions {
            rate_mbit: 1e6,
            uplink: None,
            rtt_ms: own.rtt_ms.clamp(1.0, LONGEST_RTT_MS),
            ..own
        }
    }

    /// How much of `flight` leaves at once, if it is longer than any window.
    fn room(&self, flight: usize, terms: Terms) -> Option<usize> {
        let (conditions, mut flights) = (self.wide_open(), self.flights_without_reply());
        flights[flight] = flights[flight].max(terms.window as usize + 4 * DATAGRAM);
        let replay = self.replay_quic(&conditions, terms, &flights)?;
        Some(replay.sent(flight, replay.began[flight], &conditions))
    }

    pub(super) fn quic_passage(&self, flight: usize) -> Option<Passage> {
        let terms = Terms::new(&self.cell.handshake, &self.cell.conditions);
        let window = self.room(flight, terms)?;
        let is_far_below = |more: usize| window + DATAGRAM / 2 < more;
        let limit = match () {
            () if flight % 2 == 1 && is_far_below(self.room(flight, terms.validated())?) => {
                Limit::Amplification
            }
            () if is_far_below(terms.window as usize) => Limit::Pacing,
            () => Limit::InitialWindow,
        };
        Some(Passage {
            bytes: self.profile.flights[flight],
            window,
            limit,
        })
    }

    /// The time until the reply with no limit on any flight.
    pub(super) fn unhindered_quic(&self, flights: &[usize]) -> Option<Duration> {
        let mut terms = Terms::new(&self.cell.handshake, &self.cell.conditions).validated();
        terms.window = Terms::NO_WINDOW;
        self.replay_quic(&self.cell.conditions, terms, flights)?
            .done
            .pop()
    }

    /// Whether the server's flight leaves at once only because quinn rounds its allowance up to a
    /// whole datagram. RFC 9000 allows three times what has come (section 8.1).
    pub(super) fn overshoots(&self) -> Option<bool> {
        let terms = Terms::new(&self.cell.handshake, &self.cell.conditions);
        let flight = self.profile.flights.len().checked_sub(3)?;
        if !self.cell.handshake.is_quic() || terms.retries || terms.has_token {
            return Some(false);
        }
        // At its own rate, since a server that gets the hello's datagrams apart acknowledges the first.
        let conditions = Conditions {
            rtt_ms: self.wide_open().rtt_ms,
            ..self.cell.conditions
        };
        let replay = self.replay_quic(&conditions, terms, &self.flights_without_reply())?;
        let is_in = |it: &&Packet| it.from == Side::Client && it.sent < replay.began[flight];
        let received: usize = replay
            .packets
            .iter()
            .filter(is_in)
            .map(|it| it.payload)
            .sum();
        let is_over = replay.sent(flight, Duration::ZERO, &conditions) > 3 * received;
        Some(is_over && self.quic_passage(flight)?.over() == 0)
    }
}
