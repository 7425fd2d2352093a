//! kemlab's handshakes under [quinn](https://docs.rs/quinn), in the place of rustls.
//!
//! This code is unaudited, and KEMTLS over QUIC is kemlab's own.
//!
//! [`client_config`] and [`server_config`] turn kemlab's configurations into those of `quinn` and
//! `quinn-proto`, for QUIC version 1. A connection's `handshake_data()` is then a [`Progress`], and
//! its `peer_identity()` a `Vec` of [`Certificate`](tls::pki::Certificate)s. `examples/echo.rs` has
//! a whole program.
//!
//! ```
//! use kemlab_quic::tls::crypto::{KemAlg, SigAlg};
//! use kemlab_quic::tls::pki::{Hierarchy, Template};
//! use kemlab_quic::tls::{ClientConfig, ServerConfig};
//!
//! let leaf = Template::server(["example.test".parse()?]);
//! let pki = Hierarchy::generate(&leaf, KemAlg::MLKEM768, SigAlg::MLDSA44, SigAlg::MLDSA44)?;
//! let client = ClientConfig::builder(pki.trust_root()).alpn(["h3"]).build()?;
//! let server = ServerConfig::builder(pki.leaf).alpn(["h3"]).build()?;
//! let client: quinn::ClientConfig = kemlab_quic::client_config(client)?;
//! let server: quinn::ServerConfig = kemlab_quic::server_config(server)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A KEMTLS client is connected when it has sent its Finished, a round trip before it has the
//! server's. What it sends until then has neither forward secrecy nor downgrade protection, and
//! [`Progress::complete`] waits for both. What it receives is authentic from the first packet.

mod config;
mod congestion;
mod keys;
mod progress;
mod retry;
mod session;

pub use config::{Client, Server, client_config, server_config, transport_config};
pub use congestion::for_large_handshakes;
pub use kemlab_tls as tls;
pub use progress::Progress;
