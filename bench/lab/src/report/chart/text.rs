//! Text in a chart. The reader's program picks the font, so room is left for a wide one.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Area, Drawn, Pixel};

const SIZE: f64 = 13.0;
/// From one line to the next.
pub(super) const LINE: i32 = 16;
const LONGEST: usize = 300;

pub(super) fn font() -> TextStyle<'static> {
    // The SVG backend divides a size by this.
    ("sans-serif", SIZE * 1.24).into()
}

/// No less than its width in DejaVu Sans, the widest of the usual fonts.
pub(super) fn width(text: &str) -> i32 {
    let ems = |c: char| match c {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '/' => 0.34,
        'f' | 'r' | 't' | '(' | ')' | '-' => 0.42,
        'm' | 'w' | 'M' | 'W' => 1.0,
        'a'..='z' | '0'..='9' | '_' | '–' => 0.64,
        'A'..='Z' => 0.79,
        _ => 1.05,
    };
    (SIZE * text.chars().map(ems).sum::<f64>()).ceil() as i32
}

/// XML has no place for control characters and two others, nor a chart for a very long name.
fn printable(text: &str) -> String {
    let is_banned = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars()
        .take(LONGEST)
        .map(|c| if is_banned(c) { ' ' } else { c })
        .chain(text.chars().nth(LONGEST).map(|_| '…'))
        .collect()
}

/// Lines of at most `room` pixels. A word is broken only if it fills a line by itself.
pub(super) fn wrap(text: &str, room: i32) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for word in printable(text).split_whitespace() {
        if !line.is_empty() {
            match width(&format!("{line} {word}")) > room {
                true => lines.push(std::mem::take(&mut line)),
                false => line.push(' '),
            }
        }
        for c in word.chars() {
            if width(&format!("{line}{c}")) > room {
                lines.push(std::mem::take(&mut line));
            }
            line.push(c);
        }
    }
    lines.push(line);
    lines
}

/// Writes `lines` one below the other. The pixel is at half the height of the first.
pub(super) fn write(area: &Area<'_>, lines: &[impl AsRef<str>], (x, y): Pixel, at: HPos) -> Drawn {
    let style = font().pos(Pos::new(at, VPos::Center));
    let mut lines = lines.iter().zip(0..);
    lines.try_for_each(|(line, row)| {
        area.draw_text(&printable(line.as_ref()), &style, (x, y + row * LINE))
    })
}
