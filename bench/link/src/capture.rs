//! Captured packets, and the pcap file that Wireshark reads.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use crate::Side;

/// One packet of a connection. Times count from the connection's first packet.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Packet {
    /// Its sender.
    pub from: Side,
    /// When it left.
    pub sent: Duration,
    /// When it arrived, unless it was dropped.
    pub arrived: Option<Duration>,
    /// The bytes of TCP data in it.
    pub payload: usize,
    /// Whether it is a SYN or a SYN-ACK.
    pub syn: bool,
    /// The whole IP packet; empty if it comes from the model.
    pub bytes: Vec<u8>,
}

/// Writes connections as their clients' interface saw them: a lost packet of the client is there,
/// one of the server is not. Each connection comes with the time of its first packet.
pub fn write_pcap(
    mut out: impl Write,
    connections: &[(SystemTime, Vec<Packet>)],
) -> io::Result<()> {
    const MAGIC_MICROSECONDS: u32 = 0xa1b2_c3d4;
    const VERSION_2_4: u32 = 2 | 4 << 16;
    const LINKTYPE_RAW: u32 = 101;

    let mut seen = Vec::new();
    for (start, packets) in connections {
        let start = start
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        seen.extend(packets.iter().filter_map(|packet| {
            let at = if packet.from == Side::Client {
                packet.sent
            } else {
                packet.arrived?
            };
            Some((start + at, &packet.bytes))
        }));
    }
    seen.sort_by_key(|&(at, _)| at);

    let header = [
        MAGIC_MICROSECONDS,
        VERSION_2_4,
        0,
        0,
        u16::MAX.into(),
        LINKTYPE_RAW,
    ];
    out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
    for (at, bytes) in seen {
        let len = bytes.len() as u32;
        let record = [at.as_secs() as u32, at.subsec_micros(), len, len];
        out.write_all(record.map(u32::to_le_bytes).as_flattened())?;
        out.write_all(bytes)?;
    }
    out.flush()
}
