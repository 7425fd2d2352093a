//! A lab whose progress shows as a bar on a terminal, and whose notes go to stderr.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use kemlab_lab::{Event, Lab};

use crate::failure::Outcome;
use crate::terminal;

const TEMPLATE: &str = "{prefix} [{bar:30}] {pos}/{len} {elapsed} {wide_msg}";

pub(crate) fn with_lab<T>(work: impl FnOnce(&mut Lab<'_>) -> kemlab_lab::Result<T>) -> Outcome<T> {
    let style = ProgressStyle::with_template(TEMPLATE)
        .expect("the template is valid")
        .progress_chars("=> ");
    // Drawing takes CPU time from what is measured, so it is rare.
    let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::stderr_with_hz(4))
        .with_style(style);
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
