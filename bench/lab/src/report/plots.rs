//! Which plots a set of results gets.

use super::chart::{MOST_SERIES, Plane, Series, stacked_bars};
use crate::Result;
use crate::experiment::LossUnit;
use crate::papers::Comparison;
use crate::results::{CellResult, Results, Timer};

/// How many networks get a plot of each kind. The tables have every cell.
const MOST_NETWORKS: usize = 4;
const RESPONSE_AXIS: &str = "time until the response, ms";

/// A plot, ready for a page or a paper.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Plot {
    /// What kind it is, in a word or two fit for a file name.
    pub kind: &'static str,
    /// What it shows.
    pub caption: String,
    /// The drawing.
    pub svg: String,
}

/// Groups in the order in which their keys first appear.
fn group<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, members)) => members.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

/// At most `most` of `items`, evenly spread, and words to say so if some are left out.
fn choose<T>(items: Vec<T>, most: usize) -> (Vec<T>, String) {
    let count = items.len();
    let picked = |at: usize| at * most % count < most;
    let chosen: Vec<_> = items
        .into_iter()
        .zip(0..)
        .filter_map(|(item, at)| picked(at).then_some(item))
        .collect();
    let remark = if chosen.len() < count {
        format!(" ({} of {count} shown)", chosen.len())
    } else {
        String::new()
    };
    (chosen, remark)
}

fn name(result: &CellResult) -> String {
    result.cell.handshake.to_string()
}

fn time_against_bytes(network: &str, cells: &[&CellResult]) -> Result<Plot> {
    let dot = |result: &&CellResult| {
        (
            result.profile.largest_flight() as f64 / 1e3,
            result.times(Timer::ClientSent).median(),
        )
    };
    let few = cells.len() <= MOST_SERIES;
    let kind = |result: &&CellResult| {
        let handshake = &result.cell.handshake;
        if few {
            name(result)
        } else {
            format!(
                "{}{}",
                handshake.protocol,
                if handshake.client_leaf.is_some() {
                    ", mutual"
                } else {
                    ""
                }
            )
        }
    };
    let series = |(name, members): (String, Vec<&CellResult>)| Series {
        name,
        dots: members.iter().map(dot).collect(),
        ..Series::default()
    };
    let window = cells[0].cell.conditions.network().tcp.window_bytes() as f64 / 1e3;
    let top = cells
        .iter()
        .map(|result| dot(result).1)
        .filter(|time| time.is_finite())
        .fold(0.0, f64::max);
    let plane = Plane {
        axes: [
            "largest flight, kB",
            "median time until the request is sent, ms",
        ],
        series: group(cells.iter().copied(), kind)
            .into_iter()
            .map(series)
            .collect(),
        guide: Some(([(window, 0.0), (window, top)], "initial window".into())),
        ..Plane::default()
    };
    Ok(Plot {
        kind: "time-bytes",
        caption: format!("Time against bytes at {network}"),
        svg: plane.svg()?,
    })
}

fn distributions(network: &str, cells: &[&CellResult]) -> Result<Plot> {
    let (cells, remark) = choose(cells.to_vec(), MOST_SERIES);
    let series = |result: &&CellResult| {
        let times = result.times(Timer::ClientReceived);
        let line = (0..=198)
            .map(|half| f64::from(half) / 2.0)
            .map(|percent| (times.quantile(percent / 100.0), percent))
            .collect();
        Series {
            name: name(result),
            lines: vec![line],
            ..Series::default()
        }
    };
    let plane = Plane {
        axes: [RESPONSE_AXIS, "handshakes done, %"],
        series: cells.iter().map(series).collect(),
        tight: true,
        ..Plane::default()
    };
    Ok(Plot {
        kind: "distribution",
        caption: format!("Distributions at {network}, to the 99th percentile{remark}"),
        svg: plane.svg()?,
    })
}

/// The median and the tail against loss. Loss by flight and by packet stand side by side.
fn time_against_loss(cells: &[&CellResult]) -> Result<Vec<Plot>> {
    let lossy = || {
        cells
            .iter()
            .filter(|result| result.cell.conditions.loss_percent > 0.0)
    };
    let units = group(lossy(), |result| result.cell.conditions.loss_unit);
    let (handshakes, remark) = choose(
        group(cells.iter().copied(), |result| name(result)),
        MOST_SERIES / units.len().max(1),
    );
    let plot = |(statistic, quantile): (&str, f64)| {
        let line = |(name, members): &(String, Vec<&CellResult>), unit: LossUnit| {
            let on_line = |result: &&&CellResult| {
                result.cell.conditions.loss_percent == 0.0
                    || result.cell.conditions.loss_unit == unit
            };
            let point = |result: &&CellResult| {
                (
                    result.cell.conditions.loss_percent,
                    result.times(Timer::ClientReceived).quantile(quantile),
                )
            };
            let mut dots: Vec<_> = members.iter().filter(on_line).map(point).collect();
            dots.sort_by(|a, b| a.0.total_cmp(&b.0));
            Series {
                name: format!("{name}; loss by {unit}"),
                lines: vec![dots.clone()],
                dots,
            }
        };
        let series = handshakes
            .iter()
            .flat_map(|handshake| units.iter().map(move |&(unit, _)| line(handshake, unit)))
            .collect();
        let plane = Plane {
            axes: ["loss each way, %", RESPONSE_AXIS],
            series,
            ..Plane::default()
        };
        Ok(Plot {
            kind: "time-loss",
            caption: format!(
                "{statistic} against loss at {}{remark}",
                without_loss(&cells[0])
            ),
            svg: plane.svg()?,
        })
    };
    [("The median", 0.5), ("The 95th percentile", 0.95)]
        .into_iter()
        .map(plot)
        .collect()
}

fn without_loss(result: &&CellResult) -> String {
    let mut conditions = result.cell.conditions;
    (conditions.loss_percent, conditions.loss_burst) = (0.0, 1.0);
    conditions.to_string()
}

fn bytes_by_message(cells: &[CellResult]) -> Result<Plot> {
    let distinct = group(cells, |result| &result.cell.handshake)
        .into_iter()
        .map(|(_, members)| members[0])
        .collect();
    let (handshakes, remark): (Vec<&CellResult>, _) = choose(distinct, 2 * MOST_SERIES);
    let messages = handshakes
        .iter()
        .flat_map(|result| &result.profile.messages);
    let parts: Vec<_> = group(messages, |message| message.name.as_str())
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    let bar = |result: &&CellResult| {
        let length = |&part: &&str| {
            result
                .profile
                .messages
                .iter()
                .filter(|m| m.name == part)
                .map(|m| m.bytes as f64 / 1e3)
                .sum()
        };
        (name(result), parts.iter().map(length).collect())
    };
    let svg = stacked_bars(
        "kB, both ways",
        &parts,
        &handshakes.iter().map(bar).collect::<Vec<_>>(),
    )?;
    Ok(Plot {
        kind: "messages",
        caption: format!("Bytes by message{remark}"),
        svg,
    })
}

fn timeline(result: &CellResult) -> Result<Plot> {
    // Later series are drawn on top, and acknowledgements travel beside the data.
    let mut series = [
        "SYN or ACK",
        "data to the server",
        "data to the client",
        "lost",
    ]
    .map(|name| Series {
        name: name.into(),
        ..Series::default()
    });
    let one_way = result.cell.conditions.rtt_ms / 2.0;
    for packet in &result.timeline {
        let (sent, from) = (
            f64::from(packet.sent_ms),
            f64::from(u8::from(packet.from_client)),
        );
        let (kind, end) = match packet.arrived_ms {
            None => (3, (sent + one_way / 2.0, 0.5)),
            Some(arrived) => (
                if packet.payload == 0 {
                    0
                } else {
                    1 + usize::from(!packet.from_client)
                },
                (arrived.into(), 1.0 - from),
            ),
        };
        series[kind].lines.push(vec![(sent, from), end]);
        series[kind].dots.extend((kind != 0).then_some(end));
    }
    let plane = Plane {
        axes: ["time from connect, ms", ""],
        series: series.into(),
        ends: Some(["server", "client"]),
        ..Plane::default()
    };
    let caption = format!(
        "The packets of one handshake: {} at {}",
        name(result),
        result.cell.conditions
    );
    Ok(Plot {
        kind: "timeline",
        caption,
        svg: plane.svg()?,
    })
}

fn against_published(comparisons: &[Comparison]) -> Result<Plot> {
    let headlines = || comparisons.iter().filter(|comparison| comparison.headline);
    let networks = group(headlines(), |comparison| comparison.network.clone());
    let groups = if networks.len() <= MOST_SERIES {
        networks
    } else {
        group(headlines(), |comparison| comparison.metric.clone())
    };
    let series = |(name, members): (String, Vec<&Comparison>)| Series {
        name,
        dots: members.iter().map(|c| (c.published, c.ours)).collect(),
        ..Series::default()
    };
    let most = headlines()
        .map(|comparison| comparison.published)
        .fold(0.0, f64::max);
    let plane = Plane {
        axes: ["published, ms", "ours, ms"],
        series: groups.into_iter().map(series).collect(),
        guide: Some(([(0.0, 0.0), (most, most)], "equal".into())),
        ..Plane::default()
    };
    Ok(Plot {
        kind: "published",
        caption: "Ours against the published times".into(),
        svg: plane.svg()?,
    })
}

pub(super) fn plots(results: &Results, comparisons: &[Comparison]) -> Result<Vec<Plot>> {
    // The handshake with the most to send has the most to show.
    let Some(largest) = results
        .cells
        .iter()
        .rev()
        .max_by_key(|result| (!result.timeline.is_empty(), result.profile.largest_flight()))
    else {
        return Ok(Vec::new());
    };
    let (networks, _) = choose(
        group(&results.cells, |result| result.cell.conditions.to_string()),
        MOST_NETWORKS,
    );
    let mut sweeps = group(&results.cells, without_loss);
    sweeps.retain(|(_, cells)| {
        cells.iter().any(|result| {
            result.cell.conditions.loss_percent != cells[0].cell.conditions.loss_percent
        })
    });

    let mut plots = Vec::new();
    // Loss blurs the step, so a network with it is shown only if there is no other.
    let mut clean = group(&results.cells, |result| result.cell.conditions.to_string());
    clean.retain(|(_, cells)| cells[0].cell.conditions.loss_percent == 0.0);
    let (clean, _) = choose(clean, MOST_NETWORKS);
    for (network, cells) in if clean.is_empty() { &networks } else { &clean } {
        plots.push(time_against_bytes(network, cells)?);
    }
    for (_, cells) in choose(sweeps, MOST_NETWORKS).0 {
        plots.extend(time_against_loss(&cells)?);
    }
    for (network, cells) in &networks {
        plots.push(distributions(network, cells)?);
    }
    plots.push(bytes_by_message(&results.cells)?);
    if !largest.timeline.is_empty() {
        plots.push(timeline(largest)?);
    }
    if comparisons.iter().any(|comparison| comparison.headline) {
        plots.push(against_published(comparisons)?);
    }
    Ok(plots)
}
