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
    /// What the server sends, if that is not as today.
    pub(super) chain: Option<Chain>,
    /// What else it changes in a cell.
    pub(super) adjust: Option<fn(&mut Cell)>,
    /// Whether today's handshake would gain by it too, so that its gain is no merit of the option's.
    pub(super) helps_today: bool,
    /// Whether the question leaves room for it.
    pub(super) is_open: fn(&Question) -> bool,
}

const PLAIN: Remedy = Remedy {
    name: None,
    protocol: Protocol::Tls13,
    deploy: Deploy::Standard,
    requires: None,
    chain: None,
    adjust: None,
    helps_today: false,
    is_open: |_| true,
};

/// By default the client's receive window grows with the initial window. A real client's does not.
fn triple_window(cell: &mut Cell) {
    const LINUX: usize = 64_000;
    let it = &mut cell.conditions;
    let offered = LINUX.max(it.network().tcp.window_bytes());
    it.initial_window = (3 * it.initial_window).min(1000);
    if it.network().tcp.window_bytes() > offered && !cell.handshake.is_quic() {
        it.receive_window.get_or_insert(offered as u32);
    }
}

pub(super) static REMEDIES: [Remedy; 9] = [
    PLAIN,
    Remedy {
        name: Some("3x window"),
        requires: Some(
            "The server triples its initial window, which speeds up today's long replies too.",
        ),
        adjust: Some(triple_window),
        helps_today: true,
        is_open: Question::wants_remedies,
        ..PLAIN
    },
    Remedy {
        name: Some("leaf only"),
        // draft-ietf-tls-trust-anchor-ids lets a client say so.
        deploy: Deploy::Draft,
        requires: Some("The server suppresses its intermediate, which every client must hold."),
        chain: Some(Chain::Leaf),
        is_open: Question::wants_remedies,
        ..PLAIN
    },
    Remedy {
        name: Some("MTC"),
        deploy: Deploy::Draft,
        requires: Some(
            "A standalone Merkle Tree Certificate (draft -07), whose CA every client must trust.",
        ),
        chain: Some(Chain::Mtc),
        is_open: Question::wants_remedies,
        ..PLAIN
    },
    Remedy {
        name: Some("MTC landmark"),
        deploy: Deploy::Draft,
        requires: Some(
            "A landmark-relative Merkle Tree Certificate (draft -07), for --up-to-date clients.",
        ),
        chain: Some(Chain::MtcLandmark),
        is_open: Question::wants_remedies,
        ..PLAIN
    },
    Remedy {
        name: Some("cached"),
        protocol: Protocol::Tls13Cached,
        requires: Some(
            "Every client holds the certificate from before, by RFC 7924, which OpenSSL lacks.",
        ),
        is_open: |question| question.needs.stored || question.wants_remedies(),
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
        name: Some("KEMTLS landmark"),
        protocol: Protocol::Kemtls,
        deploy: Deploy::KemlabOnly,
        requires: Some("A landmark-relative certificate has a KEM key, and nobody resumes."),
        chain: Some(Chain::MtcLandmark),
        is_open: Question::wants_remedies,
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
    pub(super) fn is_just_protocol(&self) -> bool {
        self.chain.is_none() && self.adjust.is_none()
    }

    /// The one that is just this protocol.
    pub(super) fn of(protocol: Protocol) -> &'static Self {
        let is_it = |it: &&Self| it.protocol == protocol && it.is_just_protocol();
        REMEDIES.iter().find(is_it).unwrap_or(&REMEDIES[0])
    }
}
