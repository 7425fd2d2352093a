//! Our times against a paper's.

use super::{BARS, Plot};
use crate::Result;
use crate::papers::Comparison;
use crate::report::chart::{Dot, Guide, MOST_SERIES, Plane, Series};
use crate::report::selection::{failed_points, group};

/// The points crowd along one line, which leaves room for few labels.
const MOST_LABELLED: usize = 24;

fn gap(comparison: &Comparison) -> f64 {
    (comparison.ours / comparison.published).ln().abs()
}

/// A number would be taken for a row's.
fn letter(at: usize) -> String {
    String::from_iter(('A'..='Z').nth(at))
}

pub(super) fn against_ours(comparisons: &[Comparison]) -> Result<Option<Plot>> {
    let is_time = |it: &&Comparison| it.headline && !it.network.is_empty();
    let times = Vec::from_iter(comparisons.iter().filter(is_time));
    if times.is_empty() {
        return Ok(None);
    }
    let mut furthest = Vec::from_iter((0..times.len()).filter(|&at| times[at].ours.is_finite()));
    furthest.sort_by(|&a, &b| gap(times[b]).total_cmp(&gap(times[a])));
    let remark = match furthest.drain(MOST_LABELLED.min(furthest.len())..).count() {
        0 => String::new(),
        _ => format!(" The {MOST_LABELLED} points that are furthest from the line have labels."),
    };
    furthest.sort();
    let named = group(furthest, |&at| {
        (&times[at].handshake, &times[at].algorithms)
    });

    let dot = |at: usize| Dot {
        at: [times[at].published, times[at].ours],
        intervals: [None, times[at].ours_ci],
        label: (named.iter().position(|(_, members)| members.contains(&at)))
            .map_or_else(String::new, letter),
    };
    let mut groups = group(0..times.len(), |&at| {
        format!("{}, at {}", times[at].metric, times[at].network)
    });
    if groups.len() > MOST_SERIES {
        groups = group(0..times.len(), |&at| times[at].metric.clone());
    }
    let series = |(style, (name, members)): (usize, (String, Vec<usize>))| Series {
        name,
        style,
        dots: members.into_iter().map(dot).collect(),
        ..Series::default()
    };
    let key = named.iter().enumerate();
    let plane = Plane {
        axes: ["published, ms", "ours, ms"],
        series: groups.into_iter().enumerate().map(series).collect(),
        guides: vec![Guide::Equal],
        key: Vec::from_iter(
            key.map(|(at, ((name, algorithms), _))| (letter(at), format!("{name}: {algorithms}"))),
        ),
        ..Plane::default()
    };
    let failed = failed_points(times.iter().map(|it| it.ours));
    let bars = match times.iter().any(|it| it.ours_ci.is_some()) {
        true => BARS,
        false => "The figures are means, which have no bars.",
    };
    Ok(Some(Plot {
        kind: "published",
        caption: format!("Ours against the published times{failed}.{remark} {bars}"),
        svg: plane.svg()?,
    }))
}
