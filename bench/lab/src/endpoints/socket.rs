//! One end of a handshake on a socket, with its timers.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use super::Client;
use super::pace::Pace;
use super::peer::Peer;
use crate::results::{Outcome, Times, millis};
use crate::{Error, Result};

/// When a peer first reached each stage.
#[derive(Debug, Default)]
struct Reached {
    /// When it had read what it first answered: for a server, the ClientHello.
    hello: Option<Instant>,
    data_written: Option<Instant>,
    handshake_done: Option<Instant>,
    /// When it had the last of an HTTP body. One without a length ends later, with the connection.
    body_read: Option<Instant>,
}

/// An I/O error by its kind alone, so that failures can be counted by cause.
pub(crate) fn cause(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => Error::failed(Outcome::TIMEOUT),
        io::ErrorKind::UnexpectedEof => Error::failed("the peer closed the connection early"),
        _ => Error::failed(error),
    }
}

/// As a socket takes it for a timeout.
pub(crate) fn time_left(deadline: Instant) -> Result<Option<Duration>> {
    match deadline.saturating_duration_since(Instant::now()) {
        Duration::ZERO => Err(Error::failed(Outcome::TIMEOUT)),
        left => Ok(Some(left)),
    }
}

/// Runs `peer`, which began its work at `start`, until it has done its part.
fn drive(
    peer: &mut Peer,
    mut stream: &TcpStream,
    mut pace: Pace,
    (start, deadline): (Instant, Instant),
) -> Result<Reached> {
    let (mut reached, mut buffer) = (Reached::default(), vec![0; 32 << 10]);
    let (mut read, mut body_bytes) = ((start, 0), 0);
    loop {
        let stage = peer.stage();
        reached.hello = reached.hello.or(stage.answered.then_some(read.0));
        let done = stage.handshake_done.then(Instant::now);
        peer.queue_data()?;
        let (stage, output) = (peer.stage(), peer.take_output());
        let waited = pace.wait(read, stage.complete || !output.is_empty(), deadline);
        let done = done.map(|done| done + waited.saturating_sub(pace.responding));
        reached.handshake_done = reached.handshake_done.or(done);
        if !output.is_empty() {
            stream
                .set_write_timeout(time_left(deadline)?)
                .map_err(cause)?;
            stream.write_all(&output).map_err(cause)?;
        }
        reached.data_written = reached
            .data_written
            .or(stage.data_written.then(Instant::now));
        if let Some(reply) = peer.reply().filter(|reply| reply.bytes > body_bytes) {
            (body_bytes, reached.body_read) = (reply.bytes, Some(Instant::now()));
        }
        if stage.complete {
            return Ok(reached);
        }

        stream
            .set_read_timeout(time_left(deadline)?)
            .map_err(cause)?;
        let len = loop {
            match stream.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                len => break len.map_err(cause)?,
            }
        };
        read = (Instant::now(), len);
        let received = match len {
            0 => peer.receive_end(),
            _ => peer.receive(&buffer[..len]),
        };
        if let Err(error) = received {
            // The alert tells the other end not to wait for its timeout.
            let _ = stream.write_all(&peer.take_output());
            return Err(error);
        }
    }
}

/// Connects, shakes hands and fetches the response. The server's timer is left unknown.
pub(crate) fn run_client(
    connect: impl FnOnce() -> io::Result<TcpStream>,
    client: &Client,
    pace: Pace,
    deadline: Instant,
) -> Result<Times> {
    let start = Instant::now();
    let stream = connect().map_err(cause)?;
    let connected = start.elapsed();
    let mut peer = client.start()?;
    let reached = drive(&mut peer, &stream, pace, (start + connected, deadline));
    let end = Instant::now();
    // A socket's own timeout fires late, and by then the server may have given up and reset.
    if end > deadline {
        return Err(Error::failed(Outcome::TIMEOUT));
    }
    let reached = reached?;
    let since_start = |time: Option<Instant>| millis(time.unwrap_or(end) - start);
    let times = Times {
        connected_ms: millis(connected),
        client_sent_ms: since_start(reached.data_written),
        client_done_ms: since_start(reached.handshake_done),
        client_received_ms: since_start(reached.body_read),
        server_done_ms: None,
    };
    client.check(&peer).map(|_| times)
}

/// Shakes hands and responds. Returns the time from the ClientHello to the handshake's end.
pub(super) fn run_server(
    mut peer: Peer,
    stream: &TcpStream,
    pace: Pace,
    deadline: Instant,
) -> Result<Duration> {
    let reached = drive(&mut peer, stream, pace, (Instant::now(), deadline))?;
    Ok(reached
        .hello
        .zip(reached.handshake_done)
        .map_or(Duration::ZERO, |(hello, done)| done - hello))
}
