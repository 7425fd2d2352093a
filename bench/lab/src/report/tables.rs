//! A run's cells as tables, one for each network.

use std::collections::BTreeMap;

use super::names::{self, Row};
use super::selection::group;
use crate::results::CellSummary;
use crate::table::{self, Table, figure};
use crate::words::listed;

const MOST_LISTED: usize = 60;

/// A cell's server, with what it calls itself and what it answered if it is in another process.
fn server(summary: &CellSummary) -> String {
    let stack = &summary.cell.handshake.stack;
    let Some(reply) = &summary.reply else {
        return stack.clone();
    };
    let name = reply.server.as_ref().map(|name| format!(" ({name})"));
    let (name, status, bytes) = (name.unwrap_or_default(), reply.status, reply.bytes);
    format!("{stack}{name}: status {status}, {bytes} B")
}

/// The cells of one run. Each has its row and its summary at the same place.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub(super) rows: &'a [Row<'a>],
    pub(super) summaries: &'a [CellSummary],
}

impl Cells<'_> {
    /// Rows are numbered, so that a baseline can be found however they are sorted.
    fn table(self, network: String, members: &[usize]) -> Table {
        let headings = [
            ">row",
            "handshake",
            "server",
            ">response, ms",
            ">its 95 % interval",
            ">vs row",
            ">difference, ms",
            ">its interval",
            ">p95, ms",
            ">its 95 % interval",
            ">samples to settle it",
            ">request sent, ms",
            ">to server, B",
            ">to client, B",
            ">samples",
            ">failed",
        ];

        let mut table = Table::new(network, &headings);
        let has_other_server = (members.iter()).any(|&at| !self.rows[at].cell().handshake.is_own());
        for &at in members {
            let (row, summary) = (self.rows[at], &self.summaries[at]);
            let (received, difference) = (summary.client_received_ms, summary.versus_first_ms);
            let number = |number: Option<usize>| number.map(|it| it.to_string());
            let baseline = difference.and(summary.baseline_cell);
            let values = [
                number(Some(row.number)),
                Some(row.name()),
                has_other_server.then(|| server(summary)),
                Some(figure(received.median)),
                Some(table::interval(received.median_ci)),
                number(baseline.map(|at| self.rows[at].number)),
                Some(summary.versus_first()),
                difference.map(|it| table::interval(it.median_ci)),
                Some(figure(received.p95)),
                Some(table::p95_interval(&received)),
                number(summary.samples_to_settle_p95),
                Some(figure(summary.client_sent_ms.median)),
                number(Some(summary.bytes_to_server)),
                number(Some(summary.bytes_to_client)),
                number(Some(summary.samples)),
                number(Some(summary.failures).filter(|&count| count > 0)),
            ];
            table.push(values.map(Option::unwrap_or_default));
        }
        table.trimmed()
    }

    /// Sentences on some of the rows, to go below their table.
    fn notes(self, members: &[usize]) -> Vec<String> {
        let (mut notes, mut doubted) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for &at in members {
            let (number, summary) = (self.rows[at].number, &self.summaries[at]);
            notes.extend(summary.opened_window.as_ref().map(|opened| {
                let beaten = self.rows[opened.beats_cell].number;
                format!("Row {number} and row {beaten}: {}.", opened.reason)
            }));
            for doubt in &summary.model_doubts {
                doubted.entry(doubt).or_default().push(number.to_string());
            }
        }
        notes.extend(doubted.into_iter().map(|(doubt, numbers)| {
            let rows = match numbers.len() {
                1 => format!("row {}", numbers[0]),
                count if count == members.len() => "every row".into(),
                _ => format!("rows {}", listed(numbers, MOST_LISTED)),
            };
            format!("In {rows} the model may be off, as {doubt}.")
        }));
        notes
    }

    /// Each network's table, with its notes.
    pub(super) fn tables(self) -> Vec<(Table, Vec<String>)> {
        let networks = group(0..self.rows.len(), |&at| {
            let cell = self.rows[at].cell();
            (
                names::shared_network(cell),
                cell.conditions.without_windows(),
            )
        });
        let table = |((network, _), members): (_, Vec<usize>)| {
            (self.table(network, &members), self.notes(&members))
        };
        networks.into_iter().map(table).collect()
    }
}
