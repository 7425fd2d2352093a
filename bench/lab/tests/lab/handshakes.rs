//! Real handshakes on both engines. A busy machine can only add delay, so the tests count the
//! round trips of the fastest sample, on a network where one is long.

use kemlab_crypto::KemAlg;
use kemlab_lab::experiment::Protocol;
use kemlab_lab::handshake::Profile;
use kemlab_lab::results::{CellResult, Timer};

use super::*;

const EVERY_MODE: &str = "protocol=tls13,tls13-cached,kemtls,kemtls-pdk kex=mlkem512,x25519mlkem768 \
    leaf=mldsa44,p256_mldsa44,mlkem512,p256_mlkem512 client-issuer=mldsa44";

fn round_trips(result: &CellResult, timer: Timer) -> u32 {
    (result.times(timer).quantile(0.0) / result.cell.conditions.rtt_ms) as u32
}

fn profile(flags: &str) -> Profile {
    lab().profiles(&plan(flags)).unwrap().remove(0).1
}

#[test]
fn every_mode_takes_the_round_trips_of_its_specification() {
    let mut modes = plan(&format!("{EVERY_MODE} rtt=600 samples=4"));
    modes
        .cells
        .extend(plan(&format!("{EVERY_MODE} rtt=600 samples=4 client-leaf=none")).cells);
    modes
        .cells
        .extend(plan("resume=yes rtt=600 samples=4").cells);
    for engine in engines() {
        let results = run(&modes, &on(engine)).unwrap();
        assert_eq!((results.engine, results.cells.len()), (engine, 33));
        for result in &results.cells {
            let handshake = &result.cell.handshake;
            // Counted after TCP's own round trip: when the client may send, and when it is done.
            let (sent, done) = match (handshake.protocol, handshake.client_leaf.is_some()) {
                (Protocol::Kemtls, false) => (1, 2),
                (Protocol::Kemtls, true) => (2, 3),
                _ => (1, 1),
            };
            let timers = [
                Timer::Connected,
                Timer::ClientSent,
                Timer::ClientDone,
                Timer::ClientReceived,
                Timer::ServerDone,
            ];
            let expected = [1, 1 + sent, 1 + done, 2 + sent, sent];
            assert_eq!(result.failures(), 0, "{handshake} on the {engine}");
            assert_eq!(
                timers.map(|timer| round_trips(result, timer)),
                expected,
                "{handshake} on the {engine}"
            );
        }
    }
}

#[test]
fn a_flight_past_the_initial_window_costs_a_round_trip_unless_the_window_grows() {
    let grid = plan("kex=mlkem768 leaf=mldsa44,mldsa65 initial-window=10,20 rtt=600 samples=5");
    for engine in engines() {
        let results = run(&grid, &on(engine)).unwrap();
        let counted: Vec<_> = results
            .cells
            .iter()
            .map(|result| round_trips(result, Timer::ClientSent))
            .collect();
        assert_eq!(counted, [2, 3, 2, 2], "on the {engine}");
    }
}

#[test]
fn clients_that_share_a_rate_wait_for_each_other() {
    for engine in engines() {
        let results = run(&plan("rtt=20 rate=1 share=1,8 samples=8"), &on(engine)).unwrap();
        let times = |at: usize| results.cells[at].times(Timer::ClientReceived);
        assert_eq!(times(1).values().len(), 8);
        assert!(
            times(1).median() > 2.0 * times(0).quantile(0.0),
            "on the {engine}: {:?}",
            times(1)
        );
    }
}

#[test]
fn a_handshake_that_times_out_is_counted_and_ranks_last() {
    for engine in engines() {
        // A lost SYN is not sent again within the timeout.
        let results = run(
            &plan("kex=x25519 leaf=ed25519 rtt=2 loss=10 timeout=0.9 samples=60"),
            &on(engine),
        )
        .unwrap();
        let cell = &results.summaries()[0];
        assert_eq!(cell.samples, 60);
        assert!(
            (4..55).contains(&cell.failures),
            "{} on the {engine}",
            cell.failures
        );
        assert!(cell.client_sent_ms.p99.is_infinite() && cell.client_sent_ms.mean < 900.0);
        assert!(
            results
                .warnings()
                .iter()
                .any(|warning| warning.contains("handshakes timed out"))
        );
    }
}

#[test]
fn the_parts_and_the_messages_add_up_to_the_bytes_on_the_wire() {
    let mut grid = plan(&format!("{EVERY_MODE} client-chain=leaf,full scts=0,2"));
    grid.cells
        .extend(plan("resume=yes,no leaf=mldsa87 cipher=aes256,chacha20").cells);
    for (handshake, p) in lab().profiles(&grid).unwrap() {
        let sent = |by_client| {
            p.messages
                .iter()
                .filter(|m| m.from_client == by_client)
                .map(|m| m.bytes)
                .sum::<usize>()
        };
        assert_eq!(
            (sent(true), sent(false)),
            (p.bytes_to_server, p.bytes_to_client),
            "{handshake}"
        );
        let parts =
            p.key_exchange_bytes + p.authentication_bytes + p.certificate_bytes + p.metadata_bytes;
        assert_eq!(parts, p.bytes_to_server + p.bytes_to_client, "{handshake}");
    }
}

#[test]
fn keys_ciphertexts_and_signatures_have_the_bytes_that_wiggers_counts() {
    // Only a build with the `research` feature has Kyber itself.
    let kems = ["mlkem512", "kyber512"];
    for kex in kems.iter().filter(|kex| kex.parse::<KemAlg>().is_ok()) {
        for (leaf, published) in [("mldsa44", [7720, 11452]), ("falcon512", [3797, 5360])] {
            let bytes =
                |chain| profile(&format!("kex={kex} leaf={leaf} chain={chain}")).public_key_bytes;
            assert_eq!(["leaf", "full"].map(bytes), published, "{kex} {leaf}");
        }
    }
}

#[test]
fn staples_add_a_signature_each_and_a_stored_certificate_is_not_sent() {
    let plain = profile("leaf=mldsa44");
    let added = profile("leaf=mldsa44 ocsp=yes scts=2").bytes_to_client - plain.bytes_to_client;
    assert!((3 * 2420..3 * 2420 + 500).contains(&added), "{added}");
    assert!(plain.certificate_bytes > 7000);
    for flags in ["protocol=tls13-cached", "protocol=kemtls-pdk", "resume=yes"] {
        assert_eq!(profile(flags).certificate_bytes, 0, "{flags}");
    }
}

#[test]
fn a_large_response_takes_the_time_of_its_bytes() {
    for engine in engines() {
        let results = run(&plan("response=500kB rate=20 rtt=2 samples=1"), &on(engine)).unwrap();
        assert!(
            results.cells[0].times(Timer::ClientReceived).median() > 200.0,
            "on the {engine}"
        );
        assert!(results.cells[0].profile.bytes_to_client < 20_000);
    }
}
