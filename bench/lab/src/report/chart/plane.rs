//! Dots and lines on two numeric axes.

use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, Grid, extent};
use super::labels::Crowd;
use super::legend::{Entry, Swatch};
use super::style::Style;
use super::{Area, Drawn, MARGIN, Pixel, render, text};
use crate::Result;
use crate::stats::Interval;

/// The pixels between one series and the next where they are set apart.
const DODGE: i32 = 5;

/// One whose place is not finite is left out.
#[derive(Debug, Clone, Default)]
pub(in crate::report) struct Dot {
    pub(in crate::report) at: [f64; 2],
    /// Along each axis. An infinite end is an arrow at the chart's edge.
    pub(in crate::report) intervals: [Option<Interval>; 2],
    pub(in crate::report) label: String,
}

impl Dot {
    pub(in crate::report) fn is_shown(&self) -> bool {
        self.at.iter().all(|it| it.is_finite())
    }
}

/// Dots and a line that have one entry in the legend.
#[derive(Debug, Default)]
pub(in crate::report) struct Series {
    /// What its dots' labels call it.
    pub(in crate::report) tag: String,
    pub(in crate::report) name: String,
    /// Series with the same number look the same.
    pub(in crate::report) style: usize,
    pub(in crate::report) dots: Vec<Dot>,
    pub(in crate::report) line: Vec<[f64; 2]>,
}

impl Series {
    fn shown(&self) -> impl Iterator<Item = &Dot> {
        self.dots.iter().filter(|dot| dot.is_shown())
    }

    fn values(&self, axis: usize) -> impl Iterator<Item = f64> {
        let ends = self.shown().filter_map(move |dot| dot.intervals[axis]);
        let places = self.shown().map(|dot| &dot.at).chain(&self.line);
        (places.map(move |it| it[axis])).chain(ends.flat_map(|it| [it.0, it.1]))
    }
}

/// A dashed line to hold the dots against.
#[derive(Debug)]
pub(in crate::report) enum Guide {
    /// At this place on the horizontal axis, with its name.
    Upright(f64, String),
    /// Where both axes have the same value.
    Equal,
}

#[derive(Debug, Default)]
pub(in crate::report) struct Plane {
    pub(in crate::report) axes: [&'static str; 2],
    pub(in crate::report) series: Vec<Series>,
    pub(in crate::report) guides: Vec<Guide>,
    /// Labels that are no series' tag, each with what it stands for.
    pub(in crate::report) key: Vec<(String, String)>,
    /// Whether each axis starts near the least value and not at zero.
    pub(in crate::report) tight: [bool; 2],
    /// Whether series are set a little apart sideways, so that no interval hides another.
    pub(in crate::report) dodged: bool,
}

impl Plane {
    fn axis(&self, axis: usize) -> Axis {
        let along = |axis| self.series.iter().flat_map(move |it| it.values(axis));
        let more = self.guides.iter().flat_map(|guide| match guide {
            Guide::Upright(x, _) if axis == 0 => vec![*x],
            Guide::Upright(..) => Vec::new(),
            Guide::Equal => along(1 - axis).collect(),
        });
        let values = extent(along(axis).chain(more));
        Axis::over(self.axes[axis], values, self.tight[axis])
    }

    fn legend(&self) -> Vec<Entry> {
        let of_series = self.series.iter().map(|it| match it.line.len() {
            ..2 => (Swatch::Marker(Style(it.style)), &it.tag, &it.name),
            _ => (Swatch::MarkedLine(Style(it.style)), &it.tag, &it.name),
        });
        let of_key = self.key.iter().map(|it| (Swatch::Nothing, &it.0, &it.1));
        let entry = |(swatch, tag, name): (_, &String, &String)| Entry {
            tag: tag.clone(),
            ..Entry::new(swatch, name)
        };
        of_series.chain(of_key).map(entry).collect()
    }

    /// Each name has a line of its own.
    fn draw_guide(&self, at: usize, area: &Area<'_>, grid: &Grid, crowd: &mut Crowd) -> Drawn {
        let frame = grid.frame;
        let (line, name) = match &self.guides[at] {
            Guide::Upright(x, name) => (
                [frame.bottom, frame.top].map(|y| (grid.x(*x), y)),
                &name[..],
            ),
            Guide::Equal => (
                [(frame.left, frame.bottom), (frame.right, frame.top)],
                "equal",
            ),
        };
        area.draw(&DashedPathElement::new(line, 6, 5, BLACK.mix(0.6)))?;
        crowd.add_line(line);
        // Above the grid, where no dot is.
        let half = text::width(name) / 2;
        let x = line[1].0.min(frame.right - half).max(frame.left + half);
        text::write(
            area,
            &[name],
            (x, frame.top - text::LINE * at as i32 - text::LINE / 2 - 2),
            HPos::Center,
        )
    }

    fn draw(&self, area: &Area<'_>) -> Drawn {
        let top = MARGIN + text::LINE * self.guides.len() as i32;
        let grid = Grid::draw(area, [self.axis(0), self.axis(1)], (MARGIN, top))?;
        let mut crowd = Crowd::within(grid.frame);
        (0..self.guides.len()).try_for_each(|at| self.draw_guide(at, area, &grid, &mut crowd))?;

        let (mut styles, mut labels) = (Vec::new(), Vec::new());
        for (series, at) in self.series.iter().zip(0..) {
            let shift =
                DODGE * (2 * at + 1 - self.series.len() as i32) / 2 * i32::from(self.dodged);
            let pixel = |[x, y]: [f64; 2]| (grid.x(x) + shift, grid.y(y));
            let style = Style(series.style);
            let finite = series
                .line
                .iter()
                .filter(|it| it[0].is_finite() && it[1].is_finite());
            let mut line: Vec<Pixel> = finite.copied().map(pixel).collect();
            line.dedup();
            if line.len() > 1 {
                line.windows(2)
                    .for_each(|it| crowd.add_line([it[0], it[1]]));
                style.line(area, line)?;
            }
            for dot in series.shown() {
                for (axis, interval) in dot.intervals.iter().enumerate() {
                    let Some(Interval(low, high)) = *interval else {
                        continue;
                    };
                    let ends = [low, high].map(|end| {
                        let mut place = dot.at;
                        place[axis] = end;
                        (pixel(place), end.is_finite())
                    });
                    crowd.add_line(ends.map(|(pixel, _)| pixel));
                    style.whisker(area, ends)?;
                }
                crowd.markers.push(pixel(dot.at));
                styles.push(style);
                labels.extend((!dot.label.is_empty()).then(|| (pixel(dot.at), &dot.label[..])));
            }
        }
        // The markers come last, and so cover the ends of the lines that lead to them.
        let markers = crowd.markers.clone();
        crowd.label(area, &labels)?;
        (styles.iter().zip(markers)).try_for_each(|(style, pixel)| style.marker(area, pixel))
    }

    pub(in crate::report) fn svg(&self) -> Result<String> {
        let dots = self.series.iter().flat_map(Series::shown);
        let labels = dots.filter(|dot| !dot.label.is_empty()).count() as i32;
        let height = 400 + 3 * (labels - 12).max(0);
        render(height, &self.legend(), |area| self.draw(area))
    }
}
