//! What a connection keeps of a complete handshake.

use crate::{
    Error, HandshakeInfo, MessageType,
    key_schedule::ExporterSecret,
    messages::{Message, NewSessionTicket},
    tickets::TicketIntake,
};

pub(crate) struct Traffic {
    pub(crate) exporter: ExporterSecret,
    tickets: Tickets,
    /// Whether the peer has asked us to update our key, and we have not yet.
    pub(crate) key_update_due: bool,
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
        Self {
            exporter,
            tickets,
            key_update_due: false,
        }
    }

    /// The messages that may follow the handshake.
    pub(crate) fn expected(&self) -> &'static [MessageType] {
        match self.tickets {
            Tickets::Refused => &[MessageType::KEY_UPDATE],
            Tickets::Dropped | Tickets::Kept(_) => {
                &[MessageType::KEY_UPDATE, MessageType::NEW_SESSION_TICKET]
            }
        }
    }

    pub(crate) fn receive_ticket(
        &self,
        message: &Message,
        info: Option<&HandshakeInfo>,
    ) -> Result<(), Error> {
        let ticket = NewSessionTicket::parse(message)?;
        if let (Tickets::Kept(intake), Some(info)) = (&self.tickets, info) {
            intake.keep(&ticket, info);
        }
        Ok(())
    }
}
