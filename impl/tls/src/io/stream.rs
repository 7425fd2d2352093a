//! The adapter for `std::io`.

use std::io::{self, Read, Write};

use kemlab_pki::ServerName;

use super::pump::Pump;
use crate::{ClientConfig, Connection, Error, ServerConfig};

/// A connection over a transport such as a `TcpStream`.
///
/// The first read or write runs as much of the handshake as it needs, so a KEMTLS client's request
/// leaves with its Finished. A read gives 0 only after the peer's `close_notify`; a transport that
/// ends without one gives `UnexpectedEof`.
#[derive(Debug)]
pub struct Stream<T> {
    pump: Pump,
    transport: T,
}

impl<T: Read + Write> Stream<T> {
    /// A client's stream to the server `name`. Nothing is sent yet.
    pub fn client(config: &ClientConfig, name: ServerName, transport: T) -> Result<Self, Error> {
        Ok(Self::new(Connection::client(config, name)?, transport))
    }

    /// A server's stream. Nothing is read yet.
    pub fn server(config: &ServerConfig, transport: T) -> Self {
        Self::new(Connection::server(config), transport)
    }

    /// Drives `connection` over `transport`.
    pub fn new(connection: Connection, transport: T) -> Self {
        Self {
            pump: Pump::new(connection),
            transport,
        }
    }

    /// Runs the handshake to its end, where a peer with a certificate is explicitly authenticated.
    pub fn handshake(&mut self) -> io::Result<()> {
        self.pump.handshake(&mut self.transport)
    }

    /// Sends `close_notify`. The transport stays open, and the peer's data can still be read.
    pub fn close(&mut self) -> io::Result<()> {
        self.pump.connection.close();
        self.flush()
    }

    /// The connection, for what it has negotiated and for its exporter.
    pub fn connection(&self) -> &Connection {
        &self.pump.connection
    }

    /// The connection, for a KeyUpdate. What it then has to send goes with the next write or flush.
    pub fn connection_mut(&mut self) -> &mut Connection {
        &mut self.pump.connection
    }

    /// The transport.
    pub fn transport(&self) -> &T {
        &self.transport
    }

    /// Takes the stream apart.
    pub fn into_parts(self) -> (Connection, T) {
        (self.pump.connection, self.transport)
    }
}

impl<T: Read + Write> Read for Stream<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !buffer.is_empty() {
            self.pump.fill(&mut self.transport)?;
        }
        Ok(self.pump.connection.read(buffer))
    }
}

impl<T: Read + Write> Write for Stream<T> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.pump.write(&mut self.transport, data)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pump.flush(&mut self.transport)
    }
}
