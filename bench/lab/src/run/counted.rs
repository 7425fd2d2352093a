//! One handshake with a server in another process, for its bytes and the client's CPU time.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::socket::cause;
use crate::Result;
use crate::handshake::{Client, Peer, Stopwatch, Tally};

pub(crate) struct Counted {
    /// The client, which has the whole response.
    pub(crate) peer: Peer,
    /// The server's handshake records.
    pub(crate) received: Tally,
    /// The length of each flight, the client's first.
    pub(super) flights: Vec<usize>,
    /// Until the handshake was done.
    pub(super) cpu: Duration,
}

impl Counted {
    /// Gives up when the server is silent for `timeout`.
    pub(crate) fn take(client: &Client, mut stream: TcpStream, timeout: Duration) -> Result<Self> {
        stream.set_read_timeout(Some(timeout)).map_err(cause)?;
        let mut stopwatch = Stopwatch::new();
        let (peer, mut cpu) = stopwatch.time(|| client.start());
        let (mut peer, mut received, mut flights) = (peer?, Tally::default(), Vec::new());
        // A record at a time, so that what follows the handshake is not counted with it.
        while !peer.stage().complete {
            let output = peer.take_output();
            if !output.is_empty() {
                stream.write_all(&output).map_err(cause)?;
                flights.extend([output.len(), 0]);
            }
            let mut record = vec![0; 5];
            stream.read_exact(&mut record).map_err(cause)?;
            record.resize(
                5 + usize::from(u16::from_be_bytes([record[3], record[4]])),
                0,
            );
            stream.read_exact(&mut record[5..]).map_err(cause)?;
            let handshaking = !peer.stage().handshake_done;
            let (result, time) = stopwatch.time(|| peer.receive(&record));
            result?;
            peer.queue_data()?;
            if handshaking {
                received.add(&record);
                cpu += time;
            }
            if let Some(flight) = flights.last_mut() {
                *flight += record.len();
            }
        }
        Ok(Self {
            peer,
            received,
            flights,
            cpu,
        })
    }
}
