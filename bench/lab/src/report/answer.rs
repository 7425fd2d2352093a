//! What a run shows, in a few sentences. A difference is stated only if its interval leaves out zero.

use std::collections::HashSet;

use super::names::{self, Row};
use super::selection::group;
use crate::results::{Alike, CellResult, Results, Timer};
use crate::stats::{Difference, Interval};
use crate::table::{self, figure};
use crate::words::{counted, listed};

const MOST_NAMED: usize = 2;
/// A delay of this share of a round trip counts as one.
const MOST_OF_A_TRIP: f64 = 0.75;

fn quoted(row: Row<'_>) -> String {
    format!("“{}”", row.name())
}

fn median(row: Row<'_>) -> f64 {
    row.result.times(Timer::ClientReceived).median()
}

/// The size of a difference that is distinct, and so has one sign all through its interval.
fn amount(difference: Difference) -> String {
    let Interval(low, high) = difference.median_ci;
    let (interval, way) = match low > 0.0 {
        true => (Interval(low, high), "more"),
        false => (Interval(-high, -low), "less"),
    };
    let (size, interval) = (figure(difference.median.abs()), table::interval(interval));
    format!("{size} ms {way} (95 % interval: {interval})")
}

/// How the cells with one network and reply stand to each other.
struct Standing<'a> {
    baseline: Row<'a>,
    /// The others that have a median, each with its difference from the baseline.
    compared: Vec<(Row<'a>, Difference)>,
    lowest: Row<'a>,
    /// The same, from the one with the lowest median.
    behind: Vec<(Row<'a>, Difference)>,
}

impl<'a> Standing<'a> {
    /// None unless the baseline and another cell have a median.
    fn of(results: &Results, rows: &[Row<'a>], group: &Alike) -> Option<Self> {
        let mut timed = group.members.clone();
        timed.retain(|&at| rows[at].result.has_median());
        let baseline = group
            .baseline
            .filter(|at| timed.contains(at) && timed.len() > 1)?;
        let medians = timed.iter().map(|&at| (at, median(rows[at])));
        let (lowest, _) = medians.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let from = |theirs: usize| {
            let others = timed.iter().filter(|&&at| at != theirs);
            Vec::from_iter(others.map(|&at| (rows[at], results.difference(group, at, theirs))))
        };
        Some(Self {
            baseline: rows[baseline],
            compared: from(baseline),
            lowest: rows[lowest],
            behind: from(lowest),
        })
    }

    /// Those that cannot be told from the one with the lowest median.
    fn tied(&self) -> impl Iterator<Item = Row<'a>> {
        self.behind
            .iter()
            .filter(|it| !it.1.distinct)
            .map(|it| it.0)
    }

    fn network(&self) -> String {
        names::shared_network(self.baseline.cell())
    }

    fn fastest(&self) -> String {
        let is_lowest = |row: Row<'_>| row.number == self.lowest.number;
        let name = |row: Row<'_>| match row.number == self.baseline.number {
            true => "the baseline".into(),
            false => quoted(row),
        };
        let lowest = name(self.lowest);
        let lead = match self.tied().count() {
            0 => format!("The fastest is {lowest}"),
            count if count == self.behind.len() => {
                return "No handshake can be told from the one with the lowest median.".into();
            }
            _ => format!(
                "None is fastest alone: {} cannot be told from {lowest}, which has the lowest median",
                listed(self.tied().map(name), MOST_NAMED)
            ),
        };
        match self
            .compared
            .iter()
            .find(|it| is_lowest(it.0) && it.1.distinct)
        {
            Some(&(_, gain)) => format!("{lead}; against the baseline it takes {}.", amount(gain)),
            None => lead + ".",
        }
    }
}

/// How many of the differences from the baseline go each way, and the largest of each sign.
fn tally(standings: &[Standing<'_>]) -> String {
    let all = || standings.iter().flat_map(|it| &it.compared);
    let distinct = || all().filter(|it| it.1.distinct);
    let slower = distinct().filter(|it| it.1.median > 0.0).count();
    let (faster, tied) = (
        distinct().count() - slower,
        all().count() - distinct().count(),
    );
    let counts = [
        (faster, "is faster", "are faster"),
        (slower, "is slower", "are slower"),
        (tied, "cannot be told from it", "cannot be told from it"),
    ];
    let counts = counts.into_iter().filter(|it| it.0 > 0);
    let counts = listed(
        counts.map(|(count, one, many)| counted(count, one, many)),
        3,
    );
    let is_wide = standings.len() > 1;
    let mut text = match is_wide {
        true => format!(
            "Over the whole run, {} cells are compared with the baseline of their network and reply: {counts}.",
            all().count()
        ),
        false => format!("Against the baseline, {counts}."),
    };
    // Among one group's cells, the largest gain is the fastest one's.
    for (what, sign) in [("loss", 1.0), ("gain", -1.0)]
        .into_iter()
        .take(1 + usize::from(is_wide))
    {
        let size = |it: &(Row<'_>, Difference)| sign * it.1.median;
        let largest = distinct().filter(|it| size(it) > 0.0);
        if let Some(&(row, difference)) = largest.max_by(|a, b| size(a).total_cmp(&size(b))) {
            let network = is_wide.then(|| format!(" at {}", names::shared_network(row.cell())));
            let (name, network, amount) =
                (quoted(row), network.unwrap_or_default(), amount(difference));
            text +=
                &format!(" The largest {what} is that of {name}{network}, which takes {amount}.");
        }
    }
    text
}

/// Why `ours` takes a round trip more than `theirs`, if it is measured to and a cause is found.
fn round_trip(ours: &CellResult, theirs: &CellResult, behind: Difference) -> Option<String> {
    let trip = MOST_OF_A_TRIP * ours.cell.conditions.rtt_ms;
    if !behind.distinct || behind.median < trip {
        return None;
    }
    if ours.profile.flights.len() > theirs.profile.flights.len() {
        return Some(
            match ours.cell.handshake.retry && !theirs.cell.handshake.retry {
                true => "the server asks for another key share".into(),
                false => "the protocol has more flights".into(),
            },
        );
    }
    let tightest = Some(ours.tightest()).filter(|it| it.over() > 0)?;
    (ours.wait_for_windows()? - theirs.wait_for_windows()? >= trip)
        .then(|| format!("a flight is larger than TCP's {}", tightest.limit))
}

/// A sentence for each cause of a round trip.
fn round_trips(standings: &[Standing<'_>]) -> Vec<String> {
    let paying = standings.iter().flat_map(|standing| {
        standing.behind.iter().filter_map(|&(row, behind)| {
            Some((round_trip(row.result, standing.lowest.result, behind)?, row))
        })
    });
    let sentence = |(cause, mut rows): (String, Vec<(String, Row<'_>)>)| {
        let networks = rows.iter().map(|it| names::shared_network(it.1.cell()));
        let networks = match HashSet::<_>::from_iter(networks).len() {
            _ if standings.len() == 1 => String::new(),
            count => format!(" on {count} of the networks"),
        };
        let mut seen = HashSet::new();
        rows.retain(|it| seen.insert(it.1.number));
        let verb = if rows.len() == 1 { "pays" } else { "pay" };
        let names = listed(rows.iter().map(|it| quoted(it.1)), MOST_NAMED);
        format!(
            "{names} {verb} at least one round trip more than the fastest{networks}, because {cause}."
        )
    };
    Vec::from_iter(group(paying, |it| it.0.clone()).into_iter().map(sentence))
}

/// For a run in which no cell is compared with another.
fn without_comparisons(rows: &[Row<'_>]) -> Option<String> {
    let timed = rows.iter().copied().filter(|row| row.result.has_median());
    let mut timed = Vec::from_iter(timed.map(|row| (median(row), row)));
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let case = |&(ms, row): &(f64, Row<'_>)| {
        let network = names::shared_network(row.cell());
        format!("{} ms for {} at {network}", figure(ms), quoted(row))
    };
    Some(match &timed[..] {
        [] => return None,
        [only] => format!(
            "The median time from connect until the reply is {}.",
            case(only)
        ),
        [least, .., most] => format!(
            "No cell is compared with another, since none shares its network and reply with a baseline \
             that has a median. The median times from connect until the reply run from {} to {}.",
            case(least),
            case(most)
        ),
    })
}

/// The sentences for a run that has so many `warnings`.
pub(super) fn answer(results: &Results, warnings: usize) -> String {
    let (rows, groups) = (Row::all(results), results.groups());
    let standings = Vec::from_iter(
        groups
            .iter()
            .filter_map(|it| Standing::of(results, &rows, it)),
    );
    let mut sentences = Vec::new();
    if let Some(first) = standings.first() {
        sentences.push(format!(
            "At {}, the baseline {} has its reply after {} ms in the median.",
            first.network(),
            quoted(first.baseline),
            figure(median(first.baseline))
        ));
        sentences.extend([first.fastest(), tally(&standings)]);
        sentences.extend(results.too_few_samples());
        sentences.extend(round_trips(&standings));
    } else {
        sentences.extend(without_comparisons(&rows));
    }
    sentences.extend(
        match rows.iter().filter(|it| !it.result.has_median()).count() {
            _ if rows.is_empty() => Some("No cell has a sample.".into()),
            0 => None,
            count => Some(format!(
                "{} no median, because half or more of the handshakes failed there.",
                counted(count, "cell has", "cells have")
            )),
        },
    );
    sentences.push(match warnings {
        0 => "No warning bears on this.".into(),
        count => counted(count, "warning below bears", "warnings below bear") + " on this.",
    });
    sentences.join(" ")
}
