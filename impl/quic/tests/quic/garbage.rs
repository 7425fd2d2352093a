//! Bad bytes in CRYPTO frames, and the code with which both ends close (RFC 9001, sections 4 and 8).

use kemlab_quic::tls::{Alert, Connection, Error, quic};

use crate::{
    meddling::{self, Edit, HANDSHAKE, INITIAL, ONE_RTT},
    support::*,
};

const TRANSPORT_PARAMETER_ERROR: u64 = 0x08;
const PROTOCOL_VIOLATION: u64 = 0x0a;
const UNEXPECTED_MESSAGE: u64 = 0x10a;
const ILLEGAL_PARAMETER: u64 = 0x12f;
const DECODE_ERROR: u64 = 0x132;
const DECRYPT_ERROR: u64 = 0x133;
const MISSING_EXTENSION: u64 = 0x16d;

fn flip_last(bytes: &mut Vec<u8>) {
    let last = bytes.pop().unwrap();
    bytes.push(last ^ 1);
}

/// Where the transport parameters' extension starts. In both messages it follows that of ALPN.
fn parameters(message: &[u8]) -> usize {
    let at = message
        .windows(ALPN.len())
        .position(|it| it == ALPN)
        .unwrap()
        + ALPN.len();
    assert_eq!(message[at..at + 2], [0, 57]);
    at
}

fn with_session_id(hello: &mut Vec<u8>) {
    hello.splice(38..39, [1, 7]);
    let len = hello.len() as u32 - 4;
    hello[1..4].copy_from_slice(&len.to_be_bytes()[1..]);
}

#[tokio::test]
async fn a_clients_garbage_gets_its_code() {
    let cases: [(Edit, u64); 10] = [
        (
            (INITIAL, |it| *it = b"GET / HTTP/1.1".into()),
            UNEXPECTED_MESSAGE,
        ),
        ((INITIAL, |it| *it = vec![1, 0, 0, 2, 3, 3]), DECODE_ERROR),
        (
            (INITIAL, |it| *it = vec![1, 255, 255, 255]),
            ILLEGAL_PARAMETER,
        ),
        ((INITIAL, |it| it.push(20)), PROTOCOL_VIOLATION),
        ((INITIAL, with_session_id), PROTOCOL_VIOLATION),
        (
            (INITIAL, |it| {
                let at = parameters(it);
                it[at] = 0xfa
            }),
            MISSING_EXTENSION,
        ),
        (
            (INITIAL, |it| {
                let at = parameters(it);
                it[at + 4..at + 8].copy_from_slice(&[1, 0x7f, 0xff, 0])
            }),
            TRANSPORT_PARAMETER_ERROR,
        ),
        ((HANDSHAKE, flip_last), DECRYPT_ERROR),
        ((HANDSHAKE, |it| it[0] = 8), UNEXPECTED_MESSAGE),
        ((HANDSHAKE, |it| it.push(4)), PROTOCOL_VIOLATION),
    ];
    for leaf in ["ed25519", "x25519"] {
        let pki = server_pki(leaf, "ed25519");
        for (case, (edit, code)) in cases.into_iter().enumerate() {
            let ours = client(&pki).peer_keys([pki.leaf.algorithm()]);
            let pair = Pair::new(meddling::client(ours, edit), quic_server(server(&pki)));
            assert_eq!(pair.fails().await, [code; 2], "{leaf}, case {case}");
        }
    }
}

#[tokio::test]
async fn a_servers_garbage_gets_its_code() {
    const TICKET_WITH_A_LIMIT: &[u8] =
        b"\x04\0\0\x16\0\0\0\x09\0\0\0\0\0\0\x01t\0\x08\0\x2a\0\x04\0\0\0\x01";
    let cases: [(Edit, u64); 7] = [
        ((INITIAL, |it| it[0] = 1), UNEXPECTED_MESSAGE),
        ((INITIAL, |it| it.push(8)), PROTOCOL_VIOLATION),
        ((HANDSHAKE, |it| it[5] ^= 1), DECODE_ERROR),
        ((HANDSHAKE, flip_last), DECRYPT_ERROR),
        // A KeyUpdate, a CertificateRequest, and a ticket.
        (
            (ONE_RTT, |it| *it = vec![24, 0, 0, 1, 0]),
            UNEXPECTED_MESSAGE,
        ),
        (
            (ONE_RTT, |it| *it = vec![13, 0, 0, 3, 0, 0, 0]),
            PROTOCOL_VIOLATION,
        ),
        (
            (ONE_RTT, |it| *it = TICKET_WITH_A_LIMIT.into()),
            PROTOCOL_VIOLATION,
        ),
    ];
    let pki = server_pki("ed25519", "ed25519");
    for (case, (edit, code)) in cases.into_iter().enumerate() {
        let pair = Pair::new(
            quic_client(client(&pki)),
            meddling::server(server(&pki), edit),
        );
        assert_eq!(pair.fails().await, [code; 2], "case {case}");
    }
}

#[test]
fn a_hello_for_quic_is_refused_over_tcp() {
    let pki = server_pki("ed25519", "ed25519");
    let config = client(&pki).build().unwrap();
    let mut handshake = quic::Handshake::client(&config, NAME.parse().unwrap(), vec![]).unwrap();
    let Some(quic::Event::Send { bytes, .. }) = handshake.next_event() else {
        panic!("no hello")
    };
    let record = [&[22, 3, 1], &(bytes.len() as u16).to_be_bytes()[..], &bytes].concat();
    let refused = Connection::server(&server(&pki).build().unwrap()).receive(&record);
    assert_eq!(
        refused.as_ref().map_err(Error::alert),
        Err(Some(Alert::UNSUPPORTED_EXTENSION))
    );
}
