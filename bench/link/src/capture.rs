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
    /// The bytes of TCP or UDP data in it.
    pub payload: usize,
    /// Whether it is a SYN or a SYN-ACK.
    pub syn: bool,
    /// The whole IP packet; empty if it comes from the model.
    pub bytes: Vec<u8>,
}

impl Packet {
    /// When the client's interface saw it: a lost packet of the client passed there, and one of the
    /// server did not.
    pub(crate) fn seen(&self) -> Option<Duration> {
        match self.from {
            Side::Client => Some(self.sent),
            Side::Server => self.arrived,
        }
    }
}

/// A pcap file that grows as packets come. Nothing is held back between calls, so a program that is
/// interrupted leaves a file with the packets so far.
#[derive(Debug)]
pub struct PcapWriter<W>(W);

impl<W: Write> PcapWriter<W> {
    /// Writes the file's header.
    pub fn new(mut out: W) -> io::Result<Self> {
        const MAGIC_MICROSECONDS: u32 = 0xa1b2_c3d4;
        const VERSION_2_4: u32 = 2 | 4 << 16;
        const LINKTYPE_RAW: u32 = 101;
        let header = [
            MAGIC_MICROSECONDS,
            VERSION_2_4,
            0,
            0,
            u16::MAX.into(),
            LINKTYPE_RAW,
        ];
        out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
        out.flush().map(|()| Self(out))
    }

    /// Adds packets as their client's interface saw them. Their times count from `start`.
    pub fn write(&mut self, start: SystemTime, packets: &[Packet]) -> io::Result<()> {
        self.write_in_order(packets.iter().map(|packet| (start, packet)))
    }

    fn write_in_order<'a>(
        &mut self,
        packets: impl Iterator<Item = (SystemTime, &'a Packet)>,
    ) -> io::Result<()> {
        let mut seen: Vec<_> = packets
            .filter_map(|(start, packet)| Some((start + packet.seen()?, &packet.bytes)))
            .collect();
        seen.sort_by_key(|&(at, _)| at);
        let mut record = Vec::new();
        for (at, bytes) in seen {
            let at = at
                .duration_since(SystemTime::UNIX_EPOCH)
                .unwrap_or_default();
            let len = bytes.len() as u32;
            let header = [at.as_secs() as u32, at.subsec_micros(), len, len];
            record.clear();
            record.extend_from_slice(header.map(u32::to_le_bytes).as_flattened());
            record.extend_from_slice(bytes);
            // In one call, so that no signal comes between a packet's header and its bytes.
            self.0.write_all(&record)?;
        }
        self.0.flush()
    }
}

/// Writes connections as their clients' interface saw them: a lost packet of the client is there,
/// one of the server is not. Each connection comes with the time of its first packet.
pub fn write_pcap(out: impl Write, connections: &[(SystemTime, Vec<Packet>)]) -> io::Result<()> {
    let packets = connections
        .iter()
        .flat_map(|(start, packets)| packets.iter().map(|packet| (*start, packet)));
    PcapWriter::new(out)?.write_in_order(packets)
}
