//! The claims about kemlab's models, and what checks them.

pub mod generate;
