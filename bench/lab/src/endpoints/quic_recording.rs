//! A real handshake over QUIC in virtual time, for its bytes and its CPU times.

use std::cell::RefCell;
use std::time::Duration;

use kemlab_link::Host;
use quinn_proto::{FixedLengthConnectionIdParser, PartialDecode};

use super::Stopwatch;
use super::peer::Tally;
use super::testbed::Testbed;
use crate::experiment::Conditions;
use crate::quic::{Costs, End, Kind, Script, Terms};
use crate::{Error, Result};

pub(super) struct QuicRecording {
    pub(super) script: Script,
    costs: Costs,
    /// The handshake's bytes from the client, and from the server.
    pub(super) sent: [Tally; 2],
    pub(super) flights: Vec<usize>,
    /// The CPU time of the client and of the server, until each had finished the handshake.
    pub(super) cpu: [Duration; 2],
    /// The part of it that stand-ins have stated.
    pub(super) stated: [Duration; 2],
    /// The CPU time that it all takes here, where a stand-in takes next to none.
    pub(super) burnt: Duration,
}

/// An end whose work is timed.
struct Timed<'a> {
    end: End,
    stopwatch: &'a RefCell<Stopwatch>,
    /// Its time for each message, with its answer. A datagram counts for the last message that it
    /// completes, or else for the next.
    spent: Vec<Duration>,
    /// The place in `spent` of the work under way.
    slot: usize,
    stated: Duration,
    /// After the handshake: its time, and the datagrams that have come.
    afterwards: (Duration, u32),
    /// The bytes of its Initial, Handshake and Retry packets, in the datagrams of its flights.
    long_packets: usize,
}

fn long_packets(datagram: &[u8]) -> usize {
    let (mut rest, mut sum) = (Some(bytes::BytesMut::from(datagram)), 0);
    while let Some(bytes) = rest.take().filter(|it| it[0] & 0x80 != 0) {
        let Ok((packet, more)) =
            PartialDecode::new(bytes, &FixedLengthConnectionIdParser::new(0), &[1], false)
        else {
            break;
        };
        (sum, rest) = (sum + packet.len(), more);
    }
    sum
}

impl Timed<'_> {
    fn time(&mut self, work: impl FnOnce(&mut End)) -> Duration {
        let mut stopwatch = self.stopwatch.borrow_mut();
        let ((), time) = stopwatch.time(|| work(&mut self.end));
        self.stated += stopwatch.take_stated();
        time
    }

    fn charge(&mut self, time: Duration) {
        self.spent
            .resize(self.spent.len().max(self.slot + 1), Duration::ZERO);
        self.spent[self.slot] += time;
    }
}

impl Host for Timed<'_> {
    fn start(&mut self) -> Duration {
        let time = self.time(|end| _ = end.start());
        self.charge(time);
        Duration::ZERO
    }

    fn receive(&mut self, now: Duration, datagram: &[u8]) -> Duration {
        let next = self.end.messages.len();
        let time = self.time(|end| _ = end.receive(now, datagram));
        if self.end.finished.is_some() {
            self.afterwards = (self.afterwards.0 + time, self.afterwards.1 + 1);
        } else {
            let passed = self.end.messages.iter().enumerate().skip(next);
            let came = passed.take_while(|it| it.1.from != self.end.side());
            self.slot = came.last().map_or(next, |it| it.0);
            self.charge(time);
        }
        Duration::ZERO
    }

    fn transmit(&mut self, now: Duration, datagram: &mut Vec<u8>) {
        let is_over = self.end.finished.is_some();
        let in_flights = |end: &End| end.flights.iter().map(|it| it.bytes).sum::<usize>();
        let before = in_flights(&self.end);
        let time = self.time(|end| end.transmit(now, datagram));
        match is_over {
            true => self.afterwards.0 += time,
            false => self.charge(time),
        }
        if in_flights(&self.end) > before {
            self.long_packets += long_packets(datagram);
        }
    }

    fn timer(&mut self) -> Option<Duration> {
        self.end.timer()
    }

    fn is_done(&self) -> bool {
        self.end.is_done()
    }
}

impl QuicRecording {
    /// On the usual network, with the usual window.
    pub(super) fn take(testbed: &Testbed) -> Result<Self> {
        let (conditions, stopwatch) = (Conditions::default(), RefCell::new(Stopwatch::new()));
        let site = testbed.over_quic(Terms::new(&testbed.client.handshake, &conditions))?;
        let timed = |end| Timed {
            end,
            stopwatch: &stopwatch,
            spent: Vec::new(),
            slot: 0,
            stated: Duration::ZERO,
            afterwards: Default::default(),
            long_packets: 0,
        };
        let outcome = (conditions.model()).run_hosts(site.ends(&Costs::default(), 0).map(timed), 0);
        let (ends, _) = outcome.ok_or_else(|| Error::failed("the handshake stalled"))?;
        if let Some(why) = ends.iter().find_map(|it| it.end.failure.as_ref()) {
            return Err(Error::failed(why));
        }
        testbed
            .client
            .check_outcome(ends[0].end.info().as_ref(), None)?;

        let script = Script {
            messages: ends[1].end.messages.clone(),
            data: testbed.client.request().lengths(),
        };
        let spent = |side: usize, at: usize| ends[side].spent.get(at).copied().unwrap_or_default();
        let by_receiver = script.messages.iter().enumerate();
        let tally = |side: usize| {
            let own = script
                .messages
                .iter()
                .enumerate()
                .filter(|(_, it)| it.from as usize == side && it.kind != Kind::Ticket);
            let bytes_where = |is_late: bool| {
                let at_level = own.clone().filter(|(at, _)| script.is_late(*at) == is_late);
                at_level.map(|(_, it)| it.bytes).sum::<usize>()
            };
            // KEMTLS's last Finished shares the response's packet.
            Tally {
                bytes: ends[side].long_packets + bytes_where(true),
                framing: ends[side].long_packets - bytes_where(false),
            }
        };
        let count = ends[1].end.flights.len();
        let flight = |at: usize| ends[at % 2].end.flights.get(at).map_or(0, |it| it.bytes);
        Ok(Self {
            costs: Costs {
                opening: spent(0, 0),
                messages: Vec::from_iter(
                    by_receiver.map(|(at, it)| spent(it.from.peer() as usize, at)),
                ),
                afterwards: ends
                    .each_ref()
                    .map(|it| it.afterwards.0 / it.afterwards.1.max(1)),
            },
            sent: [0, 1].map(tally),
            flights: (0..count).map(flight).collect(),
            cpu: ends.each_ref().map(|it| it.spent.iter().sum()),
            stated: ends.each_ref().map(|it| it.stated),
            burnt: stopwatch.borrow().burnt(),
            script,
        })
    }

    /// Its costs on devices that take so many times as long: the client's, and the server's.
    pub(super) fn slowed(&self, factors: [f64; 2]) -> Costs {
        self.costs.slowed(&self.script.messages, factors)
    }
}
