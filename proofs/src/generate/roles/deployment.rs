//! Who is on the network in each model. That is all that tells one model's roles from another's.

use kemlab_spec::machine::KeyKind::{self, Kem, Signature};
use kemlab_spec::machine::client::Stored;

/// Whether servers ask for a certificate.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asking {
    Never,
    /// And clients go on only with a server that does.
    Always,
    /// Some do, and a client may have a key of either kind, or none.
    Sometimes,
}

/// A step that is broken on purpose, so that a promise has a twin that fails.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flaw {
    /// The client takes a certificate for any name.
    AnyName,
    /// The server does not check the client's Finished.
    UncheckedFinished,
    /// The server cuts `c ap` one message early.
    EarlyCut,
    /// The client takes the key of a Certificate that it has cached from the network.
    UncheckedCache,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Deployment {
    /// The kinds of the servers' keys.
    pub(super) kinds: &'static [KeyKind],
    pub(super) asking: Asking,
    /// What a client may hold from before.
    pub(super) stored: Stored,
    /// The hellos list groups and kinds of key, and a server may ask for a retry.
    pub(super) negotiates: bool,
    /// A KEM's results come from facts and not from macros, so that they can be anything.
    pub(super) unbound: bool,
    /// A client with a stored key goes on if the server declines it.
    pub(super) falls_back: bool,
    pub(super) over_quic: bool,
    pub(super) flaw: Option<Flaw>,
}

const TLS13: Deployment = Deployment {
    kinds: &[Signature],
    asking: Asking::Never,
    stored: Stored::Nothing,
    negotiates: false,
    unbound: false,
    falls_back: true,
    over_quic: false,
    flaw: None,
};

const CACHED: Deployment = Deployment {
    stored: Stored::CachedCertificate,
    ..TLS13
};

const KEMTLS: Deployment = Deployment {
    kinds: &[Kem],
    ..TLS13
};

const QUIC: Deployment = Deployment {
    over_quic: true,
    ..KEMTLS
};

const PDK: Deployment = Deployment {
    stored: Stored::ServerKey,
    ..KEMTLS
};

const PDK_ALONE: Deployment = Deployment {
    falls_back: false,
    ..PDK
};

const RESUMPTION: Deployment = Deployment {
    stored: Stored::Ticket,
    negotiates: true,
    ..TLS13
};

const NEGOTIATION: Deployment = Deployment {
    kinds: &[Signature, Kem],
    negotiates: true,
    ..TLS13
};

const MIXED: Deployment = Deployment {
    asking: Asking::Sometimes,
    stored: Stored::ServerKey,
    ..NEGOTIATION
};

impl Deployment {
    pub(super) const fn mutual(self) -> Self {
        Deployment {
            asking: Asking::Always,
            ..self
        }
    }

    const fn unbound(self) -> Self {
        Deployment {
            unbound: true,
            ..self
        }
    }

    const fn with(self, flaw: Flaw) -> Self {
        Deployment {
            flaw: Some(flaw),
            ..self
        }
    }
}

/// The folders whose roles are server-only, or mutual under the flag `MUTUAL`.
pub(super) const IN_BOTH_FORMS: [(&str, &str, Deployment); 8] = [
    ("tls13", "TLS 1.3", TLS13),
    ("cached", "TLS 1.3 with cached certificates", CACHED),
    ("resumption", "TLS 1.3 with tickets and groups", RESUMPTION),
    ("kemtls", "KEMTLS", KEMTLS),
    ("pdk", "KEMTLS-PDK with its fall-back", PDK),
    ("unbound/tls13", "TLS 1.3 over any KEM", TLS13.unbound()),
    ("unbound/kemtls", "KEMTLS over any KEM", KEMTLS.unbound()),
    (
        "unbound/pdk",
        "KEMTLS-PDK over any KEM",
        PDK_ALONE.unbound(),
    ),
];

/// The folders that have one form.
pub(super) const IN_ONE_FORM: [(&str, &str, Deployment); 4] = [
    ("negotiation", "TLS 1.3 beside KEMTLS", NEGOTIATION),
    ("mixed", "a mixed deployment", MIXED),
    ("quic", "KEMTLS over QUIC", QUIC),
    (
        "unbound/quic",
        "KEMTLS over QUIC, over any KEM",
        QUIC.unbound(),
    ),
];

/// Each under the flags that turn it on.
pub(super) const FLAWED: [(&str, Deployment); 5] = [
    ("ANY_NAME", KEMTLS.with(Flaw::AnyName)),
    (
        "WITHOUT_CLIENT_FINISHED & not MUTUAL",
        KEMTLS.with(Flaw::UncheckedFinished),
    ),
    (
        "WITHOUT_CLIENT_FINISHED & MUTUAL",
        KEMTLS.mutual().with(Flaw::UncheckedFinished),
    ),
    ("EARLY_CUT", KEMTLS.with(Flaw::EarlyCut)),
    ("UNCHECKED_CACHE", CACHED.with(Flaw::UncheckedCache)),
];

pub(super) const FLAWED_OVER_QUIC: [(&str, Deployment); 3] = [
    ("ANY_NAME", QUIC.with(Flaw::AnyName)),
    (
        "WITHOUT_CLIENT_FINISHED",
        QUIC.with(Flaw::UncheckedFinished),
    ),
    ("EARLY_CUT", QUIC.with(Flaw::EarlyCut)),
];
