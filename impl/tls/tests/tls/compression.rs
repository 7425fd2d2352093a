//! Certificate compression: who compresses and how often, and what a receiver refuses.

use std::io::Read;

use kemlab_spec::{
    certificate::{self, Inflate},
    concat,
    transcript::{self, kind},
};
use kemlab_tls::{
    Alert, Candidate, ClientConfig,
    Compression::{self, Brotli, Zlib},
    Compressor, Mode, ServerConfig, Side, Staples,
    limits::MAX_CERTIFICATE_MESSAGE_LEN as LIMIT,
};

use crate::support::{
    compressors::{Libraries, Reversing},
    craft, sent_alert,
    setup::{SMALL, Scenario, Setup, pair, server_pki},
    wire,
};

const PROTOCOLS: [Mode; 2] = [Mode::Tls13, Mode::Kemtls];

fn mutual<C: Compressor + Clone + 'static>(mode: Mode, client: &[C], server: &[C]) -> Setup {
    Scenario::new(mode, SMALL).mutual().build_with(
        |builder| builder.compression(client.to_vec()),
        |builder| builder.compression(server.to_vec()),
    )
}

/// The fields of a CompressedCertificate.
struct Fields {
    algorithm: u16,
    length: usize,
    stream: Vec<u8>,
}

/// The alert of the side that gets the CompressedCertificate of `sender` after a `change`.
fn alert_after(setup: &Setup, sender: Side, change: impl Fn(&mut Vec<u8>)) -> Option<Alert> {
    let pair = wire::run_changed(setup, |side, message| {
        if side == sender && message[0] == kind::COMPRESSED_CERTIFICATE {
            change(message);
        }
    });
    sent_alert(match sender {
        Side::Client => &pair.server,
        Side::Server => &pair.client,
    })
}

fn with_fields(change: impl Fn(&mut Fields)) -> impl Fn(&mut Vec<u8>) {
    move |message| {
        let mut fields = Fields {
            algorithm: u16::from_be_bytes([message[4], message[5]]),
            length: u32::from_be_bytes([0, message[6], message[7], message[8]]) as usize,
            stream: message[12..].to_vec(),
        };
        change(&mut fields);
        *message = certificate::compressed(fields.algorithm, fields.length, &fields.stream);
    }
}

/// Checks that a `change` gets `alert`: in both protocols, from both sides, with each of `algorithms`.
#[track_caller]
fn assert_refused(algorithms: &[Compression], alert: Alert, change: impl Fn(&mut Vec<u8>)) {
    for &algorithm in algorithms {
        for mode in PROTOCOLS {
            let setup = mutual(mode, &[algorithm], &[algorithm]);
            for sender in [Side::Client, Side::Server] {
                let found = alert_after(&setup, sender, &change);
                assert_eq!(found, Some(alert), "{algorithm}, {mode}, {sender:?}");
            }
        }
    }
}

#[test]
fn each_side_uses_the_first_of_its_algorithms_that_the_peer_offers() {
    let cases: [(&[_], &[_], _); 5] = [
        (&[Zlib, Brotli], &[Brotli, Zlib], [Some(1), Some(2)]),
        (&[Zlib], &[Brotli, Zlib], [Some(1), Some(1)]),
        (&[Zlib], &[Brotli], [None, None]),
        (&[Zlib], &[], [None, None]),
        (&[], &[Zlib], [None, None]),
    ];
    for mode in PROTOCOLS {
        for (client, server, expected) in cases {
            let setup = mutual(mode, client, server);
            let mut pair = setup.pair();
            pair.assert_works();
            let [of_client, of_server] = [&pair.server, &pair.client].map(|it| it.info().unwrap());
            let used = [of_client.peer_compression, of_server.peer_compression];
            assert_eq!(used, expected, "{mode}: {client:?} and {server:?}");
            assert_eq!(of_client.peer_chain, setup.client_pki.leaf.chain());
            assert_eq!(of_server.peer_chain, setup.server_pki.leaf.chain());
        }
    }
}

#[test]
fn both_algorithms_shrink_a_classical_chain() {
    let pki = server_pki("ecdsa-p256", "ecdsa-p256");
    let plain = craft::certificate(pki.leaf.chain());
    for algorithm in Compression::ALL {
        assert!(algorithm.compress(&plain).unwrap().len() < plain.len());
    }
}

#[test]
fn staples_survive_compression_and_go_only_to_a_client_that_asks() {
    let staples = Staples::new(Some(vec![1; 9]), vec![vec![2; 9]]);
    for asks in [true, false] {
        let setup = Scenario::new(Mode::Tls13, SMALL).build_with(
            |client| client.compression([Zlib]).request_staples(asks),
            |server| server.compression([Zlib]).staples(staples.clone()),
        );
        let mut pair = setup.pair();
        let info = pair.assert_works().client.info().unwrap();
        let expected = Some(staples.clone()).filter(|_| asks).unwrap_or_default();
        assert_eq!((info.peer_compression, &info.staples), (Some(1), &expected));
    }
}

#[test]
fn each_side_compresses_its_chain_once_and_before_any_handshake() {
    for mode in PROTOCOLS {
        let sides = [Reversing::default(), Reversing::default()];
        let setup = mutual(mode, &sides[..1], &sides[1..]);
        let counts = || (sides.each_ref()).map(|it| (it.compressions(), it.inflations()));
        assert_eq!(counts(), [(1, 0); 2]);
        for _ in 0..5 {
            setup.pair().assert_works();
        }
        assert_eq!(counts(), [(1, 5); 2]);
    }
}

#[test]
fn a_resolvers_chain_is_compressed_once_too() {
    let (pki, counted) = (server_pki("ed25519", "ed25519"), Reversing::default());
    let server = ServerConfig::builder(server_pki("ed25519", "ed25519").leaf)
        .resolver(vec![Candidate::new(pki.leaf.clone()).unwrap()])
        .compression([counted.clone()])
        .tickets(0);
    let client = ClientConfig::builder(pki.trust_root()).compression([counted.clone()]);
    let (client, server) = (client.build().unwrap(), server.build().unwrap());
    let ahead = counted.compressions();
    for _ in 0..5 {
        pair(&client, &server).assert_works();
    }
    assert_eq!(
        (counted.compressions() - ahead, counted.inflations()),
        (1, 5)
    );
}

#[test]
fn a_length_over_the_limit_is_refused_before_anything_is_inflated() {
    for mode in PROTOCOLS {
        for sender in [Side::Client, Side::Server] {
            for (length, alert, inflations) in [
                (LIMIT, Alert::BAD_CERTIFICATE, 1),
                (LIMIT + 1, Alert::ILLEGAL_PARAMETER, 0),
                ((1 << 24) - 1, Alert::ILLEGAL_PARAMETER, 0),
            ] {
                let sides = [Reversing::default(), Reversing::default()];
                let setup = mutual(mode, &sides[..1], &sides[1..]);
                let found = alert_after(&setup, sender, with_fields(|it| it.length = length));
                let receiver = &sides[sender.peer() as usize];
                assert_eq!((found, receiver.inflations()), (Some(alert), inflations));
            }
        }
    }
}

#[test]
fn a_wrong_length_is_a_bad_certificate() {
    let changes: [fn(&mut Fields); 3] =
        [|it| it.length -= 1, |it| it.length += 1, |it| it.length = 0];
    for change in changes {
        assert_refused(
            Compression::ALL,
            Alert::BAD_CERTIFICATE,
            with_fields(change),
        );
    }
}

#[test]
fn a_stream_that_is_cut_short_or_goes_on_is_a_bad_certificate() {
    let changes: [fn(&mut Fields); 4] = [
        |it| _ = it.stream.pop(),
        |it| it.stream.truncate(1),
        |it| it.stream.push(0),
        |it| it.stream.extend_from_within(..),
    ];
    for change in changes {
        assert_refused(
            Compression::ALL,
            Alert::BAD_CERTIFICATE,
            with_fields(change),
        );
    }
}

#[test]
fn no_part_of_a_stream_passes_for_the_whole() {
    let plain = b"a chain, and a chain, and another chain";
    for algorithm in Compression::ALL {
        let (stream, mut inflated) = (algorithm.compress(plain).unwrap(), *plain);
        for kept in 0..stream.len() {
            assert!(!algorithm.decompress(&stream[..kept], &mut inflated));
        }
        inflated.fill(0);
        assert!(algorithm.decompress(&stream, &mut inflated) && inflated == *plain);
    }
}

#[test]
fn a_wrong_zlib_checksum_is_a_bad_certificate() {
    let change = with_fields(|it| *it.stream.last_mut().unwrap() ^= 1);
    assert_refused(&[Zlib], Alert::BAD_CERTIFICATE, change);
}

#[test]
fn a_malformed_message_is_a_decode_error() {
    type Change = fn(&[u8]) -> Vec<u8>;
    let changes: [Change; 4] = [
        |body| concat(body, &[0]),
        |body| body[..body.len() - 1].to_vec(),
        |body| concat(&body[..5], &[0; 3]),
        |body| body[..4].to_vec(),
    ];
    for change in changes {
        assert_refused(&[Zlib], Alert::DECODE_ERROR, |message| {
            *message = transcript::message(message[0], &change(&message[4..]));
        });
    }
}

#[test]
fn an_algorithm_that_was_not_offered_is_an_illegal_parameter() {
    let as_zlib = with_fields(|it| {
        let plain = Libraries.inflate(it.algorithm, &it.stream).unwrap();
        (it.algorithm, it.stream) = (1, Zlib.compress(&plain).unwrap());
    });
    assert_refused(&[Brotli], Alert::ILLEGAL_PARAMETER, as_zlib);
    let as_zstd = with_fields(|it| it.algorithm = 3);
    assert_refused(&[Zlib], Alert::ILLEGAL_PARAMETER, as_zstd);
}

/// `plain` as one uncompressed meta-block (RFC 7932, section 9.2), after a `header` of 14 bits.
fn stored_brotli(header: u64, plain: &[u8]) -> Vec<u8> {
    let start = header | (plain.len() as u64 - 1) << 17 | 1 << 33;
    [&start.to_le_bytes()[..5], plain, &[3]].concat()
}

#[test]
fn brotli_with_a_large_window_is_a_bad_certificate() {
    /// The pattern that RFC 7932 leaves invalid, and then a window of 30 bits.
    const GIGABYTE: u64 = 0x11 | 30 << 8;
    let change = with_fields(|it| {
        let plain = Libraries.inflate(it.algorithm, &it.stream).unwrap();
        it.stream = stored_brotli(GIGABYTE, &plain);
        assert_eq!(Libraries.inflate(it.algorithm, &it.stream), Some(plain));
    });
    assert_refused(&[Brotli], Alert::BAD_CERTIFICATE, change);
}

#[test]
fn a_small_message_that_would_inflate_hugely_is_refused_whatever_length_it_claims() {
    const HUGE: usize = 4 * LIMIT;
    let zeros = || std::io::repeat(0).take(HUGE as u64);
    let (mut zlib, mut brotli) = (Vec::new(), Vec::new());
    let mut encoder = flate2::read::ZlibEncoder::new(zeros(), flate2::Compression::new(2));
    encoder.read_to_end(&mut zlib).unwrap();
    let mut encoder = brotli::CompressorReader::new(zeros(), 1 << 16, 2, 22);
    encoder.read_to_end(&mut brotli).unwrap();
    for (algorithm, stream) in [(Zlib, zlib), (Brotli, brotli)] {
        assert!(stream.len() < HUGE / 500);
        for (length, alert) in [
            (1000, Alert::BAD_CERTIFICATE),
            (LIMIT, Alert::BAD_CERTIFICATE),
            (HUGE, Alert::ILLEGAL_PARAMETER),
        ] {
            let change = with_fields(|it| (it.length, it.stream) = (length, stream.clone()));
            assert_refused(&[algorithm], alert, change);
        }
    }
}

#[test]
fn the_same_chain_compressed_in_another_way_changes_the_transcript() {
    let change = with_fields(|it| {
        let plain = Libraries.inflate(it.algorithm, &it.stream).unwrap();
        let mut encoder = flate2::read::ZlibEncoder::new(&plain[..], flate2::Compression::none());
        it.stream.clear();
        encoder.read_to_end(&mut it.stream).unwrap();
    });
    let setup = mutual(Mode::Tls13, &[Zlib], &[Zlib]);
    for sender in [Side::Client, Side::Server] {
        let alert = alert_after(&setup, sender, &change);
        assert_eq!(alert, Some(Alert::DECRYPT_ERROR));
    }
}
