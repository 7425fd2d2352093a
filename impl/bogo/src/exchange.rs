//! One connection with the runner: the handshake, then an echo with every bit flipped.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::TcpStream,
};

use anyhow::Result;
use kemlab_tls::{Alert, Error, Stream};

use crate::{
    config::Endpoint,
    expect,
    flags::{Flags, refuse_if_left_out},
};

/// With `-async`, moves one byte at a time.
struct Transport<'a> {
    socket: &'a TcpStream,
    most: usize,
}

impl Read for Transport<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.most);
        self.socket.read(&mut buffer[..len])
    }
}

impl Write for Transport<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write(&bytes[..bytes.len().min(self.most)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn run(
    flags: &Flags,
    endpoint: &Endpoint,
    socket: &TcpStream,
    is_resumption: bool,
) -> Result<()> {
    let most = if flags.has("-async") { 1 } else { usize::MAX };
    let mut stream = Stream::new(endpoint.connection(flags)?, Transport { socket, most });
    let outcome = talk(flags, endpoint, &mut stream);
    if stream.connection().error().is_some_and(is_about_versions)
        && endpoint.seen().client_hellos < 2
        && flags.allows_older_versions()?
    {
        refuse_if_left_out("a runner that will not speak TLS 1.3")?;
    }
    outcome?;
    expect::check(flags, endpoint, stream.connection(), is_resumption)
}

fn is_about_versions(error: &Error) -> bool {
    *error == Error::AlertReceived(Alert::PROTOCOL_VERSION)
        || error.to_string().contains("TLS 1.2 or older")
}

fn talk(flags: &Flags, endpoint: &Endpoint, stream: &mut Stream<Transport<'_>>) -> Result<()> {
    if !flags.has("-implicit-handshake") {
        stream.handshake()?;
    }
    if flags.has("-no-op-extra-handshake") {
        stream.handshake()?;
    }
    if let Some(len) = flags.number("-export-keying-material")? {
        let [label, context] = ["-export-label", "-export-context"]
            .map(|flag| flags.text(flag).unwrap_or_default().as_bytes());
        let mut material = vec![0; len];
        stream
            .connection()
            .export_keying_material(label, context, &mut material)?;
        stream.write_all(&material)?;
    }
    if flags.has("-export-traffic-secrets") {
        let [read, write] = [endpoint.side().peer(), endpoint.side()].map(|sender| {
            let label = format!("{sender}_TRAFFIC_SECRET_0").to_uppercase();
            endpoint.seen().secrets[&label].clone()
        });
        stream.write_all(&[&(read.len() as u16).to_le_bytes()[..], &read, &write].concat())?;
    }
    if flags.has("-shim-writes-first") || flags.has("-read-with-unfinished-write") {
        stream.write_all(b"hello")?;
    }
    if flags.has("-shim-shuts-down") {
        stream.close()?;
        if flags.has("-check-close-notify") {
            io::copy(stream, &mut io::sink())?;
        }
        return Ok(());
    }
    echo(flags, stream)?;
    // The runner may be gone already.
    _ = stream.close();
    Ok(())
}

fn echo(flags: &Flags, stream: &mut Stream<Transport<'_>>) -> Result<()> {
    let mut buffer = vec![0; flags.number("-read-size")?.unwrap_or(512)];
    loop {
        let len = match stream.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(len) => len,
            Err(error)
                if error.kind() == ErrorKind::UnexpectedEof
                    && !stream.connection().is_handshaking()
                    && !flags.has("-check-close-notify") =>
            {
                return Ok(());
            }
            Err(error) => return Err(error.into()),
        };
        if flags.has("-key-update") {
            stream.connection_mut().update_keys()?;
        }
        buffer.iter_mut().for_each(|byte| *byte ^= 0xff);
        stream.write_all(&buffer[..len])?;
    }
}
