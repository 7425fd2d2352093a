//! The markup that the parts of the page share.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Plot;
use crate::table::Table;

/// The page loads nothing, whatever is in it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// A table under its title, with sentences below it.
pub(super) fn table(table: &Table, notes: &[String]) -> Markup {
    html! {
        div.table {
            h3 { (table.title) }
            div.scroll { table {
                thead { tr { @for column in &table.columns {
                    th.numeric[column.numeric] { button { (column.title) } }
                } } }
                tbody { @for row in &table.rows { tr {
                    @for (value, column) in row.iter().zip(&table.columns) { td.numeric[column.numeric] { (value) } }
                } } }
            } }
            @for note in notes { p.note { (note) } }
        }
    }
}

/// Tables with one box that filters the rows of them all.
pub(super) fn filtered(tables: impl IntoIterator<Item = Markup>) -> Markup {
    html! {
        div.tables {
            input type="search" placeholder="Filter rows" aria-label="Filter rows";
            @for table in tables { (table) }
        }
    }
}

/// Plots, after words for those that are left out.
pub(super) fn figures(plots: &[Plot], omissions: &[String]) -> Markup {
    html! {
        @for omission in omissions { p.note { "Not plotted: " (omission) "." } }
        div.figures { @for plot in plots {
            figure {
                figcaption { (plot.caption) " " button data-name=(plot.kind) { "Save as SVG" } }
                // The plotting library escapes the text in a drawing.
                (PreEscaped(&plot.svg))
            }
        } }
    }
}

pub(super) fn document(parts: &[Markup]) -> String {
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
                @for part in parts { (part) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string()
}
