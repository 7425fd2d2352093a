//! The packets of one handshake, with the messages that they carry.

use super::Plot;
use crate::Result;
use crate::experiment::DATAGRAM;
use crate::report::chart::{Arrow, Remark, Sequence, Stroke};
use crate::report::flights::{Burst, bursts};
use crate::report::names::{self, Row};
use crate::report::selection::group;
use crate::results::{CellResult, PacketTrace};
use crate::words::counted;

fn party(packet: &PacketTrace) -> usize {
    usize::from(!packet.from_client)
}

fn is_lost(packet: &PacketTrace) -> bool {
    packet.arrived_ms.is_none()
}

fn remark(packet: &PacketTrace, paragraphs: Vec<String>) -> Remark {
    Remark {
        party: party(packet),
        time: packet.sent_ms.into(),
        paragraphs,
    }
}

fn of_burst(burst: Burst<'_>) -> Remark {
    let packets = counted(burst.packets.len(), "packet", "packets");
    let lost = match burst.packets.iter().filter(|it| is_lost(it)).count() {
        0 => String::new(),
        count => format!(", {count} lost"),
    };
    let amount = format!("({packets}, {} B{lost})", burst.bytes());
    remark(burst.packets[0], [burst.carries, vec![amount]].concat())
}

/// Until a packet of the server has arrived, all that either side sends is to open the connection.
fn openings(packets: &[PacketTrace]) -> impl Iterator<Item = Remark> {
    let arrivals = packets
        .iter()
        .filter(|it| !it.from_client)
        .filter_map(|it| it.arrived_ms);
    let connected = arrivals.fold(f32::INFINITY, f32::min);
    let early = packets
        .iter()
        .filter(move |it| it.sent_ms < connected && it.payload == 0);
    early.map(|packet| remark(packet, vec![["SYN", "SYN-ACK"][party(packet)].into()]))
}

/// A datagram's length does not tell what it carries, so these name only the limit that a burst meets.
fn of_datagrams(result: &CellResult, pause_ms: f32) -> Vec<Remark> {
    let (mut held, mut bursts) = (result.held_back(), Vec::new());
    for (_, packets) in group(&result.timeline, |it| it.from_client) {
        let parts = packets.chunk_by(|a, b| b.sent_ms - a.sent_ms < pause_ms);
        bursts.extend(parts.map(|it| Burst {
            packets: it.into(),
            carries: Vec::new(),
        }));
    }
    bursts.sort_by(|a, b| a.packets[0].sent_ms.total_cmp(&b.packets[0].sent_ms));
    for burst in &mut bursts {
        let stops = held.take_if(|it| burst.bytes().abs_diff(it.window) < DATAGRAM);
        burst
            .carries
            .extend(stops.map(|it| format!("stops at the {}", it.limit)));
    }
    bursts.into_iter().map(of_burst).collect()
}

/// One for each transport of which some cell's packets were recorded.
pub(super) fn diagrams(rows: &[Row<'_>]) -> Result<Vec<Plot>> {
    let by_transport = group(rows.iter().copied(), |row| row.cell().handshake.transport);
    by_transport
        .iter()
        .filter_map(|(_, rows)| diagram(rows).transpose())
        .collect()
}

/// Of the handshake with the most to send, which has the most to show.
fn diagram(rows: &[Row<'_>]) -> Result<Option<Plot>> {
    let traced = rows.iter().filter(|row| !row.result.timeline.is_empty());
    let Some(row) = traced.rev().max_by_key(|row| {
        let is_whole = !row.result.timeline.iter().any(is_lost);
        (row.result.profile.largest_flight(), is_whole)
    }) else {
        return Ok(None);
    };
    let (packets, rtt_ms) = (&row.result.timeline, row.cell().conditions.rtt_ms);
    let arrow = |packet: &PacketTrace| {
        let sent = f64::from(packet.sent_ms);
        Arrow {
            from: party(packet),
            times: [
                sent,
                packet.arrived_ms.map_or(sent + rtt_ms / 4.0, f64::from),
            ],
            stroke: match packet.payload {
                _ if is_lost(packet) => Stroke::Lost,
                0 => Stroke::Dotted,
                _ => Stroke::Solid,
            },
        }
    };
    let (pause_ms, is_quic) = (
        (rtt_ms / 2.0).max(0.5) as f32,
        row.cell().handshake.is_quic(),
    );
    let mut remarks = match is_quic {
        true => of_datagrams(row.result, pause_ms),
        false => {
            let bursts = bursts(&row.result.profile, packets, pause_ms);
            Vec::from_iter(openings(packets).chain(bursts.into_iter().map(of_burst)))
        }
    };
    remarks.sort_by(|a, b| a.time.total_cmp(&b.time));
    let sequence = Sequence {
        parties: ["client", "server"],
        axis: "time from connect, ms",
        strokes: [
            (
                Stroke::Solid,
                if is_quic {
                    "datagrams"
                } else {
                    "packets with data"
                },
            ),
            (Stroke::Dotted, "SYN or ACK"),
            (Stroke::Lost, "lost"),
        ],
        arrows: packets.iter().map(arrow).collect(),
        remarks,
    };
    let which = match packets.len() {
        count @ PacketTrace::MOST.. => format!("first {count} packets"),
        _ => "packets".into(),
    };
    let (name, network) = (row.handshake(), names::network(row.cell()));
    Ok(Some(Plot {
        kind: "timeline",
        caption: format!("The {which} of one handshake: {name} at {network}."),
        svg: sequence.svg()?,
    }))
}
