//! The `std::io` adapter and the key log, over loopback TCP.

use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    sync::Arc,
    thread,
};

use kemlab_tls::{Alert, Error, KeyLogFile, Mode, Stream};

use crate::support::{
    setup::{SMALL, Scenario, Setup, name, pair},
    sockets,
};

fn over_tcp(
    setup: &Setup,
    client: impl FnOnce(Stream<TcpStream>),
    server: impl FnOnce(Stream<TcpStream>) + Send,
) {
    let [near, far] = sockets();
    thread::scope(|scope| {
        scope.spawn(|| server(Stream::server(&setup.server, far)));
        client(Stream::client(&setup.client, name(), near).unwrap());
    });
}

fn read_all(stream: &mut impl Read) -> Vec<u8> {
    let mut all = Vec::new();
    stream.read_to_end(&mut all).unwrap();
    all
}

#[test]
fn a_megabyte_goes_both_ways_in_every_mode() {
    let data: Vec<u8> = (0..1 << 20).map(|at: u32| (at % 251) as u8).collect();
    for scenario in Scenario::all(SMALL) {
        let client = |mut stream: Stream<TcpStream>| {
            stream.write_all(&data).unwrap();
            stream.close().unwrap();
            assert!(read_all(&mut stream) == data);
        };
        over_tcp(&scenario.build(), client, |mut stream| {
            let request = read_all(&mut stream);
            stream.write_all(&request).unwrap();
            stream.close().unwrap();
        });
    }
}

#[test]
fn a_server_may_speak_first_and_a_missing_close_notify_is_unexpected_eof() {
    let client = |mut stream: Stream<TcpStream>| {
        let mut received = Vec::new();
        assert_eq!(
            stream.read_to_end(&mut received).unwrap_err().kind(),
            ErrorKind::UnexpectedEof
        );
        assert_eq!(received, b"greeting");
    };
    over_tcp(
        &Scenario::new(Mode::Kemtls, SMALL).build(),
        client,
        |mut stream| stream.write_all(b"greeting").unwrap(),
    );
}

#[test]
fn both_ends_learn_why_a_handshake_failed() {
    let [ours, theirs] = [(); 2].map(|()| Scenario::new(Mode::Kemtls, SMALL).build());
    let cause = |mut stream: Stream<TcpStream>| {
        stream.handshake().unwrap_err().downcast::<Error>().unwrap()
    };
    over_tcp(
        &Setup {
            server: theirs.server,
            ..ours
        },
        |stream| assert!(matches!(cause(stream), Error::Certificate(_))),
        |stream| assert_eq!(cause(stream), Error::AlertReceived(Alert::UNKNOWN_CA)),
    );
}

#[test]
fn the_key_log_file_has_a_line_for_each_kemtls_secret() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys");
    let scenario = Scenario::new(Mode::Kemtls, SMALL);
    let setup = scenario.build();
    let client = scenario
        .builders(&setup.server_pki)
        .0
        .key_log(Arc::new(KeyLogFile::open(&path).unwrap()));
    pair(&client.build().unwrap(), &setup.server).assert_works();

    let hex = |bytes: &[u8]| {
        bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    let random = hex(&setup.server_log.messages()[0].1[6..38]);
    let secret = setup.server_log.traffic_secret(
        kemlab_tls::Side::Client,
        kemlab_spec::machine::Epoch::AuthenticatedHandshake,
    );
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.contains(&format!(
        "CLIENT_AUTHENTICATED_HANDSHAKE_TRAFFIC_SECRET {random} {}\n",
        hex(&secret.unwrap())
    )));
    assert_eq!(text.lines().count(), 7);
}
