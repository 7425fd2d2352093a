//! What a network is, for the link and the model alike.

use std::time::Duration;

use crate::buffers::{MOST_SEND_BUFFER, MOST_UNSCALED_WINDOW, Offer, WINDOW_UNIT};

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
    /// The client's first receive window in bytes, which the kernel rounds up to whole segments,
    /// and two at least.
    /// If none, it is Linux's 64 kB, or more where the initial congestion window needs it.
    pub receive_window: Option<u32>,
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

    /// The most bytes that the server's first flight can hold without waiting for an
    /// acknowledgement.
    pub fn window_bytes(&self) -> usize {
        self.first_window(Side::Server).0
    }

    /// The most bytes that one side's first flight can hold without waiting for an
    /// acknowledgement, and what sets that limit.
    pub fn first_window(&self, from: Side) -> (usize, Limit) {
        let offered = Offer::of(self, from.peer()).window;
        let by_peer = match from {
            Side::Client => (offered.min(MOST_UNSCALED_WINDOW), Limit::SynAck),
            Side::Server => (offered.next_multiple_of(WINDOW_UNIT), Limit::ReceiveWindow),
        };
        let own = self.segment_bytes() * self.initial_window as usize;
        [by_peer, (MOST_SEND_BUFFER, Limit::SendBuffer)]
            .into_iter()
            .fold((own, Limit::InitialWindow), |least, other| {
                if other.0 < least.0 { other } else { least }
            })
    }
}

/// What keeps a first flight from being larger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The sender's initial congestion window.
    InitialWindow,
    /// The client's first receive window.
    ReceiveWindow,
    /// The window in the server's SYN-ACK, which TCP does not scale past 64 kB.
    SynAck,
    /// Linux's largest send buffer, of 4 MiB.
    SendBuffer,
    /// What a QUIC server may send before it has validated the client's address.
    Amplification,
    /// The burst that a QUIC sender's pacing lets through.
    Pacing,
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::InitialWindow => "initial window",
            Self::ReceiveWindow => "receive window",
            Self::SynAck => "SYN-ACK's window",
            Self::SendBuffer => "send buffer",
            Self::Amplification => "anti-amplification limit",
            Self::Pacing => "pacing limit",
        })
    }
}

impl Default for Tcp {
    /// RFC 6928's window of ten segments, Ethernet's MTU, and CUBIC.
    fn default() -> Self {
        Self {
            initial_window: 10,
            receive_window: None,
            mtu: 1500,
            congestion: Congestion::Cubic,
        }
    }
}

/// A path between a client and a server.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Network {
    /// The round-trip time of a packet of no length.
    pub rtt: Duration,
    /// The rate in each direction, in Mbit/s of IP packets. It must be positive.
    pub rate_mbit: f64,
    /// The rate from the client, if it is another.
    pub uplink_mbit: Option<f64>,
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
            uplink_mbit: None,
            loss: 0.0,
            loss_unit: LossUnit::Packet,
            loss_burst: 1.0,
            jitter: Duration::ZERO,
            tcp: Tcp::default(),
        }
    }

    /// How long `bytes` from the server take to pass the rate limit.
    pub fn transmission_time(&self, bytes: usize) -> Duration {
        self.transmission_time_from(Side::Server, bytes)
    }

    pub(crate) fn transmission_time_from(&self, from: Side, bytes: usize) -> Duration {
        let uplink = self.uplink_mbit.filter(|_| from == Side::Client);
        Duration::from_nanos((bytes as f64 * 8e3 / uplink.unwrap_or(self.rate_mbit)) as u64)
    }
}
