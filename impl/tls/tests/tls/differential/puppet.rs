//! A peer that sends any message at any time, well-formed and valid for the receiver's own
//! transcript and keys, so that only the state machine can refuse it.

use kemlab_spec::{
    Role,
    certificate::COMPRESS_CERTIFICATE,
    concat,
    handshake::Handshake,
    machine::{self, Epoch, KeyKind, Message, Offer},
    schedule::{self, PskKind, Secret},
    transcript::{self, kind, message, retry_random},
    vector,
};
use kemlab_tls::{
    Connection, Error, Mode, Side,
    crypto::{HashAlg, KemAlg, KeyAlg, KeyShare, PrivateKey},
    pki::{Certificate, Identity, Template},
};

use crate::support::{
    compressors::Reversing,
    craft::{self, Hello},
    log::Log,
    setup::{Setup, name},
    wire::{self, Item, Sealer},
};

pub(crate) struct Puppet<'a> {
    setup: &'a Setup,
    /// The real side.
    side: Side,
    pub(crate) connection: Connection,
    log: &'a Log,
    sealer: Sealer,
    /// A real client's first ClientHello.
    hello: Hello,
    psk: Option<Vec<u8>>,
    /// Whether its ClientHello and CertificateRequest offer compression.
    pub(super) offers_compression: bool,
}

impl<'a> Puppet<'a> {
    pub(crate) fn facing(setup: &'a Setup, side: Side) -> Self {
        let psk = (setup.scenario.mode == Mode::Tls13Resumed).then(|| earn_ticket(setup));
        let pair = setup.bare_pair();
        let (connection, log) = match side {
            Side::Client => (pair.client, &*setup.client_log),
            Side::Server => (pair.server, &*setup.server_log),
        };
        let hello = Hello::parse(&setup.client_log.messages()[0].1);
        Self {
            setup,
            side,
            connection,
            log,
            sealer: Sealer::new(setup.scenario.suite),
            hello,
            psk,
            offers_compression: false,
        }
    }

    /// The contents of its `compress_certificate`.
    fn compression(&self) -> Option<Vec<u8>> {
        (self.offers_compression).then(|| vector(1, &Reversing::CODE_POINT.to_be_bytes()))
    }

    fn role(&self) -> Role {
        if self.side == Side::Client {
            Role::Server
        } else {
            Role::Client
        }
    }

    /// Sends under the real side's key for `epoch`, or under some other key if it has none.
    pub(crate) fn send_record(
        &mut self,
        epoch: Epoch,
        kind: u8,
        content: Vec<u8>,
    ) -> Result<(), Error> {
        let secret = |epoch| {
            self.log
                .traffic_secret(self.side.peer(), epoch)
                .unwrap_or(vec![0; 48])
        };
        self.connection.receive(&self.sealer.seal(
            &Item {
                epoch,
                kind,
                content,
            },
            secret,
        ))
    }

    pub(crate) fn send(&mut self, epoch: Epoch, message: Vec<u8>) -> Result<(), Error> {
        self.send_record(epoch, wire::HANDSHAKE, message)
    }

    /// The handshake as the real side has it.
    pub(crate) fn view(&self, mode: kemlab_spec::Mode) -> Handshake {
        let mut view = self.log.spec_inputs(self.setup.scenario.suite, mode);
        view.messages = self
            .log
            .messages()
            .into_iter()
            .map(|message| message.1)
            .collect();
        if mode != kemlab_spec::Mode::Pdk
            && view
                .messages
                .get(1)
                .is_some_and(|second| second[0] == kind::CERTIFICATE)
        {
            view.messages.remove(1);
        }
        let resumes = |message: &Vec<u8>| {
            message[0] == kind::SERVER_HELLO
                && Hello::parse(message).get(craft::PRE_SHARED_KEY).is_some()
        };
        view.psk = self
            .psk
            .clone()
            .filter(|_| view.messages.iter().any(resumes));
        view
    }

    fn group(&self) -> KemAlg {
        self.setup.scenario.keys.group.parse().unwrap()
    }

    /// The real client's first ClientHello, as it has made it.
    pub(crate) fn real_hello(&self) -> Vec<u8> {
        self.hello.encode()
    }

    /// The real client's ClientHello, changed to make exactly these `offers`.
    fn client_hello(&self, offers: machine::ClientHello) -> Vec<u8> {
        let mut hello = self.hello.clone();
        let group = if offers.key_share {
            self.group()
        } else {
            KemAlg::P256
        };
        let share = KeyShare::generate(group).unwrap();
        hello.set(
            craft::KEY_SHARE,
            vector(2, &craft::key_share(group, share.public_key())),
        );
        let listed = [
            (offers.accepts_signature, KeyKind::Signature),
            (offers.accepts_kem, KeyKind::Kem),
        ];
        let listed = listed.into_iter().filter(|entry| entry.0);
        let schemes = listed.flat_map(|(_, kind)| self.algorithm(kind).schemes());
        // The list may not be empty, and no scenario has an RSA key.
        hello.set(
            craft::SIGNATURE_ALGORITHMS,
            craft::code_points(schemes.chain([0x0804])),
        );

        let server = &self.setup.server_pki.leaf;
        let naming = |offer, named: &[u8]| {
            let hash = HashAlg::Sha256.digest(if offer == Offer::Usable {
                named
            } else {
                b"other"
            });
            (offer != Offer::Absent).then(|| vector(1, &hash))
        };
        let cached = naming(offers.cached_info, &craft::certificate(server.chain()));
        let stored = naming(offers.stored_auth_key, server.certificate().der());
        for (code, body) in [
            (
                craft::CACHED_INFO,
                cached.map(|hash| vector(2, &concat(&[1], &hash))),
            ),
            (
                craft::STORED_AUTH_KEY,
                stored.map(|hash| concat(&hash, &vector(2, &ciphertext_for(server)))),
            ),
            (COMPRESS_CERTIFICATE, self.compression()),
            (craft::EARLY_AUTH, offers.early_auth.then(Vec::new)),
        ] {
            match body {
                Some(body) => hello.set(code, body),
                None => hello.remove(code),
            }
        }

        if offers.psk != Offer::Usable {
            hello.remove(craft::PRE_SHARED_KEY);
        }
        if offers.psk == Offer::Unusable {
            let identity = concat(&vector(2, b"unknown"), &[0; 4]);
            let body = concat(&vector(2, &identity), &vector(2, &vector(1, &[0; 32])));
            hello.set(craft::PSK_KEY_EXCHANGE_MODES, vec![1, 1]);
            hello.extensions.push((craft::PRE_SHARED_KEY, body));
        }
        let mut encoded = hello.encode();
        if let Some(psk) = self.psk.as_ref().filter(|_| offers.psk == Offer::Usable) {
            let mut view = Handshake {
                psk: Some(psk.clone()),
                ..self.view(kemlab_spec::Mode::Tls13)
            };
            view.messages.truncate(2);
            view.messages.push(encoded.clone());
            let binder = view.binder(PskKind::Resumption, 3 + psk.len()).unwrap();
            encoded.splice(
                encoded.len() - psk.len()..,
                spoil(binder, offers.binder_valid),
            );
        }
        encoded
    }

    fn server_hello(&self, taken: machine::ServerHello) -> Vec<u8> {
        let latest = self
            .log
            .messages()
            .into_iter()
            .rfind(|message| message.1[0] == kind::CLIENT_HELLO);
        let hello = latest.map_or(self.hello.clone(), |latest| Hello::parse(&latest.1));
        let (group, key) = hello.first_share();
        let extensions = [
            (
                true,
                craft::KEY_SHARE,
                craft::key_share(group, &KeyShare::encapsulate(group, key).unwrap().0),
            ),
            (taken.psk, craft::PRE_SHARED_KEY, vec![0, 0]),
            (taken.stored_auth_key, craft::STORED_AUTH_KEY, vec![1]),
            (taken.early_auth, craft::EARLY_AUTH, vec![]),
        ];
        let extensions = extensions
            .into_iter()
            .filter(|extension| extension.0)
            .map(|(_, code, body)| (code, body));
        hello.answer(vec![7; 32], extensions.collect()).encode()
    }

    fn algorithm(&self, kind: KeyKind) -> KeyAlg {
        self.setup.scenario.keys.algorithm(kind)
    }

    /// A trusted identity for the puppet's role: the scenario's own, if that is of this `kind`.
    pub(crate) fn identity(&self, kind: KeyKind) -> Identity {
        let (pki, template) = match self.role() {
            Role::Server => (&self.setup.server_pki, Template::server([name()])),
            Role::Client => (&self.setup.client_pki, Template::client([name()])),
        };
        match self.algorithm(kind) {
            alg if alg == pki.leaf.algorithm() => pki.leaf.clone(),
            alg => template
                .issue(PrivateKey::generate(alg).unwrap(), &pki.intermediate)
                .unwrap(),
        }
    }

    pub(crate) fn certificate_verify(&self, view: &Handshake, key: &PrivateKey) -> Vec<u8> {
        let content = transcript::signed_content(
            self.role(),
            &transcript::transcript_hash(view.hash, &view.messages),
        );
        let scheme = key.algorithm().schemes().next().unwrap();
        message(
            kind::CERTIFICATE_VERIFY,
            &concat(
                &scheme.to_be_bytes(),
                &vector(2, &key.sign(scheme, &content).unwrap()),
            ),
        )
    }

    /// To the real side's key.
    pub(crate) fn kem_encapsulation(&self) -> Vec<u8> {
        let pki = if self.side == Side::Client {
            &self.setup.client_pki
        } else {
            &self.setup.server_pki
        };
        let ciphertext = ciphertext_for(&pki.leaf);
        message(
            kind::KEM_ENCAPSULATION,
            &concat(&[0], &vector(2, &ciphertext)),
        )
    }

    pub(crate) fn finished(&self, view: &Handshake) -> Vec<u8> {
        message(
            kind::FINISHED,
            &view.finished(self.role()).unwrap_or(vec![0; 32]),
        )
    }

    /// The bytes of an abstract handshake message. `signer` is the puppet's signature identity, and
    /// `cached` says whether the real client expects a hash for a Certificate.
    pub(crate) fn encode(
        &self,
        abstracted: Message,
        view: &Handshake,
        signer: &Identity,
        cached: bool,
    ) -> Vec<u8> {
        let hash = || {
            let held = self
                .setup
                .stored
                .as_ref()
                .unwrap_or(&self.setup.server_pki.leaf);
            message(
                kind::CERTIFICATE,
                &vector(
                    1,
                    &HashAlg::Sha256.digest(&craft::certificate(held.chain())),
                ),
            )
        };
        match abstracted {
            Message::ClientHello(offers) => self.client_hello(offers),
            Message::HelloRetryRequest => {
                let group = self.group().code_point().to_be_bytes().to_vec();
                let change = if self.setup.scenario.retry {
                    (craft::KEY_SHARE, group)
                } else {
                    (craft::COOKIE, vec![0, 1, 0])
                };
                self.hello.answer(retry_random(), vec![change]).encode()
            }
            Message::ServerHello(taken) => self.server_hello(taken),
            Message::EncryptedExtensions { cached_info } => {
                let extensions =
                    Vec::from_iter(cached_info.then_some((craft::CACHED_INFO, vec![0, 1, 1])));
                message(
                    kind::ENCRYPTED_EXTENSIONS,
                    &craft::extension_block(&extensions),
                )
            }
            Message::CertificateRequest => {
                let schemes = [KeyKind::Kem, KeyKind::Signature]
                    .into_iter()
                    .flat_map(|kind| self.algorithm(kind).schemes());
                let mut extensions =
                    vec![(craft::SIGNATURE_ALGORITHMS, craft::code_points(schemes))];
                extensions.extend(self.compression().map(|it| (COMPRESS_CERTIFICATE, it)));
                let extensions = craft::extension_block(&extensions);
                message(kind::CERTIFICATE_REQUEST, &concat(&[0], &extensions))
            }
            Message::Certificate(machine::Certificate::Empty) => craft::certificate(&[]),
            Message::Certificate(machine::Certificate::Cached) => hash(),
            Message::Certificate(machine::Certificate::Invalid) if cached => spoil(hash(), false),
            Message::Certificate(machine::Certificate::Invalid) => {
                let forged =
                    Certificate::from_der(spoil(signer.certificate().der().to_vec(), false));
                craft::certificate(&[forged, signer.chain()[1].clone()])
            }
            Message::Certificate(machine::Certificate::Chain(KeyKind::Signature)) => {
                craft::certificate(signer.chain())
            }
            Message::Certificate(machine::Certificate::Chain(kind)) => {
                craft::certificate(self.identity(kind).chain())
            }
            Message::CertificateVerify { valid } => {
                let signer = self
                    .setup
                    .stored
                    .as_ref()
                    .filter(|_| cached)
                    .unwrap_or(signer);
                spoil(self.certificate_verify(view, signer.key()), valid)
            }
            Message::KemEncapsulation => self.kem_encapsulation(),
            Message::Finished { valid } => spoil(self.finished(view), valid),
            Message::NewSessionTicket => message(4, &[0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 7, 0, 0]),
            Message::KeyUpdate { requested } => message(wire::KEY_UPDATE, &[requested.into()]),
            Message::ApplicationData => b"data".to_vec(),
        }
    }
}

/// Flips the last bit of what is not to be `valid`.
fn spoil(mut bytes: Vec<u8>, valid: bool) -> Vec<u8> {
    *bytes.last_mut().unwrap() ^= u8::from(!valid);
    bytes
}

/// A ciphertext for the key of `holder`, or some bytes if that is no KEM.
fn ciphertext_for(holder: &Identity) -> Vec<u8> {
    let key = holder.certificate().public_key().unwrap();
    key.encapsulate().map_or(vec![9; 32], |result| result.0)
}

/// Runs a full handshake, and gives the PSK of its one ticket.
fn earn_ticket(setup: &Setup) -> Vec<u8> {
    setup.bare_pair().assert_works();
    let mut view = setup
        .client_log
        .spec_inputs(setup.scenario.suite, kemlab_spec::Mode::Tls13);
    view.messages = setup
        .client_log
        .messages()
        .into_iter()
        .map(|message| message.1)
        .collect();
    let nonce = craft::take_vector(&mut &view.messages.last().unwrap()[12..], 1).to_vec();
    schedule::resumption_psk(
        &view.hash,
        &view.secret(Secret::Resumption).unwrap(),
        &nonce,
    )
}
