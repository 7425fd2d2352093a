//! The three formats of results.

use clap::builder::styling::Style;
use kemlab_lab::table::Table;
use serde::Serialize;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, inert};

const BOLD: Style = Style::new().bold();

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// How to print the results
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
}

impl Output {
    pub(crate) fn is_csv(&self) -> bool {
        self.format == Format::Csv
    }

    /// Prints `text` for people, `json` whole, or a line of CSV for each item of its list `rows`.
    pub(crate) fn print(
        &self,
        json: impl FnOnce() -> Value,
        rows: &str,
        text: impl FnOnce() -> String,
    ) -> Outcome {
        match self.format {
            Format::Table => terminal::print_styled(&text()),
            Format::Json => terminal::print(format!("{:#}\n", json())),
            Format::Csv => terminal::print(
                csv(json()[rows].as_array().map_or(&[], Vec::as_slice)).map_err(Failure::failed)?,
            ),
        }
    }

    /// The same for a plain list, which in JSON goes under `name` beside the version and the host.
    pub(crate) fn print_list(
        &self,
        name: &str,
        items: &[impl Serialize],
        text: impl FnOnce() -> String,
    ) -> Outcome {
        self.print(|| document(name, items), name, text)
    }
}

pub(crate) fn document(name: &str, items: &[impl Serialize]) -> Value {
    serde_json::json!({ "version": kemlab_lab::results::FORMAT_VERSION, "host": kemlab_lab::Host::current(), name: items })
}

/// Text for a field of CSV. A spreadsheet would run some as a formula, and may trim it first.
pub(crate) fn no_formula(text: &str) -> String {
    match text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}"),
        false => text.into(),
    }
}

/// Nested fields become columns with joined names, as in `client_sent_ms_median`.
fn flatten(name: &str, value: &Value, fields: &mut Vec<(String, String)>) {
    let mut inner = |key: &str, value| {
        flatten(
            format!("{name}_{key}").trim_start_matches('_'),
            value,
            fields,
        )
    };
    match value {
        Value::Object(object) => object.iter().for_each(|(key, value)| inner(key, value)),
        Value::Array(ends) if name.contains("_ci") => ["low", "high"]
            .iter()
            .zip(ends)
            .for_each(|(key, end)| inner(key, end)),
        Value::Array(sentences) if ["model_doubts", "caveats"].contains(&name) => {
            let sentences = Vec::from_iter(sentences.iter().filter_map(Value::as_str));
            fields.push((name.into(), sentences.join("; ")))
        }
        Value::Array(stand_ins) if name == "stand_ins" => {
            let names = Vec::from_iter(stand_ins.iter().filter_map(|it| it["name"].as_str()));
            fields.push((name.into(), names.join(" ")))
        }
        // Other lists have no place in one line.
        Value::Array(_) => {}
        Value::Null => fields.push((name.into(), String::new())),
        Value::String(text) => fields.push((name.into(), no_formula(text))),
        other => fields.push((name.into(), other.to_string())),
    }
}

/// Whether `name`, as [`flatten`] joins it, is that of something in `value` with parts of its own.
fn has_object(value: &Value, name: &str) -> bool {
    let mut fields = value.as_object().into_iter().flatten();
    fields.any(|(key, inner)| match name.strip_prefix(key.as_str()) {
        Some("") => inner.is_object() || (inner.is_array() && key.contains("_ci")),
        Some(rest) => (rest.strip_prefix('_')).is_some_and(|rest| has_object(inner, rest)),
        None => false,
    })
}

/// The columns that `items` have between them, and each item's values in those.
pub(crate) fn flat(items: &[Value]) -> (Vec<String>, Vec<Vec<String>>) {
    let mut rows = vec![Vec::new(); items.len()];
    let mut columns = Vec::new();
    for (item, fields) in items.iter().zip(&mut rows) {
        flatten("", item, fields);
        for (name, _) in fields {
            if !columns.contains(name) {
                columns.push(name.clone());
            }
        }
    }
    // An object that is null in some rows has its columns from the others.
    let is_object = |name: &String| items.iter().any(|item| has_object(item, name));
    columns.retain(|name| !is_object(name));
    let values = |fields: Vec<(String, String)>| {
        let field = |name: &String| fields.iter().find(|(field, _)| field == name);
        let value = |name| field(name).map(|(_, value)| value.clone());
        Vec::from_iter(columns.iter().map(|name| value(name).unwrap_or_default()))
    };
    let rows = rows.into_iter().map(values).collect();
    (columns, rows)
}

fn csv(items: &[Value]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let (columns, rows) = flat(items);
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [columns].iter().chain(&rows) {
        writer.write_record(row)?;
    }
    Ok(writer.into_inner()?)
}

/// A table in aligned columns under its title. A heading may have two lines.
pub(crate) fn render(table: &Table) -> String {
    let two_lines = table
        .columns
        .iter()
        .any(|column| column.title.contains('\n'));
    let heading = |line: usize| {
        table
            .columns
            .iter()
            .map(|column| inert(column.title.rsplit('\n').nth(line).unwrap_or("")))
            .collect()
    };
    let mut lines: Vec<Vec<String>> = (0..=usize::from(two_lines)).rev().map(heading).collect();
    let headings = lines.len();
    lines.extend(
        table
            .rows
            .iter()
            .map(|row| row.iter().map(|value| inert(value)).collect()),
    );
    let widths: Vec<_> = (0..table.columns.len())
        .map(|at| lines.iter().map(|line| line[at].width()).max().unwrap_or(0))
        .collect();

    let mut text = if table.title.is_empty() {
        String::new()
    } else {
        format!("{}\n\n", inert(&table.title))
    };
    for (number, line) in lines.iter().enumerate() {
        let pad = |(at, value): (usize, &String)| {
            let space = " ".repeat(widths[at] - value.width());
            if table.columns[at].numeric {
                space + value
            } else {
                format!("{value}{space}")
            }
        };
        let line = line
            .iter()
            .enumerate()
            .map(pad)
            .collect::<Vec<_>>()
            .join("  ");
        let style = if number < headings {
            BOLD
        } else {
            Style::new()
        };
        text += &format!("{style}{}{style:#}\n", line.trim_end());
    }
    text
}

/// The table with its texts cut short, the last column's first, until it renders in `width` columns.
pub(crate) fn narrowed(mut table: Table, width: usize) -> Table {
    const SHORTEST: usize = 14;
    loop {
        let width_of = |at: usize| {
            let heading = table.columns[at].title.lines().map(|line| line.width());
            let values = table.rows.iter().map(|row| inert(&row[at]).width());
            values.chain(heading).max().unwrap_or(0)
        };
        let widths = Vec::from_iter((0..table.columns.len()).map(width_of));
        let mut texts = (0..widths.len()).filter(|&at| !table.columns[at].numeric);
        let is_too_wide = widths.iter().map(|it| it + 2).sum::<usize>() > width + 2;
        let Some(at) = texts.rfind(|&at| is_too_wide && widths[at] > SHORTEST) else {
            return table;
        };
        let mut longest = (table.rows.iter_mut().map(|row| &mut row[at]))
            .filter(|it| inert(it).width() == widths[at])
            .peekable();
        if longest.peek().is_none() {
            return table;
        }
        for value in longest {
            *value = value.trim_end_matches('…').into();
            value.pop();
            value.push('…');
        }
    }
}

/// The headings of the columns that [`handshake_columns`] fills.
pub(crate) const HANDSHAKE_HEADINGS: [&str; 6] =
    ["", "protocol", "key exchange", "leaf", "issuers", "with"];

pub(crate) fn handshake_columns(
    handshake: &kemlab_lab::experiment::Handshake,
) -> impl Iterator<Item = String> + use<> {
    [
        handshake.label.clone().unwrap_or_default(),
        handshake.protocol.to_string(),
        handshake.kex.clone(),
        handshake.leaf.clone(),
        handshake.issuers(),
        handshake.options().join(", "),
    ]
    .into_iter()
}
