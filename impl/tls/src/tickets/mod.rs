//! Resumption tickets: those that a server seals, and those that a client keeps.

mod kept;
mod sealed;

pub(crate) use kept::{MemoryTickets, TicketIntake, TicketKeeper};
pub use kept::{Ticket, TicketStore};
pub(crate) use sealed::{Session, Ticketer};
