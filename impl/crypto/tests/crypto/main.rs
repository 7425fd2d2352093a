//! The crate through its public interface.

mod names;
mod operations;
