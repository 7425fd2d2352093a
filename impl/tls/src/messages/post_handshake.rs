//! NewSessionTicket and KeyUpdate (RFC 8446, section 4.6).

use super::{Message, MessageType, block::NEW_SESSION_TICKET, extensions::Extensions};
use crate::{Alert, Error, codec::Reader};

pub(crate) struct NewSessionTicket<'a> {
    pub(crate) lifetime_secs: u32,
    pub(crate) age_add: u32,
    pub(crate) nonce: &'a [u8],
    pub(crate) ticket: &'a [u8],
    /// Only a peer's ticket has this, since we take no 0-RTT data.
    pub(crate) max_early_data: Option<u32>,
}

impl<'a> NewSessionTicket<'a> {
    pub(crate) fn parse(message: &'a Message) -> Result<Self, Error> {
        message.body().whole(|r| {
            Ok(Self {
                lifetime_secs: r.u32()?,
                age_add: r.u32()?,
                nonce: r.bytes::<1>()?,
                ticket: r.nonempty::<2>()?,
                max_early_data: Extensions::read(r, NEW_SESSION_TICKET, None)?.max_early_data,
            })
        })
    }

    pub(crate) fn encode(&self) -> Result<Message, Error> {
        MessageType::NEW_SESSION_TICKET.encode(16 + self.ticket.len(), |w| {
            w.u32(self.lifetime_secs);
            w.u32(self.age_add);
            w.bytes::<1>(self.nonce);
            w.bytes::<2>(self.ticket);
            w.bytes::<2>(&[]);
        })
    }
}

pub(crate) struct KeyUpdate {
    pub(crate) update_requested: bool,
}

impl KeyUpdate {
    pub(crate) fn parse(message: &Message) -> Result<Self, Error> {
        let request = message.body().whole(Reader::u8)?;
        Alert::ILLEGAL_PARAMETER
            .unless(request <= 1, "the peer's KeyUpdate has an unknown request")?;
        Ok(Self {
            update_requested: request == 1,
        })
    }

    pub(crate) fn encode(&self) -> Result<Message, Error> {
        MessageType::KEY_UPDATE.encode(1, |w| w.u8(self.update_requested.into()))
    }
}
