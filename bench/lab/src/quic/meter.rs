//! The handshake's messages, as they pass inside quinn.
//!
//! An observer belongs to a configuration and not to a connection. But an end calls quinn on one
//! thread, so what that thread has noted when the call returns is that end's.

use std::cell::RefCell;

use kemlab_link::Side;
use kemlab_tls::{MessageType, ObservedMessage};

/// As much of a message's type as decides its level.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Hello,
    Finished,
    Ticket,
    Other,
}

impl Kind {
    pub(crate) fn named(name: &str) -> Self {
        let kinds = [
            (MessageType::CLIENT_HELLO, Self::Hello),
            (MessageType::SERVER_HELLO, Self::Hello),
            (MessageType::FINISHED, Self::Finished),
            (MessageType::NEW_SESSION_TICKET, Self::Ticket),
        ];
        let found = kinds.into_iter().find(|it| it.0.name() == name);
        found.map_or(Self::Other, |it| it.1)
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Message {
    pub(crate) from: Side,
    pub(crate) kind: Kind,
    pub(crate) bytes: usize,
}

thread_local! {
    /// None outside [`during`], so that handshakes over TCP leave nothing.
    static NOTED: RefCell<Option<Vec<Message>>> = const { RefCell::new(None) };
}

pub(super) fn note(message: Message) {
    NOTED.with_borrow_mut(|noted| noted.iter_mut().for_each(|noted| noted.push(message)));
}

/// The observer of both sides' configurations.
pub(crate) fn observe(message: ObservedMessage<'_>) {
    note(Message {
        from: match message.sender {
            kemlab_tls::Side::Client => Side::Client,
            kemlab_tls::Side::Server => Side::Server,
        },
        kind: Kind::named(message.kind.name()),
        bytes: message.bytes.len(),
    });
}

/// The messages that pass in `work`.
pub(super) fn during(work: impl FnOnce()) -> Vec<Message> {
    NOTED.set(Some(Vec::new()));
    work();
    NOTED.take().unwrap_or_default()
}
