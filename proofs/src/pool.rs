//! Works through a list on several threads.

use anyhow::Result;
use std::sync::{Mutex, mpsc};

/// Starts `work` on the items in order, on `threads` at once, and gives each result to `done` on this
/// thread as soon as it is there. An error from `done` ends the run, once the work in hand has ended.
pub(crate) fn run<'a, T: Sync, R: Send>(
    items: &'a [T],
    threads: u8,
    work: impl Fn(&'a T) -> R + Sync,
    mut done: impl FnMut(&'a T, R) -> Result<()>,
) -> Result<()> {
    let queue = Mutex::new(items.iter());
    let (next, work) = (|| queue.lock().ok()?.next(), &work);
    std::thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        for sender in vec![sender; threads.into()] {
            scope.spawn(move || {
                while let Some(item) = next() {
                    if sender.send((item, work(item))).is_err() {
                        break;
                    }
                }
            });
        }
        for (item, result) in finished {
            done(item, result)?;
        }
        Ok(())
    })
}
