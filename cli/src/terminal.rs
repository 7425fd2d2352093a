//! Results go to stdout and remarks to stderr. Colour is for terminals, and `NO_COLOR` turns it off.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};

use crate::failure::{Failure, Outcome};

fn written(result: io::Result<()>) -> Outcome {
    result.map_err(|error| match error.kind() {
        // The reader, such as `head`, has all that it wants.
        io::ErrorKind::BrokenPipe => Failure::silent(0),
        _ => Failure::failed(format!("cannot write the output: {error}")),
    })
}

/// Writes to stdout as it is.
pub(crate) fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    stream(|out| out.write_all(bytes.as_ref()))
}

/// The same for output that is written as it is made.
pub(crate) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let mut out = io::stdout().lock();
    written(write(&mut out).and_then(|()| out.flush()))
}

/// Writes to stdout, without the text's styles unless that is a terminal.
pub(crate) fn print_styled(text: &str) -> Outcome {
    let mut out = anstream::stdout().lock();
    written(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// Text from users or files, with no character left that a terminal would act on.
pub(crate) fn inert(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() {
                c.escape_default().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}

fn remark(style: Style, kind: &str, message: &str) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(
        anstream::stderr(),
        "{style}{kind}:{style:#} {}",
        inert(message)
    );
}

pub(crate) fn error(message: &str) {
    remark(AnsiColor::Red.on_default().bold(), "error", message);
}

pub(crate) fn warning(message: &str) {
    remark(AnsiColor::Yellow.on_default().bold(), "warning", message);
}

pub(crate) fn note(message: &str) {
    remark(Style::new().bold(), "note", message);
}
