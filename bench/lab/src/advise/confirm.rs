//! The leaders once more, on the link.

use std::collections::BTreeSet;

use super::counsel::{Advice, Confirmation, Deltas};
use super::lineup::{Entry, Lineup};
use super::ranking::figures_of;
use crate::Result;
use crate::experiment::Cell;
use crate::results::Results;
use crate::stats::Interval;

/// How many of the best options are measured.
const LEADERS: usize = 3;
/// Enough to fix both ends of a 95th percentile's interval.
pub(super) const SAMPLES: u32 = 100;
/// The model is held to the link within this share of a time, or this many milliseconds.
const SLACK: (f64, f64) = (0.05, 1.5);

/// Whether two intervals of what is added to `time` meet, within that slack.
fn meet(model: Interval, link: Interval, time: f64) -> bool {
    let slack = (SLACK.0 * time).max(SLACK.1);
    model.0 - slack <= link.1 && link.0 <= model.1 + slack
}

/// Gives `on_link` to the leaders and to the option of the rank `also`. `measure` runs cells there.
pub(super) fn confirm(
    lineup: &Lineup,
    options: &mut [(Advice, &Entry)],
    also: Option<usize>,
    samples: u32,
    measure: impl FnOnce(&[Cell]) -> Result<Results>,
) -> Result<Results> {
    let is_chosen = |it: &&mut (Advice, _)| it.0.rank <= LEADERS || Some(it.0.rank) == also;
    let chosen = Vec::from_iter(options.iter_mut().filter(is_chosen));
    let entries = Vec::from_iter(
        [&lineup.today]
            .into_iter()
            .chain(chosen.iter().map(|it| it.1)),
    );
    let wanted = Vec::from_iter(BTreeSet::from_iter(
        entries.iter().flat_map(|it| it.cells.clone()),
    ));
    let results = measure(&Vec::from_iter(
        wanted.iter().map(|&at| lineup.cells[at].clone()),
    ))?;

    let places = |entry: &&Entry| {
        Vec::from_iter(
            entry
                .cells
                .iter()
                .map(|at| wanted.partition_point(|it| it < at)),
        )
    };
    let mixes = Vec::from_iter(entries.iter().map(places));
    let figures = figures_of(
        &results,
        &Vec::from_iter(mixes.iter().map(Vec::as_slice)),
        samples,
    );
    for ((advice, _), ours) in chosen.into_iter().zip(&figures[1..]) {
        let (model, link) = (advice.deltas, Deltas::of(ours, &figures[0]));
        let times = advice.client_received_ms;
        advice.on_link = Some(Confirmation {
            samples,
            client_received_ms: ours.summary(),
            deltas: link,
            agrees: meet(model.median_delta_ci, link.median_delta_ci, times.median)
                && meet(model.p95_delta_ci, link.p95_delta_ci, times.p95),
        });
    }
    Ok(results)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_trip_between_the_model_and_the_link_is_no_agreement() {
        let (model, time) = (Interval(0.0, 1.0), 100.0);
        assert!(meet(model, Interval(5.0, 9.0), time) && meet(model, Interval(-9.0, -4.0), time));
        assert!(
            !meet(model, Interval(30.0, 33.0), time) && !meet(model, Interval(-33.0, -30.0), time)
        );
    }
}
