//! The adapter for tokio.

use std::{
    future::poll_fn,
    io::{self, ErrorKind, Read, Write},
    pin::{Pin, pin},
    task::{Context, Poll, ready},
};

use kemlab_pki::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::pump::Pump;
use crate::{ClientConfig, Connection, Error, KeyWork, KeyWorkDone, ServerConfig};

/// What [`Stream`](crate::Stream) is for `std::io`, for tokio. Shutting it down sends `close_notify`.
///
/// Before splitting it between two tasks, await [`Self::handshake`] or write from one of them
/// first: until then a write must read too, and a transport wakes only one reader.
#[derive(Debug)]
pub struct AsyncStream<T> {
    pump: Pump,
    transport: T,
}

impl<T: AsyncRead + AsyncWrite + Unpin> AsyncStream<T> {
    /// A client's stream to the server `name`. Nothing is sent yet.
    pub fn client(config: &ClientConfig, name: ServerName, transport: T) -> Result<Self, Error> {
        Connection::client(config, name).map(|connection| Self::new(connection, transport))
    }

    /// A server's stream. Nothing is read yet.
    pub fn server(config: &ServerConfig, transport: T) -> Self {
        Self::new(Connection::server(config), transport)
    }

    /// Drives `connection` over `transport`.
    pub fn new(connection: Connection, transport: T) -> Self {
        Self {
            transport,
            pump: Pump::new(connection),
        }
    }

    /// Runs the handshake to its end, where a peer with a certificate is explicitly authenticated.
    pub async fn handshake(&mut self) -> io::Result<()> {
        poll_fn(|cx| self.poll(cx, |pump, transport| pump.handshake(transport))).await
    }

    /// As [`Self::handshake`], but signing and decapsulating with our certified key are left to
    /// `run`, so that they need not hold up the runtime. If the peer leaves meanwhile, the future
    /// that `run` gave is dropped, and the handshake fails.
    pub async fn handshake_with<F: Future<Output = io::Result<KeyWorkDone>>>(
        &mut self,
        mut run: impl FnMut(KeyWork) -> F,
    ) -> io::Result<()> {
        while let Some(work) =
            poll_fn(|cx| self.poll(cx, |pump, io| pump.next_key_work(io))).await?
        {
            let mut running = pin!(run(work));
            // The peer is looked for first, so that no work starts for one that is gone.
            let done = poll_fn(|cx| match self.poll(cx, |pump, io| Err(pump.watch(io))) {
                Poll::Pending => running.as_mut().poll(cx),
                gone => gone,
            });
            let mut done = Some(done.await?);
            let mut finish = |pump: &mut Pump, io: &mut Polled<'_, '_, T>| {
                done.take()
                    .map_or(Ok(()), |done| pump.finish_key_work(io, done))
            };
            poll_fn(|cx| self.poll(cx, &mut finish)).await?;
        }
        self.handshake().await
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

    fn poll<R>(
        &mut self,
        cx: &mut Context<'_>,
        step: impl FnOnce(&mut Pump, &mut Polled<'_, '_, T>) -> io::Result<R>,
    ) -> Poll<io::Result<R>> {
        match step(
            &mut self.pump,
            &mut Polled {
                transport: &mut self.transport,
                cx,
            },
        ) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Poll::Pending,
            result => Poll::Ready(result),
        }
    }
}

impl<T: AsyncRead + AsyncWrite + Unpin> AsyncRead for AsyncStream<T> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        if buffer.remaining() > 0 {
            ready!(this.poll(cx, |pump, transport| pump.fill(transport)))?;
            let connection = &mut this.pump.connection;
            let len = buffer.remaining().min(connection.received().len());
            buffer.put_slice(&connection.received()[..len]);
            connection.consume_received(len);
        }
        Poll::Ready(Ok(()))
    }
}

impl<T: AsyncRead + AsyncWrite + Unpin> AsyncWrite for AsyncStream<T> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        data: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.get_mut()
            .poll(cx, |pump, transport| pump.write(transport, data))
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.get_mut()
            .poll(cx, |pump, transport| pump.flush(transport))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.pump.connection.close();
        ready!(self.as_mut().poll_flush(cx))?;
        Pin::new(&mut self.transport).poll_shutdown(cx)
    }
}

/// An async transport as a non-blocking one: where it is pending, it has the task's waker.
struct Polled<'a, 'b, T> {
    transport: &'a mut T,
    cx: &'a mut Context<'b>,
}

fn would_block<R>(poll: Poll<io::Result<R>>) -> io::Result<R> {
    match poll {
        Poll::Ready(result) => result,
        Poll::Pending => Err(ErrorKind::WouldBlock.into()),
    }
}

impl<T: AsyncRead + Unpin> Read for Polled<'_, '_, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut buffer = ReadBuf::new(buffer);
        would_block(Pin::new(&mut *self.transport).poll_read(self.cx, &mut buffer))?;
        Ok(buffer.filled().len())
    }
}

impl<T: AsyncWrite + Unpin> Write for Polled<'_, '_, T> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        would_block(Pin::new(&mut *self.transport).poll_write(self.cx, data))
    }

    fn flush(&mut self) -> io::Result<()> {
        would_block(Pin::new(&mut *self.transport).poll_flush(self.cx))
    }
}
