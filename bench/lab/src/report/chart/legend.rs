//! The legend, in as many columns as its names allow and as many lines as they need.

use plotters::style::text_anchor::HPos;

use super::style::Style;
use super::text::{self, LINE};
use super::{Area, Drawn, Frame, MARGIN, WIDTH};

const ROOM: i32 = WIDTH - 2 * MARGIN;
const GAP: i32 = 8;
const LONG: usize = 12;

/// What stands before a name.
#[derive(Debug, Clone, Copy)]
pub(super) enum Swatch {
    Nothing,
    Marker(Style),
    Line(Style),
    MarkedLine(Style),
    Patch(Style),
}

impl Swatch {
    fn width(self) -> i32 {
        match self {
            Self::Nothing | Self::Marker(_) => 12,
            Self::Patch(_) => 24,
            Self::Line(_) | Self::MarkedLine(_) => 52,
        }
    }

    fn draw(self, area: &Area<'_>, frame: Frame) -> Drawn {
        let (x, y) = (
            frame.left.midpoint(frame.right),
            frame.top.midpoint(frame.bottom),
        );
        if let Self::Line(style) | Self::MarkedLine(style) = self {
            style.line(area, [(frame.left, y), (frame.right, y)])?;
        }
        match self {
            Self::Marker(style) | Self::MarkedLine(style) => style.marker(area, (x, y)),
            Self::Patch(style) => style.patch(area, frame),
            Self::Nothing | Self::Line(_) => Ok(()),
        }
    }
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) swatch: Swatch,
    /// What the chart calls it, such as a number.
    pub(super) tag: String,
    pub(super) name: String,
}

impl Entry {
    pub(super) fn new(swatch: Swatch, name: &str) -> Self {
        Self {
            swatch,
            tag: String::new(),
            name: name.into(),
        }
    }
}

pub(super) struct Legend<'a> {
    /// Each column's entries, with the lines of their names.
    columns: Vec<Vec<(&'a Entry, Vec<String>)>>,
    column_width: i32,
    swatch_width: i32,
    /// Where names start in a column.
    indent: i32,
}

fn height_of(lines: &[String]) -> i32 {
    LINE * lines.len() as i32 + 2
}

impl<'a> Legend<'a> {
    pub(super) fn of(entries: &'a [Entry]) -> Self {
        let widest = |width: fn(&Entry) -> i32| entries.iter().map(width).max().unwrap_or(0);
        let swatch_width = widest(|it| it.swatch.width());
        let indent = match widest(|it| text::width(&it.tag)) {
            0 => swatch_width + GAP,
            tag => swatch_width + tag + 2 * GAP,
        };
        let needed = indent + widest(|it| text::width(&it.name)) + GAP;
        let in_columns = |count: i32| {
            let column_width = (ROOM / count).min(needed + 3 * GAP);
            let wrapped = |it: &'a Entry| (it, text::wrap(&it.name, column_width - indent - GAP));
            let columns = entries.chunks(entries.len().div_ceil(count as usize).max(1));
            Self {
                columns: Vec::from_iter(columns.map(|it| it.iter().map(wrapped).collect())),
                column_width,
                swatch_width,
                indent,
            }
        };
        let unbroken = in_columns((ROOM / needed).max(1));
        // A long legend is worth breaking a few names for.
        let is_long = unbroken.columns.len() == 1 && entries.len() > LONG;
        let broken = is_long.then(|| in_columns(2));
        (broken.filter(|it| 4 * it.height() < 3 * unbroken.height())).unwrap_or(unbroken)
    }

    pub(super) fn height(&self) -> i32 {
        let columns = self.columns.iter();
        let heights = columns.map(|it| it.iter().map(|(_, lines)| height_of(lines)).sum());
        heights.max().unwrap_or(0)
    }

    pub(super) fn draw(&self, area: &Area<'_>) -> Drawn {
        let start = (WIDTH - self.column_width * self.columns.len() as i32) / 2;
        for (column, at) in self.columns.iter().zip(0..) {
            let (left, mut y) = (start + at * self.column_width, LINE / 2);
            for (entry, lines) in column {
                let middle = (left + self.swatch_width / 2, y);
                let frame = Frame::around(middle, (entry.swatch.width() / 2, 6));
                entry.swatch.draw(area, frame)?;
                if !entry.tag.is_empty() {
                    let end = (left + self.indent - GAP, y);
                    text::write(area, &[&entry.tag], end, HPos::Right)?;
                }
                text::write(area, lines, (left + self.indent, y), HPos::Left)?;
                y += height_of(lines);
            }
        }
        Ok(())
    }
}
