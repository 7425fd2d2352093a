//! What the page calls networks, rows and runs.

use std::collections::HashMap;

use crate::experiment::Cell;
use crate::results::{CellResult, Results};

/// The cell's network with its windows, as in a plot's caption.
pub(super) fn network(cell: &Cell) -> String {
    cell.labelled(cell.conditions)
}

/// The network on which the cell is compared with others, whatever their windows.
pub(super) fn shared_network(cell: &Cell) -> String {
    let mut cell = cell.clone();
    cell.conditions = cell.conditions.without_windows();
    network(&cell)
}

/// A cell, and the number that it has in tables and plots.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) number: usize,
    pub(super) result: &'a CellResult,
}

impl<'a> Row<'a> {
    /// One for each cell. A handshake has the same number on every network.
    pub(super) fn all(results: &'a Results) -> Vec<Self> {
        let (mut numbers, mut repeats) = (HashMap::new(), HashMap::new());
        let row = |result: &'a CellResult| {
            let cell = &result.cell;
            let repeat = repeats.entry(format!("{cell:?}")).or_insert(0);
            *repeat += 1;
            let key = (&cell.handshake, cell.conditions.windows(), *repeat);
            let next = numbers.len() + 1;
            let number = *numbers.entry(key).or_insert(next);
            Self { number, result }
        };
        results.cells.iter().map(row).collect()
    }

    pub(super) fn cell(self) -> &'a Cell {
        &self.result.cell
    }

    /// Its label, if it has one, and always its algorithms.
    pub(super) fn handshake(self) -> String {
        self.cell().handshake.to_string()
    }

    /// The same, with the windows unless they are the usual ones.
    pub(super) fn name(self) -> String {
        let conditions = &self.cell().conditions;
        match *conditions == conditions.without_windows() {
            true => self.handshake(),
            false => format!("{}, window {}", self.handshake(), conditions.windows()),
        }
    }
}

/// Each run's number, with whatever sets it apart from the others.
pub(super) fn runs(all: &[Results]) -> Vec<String> {
    const TRAITS: [fn(&Results) -> String; 6] = [
        |it| it.name.clone(),
        |it| it.engine.to_string(),
        |it| it.host.cpu.clone(),
        |it| format!("{} {}", it.host.os, it.host.kernel),
        |it| format!("kemlab {}", it.host.kemlab),
        |it| format!("seed {}", it.settings.seed),
    ];
    let varies = |of: &fn(&Results) -> String| all.iter().any(|it| of(it) != of(&all[0]));
    let telling = Vec::from_iter(TRAITS.into_iter().filter(varies));
    let name = |(results, number): (&Results, usize)| match &telling[..] {
        [] => format!("run {number}"),
        _ => {
            let traits = Vec::from_iter(telling.iter().map(|of| of(results)));
            format!("run {number} ({})", traits.join(", "))
        }
    };
    all.iter().zip(1..).map(name).collect()
}
