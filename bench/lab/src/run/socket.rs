//! One end of a handshake on a socket, with its timers.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use crate::handshake::{Client, Peer};
use crate::results::{Outcome, Times, millis};
use crate::{Error, Result};

/// When a peer first reached each stage.
#[derive(Debug, Default)]
struct Reached {
    /// When it had read what it first answered: for a server, the ClientHello.
    hello: Option<Instant>,
    data_written: Option<Instant>,
    handshake_done: Option<Instant>,
}

/// An I/O error by its kind alone, so that failures can be counted by cause.
pub(crate) fn cause(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => Error::failed(Outcome::TIMEOUT),
        io::ErrorKind::UnexpectedEof => Error::failed("the peer closed the connection early"),
        _ => Error::failed(error),
    }
}

/// Runs `peer` until it has done its part.
fn drive(peer: &mut Peer, mut stream: &TcpStream, deadline: Instant) -> Result<Reached> {
    let time_left = || {
        deadline
            .checked_duration_since(Instant::now())
            .filter(|left| !left.is_zero())
    };
    let time_left = || {
        time_left()
            .ok_or_else(|| Error::failed(Outcome::TIMEOUT))
            .map(Some)
    };
    let (mut reached, mut buffer, mut read_at) =
        (Reached::default(), vec![0; 32 << 10], Instant::now());
    loop {
        let stage = peer.stage();
        reached.hello = reached.hello.or(stage.answered.then_some(read_at));
        reached.handshake_done = reached
            .handshake_done
            .or(stage.handshake_done.then(Instant::now));
        peer.queue_data()?;
        let (stage, output) = (peer.stage(), peer.take_output());
        if !output.is_empty() {
            stream.set_write_timeout(time_left()?).map_err(cause)?;
            stream.write_all(&output).map_err(cause)?;
        }
        reached.data_written = reached
            .data_written
            .or(stage.data_written.then(Instant::now));
        if stage.complete {
            return Ok(reached);
        }

        stream.set_read_timeout(time_left()?).map_err(cause)?;
        let len = match stream.read(&mut buffer) {
            Ok(0) => return Err(cause(io::ErrorKind::UnexpectedEof.into())),
            Ok(len) => len,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(cause(error)),
        };
        read_at = Instant::now();
        if let Err(error) = peer.receive(&buffer[..len]) {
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
    deadline: Instant,
) -> Result<Times> {
    let start = Instant::now();
    let stream = connect().map_err(cause)?;
    let connected = start.elapsed();
    let mut peer = client.start()?;
    let reached = drive(&mut peer, &stream, deadline);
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
        client_received_ms: since_start(None),
        server_done_ms: None,
    };
    client.check(&peer).map(|_| times)
}

/// Shakes hands and responds. Returns the time from the ClientHello to the handshake's end.
pub(crate) fn run_server(
    mut peer: Peer,
    stream: &TcpStream,
    deadline: Instant,
) -> Result<Duration> {
    let reached = drive(&mut peer, stream, deadline)?;
    Ok(reached
        .hello
        .zip(reached.handshake_done)
        .map_or(Duration::ZERO, |(hello, done)| done - hello))
}
