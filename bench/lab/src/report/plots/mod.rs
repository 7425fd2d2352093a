//! Which plots a set of results gets.

mod bytes;
mod packets;
mod published;
mod spread;

use super::names::{self, Row};
use super::selection::{few, group, omission};
use crate::Result;
use crate::papers::Comparison;

pub(super) const RESPONSE_AXIS: &str = "time until the response, ms";
/// For the caption of a plot with intervals.
pub(super) const BARS: &str = "Bars are 95 % intervals. A marker may hide a short one, and an arrow \
    is an end that the samples do not fix.";

/// A plot, ready for a page or a paper.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Plot {
    /// What kind it is, in a word or two fit for a file name.
    pub kind: &'static str,
    /// What it shows.
    pub caption: String,
    /// The drawing.
    pub svg: String,
}

fn loss(row: &Row<'_>) -> f64 {
    row.cell().conditions.loss_percent
}

/// The plots, and words for those that are left out.
pub(super) fn plots(
    rows: &[Row<'_>],
    comparisons: &[Comparison],
) -> Result<(Vec<Plot>, Vec<String>)> {
    let (mut plots, mut omissions) = (Vec::new(), Vec::new());
    if rows.is_empty() {
        return Ok((plots, vec!["anything, since no cell has a sample".into()]));
    }
    let networks = group(rows.iter().copied(), |row| names::network(row.cell()));

    let what = "time against bytes";
    let (mut clean, mut lossy): (Vec<_>, Vec<_>) =
        (networks.iter().cloned()).partition(|(_, rows)| loss(&rows[0]) == 0.0);
    if clean.is_empty() {
        clean.append(&mut lossy);
    }
    for (network, rows) in few(what, clean, &mut omissions) {
        plots.extend(bytes::against_time(&network, &rows)?);
    }
    let lossy: Vec<_> = lossy.into_iter().map(|(network, _)| network).collect();
    omissions.extend(omission(what, &lossy, "loss blurs the window's step"));

    let mut sweeps = group(rows.iter().copied(), |row| {
        let mut conditions = row.cell().conditions;
        (conditions.loss_percent, conditions.loss_burst) = (0.0, 1.0);
        conditions.to_string()
    });
    sweeps.retain(|(_, rows)| rows.iter().any(|row| loss(row) != loss(&rows[0])));
    for (network, rows) in few("time against loss", sweeps, &mut omissions) {
        plots.extend(spread::against_loss(&network, &rows)?);
    }
    for (network, rows) in few("distributions", networks, &mut omissions) {
        plots.extend(spread::distributions(&network, &rows)?);
    }
    plots.extend(bytes::by_message(rows)?);
    let diagrams = packets::diagrams(rows)?;
    if diagrams.is_empty() {
        omissions.push("the packets of one handshake (no sample has its packets recorded)".into());
    }
    plots.extend(diagrams);
    plots.extend(published::against_ours(comparisons)?);
    Ok((plots, omissions))
}
