//! Asks the spec's step functions what a role does. Nothing here knows the order of any flight: each
//! state is tried with every message under every key, forged ones too.

use super::deployment::{Asking, Deployment, Flaw};
use crate::generate::schedule::Schedule;
use kemlab_spec::machine::client::{self, Stored};
use kemlab_spec::machine::{
    Certificate, ClientHello, Epoch, KeyKind, Message, Offer, ServerHello, Step, quic, server,
};
use kemlab_spec::{Mode, Role};

const EPOCHS: [Epoch; 5] = [
    Epoch::Plaintext,
    Epoch::EarlyHandshake,
    Epoch::Handshake,
    Epoch::AuthenticatedHandshake,
    Epoch::Application,
];

/// A state of either role.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Peer {
    Client(client::State),
    Server(server::State),
}

/// A step that the spec takes.
pub(super) struct Move {
    pub(super) epoch: Epoch,
    pub(super) message: Message,
    /// For a ClientHello, all those that lead to the same step.
    pub(super) hellos: Vec<ClientHello>,
    pub(super) step: Step<Peer>,
}

fn wrap<S>(step: Step<S>, peer: impl Fn(S) -> Peer) -> Step<Peer> {
    Step {
        state: peer(step.state),
        send: step.send,
        deliver: step.deliver,
    }
}

fn flags(varies: bool, usual: bool) -> Vec<bool> {
    let values = [usual, !usual].into_iter();
    values.take(1 + usize::from(varies)).collect()
}

impl Deployment {
    fn client_keys(self) -> Vec<Option<KeyKind>> {
        let keys = self.kinds.iter().copied().map(Some);
        match self.asking {
            Asking::Never => vec![None],
            Asking::Always => keys.collect(),
            Asking::Sometimes => keys.chain([None]).collect(),
        }
    }

    /// The first step of each client.
    pub(super) fn clients(self) -> Vec<Step<Peer>> {
        let mut steps = Vec::new();
        let plain = self.falls_back.then_some(Stored::Nothing);
        for stored in plain.into_iter().chain([self.stored]) {
            for key in self.client_keys() {
                let config = client::Config {
                    key,
                    stored,
                    ..client::Config::default()
                };
                let start = if self.over_quic {
                    quic::client_start
                } else {
                    client::start
                };
                steps.push(wrap(start(config), Peer::Client));
            }
        }
        steps
    }

    pub(super) fn servers(self) -> Vec<Peer> {
        let mut states = Vec::new();
        let always = self.asking == Asking::Always;
        for &key in self.kinds {
            for wants_certificate in flags(self.asking == Asking::Sometimes, always) {
                states.push(Peer::Server(server::start(server::Config {
                    key,
                    wants_certificate,
                })));
            }
        }
        states
    }

    fn client_hellos(self) -> Vec<ClientHello> {
        let mut hellos = vec![client::hello(client::start(Default::default()).state)];
        let mut vary = |varies: bool, change: &dyn Fn(&mut ClientHello)| {
            for mut hello in hellos.clone().into_iter().filter(|_| varies) {
                change(&mut hello);
                if !hellos.contains(&hello) {
                    hellos.push(hello);
                }
            }
        };
        let holds = |stored| self.stored == stored;
        vary(self.negotiates, &|it| it.key_share = false);
        vary(self.negotiates, &|it| it.accepts_signature = false);
        vary(self.negotiates, &|it| it.accepts_kem = false);
        for offer in [Offer::Unusable, Offer::Usable] {
            vary(holds(Stored::Ticket), &|it| it.psk = offer);
            vary(holds(Stored::CachedCertificate), &|it| {
                it.cached_info = offer
            });
            vary(holds(Stored::ServerKey), &|it| it.stored_auth_key = offer);
        }
        vary(holds(Stored::Ticket), &|it| it.binder_valid = false);
        vary(holds(Stored::ServerKey), &|it| it.early_auth = true);
        hellos
    }

    /// Every handshake message that has a meaning in this deployment.
    fn messages(self) -> Vec<Message> {
        let holds = |stored| self.stored == stored;
        let mut messages =
            Vec::from_iter(self.client_hellos().into_iter().map(Message::ClientHello));
        for psk in flags(holds(Stored::Ticket), false) {
            for stored_auth_key in flags(holds(Stored::ServerKey), false) {
                for early_auth in flags(holds(Stored::ServerKey), false) {
                    messages.push(Message::ServerHello(ServerHello {
                        psk,
                        stored_auth_key,
                        early_auth,
                    }));
                }
            }
        }
        for cached_info in flags(holds(Stored::CachedCertificate), false) {
            messages.push(Message::EncryptedExtensions { cached_info });
        }
        let chains = self.kinds.iter().copied().map(Certificate::Chain);
        let others = [
            Certificate::Cached,
            Certificate::Empty,
            Certificate::Invalid,
        ];
        messages.extend(chains.chain(others).map(Message::Certificate));
        messages.push(Message::KemEncapsulation);
        for valid in [true, false] {
            messages.push(Message::CertificateVerify { valid });
            messages.push(Message::Finished { valid });
        }
        let asks = self.asking != Asking::Never;
        messages.extend(asks.then_some(Message::CertificateRequest));
        messages.extend(self.negotiates.then_some(Message::HelloRetryRequest));
        messages.extend(holds(Stored::Ticket).then_some(Message::NewSessionTicket));
        messages
    }
}

impl Peer {
    pub(super) fn role(self) -> Role {
        match self {
            Peer::Client(_) => Role::Client,
            Peer::Server(_) => Role::Server,
        }
    }

    /// `None` if the role aborts. A record that is skipped is like one that never came, so no server
    /// here skips any.
    fn step(self, over_quic: bool, epoch: Epoch, message: Message) -> Option<Step<Peer>> {
        let unskipping = |state| {
            Peer::Server(server::State {
                skipping: false,
                ..state
            })
        };
        let client = if over_quic {
            quic::client_step
        } else {
            client::step
        };
        let server = if over_quic {
            quic::server_step
        } else {
            server::step
        };
        Some(match self {
            Peer::Client(state) => wrap(client(state, epoch, message).ok()?, Peer::Client),
            Peer::Server(state) => wrap(server(state, epoch, message).ok()?, unskipping),
        })
    }

    /// The steps that it takes on each of `messages`.
    pub(super) fn steps(
        self,
        over_quic: bool,
        messages: &[Message],
    ) -> Vec<(Epoch, Message, Step<Peer>)> {
        let tries = (messages.iter()).flat_map(|&message| EPOCHS.map(|epoch| (epoch, message)));
        let step = |(epoch, message)| Some((epoch, message, self.step(over_quic, epoch, message)?));
        tries.filter_map(step).collect()
    }

    pub(super) fn moves(self, deployment: Deployment) -> Vec<Move> {
        let mut moves: Vec<Move> = Vec::new();
        for (epoch, message, step) in self.steps(deployment.over_quic, &deployment.messages()) {
            let is_unasked =
                deployment.asking == Asking::Always && step.state.was_not_asked(message);
            let has_fallen_back = step.state.schedule(deployment).mode() != Mode::Pdk;
            if is_unasked || (has_fallen_back && !deployment.falls_back) {
                continue;
            }
            let mut hellos = Vec::new();
            let mut message = message;
            match message {
                Message::ClientHello(hello) => {
                    let is_alike = |it: &&mut Move| (it.epoch, &it.step) == (epoch, &step);
                    if let Some(alike) = moves.iter_mut().find(is_alike) {
                        alike.hellos.push(hello);
                        continue;
                    }
                    hellos.push(hello);
                }
                Message::Finished { ref mut valid } if self.role() == Role::Server => {
                    *valid &= deployment.flaw != Some(Flaw::UncheckedFinished);
                }
                _ => {}
            }
            moves.push(Move {
                epoch,
                message,
                hellos,
                step,
            });
        }
        moves
    }

    fn was_not_asked(self, taken: Message) -> bool {
        matches!((self, taken), (Peer::Client(state), Message::Certificate(_)) if !state.mutual)
    }

    /// Whether a client that did not list a leaf's kind would refuse this message.
    pub(super) fn checks_kind(self, epoch: Epoch, message: Message, kind: KeyKind) -> bool {
        let Peer::Client(mut state) = self else {
            return false;
        };
        state.config.accepts_signature = kind != KeyKind::Signature;
        state.config.accepts_kem = kind != KeyKind::Kem;
        client::step(state, epoch, message).is_err()
    }

    /// The spec's client has one key at most, and the stack's may have one of each kind. So a client
    /// whose stored key was not taken may go on with any.
    pub(super) fn with_any_key(self, deployment: Deployment) -> Vec<Peer> {
        match self {
            Peer::Client(state) if state.mode != Mode::Pdk => {
                let with = |key| {
                    let config = client::Config {
                        key,
                        ..state.config
                    };
                    Peer::Client(client::State { config, ..state })
                };
                deployment.client_keys().into_iter().map(with).collect()
            }
            _ => vec![self],
        }
    }

    /// The spec's client is in TLS 1.3 until a Certificate shows otherwise. Where no server signs, it
    /// can only be in KEMTLS.
    pub(super) fn schedule(self, deployment: Deployment) -> Schedule {
        let signs = deployment.kinds.contains(&KeyKind::Signature);
        match self {
            Peer::Client(state) if state.resumed => Schedule::Resumed,
            Peer::Client(state) if state.mode == Mode::Tls13 && !signs => {
                Schedule::Full(Mode::Kemtls)
            }
            Peer::Client(state) => Schedule::Full(state.mode),
            Peer::Server(state) => Schedule::Full(state.mode),
        }
    }

    pub(super) fn is_connected(self) -> bool {
        match self {
            Peer::Client(state) => state.is_connected(),
            Peer::Server(state) => state.is_connected(),
        }
    }

    pub(super) fn may_send(self) -> bool {
        match self {
            Peer::Client(state) => state.may_send(),
            Peer::Server(state) => state.may_send(),
        }
    }

    pub(super) fn may_send_ticket(self) -> bool {
        matches!(self, Peer::Server(state) if state.may_send_ticket())
    }

    /// Whether it hands data to the application.
    pub(super) fn may_read(self, over_quic: bool) -> bool {
        let step = self.step(over_quic, Epoch::Application, Message::ApplicationData);
        step.is_some_and(|step| step.deliver)
    }

    /// The name of the fact that holds this state.
    pub(super) fn name(self) -> String {
        let (role, wait) = match self {
            Peer::Client(state) => ("Client", format!("{:?}", state.wait)),
            Peer::Server(state) => ("Server", format!("{:?}", state.wait)),
        };
        let last_word = &wait[wait.rfind(char::is_uppercase).unwrap_or(0)..];
        match self.is_connected() {
            // It may take or send any number of tickets.
            true => format!("!{role}_connected"),
            false => format!("{role}_wait_{}", last_word.to_lowercase()),
        }
    }

    /// Words that tell this state from others of its name.
    pub(super) fn tags(self) -> Vec<&'static str> {
        let (mutual, retried) = match self {
            Peer::Client(state) => (state.mutual, state.retried),
            Peer::Server(state) => (state.config.wants_certificate, state.retried),
        };
        let tags = [("mutual", mutual), ("retried", retried)].into_iter();
        tags.filter_map(|(tag, holds)| holds.then_some(tag))
            .collect()
    }
}
