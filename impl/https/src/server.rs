//! The HTTPS server.

use std::{
    convert::Infallible,
    fmt,
    io::{self, ErrorKind},
    net::SocketAddr,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use kemlab_tls::{AsyncStream, HandshakeInfo, ServerConfig};
use socket2::{Domain, Socket, Type};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::{
    STACK_LEN,
    key_threads::KeyThreads,
    pages,
    stalled::{Handshakes, Place},
};

const BACKLOG: i32 = 4096;
/// How long a client may leave a request unsent or a response unread, and a shutdown may take.
const PATIENCE: Duration = Duration::from_secs(30);
/// The most that is buffered of a request's head, and of a response.
const HTTP_BUFFER_LEN: usize = 16 << 10;
/// The wait for a descriptor or a place to come free, which keeps a full server from spinning.
const PAUSE: Duration = Duration::from_millis(50);

/// Something that happened to a client. Its text is escaped, so it is safe to print.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The server is ready for clients, and for the signal to stop.
    Listening(SocketAddr),
    /// A handshake is complete.
    Connected(SocketAddr, &'a HandshakeInfo),
    /// A handshake has failed or timed out.
    Refused(SocketAddr, &'a io::Error),
    /// No connection can be accepted for now, as when descriptors have run out. It comes at most
    /// once a minute.
    AcceptFailed(&'a io::Error),
}

type Listener = dyn Fn(Event<'_>) + Send + Sync;

/// A bound server that has yet to run.
pub struct Server {
    listener: std::net::TcpListener,
    max_connections: usize,
    shared: Shared,
}

struct Shared {
    config: ServerConfig,
    key_threads: KeyThreads,
    handshake_timeout: Duration,
    on_event: Box<Listener>,
}

impl Server {
    /// Listens on `address`, where port 0 takes any free one.
    pub fn bind(address: SocketAddr, config: ServerConfig) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        #[cfg(unix)]
        socket.set_reuse_address(true)?;
        socket.bind(&address.into())?;
        socket.listen(BACKLOG)?;
        socket.set_nonblocking(true)?;
        let shared = Shared {
            config,
            key_threads: KeyThreads::default(),
            handshake_timeout: Duration::from_secs(10),
            on_event: Box::new(|_| ()),
        };
        Ok(Self {
            listener: socket.into(),
            max_connections: 10_000,
            shared,
        })
    }

    /// The address that was bound.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// How long a handshake may take. The default is 10 seconds.
    #[must_use]
    pub fn handshake_timeout(mut self, limit: Duration) -> Self {
        self.shared.handshake_timeout = limit;
        self
    }

    /// How many connections may be open; the default is 10,000. At that number, or with no
    /// descriptor left, the oldest handshake that has stalled for a second makes way for a new client.
    #[must_use]
    pub fn max_connections(mut self, limit: usize) -> Self {
        self.max_connections = limit.max(1);
        self
    }

    /// Calls `listener`, from any thread, with each [`Event`].
    #[must_use]
    pub fn on_event(mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.shared.on_event = Box::new(listener);
        self
    }

    /// Serves on threads of its own until SIGINT or SIGTERM, and lets open requests finish. A second
    /// signal ends them too.
    pub fn run(self) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .thread_stack_size(STACK_LEN)
            .enable_all()
            .build()?;
        let served = runtime.block_on(async {
            let (first, second) = (stop_signals(1)?, stop_signals(2)?);
            tokio::select! {
                served = self.serve_until(first) => served,
                () = second => Ok(()),
            }
        });
        // A signature that is under way has no client any more.
        runtime.shutdown_background();
        served
    }

    /// Serves on the caller's tokio runtime until `stop` completes, and lets open requests finish.
    pub async fn serve_until(self, stop: impl Future<Output = ()>) -> io::Result<()> {
        let (listener, shared) = (TcpListener::from_std(self.listener)?, Arc::new(self.shared));
        let (stopping, mut connections) = (watch::Sender::new(()), JoinSet::new());
        (shared.on_event)(Event::Listening(listener.local_addr()?));
        let accepting = async {
            let (handshakes, mut reported) = (Handshakes::default(), None::<Instant>);
            loop {
                let accepted = listener.accept().await;
                while connections.try_join_next().is_some() {}
                match accepted {
                    Ok((socket, peer)) => {
                        while connections.len() >= self.max_connections {
                            make_room(&handshakes, &mut connections).await;
                        }
                        connections.spawn(shared.clone().serve(
                            socket,
                            peer,
                            handshakes.enter(),
                            stopping.subscribe(),
                        ));
                    }
                    Err(error)
                        if matches!(
                            error.kind(),
                            ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset
                        ) => {}
                    Err(error) => {
                        if reported.is_none_or(|last| last.elapsed().as_secs() >= 60) {
                            reported = Some(Instant::now());
                            (shared.on_event)(Event::AcceptFailed(&error));
                        }
                        make_room(&handshakes, &mut connections).await;
                    }
                }
            }
        };
        tokio::select! {
            () = stop => {}
            () = accepting => {}
        }
        drop(listener);
        stopping.send_replace(());
        _ = timeout(PATIENCE, async {
            while connections.join_next().await.is_some() {}
        })
        .await;
        Ok(())
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("listener", &self.listener)
            .finish_non_exhaustive()
    }
}

/// Evicts a stalled handshake, and waits a moment for any connection to end.
async fn make_room(handshakes: &Handshakes, connections: &mut JoinSet<()>) {
    handshakes.evict_oldest();
    tokio::select! {
        Some(_) = connections.join_next() => {}
        () = sleep(PAUSE) => {}
    }
}

impl Shared {
    async fn serve(
        self: Arc<Self>,
        socket: TcpStream,
        peer: SocketAddr,
        mut place: Place,
        mut stopping: watch::Receiver<()>,
    ) {
        // A socket that refuses these still works.
        _ = socket.set_nodelay(true);
        #[cfg(target_os = "linux")]
        drop(socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(PATIENCE)));

        let mut stream = AsyncStream::server(&self.config, socket);
        let gave_up = |why: String| Err(io::Error::new(ErrorKind::TimedOut, why));
        let shaken = tokio::select! {
            shaken = stream.handshake_with(|work| self.key_threads.run(work.algorithm(), || work.run())) => shaken,
            () = sleep(self.handshake_timeout) => gave_up(format!("the handshake took over {:?}", self.handshake_timeout)),
            () = place.evicted() => gave_up("the handshake stalled, and the server is full".into()),
            _ = stopping.changed() => return,
        };
        drop(place);
        if let Err(error) = shaken {
            (self.on_event)(Event::Refused(peer, &error));
            return linger(stream.into_parts().1, &error).await;
        }
        let summary = stream.connection().info().map_or_else(String::new, |info| {
            (self.on_event)(Event::Connected(peer, info));
            info.to_string()
        });

        let service = service_fn(|request| {
            std::future::ready(Ok::<_, Infallible>(pages::answer(&request, &summary)))
        });
        let mut builder = http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(PATIENCE)
            .max_buf_size(HTTP_BUFFER_LEN)
            .half_close(true);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        // What goes wrong from here on is the client's leaving, or has had its answer from hyper.
        tokio::select! {
            biased;
            _ = &mut connection => return,
            _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
        }
        _ = connection.await;
    }
}

/// After our alert, reads on for a moment: closing with input unread would reset the connection,
/// and the reset can overtake the alert.
async fn linger(socket: TcpStream, error: &io::Error) {
    let drain = async {
        while socket.readable().await.is_ok() {
            match socket.try_read(&mut [0; 4096]) {
                Ok(1..) => tokio::task::yield_now().await,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                _ => break,
            }
        }
    };
    if error.kind() == ErrorKind::InvalidData
        && socket2::SockRef::from(&socket)
            .shutdown(std::net::Shutdown::Write)
            .is_ok()
    {
        _ = timeout(Duration::from_secs(1), drain).await;
    }
}

/// Completes after `count` signals to stop. The handlers are in place when this returns.
#[cfg(unix)]
fn stop_signals(count: usize) -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    Ok(async move {
        for _ in 0..count {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        }
    })
}

#[cfg(windows)]
fn stop_signals(count: usize) -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        for _ in 0..count {
            interrupt.recv().await;
        }
    })
}
