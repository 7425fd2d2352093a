//! What the puppet's ClientHello offers and what the real side accepts, where that is not what the
//! scenario's own client and server would choose.

use kemlab_spec::machine::{ClientHello, KeyKind, Message, Offer};
use kemlab_tls::{ConfigBuilder, Mode, Side};
use proptest::{option::weighted, prelude::*, sample::select};

use super::wrapping::{Wrapping, wrapping};
use crate::support::setup::{Scenario, Setup};

/// `None` leaves a field as the scenario has it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Offers {
    /// The one kind of key that the real side accepts.
    accepted: Option<KeyKind>,
    lists_signature: Option<bool>,
    lists_kem: Option<bool>,
    psk: Option<Offer>,
    binder_valid: Option<bool>,
    cached_info: Option<Offer>,
    /// For the first ClientHello and for the later ones. The other offers are the same in all, as
    /// the spec's server does not compare a second ClientHello with the first.
    stored_auth_key: [Option<Offer>; 2],
    early_auth: [Option<bool>; 2],
    pub(super) wrapping: Wrapping,
}

pub(super) fn offers() -> impl Strategy<Value = Offers> {
    let flag = || weighted(0.15, any::<bool>());
    let offer = || {
        weighted(
            0.15,
            select(&[Offer::Absent, Offer::Unusable, Offer::Usable][..]),
        )
    };
    let kind = weighted(0.5, select(&[KeyKind::Signature, KeyKind::Kem][..]));
    let flags = [flag(), flag(), flag(), flag(), flag()];
    (
        kind,
        flags,
        [offer(), offer(), offer(), offer()],
        wrapping(),
    )
        .prop_map(|(accepted, flags, offers, wrapping)| Offers {
            accepted,
            wrapping,
            lists_signature: flags[0],
            lists_kem: flags[1],
            binder_valid: flags[2],
            early_auth: [flags[3], flags[4]],
            psk: offers[0],
            cached_info: offers[1],
            stored_auth_key: [offers[2], offers[3]],
        })
}

impl Offers {
    pub(super) fn with(wrapping: Wrapping) -> Self {
        Self {
            wrapping,
            ..Self::default()
        }
    }

    /// A client that holds a chain or a ticket, and a server, must accept the scenario's kind.
    pub(super) fn accepted(self, scenario: Scenario, real: Side) -> Option<KeyKind> {
        let is_free = real == Side::Client && matches!(scenario.mode, Mode::Tls13 | Mode::Kemtls);
        self.accepted
            .map(|kind| if is_free { kind } else { scenario.kind() })
    }

    pub(super) fn build(self, scenario: Scenario, real: Side) -> Setup {
        match real {
            Side::Client => scenario.build_with(|it| self.configure(scenario, real, it), |it| it),
            Side::Server => scenario.build_with(|it| it, |it| self.configure(scenario, real, it)),
        }
    }

    fn configure<O>(
        self,
        scenario: Scenario,
        real: Side,
        builder: ConfigBuilder<O>,
    ) -> ConfigBuilder<O> {
        let builder = self.wrapping.configure(builder);
        match self.accepted(scenario, real) {
            Some(kind) => builder.peer_keys([scenario.keys.algorithm(kind)]),
            None => builder,
        }
    }

    pub(super) fn apply<'a>(
        self,
        scenario: Scenario,
        script: impl Iterator<Item = &'a mut Message>,
    ) {
        let hellos = script.filter_map(|message| match message {
            Message::ClientHello(hello) => Some(hello),
            _ => None,
        });
        let psk = match self.psk {
            // Only one scenario has earned a ticket.
            Some(Offer::Usable) if scenario.mode != Mode::Tls13Resumed => Some(Offer::Unusable),
            psk => psk,
        };
        for (index, hello) in hellos.enumerate() {
            let later = index.min(1);
            *hello = ClientHello {
                key_share: hello.key_share,
                accepts_signature: self.lists_signature.unwrap_or(hello.accepts_signature),
                accepts_kem: self.lists_kem.unwrap_or(hello.accepts_kem),
                psk: psk.unwrap_or(hello.psk),
                binder_valid: self.binder_valid.unwrap_or(hello.binder_valid),
                cached_info: self.cached_info.unwrap_or(hello.cached_info),
                stored_auth_key: self.stored_auth_key[later].unwrap_or(hello.stored_auth_key),
                early_auth: self.early_auth[later].unwrap_or(hello.early_auth),
            };
        }
    }
}
