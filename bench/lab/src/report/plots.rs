//! Which plots a set of results gets.

use super::chart::{MOST_SERIES, Plane, Series, stacked_bars};
use super::selection::{choose, failed_points, few, group, omission};
use crate::Result;
use crate::experiment::LossUnit;
use crate::papers::Comparison;
use crate::results::{CellResult, PacketTrace, Results, Timer};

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
    let unpadded = |result: &&CellResult| {
        let mut handshake = result.cell.handshake.clone();
        handshake.pad = 0;
        handshake.to_string()
    };
    let kind = |result: &&CellResult| {
        let handshake = &result.cell.handshake;
        let marks = [
            (handshake.client_leaf.is_some(), ", mutual".into()),
            (!handshake.is_own(), format!(", server {}", handshake.stack)),
            (!handshake.stand_ins.is_empty(), ", with a stand-in".into()),
        ];
        let marks = marks
            .into_iter()
            .filter_map(|(applies, mark)| applies.then_some(mark));
        handshake.protocol.to_string() + &String::from_iter(marks)
    };
    // Cells that differ only in their padding are the steps of one staircase.
    let staircase = |(_, mut steps): (String, Vec<&CellResult>)| {
        steps.sort_by_key(|result| result.cell.handshake.pad);
        (steps.len() > 1).then(|| steps.iter().map(dot).collect())
    };
    let series = |(name, members): (String, Vec<&CellResult>)| Series {
        name,
        dots: members.iter().map(dot).collect(),
        lines: group(members, unpadded)
            .into_iter()
            .filter_map(staircase)
            .collect(),
        ..Series::default()
    };
    let mut groups = group(cells.iter().copied(), unpadded);
    if groups.len() > MOST_SERIES {
        groups = group(cells.iter().copied(), kind);
    }
    let passages = cells.iter().map(|result| result.tightest());
    let largest = passages.fold(
        cells[0].tightest(),
        |a, b| if b.bytes > a.bytes { b } else { a },
    );
    let window = largest.window as f64 / 1e3;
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
        series: groups.into_iter().map(series).collect(),
        guide: Some(([(window, 0.0), (window, top)], largest.limit.to_string())),
        ..Plane::default()
    };
    Ok(Plot {
        kind: "time-bytes",
        caption: format!(
            "Time against bytes at {network}{}",
            failed_points(cells.iter().map(|result| dot(result).1))
        ),
        svg: plane.svg()?,
    })
}

fn distributions(network: &str, cells: &[&CellResult]) -> Result<Plot> {
    let (cells, remark) = choose(cells.to_vec(), MOST_SERIES, "handshakes");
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
    let is_cut = |result: &&&CellResult| {
        !result
            .times(Timer::ClientReceived)
            .quantile(0.99)
            .is_finite()
    };
    let cut = match cells.iter().filter(is_cut).count() {
        0 => String::new(),
        count => format!(" (failures cut short or leave out {count} of the lines)"),
    };
    Ok(Plot {
        kind: "distribution",
        caption: format!("Distributions at {network}, to the 99th percentile{remark}{cut}"),
        svg: plane.svg()?,
    })
}

/// How packets are lost, whatever their share: the unit, and the mean length of a run.
type Pattern = (LossUnit, f64);

fn pattern(result: &&CellResult) -> Pattern {
    let conditions = &result.cell.conditions;
    (conditions.loss_unit, conditions.loss_burst)
}

/// A quantile of one handshake's times against loss in one pattern, with its intervals.
fn loss_series(name: &str, cells: &[&CellResult], (unit, burst): Pattern, quantile: f64) -> Series {
    let loss = |result: &CellResult| result.cell.conditions.loss_percent;
    let mut cells = cells.to_vec();
    cells.retain(|result| loss(result) == 0.0 || pattern(result) == (unit, burst));
    cells.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
    let mut series = Series {
        name: format!("{name}; loss by {unit}"),
        ..Series::default()
    };
    if burst > 1.0 {
        series.name += &format!(" in bursts of {burst}");
    }
    for result in cells {
        let times = result.times(Timer::ClientReceived);
        let time = times.quantile(quantile);
        series.dots.push((loss(result), time));
        if time.is_finite() {
            series
                .whiskers
                .push((loss(result), times.interval(quantile)));
        }
    }
    series.lines.push(series.dots.clone());
    series
}

/// The median and the tail against loss. Each pattern of loss has its own line.
fn time_against_loss(cells: &[&CellResult]) -> Result<Vec<Plot>> {
    let lossy = cells
        .iter()
        .copied()
        .filter(|result| result.cell.conditions.loss_percent > 0.0);
    let patterns = group(lossy, pattern);
    let (patterns, of_patterns) = choose(patterns, MOST_SERIES, "patterns of loss");
    let (handshakes, of_handshakes) = choose(
        group(cells.iter().copied(), |result| name(result)),
        MOST_SERIES / patterns.len().max(1),
        "handshakes",
    );
    let plot = |(statistic, quantile): (&str, f64)| {
        let mut series = Vec::new();
        for (name, members) in &handshakes {
            let line = |&(pattern, _): &(Pattern, _)| loss_series(name, members, pattern, quantile);
            series.extend(patterns.iter().map(line));
        }
        let failed = failed_points(series.iter().flat_map(|it| &it.dots).map(|dot| dot.1));
        let plane = Plane {
            axes: ["loss each way, %", RESPONSE_AXIS],
            series,
            ..Plane::default()
        };
        Ok(Plot {
            kind: "time-loss",
            caption: format!(
                "{statistic} against loss at {}, with 95 % intervals, dashed where the samples do not fix an end{of_handshakes}{of_patterns}{failed}",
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
    let (handshakes, remark): (Vec<&CellResult>, _) =
        choose(distinct, 2 * MOST_SERIES, "handshakes");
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
        "The {} of one handshake: {} at {}",
        match result.timeline.len() {
            count @ PacketTrace::MOST.. => format!("first {count} packets"),
            _ => "packets".into(),
        },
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
        caption: format!(
            "Ours against the published times{}",
            failed_points(headlines().map(|comparison| comparison.ours))
        ),
        svg: plane.svg()?,
    })
}

/// The plots, and words for those that are left out.
pub(super) fn plots(
    results: &Results,
    comparisons: &[Comparison],
) -> Result<(Vec<Plot>, Vec<String>)> {
    let (mut plots, mut omissions) = (Vec::new(), Vec::new());
    // The handshake with the most to send has the most to show.
    let Some(largest) = results
        .cells
        .iter()
        .rev()
        .max_by_key(|result| (!result.timeline.is_empty(), result.profile.largest_flight()))
    else {
        return Ok((plots, vec!["anything, since no cell has a sample".into()]));
    };
    let networks = group(&results.cells, |result| result.cell.conditions.to_string());

    let what = "time against bytes";
    let (mut clean, mut lossy): (Vec<_>, Vec<_>) = networks
        .iter()
        .cloned()
        .partition(|(_, cells)| cells[0].cell.conditions.loss_percent == 0.0);
    if clean.is_empty() {
        clean.append(&mut lossy);
    }
    for (network, cells) in few(what, clean, &mut omissions) {
        plots.push(time_against_bytes(&network, &cells)?);
    }
    let lossy: Vec<_> = lossy.into_iter().map(|(network, _)| network).collect();
    omissions.extend(omission(what, &lossy, "loss blurs the window's step"));

    let mut sweeps = group(&results.cells, without_loss);
    sweeps.retain(|(_, cells)| {
        cells.iter().any(|result| {
            result.cell.conditions.loss_percent != cells[0].cell.conditions.loss_percent
        })
    });
    for (_, cells) in few("time against loss", sweeps, &mut omissions) {
        plots.extend(time_against_loss(&cells)?);
    }
    for (network, cells) in few("distributions", networks, &mut omissions) {
        plots.push(distributions(&network, &cells)?);
    }
    plots.push(bytes_by_message(&results.cells)?);
    if largest.timeline.is_empty() {
        omissions.push("the packets of one handshake (no sample has its packets recorded)".into());
    } else {
        plots.push(timeline(largest)?);
    }
    if comparisons.iter().any(|comparison| comparison.headline) {
        plots.push(against_published(comparisons)?);
    }
    Ok((plots, omissions))
}
