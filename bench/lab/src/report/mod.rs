//! One self-contained HTML page of results.

mod chart;
mod plots;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use plots::Plot;

use crate::Result;
use crate::papers::{self, Paper};
use crate::results::{Results, Timer};
use crate::table::{Table, figure};

/// The page loads nothing, whatever is in it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// A page, and its plots by themselves.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report {
    /// The page.
    pub html: String,
    /// Its plots, in order.
    pub plots: Vec<Plot>,
}

fn table(table: &Table) -> Markup {
    html! {
        h3 { (table.title) }
        div.table {
            input type="search" placeholder="Filter rows" aria-label="Filter rows";
            div.scroll { table {
                thead { tr { @for column in &table.columns {
                    th.numeric[column.numeric] { button { (column.title) } }
                } } }
                tbody { @for row in &table.rows { tr {
                    @for (value, column) in row.iter().zip(&table.columns) { td.numeric[column.numeric] { (value) } }
                } } }
            } }
        }
    }
}

/// The cells that several hosts or engines have measured, with a column for each of those.
fn side_by_side(all: &[Results]) -> Table {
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

fn section(results: &Results, number: usize, all_plots: &mut Vec<Plot>) -> Result<Markup> {
    let comparisons = papers::compare(results);
    let plots = plots::plots(results, &comparisons)?;
    let settings = &results.settings;
    let markup = html! {
        h2 { (number) ". " (results.name) }
        p {
            "Engine: " (results.engine) ". " (results.host) "; kemlab " (results.host.kemlab) ". Seed " (settings.seed)
            ", timeout " (settings.timeout_s) " s, tcp_syn_linear_timeouts " (settings.syn_linear_timeouts) "."
        }
        @for warning in papers::caveats(results) { p.warning { "Warning: " (warning) "." } }
        (table(&results.table()))
        p { "A ~ marks a cell that cannot be told from the first on its network, at 95 % confidence." }
        @if let Some(paper) = Paper::of_experiment(&results.name).filter(|_| !comparisons.is_empty()) {
            (table(&papers::table(paper, &comparisons)))
        }
        @for plot in &plots {
            figure {
                figcaption { (plot.caption) " " button data-name=(plot.kind) { "Save as SVG" } }
                // The plotting library escapes the text in a drawing.
                (PreEscaped(&plot.svg))
            }
        }
    };
    all_plots.extend(plots);
    Ok(markup)
}

impl Report {
    /// The report of what [`load`](crate::results::load) read.
    pub fn new(all: &[Results]) -> Result<Self> {
        let mut plots = Vec::new();
        let sections = all
            .iter()
            .zip(1..)
            .map(|(results, number)| section(results, number, &mut plots))
            .collect::<Result<Vec<_>>>()?;
        let shared = side_by_side(all);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { "kemlab report" }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { "kemlab report" }
                    @if !shared.rows.is_empty() { h2 { "Side by side" } (table(&shared)) }
                    @for section in sections { section { (section) } }
                    script { (PreEscaped(include_str!("page.js"))) }
                }
            }
        };
        Ok(Self {
            html: page.into_string(),
            plots,
        })
    }
}
