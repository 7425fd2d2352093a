//! One simulated connection: TCP's own handshake, the packets in flight, and the two applications.

use std::collections::BTreeMap;
use std::time::Duration;

use super::receiver::{ACK_DELAY, Receiver, Transmission};
use super::sender::Sender;
use super::timers::Wheel;
use super::{Model, Outcome, Script};
use crate::shaper::{Data, Shaper, uniform};
use crate::{Bottleneck, Packet, Side, Tcp};

const SYN_BYTES: usize = 60;
const SYN_TIMEOUT: Duration = Duration::from_secs(1);
/// What the two hosts add to a packet's way, by passing it through their kernels and waking a
/// thread. It is a round figure: on the link in a virtual machine it is about 170 µs.
const HOST_DELAY: Duration = Duration::from_micros(100);

#[derive(Debug, Clone, Copy)]
enum Segment {
    /// `echo` is the peer's timestamp: when the packet that this one answers was sent.
    Syn { sent: Duration, echo: Duration },
    Plain {
        ack: usize,
        data: Option<Transmission>,
        echo: Duration,
    },
}

#[derive(Debug, Clone, Copy)]
enum Event {
    Arrival(Segment),
    SynTimer,
    SenderTimer,
    AckTimer,
    Write { flight: usize },
    End,
}

#[derive(Debug)]
struct Endpoint {
    sender: Sender,
    receiver: Receiver,
    established: bool,
    syns_sent: u32,
    syn_due: Option<Duration>,
    /// When the peer sent the SYN that this end answers.
    peer_syn: Duration,
    /// How far the application has read, and when it will have worked through that.
    consumed: usize,
    busy_until: Duration,
}

#[derive(Debug)]
pub(super) struct Connection<'a> {
    model: &'a Model,
    script: &'a Script,
    shaper: Shaper,
    wheel: Wheel,
    start: Duration,
    now: Duration,
    ends: [Endpoint; 2],
    /// By time, then by order of scheduling.
    agenda: BTreeMap<(Duration, u64), (Side, Event)>,
    scheduled: u64,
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
        let endpoint = |syn_due| Endpoint {
            sender: Sender::new(&model.network.tcp, wheel),
            receiver: Receiver::default(),
            established: false,
            syns_sent: 0,
            syn_due,
            peer_syn: start,
            consumed: 0,
            busy_until: start,
        };
        Self {
            model,
            script,
            shaper: Shaper::new(&model.network, seed, bottleneck),
            wheel,
            start,
            now: start,
            ends: [endpoint(Some(start)), endpoint(None)],
            agenda: BTreeMap::from([((start + model.timeout, 0), (Side::Client, Event::End))]),
            scheduled: 0,
            flight: 0,
            outcome: Outcome {
                steps: vec![Vec::new(); script.flights.len()],
                ..Outcome::default()
            },
        }
    }

    pub(super) fn outcome(self) -> Option<Outcome> {
        let in_time = self.now < self.start + self.model.timeout;
        in_time.then_some(self.outcome)
    }

    fn next_timer(&self) -> Option<(Duration, Side, Event)> {
        let timers = [Side::Client, Side::Server].into_iter().flat_map(|side| {
            let end = &self.ends[side as usize];
            [
                (end.syn_due, Event::SynTimer),
                (end.sender.timer_due(), Event::SenderTimer),
                (end.receiver.ack_due, Event::AckTimer),
            ]
            .into_iter()
            .filter_map(move |(due, event)| Some((due?, side, event)))
        });
        timers.min_by_key(|&(due, ..)| due)
    }

    pub(super) fn next_event(&self) -> Duration {
        let planned = self
            .agenda
            .first_key_value()
            .map_or(Duration::MAX, |(&(at, _), _)| at);
        self.next_timer()
            .map_or(planned, |(due, ..)| due.min(planned))
    }

    /// Handles the next event, and says whether the conversation goes on.
    pub(super) fn advance(&mut self) -> bool {
        let now = self.next_event();
        self.now = now;
        let timer = self
            .next_timer()
            .filter(|&(due, ..)| due == now)
            .map(|(_, side, event)| (side, event));
        let Some((side, event)) =
            timer.or_else(|| self.agenda.pop_first().map(|(_, planned)| planned))
        else {
            return false;
        };
        let end = &mut self.ends[side as usize];
        match event {
            Event::End => return false,
            Event::SynTimer => self.send_syn(side),
            Event::SenderTimer => end.sender.on_timer(now),
            Event::AckTimer => self.send(side, None),
            Event::Write { flight } => end.sender.write(self.script.flight_bytes(flight), now),
            Event::Arrival(Segment::Syn { sent, echo }) => self.receive_syn(side, sent, echo),
            Event::Arrival(Segment::Plain { ack, data, echo }) => {
                self.receive(side, ack, data, echo)
            }
        }
        self.flush(side);
        true
    }

    fn schedule(&mut self, at: Duration, side: Side, event: Event) {
        self.scheduled += 1;
        self.agenda.insert((at, self.scheduled), (side, event));
    }

    fn emit(&mut self, from: Side, segment: Segment, len: usize, data: Option<Data>) {
        let arrival = self.shaper.admit(from, self.now, len, data).arrival();
        if let Some(at) = arrival {
            self.schedule(at + HOST_DELAY, from.peer(), Event::Arrival(segment));
        }
        if self.model.capture {
            self.outcome.capture.push(Packet {
                from,
                sent: self.now - self.start,
                arrived: arrival.map(|at| at - self.start),
                payload: data.map_or(0, |data| data.len as usize),
                syn: matches!(segment, Segment::Syn { .. }),
                bytes: Vec::new(),
            });
        }
    }

    fn send_syn(&mut self, side: Side) {
        let linear = if side == Side::Client {
            self.model.syn_linear_timeouts.into()
        } else {
            0
        };
        let end = &mut self.ends[side as usize];
        let pause = SYN_TIMEOUT * (1 << end.syns_sent.saturating_sub(linear).min(7));
        end.syn_due = Some(self.wheel.fires(self.now, pause));
        end.syns_sent += 1;
        let syn = Segment::Syn {
            sent: self.now,
            echo: end.peer_syn,
        };
        self.emit(side, syn, SYN_BYTES, None);
    }

    fn receive_syn(&mut self, side: Side, sent: Duration, echo: Duration) {
        let end = &mut self.ends[side as usize];
        if end.established {
            return self.send(side, None);
        }
        end.peer_syn = sent;
        if side == Side::Server {
            return self.send_syn(side);
        }
        self.establish(side, echo);
        self.outcome.connected = self.now - self.start;
        self.send(side, None);
        self.begin_flight(side, self.now + self.script.opening_cpu);
    }

    fn establish(&mut self, side: Side, echo: Duration) {
        let end = &mut self.ends[side as usize];
        (end.established, end.syn_due) = (true, None);
        end.sender.rtt.sample(self.now - echo);
        // RFC 6928, section 2: after more than one retransmitted SYN, start with one segment.
        if end.syns_sent > 2 {
            end.sender.window.set(1);
        }
    }

    fn send(&mut self, side: Side, data: Option<Transmission>) {
        let end = &mut self.ends[side as usize];
        let segment = Segment::Plain {
            ack: end.receiver.acknowledge(data.is_some()),
            data,
            echo: end.peer_syn,
        };
        let place = data.map(|data| Data {
            seq: data.offset as u32,
            ack: end.receiver.bytes as u32,
            len: data.len as u32,
        });
        self.emit(
            side,
            segment,
            Tcp::HEADERS + data.map_or(0, |data| data.len),
            place,
        );
    }

    fn flush(&mut self, side: Side) {
        for data in std::mem::take(&mut self.ends[side as usize].sender.outbox) {
            self.send(side, Some(data));
        }
    }

    fn receive(&mut self, side: Side, ack: usize, data: Option<Transmission>, echo: Duration) {
        if !self.ends[side as usize].established {
            self.establish(side, echo);
        }
        let [client, server] = &mut self.ends;
        let (end, peer) = if side == Side::Client {
            (client, server)
        } else {
            (server, client)
        };
        end.sender.acknowledged(&peer.receiver.log[..ack], self.now);
        let Some(data) = data else { return };
        if end
            .receiver
            .receive(data, self.model.network.tcp.segment_bytes())
        {
            self.send(side, None);
        } else {
            end.receiver
                .ack_due
                .get_or_insert(self.wheel.fires(self.now, ACK_DELAY));
        }
        self.work(side);
    }

    /// Lets the application work through the steps that it now has whole.
    fn work(&mut self, side: Side) {
        let Some(steps) = self.script.flights.get(self.flight) else {
            return;
        };
        let (end, done) = (
            &mut self.ends[side as usize],
            &mut self.outcome.steps[self.flight],
        );
        while let Some(step) = steps.get(done.len()) {
            if end.consumed + step.bytes > end.receiver.bytes {
                return;
            }
            end.consumed += step.bytes;
            end.busy_until = end.busy_until.max(self.now) + step.cpu;
            done.push(end.busy_until - self.start);
        }
        let at = end.busy_until;
        self.flight += 1;
        self.begin_flight(side, at);
    }

    fn begin_flight(&mut self, side: Side, at: Duration) {
        let flight = self.flight;
        self.schedule(
            at,
            side,
            if flight < self.script.flights.len() {
                Event::Write { flight }
            } else {
                Event::End
            },
        );
    }
}
