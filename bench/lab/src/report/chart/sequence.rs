//! Two parties and what passes between them, with time running down.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, BESIDE, Grid, extent};
use super::legend::{Entry, Swatch};
use super::style::Style;
use super::text::{self, LINE};
use super::{Area, Drawn, MARGIN, Pixel, WIDTH, render};
use crate::Result;

/// Where each party's line is.
const LIFELINES: [i32; 2] = [305, 475];
/// From a party's line to its remarks.
const GAP: i32 = 18;
const REMARK_WIDTH: i32 = LIFELINES[0] - GAP - BESIDE - MARGIN - 6;
const _: () = assert!(LIFELINES[1] + GAP + REMARK_WIDTH <= WIDTH - MARGIN);
const TOP: i32 = MARGIN + LINE + 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::report) enum Stroke {
    Solid,
    Dotted,
    /// It ends halfway, in a marker.
    Lost,
}

impl Stroke {
    fn style(self) -> Style {
        Style(match self {
            Self::Solid => 0,
            Self::Lost => 1,
            Self::Dotted => 2,
        })
    }
}

#[derive(Debug)]
pub(in crate::report) struct Arrow {
    /// The party on the left is 0.
    pub(in crate::report) from: usize,
    /// When it starts, and when it ends.
    pub(in crate::report) times: [f64; 2],
    pub(in crate::report) stroke: Stroke,
}

/// Words beside a party's line.
#[derive(Debug)]
pub(in crate::report) struct Remark {
    pub(in crate::report) party: usize,
    pub(in crate::report) time: f64,
    /// Each starts a new line.
    pub(in crate::report) paragraphs: Vec<String>,
}

impl Remark {
    fn lines(&self) -> Vec<String> {
        let paragraphs = self.paragraphs.iter();
        Vec::from_iter(paragraphs.flat_map(|it| text::wrap(it, REMARK_WIDTH)))
    }

    fn height(&self) -> i32 {
        LINE * self.lines().len() as i32 + LINE / 2
    }
}

#[derive(Debug)]
pub(in crate::report) struct Sequence {
    pub(in crate::report) parties: [&'static str; 2],
    pub(in crate::report) axis: &'static str,
    pub(in crate::report) strokes: [(Stroke, &'static str); 3],
    pub(in crate::report) arrows: Vec<Arrow>,
    /// In the order of their times.
    pub(in crate::report) remarks: Vec<Remark>,
}

/// The two barbs and the tip of an arrow.
fn head(from: Pixel, to: Pixel) -> [Pixel; 3] {
    let angle = f64::from(from.1 - to.1).atan2(f64::from(from.0 - to.0));
    let barb = |turn: f64| {
        let (sin, cos) = (angle + turn).sin_cos();
        (
            to.0 + (9.0 * cos).round() as i32,
            to.1 + (9.0 * sin).round() as i32,
        )
    };
    [barb(-0.35), to, barb(0.35)]
}

impl Sequence {
    fn remarks_of(&self, party: usize) -> impl Iterator<Item = &Remark> {
        self.remarks.iter().filter(move |it| it.party == party)
    }

    fn height_of_remarks(&self, party: usize) -> i32 {
        self.remarks_of(party).map(Remark::height).sum()
    }

    /// Each is at its time, unless that leaves no room for it or for those after it.
    fn draw_remarks(&self, area: &Area<'_>, grid: &Grid, party: usize) -> Drawn {
        let (x, (outward, anchor)) = (
            LIFELINES[party],
            [(-1, HPos::Right), (1, HPos::Left)][party],
        );
        let (mut free, mut needed) = (grid.frame.top + LINE / 2, self.height_of_remarks(party));
        for remark in self.remarks_of(party) {
            let at = grid.y(remark.time);
            let y = at.min(grid.frame.bottom + LINE - needed).max(free);
            let leader = [(x, at), (x + outward * (GAP - 4), y)];
            area.draw(&PathElement::new(leader, BLACK.mix(0.45)))?;
            text::write(area, &remark.lines(), (x + outward * GAP, y), anchor)?;
            (free, needed) = (y + remark.height(), needed - remark.height());
        }
        Ok(())
    }

    fn draw(&self, area: &Area<'_>) -> Drawn {
        let end = extent(self.arrows.iter().flat_map(|it| it.times))
            .1
            .max(1e-3);
        let axes = [
            Axis::linear("", 0.0..1.0),
            Axis::linear(self.axis, 1.03 * end..0.0),
        ];
        let grid = Grid::draw(area, axes, (MARGIN, TOP))?;
        // The grid's lines would strike through the remarks.
        for (left, right) in [(grid.frame.left + 1, LIFELINES[0]), (LIFELINES[1], WIDTH)] {
            let side = [(left, grid.frame.top - 1), (right, grid.frame.bottom + 1)];
            area.draw(&Rectangle::new(side, WHITE.filled()))?;
        }
        for (party, x) in LIFELINES.into_iter().enumerate() {
            let line = [(x, grid.frame.top), (x, grid.frame.bottom)];
            area.draw(&PathElement::new(line, BLACK))?;
            text::write(area, &[self.parties[party]], (x, TOP - LINE), HPos::Center)?;
            self.draw_remarks(area, &grid, party)?;
        }
        // Acknowledgements travel beside the data, and must not hide it.
        for stroke in [Stroke::Dotted, Stroke::Solid, Stroke::Lost] {
            for arrow in self.arrows.iter().filter(|it| it.stroke == stroke) {
                let x = match stroke {
                    Stroke::Lost => LIFELINES[0].midpoint(LIFELINES[1]),
                    _ => LIFELINES[1 - arrow.from],
                };
                let from = (LIFELINES[arrow.from], grid.y(arrow.times[0]));
                let (to, style) = ((x, grid.y(arrow.times[1])), stroke.style());
                style.line(area, [from, to])?;
                match stroke {
                    Stroke::Solid => area.draw(&Polygon::new(head(from, to), style.colour()))?,
                    Stroke::Lost => style.marker(area, to)?,
                    Stroke::Dotted => {}
                }
            }
        }
        Ok(())
    }

    pub(in crate::report) fn svg(&self) -> Result<String> {
        let is_used = |it: &&(Stroke, _)| self.arrows.iter().any(|arrow| arrow.stroke == it.0);
        let entry = |&(stroke, name): &(Stroke, &str)| match stroke {
            Stroke::Lost => Entry::new(Swatch::MarkedLine(stroke.style()), name),
            _ => Entry::new(Swatch::Line(stroke.style()), name),
        };
        let legend = Vec::from_iter(self.strokes.iter().filter(is_used).map(entry));
        let remarks = self.height_of_remarks(0).max(self.height_of_remarks(1));
        let height = (remarks * 3 / 2 + TOP + MARGIN).max(480);
        render(height, &legend, |area| self.draw(area))
    }
}
