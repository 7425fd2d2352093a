//! The bytes of QUIC's CRYPTO frames, given to a session as quinn gives them.

use std::sync::Arc;

use quinn_proto::{
    Side, TransportError, TransportErrorCode,
    crypto::{ClientConfig, ServerConfig, Session},
    transport_parameters::TransportParameters,
};

use super::{
    pki,
    setup::{self, Setup},
};
use crate::{Target, assert_printable};

/// An input is a set-up, the number of one write of an otherwise honest handshake, the size of a
/// frame, a place in that write, and how many bytes from there give way to the rest.
pub(crate) const TARGET: Target = Target {
    name: "quic",
    run,
    seeds,
};

fn sessions(choice: u8) -> Option<[Box<dyn Session>; 2]> {
    let setup = Setup::chosen_by(choice);
    setup.clear_logs();
    let client = Arc::new(kemlab_quic::Client::new(setup.client.clone()).ok()?);
    let server = Arc::new(kemlab_quic::Server::new(setup.server.clone()).ok()?);
    let parameters = TransportParameters::read(Side::Client, &mut &[][..]).unwrap();
    let client = client.start_session(1, &pki::name().to_string(), &parameters);
    Some([client.unwrap(), server.start_session(1, &parameters)])
}

/// Runs a handshake in which `edit` sees each write. It says whether both ends got their keys.
fn shake(
    mut ends: [Box<dyn Session>; 2],
    frame_len: usize,
    mut edit: impl FnMut(&mut Vec<u8>),
) -> Result<bool, TransportError> {
    let (mut levels, mut flight) = ([0; 2], Vec::<Vec<u8>>::new());
    for side in [0, 1].repeat(4) {
        let (end, mut answer) = (&mut ends[side], Vec::new());
        let frames = flight.iter().flat_map(|write| write.chunks(frame_len));
        for frame in [&[][..]].into_iter().chain(frames) {
            end.read_handshake(frame)?;
            end.transport_parameters()?;
            loop {
                let mut write = Vec::new();
                let has_keys = end.write_handshake(&mut write).is_some();
                if !write.is_empty() {
                    edit(&mut write);
                    answer.push(write);
                }
                if !has_keys {
                    break;
                }
                // quinn panics at a third set of keys, and without a next one after the second.
                levels[side] += 1;
                assert!(levels[side] <= 2);
                assert_eq!(end.next_1rtt_keys().is_some(), levels[side] == 2);
            }
        }
        flight = answer;
    }
    Ok(levels == [2; 2])
}

fn run(input: &[u8]) -> bool {
    let &[choice, number, frame, a, b, c, d, ref rest @ ..] = input else {
        return false;
    };
    let Some(ends) = sessions(choice) else {
        return false;
    };
    let [place, removed] = [[a, b], [c, d]].map(|it| usize::from(u16::from_be_bytes(it)));
    let (mut count, mut is_changed) = (0, false);
    let edit = |write: &mut Vec<u8>| {
        if count == number {
            let (honest, start) = (write.clone(), place.min(write.len()));
            write.splice(
                start..write.len().min(start + removed),
                rest.iter().copied(),
            );
            is_changed = *write != honest;
        }
        count += 1;
    };
    match shake(ends, 1 + 8 * usize::from(frame), edit) {
        Ok(has_keys) => has_keys,
        Err(error) => {
            let of_quic = [
                TransportErrorCode::PROTOCOL_VIOLATION,
                TransportErrorCode::TRANSPORT_PARAMETER_ERROR,
            ];
            let is_alert = u64::from(error.code) >> 8 == 1;
            const INTERNAL_ERROR: u8 = 80;
            assert!(
                is_changed && (is_alert || of_quic.contains(&error.code)),
                "{error}"
            );
            assert_ne!(
                error.code,
                TransportErrorCode::crypto(INTERNAL_ERROR),
                "{error}"
            );
            assert_printable(error.reason);
            false
        }
    }
}

/// For each set-up that QUIC carries, each write with its first byte put back in its place.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (choice, ends) in setup::choices().filter_map(|choice| Some((choice, sessions(choice)?))) {
        let mut number = 0;
        let note = |write: &mut Vec<u8>| {
            seeds.push(vec![choice, number, 150, 0, 0, 0, 1, write[0]]);
            number += 1;
        };
        assert!(shake(ends, usize::MAX, note).unwrap());
    }
    seeds
}
