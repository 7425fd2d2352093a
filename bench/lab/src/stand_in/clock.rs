//! A stand-in does not burn its stated time. It charges it to the thread, and whoever times that
//! thread's work counts it.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// What the stand-ins of one thread have done.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Charges {
    /// The time that their operations are said to take.
    pub(crate) stated: Duration,
    /// The time that they did take, to make and check their filler.
    pub(crate) spent: Duration,
}

thread_local! {
    static CHARGES: Cell<Charges> = Cell::default();
}

impl Charges {
    /// This thread's, since the last call.
    pub(crate) fn take() -> Self {
        CHARGES.take()
    }
}

/// Does `work`, which is to count as `stated`.
pub(super) fn charge<T>(stated: Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    let before = CHARGES.get();
    CHARGES.set(Charges {
        stated: before.stated.saturating_add(stated),
        spent: before.spent.saturating_add(start.elapsed()),
    });
    result
}
