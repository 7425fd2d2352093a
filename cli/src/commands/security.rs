use kemlab_lab::results::FORMAT_VERSION;
use kemlab_lab::security::{self, Mode, Property};
use kemlab_lab::table::Table;
use serde_json::json;

use crate::failure::Outcome;
use crate::output::{Output, render};
use crate::paragraphs::hanging;

/// Sets the modes' proved promises and known attacks side by side
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// tls13, tls13-cached, kemtls or kemtls-pdk, each with its mutual form; or that alone, as in
    /// kemtls-mutual [default: all]
    #[arg(value_name = "MODE", value_delimiter = ',')]
    modes: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let modes = security::modes(&self.modes)?;
        let json = || match self.output.is_csv() {
            true => json!({ "modes": flat(&modes) }),
            false => json!({ "version": FORMAT_VERSION, "modes": modes }),
        };
        let text = || text(&modes, !self.modes.is_empty());
        self.output.print(json, "modes", text)
    }
}

/// One item for each cell.
fn flat(modes: &[&Mode]) -> Vec<serde_json::Value> {
    let cell = |mode: &Mode, it: &Property| {
        json!({
            "mode": mode.name, "property": it.name, "holds": it.holds, "says": it.says,
            "claims": it.claims.join(" "),
        })
    };
    let cells = |mode: &&Mode| Vec::from_iter(mode.properties.iter().map(|it| cell(mode, it)));
    modes.iter().flat_map(cells).collect()
}

fn mark(cell: Option<&Property>) -> &'static str {
    match cell.map(|it| it.holds) {
        Some(Some(true)) => "yes",
        Some(Some(false)) => "NO",
        Some(None) => "?",
        None => "-",
    }
}

fn grid(modes: &[&Mode], rows: &[&Property]) -> Table {
    // Whole names would not fit 100 columns.
    let heading = |mode: &&Mode| {
        let name = mode.protocol.to_string();
        let name = name.rsplit('-').next().unwrap_or_default();
        format!("{name}\n{}", if mode.mutual { "mutual" } else { "" })
    };
    let headings = Vec::from_iter([String::new()].into_iter().chain(modes.iter().map(heading)));
    let mut table = Table::new("", &Vec::from_iter(headings.iter().map(String::as_str)));
    let mut number = 0;
    for topic in rows.chunk_by(|a, b| a.topic == b.topic) {
        let blank = modes.iter().map(|_| String::new());
        table.push([topic[0].topic.clone()].into_iter().chain(blank));
        for row in topic {
            number += 1;
            let marks = modes.iter().map(|it| mark(it.property(&row.name)).into());
            let asks = format!("{number:>2} {}", row.asks);
            table.push([asks].into_iter().chain(marks));
        }
    }
    table
}

/// A paragraph for each distinct cell of a row that is `wanted`, with its modes and its claims.
fn notes(modes: &[&Mode], rows: &[&Property], wanted: impl Fn(&Property) -> bool) -> String {
    let mut text = String::new();
    for (row, number) in rows.iter().zip(1..) {
        let cells = modes
            .iter()
            .filter_map(|it| Some((it, it.property(&row.name)?)));
        let mut cells = Vec::from_iter(cells.filter(|(_, cell)| wanted(cell)));
        while let Some(&(_, first)) = cells.first() {
            let alike = Vec::from_iter(cells.extract_if(.., |(_, it)| it.says == first.says));
            let names = Vec::from_iter(alike.iter().map(|(mode, _)| mode.name.as_str()));
            let mut claims = Vec::from_iter(alike.iter().flat_map(|(_, it)| it.claims.clone()));
            claims.sort();
            claims.dedup();
            let claims = match first.holds {
                Some(true) => format!(" Proved: {}.", claims.join(", ")),
                Some(false) => format!(" Refuted: {}.", claims.join(", ")),
                None => String::new(),
            };
            let note = format!("{}: {}{claims}", names.join(", "), first.sentence());
            text += &hanging(&format!("{number:>2} "), &note);
        }
    }
    text
}

fn text(modes: &[&Mode], in_full: bool) -> String {
    const LEGEND: &str = "yes is proved, NO has an attack that a prover found, ? is unproved, and - does not apply. \
        The columns cached and pdk are tls13-cached and kemtls-pdk. The proofs are about symbolic models, not code.";
    const MORE: &str = "`kemlab security MODE` gives the sentence and the claims of every cell.";
    let rows = security::rows(modes);
    let notes = notes(modes, &rows, |it| in_full || it.holds == Some(false));
    let more = if in_full { "" } else { MORE };
    let legend = hanging("", format!("{LEGEND} {more}").trim_end());
    format!("{}\n{legend}\n{notes}", render(&grid(modes, &rows)))
}
