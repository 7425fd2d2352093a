//! Plots of a handshake's bytes: against its time, and by message.

use super::{BARS, Plot};
use crate::Result;
use crate::experiment::Handshake;
use crate::report::chart::{Dot, Guide, MOST_LABELS, MOST_SERIES, Plane, Series, stacked_bars};
use crate::report::names::Row;
use crate::report::selection::{failed_points, group, parts};
use crate::results::{Message, Timer};

const MOST_HANDSHAKES: usize = 4 * MOST_LABELS;
const MOST_BARS: usize = 30;

fn kilobytes(bytes: usize) -> f64 {
    bytes as f64 / 1e3
}

/// Cells that differ only in their padding are the steps of one staircase.
fn staircases<'a>(rows: &[Row<'a>]) -> Vec<(String, Vec<Row<'a>>)> {
    let mut all = group(rows.iter().copied(), |row| {
        let mut handshake = row.cell().handshake.clone();
        handshake.pad = 0;
        handshake.to_string()
    });
    for (_, steps) in &mut all {
        steps.sort_by_key(|row| row.cell().handshake.pad);
    }
    all
}

/// Without `labels_each`, only the first and the last step have a label.
fn series(unpadded: &str, steps: &[Row<'_>], labels_each: bool) -> Series {
    let (tag, last) = (steps[0].number.to_string(), steps.len() - 1);
    let dot = |(at, row): (usize, &Row<'_>)| {
        let times = row.result.times(Timer::ClientSent);
        Dot {
            at: [
                kilobytes(row.result.profile.largest_flight()),
                times.median(),
            ],
            intervals: [None, Some(times.interval(0.5))],
            label: match row.cell().handshake.pad {
                _ if !labels_each && ![0, last].contains(&at) => String::new(),
                pad if pad == 0 || last == 0 => tag.clone(),
                pad => format!("{tag}+{}", kilobytes(pad as usize)),
            },
        }
    };
    let dots = Vec::from_iter(steps.iter().enumerate().map(dot));
    Series {
        name: match last {
            0 => steps[0].handshake(),
            _ => format!("{unpadded}; after the + is its padding in kB"),
        },
        line: dots.iter().map(|dot| dot.at).collect(),
        dots,
        tag,
        style: 0,
    }
}

/// Where markers are too few to go round, handshakes of a kind share one, and labels do the rest.
fn styles(handshakes: &[&Handshake]) -> Vec<usize> {
    let kinds: [fn(&Handshake) -> String; 4] = [
        Handshake::to_string,
        |it| format!("{} {}", it.protocol, it.leaf),
        |it| format!("{} {}", it.protocol, it.kex),
        |it| format!("{} {}", it.protocol, it.client_leaf.is_some()),
    ];
    let by = |kind: fn(&Handshake) -> String| {
        let kinds = group(handshakes, |it| kind(it));
        let style = |it: &&Handshake| kinds.iter().position(|known| known.0 == kind(it));
        (kinds.len() <= MOST_SERIES).then(|| handshakes.iter().filter_map(style).collect())
    };
    (kinds.into_iter().find_map(by)).unwrap_or_else(|| vec![0; handshakes.len()])
}

fn plane(staircases: &[(String, Vec<Row<'_>>)]) -> Plane {
    let rows = || staircases.iter().flat_map(|(_, steps)| steps);
    let labels_each = rows().count() <= MOST_LABELS;
    let styled = |((name, steps), style): (&(String, Vec<Row<'_>>), usize)| Series {
        style,
        ..series(name, steps, labels_each)
    };
    let styles = styles(&Vec::from_iter(
        staircases.iter().map(|it| &it.1[0].cell().handshake),
    ));
    let passages = rows().map(|row| row.result.tightest());
    let largest = passages.reduce(|a, b| if b.bytes > a.bytes { b } else { a });
    Plane {
        axes: [
            "largest flight, kB",
            "median time until the request is sent, ms",
        ],
        series: staircases.iter().zip(styles).map(styled).collect(),
        guide: largest.map(|it| Guide::Upright(kilobytes(it.window), it.limit.to_string())),
        ..Plane::default()
    }
}

pub(super) fn against_time(network: &str, rows: &[Row<'_>]) -> Result<Vec<Plot>> {
    let plot = |(staircases, remark): (Vec<_>, String)| {
        let plane = plane(&staircases);
        let dots = plane.series.iter().flat_map(|it| &it.dots);
        let failed = failed_points(dots.map(|dot| dot.at[1]));
        Ok(Plot {
            kind: "time-bytes",
            caption: format!("Time against bytes at {network}{remark}{failed}. {BARS}"),
            svg: plane.svg()?,
        })
    };
    let all = parts(
        staircases(rows),
        (MOST_LABELS, MOST_HANDSHAKES),
        "handshakes",
    );
    all.into_iter().map(plot).collect()
}

pub(super) fn by_message(rows: &[Row<'_>]) -> Result<Vec<Plot>> {
    let distinct = group(rows.iter().copied(), |row| &row.cell().handshake);
    let distinct = Vec::from_iter(distinct.into_iter().map(|(_, members)| members[0]));
    // A message looks the same in every part.
    let messages = distinct.iter().flat_map(|row| &row.result.profile.messages);
    let names = group(messages, |message| message.name.as_str());
    let names = Vec::from_iter(names.into_iter().map(|(name, _)| name));
    let bar = |row: &Row<'_>| {
        let length = |&name: &&str| {
            let messages = row.result.profile.messages.iter();
            let length = |message: &Message| kilobytes(message.bytes);
            messages.filter(|it| it.name == name).map(length).sum()
        };
        let name = format!("{}. {}", row.number, row.handshake());
        (name, names.iter().map(length).collect())
    };
    let plot = |(rows, remark): (Vec<Row<'_>>, String)| {
        let bars = Vec::from_iter(rows.iter().map(bar));
        Ok(Plot {
            kind: "messages",
            caption: format!("Bytes by message{remark}."),
            svg: stacked_bars("kB, both ways", &names, &bars)?,
        })
    };
    let all = parts(distinct, (MOST_BARS, MOST_HANDSHAKES), "handshakes");
    all.into_iter().map(plot).collect()
}
