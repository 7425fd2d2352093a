//! One handshake with a server in another process, for its bytes and the client's CPU time.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use kemlab_link::model::{Script, Step};

use super::pace::Work;
use super::peer::{Peer, Tally};
use super::socket::{cause, time_left};
use super::{Client, Stopwatch};
use crate::Result;

pub(crate) struct Counted {
    /// The client, which has the whole response.
    pub(super) peer: Peer,
    /// The client's handshake records and the server's.
    pub(crate) sent: [Tally; 2],
    /// With the client's times alone.
    pub(super) work: Work,
    /// The client's, until the handshake was done.
    pub(super) cpu: Duration,
}

/// A whole record, or only the first five bytes of what is none.
pub(crate) fn read_record(mut stream: impl Read) -> io::Result<Vec<u8>> {
    /// A record's first two bytes are a content type and TLS's major version.
    const START: [std::ops::RangeInclusive<u8>; 2] = [20..=23, 3..=3];
    let mut record = vec![0; 5];
    stream.read_exact(&mut record)?;
    // The stack says what is wrong with any other header, which has no length to wait for.
    if START
        .iter()
        .zip(&record)
        .all(|(range, byte)| range.contains(byte))
    {
        let len = u16::from_be_bytes([record[3], record[4]]);
        record.resize(5 + usize::from(len), 0);
        stream.read_exact(&mut record[5..])?;
    }
    Ok(record)
}

impl Counted {
    pub(crate) fn take(client: &Client, mut stream: TcpStream, timeout: Duration) -> Result<Self> {
        let (mut stopwatch, deadline) = (Stopwatch::new(), Instant::now() + timeout);
        let (peer, opening_cpu) = stopwatch.time(|| client.start());
        let (mut peer, mut received, mut cpu) = (peer?, Tally::default(), opening_cpu);
        let mut flights: Vec<Vec<Step>> = Vec::new();
        // A record at a time, so that what follows the handshake is not counted with it.
        while !peer.stage().complete {
            let output = peer.take_output();
            if !output.is_empty() {
                stream.write_all(&output).map_err(cause)?;
                let step = Step {
                    bytes: output.len(),
                    cpu: Duration::ZERO,
                };
                flights.extend([vec![step], Vec::new()]);
            }
            stream
                .set_read_timeout(time_left(deadline)?)
                .map_err(cause)?;
            let record = match read_record(&stream) {
                Ok(record) => record,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    peer.receive_end()?;
                    break;
                }
                Err(error) => return Err(cause(error)),
            };
            let handshaking = !peer.stage().handshake_done;
            let (result, time) = stopwatch.time(|| peer.receive(&record));
            result?;
            peer.queue_data()?;
            if handshaking {
                received.add(&record);
                cpu += time;
            }
            if let Some(flight) = flights.last_mut() {
                flight.push(Step {
                    bytes: record.len(),
                    cpu: time,
                });
            }
        }
        Ok(Self {
            sent: [peer.sent(), received],
            peer,
            work: Work {
                script: Script {
                    opening_cpu,
                    flights,
                },
                responding: Duration::ZERO,
                burnt: stopwatch.burnt(),
            },
            cpu,
        })
    }
}
