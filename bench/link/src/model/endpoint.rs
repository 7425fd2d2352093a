//! One end's TCP: from the opening to a sender and a receiver that share each packet.

use std::time::Duration;

use super::Model;
use super::opening::{Opening, Patience};
use super::receive::Receiver;
use super::segment::{Data, Segment};
use super::send::Sender;
use super::timers::Wheel;
use crate::Side;
use crate::buffers::Offer;

#[derive(Debug)]
struct Established {
    sender: Sender,
    receiver: Receiver,
    patience: Patience,
}

impl Established {
    fn send(&mut self, data: Option<Data>, now: Duration, out: &mut Vec<Segment>) {
        out.push(Segment::Plain {
            ack: self.receiver.acknowledge(data.is_some(), now),
            number: data.map_or(self.sender.next_number(), |data| data.number),
            data,
        });
    }

    fn flush(&mut self, now: Duration, out: &mut Vec<Segment>) {
        let mut outbox = std::mem::take(&mut self.sender.outbox);
        for data in outbox.drain(..) {
            self.send(Some(data), now, out);
        }
        self.sender.outbox = outbox;
    }

    fn receive(&mut self, segment: Segment, sent: Duration, now: Duration, out: &mut Vec<Segment>) {
        let Segment::Plain { ack, number, data } = segment else {
            // A repeated SYN gets an acknowledgement too (RFC 5961, section 4.2).
            if self.patience.answers(now) {
                self.send(None, now, out);
            }
            return;
        };
        if !data.is_some_and(|data| self.receiver.is_stale(&data)) {
            self.receiver.note_timestamp(number, sent);
            self.sender.acknowledged(&ack, data.is_some(), now);
            self.flush(now, out);
        }
        if let Some(data) = data {
            self.receiver.receive(data, ack.echo, &self.sender.rtt, now);
        }
        self.sender.transmit(now);
        self.flush(now, out);
        if data.is_some() && self.receiver.must_ack(&self.sender.rtt, now) {
            self.send(None, now, out);
        }
    }
}

#[derive(Debug)]
enum State {
    /// A server that has seen no SYN, or an end that has given up.
    Closed,
    Opening(Opening),
    Established(Box<Established>),
}

#[derive(Debug)]
pub(super) struct Endpoint<'a> {
    model: &'a Model,
    side: Side,
    wheel: Wheel,
    state: State,
    /// Packets for the connection to put on the wire.
    pub(super) outbox: Vec<Segment>,
}

impl<'a> Endpoint<'a> {
    /// A client connects at `start`.
    pub(super) fn new(model: &'a Model, side: Side, wheel: Wheel, start: Duration) -> Self {
        Self {
            model,
            side,
            wheel,
            state: match side {
                Side::Client => State::Opening(Opening::new(model, side, start, start)),
                Side::Server => State::Closed,
            },
            outbox: Vec::new(),
        }
    }

    pub(super) fn is_established(&self) -> bool {
        matches!(self.state, State::Established(_))
    }

    pub(super) fn timer_due(&self) -> Option<Duration> {
        match &self.state {
            State::Closed => None,
            State::Opening(opening) => Some(opening.due),
            State::Established(tcp) => {
                let timers = [tcp.sender.timer_due(), tcp.receiver.ack_due()];
                timers.into_iter().flatten().min()
            }
        }
    }

    pub(super) fn on_timer(&mut self, now: Duration) {
        match &mut self.state {
            State::Closed => {}
            State::Opening(opening) => {
                if opening.on_timer() {
                    self.send_syn(now);
                } else {
                    self.state = State::Closed;
                }
            }
            State::Established(tcp) if tcp.sender.timer_due() == Some(now) => {
                if tcp.sender.on_timer(now) {
                    self.outbox.push(Segment::WindowProbe);
                }
                tcp.flush(now, &mut self.outbox);
            }
            State::Established(tcp) => {
                tcp.receiver.on_ack_timer(&tcp.sender.rtt);
                tcp.send(None, now, &mut self.outbox);
            }
        }
    }

    fn send_syn(&mut self, now: Duration) {
        if let State::Opening(opening) = &mut self.state {
            opening.on_sent(self.wheel, now);
            let echo = opening.peer_syn;
            self.outbox.push(Segment::Syn { echo });
        }
    }

    /// Takes a packet that the peer sent at `sent`.
    pub(super) fn receive(&mut self, segment: Segment, sent: Duration, now: Duration) {
        match (&mut self.state, self.side, &segment) {
            (State::Established(tcp), ..) => tcp.receive(segment, sent, now, &mut self.outbox),
            (State::Closed, Side::Server, Segment::Syn { .. }) => {
                self.state = State::Opening(Opening::new(self.model, self.side, sent, now));
                self.send_syn(now);
            }
            (State::Closed, ..) => {}
            (State::Opening(opening), Side::Server, Segment::Syn { .. }) => {
                if opening.patience.answers(now) {
                    self.send_syn(now);
                }
            }
            (State::Opening(opening), ..) => {
                let echo = match &segment {
                    Segment::Syn { echo } => *echo,
                    Segment::Plain { ack, .. } => ack.echo,
                    Segment::WindowProbe => return,
                };
                let (settings, wheel) = (&self.model.network.tcp, self.wheel);
                let mut tcp = Established {
                    sender: Sender::new(
                        settings,
                        opening.finish(self.model, echo, now),
                        wheel,
                        now,
                    ),
                    receiver: Receiver::new(Offer::of(settings, self.side), wheel, sent, now),
                    patience: Patience::default(),
                };
                match self.side {
                    Side::Client => tcp.send(None, now, &mut self.outbox),
                    Side::Server => tcp.receive(segment, sent, now, &mut self.outbox),
                }
                self.state = State::Established(tcp.into());
            }
        }
    }

    pub(super) fn write(&mut self, bytes: usize, now: Duration) {
        if let State::Established(tcp) = &mut self.state {
            tcp.sender.write(bytes, now);
            tcp.flush(now, &mut self.outbox);
        }
    }

    pub(super) fn unread(&self) -> usize {
        match &self.state {
            State::Established(tcp) => tcp.receiver.unread(),
            _ => 0,
        }
    }

    pub(super) fn read(&mut self, bytes: usize, now: Duration) {
        if let State::Established(tcp) = &mut self.state
            && tcp.receiver.read(bytes, now)
        {
            tcp.send(None, now, &mut self.outbox);
        }
    }
}
