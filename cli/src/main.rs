//! The `kemlab` command.

fn main() {}
