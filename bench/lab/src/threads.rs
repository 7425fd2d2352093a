//! Threads with the stacks that handshakes need.

use std::thread::{self, Scope, ScopedJoinHandle};

use crate::{Error, Result};

/// Classic McEliece keeps megabytes on the stack. Pages that are not touched cost nothing.
const LARGE_STACK: usize = 32 << 20;
/// The stack of each end of a handshake, which is Rust's usual one. Classic McEliece needs more,
/// and finds it for itself.
pub(crate) const SMALL_STACK: usize = 2 << 20;

/// Starts one of many threads, such as an end of a handshake.
pub(crate) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    spawn_on(scope, SMALL_STACK, work)
}

fn spawn_on<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    stack_bytes: usize,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    let spawned = thread::Builder::new()
        .stack_size(stack_bytes)
        .spawn_scoped(scope, work);
    spawned.map_err(|error| Error::Failed(format!("cannot start a thread: {error}")))
}

/// What the thread returns. Its panic goes on in this one.
pub(crate) fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs `work` on a stack that any algorithm fits.
pub(crate) fn with_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| join(spawn_on(scope, LARGE_STACK, work)?))
}
