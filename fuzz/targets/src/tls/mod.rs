//! The targets that drive a connection. An input's first byte chooses the mode and its options.

mod end;
#[path = "../../../../impl/tls/tests/tls/support/log.rs"]
mod log;
pub(crate) mod pki;
pub(crate) mod quic;
mod session;
mod setup;

use kemlab_spec::transcript::kind;
use kemlab_tls::{Alert, Error, Side};

use crate::{SEPARATOR, Target, parts};
use end::{ALERT, DATA, HANDSHAKE, KEY_UPDATE};
use session::{Session, step};

/// An input is a series of [steps](step) against a client.
pub(crate) const CLIENT: Target = Target {
    name: "client",
    run: |input| run_steps(Side::Client, input),
    seeds: || step_seeds(Side::Client),
};

/// An input is a series of [steps](step) against a server.
pub(crate) const SERVER: Target = Target {
    name: "server",
    run: |input| run_steps(Side::Server, input),
    seeds: || step_seeds(Side::Server),
};

/// An input is one message, and its place in an otherwise honest handshake.
pub(crate) const MESSAGES: Target = Target {
    name: "messages",
    run: run_message,
    seeds: message_seeds,
};

/// An input is a side and a read size, then records and raw bytes that follow the handshake.
pub(crate) const RECORDS: Target = Target {
    name: "records",
    run: run_records,
    seeds: record_seeds,
};

/// The top bit of a byte chooses the side, and leaves the others for another use.
fn side_and_rest(byte: u8) -> (Side, usize) {
    let side = [Side::Client, Side::Server][usize::from(byte >> 7)];
    (side, usize::from(byte & 0x7f))
}

fn script(start: &[u8], steps: impl IntoIterator<Item = (u8, Vec<u8>)>) -> Vec<u8> {
    let steps = steps.into_iter();
    let steps: Vec<_> = steps
        .map(|(step, rest)| [vec![step], rest].concat())
        .collect();
    [start, &steps.join(SEPARATOR)].concat()
}

/// What `side` receives in an honest handshake, each message as its type and body.
fn recording(choice: u8, side: Side) -> Vec<Vec<u8>> {
    let mut session = Session::new(choice, side);
    assert!(session.finish());
    let messages = session.tested.messages(false);
    messages
        .iter()
        .map(|m| [&m[..1], &m[4..]].concat())
        .collect()
}

/// Data, padding, a KeyUpdate in two fragments, an empty record, a warning and `close_notify`.
fn traffic() -> [(u8, Vec<u8>); 7] {
    [
        [b"data".as_slice(), &[DATA]].concat(),
        vec![7, DATA, 0, 0, 0],
        vec![KEY_UPDATE, 0, HANDSHAKE],
        vec![0, 1, 1, HANDSHAKE],
        vec![DATA],
        vec![1, 90, ALERT],
        vec![1, 0, ALERT],
    ]
    .map(|inner| (step::RECORD, inner))
}

fn run_steps(side: Side, input: &[u8]) -> bool {
    let Some((&choice, steps)) = input.split_first() else {
        return false;
    };
    let mut session = Session::new(choice, side);
    for (&step, argument) in parts(steps).filter_map(<[u8]>::split_first).take(64) {
        session.take(step, argument);
    }
    session.finish()
}

/// For each set-up, its handshake as the peer sends it, and as a recording with fresh proofs.
fn step_seeds(side: Side) -> Vec<Vec<u8>> {
    let seeds = |choice| {
        let messages = recording(choice, side);
        // One more step than messages, for an early Certificate that is declined.
        let live = vec![(step::SPLICE, vec![0; 3]); messages.len() + 1];
        let replayed = messages.into_iter().map(|message| match message[0] {
            kind::FINISHED => (step::FORGE, Vec::new()),
            kind::CERTIFICATE_VERIFY => (step::FORGE, vec![1]),
            _ => (step::REPLACE, message),
        });
        let afterwards = traffic().into_iter().chain([(step::CALL, b"data".into())]);
        [
            script(&[choice], live),
            script(&[choice], replayed.chain(afterwards)),
        ]
    };
    setup::choices().flat_map(seeds).collect()
}

fn run_message(input: &[u8]) -> bool {
    let &[choice, place, ref message @ ..] = input else {
        return false;
    };
    let (side, before) = side_and_rest(place);
    let mut session = Session::new(choice, side);
    for _ in 0..12 {
        if session.tested.messages(false).len() < before {
            session.take(step::FORWARD, &[]);
        }
    }
    session.take(step::REPLACE, message);
    let is_read = session.tested.messages(false).len() > before
        && session.tested.connection.error().and_then(Error::alert) != Some(Alert::DECODE_ERROR);
    session.finish();
    is_read
}

fn message_seeds() -> Vec<Vec<u8>> {
    let seeds = |(choice, top_bit)| {
        let messages = recording(choice, side_and_rest(top_bit).0).into_iter();
        let places = (top_bit..).zip(messages);
        places.map(move |(place, message)| [vec![choice, place], message].concat())
    };
    let sides = setup::choices().flat_map(|choice| [(choice, 0), (choice, 0x80)]);
    sides.flat_map(seeds).collect()
}

/// How the bytes are cut into reads must make no difference, and no data may come from nowhere.
fn run_records(input: &[u8]) -> bool {
    let &[choice, reading, ref steps @ ..] = input else {
        return false;
    };
    let (side, read_len) = side_and_rest(reading);
    let [whole, cut] = [usize::MAX, read_len + 1].map(|read_len| {
        let mut session = Session::new(choice & 7, side);
        assert!(session.finish());
        let (end, mut sent) = (&mut session.tested, Vec::new());
        for (&step, argument) in parts(steps).filter_map(<[u8]>::split_first) {
            let bytes = match step {
                step::RAW => argument.to_vec(),
                _ => end.seal(argument),
            };
            if let Some(last) = argument.iter().rposition(|&byte| byte != 0)
                && (step != step::RAW && argument[last] == DATA)
            {
                sent.extend_from_slice(&argument[..last]);
            }
            bytes.chunks(read_len).for_each(|read| end.receive(read));
        }
        let connection = &end.connection;
        assert!(sent.starts_with(connection.received()));
        (
            connection.error().map(Error::alert),
            connection.received().to_vec(),
            connection.peer_has_closed(),
        )
    });
    assert_eq!(whole, cut);
    whole.0.is_none()
}

fn record_seeds() -> Vec<Vec<u8>> {
    let full = (step::RECORD, vec![DATA; (1 << 14) + 1]);
    let header = (step::RAW, vec![DATA, 3, 3, 0, 17]);
    let ticket = recording(0, Side::Client).pop().unwrap();
    let ticket = kemlab_spec::transcript::message(ticket[0], &ticket[1..]);
    let ticket = (step::RECORD, [ticket, vec![HANDSHAKE]].concat());
    let starts = (0..5).flat_map(|choice| [[choice, 0], [choice, 0x86]]);
    starts
        .map(|start| script(&start, traffic()))
        .chain([full, header, ticket].map(|step| script(&[0, 100], [step])))
        .collect()
}
