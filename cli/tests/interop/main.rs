//! `pki`, `server` and `client`, with each other and with outside programs, on loopback.
//!
//! A test whose program is missing says so and passes, unless `KEMLAB_REQUIRE_ALL=1`.

mod anchors;
mod bouncy_castle;
mod browsers;
mod chains;
mod commands;
mod composites;
mod gnutls;
mod go;
#[path = "../host/mod.rs"]
mod host;
mod openssl;
mod peer;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod portable;
mod released;
#[cfg(target_os = "linux")]
mod strain;
mod support;
#[cfg(unix)]
mod wolfssl;
