//! The crate through its public interface.

mod combiner;
mod names;
mod operations;
mod registry;
