//! One simulated conversation: the two applications, their TCPs, and the packets between them.

use std::collections::VecDeque;
use std::time::Duration;

use super::endpoint::Endpoint;
use super::segment::Segment;
use super::sharing::Conversation;
use super::timers::Wheel;
use super::{Model, Outcome, Script};
use crate::shaper::{Data, Shaper, uniform};
use crate::{Bottleneck, Packet, Side};

/// What the two hosts add to a packet's way, by passing it through their kernels. It is a
/// round figure.
const HOST_DELAY: Duration = Duration::from_micros(100);
/// The most that an application takes in one read.
const READ_BYTES: usize = 32 << 10;

#[derive(Debug, Clone, Copy)]
enum Event {
    Timer,
    Arrival,
    /// The application has finished its work, and writes or reads.
    Ready,
}

#[derive(Debug)]
struct Host<'a> {
    tcp: Endpoint<'a>,
    /// The packets on their way to it, each with its times of arrival and of sending.
    incoming: VecDeque<(Duration, Duration, Segment)>,
    /// Bytes that the application has read and that do not yet make a step.
    held: usize,
    busy_until: Duration,
    /// Whether it has the next flight to write, once it is no longer busy.
    writes: bool,
}

impl Host<'_> {
    fn next_event(&self) -> Option<(Duration, Event)> {
        let ready = (self.writes || self.tcp.unread() > 0).then_some(self.busy_until);
        let arrival = self.incoming.front().map(|&(at, ..)| at);
        [
            (self.tcp.timer_due(), Event::Timer),
            (ready, Event::Ready),
            (arrival, Event::Arrival),
        ]
        .into_iter()
        .filter_map(|(at, event)| Some((at?, event)))
        .min_by_key(|&(at, _)| at)
    }
}

#[derive(Debug)]
pub(super) struct Connection<'a> {
    model: &'a Model,
    script: &'a Script,
    shaper: Shaper,
    start: Duration,
    now: Duration,
    hosts: [Host<'a>; 2],
    /// The next event at each host.
    agenda: [Option<(Duration, Event)>; 2],
    /// The flight under way.
    flight: usize,
    outcome: Outcome,
}

impl<'a> Connection<'a> {
    pub(super) fn new(
        model: &'a Model,
        script: &'a Script,
        seed: u64,
        bottleneck: Bottleneck,
        start: Duration,
    ) -> Self {
        let wheel = Wheel {
            tick: model.tick,
            phase: (model.tick * 4096).mul_f64(uniform(seed, u64::MAX)),
        };
        let hosts = [Side::Client, Side::Server].map(|side| Host {
            tcp: Endpoint::new(model, side, wheel, start),
            incoming: VecDeque::new(),
            held: 0,
            busy_until: start,
            writes: false,
        });
        Self {
            model,
            script,
            shaper: Shaper::new(&model.network, seed, bottleneck),
            start,
            now: start,
            agenda: hosts.each_ref().map(Host::next_event),
            hosts,
            flight: 0,
            outcome: Outcome {
                steps: vec![Vec::new(); script.flights.len()],
                ..Outcome::default()
            },
        }
    }

    fn deadline(&self) -> Duration {
        self.start + self.model.timeout
    }

    pub(super) fn outcome(self) -> Option<Outcome> {
        (self.now < self.deadline()).then_some(self.outcome)
    }

    fn next(&self) -> Option<(Duration, Side, Event)> {
        let at = |side: Side| self.agenda[side as usize].map(|(at, event)| (at, side, event));
        let events = [Side::Client, Side::Server].into_iter().filter_map(at);
        events
            .min_by_key(|&(at, ..)| at)
            .filter(|&(at, ..)| at < self.deadline())
    }

    fn emit(&mut self, from: Side, segment: Segment) {
        let place = match &segment {
            Segment::Syn { .. } | Segment::WindowProbe => None,
            Segment::Plain { ack, data, .. } => data.map(|data| Data {
                seq: data.offset as u32,
                ack: ack.offset as u32,
                len: data.len as u32,
            }),
        };
        let fate = self.shaper.admit(from, self.now, segment.bytes(), place);
        if self.model.capture {
            self.outcome.capture.push(Packet {
                from,
                sent: self.now - self.start,
                arrived: fate.arrival().map(|at| at - self.start),
                payload: place.map_or(0, |data| data.len as usize),
                syn: matches!(segment, Segment::Syn { .. }),
                bytes: Vec::new(),
            });
        }
        if let Some(at) = fate.arrival() {
            let incoming = &mut self.hosts[from.peer() as usize].incoming;
            incoming.push_back((at + HOST_DELAY, self.now, segment));
        }
    }

    fn receive(&mut self, side: Side) {
        let host = &mut self.hosts[side as usize];
        let connecting = side == Side::Client && !host.tcp.is_established();
        let asleep = host.busy_until == self.now && host.tcp.unread() == 0 && !host.writes;
        if let Some((_, sent, segment)) = host.incoming.pop_front() {
            host.tcp.receive(segment, sent, self.now);
        }
        if asleep && host.tcp.unread() > 0 {
            host.busy_until += self.model.waking;
        }
        if connecting && host.tcp.is_established() {
            self.outcome.connected = self.now - self.start;
            (host.busy_until, host.writes) = (self.now + self.script.opening_cpu, true);
        }
    }

    /// The application reads, and works through the steps that it then has whole.
    fn read(&mut self, side: Side) {
        let host = &mut self.hosts[side as usize];
        let bytes = host.tcp.unread().min(READ_BYTES);
        host.tcp.read(bytes, self.now);
        host.held += bytes;
        let done = &mut self.outcome.steps[self.flight];
        while let Some(step) = self.script.flights[self.flight].get(done.len()) {
            let Some(rest) = host.held.checked_sub(step.bytes) else {
                return;
            };
            host.held = rest;
            host.busy_until += step.cpu;
            done.push(host.busy_until - self.start);
        }
        self.flight += 1;
        host.writes = true;
    }
}

impl Conversation for Connection<'_> {
    fn next_event(&self) -> Duration {
        self.next().map_or(self.deadline(), |(at, ..)| at)
    }

    fn advance(&mut self) -> bool {
        let Some((now, side, event)) = self.next() else {
            self.now = self.deadline();
            return false;
        };
        self.now = now;
        let host = &mut self.hosts[side as usize];
        host.busy_until = host.busy_until.max(now);
        match event {
            Event::Timer => host.tcp.on_timer(now),
            Event::Arrival => self.receive(side),
            Event::Ready if !host.writes => self.read(side),
            Event::Ready if self.flight == self.script.flights.len() => return false,
            Event::Ready => {
                host.writes = false;
                host.tcp.write(self.script.flight_bytes(self.flight), now);
            }
        }
        let mut outbox = std::mem::take(&mut self.hosts[side as usize].tcp.outbox);
        for segment in outbox.drain(..) {
            self.emit(side, segment);
        }
        self.hosts[side as usize].tcp.outbox = outbox;
        self.agenda = self.hosts.each_ref().map(Host::next_event);
        true
    }
}
