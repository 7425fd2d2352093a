//! Plots with a line for each handshake: how its times are spread, and how they grow with loss.

use super::{BARS, Plot, RESPONSE_AXIS, loss};
use crate::Result;
use crate::experiment::LossUnit;
use crate::report::chart::{Dot, MOST_SERIES, Plane, Series};
use crate::report::names::Row;
use crate::report::selection::{choose, failed_points, group, parts};
use crate::results::Timer;

const MOST_LINES: usize = 6 * MOST_SERIES;

/// The marker of each line is at a height of its own, so that those of close lines stay apart.
fn distribution(row: Row<'_>, style: usize, lines: usize) -> Series {
    let times = row.result.times(Timer::ClientReceived);
    let point = |percent: f64| [times.quantile(percent / 100.0), percent];
    let marked = 10.0 + 80.0 * (style as f64 + 0.5) / lines as f64;
    let dot = Dot {
        at: point(marked),
        intervals: [Some(times.interval(marked / 100.0)), None],
        label: row.number.to_string(),
    };
    Series {
        tag: dot.label.clone(),
        name: row.handshake(),
        style,
        dots: vec![dot],
        line: Vec::from_iter((0..=198).map(|half| point(f64::from(half) / 2.0))),
    }
}

pub(super) fn distributions(network: &str, rows: &[Row<'_>]) -> Result<Vec<Plot>> {
    let plot = |(rows, remark): (Vec<Row<'_>>, String)| {
        let lines = rows.iter().enumerate();
        let plane = Plane {
            axes: [RESPONSE_AXIS, "handshakes done, %"],
            series: Vec::from_iter(lines.map(|(at, &row)| distribution(row, at, rows.len()))),
            tight: [true, false],
            ..Plane::default()
        };
        let is_cut = |it: &&Series| it.line.iter().any(|point| !point[0].is_finite());
        let cut = match plane.series.iter().filter(is_cut).count() {
            0 => String::new(),
            count => format!(" (failures cut short or leave out {count} of the lines)"),
        };
        Ok(Plot {
            kind: "distribution",
            caption: format!(
                "Distributions at {network}, to the 99th percentile{remark}{cut}. {BARS}"
            ),
            svg: plane.svg()?,
        })
    };
    let all = parts(rows.to_vec(), (MOST_SERIES, MOST_LINES), "handshakes");
    all.into_iter().map(plot).collect()
}

/// How packets are lost, whatever their share: the unit, and the mean length of a run.
type Pattern = (LossUnit, f64);

fn pattern(row: &Row<'_>) -> Pattern {
    let conditions = &row.cell().conditions;
    (conditions.loss_unit, conditions.loss_burst)
}

fn in_words((unit, burst): Pattern) -> String {
    match burst > 1.0 {
        true => format!("loss by {unit} in bursts of {burst}"),
        false => format!("loss by {unit}"),
    }
}

/// A quantile of one handshake's times against loss in one pattern. Its last dot has the label.
fn loss_series(rows: &[Row<'_>], wanted: Pattern, quantile: f64, tag: String) -> Series {
    let name = rows[0].handshake();
    let mut rows = rows.to_vec();
    rows.retain(|row| loss(row) == 0.0 || pattern(row) == wanted);
    rows.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
    let dot = |row: &Row<'_>| {
        let times = row.result.times(Timer::ClientReceived);
        Dot {
            at: [loss(row), times.quantile(quantile)],
            intervals: [None, Some(times.interval(quantile))],
            label: String::new(),
        }
    };
    let mut dots = Vec::from_iter(rows.iter().map(dot));
    if let Some(last) = dots.iter_mut().rfind(|dot| dot.is_shown()) {
        last.label = tag.clone();
    }
    Series {
        tag,
        name,
        style: 0,
        line: dots.iter().map(|dot| dot.at).collect(),
        dots,
    }
}

/// The median and the tail against loss. Each pattern of loss has its own line.
pub(super) fn against_loss(network: &str, rows: &[Row<'_>]) -> Result<Vec<Plot>> {
    let patterns = group(rows.iter().filter(|row| loss(row) > 0.0), |row| {
        pattern(row)
    });
    let patterns = Vec::from_iter(patterns.into_iter().map(|(pattern, _)| pattern));
    let (patterns, of_patterns) = choose(patterns, MOST_SERIES, "patterns of loss");
    let (each, most) = (MOST_SERIES / patterns.len(), MOST_LINES / patterns.len());
    let handshakes = group(rows.iter().copied(), |row| row.number);
    let shared = match patterns[..] {
        [only] => in_words(only),
        _ => "loss".into(),
    };

    let mut plots = Vec::new();
    for (handshakes, remark) in parts(handshakes, (each, most), "handshakes") {
        for (statistic, quantile, axis) in [
            ("The median", 0.5, "median time until the response, ms"),
            (
                "The 95th percentile",
                0.95,
                "95th percentile of the response time, ms",
            ),
        ] {
            let mut series = Vec::new();
            for (number, rows) in &handshakes {
                for (&pattern, letter) in patterns.iter().zip('a'..) {
                    let (letter, words) = match patterns.len() {
                        1 => Default::default(),
                        _ => (letter.to_string(), format!("; {}", in_words(pattern))),
                    };
                    let mut line =
                        loss_series(rows, pattern, quantile, format!("{number}{letter}"));
                    (line.name, line.style) = (line.name + &words, series.len());
                    series.push(line);
                }
            }
            let failed = failed_points(series.iter().flat_map(|it| &it.dots).map(|it| it.at[1]));
            let plane = Plane {
                axes: ["loss each way, %", axis],
                series,
                tight: [true; 2],
                dodged: true,
                ..Plane::default()
            };
            plots.push(Plot {
                kind: "time-loss",
                caption: format!(
                    "{statistic} against {shared} at {network}{remark}{of_patterns}{failed}. \
                     The lines are set a little apart sideways. {BARS}"
                ),
                svg: plane.svg()?,
            });
        }
    }
    Ok(plots)
}
