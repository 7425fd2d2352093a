//! The values that a stored figure can have. A folder is text, which anyone may have edited.

use std::ops::RangeInclusive;

use super::{Outcome, PacketTrace, Profile, Sample};
use crate::experiment::{Cell, Conditions, Reference, RunSettings};

const TIME: RangeInclusive<f64> = 0.0..=f32::MAX as f64;

/// Words for the first of a cell's figures that no run can have written.
pub(super) fn of_cell(cell: &Cell, profile: &Profile, settings: &RunSettings) -> Option<String> {
    let server_cpu_ms = profile.server_cpu_ms.unwrap_or(0.0);
    of_network(&cell.conditions, settings).or_else(|| {
        first_outside([
            ("client_cpu_ms", profile.client_cpu_ms, 0.0..=1e14),
            ("server_cpu_ms", server_cpu_ms, 0.0..=1e14),
        ])
    })
}

/// The same for what the results are held against.
pub(super) fn of_reference(
    Reference {
        figures, original, ..
    }: &Reference,
) -> Option<String> {
    let mut networks = original.networks.iter();
    let fault = networks.find_map(|network| of_network(network, &original.settings));
    fault.or_else(|| figures.iter().find_map(|table| table.sheet().err()))
}

fn of_network(network: &Conditions, settings: &RunSettings) -> Option<String> {
    first_outside([
        ("rtt_ms", network.rtt_ms, 0.0..=1e6),
        ("rate_mbit", network.rate_mbit, 0.0..=1e6),
        ("uplink", network.uplink.unwrap_or(1.0), 0.001..=1e6),
        ("client_slowdown", network.client_slowdown, 1.0..=1e6),
        ("server_slowdown", network.server_slowdown, 1.0..=1e6),
        ("loss_percent", network.loss_percent, 0.0..=100.0),
        ("jitter_ms", network.jitter_ms, 0.0..=1e6),
        ("loss_burst", network.loss_burst, 1.0..=1e3),
        ("share", network.share.into(), 1.0..=1e3),
        ("initial_window", network.initial_window.into(), 1.0..=1e3),
        (
            "receive_window",
            network.receive_window.map_or(1024.0, f64::from),
            1024.0..=16e6,
        ),
        ("mtu", network.mtu.into(), 576.0..=65_535.0),
        ("timeout_s", settings.timeout_s, 0.0..=1e6),
    ])
}

fn first_outside<const N: usize>(figures: [(&str, f64, RangeInclusive<f64>); N]) -> Option<String> {
    let mut figures = figures.into_iter();
    let (name, value, _) = figures.find(|(_, value, range)| !range.contains(value))?;
    Some(format!("{name} is {value}, which is out of range"))
}

/// Words for the first of a sample's times that is negative or not finite.
pub(super) fn of_sample(sample: &Sample, timeline: &[PacketTrace]) -> Option<String> {
    let mut times = vec![
        ("relay_late_ms", sample.relay_late_ms),
        ("cpu_wait_ms", sample.cpu_wait_ms),
    ];
    if let Outcome::Times(timers) = &sample.outcome {
        times.extend([
            ("connected_ms", timers.connected_ms),
            ("client_sent_ms", timers.client_sent_ms),
            ("client_done_ms", timers.client_done_ms),
            ("client_received_ms", timers.client_received_ms),
            ("server_done_ms", timers.server_done_ms.unwrap_or(0.0)),
        ]);
    }
    for packet in timeline {
        let arrived_ms = packet.arrived_ms.unwrap_or(0.0);
        times.extend([("sent_ms", packet.sent_ms), ("arrived_ms", arrived_ms)]);
    }
    let mut times = times.into_iter();
    let (name, value) = times.find(|&(_, ms)| !TIME.contains(&ms.into()))?;
    Some(format!(
        "{name} is {value}, but a time is finite and not negative"
    ))
}
