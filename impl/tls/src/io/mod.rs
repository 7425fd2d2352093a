//! Adapters that drive a [`Connection`](crate::Connection) over a transport.

mod pump;
mod stream;
#[cfg(feature = "tokio")]
mod tokio;

#[cfg(feature = "tokio")]
pub use self::tokio::AsyncStream;
pub use stream::Stream;
