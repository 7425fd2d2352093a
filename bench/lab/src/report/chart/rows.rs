//! Charts with a named row for each thing: values with their intervals, or stacked bars.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, BELOW, Grid, extent};
use super::legend::{Entry, Swatch};
use super::style::Style;
use super::text::{self, LINE};
use super::{Area, Drawn, Frame, MARGIN, WIDTH, render};
use crate::Result;
use crate::stats::Interval;
use crate::table::figure;

const WIDEST_NAME: i32 = 290;
const PADDING: i32 = 8;

/// What both kinds have: names on the left, an axis, and a column of figures on the right.
struct Layout<'a> {
    names: Vec<&'a String>,
    axis: Axis,
    /// What the drawing in a row needs.
    row_height: i32,
    figures_width: i32,
    legend: Vec<Entry>,
}

impl Layout<'_> {
    /// `draw` fills a row, given its number and the height of its middle.
    fn svg(self, draw: impl Fn(&Area<'_>, &Grid, usize, i32) -> Drawn) -> Result<String> {
        let names = Vec::from_iter(self.names.iter().map(|it| text::wrap(it, WIDEST_NAME)));
        let widths = names.iter().flatten().map(|line| text::width(line));
        let left = MARGIN + widths.max().unwrap_or(0) + PADDING;
        let height = |lines: &Vec<_>| self.row_height.max(LINE * lines.len() as i32) + PADDING;
        let all = names.iter().map(height).sum::<i32>().max(LINE);
        render(all + BELOW + 2 * MARGIN, &self.legend, |area| {
            let axes = [self.axis, Axis::linear("", 0.0..1.0)];
            let grid = Grid::draw(
                &area.margin(0, 0, 0, self.figures_width),
                axes,
                (left, MARGIN),
            )?;
            let mut top = grid.frame.top;
            for (row, lines) in names.iter().enumerate() {
                let (middle, bottom) = (top + height(lines) / 2, top + height(lines));
                if row % 2 == 0 {
                    let band = [(MARGIN / 2, top), (WIDTH - MARGIN / 2, bottom)];
                    area.draw(&Rectangle::new(band, BLACK.mix(0.04).filled()))?;
                }
                let first = middle - LINE * (lines.len() as i32 - 1) / 2;
                text::write(area, lines, (MARGIN, first), HPos::Left)?;
                draw(area, &grid, row, middle)?;
                top = bottom;
            }
            Ok(())
        })
    }
}

/// A value and its interval. One that is infinite fell on a failure, and the chart says so.
pub(in crate::report) type Estimate = (f64, Interval);

/// Values on either side of a line at zero, each with its interval and its figure.
#[derive(Debug)]
pub(in crate::report) struct Rows {
    pub(in crate::report) axis: String,
    /// The names of the series. A single one needs no legend, and gets none.
    pub(in crate::report) series: Vec<String>,
    /// Each has a name, and for each series a value or none.
    pub(in crate::report) rows: Vec<(String, Vec<Option<Estimate>>)>,
}

impl Rows {
    pub(in crate::report) fn svg(&self) -> Result<String> {
        let all = || self.rows.iter().flat_map(|row| row.1.iter().flatten());
        let shown = all().filter(|(value, _)| value.is_finite());
        let values = shown.flat_map(|&(value, Interval(low, high))| [value, low, high]);
        let (least, most) = extent(values.chain([0.0]));
        let room = (0.04 * (most - least)).max(1e-3);
        let axis = Axis::linear(&self.axis, least - room..most + room);

        let series = self.series.iter().enumerate();
        let entry = |(at, name): (usize, &String)| Entry::new(Swatch::Marker(Style(at)), name);
        let legend = Vec::from_iter(series.map(entry).filter(|_| self.series.len() > 1));
        let figures = all().map(|&(value, _)| text::width(&figure(value))).max();
        let count = self.series.len() as i32;
        let draw = |area: &Area<'_>, grid: &Grid, row: usize, middle: i32| {
            if row == 0 {
                let zero = [grid.frame.top, grid.frame.bottom].map(|y| (grid.x(0.0), y));
                area.draw(&PathElement::new(zero, BLACK))?;
            }
            for (at, estimate) in self.rows[row].1.iter().enumerate() {
                let Some((value, Interval(low, high))) = *estimate else {
                    continue;
                };
                let y = middle + LINE * (2 * at as i32 + 1 - count) / 2;
                text::write(area, &[figure(value)], (WIDTH - MARGIN, y), HPos::Right)?;
                if value.is_finite() {
                    let ends = [low, high].map(|end| ((grid.x(end), y), end.is_finite()));
                    Style(at).whisker(area, ends)?;
                    Style(at).marker(area, (grid.x(value), y))?;
                }
            }
            Ok(())
        };
        let layout = Layout {
            names: self.rows.iter().map(|row| &row.0).collect(),
            axis,
            row_height: LINE * count,
            figures_width: figures.unwrap_or(0),
            legend,
        };
        layout.svg(draw)
    }
}

/// Named bars, each stacked from one length for each of `parts`.
pub(in crate::report) fn stacked_bars(
    axis: &str,
    parts: &[&str],
    bars: &[(String, Vec<f64>)],
) -> Result<String> {
    let totals = Vec::from_iter(bars.iter().map(|bar| bar.1.iter().sum::<f64>()));
    let longest = extent(totals.iter().copied()).1.max(1e-3);
    let entry = |(at, name): (usize, &&str)| Entry::new(Swatch::Patch(Style(at)), name);
    let legend = Vec::from_iter(parts.iter().enumerate().map(entry));
    let draw = |area: &Area<'_>, grid: &Grid, row: usize, middle: i32| {
        let mut start = 0.0;
        for (at, length) in bars[row].1.iter().enumerate() {
            let frame = Frame {
                left: grid.x(start),
                top: middle - LINE / 2,
                right: grid.x(start + length),
                bottom: middle + LINE / 2,
            };
            if frame.right > frame.left {
                Style(at).patch(area, frame)?;
            }
            start += length;
        }
        text::write(
            area,
            &[figure(totals[row])],
            (WIDTH - MARGIN, middle),
            HPos::Right,
        )
    };
    let layout = Layout {
        names: bars.iter().map(|bar| &bar.0).collect(),
        axis: Axis::linear(axis, 0.0..longest),
        row_height: LINE,
        figures_width: text::width(&figure(longest)),
        legend,
    };
    layout.svg(draw)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_lie_on_their_side_of_the_line_at_zero_and_a_failure_is_said() {
        let row = |value: f64| {
            (
                String::new(),
                vec![Some((value, Interval(value - 1.0, value + 1.0)))],
            )
        };
        let chart = Rows {
            axis: "ms".into(),
            series: vec![String::new()],
            rows: [-30.0, 0.0, 10.0, f64::INFINITY].map(row).into(),
        };
        let svg = chart.svg().unwrap();
        let x = |rest: &str| rest.split('"').next().unwrap().parse().unwrap();
        let mut markers: Vec<i32> = svg.split("<circle cx=\"").skip(1).map(x).collect();
        markers.dedup();
        let [below, zero, above] = markers[..] else {
            panic!("{markers:?}");
        };
        assert!(above > zero && (zero - below - 3 * (above - zero)).abs() <= 3);
        let line = format!(
            r##"opacity="1" stroke="#000000" stroke-width="1" points="{zero},{MARGIN} {zero},"##
        );
        assert!(svg.contains(&line) && svg.contains("failed"));
    }
}
