//! The two kinds of chart that the report is made of, drawn as SVG.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use crate::stats::Interval;
use crate::{Error, Result};

const WIDTH: u32 = 960;
const FONT: (&str, u32) = ("sans-serif", 15);
const LEGEND_ROW: u32 = 19;
/// About the width of a character of [`FONT`].
const CHARACTER: u32 = 7;
const LONGEST_NAME: usize = 110;
/// How many pixels the whiskers of one series stand from those of the next, so that none hides another.
const WHISKER_GAP: i32 = 4;

/// Mostly Paul Tol's muted scheme, which colour-blind readers can tell apart.
const COLOURS: [u32; 12] = [
    0x332288, 0xcc6677, 0x117733, 0xe69f00, 0x3399dd, 0x882255, 0x44aa99, 0x999933, 0xaa4499,
    0x555555, 0xd55e00, 0x88ccee,
];

/// The most series that a chart can tell apart.
pub(super) const MOST_SERIES: usize = COLOURS.len();

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
pub(super) type Point = (f64, f64);

fn colour(index: usize) -> RGBColor {
    let [_, red, green, blue] = COLOURS[index % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

/// XML has no place for control characters and two others, nor a chart for a very long name.
fn printable(name: &str) -> String {
    let is_banned = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    name.chars()
        .take(LONGEST_NAME)
        .map(|c| if is_banned(c) { ' ' } else { c })
        .chain(name.chars().nth(LONGEST_NAME).map(|_| '…'))
        .collect()
}

fn tick(value: &f64) -> String {
    (crate::stats::round(*value) + 0.0).to_string()
}

/// Draws a chart of `height` with a legend of `names` below it.
fn render(height: u32, names: &[&str], draw: impl FnOnce(&Area<'_>) -> Drawn) -> Result<String> {
    let longest = names
        .iter()
        .map(|name| name.chars().count().min(LONGEST_NAME))
        .max()
        .unwrap_or(0) as u32;
    let columns = ((WIDTH - 70) / (40 + CHARACTER * longest)).max(1);
    let mut svg = String::new();
    let size = (
        WIDTH,
        height + 8 + LEGEND_ROW * (names.len() as u32).div_ceil(columns),
    );
    let drawn = {
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let (plot, legend) = root.split_vertically(height);
        let entry = |(name, at): (&&str, u32)| {
            let (x, y) = (
                (70 + at % columns * ((WIDTH - 70) / columns)) as i32,
                (at / columns * LEGEND_ROW) as i32 + 4,
            );
            legend.draw(&Rectangle::new(
                [(x, y), (x + 12, y + 12)],
                colour(at as usize).filled(),
            ))?;
            legend.draw(&Text::new(printable(name), (x + 18, y), FONT))
        };
        root.fill(&WHITE)
            .and_then(|()| draw(&plot))
            .and_then(|()| names.iter().zip(0..).try_for_each(entry))
            .and_then(|()| root.present())
    };
    drawn
        .map(|()| svg)
        .map_err(|error| Error::Failed(format!("cannot draw a chart: {error}")))
}

/// Dots and lines in one colour.
#[derive(Debug, Default)]
pub(super) struct Series {
    pub(super) name: String,
    pub(super) dots: Vec<Point>,
    pub(super) lines: Vec<Vec<Point>>,
    /// Vertical intervals, each at its place on the horizontal axis. An infinite end runs dashed to
    /// the chart's edge.
    pub(super) whiskers: Vec<(f64, Interval)>,
}

impl Series {
    fn points(&self) -> impl Iterator<Item = Point> {
        let ends = |&(x, Interval(low, high)): &(f64, Interval)| [(x, low), (x, high)];
        let drawn = self.lines.iter().flatten().chain(&self.dots).copied();
        drawn.chain(self.whiskers.iter().flat_map(ends))
    }
}

/// A line between two pixels, with a cap on each end that is known.
fn whisker(area: &Area<'_>, ends: [((i32, i32), bool); 2], colour: RGBColor) -> Drawn {
    let line = ends.map(|(pixel, _)| pixel);
    if ends.iter().all(|&(_, known)| known) {
        area.draw(&PathElement::new(line, colour))?;
    } else {
        area.draw(&DashedPathElement::new(line, 4, 3, colour))?;
    }
    let mut capped = ends.into_iter().filter(|&(_, known)| known);
    capped
        .try_for_each(|((x, y), _)| area.draw(&PathElement::new([(x - 3, y), (x + 3, y)], colour)))
}

/// A chart on two numeric axes.
#[derive(Debug, Default)]
pub(super) struct Plane {
    pub(super) axes: [&'static str; 2],
    pub(super) series: Vec<Series>,
    /// A dashed line with its caption.
    pub(super) guide: Option<([Point; 2], String)>,
    /// Names for the bottom and the top of the vertical axis, in the place of numbers.
    pub(super) ends: Option<[&'static str; 2]>,
    /// Whether the horizontal axis starts at the least value and not at zero.
    pub(super) tight: bool,
}

impl Plane {
    pub(super) fn svg(&self) -> Result<String> {
        let finite = |&(x, y): &Point| x.is_finite() && y.is_finite();
        let own = self.series.iter().flat_map(Series::points);
        let points: Vec<_> = own
            .chain(self.guide.iter().flat_map(|(line, _)| *line))
            .filter(finite)
            .collect();
        let (right, top) = points.iter().fold((1e-3, 1e-3), |(right, top), &(x, y)| {
            (x.max(right), y.max(top))
        });
        let left = if self.tight {
            points.iter().fold(right, |left, &(x, _)| x.min(left)) * 0.98
        } else {
            0.0
        };
        let bottom = if self.ends.is_some() { -0.05 } else { 0.0 };

        let names: Vec<_> = self
            .series
            .iter()
            .map(|series| series.name.as_str())
            .collect();
        render(400, &names, |area| {
            let mut builder = ChartBuilder::on(area);
            builder
                .margin(12)
                .x_label_area_size(44)
                .y_label_area_size(64);
            let mut chart = builder
                .build_cartesian_2d(left..right + (right - left) * 0.04, bottom..top * 1.06)?;
            let vertical = |value: &f64| match self.ends {
                Some([low, _]) if value.abs() < 1e-6 => low.into(),
                Some([_, high]) if (value - 1.0).abs() < 1e-6 => high.into(),
                Some(_) => String::new(),
                None => tick(value),
            };
            let mut mesh = chart.configure_mesh();
            mesh.max_light_lines(0)
                .bold_line_style(BLACK.mix(0.08))
                .label_style(FONT)
                .axis_desc_style(FONT);
            mesh.x_desc(self.axes[0])
                .y_desc(self.axes[1])
                .x_label_formatter(&tick)
                .y_label_formatter(&vertical)
                .draw()?;

            if let Some((line, caption)) = &self.guide {
                chart.draw_series(DashedLineSeries::new(*line, 6, 5, BLACK.mix(0.6).into()))?;
                let offset = (-8 - (CHARACTER as usize * caption.len()) as i32, -14);
                chart.draw_series([
                    EmptyElement::at(line[1]) + Text::new(caption.clone(), offset, FONT)
                ])?;
            }
            let (range, pixels) = (chart.y_range(), area.get_base_pixel());
            for (at, series) in self.series.iter().enumerate() {
                let shift = WHISKER_GAP * (2 * at as i32 + 1 - self.series.len() as i32) / 2;
                for &(x, Interval(low, high)) in &series.whiskers {
                    let pixel = |y: f64| {
                        let (x, y) = chart.backend_coord(&(x, y.clamp(range.start, range.end)));
                        (x + shift - pixels.0, y - pixels.1)
                    };
                    let ends = [low, high].map(|end| (pixel(end), end.is_finite()));
                    whisker(area, ends, colour(at))?;
                }
            }
            for (at, series) in self.series.iter().enumerate() {
                for line in &series.lines {
                    chart.draw_series(LineSeries::new(
                        line.iter().copied().filter(finite),
                        colour(at).stroke_width(2),
                    ))?;
                }
                chart.draw_series(
                    series
                        .dots
                        .iter()
                        .copied()
                        .filter(finite)
                        .map(|dot| Circle::new(dot, 4, colour(at).filled())),
                )?;
            }
            Ok(())
        })
    }
}

/// Horizontal bars, each under its name and stacked from one length for each of `parts`.
pub(super) fn stacked_bars(
    axis: &str,
    parts: &[&str],
    bars: &[(String, Vec<f64>)],
) -> Result<String> {
    let longest = bars
        .iter()
        .map(|(_, lengths)| lengths.iter().sum())
        .fold(1.0, f64::max);
    render(70 + 42 * bars.len() as u32, parts, |area| {
        let mut builder = ChartBuilder::on(area);
        builder.margin(12).margin_left(24).x_label_area_size(44);
        let mut chart = builder.build_cartesian_2d(0.0..longest * 1.03, 0.0..bars.len() as f64)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(FONT)
            .axis_desc_style(FONT);
        mesh.x_desc(axis).x_label_formatter(&tick).draw()?;
        for (row, (name, lengths)) in bars.iter().rev().enumerate() {
            let (base, mut start) = (row as f64, 0.0);
            chart.draw_series([Text::new(printable(name), (0.0, base + 0.9), FONT)])?;
            for (at, &length) in lengths
                .iter()
                .enumerate()
                .filter(|&(_, &length)| length > 0.0)
            {
                chart.draw_series([Rectangle::new(
                    [(start, base + 0.12), (start + length, base + 0.52)],
                    colour(at).filled(),
                )])?;
                start += length;
            }
        }
        Ok(())
    })
}
