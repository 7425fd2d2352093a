//! Moves bytes between a connection and a transport, which may block or give `WouldBlock`.

use std::io::{self, ErrorKind, Read, Write};

use crate::{Connection, Error, KeyWorkDone};

/// Room for a whole record wherever it starts.
const READ_LEN: usize = 32 << 10;
/// The most data that one write takes, which bounds what waits to be sent.
const WRITE_LEN: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Pump {
    pub(super) connection: Connection,
    /// Whether handshake messages may still wait to be sent. Otherwise a read does not write, so
    /// that it takes no wake-up from a task that does.
    flight_due: bool,
}

impl Pump {
    pub(super) fn new(connection: Connection) -> Self {
        Self {
            connection,
            flight_due: true,
        }
    }

    /// Completes the handshake, and sends the last of it.
    pub(super) fn handshake(&mut self, transport: &mut (impl Read + Write)) -> io::Result<()> {
        self.receive_until(transport, |connection| !connection.is_handshaking())?;
        self.flush(transport)
    }

    /// Runs the handshake until it ends or waits for its key.
    #[cfg(feature = "tokio")]
    pub(super) fn next_key_work(
        &mut self,
        transport: &mut (impl Read + Write),
    ) -> io::Result<Option<crate::KeyWork>> {
        self.connection.defer_key_work();
        self.receive_until(transport, |connection| {
            !connection.is_handshaking() || connection.held_len().is_some()
        })?;
        Ok(self.connection.key_work())
    }

    /// While the key is at work, reads on to learn whether the peer has left. It gives `WouldBlock`
    /// if not, also when no more can be held or will come.
    #[cfg(feature = "tokio")]
    pub(super) fn watch(&mut self, transport: &mut (impl Read + Write)) -> io::Error {
        while let Some(..READ_LEN) = self.connection.held_len() {
            if let Err(error) = self.receive_once(transport) {
                return error;
            }
        }
        ErrorKind::WouldBlock.into()
    }

    pub(super) fn finish_key_work(
        &mut self,
        transport: &mut impl Write,
        done: KeyWorkDone,
    ) -> io::Result<()> {
        let finished = match self.connection.finish_key_work(done) {
            // The data before the end is delivered first, and the transport then ends again.
            Err(Error::Truncated) => Ok(()),
            finished => finished,
        };
        self.after_input(transport, true, finished)
    }

    /// Receives until the connection holds data, or the peer has closed.
    pub(super) fn fill(&mut self, transport: &mut (impl Read + Write)) -> io::Result<()> {
        let is_ready = |connection: &Connection| {
            !connection.received().is_empty() || connection.peer_has_closed()
        };
        // Data that came before a failure is delivered first; the next read fails.
        match self.receive_until(transport, is_ready) {
            Err(error) if self.connection.received().is_empty() => return Err(error),
            _ => {}
        }
        // The peer may be waiting for our Finished. A failure here shows again at the next write.
        _ = self.send_flight(transport);
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        transport: &mut (impl Read + Write),
        data: &[u8],
    ) -> io::Result<usize> {
        self.receive_until(transport, |connection| {
            connection.can_send() || !connection.is_handshaking()
        })?;
        // A short flight that is still here shares its packets with the data.
        if self.connection.outgoing().len() >= READ_LEN {
            self.drain(transport)?;
        }
        let data = &data[..data.len().min(WRITE_LEN)];
        match self.connection.send(data) {
            Err(Error::Usage(_)) if self.connection.is_handshaking() => {
                self.handshake(transport)?;
                self.connection.send(data)?;
            }
            sent => sent?,
        }
        match self.drain(transport) {
            // The data is taken, and goes with the next write or flush.
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Ok(data.len())
            }
            drained => drained.map(|()| data.len()),
        }
    }

    pub(super) fn flush(&mut self, transport: &mut impl Write) -> io::Result<()> {
        self.drain(transport)?;
        transport.flush()
    }

    fn drain(&mut self, transport: &mut impl Write) -> io::Result<()> {
        while !self.connection.outgoing().is_empty() {
            match transport.write(self.connection.outgoing()) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(len) => self.connection.consume_outgoing(len),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Sends what the handshake has written, as far as the transport takes it now.
    fn send_flight(&mut self, transport: &mut impl Write) -> io::Result<()> {
        if self.flight_due {
            match self.flush(transport) {
                Ok(()) => self.flight_due = false,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn receive_until(
        &mut self,
        transport: &mut (impl Read + Write),
        done: fn(&Connection) -> bool,
    ) -> io::Result<()> {
        while !done(&self.connection) {
            self.connection.check_alive()?;
            if let Some(work) = self.connection.key_work() {
                self.finish_key_work(transport, work.run())?;
                continue;
            }
            // A peer that has refused us may be gone, and its alert says more than a broken pipe.
            let sent = self.send_flight(transport);
            self.receive_once(transport).map_err(|error| match sent {
                Err(unsent) if error.kind() != ErrorKind::InvalidData => unsent,
                _ => error,
            })?;
        }
        Ok(())
    }

    fn receive_once(&mut self, transport: &mut (impl Read + Write)) -> io::Result<()> {
        let mut buffer = [0; READ_LEN];
        let was_handshaking = self.connection.is_handshaking();
        let received = match transport.read(&mut buffer) {
            Ok(0) => self.connection.receive_eof(),
            Ok(len) => self.connection.receive(&buffer[..len]),
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
            Err(error) => return Err(error),
        };
        self.after_input(transport, was_handshaking, received)
    }

    fn after_input(
        &mut self,
        transport: &mut impl Write,
        was_handshaking: bool,
        received: Result<(), Error>,
    ) -> io::Result<()> {
        self.flight_due |= was_handshaking;
        // The alert is a courtesy; the caller needs the cause.
        Ok(received.inspect_err(|_| _ = self.flush(transport))?)
    }
}
