//! Plays the spec's client against its server, and gives each abstract message its bytes.

use crate::{Obstacle, Scenario, encode};
use kemlab_spec::handshake::Handshake;
use kemlab_spec::hash::{self, Hash};
use kemlab_spec::machine::{Certificate, Epoch, KeyKind, Message, Offer, client, server};
use kemlab_spec::schedule::{self, PskKind, SECRETS, Secret};
use kemlab_spec::transcript::{self, Point, kind, transcript_hash};
use kemlab_spec::{Bytes, Mode, Role, record};
use ml_kem::{DecapsulationKey768, KeyExport};
use serde_json::{Map, Value, json};

/// Every random value is `HKDF-Expand(seed, name)`.
fn seeded<const N: usize>(seed: u64, name: &str) -> [u8; N] {
    let bytes = hash::hkdf_expand(Hash::Sha256, &seed.to_be_bytes(), name.as_bytes(), N);
    std::array::from_fn(|i| bytes[i])
}

/// One key pair and one encapsulation to it.
struct Exchange {
    key_seed: [u8; 64],
    coins: [u8; 32],
    public_key: Bytes,
    ciphertext: Bytes,
    secret: Bytes,
}

impl Exchange {
    fn new(seed: u64, key: &str, coins: &str) -> Self {
        let key_seed = seeded(seed, &format!("{key} key"));
        let coins = seeded(seed, &format!("{coins} coins"));
        let private_key = DecapsulationKey768::from_seed(key_seed.into());
        let public_key = private_key.encapsulation_key();
        let (ciphertext, secret) = public_key.encapsulate_deterministic(&coins.into());
        let public_key = public_key.to_bytes().to_vec();
        Exchange {
            key_seed,
            coins,
            public_key,
            ciphertext: ciphertext.to_vec(),
            secret: secret.to_vec(),
        }
    }

    fn json(&self) -> Value {
        json!({
            "key_seed": hex::encode(self.key_seed),
            "coins": hex::encode(self.coins),
            "public_key": hex::encode(&self.public_key),
            "ciphertext": hex::encode(&self.ciphertext),
            "secret": hex::encode(&self.secret),
        })
    }
}

/// Every message of the handshake in order, and the mode in which it ends.
fn play(scenario: Scenario) -> (Vec<(Role, Epoch, Message)>, Mode) {
    const HONEST: &str = "the spec's two roles accept each other";
    let Scenario {
        key,
        mutual,
        stored,
        ..
    } = scenario;
    let mut first = client::start(client::Config {
        key: mutual.then_some(key),
        stored,
        ..Default::default()
    });
    if let Message::ClientHello(hello) = &mut first.send[0].1 {
        hello.key_share = scenario.obstacle != Obstacle::NoKeyShare;
        if scenario.obstacle == Obstacle::UnknownKey {
            hello.stored_auth_key = Offer::Unusable;
        }
    }
    let mut client = first.state;
    let mut server = server::start(server::Config {
        key,
        wants_certificate: mutual,
    });
    let from = |role| move |(epoch, message)| (role, epoch, message);
    let mut sent: Vec<_> = first.send.into_iter().map(from(Role::Client)).collect();
    let mut next = 0;
    while let Some(&(sender, epoch, message)) = sent.get(next) {
        next += 1;
        if sender == Role::Client {
            let step = server::step(server, epoch, message).expect(HONEST);
            server = step.state;
            sent.extend(step.send.into_iter().map(from(Role::Server)));
        } else {
            let step = client::step(client, epoch, message).expect(HONEST);
            client = step.state;
            sent.extend(step.send.into_iter().map(from(Role::Client)));
        }
    }
    (sent, client.mode)
}

fn protection(sender: Role, epoch: Epoch) -> Option<Secret> {
    Some(match (epoch, sender) {
        (Epoch::Plaintext, _) => return None,
        (Epoch::EarlyHandshake, _) => Secret::ClientEarlyHandshake,
        (Epoch::Handshake, Role::Client) => Secret::ClientHandshake,
        (Epoch::Handshake, Role::Server) => Secret::ServerHandshake,
        (Epoch::AuthenticatedHandshake, Role::Client) => Secret::ClientAuthenticatedHandshake,
        (Epoch::AuthenticatedHandshake, Role::Server) => Secret::ServerAuthenticatedHandshake,
        (Epoch::Application, Role::Client) => Secret::ClientApplication,
        (Epoch::Application, Role::Server) => Secret::ServerApplication,
    })
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Client => "client",
        Role::Server => "server",
    }
}

struct Trace {
    seed: u64,
    key: KeyKind,
    ephemeral: Exchange,
    server: Exchange,
    client: Exchange,
    /// The encapsulation in `stored_auth_key`.
    offer: Exchange,
    handshake: Handshake,
}

impl Trace {
    fn certified(&self, owner: Role) -> &Exchange {
        if owner == Role::Client {
            &self.client
        } else {
            &self.server
        }
    }

    fn leaf(&self, owner: Role) -> Bytes {
        match self.key {
            KeyKind::Kem => self.certified(owner).public_key.clone(),
            KeyKind::Signature => {
                seeded::<32>(self.seed, &format!("{} leaf", role_name(owner))).to_vec()
            }
        }
    }

    /// The name and bytes of the next message.
    fn encode(&self, sender: Role, message: Message) -> (&'static str, Bytes) {
        let hash = self.handshake.hash;
        let seeded = |what| seeded::<32>(self.seed, &format!("{} {what}", role_name(sender)));
        match message {
            Message::ClientHello(hello) => {
                let (pk_e, leaf) = (&self.ephemeral.public_key, self.leaf(Role::Server));
                let bytes = encode::client_hello(
                    hash,
                    hello,
                    &seeded("random"),
                    pk_e,
                    &leaf,
                    &self.offer.ciphertext,
                );
                ("ClientHello", self.with_binder(bytes))
            }
            Message::HelloRetryRequest => ("HelloRetryRequest", encode::hello_retry_request(hash)),
            Message::ServerHello(taken) => (
                "ServerHello",
                encode::server_hello(hash, taken, &seeded("random"), &self.ephemeral.ciphertext),
            ),
            Message::EncryptedExtensions { cached_info } => (
                "EncryptedExtensions",
                encode::encrypted_extensions(cached_info),
            ),
            Message::CertificateRequest => ("CertificateRequest", encode::certificate_request()),
            Message::Certificate(Certificate::Cached) => (
                "Certificate",
                encode::cached_certificate(&self.leaf(sender)),
            ),
            Message::Certificate(_) => ("Certificate", encode::certificate(&self.leaf(sender))),
            Message::CertificateVerify { .. } => (
                "CertificateVerify",
                encode::certificate_verify(&seeded("signature")),
            ),
            Message::KemEncapsulation => {
                let receiver = if sender == Role::Client {
                    &self.server
                } else {
                    &self.client
                };
                (
                    "KEMEncapsulation",
                    encode::kem_encapsulation(&receiver.ciphertext),
                )
            }
            Message::Finished { .. } => {
                let mac = self
                    .handshake
                    .finished(sender)
                    .expect("a ServerHello came first");
                ("Finished", transcript::message(kind::FINISHED, &mac))
            }
            _ => unreachable!("neither role sends {message:?} during a handshake"),
        }
    }

    fn with_binder(&self, mut hello: Bytes) -> Bytes {
        let mut handshake = self.handshake.clone();
        handshake.messages.push(hello.clone());
        if let Some(binder) =
            handshake.binder(PskKind::Resumption, encode::binders_length(handshake.hash))
        {
            hello.splice(hello.len() - binder.len().., binder);
        }
        hello
    }

    fn secrets(&self) -> Map<String, Value> {
        let (handshake, hash) = (&self.handshake, self.handshake.hash);
        let stages = handshake.stages();
        let hellos = handshake
            .hash_through(Point::ServerHello)
            .expect("the handshake is whole");
        let finished_key = |role| schedule::finished_key(&hash, &stages, role, &hellos);
        let updated = |secret| Some(schedule::update(&hash, &handshake.secret(secret)?));
        let exporter = handshake.secret(Secret::Exporter);
        let psk = handshake.psk.as_ref();
        let others = [
            ("psk", handshake.psk.clone()),
            (
                "binder key",
                psk.map(|psk| schedule::binder_key(&hash, psk, PskKind::Resumption)),
            ),
            ("early", Some(stages.early.clone())),
            ("handshake", Some(stages.handshake.clone())),
            ("authenticated handshake", stages.authenticated.clone()),
            ("main", Some(stages.main.clone())),
            ("client finished key", Some(finished_key(Role::Client))),
            ("server finished key", Some(finished_key(Role::Server))),
            ("c ap traffic, updated", updated(Secret::ClientApplication)),
            ("s ap traffic, updated", updated(Secret::ServerApplication)),
            (
                "exported",
                exporter.map(|secret| {
                    schedule::export(hash, &secret, b"EXPORTER-kemlab", b"context", 32)
                }),
            ),
        ];
        let derived = SECRETS.map(|secret| (schedule::label(secret), self.secret(secret)));
        let all = others.into_iter().chain(derived);
        all.filter_map(|(name, value)| Some((name.into(), hex::encode(value?).into())))
            .collect()
    }

    /// Without a PSK, TLS 1.3's early secrets are public and unused.
    fn secret(&self, secret: Secret) -> Option<Bytes> {
        let early = matches!(secret, Secret::ClientEarly | Secret::EarlyExporter);
        self.handshake
            .secret(secret)
            .filter(|_| !early || self.handshake.psk.is_some())
    }

    fn traffic_keys(&self) -> Map<String, Value> {
        let hash = self.handshake.hash;
        let traffic = SECRETS
            .into_iter()
            .filter(|secret| schedule::label(*secret).ends_with("traffic"));
        let keys = traffic.filter_map(|secret| {
            let keys =
                record::traffic_keys(hash, &self.secret(secret)?, encode::suite(hash).key_length);
            Some((
                schedule::label(secret).into(),
                json!({"key": hex::encode(keys.key), "iv": hex::encode(keys.iv)}),
            ))
        });
        keys.collect()
    }
}

pub(crate) fn run(scenario: Scenario, hash: Hash, seed: u64) -> Value {
    let (sent, mode) = play(scenario);
    let [ephemeral, server, client] =
        ["ephemeral", "server", "client"].map(|name| Exchange::new(seed, name, name));
    let mut kems = json!({"ephemeral": ephemeral.json()});
    let mut handshake = Handshake::new(hash, mode);
    handshake.ss_e = Some(ephemeral.secret.clone());
    if scenario.stored == client::Stored::Ticket {
        handshake.psk = Some(seeded::<48>(seed, "psk")[..hash::length(hash)].to_vec());
    }
    if scenario.key == KeyKind::Kem {
        handshake.ss_s = Some(server.secret.clone());
        kems["server"] = server.json();
        if scenario.mutual {
            handshake.ss_c = Some(client.secret.clone());
            kems["client"] = client.json();
        }
    }
    // A declined offer's encapsulation is not the one that the full handshake then sends.
    let declined = scenario.obstacle == Obstacle::UnknownKey;
    let offer = Exchange::new(seed, "server", if declined { "declined" } else { "server" });
    if declined {
        kems["declined"] = offer.json();
    }

    let mut trace = Trace {
        seed,
        key: scenario.key,
        ephemeral,
        server,
        client,
        offer,
        handshake,
    };
    let mut messages = Vec::new();
    for (sender, epoch, message) in sent {
        let (name, bytes) = trace.encode(sender, message);
        let counts = !(declined && epoch == Epoch::EarlyHandshake);
        if counts {
            trace.handshake.messages.push(bytes.clone());
        }
        messages.push(json!({
            "type": name,
            "sender": role_name(sender),
            "protected_by": protection(sender, epoch).map(schedule::label),
            "bytes": hex::encode(bytes),
            "transcript_hash": counts.then(|| hex::encode(transcript_hash(hash, &trace.handshake.messages))),
        }));
    }
    json!({
        "name": scenario.name,
        "kems": kems,
        "messages": messages,
        "secrets": trace.secrets(),
        "traffic_keys": trace.traffic_keys(),
    })
}
