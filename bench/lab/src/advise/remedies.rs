//! The one list of ways to send a post-quantum handshake, and who can deploy each.

use super::Question;
use crate::experiment::{Cell, Chain, Protocol};
use crate::words::words;

words! {
    /// Who can deploy an option.
    #[derive(PartialOrd, Ord)]
    Deploy {
        /// Its protocol and algorithms are published standards. Clients and CAs may still lack them.
        Standard = "standard",
        /// A part of it is still a draft.
        Draft = "draft",
        /// It needs kemlab at both ends.
        KemlabOnly = "kemlab only",
    }
}

#[derive(Debug)]
pub(super) struct Remedy {
    /// Short enough for a column. The plain handshake has none.
    pub(super) name: Option<&'static str>,
    pub(super) protocol: Protocol,
    pub(super) deploy: Deploy,
    /// What it asks of whoever deploys it.
    pub(super) requires: Option<&'static str>,
    /// What it changes in a cell, besides the protocol.
    pub(super) adjust: Option<fn(&mut Cell)>,
    /// Whether the question leaves room for it.
    pub(super) is_open: fn(&Question) -> bool,
}

const PLAIN: Remedy = Remedy {
    name: None,
    protocol: Protocol::Tls13,
    deploy: Deploy::Standard,
    requires: None,
    adjust: None,
    is_open: |_| true,
};

pub(super) static REMEDIES: [Remedy; 6] = [
    PLAIN,
    Remedy {
        name: Some("3x window"),
        requires: Some(
            "The server triples TCP's initial window. That would speed up today's long replies too.",
        ),
        adjust: Some(|cell| {
            let window = &mut cell.conditions.initial_window;
            *window = (3 * *window).min(1000);
        }),
        is_open: |question| question.remedies && !question.flags.has("initial-window"),
        ..PLAIN
    },
    Remedy {
        name: Some("leaf only"),
        // draft-ietf-tls-trust-anchor-ids lets a client say so.
        deploy: Deploy::Draft,
        requires: Some("The server suppresses its intermediate, which every client must hold."),
        adjust: Some(|cell| {
            if !cell.handshake.resume {
                cell.handshake.chain = Chain::Leaf;
            }
        }),
        is_open: |question| question.remedies && !question.flags.has("chain"),
        ..PLAIN
    },
    Remedy {
        name: Some("cached"),
        protocol: Protocol::Tls13Cached,
        requires: Some(
            "Every client holds the certificate already (RFC 7924), which a first visitor does not.",
        ),
        is_open: |question| question.needs.stored || question.is_for_site(),
        ..PLAIN
    },
    Remedy {
        name: Some("KEMTLS"),
        protocol: Protocol::Kemtls,
        deploy: Deploy::KemlabOnly,
        requires: Some("The certificate has a KEM key, and nobody resumes a session."),
        ..PLAIN
    },
    Remedy {
        name: Some("KEMTLS-PDK"),
        protocol: Protocol::KemtlsPdk,
        deploy: Deploy::KemlabOnly,
        requires: Some(
            "Every client holds the server's KEM certificate already, and nobody resumes a session.",
        ),
        is_open: |question| question.needs.stored,
        ..PLAIN
    },
];

impl Remedy {
    /// The one that is just this protocol.
    pub(super) fn of(protocol: Protocol) -> &'static Self {
        let is_it = |it: &&Self| it.protocol == protocol && it.adjust.is_none();
        REMEDIES.iter().find(is_it).unwrap_or(&REMEDIES[0])
    }
}
