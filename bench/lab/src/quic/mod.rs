//! A request and its response over QUIC. All of QUIC is quinn-proto's, on the link and in the model
//! alike. In the model it carries a recorded handshake's lengths in the place of the real thing.

mod actor;
mod end;
mod meter;
mod script;
mod site;

pub(crate) use end::End;
pub(crate) use meter::{Kind, Message, observe};
pub(crate) use script::{Costs, Script};
pub(crate) use site::{Site, Terms};
