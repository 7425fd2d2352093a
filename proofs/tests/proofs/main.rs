//! The generated models, the claims file and the runner.

mod generated;
