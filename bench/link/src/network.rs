//! What a network is, for the link and the model alike.

use std::time::Duration;

/// One end of the link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// The end that connects.
    Client,
    /// The end that listens.
    Server,
}

impl Side {
    /// The other end.
    pub fn peer(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

/// What one draw of the loss pattern drops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LossUnit {
    /// One IP packet, as on a real network.
    Packet,
    /// All the data packets that a sender emits back to back, as when an emulator drops a buffer
    /// before it is cut into segments.
    Flight,
}

/// A congestion control algorithm of the kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Congestion {
    /// RFC 9438, the default of most systems.
    Cubic,
    /// RFC 5681.
    Reno,
    /// BBR, which paces its packets. The [model](crate::model) does not have it.
    Bbr,
}

impl Congestion {
    /// The kernel's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cubic => "cubic",
            Self::Reno => "reno",
            Self::Bbr => "bbr",
        }
    }
}

/// The settings of TCP at both ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tcp {
    /// The initial congestion window, in segments.
    pub initial_window: u32,
    /// The largest IP packet, in bytes.
    pub mtu: u16,
    /// The congestion control.
    pub congestion: Congestion,
}

impl Tcp {
    /// IPv4 and TCP headers with the timestamp option.
    pub(crate) const HEADERS: usize = 20 + 20 + 12;

    /// The bytes of data in a full segment.
    pub fn segment_bytes(&self) -> usize {
        usize::from(self.mtu).saturating_sub(Self::HEADERS).max(1)
    }

    /// The most bytes that a first flight can hold without waiting for an acknowledgement.
    pub fn window_bytes(&self) -> usize {
        self.segment_bytes() * self.initial_window as usize
    }
}

impl Default for Tcp {
    /// RFC 6928's window of ten segments, Ethernet's MTU, and CUBIC.
    fn default() -> Self {
        Self {
            initial_window: 10,
            mtu: 1500,
            congestion: Congestion::Cubic,
        }
    }
}

/// A path between a client and a server, the same in both directions.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Network {
    /// The round-trip time of a packet of no length.
    pub rtt: Duration,
    /// The rate in each direction, in Mbit/s of IP packets. It must be positive.
    pub rate_mbit: f64,
    /// The share of packets or flights lost in each direction, from 0 up to but excluding 1.
    pub loss: f64,
    /// What is lost at a time.
    pub loss_unit: LossUnit,
    /// The mean length of a run of losses. At 1, losses are independent.
    pub loss_burst: f64,
    /// Each one-way delay varies uniformly by up to this much either way. Packets keep their order.
    pub jitter: Duration,
    /// TCP's settings.
    pub tcp: Tcp,
}

impl Network {
    /// A network without loss or jitter, and with TCP's usual settings.
    pub fn new(rtt: Duration, rate_mbit: f64) -> Self {
        Self {
            rtt,
            rate_mbit,
            loss: 0.0,
            loss_unit: LossUnit::Packet,
            loss_burst: 1.0,
            jitter: Duration::ZERO,
            tcp: Tcp::default(),
        }
    }

    /// How long `bytes` take to pass the rate limit.
    pub fn transmission_time(&self, bytes: usize) -> Duration {
        Duration::from_nanos((bytes as f64 * 8e3 / self.rate_mbit) as u64)
    }
}
