//! Finding each point's label a place where it covers nothing else.

use std::f64::consts::TAU;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::style::MARKER;
use super::{Area, Drawn, Frame, Pixel, text};

/// So many have room in one chart, wherever their points are.
pub(in crate::report) const MOST_LABELS: usize = 60;
/// Points that are no further apart look like one, and share a label.
const SAME: f64 = 4.0;
const MOST_SHARING: usize = 4;
/// The gaps between a point and its label that are tried: the least, and the step to the next.
const GAPS: (i32, usize) = (MARKER + 2, 9);
const DIRECTIONS: i32 = 24;

fn distance(a: Pixel, b: Pixel) -> f64 {
    f64::from(a.0 - b.0).hypot(f64::from(a.1 - b.1))
}

/// Pixels along a line, so close that no label fits between them.
fn along([a, b]: [Pixel; 2]) -> impl Iterator<Item = Pixel> {
    let steps = (distance(a, b) / 4.0) as i32 + 1;
    (0..=steps).map(move |at| {
        (
            a.0 + (b.0 - a.0) * at / steps,
            a.1 + (b.1 - a.1) * at / steps,
        )
    })
}

fn shared(labels: &[(Pixel, &str)]) -> Vec<(Pixel, String)> {
    let mut spots: Vec<(Pixel, Vec<&str>)> = Vec::new();
    for &(pixel, label) in labels {
        let has_room = |(spot, known): &&mut (Pixel, Vec<&str>)| {
            distance(*spot, pixel) <= SAME && known.len() < MOST_SHARING
        };
        match spots.iter_mut().find(has_room) {
            Some((_, known)) if known.contains(&label) => {}
            Some((_, known)) => known.push(label),
            None => spots.push((pixel, vec![label])),
        }
    }
    Vec::from_iter(spots.into_iter().map(|(at, all)| (at, all.join(", "))))
}

/// What a chart has so far.
pub(super) struct Crowd {
    bounds: Frame,
    pub(super) markers: Vec<Pixel>,
    texts: Vec<Frame>,
    /// Pixels of lines, which a label covers only if it must go far to avoid them.
    inked: Vec<Pixel>,
    /// The same of the lines that lead to labels.
    leaders: Vec<Pixel>,
}

impl Crowd {
    pub(super) fn within(bounds: Frame) -> Self {
        Self {
            bounds,
            markers: Vec::new(),
            texts: Vec::new(),
            inked: Vec::new(),
            leaders: Vec::new(),
        }
    }

    pub(super) fn add_line(&mut self, ends: [Pixel; 2]) {
        self.inked.extend(along(ends));
    }

    /// The frames of `size` around `point` with this gap to it, the one above it first.
    fn ring(point: Pixel, size: Pixel, gap: i32) -> impl Iterator<Item = Frame> {
        (0..DIRECTIONS).map(move |at| {
            let turn = if at % 2 == 0 { at / 2 } else { -(at + 1) / 2 };
            let (sin, cos) = (TAU * f64::from(turn) / f64::from(DIRECTIONS)).sin_cos();
            let reach = |half: i32, share: f64| {
                (f64::from(gap) * share + f64::from(half) * (2.0 * share).clamp(-1.0, 1.0)) as i32
            };
            let middle = (point.0 + reach(size.0, sin), point.1 - reach(size.1, cos));
            Frame::around(middle, size)
        })
    }

    fn is_free(&self, frame: Frame) -> bool {
        let markers = self.markers.iter();
        let markers = markers.map(|&it| Frame::around(it, (MARKER, MARKER)));
        frame.corners().iter().all(|&it| self.bounds.holds(it))
            && !(markers.chain(self.texts.iter().copied())).any(|it| it.meets(frame))
    }

    /// Whether a reader could take a label in `frame` for another point's.
    fn is_ambiguous(&self, point: Pixel, frame: Frame) -> bool {
        let gap = |to: Pixel| distance(frame.nearest(to), to);
        let mut others = self
            .markers
            .iter()
            .filter(|&&it| distance(it, point) > SAME);
        gap(point) > f64::from(2 * MARKER) || others.any(|&it| gap(it) < gap(point) + 6.0)
    }

    /// What speaks against a free frame, as the pixels that it is worth going to avoid it.
    fn flaws(&self, point: Pixel, frame: Frame) -> i32 {
        let leader = || along([point, frame.nearest(point)]);
        let strikes = leader().any(|pixel| self.texts.iter().any(|it| it.holds(pixel)));
        let others = self.markers.iter().filter(|&&it| distance(it, point) > 8.0);
        let grazes = |&&other: &&Pixel| leader().any(|pixel| distance(pixel, other) < 5.0);
        [
            (
                strikes || self.leaders.iter().any(|&it| frame.holds(it)),
                200,
            ),
            (self.inked.iter().any(|&pixel| frame.holds(pixel)), 50),
            // A leader needs some length to be seen.
            (self.is_ambiguous(point, frame) && leader().count() < 5, 20),
        ]
        .into_iter()
        .filter(|it| it.0)
        .map(|it| it.1)
        .sum::<i32>()
            + 60 * others.filter(grazes).count() as i32
    }

    fn best_frame(&self, point: Pixel, size: Pixel) -> Option<Frame> {
        let mut best: Option<(i32, Frame)> = None;
        for gap in (GAPS.0..self.bounds.right).step_by(GAPS.1) {
            for frame in Self::ring(point, size, gap).filter(|&it| self.is_free(it)) {
                if best.is_some_and(|(least, _)| least <= gap) {
                    return best.map(|(_, frame)| frame);
                }
                let cost = gap + self.flaws(point, frame);
                best = best
                    .filter(|&(least, _)| least <= cost)
                    .or(Some((cost, frame)));
            }
        }
        best.map(|(_, frame)| frame)
    }

    /// Writes each label near its point, with a line to it unless it is plainly that point's.
    pub(super) fn label(mut self, area: &Area<'_>, labels: &[(Pixel, &str)]) -> Drawn {
        for (point, label) in shared(labels) {
            let size = (text::width(&label) / 2 + 4, text::LINE / 2 - 1);
            let Some(frame) = self.best_frame(point, size) else {
                continue;
            };
            if self.is_ambiguous(point, frame) {
                let leader = [point, frame.nearest(point)];
                area.draw(&PathElement::new(leader, BLACK.mix(0.45)))?;
                self.leaders.extend(along(leader));
            }
            let middle = (frame.left + size.0, frame.top + size.1);
            text::write(area, &[label], middle, HPos::Center)?;
            self.texts.push(frame);
        }
        Ok(())
    }
}
