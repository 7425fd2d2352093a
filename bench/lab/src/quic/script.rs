//! A handshake over QUIC as its lengths and its CPU times.

use std::time::Duration;

use kemlab_link::Side;

use super::{Kind, Message};

/// What a handshake gives its two ends to compute.
#[derive(Debug, Clone, Default)]
pub(crate) struct Costs {
    /// The client's, before its hello.
    pub(crate) opening: Duration,
    /// Each message's, for its receiver, with the answer that it then sends.
    pub(crate) messages: Vec<Duration>,
    /// Each side's for a datagram after its handshake.
    pub(crate) afterwards: [Duration; 2],
}

impl Costs {
    /// On devices that take so many times as long: the client's, and the server's.
    pub(crate) fn slowed(&self, messages: &[Message], factors: [f64; 2]) -> Self {
        let slowed = |(cost, message): (&Duration, &Message)| {
            cost.mul_f64(factors[message.from.peer() as usize])
        };
        Self {
            opening: self.opening.mul_f64(factors[0]),
            messages: self.messages.iter().zip(messages).map(slowed).collect(),
            afterwards: [0, 1].map(|side| self.afterwards[side].mul_f64(factors[side])),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Script {
    pub(crate) messages: Vec<Message>,
    /// The lengths of the request and of the response.
    pub(crate) data: [usize; 2],
}

impl Script {
    /// The level of message `at`: 0 for Initial packets, 1 for Handshake packets, and 2 for 1-RTT
    /// packets, which is that of everything after the client's Finished.
    pub(super) fn level(&self, at: usize) -> usize {
        let is_last = |it: &Message| (it.from, it.kind) == (Side::Client, Kind::Finished);
        match self.messages.get(at) {
            Some(message) if message.kind == Kind::Hello => 0,
            Some(_) if !self.messages[..at].iter().any(is_last) => 1,
            _ => 2,
        }
    }

    /// Whether message `at` goes in a 1-RTT packet.
    pub(crate) fn is_late(&self, at: usize) -> bool {
        self.level(at) == 2
    }

    /// The messages of each flight.
    pub(crate) fn turns(&mut self) -> impl Iterator<Item = &mut [Message]> {
        self.messages.chunk_by_mut(|a, b| a.from == b.from)
    }
}
