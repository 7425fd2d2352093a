//! What a connection keeps of a complete handshake.

use crate::{
    HandshakeInfo, MessageType, key_schedule::ExporterSecret, messages::NewSessionTicket,
    tickets::TicketIntake,
};

pub(crate) struct Traffic {
    pub(crate) exporter: ExporterSecret,
    tickets: Tickets,
}

/// What becomes of a NewSessionTicket.
pub(crate) enum Tickets {
    /// Only a TLS 1.3 server issues tickets.
    Refused,
    Dropped,
    Kept(Box<TicketIntake>),
}

impl Traffic {
    pub(crate) fn new(exporter: ExporterSecret, tickets: Tickets) -> Self {
        Self { exporter, tickets }
    }

    /// The messages that may follow the handshake. QUIC updates its keys by itself.
    pub(crate) fn expected(&self, is_quic: bool) -> &'static [MessageType] {
        const ALL: &[MessageType] = &[MessageType::KEY_UPDATE, MessageType::NEW_SESSION_TICKET];
        let takes_tickets = !matches!(self.tickets, Tickets::Refused);
        &ALL[usize::from(is_quic)..1 + usize::from(takes_tickets)]
    }

    pub(crate) fn keep_ticket(&self, ticket: &NewSessionTicket<'_>, info: &HandshakeInfo) {
        if let Tickets::Kept(intake) = &self.tickets {
            intake.keep(ticket, info);
        }
    }
}
