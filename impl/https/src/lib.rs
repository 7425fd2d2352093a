//! An HTTPS server and client over kemlab's TLS 1.3 and KEMTLS, on hyper.
//!
//! They are made for trying handshakes out and for load tests. The server has two pages: `/`
//! describes the connection, and `/bytes/N` has N bytes. To serve your own, see the `hyper` example.

mod client;
mod key_threads;
mod pages;
mod server;
mod stalled;

pub use client::{Error, Request, Response, Target};
pub use server::{Event, Server};

/// The name of HTTP/1.1 in ALPN, for the configurations given to this crate.
pub const ALPN: &str = "http/1.1";

/// Room for Classic McEliece, which keeps megabytes on the stack.
const STACK_LEN: usize = 32 << 20;
