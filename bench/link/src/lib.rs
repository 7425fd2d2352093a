//! An emulated network link, and a model of it. Neither knows anything of TLS.
//!
//! A [`Link`] is two network namespaces with a TUN device each, and a relay that delays,
//! rate-limits and drops the IP packets between them. Both ends are the kernel's own TCP. It needs
//! Linux but no privileges, and changes nothing on the host.
//!
//! [`model`] simulates the same TCP packet by packet, on any system and in no time. A [`Host`] speaks
//! UDP, and the same one runs on either.
//!
//! ```
//! use kemlab_link::{Network, model::{Model, Script}};
//! use std::time::Duration;
//!
//! let network = Network::new(Duration::from_millis(100), 1000.0);
//! let script = Script::of_sizes(&[300, 5000]);
//! let outcome = Model::new(&network).run(&script, 0).expect("nothing is lost");
//! // One round trip to connect, one for the request and its answer.
//! assert_eq!(outcome.flight_done(1).as_millis(), 200);
//! ```

mod buffers;
mod capture;
mod cpu;
mod headroom;
mod host;
pub mod model;
mod network;
mod shaper;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(not(target_os = "linux"))]
#[path = "unsupported.rs"]
mod platform;

use std::{fmt, time::Duration};

pub use capture::{Packet, PcapWriter, write_pcap};
pub use cpu::CpuWait;
pub use headroom::Headroom;
pub use host::{DATAGRAM_HEADERS, Host};
pub use network::{Congestion, Limit, LossUnit, Network, Side, Tcp};
pub use platform::{
    DatagramWire, Link, Program, Route, Wire, end_with_this_thread, raise_descriptor_limit,
};
pub use shaper::{Bottleneck, derive_seed};

/// Why the link cannot run here, and what would let it.
#[derive(Debug, Clone)]
pub struct Unavailable {
    cause: String,
    remedy: &'static str,
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Unavailable {}

/// What the relay saw of one connection, or of one [`Route`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// Packets offered to the relay, in both directions.
    pub packets: u64,
    /// Packets that the loss pattern dropped.
    pub lost: u64,
    /// Packets dropped because the queue before the rate limit was full.
    pub overflowed: u64,
    /// The longest that the relay held a packet beyond its due time.
    pub lateness: Duration,
    /// Every packet, if a capture was asked for.
    pub capture: Vec<Packet>,
}
