//! Lines for stderr, written by a thread of their own, so that a reader who has stopped holds
//! nothing up.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc::{self, Receiver, SyncSender},
    },
    thread,
    time::Duration,
};

use crate::terminal;

const MAX_WAITING_LINES: usize = 10_000;

pub(crate) struct Log {
    lines: SyncSender<String>,
    dropped: Arc<AtomicU64>,
}

/// Disconnects when the last line is written.
pub(crate) struct Writer(Receiver<()>);

pub(crate) fn start() -> (Log, Writer) {
    let ((lines, waiting), (running, ended)) =
        (mpsc::sync_channel(MAX_WAITING_LINES), mpsc::channel());
    let dropped = Arc::<AtomicU64>::default();
    let log = Log {
        lines,
        dropped: dropped.clone(),
    };
    thread::spawn(move || {
        for line in waiting {
            // Nobody need be reading.
            _ = io::stderr().write_all(String::as_bytes(&line));
            if let count @ 1.. = dropped.swap(0, Ordering::Relaxed) {
                terminal::warning(&format!(
                    "the log is read too slowly, so {count} of its lines {} lost; send it to a file, or to a faster reader",
                    if count == 1 { "is" } else { "are" }
                ));
            }
        }
        drop(running);
    });
    (log, Writer(ended))
}

impl Log {
    /// Writes `line` with its control characters escaped.
    pub(crate) fn line(&self, line: &str) {
        if self.lines.try_send(terminal::inert(line) + "\n").is_err() {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }
}

impl Writer {
    /// Gives the last lines a moment, once the [`Log`] is dropped.
    pub(crate) fn finish(self) {
        _ = self.0.recv_timeout(Duration::from_secs(1));
    }
}
