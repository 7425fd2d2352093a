//! Input at each limit is taken, and input past it is refused.

use std::io::{self, Read, Write};

use kemlab_spec::transcript::{kind, message};
use kemlab_tls::{
    Alert, ClientConfig, Error, Mode, ServerConfig, Side, Stream,
    crypto::{KemAlg, PrivateKey, SigAlg},
    limits,
    pki::{Identity, Invalid, Template, TrustStore},
};

use crate::support::{
    Pair, connected,
    craft::{self, Hello},
    sent_alert,
    setup::{SMALL, Scenario, name, pair},
    wire::{self, ALERT, DATA, Direction, HANDSHAKE, KEY_UPDATE, plain, run_changed},
};

#[test]
fn runs_of_records_that_bring_nothing_are_limited_and_data_resets_them() {
    type Make = fn(&mut Direction) -> Vec<u8>;
    let update: Make = |keys| {
        let record = keys.seal(HANDSHAKE, &message(KEY_UPDATE, &[1]));
        keys.update();
        record
    };
    let ticket: Make = |keys| keys.seal(HANDSHAKE, &message(4, b"lifeage_\0\0\x01t\0\0"));
    let runs: [(Make, u8); 3] = [
        (|keys| keys.seal(DATA, &[]), limits::MAX_EMPTY_RECORDS),
        (|keys| keys.seal(ALERT, &[1, 90]), limits::MAX_WARNINGS),
        (update, limits::MAX_KEY_UPDATES),
    ];
    let ends = [(Mode::Tls13, Side::Server), (Mode::Kemtls, Side::Client)];
    let cases = ends.into_iter().flat_map(|end| runs.map(|run| (end, run)));
    let tickets = ((Mode::Tls13, Side::Client), (ticket, limits::MAX_TICKETS));
    for ((mode, side), (make, limit)) in cases.chain([tickets]) {
        let (mut end, mut keys) = connected(mode, side);
        // The handshake's ChangeCipherSpec is no part of the first run.
        (0..limit).for_each(|_| end.receive(&make(&mut keys)).unwrap());
        end.receive(&keys.seal(DATA, b"data")).unwrap();
        (0..limit).for_each(|_| end.receive(&make(&mut keys)).unwrap());
        assert!(end.outgoing().is_empty());
        _ = end.receive(&make(&mut keys));
        assert_eq!(sent_alert(&end), Some(Alert::UNEXPECTED_MESSAGE));
    }
}

#[test]
fn a_run_of_change_cipher_spec_records_is_limited() {
    let mut client = Scenario::new(Mode::Kemtls, SMALL).build().pair().client;
    let record = plain(wire::CHANGE_CIPHER_SPEC, &[1]);
    client
        .receive(&record.repeat(limits::MAX_EMPTY_RECORDS.into()))
        .unwrap();
    _ = client.receive(&record);
    assert_eq!(sent_alert(&client), Some(Alert::UNEXPECTED_MESSAGE));
}

#[test]
fn a_message_over_its_limit_is_refused_with_its_header() {
    for mode in [Mode::Tls13, Mode::Kemtls] {
        let setup = Scenario::new(mode, SMALL).mutual().build();
        setup.pair().settle();
        for (place, (sender, original)) in setup.client_log.messages().into_iter().enumerate() {
            let limit = match original[0] {
                kind::CERTIFICATE => limits::MAX_CERTIFICATE_MESSAGE_LEN,
                _ => limits::MAX_MESSAGE_LEN,
            };
            let [at_limit, over] = [limit, limit + 1].map(|len| {
                let mut places = 0..;
                let pair = run_changed(&setup, |_, message| {
                    if places.next() == Some(place) {
                        message.splice(1.., (len as u32).to_be_bytes()[1..].to_vec());
                    }
                });
                let receiver = [pair.server, pair.client];
                let error = receiver[usize::from(sender == Side::Server)].error();
                error.is_some_and(|error| error.to_string().contains("over the limit"))
            });
            assert!(!at_limit && over, "{mode}, message {place}");
        }
    }
}

/// With quadratic work this would run for hours.
#[test]
fn the_longest_messages_may_come_a_byte_at_a_time() {
    let mut pair = Scenario::new(Mode::Kemtls, SMALL).build().pair();
    let mut hello = Hello::parse(&pair.client.take_outgoing()[5..]);
    // As many extensions and cipher suites as there is room for.
    hello
        .extensions
        .extend((1000..17_000).map(|code| (code, Vec::new())));
    hello.algorithms = [craft::code_points(0..0x7fff), vec![1, 0]].concat();
    for byte in hello.encode() {
        pair.server.receive(&plain(HANDSHAKE, &[byte])).unwrap();
    }
    assert_eq!(pair.server.outgoing()[5], kind::SERVER_HELLO);

    // A leaf larger than any with a Classic McEliece key and an SLH-DSA signature.
    let leaf = Template::server([name()]).extension("1.2.3", false, vec![0; 2_000_000]);
    let mut pair = under_issuers(&leaf.unwrap(), 0);
    pair.server.receive(&pair.client.take_outgoing()).unwrap();
    for byte in pair.server.take_outgoing() {
        pair.client.receive(&[byte]).unwrap();
    }
    pair.assert_works();
}

/// A KEMTLS server whose chain has `count` intermediates, and its client.
fn under_issuers(leaf: &Template, count: usize) -> Pair {
    let key = || PrivateKey::generate(SigAlg::ECDSA_P256).unwrap();
    let root = Template::ca("root", None).self_signed(key()).unwrap();
    let issuer = (0..count).fold(root.clone(), |issuer: Identity, number| {
        let ca = Template::ca(&format!("CA {number}"), None);
        ca.issue(key(), &issuer).unwrap()
    });
    let leaf = leaf.issue(PrivateKey::generate(KemAlg::X25519).unwrap(), &issuer);
    pair(
        &ClientConfig::builder(root.as_trust_store())
            .build()
            .unwrap(),
        &ServerConfig::builder(leaf.unwrap()).build().unwrap(),
    )
}

#[test]
fn a_chain_is_taken_up_to_its_limits_of_signatures_and_of_certificates() {
    let leaf = Template::server([name()]);
    let too_complex = Some(&Error::Certificate(Invalid::TooComplex));
    let most = TrustStore::MAX_SIGNATURE_CHECKS - 1;
    under_issuers(&leaf, most).assert_works();
    assert_eq!(
        under_issuers(&leaf, most + 1).settle().client.error(),
        too_complex
    );

    let setup = Scenario::new(Mode::Kemtls, SMALL).build();
    let [at_limit, over] = [0, 1].map(|more| {
        let mut chain = setup.server_pki.leaf.chain().to_vec();
        chain.resize(TrustStore::MAX_CHAIN_LEN + more, chain[0].clone());
        run_changed(&setup, |_, message| {
            if message[0] == kind::CERTIFICATE {
                *message = craft::certificate(&chain);
            }
        })
    });
    assert_eq!(
        at_limit.client.info().unwrap().peer_chain.len(),
        TrustStore::MAX_CHAIN_LEN
    );
    assert_eq!(over.client.error(), too_complex);
}

/// Gives all that the peer has sent, and takes nothing.
struct Stuck<'a>(&'a [u8]);

impl Read for Stuck<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Stuck<'_> {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::ErrorKind::WouldBlock.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_stream_buffers_little_for_a_slow_reader_on_either_side() {
    let (server, mut keys) = connected(Mode::Kemtls, Side::Server);
    let input: Vec<_> = (0..1000)
        .flat_map(|_| keys.seal(DATA, &[7; 1000]))
        .collect();
    let mut stream = Stream::new(server, Stuck(&input));
    for _ in 0..100 {
        stream.read_exact(&mut [0]).unwrap();
        _ = stream.write(&input);
    }
    assert_eq!(input.len() - stream.transport().0.len(), 32 << 10);
    assert!((64 << 10..65 << 10).contains(&stream.connection().outgoing().len()));
}

#[test]
fn a_declined_early_certificate_is_skipped_up_to_a_limit() {
    let scenario = Scenario {
        stale: true,
        ..Scenario::new(Mode::KemtlsPdk, SMALL).mutual()
    };
    let mut pair = scenario.build().pair();
    pair.server.receive(&pair.client.take_outgoing()).unwrap();
    let record = plain(DATA, &[0; 1 << 14]);
    let taken = (0..1000).take_while(|_| pair.server.receive(&record).is_ok());
    let limit = limits::MAX_CERTIFICATE_MESSAGE_LEN >> 14;
    assert!((limit..=limit * 17 / 16).contains(&taken.count()));
    assert_eq!(sent_alert(&pair.server), Some(Alert::UNEXPECTED_MESSAGE));
}
