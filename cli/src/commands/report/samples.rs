//! Every sample as a line of CSV.

use std::fmt::Write as _;
use std::io::{self, Write};

use kemlab_lab::results::{Results, Sample, Timer};
use serde_json::{Value, json};

use crate::output::{flat, no_formula};

type Figure = fn(&Sample) -> Option<f64>;

const FIGURES: [(&str, Figure); 7] = [
    ("connected_ms", |it| it.time(Timer::Connected)),
    ("client_sent_ms", |it| it.time(Timer::ClientSent)),
    ("client_done_ms", |it| it.time(Timer::ClientDone)),
    ("client_received_ms", |it| it.time(Timer::ClientReceived)),
    ("server_done_ms", |it| it.time(Timer::ServerDone)),
    ("relay_late_ms", |it| Some(it.relay_late_ms())),
    ("cpu_wait_ms", |it| Some(it.cpu_wait_ms())),
];

/// What the lines of each cell share: its run, numbered as on the page, and its settings.
fn cells(all: &[Results]) -> Vec<Value> {
    let mut cells = Vec::new();
    for (results, run) in all.iter().zip(1..) {
        for (at, result) in results.cells.iter().enumerate() {
            cells.push(json!({
                "run": run,
                "experiment": results.name,
                "engine": results.engine,
                "cpu": results.host.cpu,
                "seed": results.settings.seed,
                "cell": at,
                // Fields under no name keep their own.
                "": result.cell,
            }));
        }
    }
    cells
}

fn lines(all: &[Results], writer: &mut csv::Writer<&mut dyn Write>) -> csv::Result<()> {
    let (columns, shared) = flat(&cells(all));
    let own = ["sample"]
        .into_iter()
        .chain(FIGURES.map(|it| it.0))
        .chain(["failure"]);
    writer.write_record(columns.iter().map(String::as_str).chain(own))?;
    let mut text = String::new();
    for (result, shared) in all.iter().flat_map(|it| &it.cells).zip(&shared) {
        let mut samples = Vec::from_iter(result.samples());
        samples.sort_by_key(|sample| sample.index());
        for sample in samples {
            shared.iter().try_for_each(|it| writer.write_field(it))?;
            writer.write_field(sample.index().to_string())?;
            for (_, figure) in FIGURES {
                text.clear();
                if let Some(ms) = figure(sample).filter(|ms| ms.is_finite()) {
                    // Times are stored in single precision, and more digits would be noise.
                    _ = write!(text, "{}", ms as f32);
                }
                writer.write_field(&text)?;
            }
            writer.write_record([no_formula(sample.failure().unwrap_or_default())])?;
        }
    }
    Ok(writer.flush()?)
}

/// Writes line by line, so that the table is never in memory.
pub(super) fn write(all: &[Results], out: &mut dyn Write) -> io::Result<()> {
    lines(all, &mut csv::Writer::from_writer(out)).map_err(|error| match error.kind() {
        // The kind tells a reader that has gone from a failure.
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), cause.to_string()),
        _ => error.into(),
    })
}
