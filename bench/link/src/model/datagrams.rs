//! Two [`Host`]s in virtual time, behind the shaper.

use std::collections::VecDeque;
use std::time::Duration;

use super::{Conversation, Model};
use crate::host::MOST_READS;
use crate::shaper::{Data, Shaper};
use crate::{Bottleneck, DATAGRAM_HEADERS, Host, Packet, Side};

/// A timer that is set for now fires this much later, so that time always moves.
const SOONEST: Duration = Duration::from_micros(1);

struct End<H> {
    host: H,
    /// Datagrams on their way here, each with its arrival.
    inbox: VecDeque<(Duration, Vec<u8>)>,
    /// When its present work ends, or its timer fires.
    wakes: Duration,
    /// How many datagrams it has read since it last sent, unless it is idle.
    reads: Option<usize>,
}

struct Exchange<'a, H> {
    model: &'a Model,
    ends: [End<H>; 2],
    shaper: Shaper,
    start: Duration,
    now: Duration,
    capture: Vec<Packet>,
}

impl<'a, H: Host> Exchange<'a, H> {
    fn new(model: &'a Model, hosts: [H; 2], shaper: Shaper, start: Duration) -> Self {
        let end = |mut host: H| End {
            wakes: start + host.start(),
            host,
            inbox: VecDeque::new(),
            reads: Some(0),
        };
        Self {
            model,
            ends: hosts.map(end),
            shaper,
            start,
            now: start,
            capture: Vec::new(),
        }
    }

    fn due(&self, side: Side) -> Duration {
        let end = &self.ends[side as usize];
        match (end.reads, end.inbox.front()) {
            (None, Some(&(arrival, _))) => {
                (end.wakes).min((arrival + self.model.waking).max(self.now))
            }
            _ => end.wakes,
        }
    }

    fn send_all(&mut self, from: Side) {
        let since = self.now - self.start;
        loop {
            let mut datagram = Vec::new();
            self.ends[from as usize].host.transmit(since, &mut datagram);
            let payload @ 1.. = datagram.len() else {
                return;
            };
            let fate = (self.shaper).admit(
                from,
                self.now,
                payload + DATAGRAM_HEADERS,
                Some(Data::DATAGRAM),
            );
            let inbox = &mut self.ends[from.peer() as usize].inbox;
            inbox.extend(fate.arrival().map(|at| (at, datagram)));
            if self.model.capture {
                let arrived = fate.arrival().map(|at| at - self.start);
                self.capture.push(Packet {
                    from,
                    sent: since,
                    arrived,
                    payload,
                    syn: false,
                    bytes: Vec::new(),
                });
            }
        }
    }

    fn outcome(self) -> Option<([H; 2], Vec<Packet>)> {
        let is_done = self.ends[Side::Client as usize].host.is_done();
        is_done.then(|| (self.ends.map(|end| end.host), self.capture))
    }
}

impl<H: Host> Conversation for Exchange<'_, H> {
    fn next_event(&self) -> Duration {
        let due = self.due(Side::Client).min(self.due(Side::Server));
        due.min(self.start + self.model.timeout)
    }

    fn advance(&mut self) -> bool {
        self.now = self.next_event();
        let (now, since) = (self.now, self.now - self.start);
        if since >= self.model.timeout {
            return false;
        }
        let side = if self.due(Side::Client) == now {
            Side::Client
        } else {
            Side::Server
        };
        let end = &mut self.ends[side as usize];
        let reads = end.reads.unwrap_or(0);
        let can_read = reads < MOST_READS && end.inbox.front().is_some_and(|it| it.0 <= now);
        if can_read && let Some((_, datagram)) = end.inbox.pop_front() {
            (end.wakes, end.reads) = (now + end.host.receive(since, &datagram), Some(reads + 1));
            return true;
        }
        self.send_all(side);
        let end = &mut self.ends[side as usize];
        let timer = end.host.timer().unwrap_or(self.model.timeout);
        (end.wakes, end.reads) = (self.start + timer.max(since + SOONEST), None);
        !self.ends[Side::Client as usize].host.is_done()
    }
}

impl Model {
    /// Runs a client and a server until the client is done. Gives them back with the packets, unless
    /// the time runs out.
    pub fn run_hosts<H: Host>(&self, hosts: [H; 2], seed: u64) -> Option<([H; 2], Vec<Packet>)> {
        let shaper = Shaper::new(&self.network, seed, Bottleneck::default());
        let mut exchange = Exchange::new(self, hosts, shaper, Duration::ZERO);
        while exchange.advance() {}
        exchange.outcome()
    }

    /// As [`Model::run_shared`], for the hosts that `make` gives for each seed. Of each conversation
    /// it keeps what `conclude` makes of them.
    pub fn run_hosts_shared<H: Host, T>(
        &self,
        seed: u64,
        clients: usize,
        count: usize,
        make: impl Fn(u64) -> [H; 2],
        conclude: impl Fn([H; 2]) -> T,
    ) -> Vec<Option<T>> {
        /// A handshake, and a request.
        const ROUND_TRIPS: u32 = 2;
        let start = |seed, bottleneck, at| {
            Exchange::new(
                self,
                make(seed),
                Shaper::new(&self.network, seed, bottleneck),
                at,
            )
        };
        let conclude = |exchange: Exchange<'_, H>| Some(conclude(exchange.outcome()?.0));
        self.in_turns(seed, (clients, count), ROUND_TRIPS, start, conclude)
    }
}
