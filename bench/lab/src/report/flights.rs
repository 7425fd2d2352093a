//! Which messages a handshake's packets carry. A trace has lengths and no sequence numbers, so this
//! follows from the order of the packets and the lengths of the flights.

use std::ops::Range;

use crate::results::{PacketTrace, Profile};

const RECORD_HEADER: usize = 5;

/// A message, and about where it lies in its flight.
type Span<'a> = (&'a str, Range<usize>);

/// The messages of each flight. The two sides take turns, so a change of sender starts a flight.
fn contents(profile: &Profile) -> Vec<Vec<Span<'_>>> {
    let messages = Vec::from_iter(profile.messages.iter().filter(|it| !it.is_framing()));
    let hellos = messages
        .iter()
        .filter(|it| it.name == "ServerHello")
        .count();
    let mut turns = messages.chunk_by(|a, b| a.from_client == b.from_client);
    let contents = |(flight, &bytes): (usize, &usize)| {
        let turn = turns.next().unwrap_or_default();
        let data = ["reply", "request"].get(profile.flights.len() - 1 - flight);
        let unframed = turn
            .iter()
            .map(|it| it.bytes)
            .fold(0, usize::saturating_add);
        let framing = match data {
            Some(_) => RECORD_HEADER,
            None => bytes.saturating_sub(unframed) / turn.len().max(1),
        };
        let (mut spans, mut start) = (Vec::new(), 0usize);
        for message in turn {
            let end = start.saturating_add(message.bytes).saturating_add(framing);
            // On the wire it is a ServerHello (RFC 8446, section 4.1.4).
            let is_retry = hellos > 1 && flight == 1;
            let name = if is_retry {
                "HelloRetryRequest"
            } else {
                &message.name
            };
            spans.push((name, start..end));
            start = end;
        }
        spans.extend(data.map(|&name| (name, start..bytes)));
        spans
    };
    profile.flights.iter().enumerate().map(contents).collect()
}

/// The packets with data, by flight. A side starts its next flight once it has sent the whole of
/// its last, and the peer's answer has begun to arrive: that acknowledges the last.
fn by_flight<'a>(packets: &'a [PacketTrace], lengths: &[usize]) -> Vec<Vec<&'a PacketTrace>> {
    let mut flights: Vec<Vec<&PacketTrace>> = vec![Vec::new(); 2];
    let mut current = [0, 1];
    for packet in packets.iter().filter(|it| it.payload > 0) {
        let flight = &mut current[usize::from(!packet.from_client)];
        let has_arrived = |it: &&PacketTrace| it.arrived_ms.is_some_and(|ms| ms <= packet.sent_ms);
        let is_answered = (flights.get(*flight + 1)).is_some_and(|it| it.iter().any(has_arrived));
        let is_sent = lengths
            .get(*flight)
            .is_some_and(|&it| bytes(&flights[*flight]) >= it);
        if is_answered && is_sent {
            *flight += 2;
            flights.resize(flights.len().max(*flight + 1), Vec::new());
        }
        flights[*flight].push(packet);
    }
    flights
}

fn bytes(packets: &[&PacketTrace]) -> usize {
    packets
        .iter()
        .map(|it| it.payload)
        .fold(0, usize::saturating_add)
}

/// Packets of one flight that leave close together.
#[derive(Debug)]
pub(super) struct Burst<'a> {
    pub(super) packets: Vec<&'a PacketTrace>,
    /// What they carry, as a line for each message.
    pub(super) carries: Vec<String>,
}

impl Burst<'_> {
    pub(super) fn bytes(&self) -> usize {
        bytes(&self.packets)
    }
}

fn names(spans: &[Span<'_>], sent: Range<usize>) -> Vec<String> {
    let name = |(name, span): &Span<'_>| {
        let part = match (sent.start <= span.start, span.end <= sent.end) {
            _ if span.end <= sent.start || sent.end <= span.start => return None,
            (true, true) => "",
            (true, false) => "start of ",
            (false, true) => "end of ",
            (false, false) => "more of ",
        };
        Some(format!("{part}{name}"))
    };
    spans.iter().filter_map(name).collect()
}

/// The bursts in the order of their times. A pause of `pause_ms` ends one.
pub(super) fn bursts<'a>(
    profile: &Profile,
    packets: &'a [PacketTrace],
    pause_ms: f32,
) -> Vec<Burst<'a>> {
    let (contents, mut bursts) = (contents(profile), Vec::new());
    for (flight, packets) in by_flight(packets, &profile.flights).iter().enumerate() {
        let spans = contents.get(flight).map_or(&[][..], Vec::as_slice);
        let length = profile.flights.get(flight).copied().unwrap_or(0);
        // Another program's flights may be a few bytes longer than when they were counted.
        let smallest = packets.iter().map(|it| it.payload).min().unwrap_or(0);
        let has_repeats = packets.iter().any(|it| it.arrived_ms.is_none())
            || bytes(packets) >= length.saturating_add(smallest);
        let all = match spans {
            [first, .., last] => format!("{} to {}", first.0, last.0),
            _ => names(spans, 0..usize::MAX).concat(),
        };
        let mut start = 0usize;
        for burst in packets.chunk_by(|a, b| b.sent_ms - a.sent_ms < pause_ms) {
            let end = start.saturating_add(bytes(burst));
            let carries = match start {
                _ if spans.is_empty() => vec!["after the reply".into()],
                // Nothing is sent again within the first burst, but after it any packet may be.
                _ if start == 0 || !has_repeats => names(spans, start..end),
                _ if start < length => vec![format!("new or resent parts of {all}")],
                _ if bytes(burst) < length => vec![format!("resent parts of {all}")],
                _ => vec![format!("{all}, resent")],
            };
            let packets = burst.to_vec();
            bursts.push(Burst { packets, carries });
            start = end;
        }
    }
    bursts.sort_by(|a, b| a.packets[0].sent_ms.total_cmp(&b.packets[0].sent_ms));
    bursts
}
