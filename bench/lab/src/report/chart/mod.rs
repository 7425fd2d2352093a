//! The kinds of chart that the report is made of, drawn as SVG. They know nothing of handshakes.

mod axis;
mod labels;
mod legend;
mod plane;
mod rows;
mod sequence;
mod style;
mod text;

use plotters::coord::Shift;
use plotters::prelude::*;

pub(super) use labels::MOST_LABELS;
pub(super) use plane::{Dot, Guide, Plane, Series};
pub(super) use rows::{Estimate, Rows, stacked_bars};
pub(super) use sequence::{Arrow, Remark, Sequence, Stroke};
pub(super) use style::MOST_SERIES;

use crate::{Error, Result};
use legend::{Entry, Legend};

/// Across a page of 16 cm, this makes the text 8 points.
const WIDTH: i32 = 720;
const MARGIN: i32 = 12;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
type Pixel = (i32, i32);

/// A rectangle of pixels, with its edges.
#[derive(Debug, Clone, Copy)]
struct Frame {
    left: i32,
    top: i32,
    right: i32,
    bottom: i32,
}

impl Frame {
    fn around((x, y): Pixel, (half_width, half_height): Pixel) -> Self {
        Self {
            left: x - half_width,
            top: y - half_height,
            right: x + half_width,
            bottom: y + half_height,
        }
    }

    fn corners(self) -> [Pixel; 2] {
        [(self.left, self.top), (self.right, self.bottom)]
    }

    fn meets(self, other: Self) -> bool {
        self.left <= other.right
            && other.left <= self.right
            && self.top <= other.bottom
            && other.top <= self.bottom
    }

    /// Its pixel that is nearest to this one.
    fn nearest(self, (x, y): Pixel) -> Pixel {
        (
            x.clamp(self.left, self.right),
            y.clamp(self.top, self.bottom),
        )
    }

    fn holds(self, pixel: Pixel) -> bool {
        self.nearest(pixel) == pixel
    }
}

/// Draws a chart of `height` with a legend below it.
fn render(height: i32, entries: &[Entry], draw: impl FnOnce(&Area<'_>) -> Drawn) -> Result<String> {
    let (legend, mut svg) = (Legend::of(entries), String::new());
    let size = (WIDTH as u32, (height + legend.height() + MARGIN) as u32);
    let drawn = {
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let (above, below) = root.split_vertically(height);
        root.fill(&WHITE)
            .and_then(|()| draw(&above))
            .and_then(|()| legend.draw(&below))
            .and_then(|()| root.present())
    };
    drawn
        .map(|()| style::with_dashes(svg))
        .map_err(|error| Error::Failed(format!("cannot draw a chart: {error}")))
}
