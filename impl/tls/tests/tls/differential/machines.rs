//! State machines: with messages dropped, repeated, swapped and inserted, and with other offers, the
//! stack must take each step as the spec does.

use kemlab_spec::machine::{
    self, Certificate, ClientHello, Epoch, KeyKind, Message, Offer, ServerHello, Step, client,
    compression::{self, Compressed},
    server,
};
use kemlab_tls::{Mode, Side};
use proptest::{prelude::*, sample::Index};

use super::{
    offers::{Offers, offers},
    puppet::Puppet,
    scenario, seeded,
    wrapping::{Wrap, Wrapping},
};
use crate::support::{
    setup::{SMALL, Scenario},
    wire,
};

type Flight = Vec<(Epoch, Message)>;

/// Either role of the spec.
#[derive(Clone, Copy, Debug)]
enum Model {
    Client(client::State),
    Server(server::State),
}

fn wrap<S>(step: Step<S>, model: fn(S) -> Model) -> Step<Model> {
    Step {
        state: model(step.state),
        send: step.send,
        deliver: step.deliver,
    }
}

impl Model {
    fn step(self, epoch: Epoch, message: Message) -> Result<Step<Self>, machine::Alert> {
        match self {
            Self::Client(state) => {
                client::step(state, epoch, message).map(|step| wrap(step, Self::Client))
            }
            Self::Server(state) => {
                server::step(state, epoch, message).map(|step| wrap(step, Self::Server))
            }
        }
    }

    fn step_compressed(
        self,
        offered: bool,
        epoch: Epoch,
        found: Compressed,
    ) -> Result<Step<Self>, machine::Alert> {
        match self {
            Self::Client(state) => compression::client_step(state, offered, epoch, found)
                .map(|step| wrap(step, Self::Client)),
            Self::Server(state) => compression::server_step(state, offered, epoch, found)
                .map(|step| wrap(step, Self::Server)),
        }
    }

    fn read_epoch(self) -> Epoch {
        match self {
            Self::Client(state) => state.read_epoch(),
            Self::Server(state) => state.read_epoch(),
        }
    }

    fn mode(self) -> kemlab_spec::Mode {
        match self {
            Self::Client(state) => state.mode,
            Self::Server(state) => state.mode,
        }
    }

    /// Whether it is connected, may send, and its peer's authentication. The spec lets a server
    /// wait to send until it is connected, and ours does.
    fn status(self) -> (bool, bool, u8) {
        match self {
            Self::Client(state) => (
                state.is_connected(),
                state.may_send(),
                state.authentication() as u8,
            ),
            Self::Server(state) => (
                state.is_connected(),
                state.is_connected(),
                state.authentication() as u8,
            ),
        }
    }
}

/// With `accepted`, the client takes only that kind of key.
fn start(scenario: Scenario, accepted: Option<KeyKind>) -> (Step<client::State>, server::State) {
    let key = scenario.kind();
    let stored = match scenario.mode {
        Mode::KemtlsPdk => client::Stored::ServerKey,
        Mode::Tls13Cached => client::Stored::CachedCertificate,
        Mode::Tls13Resumed => client::Stored::Ticket,
        _ => client::Stored::Nothing,
    };
    let client = client::Config {
        accepts_signature: accepted != Some(KeyKind::Kem),
        accepts_kem: accepted != Some(KeyKind::Signature),
        key: scenario.mutual.then_some(key),
        stored,
        waits: false,
    };
    (
        client::start(client),
        server::start(server::Config {
            key,
            wants_certificate: scenario.mutual,
        }),
    )
}

/// What `receiver` gets in an undisturbed run of the spec against itself, and some traffic after.
fn honest_script(scenario: Scenario, receiver: Side) -> Flight {
    let (first, server) = start(scenario, None);
    let (mut models, mut flight) = (
        [Model::Client(first.state), Model::Server(server)],
        first.send,
    );
    let (mut script, mut to, mut hellos) = (Vec::new(), Side::Server, 0);
    while !flight.is_empty() {
        for (epoch, mut message) in std::mem::take(&mut flight) {
            if let Message::ClientHello(hello) = &mut message {
                hellos += 1;
                *hello = as_the_server_finds(*hello, scenario, hellos == 1);
            }
            script.extend((to == receiver).then_some((epoch, message)));
            let step = models[to as usize].step(epoch, message).unwrap();
            models[to as usize] = step.state;
            flight.extend(step.send);
        }
        to = to.peer();
    }
    let traffic = [
        Message::ApplicationData,
        Message::KeyUpdate { requested: true },
        Message::ApplicationData,
    ];
    script
        .into_iter()
        .chain(traffic.map(|message| (Epoch::Application, message)))
        .collect()
}

fn as_the_server_finds(hello: ClientHello, scenario: Scenario, first: bool) -> ClientHello {
    let found = |offer| {
        if scenario.stale && offer == Offer::Usable {
            Offer::Unusable
        } else {
            offer
        }
    };
    let (cached_info, stored_auth_key) = (found(hello.cached_info), found(hello.stored_auth_key));
    ClientHello {
        key_share: !(first && scenario.retry),
        cached_info,
        stored_auth_key,
        ..hello
    }
}

#[derive(Clone, Debug)]
enum Edit {
    Drop(Index),
    Repeat(Index),
    Swap(Index),
    Insert(Index, Message),
    Replace(Index, Message),
    /// Inserts the scenario's first ClientHello, for either side.
    InsertHello(Index),
}

fn message() -> impl Strategy<Value = Message> {
    let certificates = [
        Certificate::Empty,
        Certificate::Invalid,
        Certificate::Cached,
        Certificate::Chain(KeyKind::Kem),
        Certificate::Chain(KeyKind::Signature),
    ];
    let flag = any::<bool>;
    prop_oneof![
        Just(Message::HelloRetryRequest),
        any::<[bool; 3]>().prop_map(|[psk, stored_auth_key, early_auth]| Message::ServerHello(
            ServerHello {
                psk,
                stored_auth_key,
                early_auth
            }
        )),
        flag().prop_map(|cached_info| Message::EncryptedExtensions { cached_info }),
        Just(Message::CertificateRequest),
        prop::sample::select(certificates.to_vec()).prop_map(Message::Certificate),
        flag().prop_map(|valid| Message::CertificateVerify { valid }),
        Just(Message::KemEncapsulation),
        flag().prop_map(|valid| Message::Finished { valid }),
        Just(Message::NewSessionTicket),
        flag().prop_map(|requested| Message::KeyUpdate { requested }),
        Just(Message::ApplicationData),
    ]
}

fn edit() -> impl Strategy<Value = Edit> {
    let at = any::<Index>;
    prop_oneof![
        at().prop_map(Edit::Drop),
        at().prop_map(Edit::Repeat),
        at().prop_map(Edit::Swap),
        (at(), message()).prop_map(|(at, message)| Edit::Insert(at, message)),
        (at(), message()).prop_map(|(at, message)| Edit::Replace(at, message)),
        at().prop_map(Edit::InsertHello),
    ]
}

fn apply(scenario: Scenario, script: &mut Flight, edit: &Edit) {
    let len = script.len();
    match *edit {
        Edit::Drop(at) => _ = script.remove(at.index(len)),
        Edit::Repeat(at) => script.insert(at.index(len), script[at.index(len)]),
        Edit::Swap(at) => script.swap(at.index(len - 1), at.index(len - 1) + 1),
        Edit::Insert(at, message) => script.insert(at.index(len + 1), (Epoch::Handshake, message)),
        Edit::Replace(at, message) => script[at.index(len)].1 = message,
        Edit::InsertHello(at) => {
            script.insert(at.index(len + 1), honest_script(scenario, Side::Server)[0])
        }
    }
}

/// The handshake type that carries `message`, leaving out what is sent at a time of the sender's choosing.
/// If both sides `compress`, the stack does so with every chain that it may.
fn wire_type(epoch: Epoch, message: Message, compress: bool) -> Option<u8> {
    match message {
        Message::Certificate(held)
            if held != Certificate::Empty && compression::may_send(compress, epoch, held) =>
        {
            Some(25)
        }
        Message::ClientHello(_) => Some(1),
        Message::HelloRetryRequest | Message::ServerHello(_) => Some(2),
        Message::EncryptedExtensions { .. } => Some(8),
        Message::Certificate(_) => Some(11),
        Message::CertificateRequest => Some(13),
        Message::CertificateVerify { .. } => Some(15),
        Message::Finished { .. } => Some(20),
        Message::KemEncapsulation => Some(30),
        Message::NewSessionTicket | Message::KeyUpdate { .. } | Message::ApplicationData => None,
    }
}

/// Plays `script` to the real `side` and to its model. Gives how often data was handed over.
fn compare(scenario: Scenario, side: Side, offers: Offers, script: &Flight) -> usize {
    let setup = offers.build(scenario, side);
    let mut puppet = Puppet::facing(&setup, side);
    let Wrapping {
        real_offers,
        puppet_offers,
        wraps,
    } = offers.wrapping;
    puppet.offers_compression = puppet_offers;
    let mut wraps = wraps.into_iter().cycle();
    let signer = puppet.identity(KeyKind::Signature);
    let (first, server) = start(scenario, offers.accepted(scenario, side));
    let (mut model, mut expected, log) = match side {
        Side::Client => (Model::Client(first.state), first.send, &setup.client_log),
        Side::Server => (Model::Server(server), Vec::new(), &setup.server_log),
    };
    let mut deliveries = 0;
    for (index, &(written_in, message)) in script.iter().enumerate() {
        // Under the key that the receiver reads with, but for early records, which it may skip.
        let epoch = match (written_in, model.read_epoch(), message) {
            (Epoch::EarlyHandshake, Epoch::Plaintext | Epoch::Handshake, _) => {
                Epoch::EarlyHandshake
            }
            (_, Epoch::Plaintext, Message::ApplicationData) => Epoch::EarlyHandshake,
            (_, epoch, _) => epoch,
        };
        let cached = matches!(model, Model::Client(state) if state.cached);
        let bytes = puppet.encode(message, &puppet.view(model.mode()), &signer, cached);
        let kind = if message == Message::ApplicationData {
            wire::DATA
        } else {
            wire::HANDSHAKE
        };
        let compressed = match message {
            Message::Certificate(held) => wraps.next().unwrap().apply(held, &bytes),
            _ => None,
        };
        let (step, bytes) = match compressed {
            Some((found, bytes)) => (model.step_compressed(real_offers, epoch, found), bytes),
            None => (model.step(epoch, message), bytes),
        };
        let real = puppet.send_record(epoch, kind, bytes);

        let context = format!("at {index} of {script:?}: {real:?} in {model:?}");
        let alert = real
            .as_ref()
            .err()
            .map(|error| error.alert().unwrap().code());
        assert_eq!(
            alert,
            step.as_ref().err().map(|&alert| alert as u8),
            "{context}"
        );
        let delivered = puppet.connection.read(&mut [0; 16]) > 0;
        assert_eq!(
            delivered,
            step.as_ref().is_ok_and(|step| step.deliver),
            "{context}"
        );
        let Ok(step) = step else { break };
        (model, deliveries) = (step.state, deliveries + usize::from(delivered));
        let real = &puppet.connection;
        assert_eq!(
            (
                !real.is_handshaking(),
                real.can_send(),
                real.peer_authentication() as u8
            ),
            model.status(),
            "{context}"
        );
        expected.extend(step.send);
        let sent = log
            .messages()
            .into_iter()
            .filter(|(sender, message)| *sender == side && message[0] != 4);
        let expected: Vec<_> = expected
            .iter()
            .filter_map(|&(epoch, message)| wire_type(epoch, message, real_offers && puppet_offers))
            .collect();
        assert_eq!(
            sent.map(|(_, message)| message[0]).collect::<Vec<_>>(),
            expected,
            "{context}"
        );
    }
    deliveries
}

/// Shows that the puppet's messages are good enough to finish every handshake.
#[test]
fn an_undisturbed_script_delivers_its_data() {
    for base in Scenario::all(SMALL) {
        for (retry, stale) in [(false, false), (true, false), (false, true)] {
            let scenario = Scenario {
                retry,
                stale,
                ..base
            };
            for side in [Side::Client, Side::Server] {
                assert_eq!(
                    compare(
                        scenario,
                        side,
                        Offers::default(),
                        &honest_script(scenario, side)
                    ),
                    2,
                    "{scenario:?}"
                );
            }
        }
    }
}

#[test]
fn a_compressed_certificate_is_taken_only_if_offered_and_neither_for_a_hash_nor_early() {
    for scenario in Scenario::all(SMALL) {
        for side in [Side::Client, Side::Server] {
            let script = honest_script(scenario, side);
            let is_sent = (script.iter()).any(|it| matches!(it.1, Message::Certificate(_)));
            let is_barred = matches!(
                (scenario.mode, side),
                (Mode::Tls13Cached, Side::Client) | (Mode::KemtlsPdk, Side::Server)
            );
            for real_offers in [false, true] {
                let offers = Offers::with(Wrapping {
                    real_offers,
                    puppet_offers: true,
                    wraps: [Wrap::Sound; 2],
                });
                let completes = compare(scenario, side, offers, &script) > 0;
                assert_eq!(
                    completes,
                    !is_sent || (real_offers && !is_barred),
                    "{scenario:?}, {side:?}"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn the_stack_accepts_exactly_the_sequences_that_the_spec_accepts(
        scenario in scenario(vec![SMALL]),
        side in prop_oneof![Just(Side::Client), Just(Side::Server)],
        offers in offers(),
        edits in prop::collection::vec(edit(), 0..4),
    ) {
        let mut script = honest_script(scenario, side);
        edits.iter().for_each(|edit| apply(scenario, &mut script, edit));
        offers.apply(scenario, script.iter_mut().map(|(_, message)| message));
        compare(scenario, side, offers, &script);
    }
}
