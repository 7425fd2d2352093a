//! The model far from the papers' networks, in virtual time.

use kemlab_lab::results::{ModelDoubt, Timer};
use kemlab_link::model::{Model, Script};

use super::*;

/// Holds the model against the link's median, which `kemlab bench` gave with these flags on an idle
/// machine. This machine's CPU times are left out, so that the figure is the same everywhere.
fn agrees(flags: &str, link_ms: f64) {
    let plan = plan(flags);
    let flights = lab().profiles(&plan).unwrap().remove(0).1.flights;
    let model = Model::new(&plan.cells[0].0.conditions.network());
    let outcome = model.run(&Script::of_sizes(&flights), 0).unwrap();
    let ms = outcome.flight_done(flights.len() - 1).as_secs_f64() * 1e3;
    assert!((ms / link_ms - 1.0).abs() < 0.05, "{ms}");
}

#[test]
fn a_round_trip_past_the_syn_timeout_does_not_shrink_the_window() {
    agrees("leaf=mldsa44 rtt=1050", 3159.0);
}

#[test]
fn a_slow_link_that_keeps_delivering_causes_no_timeout() {
    agrees("leaf=mldsa44 rtt=100 rate=56kbit", 2327.0);
}

#[test]
fn a_long_and_slow_path_with_small_packets_takes_the_links_time() {
    let handshake = "protocol=kemtls-pdk kex=mlkem512 ca=falcon512 client-issuer=falcon512";
    agrees(&format!("{handshake} rtt=2s rate=20kbit mtu=576"), 8580.0);
}

#[test]
fn jumbo_frames_wait_for_the_receive_window_to_grow() {
    agrees("leaf=ecdsa-p256 response=2MB mtu=9000 rtt=500", 4574.0);
}

#[test]
fn a_time_that_hangs_on_how_soon_the_reader_wakes_is_doubted() {
    let grid = plan("leaf=ecdsa-p256 response=2MB mtu=9000 rtt=500 initial-window=10,60 samples=1");
    let summaries = run(&grid, &on(Engine::Model)).unwrap().summaries();
    let doubts = Vec::from_iter(summaries.into_iter().map(|it| it.model_doubts));
    assert_eq!(doubts, [vec![ModelDoubt::PromptReader], vec![]]);
}

#[test]
fn queues_busy_hosts_and_short_times_are_doubted() {
    let doubts = |flags: &str| {
        let results = run(&plan(&format!("samples=5 {flags}")), &on(Engine::Model)).unwrap();
        results.summaries().remove(0).model_doubts
    };
    let clients = "leaf=ed25519 kex=x25519 share=4 rtt=100";
    assert_eq!(doubts(&format!("{clients} rate=0.5")), []);
    for queueing in ["rate=0.5 start=together", "rate=0.05"] {
        assert_eq!(
            doubts(&format!("{clients} {queueing}")),
            [ModelDoubt::Queue]
        );
    }
    assert_eq!(doubts("leaf=ed25519 rtt=2"), [ModelDoubt::ShortTime]);
    let crowd = doubts("leaf=rsa2048 share=40 rtt=1");
    assert!(crowd.contains(&ModelDoubt::PacketRate) && crowd.contains(&ModelDoubt::BusyServer));
}

#[test]
fn a_large_reply_is_no_part_of_the_servers_handshake() {
    let grid = plan("leaf=ed25519 kex=x25519 response=16,64MB rtt=0 samples=5");
    let cells = run(&grid, &on(Engine::Model)).unwrap().summaries();
    let [small, large] = [&cells[0], &cells[1]];
    // Encrypting that reply takes some tens of milliseconds at the least.
    assert!(large.server_cpu_ms.unwrap() < small.server_cpu_ms.unwrap() + 10.0);
    assert!(large.server_done_ms.median < small.server_done_ms.median + 10.0);
}

#[test]
fn a_large_reply_on_a_long_path_waits_for_the_send_buffer() {
    agrees("leaf=ecdsa-p256 response=64MB rtt=300", 8763.0);
}

/// The link's mean of 80 samples was 6798 ms.
#[test]
fn on_a_short_path_cubic_is_slow_to_recover_from_each_loss() {
    let handshake = "leaf=mldsa87 ca=ecdsa-p256 kex=p384_mlkem1024 resume=yes response=16533696";
    let network = "rtt=2.9 rate=682 mtu=4126 initial-window=8 loss=4.63 seed=2 samples=80";
    let results = run(&plan(&format!("{handshake} {network}")), &on(Engine::Model)).unwrap();
    let mean = results.summaries()[0].client_received_ms.mean;
    assert!((mean / 6798.0 - 1.0).abs() < 0.15, "{mean}");
}

#[test]
fn more_clients_than_samples_are_timed_only_once_all_are_at_work() {
    let grid = plan("leaf=ed25519 kex=x25519 rtt=100 rate=0.5 share=40 samples=10");
    for engine in engines() {
        let result = &run(&grid, &on(engine)).unwrap().cells[0];
        let network = result.cell.conditions.network();
        // Each waits for the flights of all the others.
        let least = network.transmission_time(40 * result.profile.bytes_to_client);
        let fastest = result.times(Timer::ClientReceived).quantile(0.0);
        assert!(
            fastest > least.as_secs_f64() * 1e3,
            "{fastest} on the {engine}"
        );
    }
}

#[test]
fn a_flight_past_64_kb_that_fits_the_initial_window_takes_one_round_trip() {
    let flags = "leaf=slhdsa-sha2-192f rtt=500 initial-window=100 samples=1";
    let results = run(&plan(flags), &on(Engine::Model)).unwrap();
    let result = &results.cells[0];
    assert!(result.profile.bytes_to_client > 100_000);
    let signing = result.profile.server_cpu_ms.unwrap();
    let median = result.times(Timer::ClientReceived).median();
    assert!((1500.0..1900.0 + signing).contains(&median), "{median}");
}
