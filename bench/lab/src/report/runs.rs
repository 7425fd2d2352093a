//! The cells that several runs have measured, side by side.

use std::collections::HashMap;

use super::chart::{Estimate, MOST_SERIES, Rows};
use super::names::{self, Row};
use super::plots::{BARS, Plot, RESPONSE_AXIS};
use super::selection::{choose, few, group, parts};
use crate::Result;
use crate::results::{Results, Timer};
use crate::table::{Table, figure};

/// How many values one plot holds, and how many those of one network do.
const MOST_VALUES: (usize, usize) = (60, 240);

/// A cell, and each run's median time until the response.
#[derive(Clone)]
struct Shared<'a> {
    row: Row<'a>,
    medians: Vec<Option<Estimate>>,
}

pub(super) struct SideBySide<'a> {
    runs: Vec<String>,
    networks: Vec<(String, Vec<Shared<'a>>)>,
}

impl<'a> SideBySide<'a> {
    /// None unless some cell is in two runs.
    pub(super) fn of(all: &'a [Results]) -> Option<Self> {
        let (mut places, mut cells) = (HashMap::new(), Vec::new());
        for (run, results) in all.iter().enumerate().filter(|_| all.len() > 1) {
            for row in Row::all(results) {
                let place = *(places.entry(format!("{:?}", row.cell()))).or_insert(cells.len());
                if place == cells.len() {
                    let medians = vec![None; all.len()];
                    cells.push(Shared { row, medians });
                }
                let times = row.result.times(Timer::ClientReceived);
                cells[place].medians[run].get_or_insert((times.median(), times.interval(0.5)));
            }
        }
        cells.retain(|cell| cell.medians.iter().flatten().count() > 1);
        (!cells.is_empty()).then(|| Self {
            runs: names::runs(all),
            networks: group(cells, |cell| names::shared_network(cell.row.cell())),
        })
    }

    /// One for each network.
    pub(super) fn tables(&self) -> Vec<Table> {
        let runs = Vec::from_iter(self.runs.iter().map(|run| format!(">{run}")));
        let headings = Vec::from_iter(
            ["handshake"]
                .into_iter()
                .chain(runs.iter().map(|it| &it[..])),
        );
        let table = |(network, cells): &(String, Vec<Shared<'_>>)| {
            let mut table = Table::new(network, &headings);
            for cell in cells {
                let medians = cell.medians.iter().map(|it| it.map(|it| figure(it.0)));
                let medians = medians.map(Option::unwrap_or_default);
                table.push([cell.row.name()].into_iter().chain(medians));
            }
            table.trimmed()
        };
        self.networks.iter().map(table).collect()
    }

    /// The plots, and words for those that are left out.
    pub(super) fn plots(&self) -> Result<(Vec<Plot>, Vec<String>)> {
        let (mut plots, mut omissions) = (Vec::new(), Vec::new());
        for (network, cells) in few("the runs", self.networks.clone(), &mut omissions) {
            let has_any = |&run: &usize| cells.iter().any(|it| it.medians[run].is_some());
            let runs = Vec::from_iter((0..self.runs.len()).filter(has_any));
            let (runs, of_runs) = choose(runs, MOST_SERIES, "runs");
            let room = (MOST_VALUES.0 / runs.len(), MOST_VALUES.1 / runs.len());
            let row = |cell: Shared<'_>| {
                let medians = runs.iter().map(|&run| cell.medians[run]);
                (cell.row.name(), medians.collect())
            };
            for (cells, remark) in parts(cells, room, "handshakes") {
                let chart = Rows {
                    axis: format!("median {RESPONSE_AXIS}"),
                    series: runs.iter().map(|&run| self.runs[run].clone()).collect(),
                    rows: cells.into_iter().map(row).collect(),
                };
                plots.push(Plot {
                    kind: "runs",
                    caption: format!("The runs at {network}{remark}{of_runs}. {BARS}"),
                    svg: chart.svg()?,
                });
            }
        }
        Ok((plots, omissions))
    }
}
