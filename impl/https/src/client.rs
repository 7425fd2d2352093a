//! The HTTPS client.

use std::{
    fmt,
    io::{self, Write},
    str::FromStr,
    time::Duration,
};

use http_body_util::{BodyExt, Empty};
use hyper::{Uri, body::Bytes, client::conn::http1, header};
use hyper_util::rt::TokioIo;
use kemlab_tls::{AsyncStream, ClientConfig, HandshakeInfo, pki::ServerName};
use tokio::{net::TcpStream, time::timeout};

use crate::STACK_LEN;

/// Why a request failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text names no server.
    #[error("{0:?} is not HOST:PORT, with or without a path such as /bytes/100")]
    Target(String),
    /// There is no TCP connection.
    #[error("cannot connect to {0}: {1}")]
    Connect(String, io::Error),
    /// The handshake or a record failed.
    #[error(transparent)]
    Tls(#[from] kemlab_tls::Error),
    /// The server's answer is not whole and valid HTTP.
    #[error("the response failed: {0}")]
    Http(String),
    /// The server has been silent for this long.
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    /// The body could not be written, or the client could not start.
    #[error(transparent)]
    Output(io::Error),
}

impl From<hyper::Error> for Error {
    fn from(error: hyper::Error) -> Self {
        let cause = std::error::Error::source(&error);
        Self::Http(cause.map_or(error.to_string(), |cause| format!("{error}: {cause}")))
    }
}

/// A server and a page: `HOST:PORT`, which may go on with a path, or an `https://` URL.
#[derive(Clone, Debug)]
pub struct Target {
    host: ServerName,
    port: u16,
    path: String,
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let has_scheme = text
                .split_once("://")
                .is_some_and(|(scheme, _)| !scheme.contains('/'));
            let url: Uri = if has_scheme {
                text.parse()
            } else {
                format!("https://{text}").parse()
            }
            .ok()?;
            let authority = url
                .authority()
                .filter(|_| url.scheme_str() == Some("https"))?;
            // Anything else after the host is a port out of range, and anything before it a user name.
            let port = match authority.as_str().strip_prefix(authority.host())? {
                "" => 443,
                _ => authority.port_u16()?,
            };
            let query = url
                .query()
                .map(|query| format!("?{query}"))
                .unwrap_or_default();
            Some(Self {
                host: authority.host().parse().ok()?,
                port,
                path: format!("{}{query}", url.path()),
            })
        };
        parse().ok_or_else(|| Error::Target(text.into()))
    }
}

fn authority(host: &ServerName, port: u16) -> String {
    let host = host.to_string();
    if host.contains(':') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&authority(&self.host, self.port))
    }
}

/// One GET on a connection of its own.
#[derive(Clone, Debug)]
pub struct Request {
    config: ClientConfig,
    target: Target,
    name: ServerName,
    patience: Duration,
}

/// What a request brought, besides its body.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// The handshake.
    pub handshake: HandshakeInfo,
}

impl Request {
    /// A request to `target`, whose host the certificate must name.
    pub fn new(config: ClientConfig, target: Target) -> Self {
        Self {
            config,
            name: target.host.clone(),
            target,
            patience: Duration::from_secs(30),
        }
    }

    /// The name for the certificate, SNI and the `Host` header, in place of the target's host.
    #[must_use]
    pub fn name(self, name: ServerName) -> Self {
        Self { name, ..self }
    }

    /// The longest wait for the connection, for the response, and for each part of its body. The
    /// default is 30 seconds.
    #[must_use]
    pub fn timeout(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Sends the request, and writes the body to `out` as it comes. This blocks.
    pub fn get(&self, out: &mut (impl Write + Send)) -> Result<Response, Error> {
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .map_err(Error::Output)?;
            let response = runtime.block_on(self.fetch(out));
            // A name look-up that has timed out cannot be ended, and is not waited for.
            runtime.shutdown_background();
            response
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .stack_size(STACK_LEN)
                .spawn_scoped(scope, run)
                .map_err(Error::Output)?;
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    async fn within<T>(&self, step: impl Future<Output = T>) -> Result<T, Error> {
        timeout(self.patience, step)
            .await
            .map_err(|_| Error::Timeout(self.patience))
    }

    async fn fetch(&self, out: &mut impl Write) -> Result<Response, Error> {
        let connected = self
            .within(TcpStream::connect((
                self.target.host.to_string(),
                self.target.port,
            )))
            .await?;
        let socket = connected.map_err(|error| Error::Connect(self.target.to_string(), error))?;
        _ = socket.set_nodelay(true);
        let mut stream = AsyncStream::client(&self.config, self.name.clone(), socket)?;
        let status = self.exchange(&mut stream, out).await;
        // hyper wraps what TLS reports, or drops it.
        if let (Err(_), Some(error)) = (&status, stream.connection().error()) {
            return Err(error.clone().into());
        }
        let status = status?;
        let handshake = stream
            .connection()
            .info()
            .ok_or(kemlab_tls::Error::ClosedInHandshake)?;
        Ok(Response {
            status,
            handshake: handshake.clone(),
        })
    }

    /// The handshake runs within the first write, so a KEMTLS request does not wait for its end.
    async fn exchange(
        &self,
        stream: &mut AsyncStream<TcpStream>,
        out: &mut impl Write,
    ) -> Result<u16, Error> {
        let request = hyper::Request::get(&self.target.path)
            .header(header::HOST, authority(&self.name, self.target.port))
            .header(
                header::USER_AGENT,
                concat!("kemlab/", env!("CARGO_PKG_VERSION")),
            )
            .header(header::CONNECTION, "close")
            .body(Empty::<Bytes>::new())
            .map_err(|_| Error::Target(self.target.path.clone()))?;
        let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        let pending = sender.send_request(request);
        let mut download = std::pin::pin!(async {
            let mut response = self.within(pending).await??;
            while let Some(frame) = self.within(response.frame()).await? {
                if let Some(data) = frame?.data_ref() {
                    out.write_all(data).map_err(Error::Output)?;
                }
            }
            out.flush().map_err(Error::Output)?;
            Ok(response.status().as_u16())
        });
        tokio::select! {
            status = &mut download => status,
            ended = connection => match (download.await, ended) {
                (Err(Error::Http(_)), Err(cause)) => Err(cause.into()),
                (status, _) => status,
            },
        }
    }
}
