//! Progress bars, which show on a terminal only. A lab's notes go to stderr.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use kemlab_lab::{Event, Lab};

use crate::failure::Outcome;
use crate::terminal;

const TEMPLATE: &str = "{prefix} [{bar:30}] {pos}/{len} {elapsed} {wide_msg}";

/// Drawing takes CPU time from what is measured, so it is rare.
static BARS: LazyLock<MultiProgress> =
    LazyLock::new(|| MultiProgress::with_draw_target(ProgressDrawTarget::stderr_with_hz(4)));

fn new_bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(TEMPLATE)
        .expect("the template is valid")
        .progress_chars("=> ");
    BARS.add(ProgressBar::new(steps).with_style(style))
}

/// Shows the leaves of an XMSS^MT tree as they are made.
pub(crate) fn tree(made: u32, total: u32) {
    static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
    let mut bar = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    if made < total {
        bar.get_or_insert_with(|| new_bar(total.into()).with_prefix("XMSS^MT tree"))
            .set_position(made.into());
    } else if let Some(bar) = bar.take() {
        bar.finish_and_clear();
    }
}

pub(crate) fn with_lab<T>(work: impl FnOnce(&mut Lab<'_>) -> kemlab_lab::Result<T>) -> Outcome<T> {
    let bar = new_bar(0);
    let told = Mutex::new(HashSet::new());
    let tell = |event: Event<'_>| match event {
        Event::Note(note)
            if told
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(note.to_owned()) =>
        {
            bar.suspend(|| terminal::note(note));
        }
        Event::Stage(name, steps) => {
            bar.set_prefix(name.to_owned());
            bar.set_message("");
            bar.set_length(steps);
            bar.reset();
            bar.enable_steady_tick(Duration::from_secs(1));
        }
        Event::Working(what) => bar.set_message(terminal::inert(what)),
        Event::Step => bar.inc(1),
        _ => {}
    };
    let result = work(&mut Lab::new(Lab::default_cache(), &tell));
    bar.finish_and_clear();
    Ok(result?)
}
