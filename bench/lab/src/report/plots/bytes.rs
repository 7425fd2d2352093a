//! Plots of a handshake's bytes: against its time, and by message.

use super::{BARS, Plot};
use crate::Result;
use crate::experiment::{DATAGRAM, Handshake, Transport};
use crate::report::chart::{Dot, Guide, MOST_LABELS, MOST_SERIES, Plane, Series, stacked_bars};
use crate::report::names::Row;
use crate::report::selection::{failed_points, group, parts};
use crate::results::{Message, Passage, Timer};

const MOST_HANDSHAKES: usize = 4 * MOST_LABELS;
const MOST_LIMITS: usize = 5;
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

/// The limit of the largest flight over TCP, and each that flights over QUIC meet.
fn limits<'a>(rows: impl Iterator<Item = Row<'a>>) -> Vec<Guide> {
    let passages = rows.map(|row| (row.cell().handshake.transport, row.result.tightest()));
    let mut passages = Vec::from_iter(passages);
    passages.sort_by_key(|(_, it)| std::cmp::Reverse(it.bytes));
    let has_quic = passages.iter().any(|it| it.0 == Transport::Quic);
    // A QUIC server's limit moves with the hello, in steps of whole datagrams.
    let same = group(passages, |&(transport, it)| {
        (transport == Transport::Quic)
            .then(|| (it.limit.to_string(), (it.window + DATAGRAM / 2) / DATAGRAM))
    });
    let guide = |(_, members): (_, Vec<(Transport, Passage)>)| {
        let (transport, it) = members[0];
        let name = match has_quic {
            true => format!(
                "{}'s {}, {:.1} kB",
                transport.title(),
                it.limit,
                kilobytes(it.window)
            ),
            false => it.limit.to_string(),
        };
        Guide::Upright(kilobytes(it.window), name)
    };
    same.into_iter().take(MOST_LIMITS).map(guide).collect()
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
    Plane {
        axes: [
            "largest flight, kB",
            "median time until the request is sent, ms",
        ],
        series: staircases.iter().zip(styles).map(styled).collect(),
        guides: limits(rows().copied()),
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
