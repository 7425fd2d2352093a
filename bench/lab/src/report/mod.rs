//! One self-contained HTML page of results.

mod chart;
mod plots;
mod selection;
mod tables;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use plots::Plot;

use crate::Result;
use crate::papers;
use crate::results::Results;
use crate::table::{Table, unsettled};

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
    /// The plots that were left out, and why. The page says so too.
    pub omissions: Vec<String>,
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

fn section(results: &Results, number: usize, report: &mut Report) -> Result<Markup> {
    let comparisons = papers::compare(results);
    let (plots, omissions) = plots::plots(results, &comparisons)?;
    let summaries = results.summaries();
    let to_settle = unsettled(summaries.iter().filter_map(|it| it.samples_to_settle_p95));
    let settings = &results.settings;
    let markup = html! {
        h2 { (number) ". " (results.name) }
        p {
            "Engine: " (results.engine) ". " (results.host) "; kemlab " (results.host.kemlab) ". Seed " (settings.seed)
            ", timeout " (settings.timeout_s) " s, tcp_syn_linear_timeouts " (settings.syn_linear_timeouts) "."
        }
        @for warning in papers::caveats(results) { p.warning { "Warning: " (warning) "." } }
        @for why in &results.left_out { p.warning { "Left out: " (why) "." } }
        (table(&tables::cells(&summaries)))
        p {
            "Each difference is from the row under “vs row”, which has the same network and reply and is "
            @match &results.baseline {
                Some(baseline) => { "the baseline " (baseline) }
                None => "the first such",
            }
            ". A ~ marks a difference that cannot be told from zero, at 95 % confidence for all the rows of a "
            "network together. A ? is an end of an interval that the samples do not fix. " (to_settle)
            @if let Some(sentence) = results.too_few_samples() { (sentence) }
        }
        @for (summary, row) in summaries.iter().zip(1..) {
            @if let Some(opened) = &summary.opened_window {
                p { "Row " (row) " and row " (opened.beats_cell + 1) ": " (opened.reason) "." }
            }
        }
        @if let Some(beside) = papers::table(results, &comparisons) { (table(&beside)) }
        @for omission in &omissions { p.warning { "Not plotted: " (omission) "." } }
        @for plot in &plots {
            figure {
                figcaption { (plot.caption) " " button data-name=(plot.kind) { "Save as SVG" } }
                // The plotting library escapes the text in a drawing.
                (PreEscaped(&plot.svg))
            }
        }
    };
    report.plots.extend(plots);
    let in_section = |omission| format!("{number}. {}: not plotted: {omission}", results.name);
    report.omissions.extend(omissions.iter().map(in_section));
    Ok(markup)
}

impl Report {
    /// The report of what [`load`](crate::results::load) read.
    pub fn new(all: &[Results]) -> Result<Self> {
        let mut report = Self {
            html: String::new(),
            plots: Vec::new(),
            omissions: Vec::new(),
        };
        let sections = all
            .iter()
            .zip(1..)
            .map(|(results, number)| section(results, number, &mut report))
            .collect::<Result<Vec<_>>>()?;
        let shared = tables::side_by_side(all);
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
                    @if !shared.rows.is_empty() {
                        h2 { "Side by side" }
                        p { "These cells are in more than one of the sections below, which have all the others too." }
                        (table(&shared))
                    }
                    @for section in sections { section { (section) } }
                    script { (PreEscaped(include_str!("page.js"))) }
                }
            }
        };
        Ok(Self {
            html: page.into_string(),
            ..report
        })
    }
}
