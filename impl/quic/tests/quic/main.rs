//! quinn over kemlab's handshake, on loopback.

mod garbage;
#[path = "../../../../cli/tests/host/mod.rs"]
mod host;
mod kemtls;
mod meddling;
mod modes;
mod quic_go;
mod rustls;
mod support;
