//! The figures of a cell that a paper or a user may give, by their names in kemlab's own CSV.

use serde::{Deserialize, Serialize};

use crate::words::{fold, nearest, quoted};

/// A span of time in a handshake.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timer {
    /// From `connect` until TCP is up. QUIC has no such step, so there it is 0.
    Connected,
    /// From `connect` until the client has written its request.
    ClientSent,
    /// From `connect` until the client has verified the server's Finished.
    ClientDone,
    /// From `connect` until the client has the whole response.
    ClientReceived,
    /// From when the server has the ClientHello until its handshake is complete.
    ServerDone,
}

/// A figure that needs no samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cost {
    ClientCpu,
    ServerCpu,
    Bytes,
    BytesToServer,
    BytesToClient,
    PublicKeyBytes,
    BytesOverWindow,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Metric {
    /// A quantile of a timer, or else its mean.
    Time(Timer, Option<f64>),
    Cost(Cost),
    /// Of a load test.
    Rate,
}

const TIMERS: [(&str, Timer); 5] = [
    ("connected_ms", Timer::Connected),
    ("client_sent_ms", Timer::ClientSent),
    ("client_done_ms", Timer::ClientDone),
    ("client_received_ms", Timer::ClientReceived),
    ("server_done_ms", Timer::ServerDone),
];
const STATISTICS: [(&str, Option<f64>); 4] = [
    ("mean", None),
    ("median", Some(0.5)),
    ("p95", Some(0.95)),
    ("p99", Some(0.99)),
];
const OTHERS: [(&str, Metric); 8] = [
    ("client_cpu_ms", Metric::Cost(Cost::ClientCpu)),
    ("server_cpu_ms", Metric::Cost(Cost::ServerCpu)),
    ("bytes", Metric::Cost(Cost::Bytes)),
    ("bytes_to_server", Metric::Cost(Cost::BytesToServer)),
    ("bytes_to_client", Metric::Cost(Cost::BytesToClient)),
    ("public_key_bytes", Metric::Cost(Cost::PublicKeyBytes)),
    ("bytes_over_window", Metric::Cost(Cost::BytesOverWindow)),
    ("handshakes_per_second", Metric::Rate),
];

impl Metric {
    /// Each with its title, which is its name with a space before the statistic.
    fn all() -> impl Iterator<Item = (String, Self)> {
        let times = TIMERS.into_iter().flat_map(|(timer_name, timer)| {
            STATISTICS.map(|(name, q)| (format!("{timer_name} {name}"), Self::Time(timer, q)))
        });
        times.chain(OTHERS.map(|(name, metric)| (name.into(), metric)))
    }

    pub(crate) fn title(self) -> String {
        let found = Self::all().find(|&(_, metric)| metric == self);
        found.map(|(title, _)| title).unwrap_or_default()
    }

    pub(crate) fn unit(self) -> &'static str {
        match self {
            Self::Time(..) | Self::Cost(Cost::ClientCpu | Cost::ServerCpu) => "ms",
            Self::Cost(_) => "B",
            Self::Rate => "a second",
        }
    }
}

impl TryFrom<String> for Metric {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let plain = |name: &str| fold(name).replace(' ', "");
        let found = Self::all().find(|(title, _)| plain(title) == plain(&name));
        found.map(|(_, metric)| metric).ok_or_else(|| {
            let names = Vec::from_iter(Self::all().map(|(_, metric)| String::from(metric)));
            let nearest = nearest(&name, names.iter().map(String::as_str));
            format!("{} is no figure; the nearest is `{nearest}`", quoted(&name))
        })
    }
}

impl From<Metric> for String {
    fn from(metric: Metric) -> Self {
        metric.title().replace(' ', "_")
    }
}
