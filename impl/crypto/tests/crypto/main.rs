//! The crate through its public interface.

mod combiner;
mod composites;
mod names;
mod operations;
mod registry;
