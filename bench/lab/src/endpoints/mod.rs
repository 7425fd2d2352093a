//! A client and a server for one cell: their certificates and configurations, their two ends, and
//! their bytes.

mod chains;
mod client;
mod counted;
mod http;
mod keys;
mod outside;
mod over_quic;
mod over_tcp;
mod own;
mod pace;
mod party;
mod peer;
mod process;
mod program;
mod quic_recording;
mod recording;
mod remote;
mod socket;
mod stack;
mod stopwatch;
mod testbed;
mod transcript;
mod workshop;

pub(crate) use client::Client;
pub(crate) use counted::{Counted, read_record};
pub(crate) use http::request as http_request;
pub(crate) use keys::Keys;
pub(crate) use outside::Outside;
pub(crate) use own::{Modelled, Own};
pub(crate) use pace::Pace;
pub(crate) use process::{Unserved, await_listening, shell, shell_status};
pub(crate) use program::Program;
pub use remote::Remote;
pub(crate) use remote::{Probed, connect};
pub(crate) use socket::{cause, run_client, time_left};
pub(crate) use stack::{Able, Serving, Stack, Trip};
pub(crate) use stopwatch::Stopwatch;
pub(crate) use workshop::Workshop;
