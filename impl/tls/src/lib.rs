//! TLS 1.3 and KEMTLS, client and server, with post-quantum and hybrid keys.
//!
//! This code is unaudited, and KEMTLS is no standard.
//!
//! A [`ClientConfig`] or [`ServerConfig`] is built once and shared. A [`Connection`] turns bytes
//! into bytes and does no I/O; [`Stream`] drives one over `std::io`, and `AsyncStream`, with the
//! `tokio` feature, over tokio. [`quic`] has the handshake without records. The server's key decides
//! the protocol: a signature key speaks TLS 1.3, and a KEM key speaks KEMTLS.
//!
//! ```
//! use kemlab_tls::crypto::{KemAlg, SigAlg};
//! use kemlab_tls::pki::{Hierarchy, ServerName, Template};
//! use kemlab_tls::{Authentication, ClientConfig, Connection, ServerConfig};
//!
//! let name: ServerName = "example.test".parse()?;
//! let leaf = Template::server([name.clone()]);
//! let pki = Hierarchy::generate(&leaf, KemAlg::MLKEM768, SigAlg::MLDSA44, SigAlg::MLDSA44)?;
//! let mut client = Connection::client(&ClientConfig::builder(pki.trust_root()).build()?, name)?;
//! let mut server = Connection::server(&ServerConfig::builder(pki.leaf).build()?);
//!
//! server.receive(&client.take_outgoing())?;
//! client.receive(&server.take_outgoing())?;
//! assert_eq!(client.peer_authentication(), Authentication::Implicit);
//! client.send(b"hello")?;
//!
//! server.receive(&client.take_outgoing())?;
//! assert_eq!(server.received(), b"hello");
//! client.receive(&server.take_outgoing())?;
//! assert_eq!(client.peer_authentication(), Authentication::Explicit);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alert;
mod certificates;
mod checks;
mod client;
mod codec;
mod compression;
mod config;
mod connection;
mod error;
mod handshake;
mod hooks;
mod info;
mod io;
mod key_schedule;
pub mod limits;
mod messages;
pub mod quic;
mod record;
mod schemes;
pub mod scout;
mod server;
mod session;
mod suite;
mod tickets;
mod traffic;
mod transcript;

pub use kemlab_crypto as crypto;
pub use kemlab_pki as pki;

pub use alert::Alert;
pub use certificates::{Candidate, Request, Resolver, Verifier};
pub use compression::{Compression, Compressor};
pub use config::{ClientConfig, ClientOptions, ConfigBuilder, ServerConfig, ServerOptions};
pub use connection::Connection;
pub use error::Error;
pub use handshake::{KeyWork, KeyWorkDone};
pub use hooks::{KemSecret, KeyLog, KeyLogFile, ObservedMessage};
pub use info::{Authentication, HandshakeInfo, Mode, Side, Staples};
#[cfg(feature = "tokio")]
pub use io::AsyncStream;
pub use io::Stream;
pub use messages::MessageType;
pub use schemes::default_algorithms;
pub use suite::CipherSuite;
pub use tickets::{Ticket, TicketStore};
