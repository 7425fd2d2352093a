//! The network of a cell, and the devices at its ends.

use std::time::Duration;

use kemlab_link::{Network, model::Model};
use serde::{Deserialize, Serialize};

use crate::words::{describe, words};

words! {
    /// What one loss takes.
    LossUnit for kemlab_link::LossUnit {
        /// One packet.
        Packet = "packet" => Packet,
        /// All that a sender emits back to back.
        Flight = "flight" => Flight,
    }
}

words! {
    /// The congestion control.
    Congestion for kemlab_link::Congestion {
        /// CUBIC.
        Cubic = "cubic" => Cubic,
        /// Reno.
        Reno = "reno" => Reno,
        /// BBR. The model has it for QUIC alone.
        Bbr = "bbr" => Bbr,
    }
}

words! {
    /// How clients that share a rate begin. It can matter for the whole run, since clients that
    /// start together may go on queueing behind each other.
    #[derive(Default)]
    Start {
        /// Evenly over the time of one handshake.
        #[default]
        Spread = "spread",
        /// All at one moment.
        Together = "together",
    }
}

fn no_slowdown() -> f64 {
    1.0
}

/// The network that a handshake crosses, and the devices at its ends.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conditions {
    /// The round-trip time.
    pub rtt_ms: f64,
    /// The rate in each direction, unless the uplink has its own.
    pub rate_mbit: f64,
    /// The loss in each direction.
    pub loss_percent: f64,
    /// What one loss takes.
    pub loss_unit: LossUnit,
    /// The mean length of a run of losses.
    pub loss_burst: f64,
    /// How far a one-way delay varies either way.
    pub jitter_ms: f64,
    /// How many back-to-back clients share the rate.
    pub share: u32,
    /// How they begin.
    #[serde(default)]
    pub start: Start,
    /// The initial window, in TCP segments or QUIC datagrams.
    pub initial_window: u32,
    /// The client's first receive window in bytes, if it is not the default.
    #[serde(default)]
    pub receive_window: Option<u32>,
    /// The largest IP packet.
    pub mtu: u16,
    /// The congestion control.
    pub congestion: Congestion,
    /// The client's sending rate in Mbit/s, if it is not `rate_mbit`.
    #[serde(default)]
    pub uplink: Option<f64>,
    /// How many times as long the client's computation takes as on this machine.
    #[serde(default = "no_slowdown")]
    pub client_slowdown: f64,
    /// The same for the server's.
    #[serde(default = "no_slowdown")]
    pub server_slowdown: f64,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            rtt_ms: 30.9,
            rate_mbit: 1000.0,
            loss_percent: 0.0,
            loss_unit: LossUnit::Packet,
            loss_burst: 1.0,
            jitter_ms: 0.0,
            share: 1,
            start: Start::Spread,
            initial_window: 10,
            receive_window: None,
            mtu: 1500,
            congestion: Congestion::Cubic,
            uplink: None,
            client_slowdown: no_slowdown(),
            server_slowdown: no_slowdown(),
        }
    }
}

impl Conditions {
    /// A real network, of which nothing is set. A rate of zero marks it.
    pub(crate) fn unknown() -> Self {
        Self {
            rtt_ms: 0.0,
            rate_mbit: 0.0,
            ..Self::default()
        }
    }

    /// How long bytes from the client and bytes from the server take to pass their rates.
    pub(crate) fn transmission_ms(&self, up: f64, down: f64) -> f64 {
        8e-3 * (up / self.uplink.unwrap_or(self.rate_mbit) + down / self.rate_mbit)
    }

    /// The client's and the server's.
    pub(crate) fn slowdowns(&self) -> [f64; 2] {
        [self.client_slowdown, self.server_slowdown]
    }

    pub(crate) fn model(&self) -> Model {
        Model::new(&self.network()).starting_together(self.start == Start::Together)
    }

    /// These conditions as the link and the model take them.
    pub fn network(&self) -> Network {
        let mut network = Network::new(Duration::from_secs_f64(self.rtt_ms / 1e3), self.rate_mbit);
        network.loss = self.loss_percent / 100.0;
        network.uplink_mbit = self.uplink;
        network.loss_unit = self.loss_unit.into();
        network.loss_burst = self.loss_burst;
        network.jitter = Duration::from_secs_f64(self.jitter_ms / 1e3);
        network.tcp.initial_window = self.initial_window;
        network.tcp.receive_window = self.receive_window;
        network.tcp.mtu = self.mtu;
        network.tcp.congestion = self.congestion.into();
        network
    }
}

impl std::fmt::Display for Conditions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slowed = |side, factor: f64| (factor != 1.0, format!("{side} {factor} times slower"));
        let devices = describe([
            slowed("client", self.client_slowdown),
            slowed("server", self.server_slowdown),
        ]);
        if self.rate_mbit == Self::unknown().rate_mbit {
            return f.pad(&[vec!["a real network".into()], devices].concat().join(", "));
        }
        let usual = Self::default();
        let by_flight = self.loss_unit == LossUnit::Flight;
        let parts = describe([
            (true, format!("{} ms", self.rtt_ms)),
            (true, format!("{} Mbit/s", self.rate_mbit)),
            (
                self.uplink.is_some(),
                format!("{} Mbit/s up", self.uplink.unwrap_or(0.0)),
            ),
            (
                self.loss_percent > 0.0,
                format!(
                    "{} % loss{}",
                    self.loss_percent,
                    if by_flight { " by flight" } else { "" }
                ),
            ),
            (
                self.loss_burst > 1.0,
                format!("bursts of {}", self.loss_burst),
            ),
            (
                self.jitter_ms > 0.0,
                format!("jitter {} ms", self.jitter_ms),
            ),
            (self.share > 1, format!("shared by {}", self.share)),
            (self.start == Start::Together, "starting together".into()),
            (
                self.initial_window != usual.initial_window,
                format!("window {}", self.initial_window),
            ),
            (
                self.receive_window.is_some(),
                format!("receive window {} B", self.receive_window.unwrap_or(0)),
            ),
            (self.mtu != usual.mtu, format!("MTU {}", self.mtu)),
            (
                self.congestion != usual.congestion,
                self.congestion.to_string(),
            ),
        ]);
        f.pad(&[parts, devices].concat().join(", "))
    }
}
