//! The tables of the report.

use crate::results::{CellSummary, Results, Timer};
use crate::table::{self, Table, figure};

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

/// Every cell in a row. Rows are numbered, so that a baseline can be found however they are sorted.
pub(super) fn cells(summaries: &[CellSummary]) -> Table {
    let headings = [
        ">row",
        "handshake",
        "server",
        "network",
        ">samples",
        ">failed",
        ">to server, B",
        ">to client, B",
        ">request sent, ms",
        ">response, ms",
        ">its 95 % interval",
        ">vs row",
        ">difference, ms",
        ">its interval",
        ">p95, ms",
        ">its 95 % interval",
        ">samples to settle it",
        "the model may be off, as",
    ];
    let mut table = Table::new("Median times from connect", &headings);
    let has_other_server = summaries.iter().any(|it| !it.cell.handshake.is_own());
    for (summary, row) in summaries.iter().zip(1..) {
        let (received, difference) = (summary.client_received_ms, summary.versus_first_ms);
        let counts = [
            summary.samples,
            summary.failures,
            summary.bytes_to_server,
            summary.bytes_to_client,
        ];
        let number = |number: Option<usize>| number.map(|it| it.to_string()).unwrap_or_default();
        table.push(
            [
                number(Some(row)),
                summary.cell.handshake.to_string(),
                Some(server(summary))
                    .filter(|_| has_other_server)
                    .unwrap_or_default(),
                summary.cell.conditions.to_string(),
            ]
            .into_iter()
            .chain(counts.map(|count| count.to_string()))
            .chain([summary.client_sent_ms.median, received.median].map(figure))
            .chain([
                table::interval(received.median_ci),
                number(difference.and(summary.baseline_cell).map(|at| at + 1)),
                summary.versus_first(),
                difference
                    .map(|difference| table::interval(difference.median_ci))
                    .unwrap_or_default(),
                figure(received.p95),
                table::p95_interval(&received),
                number(summary.samples_to_settle_p95),
                Vec::from_iter(summary.model_doubts.iter().map(ToString::to_string)).join("; "),
            ]),
        );
    }
    table.trimmed()
}

/// The cells that several hosts or engines have measured, with a column for each of those.
pub(super) fn side_by_side(all: &[Results]) -> Table {
    let sources: Vec<_> = all
        .iter()
        .zip(1..)
        .map(|(results, number)| format!(">{number}: {}, {}", results.host.cpu, results.engine))
        .collect();
    let headings: Vec<_> = ["handshake", "network"]
        .into_iter()
        .chain(sources.iter().map(String::as_str))
        .collect();
    let mut table = Table::new("Median time until the response, ms", &headings);
    for (at, results) in all.iter().enumerate() {
        for cell in results.cells.iter().map(|result| &result.cell) {
            let found: Vec<_> = all
                .iter()
                .map(|other| other.cells.iter().find(|result| result.cell == *cell))
                .collect();
            if found[..at].iter().all(Option::is_none)
                && found[at + 1..].iter().any(Option::is_some)
            {
                let medians = found.iter().map(|result| {
                    result.map_or(f64::NAN, |result| {
                        result.times(Timer::ClientReceived).median()
                    })
                });
                table.push(
                    [cell.handshake.to_string(), cell.conditions.to_string()]
                        .into_iter()
                        .chain(medians.map(figure)),
                );
            }
        }
    }
    table.trimmed()
}
