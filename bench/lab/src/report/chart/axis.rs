//! Axes, and the grid between them.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{Area, Drawn, Frame, MARGIN, Pixel, text};

/// The room below a grid for its numbers and its title.
pub(super) const BELOW: i32 = 46;
/// The same on its left.
pub(super) const BESIDE: i32 = 68;
/// Values that differ by more than this factor crowd a corner of a linear axis.
const LOG_FROM: f64 = 25.0;
const MOST_TICKS: usize = 9;

/// It may run backwards. One without a title is not drawn.
#[derive(Debug, Clone)]
pub(super) struct Axis {
    title: String,
    ends: Range<f64>,
    is_log: bool,
}

/// The least and the greatest of those `values` that are finite.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|it| it.is_finite());
    let ends = finite.map(|it| (it, it));
    (ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))).unwrap_or((0.0, 1.0))
}

impl Axis {
    pub(super) fn linear(title: &str, ends: Range<f64>) -> Self {
        Self {
            title: title.into(),
            ends,
            is_log: false,
        }
    }

    /// One with room around the `extent` of some values. It starts at zero, unless it is `tight` or
    /// they are so far apart that it is logarithmic.
    pub(super) fn over(title: &str, (least, most): (f64, f64), tight: bool) -> Self {
        if least > 0.0 && most > LOG_FROM * least {
            return Self {
                title: format!("{title} (log scale)"),
                ends: least / 1.4..most * 1.4,
                is_log: true,
            };
        }
        let span = if tight { most - least } else { most };
        let room = (0.07 * span).max(0.01 * most).max(1e-3);
        let start = if tight { least - room } else { 0.0 };
        Self::linear(title, start..most + room)
    }

    fn within(&self, value: f64) -> f64 {
        let (least, most) = extent([self.ends.start, self.ends.end]);
        value.clamp(least, most)
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let scaled = |value: f64| if self.is_log { value.ln() } else { value };
        let (start, end) = (scaled(self.ends.start), scaled(self.ends.end));
        let share = (scaled(self.within(*value)) - start) / (end - start);
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let (least, most) = extent([self.ends.start, self.ends.end]);
        if self.title.is_empty() || hint.weight().allow_light_points() {
            return Vec::new();
        } else if !self.is_log {
            return RangedCoordf64::from(least..most).key_points(MOST_TICKS);
        }
        let steps: &[f64] = match most / least {
            ..2e3 => &[1.0, 2.0, 5.0],
            _ => &[1.0],
        };
        let powers = least.log10().floor() as i32..=most.log10().floor() as i32;
        let ticks = powers.flat_map(|power| steps.iter().map(move |it| it * 10f64.powi(power)));
        ticks.filter(|it| self.ends.contains(it)).collect()
    }

    fn range(&self) -> Range<f64> {
        self.ends.clone()
    }
}

/// Two axes, and where they are.
pub(super) struct Grid {
    pub(super) axes: [Axis; 2],
    pub(super) frame: Frame,
}

impl Grid {
    /// Fills `area`, but for so many pixels on its left and at its top.
    pub(super) fn draw(area: &Area<'_>, axes: [Axis; 2], (left, top): Pixel) -> Drawn<Self> {
        let room = |axis: &Axis, room| if axis.title.is_empty() { 0 } else { room };
        let mut chart = ChartBuilder::on(area)
            .margin_left(left)
            .margin_top(top)
            .margin_right(2 * MARGIN)
            .margin_bottom(MARGIN)
            .x_label_area_size(room(&axes[0], BELOW))
            .y_label_area_size(room(&axes[1], BESIDE))
            .build_cartesian_2d(axes[0].clone(), axes[1].clone())?;
        let tick = |value: &f64| ((value * 1e6).round() / 1e6 + 0.0).to_string();
        chart
            .configure_mesh()
            .bold_line_style(BLACK.mix(0.1))
            .label_style(text::font())
            .axis_desc_style(text::font())
            .x_desc(&axes[0].title)
            .y_desc(&axes[1].title)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .draw()?;
        let (across, down) = chart.plotting_area().get_pixel_range();
        let frame = Frame {
            left: across.start,
            top: down.start,
            right: across.end - 1,
            bottom: down.end - 1,
        };
        Ok(Self { axes, frame })
    }

    /// A value beyond the axis is at its end.
    pub(super) fn x(&self, value: f64) -> i32 {
        self.axes[0].map(&value, (self.frame.left, self.frame.right))
    }

    pub(super) fn y(&self, value: f64) -> i32 {
        self.axes[1].map(&value, (self.frame.bottom, self.frame.top))
    }
}
