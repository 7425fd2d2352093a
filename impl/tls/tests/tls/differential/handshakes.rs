//! Whole handshakes: from the wire and the KEM secrets alone, the spec must open every record.

use kemlab_spec::{
    Role,
    handshake::Handshake,
    machine::{self, Epoch},
    schedule::{self, PskKind, Secret},
    transcript::{self, kind},
};
use kemlab_tls::{Compression, Mode, Side};
use proptest::prelude::*;

use super::{
    chains::{Chains, Stage, chains},
    scenario, seeded,
};
use crate::support::{
    craft::{self, Hello},
    forms::FORMS,
    setup::{HYBRID, MODES, PURE, SMALL, Scenario, Setup},
    wire::{self, Item, Opener},
};

const NEW_SESSION_TICKET: u8 = 4;
const CHAINS: [u8; 2] = [kind::CERTIFICATE, kind::COMPRESSED_CERTIFICATE];

fn role(side: Side) -> Role {
    match side {
        Side::Client => Role::Client,
        Side::Server => Role::Server,
    }
}

/// Follows a connection with the spec.
struct Eavesdropper<'a> {
    setup: &'a Setup,
    stage: &'a Stage,
    view: Handshake,
    /// The PDK offer, which protects the early Certificate whether or not it is taken.
    offer: Handshake,
    data: Vec<u8>,
    /// The PSK of the last ticket.
    next_psk: Option<Vec<u8>>,
}

impl Eavesdropper<'_> {
    fn secret(&self, sender: Side, epoch: Epoch) -> Option<Vec<u8>> {
        let secret = machine::traffic_secret(role(sender), epoch)?;
        match epoch {
            Epoch::EarlyHandshake => self.offer.secret(secret),
            _ => self.view.secret(secret),
        }
    }

    fn take(
        &mut self,
        sender: Side,
        Item {
            epoch,
            kind,
            content,
        }: Item,
    ) {
        if kind == wire::HANDSHAKE && CHAINS.contains(&content[0]) {
            self.stage
                .check(sender, epoch, &content, &self.view.messages);
        }
        match (kind, epoch) {
            (wire::DATA, Epoch::Application) => self.data.extend(content),
            (wire::HANDSHAKE, Epoch::Application) if content[0] == NEW_SESSION_TICKET => {
                let (secret, nonce) = (
                    self.view.secret(Secret::Resumption).unwrap(),
                    craft::take_vector(&mut &content[12..], 1),
                );
                self.next_psk = Some(schedule::resumption_psk(
                    &self.view.hash,
                    &secret,
                    &nonce.to_vec(),
                ));
            }
            (wire::HANDSHAKE, _) if machine::in_transcript(self.view.mode, epoch) => {
                self.message(sender, content)
            }
            (kind, _) => assert_ne!(kind, wire::DATA, "data under a handshake key"),
        }
    }

    /// Checks what the spec can say of a message, and adds it to the transcript.
    fn message(&mut self, sender: Side, message: Vec<u8>) {
        let pki = match sender {
            Side::Client => &self.setup.client_pki,
            Side::Server => &self.setup.server_pki,
        };
        let role = role(sender);
        match message[0] {
            kind::FINISHED => assert_eq!(message[4..], self.view.finished(role).unwrap()),
            kind::CERTIFICATE_VERIFY => {
                let content = transcript::signed_content(
                    role,
                    &transcript::transcript_hash(self.view.hash, &self.view.messages),
                );
                let scheme = u16::from_be_bytes([message[4], message[5]]);
                pki.leaf
                    .certificate()
                    .public_key()
                    .unwrap()
                    .verify(scheme, &content, &message[8..])
                    .unwrap();
            }
            // The logged secrets are the ones that the wire carries.
            kind::KEM_ENCAPSULATION => {
                let (holder, logged) = match sender {
                    Side::Client => (&self.setup.server_pki, &self.view.ss_s),
                    Side::Server => (&self.setup.client_pki, &self.view.ss_c),
                };
                assert_eq!(
                    Some(
                        holder
                            .leaf
                            .key()
                            .decapsulate(&message[7..])
                            .unwrap()
                            .expose()
                    ),
                    logged.as_deref()
                );
            }
            kind::CLIENT_HELLO if self.offer.messages.is_empty() => {
                let stored = Hello::parse(&message)
                    .get(craft::STORED_AUTH_KEY)
                    .map(|stored| stored[35..].to_vec());
                let holder = self
                    .setup
                    .stored
                    .as_ref()
                    .unwrap_or(&self.setup.server_pki.leaf);
                self.offer.ss_s = stored.map(|ciphertext| {
                    holder
                        .key()
                        .decapsulate(&ciphertext)
                        .unwrap()
                        .expose()
                        .to_vec()
                });
                self.offer.messages.push(message.clone());
            }
            _ => {}
        }
        self.view.messages.push(message.clone());
        if let (kind::CLIENT_HELLO, Some(psk)) = (message[0], &self.view.psk) {
            assert!(
                message.ends_with(
                    &self
                        .view
                        .binder(PskKind::Resumption, 3 + psk.len())
                        .unwrap()
                )
            );
        }
    }
}

/// Runs a connection, has the spec follow it, and gives the PSK of its ticket.
fn follow(stage: &Stage, psk: Option<Vec<u8>>, data: &[u8]) -> Option<Vec<u8>> {
    let setup = &stage.setup;
    let (mut pair, mut flights, mut sent) = (setup.bare_pair(), Vec::new(), Vec::new());
    for turn in 0..14 {
        let (side, sender, receiver) = match turn % 2 {
            0 => (Side::Client, &mut pair.client, &mut pair.server),
            _ => (Side::Server, &mut pair.server, &mut pair.client),
        };
        if sender.can_send() {
            sender.send(data).unwrap();
            sent.extend(data);
        }
        match turn {
            9 | 10 => sender.update_keys().unwrap(),
            12 | 13 => sender.close(),
            _ => {}
        }
        let flight = sender.take_outgoing();
        receiver.receive(&flight).unwrap();
        flights.push((side, flight));
    }

    let (suite, info) = (setup.scenario.suite, pair.client.info().unwrap());
    assert_eq!(info.mode == Mode::Tls13Resumed, psk.is_some());
    let mode = match setup.scenario.outcome() {
        Mode::Kemtls => kemlab_spec::Mode::Kemtls,
        Mode::KemtlsPdk => kemlab_spec::Mode::Pdk,
        _ => kemlab_spec::Mode::Tls13,
    };
    let view = Handshake {
        psk,
        ..setup.client_log.spec_inputs(suite, mode)
    };
    let offer = Handshake::new(view.hash, kemlab_spec::Mode::Pdk);
    let mut eve = Eavesdropper {
        setup,
        stage,
        view,
        offer,
        data: Vec::new(),
        next_psk: None,
    };
    let mut openers = [Opener::new(suite), Opener::new(suite)];
    for (side, flight) in flights {
        for record in wire::records(&flight) {
            let items = openers[side as usize].open(record, |epoch| eve.secret(side, epoch));
            items.into_iter().for_each(|item| eve.take(side, item));
        }
    }
    assert_eq!(eve.data, sent);
    let (hash, secret) = (eve.view.hash, eve.view.secret(Secret::Exporter).unwrap());
    for expected in [
        schedule::export(hash, &secret, b"label", data, 50),
        schedule::exported(&hash, &secret, b"label", &data.to_vec()),
    ] {
        for connection in [&pair.client, &pair.server] {
            let mut exported = vec![0; expected.len()];
            connection
                .export_keying_material(b"label", data, &mut exported)
                .unwrap();
            assert_eq!(exported, expected);
        }
    }
    eve.next_psk
}

/// Follows a first connection, and two that resume if the scenario does.
fn follow_all(stage: &Stage, data: &[u8]) {
    let psk = follow(stage, None, data);
    assert_eq!(
        psk.is_some(),
        stage.setup.scenario.mode == Mode::Tls13Resumed
    );
    if psk.is_some() {
        follow(stage, follow(stage, psk, data), data);
    }
}

#[test]
fn every_form_of_both_chains_is_as_the_spec_has_it_in_every_mode_and_compression() {
    for mode in MODES {
        for form in FORMS {
            for compression in [&[][..], &[Compression::Zlib], &[Compression::Brotli]] {
                let chains = Chains {
                    forms: [form; 2],
                    compression: [compression; 2],
                };
                println!("{mode}, {chains:?}");
                let scenario = Scenario::new(mode, SMALL).mutual();
                follow_all(&chains.stage(scenario, |it| it, |it| it), b"data");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_specs_keys_open_every_record(
        scenario in scenario(vec![SMALL, PURE, HYBRID]),
        chains in chains(),
        fragment in prop_oneof![Just(1 << 14), 200..3000usize],
        padding in 1..100usize,
        data in prop::collection::vec(any::<u8>(), 1..300),
    ) {
        let stage = chains.stage(
            scenario,
            |client| client.max_fragment_len(fragment).record_padding(padding),
            |server| server.max_fragment_len(fragment),
        );
        follow_all(&stage, &data);
    }
}
