//! The spec against RFC 8448, a second HKDF, and its own stated conditions.

mod certificate;
mod contracts;
mod groups;
mod hybrid;
mod machine;
mod quic;
mod rfc8448;
