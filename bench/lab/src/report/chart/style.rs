//! What sets a series apart. Each has its own marker, dash and hatching, so colour is never needed.

use plotters::prelude::*;

use super::{Area, Drawn, Frame, Pixel};

/// Mostly Paul Tol's muted scheme, which colour-blind readers can tell apart.
const COLOURS: [u32; MOST_SERIES] = [
    0x332288, 0xcc6677, 0x117733, 0xc98500, 0x3388cc, 0x882255, 0x339988, 0x888822, 0xaa4499,
    0x555555,
];
/// Lengths of line and of gap, in turn.
const DASHES: [&str; MOST_SERIES] = [
    "none",
    "7 3",
    "2 3",
    "9 3 2 3",
    "14 4",
    "4 4",
    "9 3 2 3 2 3",
    "2 7",
    "12 3 5 3",
    "2 2 2 8",
];
/// The corners of each marker but the circle.
const SHAPES: [&[Pixel]; 4] = [
    &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
    &[(0, -6), (5, 4), (-5, 4)],
    &[(0, -6), (5, 0), (0, 6), (-5, 0)],
    &[(0, 6), (5, -4), (-5, -4)],
];
/// plotters has one kind of dash, and draws each dash as a line of its own. So a line's width, from
/// this up, names its dash until [`with_dashes`] puts SVG's own in its place.
const DASH_WIDTH: u32 = 100;
const HATCH_GAP: usize = 6;

/// The most series that a chart can tell apart.
pub(in crate::report) const MOST_SERIES: usize = 10;
/// How far a marker reaches from its middle.
pub(super) const MARKER: i32 = 6;

/// No text can pass for such a width, since the quotes in text are escaped.
pub(super) fn with_dashes(svg: String) -> String {
    let dashes = DASHES.iter().zip(DASH_WIDTH..);
    dashes.fold(svg, |svg, (dash, width)| {
        svg.replace(
            &format!(r#"stroke-width="{width}""#),
            &format!(r#"stroke-width="1.5" stroke-dasharray="{dash}""#),
        )
    })
}

#[derive(Clone, Copy)]
enum Hatch {
    /// Lines whose top is so many times their height to the right of their bottom.
    Leaning(i32),
    Level,
}

impl Hatch {
    /// All its lines as one path, which goes from each to the next along the frame's edge.
    fn path(self, frame: Frame) -> Vec<Pixel> {
        let height = frame.bottom - frame.top;
        let lines: Vec<[Pixel; 2]> = match self {
            Self::Level => (frame.top..frame.bottom)
                .step_by(HATCH_GAP - 2)
                .map(|y| [(frame.left, y), (frame.right, y)])
                .collect(),
            Self::Leaning(lean) => {
                let line = |foot: i32| {
                    let pixels = (0..=height).map(|up| (foot + lean * up, frame.bottom - up));
                    let mut inside = pixels.filter(|&pixel| frame.holds(pixel));
                    Some([inside.next()?, inside.next_back()?])
                };
                let feet = frame.left - height..frame.right + height;
                feet.step_by(HATCH_GAP).filter_map(line).collect()
            }
        };
        let there_and_back = |(at, [a, b]): (usize, [Pixel; 2])| [[a, b], [b, a]][at % 2];
        Vec::from_iter(lines.into_iter().enumerate().flat_map(there_and_back))
    }
}

/// The look of the series with this number.
#[derive(Debug, Clone, Copy)]
pub(super) struct Style(pub(super) usize);

impl Style {
    fn place(self) -> usize {
        self.0 % MOST_SERIES
    }

    pub(super) fn colour(self) -> RGBColor {
        let [_, red, green, blue] = COLOURS[self.place()].to_be_bytes();
        RGBColor(red, green, blue)
    }

    pub(super) fn line(self, area: &Area<'_>, path: impl Into<Vec<Pixel>>) -> Drawn {
        let stroke = (self.colour()).stroke_width(DASH_WIDTH + self.place() as u32);
        area.draw(&PathElement::new(path, stroke))
    }

    /// Five shapes, filled and hollow in turn.
    pub(super) fn marker(self, area: &Area<'_>, (x, y): Pixel) -> Drawn {
        let (edge, shape) = (self.colour(), self.place() % (SHAPES.len() + 1));
        let fill = [edge, WHITE][self.place() % 2].filled();
        let edge = edge.stroke_width(1 + self.place() as u32 % 2);
        let Some(corners) = shape.checked_sub(1).map(|at| SHAPES[at]) else {
            area.draw(&Circle::new((x, y), 4, fill))?;
            return area.draw(&Circle::new((x, y), 4, edge));
        };
        let outline = corners.iter().chain(&corners[..2]);
        let outline = Vec::from_iter(outline.map(|(dx, dy)| (x + dx, y + dy)));
        area.draw(&Polygon::new(outline.clone(), fill))?;
        area.draw(&PathElement::new(outline, edge))
    }

    /// An interval between two pixels. An end that is known has a cap, and another an arrow's head.
    pub(super) fn whisker(self, area: &Area<'_>, ends: [(Pixel, bool); 2]) -> Drawn {
        let [(a, _), (b, _)] = ends;
        area.draw(&PathElement::new([a, b], self.colour()))?;
        // From the low end, which is on the left or below, towards the high one.
        let (dx, dy) = if a.1 == b.1 && a.0 != b.0 {
            (1, 0)
        } else {
            (0, -1)
        };
        for (((x, y), is_known), inward) in ends.into_iter().zip([4, -4]) {
            let back = if is_known { 0 } else { inward };
            let side = |by: i32| (x + back * dx + by * dy, y + back * dy + by * dx);
            area.draw(&PathElement::new(
                [side(-3), (x, y), side(3)],
                self.colour(),
            ))?;
        }
        Ok(())
    }

    /// A part of a bar.
    pub(super) fn patch(self, area: &Area<'_>, frame: Frame) -> Drawn {
        use Hatch::{Leaning, Level};
        const FILLS: [(f64, &[Hatch]); MOST_SERIES] = [
            (1.0, &[]),
            (0.3, &[Leaning(1)]),
            (0.0, &[]),
            (0.45, &[]),
            (0.3, &[Leaning(-1)]),
            (0.2, &[Level]),
            (0.3, &[Leaning(1), Leaning(-1)]),
            (0.3, &[Leaning(0)]),
            (0.2, &[Leaning(0), Level]),
            (0.8, &[Leaning(1)]),
        ];
        let (strength, hatches) = FILLS[self.place()];
        let (fill, ink) = (self.colour().mix(strength), RGBColor(50, 50, 50));
        area.draw(&Rectangle::new(frame.corners(), WHITE.filled()))?;
        area.draw(&Rectangle::new(frame.corners(), fill.filled()))?;
        for hatch in hatches {
            area.draw(&PathElement::new(hatch.path(frame), ink))?;
        }
        area.draw(&Rectangle::new(frame.corners(), ink))
    }
}
