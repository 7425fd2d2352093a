//! The packets of one handshake, with the messages that they carry.

use super::Plot;
use crate::Result;
use crate::report::chart::{Arrow, Remark, Sequence, Stroke};
use crate::report::flights::{Burst, bursts};
use crate::report::names::{self, Row};
use crate::results::PacketTrace;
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

/// Of the handshake with the most to send, which has the most to show. There is none if no cell's
/// packets were recorded.
pub(super) fn diagram(rows: &[Row<'_>]) -> Result<Option<Plot>> {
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
    let bursts = bursts(&row.result.profile, packets, (rtt_ms / 2.0).max(0.5) as f32);
    let mut remarks = Vec::from_iter(openings(packets).chain(bursts.into_iter().map(of_burst)));
    remarks.sort_by(|a, b| a.time.total_cmp(&b.time));
    let sequence = Sequence {
        parties: ["client", "server"],
        axis: "time from connect, ms",
        strokes: [
            (Stroke::Solid, "packets with data"),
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
