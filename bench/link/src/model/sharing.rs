//! Back-to-back clients that share the rate.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use super::Model;
use crate::{Bottleneck, derive_seed};

/// One conversation in virtual time.
pub(super) trait Conversation {
    fn next_event(&self) -> Duration;
    /// Handles that event, and says whether there are more.
    fn advance(&mut self) -> bool;
}

impl Model {
    /// See [`Model::run_shared`]. The clients' starts are spread over `round_trips`. `start` gets a
    /// conversation's seed and its time.
    pub(super) fn in_turns<C: Conversation, T>(
        &self,
        seed: u64,
        (clients, count): (usize, usize),
        round_trips: u32,
        start: impl Fn(u64, Bottleneck, Duration) -> C,
        conclude: impl Fn(C) -> Option<T>,
    ) -> Vec<Option<T>> {
        let bottleneck = Bottleneck::default();
        let start = |number: usize, at| {
            (
                number,
                start(derive_seed(seed, number as u64), bottleneck.clone(), at),
            )
        };
        let round_trips = if self.together { 0 } else { round_trips };
        let stagger = self.network.rtt * round_trips / clients.max(1) as u32;
        let mut running: Vec<_> = (0..clients)
            .map(|client| start(client, stagger * client as u32))
            .collect();
        let mut agenda: BinaryHeap<_> = running
            .iter()
            .enumerate()
            .map(|(client, (_, c))| Reverse((c.next_event(), client)))
            .collect();

        let mut outcomes = Vec::from_iter((0..count).map(|_| None));
        let (mut started, mut ended) = (clients, 0);
        while let Some(Reverse((now, client))) = agenda.pop().filter(|_| ended < count) {
            if !running[client].1.advance() {
                let (number, conversation) =
                    std::mem::replace(&mut running[client], start(started, now));
                started += 1;
                if let Some(slot) = number
                    .checked_sub(clients)
                    .and_then(|at| outcomes.get_mut(at))
                {
                    *slot = conclude(conversation);
                    ended += 1;
                }
            }
            agenda.push(Reverse((running[client].1.next_event(), client)));
        }
        outcomes
    }
}
